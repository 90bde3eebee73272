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

/* Adds to `times` each cause's mean time in a case. The rows are cause, comm, detail and time. */
static void take_causes(RsDatabase *times, RsSide side, RsDatabase *db, RsStatement *taken)
{
	g_autoptr(RsStatement) rows = taken;

	while (rs_db_next(db, rows)) {
		g_autofree char *name = name_cause(rs_db_column(rows, 0), rs_db_column(rows, 1),
						   rs_db_column(rows, 2));

		rs_db_run(times, "INSERT INTO times VALUES (%d, %Q, %!.17g)", side, name,
			  sqlite3_column_double(rows, 3));
	}
}

static bool sum_causes(const RsCapture *capture, const RsRequest *request, RsSpool *spool,
		       RsHealth *health, void *data, GError **error)
{
	static const char *const tables[] = { "summary", "summary_totals", NULL };
	RsQuery queries[RS_MOST_GROWTHS + 1] = { { *request, &spool->sink, .health = health } };
	RsSpool spools[RS_MOST_GROWTHS];
	const RsGrowth *growths = data;
	size_t count = 1;

	for (unsigned int i = 0; growths[i].kind; i++) {
		RsRequest *asked = &queries[count].request;
		g_auto(RsLatencyKinds) kinds = { 0 };

		spools[i] = *spool;
		g_snprintf(spools[i].suffix, sizeof(spools[i].suffix), "%u", i);
		queries[count] = (RsQuery){ *request, &spools[i].sink, .health = health };
		asked->tables = tables;
		asked->skip_unanswerable = true;
		asked->question.latency.kinds = growths[i].kind;
		asked->question.latency.keys = growths[i].keys;
		asked->question.latency.has_over = true;
		/* A store may hold the kinds of a plugin that is not loaded now. */
		count += rs_kinds_choose(&kinds, &asked->question, NULL, NULL);
	}
	return rs_analyse_queries(capture, queries, count, error);
}

/* Reads again those of a side's traces that have such cases, and that have not changed. */
static RsDatabase *explain_side(RsDatabase *store, const RsBatchOrder *model, RsGrowth *growths)
{
	g_autoptr(RsDatabase) results = rs_results_open(NULL, true, NULL);
	g_autoptr(GHashTable) locations =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	RsBatchOrder order = { model->request,
			       model->timeout_ns,
			       sum_causes,
			       growths,
			       .progress = model->progress,
			       .options = "",
			       .locations = locations };
	g_autoptr(GPtrArray) files = g_ptr_array_new();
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
	order.request.tables = RS_WORDS("sources");
	return results && rs_batch_run(results, &order, files, &counts, NULL) ?
		       g_steal_pointer(&results) :
		       NULL;
}

static void read_sums(RsDatabase *times, RsSide side, RsDatabase *results, int index)
{
	g_autofree char *table = g_strdup_printf("summary%d", index);

	if (results && rs_db_has_table(results, table))
		take_causes(
			times, side, results,
			rs_db_select(results,
				     "SELECT cause, c.comm, detail, "
				     "total(dur_ns) / (SELECT sum(delays) FROM "
				     "(SELECT max(delays) AS delays FROM summary_totals%d GROUP "
				     "BY trace)) FROM %s AS c " BY_CAUSE,
				     index, table));
}

static void recall_worst(RsDatabase *times, RsSide side, RsDatabase *store, const RsGrowth *growth)
{
	rs_db_run(times, "DELETE FROM times WHERE side = %d", side);
	if (rs_db_has_table(store, "delays") && rs_db_has_table(store, "causes"))
		take_causes(
			times, side, store,
			rs_db_select(
				store,
				"WITH chosen AS (SELECT trace, id FROM delays WHERE kind = %Q AND "
				"CASE WHEN key = comm || ':' || tid THEN comm ELSE key END = %Q) "
				"SELECT cause, c.comm, detail, "
				"total(dur_ns) / (SELECT count(*) FROM chosen) FROM causes AS c "
				"JOIN chosen ON chosen.trace = c.trace AND id = delay " BY_CAUSE,
				growth->kind, growth->keys[0]));
}

/* `has_all` says that the times are from all cases, and not only from the worst. */
static char *name_growth(RsDatabase *times, bool has_all)
{
	g_autofree char *blind = rs_db_text(
		times, "SELECT iif(side, 'after', 'before') FROM times GROUP BY side HAVING "
		       "total(ns * (name = 'unknown')) > total(ns) / 2 ORDER BY side");
	g_autoptr(RsStatement) gain = rs_db_select(
		times,
		"SELECT name, total(ns * (NOT side)) AS earlier, total(ns * side) AS later "
		"FROM times GROUP BY name HAVING later > earlier ORDER BY earlier - later, name");
	bool has_before = rs_db_number(times, "SELECT 1 FROM times WHERE NOT side");
	GString *text;

	if (blind)
		return g_strdup_printf("Which cause grew is unknown: the recording %s lacks the "
				       "events to explain it.",
				       blind);
	if (!rs_db_next(times, gain))
		return has_all ? NULL :
				 g_strdup("Its cause is unknown: no store has it, and the traces "
					  "are gone or lack the events.");
	text = g_string_new(NULL);
	if (!has_before) {
		g_string_printf(text, "The largest cause of its worst cases is now %s, ",
				rs_db_column(gain, 0));
	} else {
		g_string_printf(text, "The cause that grew most is %s, from ",
				rs_db_column(gain, 0));
		rs_append_duration(text, sqlite3_column_int64(gain, 1));
		g_string_append(text, " to ");
	}
	rs_append_duration(text, sqlite3_column_int64(gain, 2));
	g_string_append(text, has_all || !has_before ? " in a mean case." : " in the worst cases.");
	return g_string_free(text, FALSE);
}

void rs_name_growths(RsDatabase *const stores[RS_SIDES], const RsBatchOrder *model,
		     RsGrowth *growths)
{
	g_autoptr(RsDatabase) earlier = explain_side(stores[RS_BEFORE], model, growths);
	g_autoptr(RsDatabase) later = explain_side(stores[RS_AFTER], model, growths);

	for (int i = 0; growths[i].kind; i++) {
		g_autoptr(RsDatabase) times = rs_db_open(NULL, true);
		bool has_all;

		rs_db_run(times, "CREATE TABLE times (side, name, ns)");
		read_sums(times, RS_BEFORE, earlier, i);
		read_sums(times, RS_AFTER, later, i);
		has_all = rs_db_number(times, "SELECT count(DISTINCT side) FROM times") == RS_SIDES;
		for (RsSide side = RS_BEFORE; !has_all && side < RS_SIDES; side++)
			recall_worst(times, side, stores[side], &growths[i]);
		growths[i].sentence = name_growth(times, has_all);
	}
}
