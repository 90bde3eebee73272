// SPDX-License-Identifier: GPL-2.0-or-later
/* The command `batch`. */
#include "base/fail.h"
#include "base/text.h"
#include "cli/print_results.h"
#include "cli/tables.h"
#include "cli/trace_list.h"
#include "import/import.h"

#define MOST_COMPLAINTS 10
#define USUAL_RUNS "sched,latency,why,functions"
#define RUNS_FOR_A_PAGE "totals,cpus,delays"

/* A word of --run is a command, or else a table. */
static bool add_run(Job *job, const char *word, GError **error)
{
	const Command *command = find_command(word);
	const RsTable *table = rs_find_table(job->request.plugins, word, NULL);
	const char *const *names = RS_WORDS(table ? table->name : NULL);

	if (command && command->source == TABLES_OF_CAPTURE && *command->tables)
		names = command->tables;
	else if (!table || !table->n_columns)
		return rs_fail(error, RS_ERROR_USAGE,
			       "--run takes report, info, events, sched, latency, why, callgraph, "
			       "or the name of a table; not '%s'",
			       word);
	add_tables(job->computed, names);
	add_tables(job->usual_tables, job_writes(job, RS_FORMAT_TEXT) ? RS_WORDS(*names) : names);
	return true;
}

bool prepare_batch(Job *job, GError **error)
{
	char **runs = job_values(job, "run");
	g_auto(GStrv) words = job_list(
		job, "run", job_writes(job, RS_FORMAT_HTML) ? RUNS_FOR_A_PAGE : USUAL_RUNS);

	/* The one table is then the first of --run, and not `traces`. */
	if (runs && job->format && job->format->holds_one_table)
		g_ptr_array_set_size(job->usual_tables, 0);
	add_table(job->computed, "sources");
	for (unsigned int i = 0; (runs || !job->tables->len) && words[i]; i++)
		if (!add_run(job, words[i], error))
			return false;
	if (!job_value(job, "table"))
		add_pass_tables(job->computed, job, false);
	for (unsigned int i = 0; i < job->tables->len; i++)
		if (rs_find_table(job->request.plugins, job->tables->pdata[i], NULL))
			add_table(job->computed, job->tables->pdata[i]);
	/* Percentiles across traces, and `diff`, are computed from the buckets. */
	if (job->stores &&
	    g_ptr_array_find_with_equal_func(job->computed, "latency", g_str_equal, NULL))
		add_table(job->computed, "buckets");
	g_ptr_array_remove(job->computed, (void *)rs_health_table.name);
	add_table(job->computed, rs_health_table.name);
	return true;
}

static bool emit_tables(Job *job, RsSink *sink, void *store, GError **error)
{
	for (const char *const *name = job->request.tables; *name; name++)
		rs_results_emit(store, find_any_table(job, *name), job_writes(job, RS_FORMAT_TEXT),
				sink);
	return rs_db_is_sound(store, error);
}

static void complain_of_trace(unsigned int nth, const char *trace, const char *status,
			      const char *message)
{
	if (nth <= MOST_COMPLAINTS)
		terminal_say("%s: %s: %s", trace, status, message);
	else if (nth == MOST_COMPLAINTS + 1)
		terminal_say("more traces failed or are damaged; see the table traces");
}

static void tell_counts(const RsBatchCounts *counts, const RsFinder *finder)
{
	g_autoptr(GString) text = g_string_new(NULL);
	uint64_t passed_over = rs_finder_count_passed_over(finder);

	g_string_printf(text, "%u trace%s: %u ok, %u damaged, %u failed", counts->traces,
			rs_plural(counts->traces), counts->by_status[RS_TRACE_OK],
			counts->by_status[RS_TRACE_DAMAGED], counts->by_status[RS_TRACE_FAILED]);
	if (counts->unchanged)
		g_string_append_printf(text, "; %u analysed, %u unchanged", counts->analysed,
				       counts->unchanged);
	if (counts->copies)
		g_string_append_printf(text, "; %u %s counted once", counts->copies,
				       counts->copies == 1 ? "copy" : "copies");
	if (passed_over)
		g_string_append_printf(text, "; %" G_GUINT64_FORMAT " other file%s passed over",
				       passed_over, rs_plural(passed_over));
	terminal_say("%s", text->str);
	if (counts->failed_before)
		terminal_say("%u failed in an earlier run; --retry tries again",
			     counts->failed_before);
	if (counts->unlabelled)
		terminal_say("warning: --label-from does not match the path of %u trace%s",
			     counts->unlabelled, rs_plural(counts->unlabelled));
}

