// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/diff/cause_growth.h"

#include "analysis/latency/kinds.h"
#include "analysis/why/finding.h"
#include "base/text.h"
#include "fleet/batch/store_identity.h"

#define MOST_RUNS 8 /* of a side, to read again */
#define BY_CAUSE "WHERE cause NOT NULL GROUP BY 1, 2, 3"

/* A cause's name for people, which is the same in every run. */
static char *name_cause(const char *name, const char *comm, const char *detail)
{
	const RsCauseClass *cause = rs_cause_named(name);

	if (cause && cause->before_comm && comm)
		return g_strconcat(cause->before_comm, comm, NULL);
	if (cause && cause->without_comm)
		return g_strdup(cause->without_comm);
	return g_strjoin(" ", name, detail, NULL);
}

/* Maps each cause's name to its mean time in a case. The rows are cause, comm, detail and time. */
static void take_causes(GHashTable *causes, RsDatabase *db, RsStatement *taken)
{
	g_autoptr(RsStatement) rows = taken;

	while (rs_db_next(db, rows)) {
		char *name = name_cause(rs_db_column(rows, 0), rs_db_column(rows, 1),
					rs_db_column(rows, 2));
		const double *known = g_hash_table_lookup(causes, name);
		double time = (known ? *known : 0) + sqlite3_column_double(rows, 3);

		g_hash_table_insert(causes, name, g_memdup2(&time, sizeof(time)));
	}
}

/* Every growth has the same tables, so this sink adds the growth's index to their names. */
typedef struct {
	RsSink sink, *target;
	size_t index;
	RsTable table;
	char name[32];
} Renamer;

static void begin(RsSink *sink, const RsTable *table)
{
	Renamer *renamer = (Renamer *)sink;

	g_snprintf(renamer->name, sizeof(renamer->name), "%s%zu", table->name, renamer->index);
	renamer->table = *table;
	renamer->table.name = renamer->name;
	renamer->target->begin(renamer->target, &renamer->table);
}

static void row(RsSink *sink, const RsCell *cells)
{
	((Renamer *)sink)->target->row(((Renamer *)sink)->target, cells);
}

static void end(RsSink *sink, uint64_t rows_left_out)
{
	((Renamer *)sink)->target->end(((Renamer *)sink)->target, rows_left_out);
}

static bool sum_causes(const RsCapture *capture, const RsRequest *request, RsSink *sink,
		       RsHealth *health, void *data, GError **error)
{
	static const char *const tables[] = { "summary", "summary_totals", NULL };
	RsQuery queries[RS_MOST_GROWTHS + 1] = { { *request, sink, .health = health } };
	Renamer renamers[RS_MOST_GROWTHS];
	const RsGrowth *growths = data;
	size_t count = 1;

	for (size_t i = 0; growths[i].kind; i++) {
		RsRequest *asked = &queries[count].request;
		g_auto(RsLatencyKinds) kinds = { 0 };

		renamers[i] = (Renamer){ { begin, row, end, false }, sink, .index = i };
		queries[count] = (RsQuery){ *request, &renamers[i].sink, .health = health };
		asked->tables = tables;
		asked->skip_unanswerable = true;
		asked->question.more_kinds = request->plugins ? request->plugins->kinds : NULL;
		asked->question.latency.kinds = growths[i].kind;
		asked->question.latency.keys = growths[i].keys;
		asked->question.latency.has_over = true;
		/* A store may hold the kinds of a plugin that is not loaded now. */
		count += rs_kinds_choose(&kinds, &asked->question, NULL, NULL);
	}
	return rs_analyse_queries(capture, queries, count, error);
}

/* Reads again those of a side's traces that have such cases, and that have not changed. */
static RsDatabase *explain_side(RsDatabase *store, const RsWorkers *workers, RsGrowth *growths)
{
	g_autoptr(RsDatabase) results = rs_results_open(NULL, true, NULL);
	g_autoptr(GHashTable) locations =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	RsBatchOrder order = { .workers = *workers, .options = "", .locations = locations };
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	RsRequest request = *workers->request;
	g_auto(RsFinder) finder = { 0 };
	RsBatchCounts counts;

	rs_finder_init(&finder, 0, 0);
	for (const RsGrowth *growth = growths; growth->kind; growth++) {
		g_autoptr(RsStatement) rows =
			rs_db_select(store,
				     "SELECT DISTINCT trace FROM buckets WHERE kind = %Q AND name "
				     "= %Q ORDER BY 1",
				     growth->kind, growth->keys[0]);

		for (unsigned int runs = 0; runs < MOST_RUNS && rs_db_next(store, rows);) {
			RsFound *found = rs_store_identity_find_again(store, rs_db_column(rows, 0),
								      &finder, locations);

			runs += found != NULL;
			if (found && !g_ptr_array_find(files, found, NULL))
				g_ptr_array_add(files, found);
		}
	}
	request.tables = (const char *const[]){ "sources", NULL };
	order.workers.request = &request;
	order.workers.work = sum_causes;
	order.workers.work_data = growths;
	return results && rs_batch_run(results, &order, files, &counts, NULL) ?
		       g_steal_pointer(&results) :
		       NULL;
}

