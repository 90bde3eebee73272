// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/diff/metrics.h"

#include <math.h>

#include "model/filter.h"

#define LEAST_FOR_P99 100
#define LEAST_FOR_SPREAD 10
#define WAITS_IN_BURST 4

static const RsMeasure mean = { "mean", true, 1e3, 0.12, false };
static const RsMeasure p50 = { "p50", true, 1e3, 0.12, false };
static const RsMeasure p99 = { "p99", true, 1e3, 0.2, false };
static const RsMeasure maximum = { "max", true, 1e3, 0.25, false };
static const RsMeasure cpu_time = { "cpu_time", true, 1e7, 0.2, true };
static const RsMeasure cpu_share = { "cpu_share", false, 0.01, 0.2, true };
static const RsMeasure self_share = { "sample_self_share", false, 0.01, 0.1, true };
static const RsMeasure total_share = { "sample_share", false, 0.01, 0.1, true };

typedef struct {
	const RsQuestion *question;
	GHashTable *items;
	GHashTable *runs; /* by measure and kind: an RsFigure that is 0 in every run */
} RsFigures;

bool rs_figures_cover(const RsQuestion *question, const char *kind, const char *key)
{
	g_auto(GStrv) kinds =
		g_strsplit(question->latency.kinds ? question->latency.kinds : "all", ",", 0);
	bool has_key = !question->latency.keys;

	for (const char *const *pattern = question->latency.keys; pattern && *pattern; pattern++)
		has_key |= rs_name_matches(*pattern, key);
	return has_key && (g_strv_contains((const char *const *)kinds, "all") ||
			   g_strv_contains((const char *const *)kinds, kind));
}

static void free_figure(void *data)
{
	RsFigure *figure = data;

	g_free(figure->kind);
	g_free(figure->key);
	g_free(figure);
}

static RsFigure *figure_for(GHashTable *table, const RsMeasure *measure, const char *kind,
			    const char *key)
{
	g_autofree char *id = g_strjoin("\n", measure->name, kind ? kind : "", key, NULL);
	RsFigure *figure = g_hash_table_lookup(table, id);

	if (figure)
		return figure;
	figure = g_new(RsFigure, 1);
	*figure = (RsFigure){ .measure = measure, .kind = g_strdup(kind), .key = g_strdup(key) };
	g_hash_table_insert(table, g_steal_pointer(&id), figure);
	return figure;
}

static void add_run(RsFigure *figure, RsSide side, double value, double variance, double scarcity,
		    double weight)
{
	if (!figure->series[side].runs)
		figure->first[side] = value;
	rs_series_add(&figure->series[side], log(MAX(value, 0) + figure->measure->least_change),
		      variance, scarcity);
	figure->weight[side] += weight;
}

double rs_figure_value(const RsFigure *figure, RsSide side)
{
	if (figure->series[side].squares == 0)
		return figure->first[side];
	return exp(figure->series[side].mean) - figure->measure->least_change;
}

double rs_figure_ceiling(const RsFigure *figure, RsSide side)
{
	return rs_figure_value(figure, side) + figure->doubt[side] / figure->series[side].runs;
}

/* Whether the kind measures work. The others are waits, which depend on what else runs. */
static bool is_work(const char *kind)
{
	return !g_strcmp0(kind, "function") || !g_strcmp0(kind, "marker");
}

double rs_figure_usual_spread(const RsFigure *figure)
{
	const char *kind = figure->measure->is_zero_if_absent ? "function" : figure->kind;

	/* These depend on which tasks happen to share a CPU. */
	if (g_str_equal(kind, "preempt") || g_str_equal(kind, "sleep"))
		return 5 * figure->measure->usual_spread;
	return (is_work(kind) ? 1 : 2.5) * figure->measure->usual_spread;
}

typedef struct {
	double length, count;
} Bucket;

typedef struct {
	double count, longest, sum; /* at their worst */
} Unmeasured;

/* One run's cases of one kind and name, shortest first. */
typedef struct {
	char *trace, *kind, *key;
	GArray *buckets;
	double count, sum, squares;
	Unmeasured unmeasured;
} Cases;

