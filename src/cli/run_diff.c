// SPDX-License-Identifier: GPL-2.0-or-later
/* The command `diff`. */
#include "base/fail.h"
#include "base/text.h"
#include "cli/print_results.h"
#include "cli/trace_list.h"
#include "fleet/diff/call_trees.h"
#include "fleet/diff/histograms.h"

static bool parse_limit(const char *text, double *limit, GError **error)
{
	char *end;

	*limit = g_ascii_strtod(text, &end) / 100;
	return (g_ascii_isdigit(*text) && g_str_equal(end, "%")) ||
	       rs_fail(error, RS_ERROR_USAGE, "--fail-above takes a rise such as 20%%, not '%s'",
		       text);
}

static RsDatabase *open_side(const Job *job, const RsBatchOrder *order, const char *input,
			     GError **error)
{
	g_autoptr(RsDatabase) store = NULL;
	g_auto(RsFinder) finder = { 0 };
	RsBatchCounts counts;

	if (rs_is_database(input)) {
		if (!refuse_shaping(job, RS_WORDS("kind", "key"), error) ||
		    !check_output_is_not(job, input, error))
			return NULL;
		return rs_results_open(input, false, error);
	}
	if (!find_traces(&finder, job, RS_WORDS(input), error))
		return NULL;
	warn_of_passed_over(&finder);
	store = rs_results_open(NULL, true, error);
	return store && rs_batch_run(store, order, finder.traces, &counts, error) ?
		       g_steal_pointer(&store) :
		       NULL;
}

static void note_count(Job *job, RsHealthKind kind, const char *input, const char *what,
		       int64_t count)
{
	if (count)
		rs_health_add(job->health, kind, RS_ANY_CPU, count, "%s %s", input, what);
}

/* Adds a note for whatever limits the comparison. Fails if every trace failed. */
static bool note_health(Job *job, RsDatabase *store, const char *input, GError **error)
{
	g_autoptr(RsStatement) bad = rs_db_select(
		store, "SELECT path, status, error FROM traces WHERE status != 'ok' ORDER BY path");
	bool has_runs = rs_db_number(store, "SELECT count(*) FROM traces WHERE status != 'failed'");
	g_autoptr(RsStatement) losses = NULL;

	while (rs_db_next(store, bad)) {
		if (!has_runs)
			return rs_fail(error, RS_ERROR_INPUT, "%s: %s", rs_db_column(bad, 0),
				       rs_db_column(bad, 2));
		rs_health_add(job->health, RS_HEALTH_DAMAGED, RS_ANY_CPU, RS_NO_COUNT, "%s%s: %s",
			      rs_db_column(bad, 0),
			      g_strcmp0(rs_db_column(bad, 1), "failed") ? "" : " is left out",
			      rs_db_column(bad, 2));
	}
	if (!has_runs)
		return rs_db_is_sound(store, error) &&
		       rs_fail(error, RS_ERROR_INPUT, "%s: there is no trace in it", input);
	losses = rs_db_select(
		store,
		"SELECT trace, sum(count) FROM health WHERE kind = 'lost_events' GROUP BY trace");
	note_count(job, RS_HEALTH_UNRESOLVED, input,
		   "has addresses without names, whose samples count for no function",
		   rs_db_number(store, "SELECT count(DISTINCT trace) FROM health JOIN sources "
				       "USING (trace) WHERE kind = 'unresolved' AND samples"));
	note_count(job, RS_HEALTH_NOT_RECORDED, input,
		   "has traces without the events for any of these latencies",
		   rs_db_number(store,
				"SELECT count(*) FROM runs JOIN traces ON path = trace WHERE name "
				"= 'buckets' AND NOT answered AND status != 'failed' AND "
				"EXISTS (SELECT 1 FROM buckets)"));
	while (rs_db_next(store, losses))
		rs_health_add(job->health, RS_HEALTH_LOST_EVENTS, RS_ANY_CPU,
			      sqlite3_column_int64(losses, 1) ? sqlite3_column_int64(losses, 1) :
								RS_NO_COUNT,
			      "%s lost events", rs_db_column(losses, 0));
	return rs_db_is_sound(store, error);
}

/* A store may lack the table, or have computed it with other options. */
static void note_mismatch(Job *job, RsDatabase *const stores[RS_SIDES], const char *table,
			  const char *subject)
{
	static const char options[] = "SELECT group_concat(quote(options), ' and ') FROM (SELECT "
				      "DISTINCT options FROM runs WHERE name = %Q ORDER BY 1)";
	g_autofree char *first = rs_db_text(stores[RS_BEFORE], options, table);
	g_autofree char *second = rs_db_text(stores[RS_AFTER], options, table);

	if (!first || !second)
		rs_health_add(job->health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU, RS_NO_COUNT,
			      "%s: not compared, since %s lacks the table %s", subject,
			      stores[first ? RS_AFTER : RS_BEFORE]->name, table);
	else if (!g_str_equal(first, second))
		rs_health_add(job->health, RS_HEALTH_FILTER, RS_ANY_CPU, RS_NO_COUNT,
			      "%s: measured with the options %s before, but %s after", subject,
			      first, second);
}

typedef struct {
	RsDatabase *stores[RS_SIDES];
	RsChanges *changes; /* these two only if they are needed */
	RsTreeChanges *trees;
} Comparison;

