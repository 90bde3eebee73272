// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/latency/tables.h"

#include "base/paged.h"

/* clang-format off */
#define STATISTIC_COLUMNS \
	{ "count", RS_COLUMN_COUNT, "Count", RS_KEEP }, \
	{ "excluded", RS_COLUMN_COUNT, "Excl.", RS_UNLESS_ZERO }, \
	{ "unfinished", RS_COLUMN_COUNT, NULL, RS_KEEP }, \
	{ "min_ns", RS_COLUMN_DURATION, "Min", RS_IF_WIDE }, \
	{ "mean_ns", RS_COLUMN_DURATION, "Mean", RS_IF_WIDE }, \
	{ "p50_ns", RS_COLUMN_DURATION, "p50", RS_KEEP }, \
	{ "p90_ns", RS_COLUMN_DURATION, "p90", RS_IF_WIDE }, \
	{ "p99_ns", RS_COLUMN_DURATION, "p99", RS_KEEP }, \
	{ "p999_ns", RS_COLUMN_DURATION, "p99.9", RS_IF_WIDE }, \
	{ "max_ns", RS_COLUMN_DURATION, "Max", RS_KEEP }, \
	{ "sum_ns", RS_COLUMN_DURATION, NULL, RS_KEEP }
#define N_STATISTICS 11

#define SUBJECT_COLUMNS \
	{ "kind", RS_COLUMN_TEXT, NULL, RS_KEEP }, \
	{ "key", RS_COLUMN_TEXT, "Key", RS_KEEP }, \
	{ "tid", RS_COLUMN_ID, "TID", RS_KEEP }, \
	{ "pid", RS_COLUMN_ID, NULL, RS_KEEP }, \
	{ "comm", RS_COLUMN_TEXT, "Task", RS_KEEP }, \
	{ "prio", RS_COLUMN_ID, "Prio", RS_KEEP }
#define N_SUBJECT 6
/* clang-format on */