static double quantile(const Cases *cases, double fraction)
{
	const Bucket *bucket = (const Bucket *)(void *)cases->buckets->data;
	const Bucket *last = bucket + cases->buckets->len - 1;
	double rank = ceil(cases->count * fraction * (1 - 1e-14));

	for (; bucket < last && rank > bucket->count; bucket++)
		rank -= bucket->count;
	return bucket->length;
}

/* Long waits come in bursts, so they count as fewer independent cases than there are. */
static double scarcity_of(const Cases *cases)
{
	if (!is_work(cases->kind))
		return WAITS_IN_BURST / cases->count;
	return cases->count < LEAST_FOR_SPREAD ? 1 / cases->count : 0;
}

/* The quantile if every unmeasured case were longer than all the measured ones. */
static double highest_quantile(const Cases *cases, double fraction)
{
	double shifted = fraction * (cases->count + cases->unmeasured.count) / cases->count;

	if (shifted > 1)
		return MAX(cases->unmeasured.longest, quantile(cases, 1));
	return MIN(quantile(cases, shifted),
		   MAX(cases->unmeasured.longest, quantile(cases, fraction)));
}

static void add_doubts(RsFigures *figures, RsSide side, const Cases *cases)
{
	const struct {
		const RsMeasure *measure;
		double fraction;
	} quantiles[] = { { &p50, 0.5 }, { &p99, 0.99 }, { &maximum, 1 } };

	figure_for(figures->items, &mean, cases->kind, cases->key)->doubt[side] +=
		cases->unmeasured.sum / (cases->count + 1);
	for (size_t i = 0; i < G_N_ELEMENTS(quantiles); i++)
		figure_for(figures->items, quantiles[i].measure, cases->kind, cases->key)
			->doubt[side] += cases->count > 0 ?
						 highest_quantile(cases, quantiles[i].fraction) -
							 quantile(cases, quantiles[i].fraction) :
						 cases->unmeasured.longest;
}

static void add_quantile(RsFigures *figures, RsSide side, const Cases *cases,
			 const RsMeasure *measure, double fraction)
{
	/* The rank of a quantile has a binomial's spread; two of those either way give its own. */
	double reach = 2 * sqrt(fraction * (1 - fraction) / cases->count);
	double spread = log((quantile(cases, fraction + reach) + measure->least_change) /
			    (quantile(cases, fraction - reach) + measure->least_change)) /
			4;

	add_run(figure_for(figures->items, measure, cases->kind, cases->key), side,
		quantile(cases, fraction), spread * spread, scarcity_of(cases),
		cases->count * (1 - fraction));
}

static void finish_cases(RsFigures *figures, RsSide side, Cases *cases)
{
	bool is_covered =
		cases->key && rs_figures_cover(figures->question, cases->kind, cases->key);

	if (is_covered && cases->unmeasured.count > 0)
		add_doubts(figures, side, cases);
	if (is_covered && cases->count > 0) {
		double average = cases->sum / cases->count;
		double relative = (cases->squares / cases->count - average * average) /
				  pow(average + mean.least_change, 2);

		add_run(figure_for(figures->items, &mean, cases->kind, cases->key), side, average,
			MAX(relative, 0) / cases->count, scarcity_of(cases), cases->count);
		add_run(figure_for(figures->items, &maximum, cases->kind, cases->key), side,
			quantile(cases, 1), 0, 1 / cases->count, 1);
		add_quantile(figures, side, cases, &p50, 0.5);
		if (cases->count >= LEAST_FOR_P99)
			add_quantile(figures, side, cases, &p99, 0.99);
	}
	g_free(cases->trace);
	g_free(cases->kind);
	g_free(cases->key);
	*cases = (Cases){ .buckets = g_array_set_size(cases->buckets, 0) };
}

/* The runs in which events are missing. */
#define LOSSY "(SELECT trace FROM health WHERE kind IN ('lost_events', 'damaged', 'truncated'))"
#define NAME "CASE WHEN key = coalesce(comm, '') || ':' || tid THEN coalesce(comm, '') ELSE key END"

typedef enum {
	WHOLE,
	UNFINISHED,
	EXCLUDED
} Sort;