/* If a stored trace's file is no longer a trace, skipping it would leave stale rows. */
static void add_replaced(RsFinder *finder, RsDatabase *store, const char *const *inputs)
{
	g_autoptr(RsStatement) rows =
		rs_db_select(store, "SELECT DISTINCT location FROM traces WHERE location NOT NULL "
				    "AND status != 'failed'");
	g_autoptr(GPtrArray) directories = g_ptr_array_new();

	/* The store's traces already belong to this shard. */
	finder->n_shards = 0;
	for (; *inputs; inputs++)
		if (g_file_test(*inputs, G_FILE_TEST_IS_DIR) && !rs_import_may_be_trace(*inputs))
			g_ptr_array_add(directories, (void *)*inputs);
	while (directories->len && rs_db_next(store, rows)) {
		const char *path = rs_db_column(rows, 0);
		RsFound *found = g_hash_table_lookup(finder->locations, path);

		if (found)
			found->is_expected = true;
		if (found || !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
		    rs_import_may_be_trace(path))
			continue;
		for (unsigned int i = 0; i < directories->len; i++)
			if (rs_path_is_inside(path, directories->pdata[i]))
				rs_finder_add(finder, path);
	}
}

/* The report is made from the store alone, since its traces may be gone or elsewhere. */
static bool present_store(Job *job, GError **error)
{
	g_autoptr(RsDatabase) store = NULL;
	int64_t bad;

	if (job->inputs[1] || job_value(job, "files-from") || job_value(job, "shard") ||
	    job_value(job, "run") || job_value(job, "table"))
		return rs_fail(error, RS_ERROR_USAGE,
			       "a page shows one whole store: give no other input, --shard, --run "
			       "or --table");
	if (!refuse_shaping(job, RS_WORDS(NULL), error) ||
	    !check_output_is_not(job, *job->inputs, error))
		return false;
	store = rs_results_open(*job->inputs, false, error);
	if (!store || !present(job, emit_tables, store, error))
		return false;
	if (!rs_db_has_table(store, "totals"))
		terminal_say(
			"warning: the store lacks the table totals, so no latency has a trend");
	bad = warn_of_bad_traces(store);
	if ((warn_of_loss(store) && job_value(job, "strict")) || bad)
		job->status = EXIT_DAMAGED;
	warn_of_mixed_figures(store);
	return true;
}

bool run_batch(Job *job, GError **error)
{
	g_autoptr(RsDatabase) store = NULL;
	g_auto(RsFinder) finder = { 0 };
	g_auto(RsLabeller) labeller = { 0 };
	RsBatchOrder order;
	RsBatchCounts counts;

	if (!job->stores && (job_value(job, "label") || job_value(job, "label-from")))
		return rs_fail(error, RS_ERROR_USAGE,
			       "labels are kept in a store: give -o STORE.sqlite");
	if (job_writes(job, RS_FORMAT_HTML) && *job->inputs && rs_is_database(*job->inputs))
		return present_store(job, error);
	if (!init_order(&order, job, (const char *const *)job->computed->pdata, error) ||
	    !rs_labeller_init(&labeller, job_values(job, "label"), job_value(job, "label-from"),
			      error) ||
	    !find_traces(&finder, job, job->inputs, error))
		return false;
	order.complain = complain_of_trace;
	order.labeller = &labeller;
	order.is_kept = job->stores;
	store = rs_results_open(job->stores ? job->output : NULL, true, error);
	if (store)
		add_replaced(&finder, store, job->inputs);
	if (!store || !rs_batch_run(store, &order, finder.traces, &counts, error) ||
	    (!job->stores && !present(job, emit_tables, store, error)))
		return false;
	if ((warn_of_loss(store) && job_value(job, "strict")) ||
	    counts.by_status[RS_TRACE_OK] < counts.traces)
		job->status = EXIT_DAMAGED;
	warn_of_mixed_figures(store);
	tell_counts(&counts, &finder);
	return true;
}