static const RsColumn latency_columns[] = {
	SUBJECT_COLUMNS,
	STATISTIC_COLUMNS,
	{ "max_at_ns", RS_COLUMN_TIME, "Max at", RS_IF_ROOM },
	{ "unfinished_max_ns", RS_COLUMN_DURATION, "Unfinished", RS_KEEP },
	{ "excluded_max_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "excluded_sum_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "unfinished_sum_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
};

/* Text ranks its rows by this, so that a task that never got its turn is among the first. */
static const RsColumn longest_column = { "longest_ns", RS_COLUMN_DURATION, NULL, RS_KEEP };

static const RsColumn total_columns[] = {
	{ "kind", RS_COLUMN_TEXT, "Kind", RS_KEEP },
	STATISTIC_COLUMNS,
	{ "max_at_ns", RS_COLUMN_TIME, NULL, RS_KEEP },
	{ "unfinished_max_ns", RS_COLUMN_DURATION, "Unfinished", RS_KEEP },
};

static const RsColumn histogram_columns[] = {
	{ "kind", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "from_ns", RS_COLUMN_DURATION, "From", RS_KEEP },
	{ "to_ns", RS_COLUMN_DURATION, "Below", RS_KEEP },
	{ "count", RS_COLUMN_COUNT, "Count", RS_KEEP },
	{ NULL, RS_COLUMN_BAR, "", RS_KEEP },
};

static const RsColumn worst_columns[] = {
	SUBJECT_COLUMNS,
	{ "cpu", RS_COLUMN_ID, "CPU", RS_KEEP },
	{ "start_ns", RS_COLUMN_TIME, "Start", RS_KEEP },
	{ "dur_ns", RS_COLUMN_DURATION, "Length", RS_KEEP },
	{ NULL, RS_COLUMN_BOOLEAN, "Unfinished", RS_KEEP },
	{ NULL, RS_COLUMN_BAR, "", RS_KEEP },
};

const RsTable rs_latency_table = {
	.name = "latency",
	.title = "By key",
	.when_empty = "No case is selected.",
	RS_COLUMNS(latency_columns),
	.ranked_by = "max_ns",
	.limit = RS_LIMIT_ALL,
};

const RsTable rs_totals_table = {
	.name = "totals",
	.title = "Latency",
	RS_COLUMNS(total_columns),
};

const RsTable rs_histogram_table = {
	.name = "histogram",
	.title = "Distribution",
	.when_empty = "Nothing to show.",
	RS_COLUMNS(histogram_columns),
	.fixed_order = true,
};

const RsTable rs_worst_table = {
	.name = "worst",
	.title = "Worst cases",
	.when_empty = "Nothing to show.",
	RS_COLUMNS(worst_columns),
	.limit = RS_LIMIT_ALL,
};

static const RsColumn over_time_columns[] = {
	{ "kind", RS_COLUMN_TEXT, NULL, RS_KEEP },  { "from_ns", RS_COLUMN_TIME, "From", RS_KEEP },
	{ "to_ns", RS_COLUMN_TIME, NULL, RS_KEEP }, STATISTIC_COLUMNS,
	{ NULL, RS_COLUMN_BAR, "", RS_KEEP },
};

const RsTable rs_over_time_table = {
	.name = "over_time",
	.title = "Over time",
	.when_empty = "Nothing to show.",
	RS_COLUMNS(over_time_columns),
	.fixed_order = true,
};

static const RsColumn bucket_columns[] = {
	{ "kind", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "name", RS_COLUMN_TEXT, "Name", RS_KEEP },
	{ "dur_ns", RS_COLUMN_DURATION, "Length", RS_KEEP },
	{ "count", RS_COLUMN_COUNT, "Count", RS_KEEP },
};

const RsTable rs_buckets_table = {
	.name = "buckets",
	.title = "Buckets",
	RS_COLUMNS(bucket_columns),
	.limit = RS_LIMIT_TEXT,
	.fixed_order = true,
};

/* One kind's rows of one table. */
typedef struct {
	const RsLatencies *latencies;
	unsigned int index;
	const RsLatencyKind *kind;
	const RsDistribution *distribution;
	RsSink *sink;
	GString *key;
} Rows;

static void fill_cells(RsCell *cells, const RsStatistics *statistics, const int64_t *percentiles)
{
	const RsHistogram *histogram = &statistics->histogram;
	bool any = histogram->count > 0;
	const RsCell filled[N_STATISTICS + 1] = {
		rs_count(histogram->count),
		rs_count(statistics->excluded.count),
		rs_count(statistics->unfinished.count),
		rs_number_if(any, histogram->min),
		rs_number_if(any, any ? histogram->sum / (int64_t)histogram->count : 0),
		rs_number_if(any, percentiles[0]),
		rs_number_if(any, percentiles[1]),
		rs_number_if(any, percentiles[2]),
		rs_number_if(any, percentiles[3]),
		rs_number_if(any, histogram->max),
		rs_number(histogram->sum),
		rs_number_if(any, statistics->max_at),
	};

	memcpy(cells, filled, sizeof(filled));
}

/* Fills the statistics' cells, and max_at_ns after them. */
static void fill_statistics(RsCell *cells, const RsStatistics *statistics)
{
	static const unsigned int thousandths[] = { 500, 900, 990, 999 };
	int64_t percentiles[G_N_ELEMENTS(thousandths)];

	rs_histogram_percentiles(&statistics->histogram, thousandths, percentiles,
				 G_N_ELEMENTS(thousandths));
	fill_cells(cells, statistics, percentiles);
}

/* Fills the subject's cells. They borrow from the rows' key. */
static void fill_subject(RsCell *cells, const Rows *rows, uint32_t key, RsTaskId task, int16_t prio)
{
	const RsContext *context = rows->latencies->context;
	bool repeats_task =
		context->question->latency.omits_redundant && rs_kind_is_by_task(rows->kind);
	RsTaskId shown = rows->kind->has_no_task ? 0 : task;
	const RsCell filled[N_SUBJECT] = { rs_text(rows->kind->name),
					   { 0 },
					   RS_TASK_CELLS(context->tasks, shown),
					   rs_prio_cell(shown ? prio : RS_NO_PRIO) };

	rs_case_finder_append_key(rows->latencies->cases, g_string_truncate(rows->key, 0),
				  rows->index, key);
	memcpy(cells, filled, sizeof(filled));
	cells[1] = rs_text(repeats_task ? NULL : rows->key->str);
}

static int64_t longest_of(const RsStatistics *statistics)
{
	return MAX(statistics->histogram.max, statistics->unfinished.max);
}

/* Text shows the longest unfinished case only if it exceeds the maximum. */
static RsCell unfinished_cell(const Rows *rows, const RsStatistics *statistics)
{
	return rs_number_if(rows->latencies->context->question->latency.omits_redundant ?
				    statistics->unfinished.max > statistics->histogram.max :
				    statistics->unfinished.count > 0,
			    statistics->unfinished.max);
}

static void fill_bounds(RsCell *cells, const Rows *rows, const RsStatistics *statistics)
{
	const RsUnmeasured *excluded = &statistics->excluded, *unfinished = &statistics->unfinished;

	cells[0] = unfinished_cell(rows, statistics);
	cells[1] = rs_number_if(excluded->count, excluded->max);
	cells[2] = rs_number_if(excluded->count, excluded->sum);
	cells[3] = rs_number_if(unfinished->count, unfinished->sum);
	cells[4] = rs_number_if(statistics->histogram.count || unfinished->count,
				longest_of(statistics));
}

static void emit_keys(const Rows *rows)
{
	bool omits_redundant = rows->latencies->context->question->latency.omits_redundant;
	RsCell cells[G_N_ELEMENTS(latency_columns) + 1];

	for (uint32_t key = 0; key < rows->distribution->capacity; key++) {
		const RsStatistics *statistics = &rows->distribution->keys[key];

		rs_page_out_at(key);
		if (!statistics->histogram.count && !statistics->excluded.count &&
		    !unfinished_cell(rows, statistics).known)
			continue;
		fill_subject(cells, rows, key,
			     omits_redundant && !rs_kind_is_by_task(rows->kind) ? 0 :
										  statistics->task,
			     statistics->prio);
		fill_statistics(cells + N_SUBJECT, statistics);
		fill_bounds(cells + N_SUBJECT + N_STATISTICS + 1, rows, statistics);
		rows->sink->row(rows->sink, cells);
	}
}

static void emit_totals(const Rows *rows)
{
	bool is_titled = rows->latencies->context->question->latency.table_per_kind &&
			 rows->latencies->kinds.count == 1;
	RsCell cells[G_N_ELEMENTS(total_columns)] = { rs_text(is_titled ? NULL :
									  rows->kind->name) };

	fill_statistics(cells + 1, &rows->distribution->all);
	cells[N_STATISTICS + 2] = unfinished_cell(rows, &rows->distribution->all);
	rows->sink->row(rows->sink, cells);
}

static void emit_histogram(const Rows *rows)
{
	const RsHistogram *all = &rows->distribution->all.histogram;
	const uint64_t *bands = rows->distribution->bands;
	unsigned int last = rs_band_of(all->max);
	uint64_t tallest = 0;

	for (unsigned int band = 0; band <= last; band++)
		tallest = MAX(tallest, bands[band]);
	for (unsigned int band = rs_band_of(all->min); all->count && band <= last; band++)
		RS_ROW(rows->sink, rs_text(rows->kind->name), rs_number(rs_band_edge(band)),
		       rs_number(rs_band_edge(band + 1)), rs_count(bands[band]),
		       rs_share((int64_t)bands[band], (int64_t)tallest));
}

static void emit_cases(const Rows *rows, const GArray *cases, uint64_t count)
{
	RsCell cells[G_N_ELEMENTS(worst_columns)];

	for (unsigned int i = 0; i < count; i++) {
		const RsCase *found = &g_array_index(cases, RsCase, i);

		fill_subject(cells, rows, found->key, found->task, found->prio);
		cells[N_SUBJECT] = rs_number_if(found->cpu != RS_NO_CPU, found->cpu);
		cells[N_SUBJECT + 1] = rs_number(found->start);
		cells[N_SUBJECT + 2] = rs_number(rs_case_length(found));
		cells[N_SUBJECT + 3] = rs_number_if(found->status == RS_CASE_UNFINISHED, true);
		cells[N_SUBJECT + 4] =
			rs_share(rs_case_length(found), longest_of(&rows->distribution->all));
		rows->sink->row(rows->sink, cells);
	}
}

/* Returns how many cases it leaves out. */
static uint64_t emit_worst(const Rows *rows)
{
	const RsWorst *worst = &rows->distribution->worst;
	const GArray *unfinished = rows->distribution->worst_unfinished.cases;
	unsigned int first = rows->latencies->context->question->latency.worst_has_unfinished ?
				     unfinished->len :
				     0;
	uint64_t room = MIN(worst->cases->len, worst->wanted - first);

	emit_cases(rows, unfinished, first);
	emit_cases(rows, worst->cases, room);
	return rows->distribution->all.histogram.count - room;
}

static void emit_periods(const Rows *rows)
{
	const RsDistribution *distribution = rows->distribution;
	RsCell cells[G_N_ELEMENTS(over_time_columns)] = { rs_text(rows->kind->name) };

	for (unsigned int i = 0; i < rows->latencies->n_periods[rows->index]; i++) {
		RsStatistics statistics = { .histogram = distribution->periods[i] };
		int64_t from = distribution->origin + i * distribution->period;

		cells[1] = rs_number(from);
		cells[2] = rs_number(from + distribution->period);
		fill_statistics(cells + 3, &statistics);
		/* Cases without a length are not kept by time. */
		cells[4].known = cells[5].known = false;
		cells[3 + N_STATISTICS] =
			rs_share(statistics.histogram.max, distribution->all.histogram.max);
		rows->sink->row(rows->sink, cells);
	}
}

static void emit_bucket(void *data, int64_t length, uint64_t count)
{
	const Rows *rows = data;

	RS_ROW(rows->sink, rs_text(rows->kind->name), rs_text(rows->key->str), rs_number(length),
	       rs_count(count));
}

/* Tids differ from one recording to the next, so here tasks of one name are added together. */
static void emit_buckets(const Rows *rows)
{
	const RsTasks *tasks = rows->latencies->context->tasks;
	bool is_by_task = rs_kind_is_by_task(rows->kind);
	RsHistogram *merged = NULL;
	uint32_t capacity = 0;

	for (uint32_t key = 0; key < rows->distribution->capacity; key++) {
		const RsHistogram *histogram = &rows->distribution->keys[key].histogram;
		uint32_t name = is_by_task && histogram->count ? tasks->items[key].name : key;

		rs_page_out_at(key);
		RS_RESERVE(merged, capacity, name + 1);
		rs_histogram_merge(&merged[name], histogram);
	}
	for (uint32_t name = 0; name < capacity; name++) {
		if (!merged[name].count)
			continue;
		g_string_truncate(rows->key, 0);
		if (!is_by_task)
			rs_case_finder_append_key(rows->latencies->cases, rows->key, rows->index,
						  name);
		else if (name)
			g_string_append(rows->key, rs_names_get(tasks->names, name));
		rs_histogram_list(&merged[name], emit_bucket, (void *)rows);
		rs_histogram_clear(&merged[name]);
	}
	g_free(merged);
}

static uint64_t emit_rows(const RsLatencies *latencies, unsigned int index, const RsTable *table,
			  RsSink *sink)
{
	g_autoptr(GString) key = g_string_new(NULL);
	Rows rows = {
		latencies, index, latencies->kinds.items[index], &latencies->distributions[index],
		sink,	   key
	};

	if (table == &rs_latency_table)
		emit_keys(&rows);
	else if (table == &rs_totals_table)
		emit_totals(&rows);
	/* Without a clock, no case is longer than another. */
	else if (!latencies->context->reading->clock_is_time)
		return 0;
	else if (table == &rs_histogram_table)
		emit_histogram(&rows);
	else if (table == &rs_buckets_table)
		emit_buckets(&rows);
	else if (table == &rs_over_time_table)
		emit_periods(&rows);
	else
		return emit_worst(&rows);
	return 0;
}

/* For g_free(). */
static char *title_for(const RsLatencyKind *kind, const RsTable *table)
{
	const char *topic = table != &rs_latency_table ? table->title :
			    kind->key_heading	       ? kind->key_heading :
							 "Task";

	if (table == &rs_totals_table)
		return g_strdup(kind->title);
	return g_strdup_printf("%s%s %c%s", kind->title, table == &rs_latency_table ? ", by" : ":",
			       g_ascii_tolower(*topic), topic + 1);
}

/* A person gets a table for each kind, in that kind's words. */
static void emit_titled(const RsLatencies *latencies, unsigned int index, const RsTable *table,
			RsSink *sink)
{
	const RsLatencyKind *kind = latencies->kinds.items[index];
	int key = rs_table_find_column(table, "key");
	g_autofree char *title = title_for(kind, table);
	RsColumn columns[RS_MAX_COLUMNS];
	RsTable shaped = *table;

	shaped.title = title;
	shaped.columns = memcpy(columns, table->columns, table->n_columns * sizeof(*columns));
	if (key >= 0 && kind->key_heading)
		columns[key].heading = kind->key_heading;
	if (table == &rs_latency_table) {
		columns[shaped.n_columns++] = longest_column;
		shaped.ranked_by = longest_column.name;
	}
	sink->begin(sink, &shaped);
	sink->end(sink, emit_rows(latencies, index, table, sink));
}

void rs_latencies_emit(const RsLatencies *latencies, const RsTable *table, RsSink *sink)
{
	unsigned int count = latencies->kinds.count;
	RsTable shaped = *table;
	uint64_t left_out = 0;

	if (latencies->context->question->latency.table_per_kind &&
	    (count == 1 || table != &rs_totals_table)) {
		for (unsigned int i = 0; i < count; i++)
			if (latencies->is_shown[i])
				emit_titled(latencies, i, table, sink);
		return;
	}
	/* Each kind has kept its own worst, and a sleep would outrank every other. */
	if (table == &rs_worst_table && count > 1)
		shaped.limit = RS_LIMIT_NONE;
	sink->begin(sink, &shaped);
	for (unsigned int i = 0; i < count; i++)
		if (latencies->is_shown[i])
			left_out += emit_rows(latencies, i, table, sink);
	sink->end(sink, left_out);
}
