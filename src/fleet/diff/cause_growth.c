// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/diff/cause_growth.h"

#include "analysis/why/finding.h"
#include "base/text.h"
#include "fleet/batch/store_identity.h"

#define MOST_RUNS 8 /* of a side, to read again */
#define BY_CAUSE "WHERE cause NOT NULL GROUP BY 1, 2, 3"

static GHashTable *causes_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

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

/* The side's traces that have such cases, and are still as they were. */
static GPtrArray *find_again(RsFinder *finder, GHashTable *locations, RsDatabase *store,
			     const char *kind, const char *key)
{
	g_autoptr(RsStatement) rows = rs_db_select(
		store,
		"SELECT DISTINCT trace FROM buckets WHERE kind = %Q AND name = %Q ORDER BY 1", kind,
		key);
	GPtrArray *files = g_ptr_array_new();

	while (g_hash_table_size(locations) < MOST_RUNS && rs_db_next(store, rows)) {
		RsFound *found = rs_store_identity_find_again(store, rs_db_column(rows, 0), finder,
							      locations);

		if (found && !g_ptr_array_find(files, found, NULL))
			g_ptr_array_add(files, found);
	}
	return files;
}

static void explain_all(GHashTable *causes, RsDatabase *store, const RsWorkers *workers,
			const char *kind, const char *key)
{
	g_autoptr(RsDatabase) scratch = rs_results_open(NULL, true, NULL);
	g_autoptr(GHashTable) locations =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	RsBatchOrder order = { .workers = *workers, .options = "", .locations = locations };
	RsRequest request = *workers->request;
	const char *keys[] = { key, NULL };
	g_autoptr(GPtrArray) traces = NULL;
	g_auto(RsFinder) finder = { 0 };
	RsBatchCounts counts;

	rs_finder_init(&finder, 0, 0);
	traces = find_again(&finder, locations, store, kind, key);
	request.tables = (const char *const[]){ "sources", "summary", "summary_totals", NULL };
	request.question.latency.kinds = kind;
	request.question.latency.keys = keys;
	request.question.latency.has_over = true;
	order.workers.request = &request;
	if (scratch && rs_batch_run(scratch, &order, traces, &counts, NULL))
		take_causes(causes, scratch,
			    rs_db_select(scratch,
					 "SELECT cause, c.comm, detail, "
					 "total(dur_ns) / (SELECT sum(delays) FROM "
					 "(SELECT max(delays) AS delays FROM summary_totals GROUP "
					 "BY trace)) FROM summary AS c " BY_CAUSE));
}

static void recall_worst(GHashTable *causes, RsDatabase *store, const char *kind, const char *key)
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
				kind, key));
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

char *rs_name_growth(RsDatabase *const stores[RS_SIDES], const RsWorkers *workers, const char *kind,
		     const char *key)
{
	g_autoptr(GHashTable) before = causes_new(), after = causes_new();
	const char *cause;
	bool has_all;
	double from, to;
	GString *text;

	explain_all(before, stores[RS_BEFORE], workers, kind, key);
	explain_all(after, stores[RS_AFTER], workers, kind, key);
	has_all = g_hash_table_size(before) && g_hash_table_size(after);
	if (!has_all) {
		recall_worst(before, stores[RS_BEFORE], kind, key);
		recall_worst(after, stores[RS_AFTER], kind, key);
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