static GHashTable *read_sums(RsDatabase *results, int index)
{
	GHashTable *causes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autofree char *table = g_strdup_printf("summary%d", index);

	if (results && rs_db_has_table(results, table))
		take_causes(
			causes, results,
			rs_db_select(results,
				     "SELECT cause, c.comm, detail, "
				     "total(dur_ns) / (SELECT sum(delays) FROM "
				     "(SELECT max(delays) AS delays FROM summary_totals%d GROUP "
				     "BY trace)) FROM %s AS c " BY_CAUSE,
				     index, table));
	return causes;
}

static void recall_worst(GHashTable *causes, RsDatabase *store, const RsGrowth *growth)
{
	g_hash_table_remove_all(causes);
	if (rs_db_has_table(store, "delays") && rs_db_has_table(store, "causes"))
		take_causes(
			causes, store,
			rs_db_select(
				store,
				"WITH chosen AS (SELECT trace, id FROM delays WHERE kind = %Q AND "
				"CASE WHEN key = comm || ':' || tid THEN comm ELSE key END = %Q) "
				"SELECT cause, c.comm, detail, "
				"total(dur_ns) / (SELECT count(*) FROM chosen) FROM causes AS c "
				"JOIN chosen ON chosen.trace = c.trace AND id = delay " BY_CAUSE,
				growth->kind, growth->keys[0]));
}

/* The cause that gained the most, or NULL. */
static const char *find_largest_gain(GHashTable *before, GHashTable *after, double *from,
				     double *to)
{
	const char *largest = NULL;
	GHashTableIter iterator;
	void *name, *time;

	*from = *to = 0;
	g_hash_table_iter_init(&iterator, after);
	while (g_hash_table_iter_next(&iterator, &name, &time)) {
		const double *known = g_hash_table_lookup(before, name);
		double earlier = known ? *known : 0;

		if (*(double *)time - earlier <= *to - *from)
			continue;
		largest = name;
		*from = earlier;
		*to = *(double *)time;
	}
	return largest;
}

static bool is_mostly_unknown(GHashTable *causes)
{
	const double *unknown = g_hash_table_lookup(causes, "unknown");
	GHashTableIter iterator;
	double all = 0;
	void *time;

	g_hash_table_iter_init(&iterator, causes);
	while (g_hash_table_iter_next(&iterator, NULL, &time))
		all += *(double *)time;
	return unknown && *unknown > all / 2;
}

static char *name_growth(RsDatabase *const stores[RS_SIDES], const RsGrowth *growth,
			 GHashTable *before, GHashTable *after)
{
	const char *cause;
	bool has_all = g_hash_table_size(before) && g_hash_table_size(after);
	double from, to;
	GString *text;

	if (!has_all) {
		recall_worst(before, stores[RS_BEFORE], growth);
		recall_worst(after, stores[RS_AFTER], growth);
	}
	if (is_mostly_unknown(before) || is_mostly_unknown(after))
		return g_strdup_printf("Which cause grew is unknown: the recording %s lacks the "
				       "events to explain it.",
				       is_mostly_unknown(before) ? "before" : "after");
	cause = find_largest_gain(before, after, &from, &to);
	if (!cause)
		return has_all ? NULL :
				 g_strdup("Its cause is unknown: no store has it, and the traces "
					  "are gone or lack the events.");
	text = g_string_new(NULL);
	if (!g_hash_table_size(before)) {
		g_string_printf(text, "The largest cause of its worst cases is now %s, ", cause);
	} else {
		g_string_printf(text, "The cause that grew most is %s, from ", cause);
		rs_append_duration(text, (int64_t)from);
		g_string_append(text, " to ");
	}
	rs_append_duration(text, (int64_t)to);
	g_string_append(text, has_all || !g_hash_table_size(before) ? " in a mean case." :
								      " in the worst cases.");
	return g_string_free(text, FALSE);
}

void rs_name_growths(RsDatabase *const stores[RS_SIDES], const RsWorkers *workers,
		     RsGrowth *growths)
{
	g_autoptr(RsDatabase) earlier = explain_side(stores[RS_BEFORE], workers, growths);
	g_autoptr(RsDatabase) later = explain_side(stores[RS_AFTER], workers, growths);

	for (int i = 0; growths[i].kind; i++) {
		g_autoptr(GHashTable) before = read_sums(earlier, i), after = read_sums(later, i);

		growths[i].sentence = name_growth(stores, &growths[i], before, after);
	}
}
