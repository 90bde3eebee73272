// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/trace_list.h"

#include "base/fail.h"
#include "base/text.h"
#include "cli/print_results.h"

#define MOST_SHARDS 1000000

/* The options that change what a trace's tables hold. */
static const char *const shaping[] = { "kind",	   "key",	"over",	    "pair",    "by",
				       "arch",	   "from",	"source",   "event",   "weight",
				       "time",	   "relative",	"cpu",	    "task",    "pid",
				       "instance", "formats",	"kallsyms", "vmlinux", "symfs",
				       "map-path", "debug-dir", "offset",   "plugin",  NULL };

RsRequest request_for_storing(const Job *job)
{
	RsRequest request = job->request;

	request.view = (RsViewOptions){ .relative = request.view.relative };
	request.question.latency.wants_every_kind = true;
	request.question.latency.worst_cases = request.question.latency.has_over ? RS_ALL_ROWS : 0;
	request.question.why.delays = 0;
	return request;
}

bool init_order(RsBatchOrder *order, Job *job, const char *const *tables, GError **error)
{
	const char *timeout = job_value(job, "timeout");

	job->shaping_options = g_strchug(job_spell(job, shaping, true));
	*order = (RsBatchOrder){ .request = request_for_storing(job),
				 .options = job->shaping_options,
				 .retries = job_value(job, "retry"),
				 .may_find_none = job_value(job, "shard") };
	order->request.tables = tables;
	order->request.skip_unanswerable = true;
	terminal_count_traces(order);
	return !timeout || rs_parse_duration(timeout, RS_NS_PER_SECOND, &order->timeout_ns) ||
	       rs_fail(error, RS_ERROR_USAGE, "--timeout takes a time such as 30s, not '%s'",
		       timeout);
}

static bool parse_shard(const char *text, guint64 *shard, guint64 *n_shards, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(text, "/", 0);

	return (g_strv_length(parts) == 2 &&
		g_ascii_string_to_unsigned(parts[1], 10, 1, MOST_SHARDS, n_shards, NULL) &&
		g_ascii_string_to_unsigned(parts[0], 10, 1, *n_shards, shard, NULL)) ||
	       rs_fail(error, RS_ERROR_USAGE, "--shard takes K/N with K from 1 to N, not '%s'",
		       text);
}

bool find_traces(RsFinder *finder, const Job *job, const char *const *inputs, GError **error)
{
	const char *list = job_value(job, "files-from");
	guint64 shard = 0, n_shards = 0;

	if (job_value(job, "shard") &&
	    !parse_shard(job_value(job, "shard"), &shard, &n_shards, error))
		return false;
	if (job_value(job, "null") && !list)
		return rs_fail(error, RS_ERROR_USAGE, "-0 goes with --files-from");
	rs_finder_init(finder, (unsigned int)shard, (unsigned int)n_shards);
	if (list && !rs_finder_add_list(finder, list, job_value(job, "null") ? '\0' : '\n', error))
		return false;
	for (const char *const *input = inputs; *input && (job->operands->len || !list); input++)
		rs_finder_add(finder, *input);
	if (!finder->traces->len && !finder->in_other_shards)
		return rs_fail(error, RS_ERROR_INPUT, "%s: there is no trace in it%s",
			       list ? list : *inputs,
			       finder->passed_over ? ", of a kind that can be read" : "");
	for (unsigned int i = 0; i < finder->traces->len; i++)
		if (!check_output_is_not(job, ((const RsFound *)finder->traces->pdata[i])->path,
					 error))
			return false;
	return check_output_is_not(job, list, error) &&
	       check_output_is_not(job, job_value(job, "kallsyms"), error) &&
	       check_output_is_not(job, job_value(job, "vmlinux"), error);
}

bool refuse_shaping(const Job *job, const char *const *allowed, GError **error)
{
	for (const char *const *name = shaping; *name; name++)
		if (job_value(job, *name) && !g_strv_contains(allowed, *name) &&
		    !g_str_equal(*name, "plugin"))
			return rs_fail(error, RS_ERROR_USAGE,
				       "--%s applies to traces, not to a store; give it to batch",
				       *name);
	return true;
}

int64_t warn_of_loss(RsDatabase *store)
{
	int64_t count = rs_db_has_table(store, "health") ?
				rs_db_number(store, "SELECT count(DISTINCT trace) FROM health "
						    "WHERE kind = 'lost_events'") :
				0;

	if (count)
		terminal_say("warning: %" G_GINT64_FORMAT
			     " trace%s lost events; see the table health",
			     count, rs_plural((uint64_t)count));
	return count;
}

void warn_of_passed_over(const RsFinder *finder)
{
	uint64_t count = rs_finder_count_passed_over(finder);

	if (count)
		terminal_say("passed over %" G_GUINT64_FORMAT " file%s of other kinds", count,
			     rs_plural(count));
}

void warn_of_mixed_figures(RsDatabase *store)
{
	int64_t count = rs_results_count_outdated(store);
	g_autofree char *table =
		rs_db_text(store, "SELECT name FROM runs WHERE name NOT IN ('sources', 'health') "
				  "GROUP BY name HAVING count(DISTINCT options) > 1");

	if (table)
		terminal_say("warning: the store's table %s was made with different options for "
			     "different traces; see the table runs",
			     table);
	if (count)
		terminal_say("warning: %s has an older release's figures for %" G_GINT64_FORMAT
			     " trace%s; batch computes them again from the traces",
			     store->name, count, rs_plural((uint64_t)count));
}

int64_t warn_of_bad_traces(RsDatabase *store)
{
	int64_t bad = rs_db_number(store, "SELECT count(*) FROM traces WHERE status != 'ok'");

	if (bad)
		terminal_say("warning: %" G_GINT64_FORMAT
			     " of the store's traces failed or are damaged",
			     bad);
	return bad;
}
