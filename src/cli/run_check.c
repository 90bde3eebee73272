// SPDX-License-Identifier: GPL-2.0-or-later
/* The command `check`. */
#include "base/fail.h"
#include "base/text.h"
#include "cli/print_results.h"
#include "cli/tables.h"
#include "cli/trace_list.h"
#include "fleet/check/check.h"

/* Verdicts are printed as lines, because a cause is too long for a column. */
static void tell_verdicts(RsDatabase *store, RsSink *sink)
{
	static const char *const groups[][2] = { { "Broken", "fail" },
						 { "Matching nothing", "unmatched" },
						 { "Not judged", "unjudged" },
						 { "Kept", "pass" } };

	for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
		g_autoptr(RsStatement) rows =
			rs_db_select(store,
				     "SELECT trace || ' [' || rule || ']: ', detail FROM rules "
				     "WHERE verdict = %Q ORDER BY trace, rowid",
				     groups[i][1]);
		RsTable table = { .name = "",
				  .title = groups[i][0],
				  RS_COLUMNS(rs_sentence_columns),
				  .limit = RS_LIMIT_ALL };

		if (!rs_db_next(store, rows))
			continue;
		sink->begin(sink, &table);
		do {
			g_auto(GStrv) lines = g_strsplit(rs_db_column(rows, 1), "\n", 0);

			for (char **line = lines; *line; line++) {
				g_autofree char *text =
					g_strconcat(rs_db_column(rows, 0), *line, NULL);

				RS_ROW(sink, rs_text(text));
			}
		} while (rs_db_next(store, rows));
		sink->end(sink, 0);
	}
}

static bool emit_tables(Job *job, RsSink *sink, void *store, GError **error)
{
	bool is_text = job_writes(job, RS_FORMAT_TEXT);

	for (const char *const *name = job->request.tables; *name; name++)
		if (is_text && g_str_equal(*name, rs_rules_table.name))
			tell_verdicts(store, sink);
		else
			rs_results_emit(store, find_any_table(job, *name), is_text, sink);
	return rs_db_is_sound(store, error);
}

/* Prints how many rules have this verdict, with one example. Returns whether any has. */
static bool tell_of(RsDatabase *store, const char *verdict, const char *what)
{
	g_autoptr(RsStatement) row = rs_db_select(store,
						  "SELECT count(*), min(trace || ' [' || rule || "
						  "']: ' || detail) FROM rules WHERE verdict = %Q",
						  verdict);
	int64_t count = rs_db_next(store, row) ? sqlite3_column_int64(row, 0) : 0;

	if (count)
		terminal_say("%" G_GINT64_FORMAT " rule%s %s%s\n%.*s", count,
			     rs_plural((uint64_t)count), what, count > 1 ? ", such as" : ":",
			     (int)strcspn(rs_db_column(row, 1), "\n"), rs_db_column(row, 1));
	return count;
}

bool run_check(Job *job, GError **error)
{
	g_autoptr(RsDatabase) store = NULL;
	g_autoptr(GPtrArray) rules = NULL;
	g_auto(RsFinder) finder = { 0 };
	RsBatchOrder order;
	RsBatchCounts counts;

	if (!job_value(job, "budget"))
		return rs_fail(error, RS_ERROR_USAGE, "check needs --budget FILE");
	rules = rs_budget_read(job_value(job, "budget"), &job->request.question, error);
	if (!rules || !check_output_is_not(job, job_value(job, "budget"), error) ||
	    !init_order(&order, job, NULL, error) || !find_traces(&finder, job, job->inputs, error))
		return false;
	store = rs_results_open(NULL, true, error);
	if (!store ||
	    !rs_check_traces(store, order, rules, finder.traces, job_value(job, "strict"), &counts,
			     error) ||
	    !present(job, emit_tables, store, error))
		return false;
	warn_of_loss(store);
	warn_of_passed_over(&finder);
	if (!finder.traces->len)
		terminal_say("this shard has no trace");
	if (tell_of(store, "unjudged", "could not be judged") || counts.by_status[RS_TRACE_DAMAGED])
		job->status = EXIT_DAMAGED;
	if (rs_db_number(store, "SELECT count(*) FROM rules WHERE verdict = 'fail'"))
		job->status = EXIT_FAILED;
	if (job->status == EXIT_FAILED && (job->output || !job_writes(job, RS_FORMAT_TEXT)))
		tell_of(store, "fail", "failed");
	if (tell_of(store, "unmatched", "matched nothing") || counts.by_status[RS_TRACE_FAILED])
		job->status = EXIT_UNUSABLE;
	return rs_db_is_sound(store, error);
}