/* Rows of a run, a kind, a name, a length, a count, a Sort and a sum; shortest first in each. */
static RsStatement *select_cases(RsDatabase *store)
{
	bool has_bounds = rs_db_number(store, "SELECT count(*) FROM pragma_table_info('latency') "
					      "WHERE name = 'unfinished_sum_ns'");

	return rs_db_select(
		store,
		"SELECT * FROM (SELECT trace, kind, name, dur_ns, count, 0 AS sort, 0 FROM buckets "
		"UNION ALL SELECT DISTINCT trace, kind, name, traces.dur_ns, 1, 2, traces.dur_ns "
		"FROM buckets JOIN traces ON path = trace WHERE trace IN " LOSSY " %s) "
		"WHERE kind NOT NULL AND name NOT NULL AND dur_ns >= 0 AND count > 0 "
		"ORDER BY trace, kind, name, sort, dur_ns",
		!has_bounds ? "" :
			      "UNION ALL SELECT trace, kind, " NAME
			      ", max(unfinished_max_ns), 1, 1, 0 FROM latency "
			      "WHERE unfinished_sum_ns NOT NULL GROUP BY 1, 2, 3 "
			      "UNION ALL SELECT trace, kind, " NAME
			      ", excluded_max_ns, excluded, 2, excluded_sum_ns FROM latency");
}

static void add_unmeasured(Cases *cases, Unmeasured more)
{
	cases->unmeasured = (Unmeasured){ cases->unmeasured.count + more.count,
					  MAX(cases->unmeasured.longest, more.longest),
					  cases->unmeasured.sum + more.sum };
}

static void add_latencies(RsFigures *figures, RsSide side, RsDatabase *store)
{
	g_autoptr(RsStatement) rows = select_cases(store);
	g_autoptr(GArray) buckets = g_array_new(FALSE, FALSE, sizeof(Bucket));
	Cases cases = { .buckets = buckets };

	while (rs_db_next(store, rows)) {
		Bucket bucket = { sqlite3_column_double(rows, 3), sqlite3_column_double(rows, 4) };
		Sort sort = (Sort)sqlite3_column_int(rows, 5);

		if (g_strcmp0(cases.key, rs_db_column(rows, 2)) ||
		    g_strcmp0(cases.kind, rs_db_column(rows, 1)) ||
		    g_strcmp0(cases.trace, rs_db_column(rows, 0))) {
			finish_cases(figures, side, &cases);
			cases.trace = g_strdup(rs_db_column(rows, 0));
			cases.kind = g_strdup(rs_db_column(rows, 1));
			cases.key = g_strdup(rs_db_column(rows, 2));
		}
		if (sort == EXCLUDED) {
			add_unmeasured(&cases, (Unmeasured){ bucket.count, bucket.length,
							     sqlite3_column_double(rows, 6) });
			continue;
		}
		/* Any trace ends in the middle of ordinary cases, whose lengths so far say nothing.
		 */
		if (sort == UNFINISHED && cases.count > 0 && bucket.length <= quantile(&cases, 1))
			continue;
		if (sort == UNFINISHED)
			add_unmeasured(&cases, (Unmeasured){ 1, INFINITY, INFINITY });
		g_array_append_val(buckets, bucket);
		cases.count += bucket.count;
		cases.sum += bucket.count * bucket.length;
		cases.squares += bucket.count * bucket.length * bucket.length;
	}
	finish_cases(figures, side, &cases);
}

/*
 * The rows are a run's name, a kind, a key, the value, the number of independent parts that it is
 * made of, and its weight; in the order of the runs.
 */
static void add_amounts(RsFigures *figures, RsSide side, RsDatabase *store,
			const RsMeasure *measure, RsStatement *taken)
{
	g_autoptr(RsStatement) rows = taken;
	g_autofree char *run = NULL;

	while (rs_db_next(store, rows)) {
		double value = sqlite3_column_double(rows, 3),
		       weight = sqlite3_column_double(rows, 5);
		const char *kind = rs_db_column(rows, 1);

		if (g_strcmp0(run, rs_db_column(rows, 0))) {
			g_free(run);
			run = g_strdup(rs_db_column(rows, 0));
			add_run(figure_for(figures->runs, measure, kind, ""), side, 0, 0, 0,
				weight);
		}
		if (value > 0 && rs_db_column(rows, 2))
			add_run(figure_for(figures->items, measure, kind, rs_db_column(rows, 2)),
				side, value,
				pow(value / (value + measure->least_change), 2) /
					MAX(sqlite3_column_double(rows, 4), 1),
				0, weight);
	}
}