static void comparison_clear(Comparison *comparison)
{
	g_clear_pointer(&comparison->changes, rs_changes_free);
	g_clear_pointer(&comparison->trees, rs_tree_changes_free);
	for (RsSide side = RS_BEFORE; side < RS_SIDES; side++)
		g_clear_pointer(&comparison->stores[side], rs_db_close);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, comparison_clear)

static bool asks_for(const Job *job, const RsTable *table)
{
	return g_strv_contains(job->request.tables, table->name);
}

/* A flame graph fails without the trees. Other formats get a note and an empty table. */
static bool compare_trees(Job *job, Comparison *comparison, GError **error)
{
	RsDatabase *const *stores = comparison->stores;
	g_autoptr(GError) problem = NULL;

	/* An HTML report on traces without stacks needs no note about call trees. */
	if (job_writes(job, RS_FORMAT_HTML) && !job_value(job, "table") &&
	    rs_store_has_no_stacks(stores[RS_BEFORE]) && rs_store_has_no_stacks(stores[RS_AFTER]))
		return true;
	comparison->trees = rs_tree_changes_new(stores, job->inputs, job->health, &problem);
	if (!problem) {
		note_mismatch(job, stores, "tree", "call trees");
		return true;
	}
	if (problem->code != RS_ERROR_MISSING || job_writes(job, RS_FORMAT_SVG)) {
		g_propagate_error(error, g_steal_pointer(&problem));
		return false;
	}
	rs_health_add(job->health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU, RS_NO_COUNT,
		      "call trees: not compared, since %s", problem->message);
	return true;
}

/* Allocations and the function tracer give no figures, but HTML can still show their trees. */
static bool compare(Job *job, const RsBatchOrder *order, double limit, Comparison *comparison,
		    GError **error)
{
	RsDatabase *const *stores = comparison->stores;
	bool wants_trees = asks_for(job, &rs_tree_changes_table);
	g_autoptr(GError) problem = NULL;

	if (!wants_trees || asks_for(job, &rs_changes_table) || job_value(job, "fail-above")) {
		note_mismatch(job, stores, "buckets", "latency");
		note_mismatch(job, stores, "tasks", "CPU time");
		note_mismatch(job, stores, "functions", "samples");
		comparison->changes = rs_changes_new(stores, order, limit, &problem);
	}
	if (wants_trees && !compare_trees(job, comparison, error))
		return false;
	if (!problem)
		return true;
	if (problem->code != RS_ERROR_MISSING || !comparison->trees ||
	    job_value(job, "fail-above") || !job_writes(job, RS_FORMAT_HTML)) {
		g_propagate_error(error, g_steal_pointer(&problem));
		return false;
	}
	rs_health_add(job->health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU, RS_NO_COUNT,
		      "only call trees are compared, since %.*s",
		      (int)strcspn(problem->message, "\n"), problem->message);
	return true;
}

static bool emit_tables(Job *job, RsSink *sink, void *data, GError **error)
{
	const Comparison *comparison = data;
	const RsQuestion *question = &job->request.question;

	for (const char *const *name = job->request.tables; *name; name++)
		if (g_str_equal(*name, rs_changes_table.name))
			rs_changes_emit(comparison->changes, job->request.view.for_people, sink);
		else if (g_str_equal(*name, rs_histogram_changes_table.name))
			rs_histogram_changes_emit(comparison->stores, question, sink);
		else if (g_str_equal(*name, rs_tree_changes_table.name))
			rs_tree_changes_emit(comparison->trees, question->callgraph.max_nodes,
					     job->request.view.for_people, sink);
		else
			rs_health_emit(job->health, false, sink);
	return rs_db_is_sound(comparison->stores[RS_BEFORE], error) &&
	       rs_db_is_sound(comparison->stores[RS_AFTER], error);
}

bool run_diff(Job *job, GError **error)
{
	/* The first is computed only on request. */
	const char *const *tables = RS_WORDS("tree", "sources", "latency", "buckets", "tasks",
					     "cpus", "functions", "health");
	g_auto(Comparison) comparison = { 0 };
	RsDatabase **stores = comparison.stores;
	RsBatchOrder order;
	const char *fail_above = job_value(job, "fail-above");
	unsigned int failures;
	double limit = -1;

	if (job->operands->len != RS_SIDES)
		return rs_fail(error, RS_ERROR_USAGE,
			       "diff takes BEFORE and AFTER: each a trace, a directory of them, or "
			       "a store");
	if ((fail_above && !parse_limit(fail_above, &limit, error)) ||
	    !init_order(&order, job, tables + !asks_for(job, &rs_tree_changes_table), error))
		return false;
	/* A path that was cut from one run's tree would look like a change. */
	order.request.question.callgraph.max_nodes = 0;
	for (RsSide side = RS_BEFORE; side < RS_SIDES; side++) {
		stores[side] = open_side(job, &order, job->inputs[side], error);
		if (!stores[side] || !note_health(job, stores[side], job->inputs[side], error))
			return false;
	}
	if (!compare(job, &order, limit, &comparison, error) ||
	    !present(job, emit_tables, &comparison, error))
		return false;
	job->status = warn_of_health(job);
	failures = comparison.changes ? rs_changes_count_failures(comparison.changes) : 0;
	if (failures) {
		terminal_say("%u figure%s rose by more than %s", failures, rs_plural(failures),
			     fail_above);
		job->status = EXIT_FAILED;
	}
	return true;
}
