// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/diff/diff.h"

#include <math.h>

#include "base/fail.h"
#include "base/text.h"
#include "fleet/diff/cause_growth.h"

#define LARGE_CHANGE 0.1
#define FALSE_ALARMS 0.001 /* for the comparison as a whole, however many figures it has */
#define TIME_SLICE_NS 4000000
#define STRAY_STALLS 5
#define STRAY_STALLS_ON_CPU 20 /* all that a hypervisor takes counts as some task's */
#define ENOUGH_RUNS 5

static const RsColumn change_columns[] = {
	{ "metric", RS_COLUMN_TEXT, "Metric", RS_KEEP },
	{ "kind", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "key", RS_COLUMN_TEXT, "Key", RS_KEEP },
	{ "unit", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "before", RS_COLUMN_REAL, "Before", RS_KEEP },
	{ "after", RS_COLUMN_REAL, "After", RS_KEEP },
	{ "ratio", RS_COLUMN_REAL, "Ratio", RS_KEEP },
	{ "significant", RS_COLUMN_BOOLEAN, "Sure", RS_KEEP },
	{ "p_value", RS_COLUMN_REAL, NULL, RS_KEEP },
	{ "effect_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "runs_before", RS_COLUMN_COUNT, NULL, RS_KEEP },
	{ "runs_after", RS_COLUMN_COUNT, NULL, RS_KEEP },
	{ "summary", RS_COLUMN_PROSE, NULL, RS_KEEP },
};

const RsTable rs_changes_table = {
	.name = "changes",
	.title = "Changes, by their effect",
	RS_COLUMNS(change_columns),
	.limit = RS_LIMIT_ALL,
};

static const RsTable rises_table = {
	.name = "",
	.title = "What rose, and why",
	.when_empty = "Nothing rose beyond noise.",
	RS_COLUMNS(rs_sentence_columns),
	.limit = RS_LIMIT_ALL,
};

typedef struct {
	const RsFigure *figure;
	double before, after, chance, effect;
	bool is_significant;
	bool is_in_doubt; /* what was not measured could undo its fall */
	const RsGrowth *growth; /* or NULL */
} Change;

struct RsChanges {
	GPtrArray *figures;
	GArray *items;
	RsGrowth growths[RS_MOST_GROWTHS + 1];
	double limit;
};

static bool is_latency(const RsFigure *figure)
{
	return !figure->measure->is_zero_if_absent;
}

/* The longest wait for a CPU in a side's calmest run, which could land on any figure. */
static double usual_stall(RsDatabase *store)
{
	int64_t longest =
		rs_db_number(store, "SELECT max(dur_ns) AS longest FROM buckets WHERE kind IN "
				    "('wakeup', 'preempt') GROUP BY trace ORDER BY longest");

	return longest > 0 ? (double)MIN(longest, TIME_SLICE_NS) : TIME_SLICE_NS;
}

static Change assess(const RsFigure *figure, unsigned int n_figures, double large, double stall)
{
	const RsSeries *series = figure->series;
	Change change = { .figure = figure,
			  .before = rs_figure_value(figure, RS_BEFORE),
			  .after = rs_figure_value(figure, RS_AFTER) };
	unsigned int runs = MIN(series[RS_BEFORE].runs, series[RS_AFTER].runs);
	double step = change.after - change.before;

	change.chance = MIN(n_figures * rs_series_chance(&series[RS_BEFORE], &series[RS_AFTER],
							 rs_figure_usual_spread(figure)),
			    1);
	change.effect = step * (figure->weight[RS_BEFORE] + figure->weight[RS_AFTER]) /
			(series[RS_BEFORE].runs + series[RS_AFTER].runs);
	/* In a few runs there is no telling some stalls from a change. */
	if (runs < ENOUGH_RUNS &&
	    fabs(change.effect) * runs <
		    (figure->kind ? STRAY_STALLS : STRAY_STALLS_ON_CPU) * stall)
		change.chance = 1;
	change.is_significant = change.chance < FALSE_ALARMS &&
				fabs(step) >= figure->measure->least_change &&
				fabs(step) >= large * MIN(change.before, change.after);
	change.is_in_doubt = change.is_significant && step < 0 &&
			     (1 + large) * rs_figure_ceiling(figure, RS_AFTER) > change.before;
	change.is_significant &= !change.is_in_doubt;
	return change;
}

static int by_effect(const void *a, const void *b)
{
	const Change *first = a, *second = b;
	int order = second->is_significant - first->is_significant;

	order = order ? order :
			(fabs(first->effect) < fabs(second->effect)) -
				(fabs(first->effect) > fabs(second->effect));
	order = order ? order : g_strcmp0(first->figure->key, second->figure->key);
	order = order ? order : g_strcmp0(first->figure->kind, second->figure->kind);
	return order ? order :
		       g_strcmp0(first->figure->measure->name, second->figure->measure->name);
}

static bool is_rise(const Change *change)
{
	return change->is_significant && change->after > change->before;
}

static void explain_rises(RsChanges *changes, RsDatabase *const stores[RS_SIDES],
			  const RsBatchOrder *order)
{
	for (unsigned int i = 0; i < changes->items->len; i++) {
		Change *change = &g_array_index(changes->items, Change, i);
		const RsFigure *figure = change->figure;
		RsGrowth *growth = changes->growths;

		if (!is_rise(change) || !is_latency(figure))
			continue;
		while (growth->kind && !(g_str_equal(growth->kind, figure->kind) &&
					 g_str_equal(growth->keys[0], figure->key)))
			growth++;
		if (growth < changes->growths + RS_MOST_GROWTHS)
			*growth = (RsGrowth){ figure->kind, { figure->key }, NULL };
		change->growth = growth;
	}
	rs_name_growths(stores, order, changes->growths);
}

RsChanges *rs_changes_new(RsDatabase *const stores[RS_SIDES], const RsBatchOrder *order,
			  double limit, GError **error)
{
	double stall = fmin(usual_stall(stores[RS_BEFORE]), usual_stall(stores[RS_AFTER]));
	g_autoptr(GPtrArray) shared = rs_figures_list(&order->request.question, stores);
	RsChanges *changes;

	if (!rs_db_is_sound(stores[RS_BEFORE], error) || !rs_db_is_sound(stores[RS_AFTER], error))
		return NULL;
	if (!shared->len) {
		rs_set_error(error, RS_ERROR_MISSING,
			     "the two sides have no latency, CPU time or sampled event in common\n"
			     "Record both with: trace-cmd record -e sched");
		return NULL;
	}
	changes = g_new(RsChanges, 1);
	*changes = (RsChanges){ g_ptr_array_ref(shared), g_array_new(FALSE, FALSE, sizeof(Change)),
				.limit = limit };
	for (unsigned int i = 0; i < shared->len; i++) {
		Change change = assess(shared->pdata[i], shared->len,
				       limit < 0 ? LARGE_CHANGE : MIN(limit, LARGE_CHANGE), stall);

		g_array_append_val(changes->items, change);
	}
	g_array_sort(changes->items, by_effect);
	explain_rises(changes, stores, order);
	return changes;
}

void rs_changes_free(RsChanges *changes)
{
	g_ptr_array_unref(changes->figures);
	g_array_unref(changes->items);
	for (RsGrowth *growth = changes->growths; growth->kind; growth++)
		g_free(growth->sentence);
	g_free(changes);
}

unsigned int rs_changes_count_failures(const RsChanges *changes)
{
	unsigned int count = 0;

	for (unsigned int i = 0; changes->limit >= 0 && i < changes->items->len; i++) {
		const Change *change = &g_array_index(changes->items, Change, i);

		count += is_rise(change) && change->after > change->before * (1 + changes->limit);
	}
	return count;
}

static int64_t whole(double value)
{
	return llround(CLAMP(value, -9e18, 9e18));
}

static void append_value(GString *out, const RsMeasure *measure, double value)
{
	if (measure->is_time)
		rs_append_duration(out, whole(value));
	else
		g_string_append_printf(out, "%.1f%%", 100 * value);
}

/* For g_free(). */
static char *name_metric(const RsFigure *figure)
{
	return is_latency(figure) ? g_strconcat(figure->kind, "_", figure->measure->name, NULL) :
				    g_strdup(figure->measure->name);
}

static const char *summarise(GString *text, const Change *change, const char *metric)
{
	const RsFigure *figure = change->figure;
	const char *growth = change->growth ? change->growth->sentence : NULL;

	g_string_printf(text, "%s of %s %s from ", metric, figure->key,
			!change->is_significant ? "went" : (is_rise(change) ? "rose" : "fell"));
	append_value(text, figure->measure, change->before);
	append_value(g_string_append(text, " to "), figure->measure, change->after);
	if (change->is_in_doubt)
		g_string_append(text, ", but what is lost or unfinished could make up for that");
	else if (!change->is_significant)
		g_string_append(text, change->chance < FALSE_ALARMS ? ", which is small" :
								      ", which may be noise");
	g_string_append_printf(text, ".%s%s", growth ? " " : "", growth ? growth : "");
	return text->str;
}

static RsCell value_cell(const RsMeasure *measure, double value, bool for_people)
{
	if (measure->is_time)
		return (RsCell){ true, RS_COLUMN_DURATION, .number = whole(value) };
	return (RsCell){ true, for_people ? RS_COLUMN_SHARE : RS_COLUMN_REAL, .fraction = value };
}

static void emit_rises(const RsChanges *changes, RsSink *sink)
{
	g_autoptr(GHashTable) told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) text = g_string_new(NULL);

	sink->begin(sink, &rises_table);
	for (unsigned int i = 0; i < changes->items->len; i++) {
		const Change *change = &g_array_index(changes->items, Change, i);
		g_autofree char *metric = name_metric(change->figure);

		if (is_rise(change) &&
		    g_hash_table_add(
			    told, g_strjoin("\n", change->figure->key, change->figure->kind, NULL)))
			RS_ROW(sink, rs_text(summarise(text, change, metric)));
	}
	sink->end(sink, 0);
}

void rs_changes_emit(const RsChanges *changes, bool for_people, RsSink *sink)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (changes && for_people)
		emit_rises(changes, sink);
	sink->begin(sink, &rs_changes_table);
	for (unsigned int i = 0; changes && i < changes->items->len && !sink->failed; i++) {
		const Change *change = &g_array_index(changes->items, Change, i);
		const RsFigure *figure = change->figure;
		g_autofree char *metric = name_metric(figure);
		double ratio = change->before > 0 ? change->after / change->before : 0;

		RS_ROW(sink, rs_text(metric), rs_text(figure->kind), rs_text(figure->key),
		       rs_text(figure->measure->is_time ? "ns" : "share"),
		       value_cell(figure->measure, change->before, for_people),
		       value_cell(figure->measure, change->after, for_people),
		       rs_real_if(change->before > 0,
				  for_people ? round(100 * ratio) / 100 : ratio),
		       rs_number(change->is_significant), rs_real_if(true, change->chance),
		       rs_number(whole(change->effect)), rs_number(figure->series[RS_BEFORE].runs),
		       rs_number(figure->series[RS_AFTER].runs),
		       rs_text(summarise(text, change, metric)));
	}
	sink->end(sink, 0);
}