/* One long span is no small sample, so each millisecond counts as an independent part too. */
#define CPU_ROWS \
	"SELECT trace, NULL, comm, %s, sum(switches) + total(run_ns) / 1e6, %s FROM tasks JOIN " \
	"(SELECT trace, max(busy_ns + idle_ns + unknown_ns) AS dur_ns FROM cpus GROUP BY trace) " \
	"USING (trace) WHERE tid AND run_ns NOT NULL GROUP BY trace, comm ORDER BY trace"
#define LOST_TIME "SELECT total(1.0 * unknown_ns / %s) FROM cpus WHERE trace IN " LOSSY
#define SAMPLE_ROWS \
	"SELECT trace, event, function, total(%s) / whole, samples * total(%s) / whole, dur_ns " \
	"FROM functions " \
	"JOIN (SELECT trace, total(self) AS whole FROM functions GROUP BY trace) USING (trace) " \
	"JOIN (SELECT trace, sum(samples) AS samples, max(dur_ns) AS dur_ns FROM sources " \
	"GROUP BY trace) USING (trace) " \
	"WHERE samples AND event NOT NULL AND function NOT GLOB '0x*' " \
	"GROUP BY trace, function ORDER BY trace"

static void add_side(RsFigures *figures, RsSide side, RsDatabase *store)
{
	add_latencies(figures, side, store);
	if (figures->question->latency.kinds || figures->question->latency.keys)
		return;
	if (rs_db_has_table(store, "tasks") && rs_db_has_table(store, "cpus")) {
		add_amounts(figures, side, store, &cpu_time,
			    rs_db_select(store, CPU_ROWS, "total(run_ns)", "1"));
		add_amounts(figures, side, store, &cpu_share,
			    rs_db_select(store, CPU_ROWS, "total(run_ns) / dur_ns", "dur_ns"));
		figure_for(figures->runs, &cpu_time, NULL, "")->doubt[side] =
			rs_db_real(store, LOST_TIME, "1");
		figure_for(figures->runs, &cpu_share, NULL, "")->doubt[side] =
			rs_db_real(store, LOST_TIME, "(busy_ns + idle_ns + unknown_ns)");
	}
	if (rs_db_has_table(store, "functions")) {
		add_amounts(figures, side, store, &self_share,
			    rs_db_select(store, SAMPLE_ROWS, "self", "self"));
		add_amounts(figures, side, store, &total_share,
			    rs_db_select(store, SAMPLE_ROWS, "total", "total"));
	}
}

static void add_absences(RsFigures *figures, RsFigure *figure, RsSide side)
{
	const RsFigure *all = figure_for(figures->runs, figure->measure, figure->kind, "");

	figure->doubt[side] = all->doubt[side];
	while (figure->series[side].runs < all->series[side].runs)
		add_run(figure, side, 0, 0, 0, all->weight[side] / all->series[side].runs);
}

GPtrArray *rs_figures_list(const RsQuestion *question, RsDatabase *const stores[RS_SIDES])
{
	g_autoptr(GHashTable) items = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) runs =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_figure);
	GPtrArray *shared = g_ptr_array_new_with_free_func(free_figure);
	RsFigures figures = { question, items, runs };
	GHashTableIter iterator;
	void *item;

	for (RsSide side = RS_BEFORE; side < RS_SIDES; side++)
		add_side(&figures, side, stores[side]);
	g_hash_table_iter_init(&iterator, items);
	while (g_hash_table_iter_next(&iterator, NULL, &item)) {
		RsFigure *figure = item;

		for (RsSide side = RS_BEFORE; figure->measure->is_zero_if_absent && side < RS_SIDES;
		     side++)
			add_absences(&figures, figure, side);
		if (figure->series[RS_BEFORE].runs && figure->series[RS_AFTER].runs)
			g_ptr_array_add(shared, figure);
		else
			free_figure(figure);
	}
	return shared;
}
