// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of `latency`: how long tasks waited between a wake-up and their CPU. */
#include "analysis/pass.h"
#include "base/histogram.h"
#include "base/text.h"

#define KIND "wakeup"
#define DEFAULT_WORST_CASES 100
/* The edges 0, then 1, 2 and 5 times each power of ten that fits. */
#define N_BANDS (1 + 3 * 19)

typedef struct {
	RsHistogram histogram;
	int64_t max_at;
	uint64_t excluded, unfinished;
	int16_t prio;
} Distribution;

typedef struct {
	int64_t start, length;
	RsTaskId task;
	uint16_t cpu;
	int16_t prio;
} Case;

typedef struct {
	const RsContext *context;
	Distribution *tasks;
	uint32_t capacity;
	Distribution all;

	int64_t edges[N_BANDS];
	uint8_t band_by_bits[64]; /* the band of the smallest length with this many bits */
	uint64_t bands[N_BANDS];

	GArray *worst; /* up to twice as many as wanted, in no order */
	uint64_t wanted;
	int64_t to_beat;
	Case longest_unfinished;
} Latency;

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
	{ \
		"sum_ns", RS_COLUMN_DURATION, NULL, RS_KEEP \
	}
#define N_STATISTICS 11

#define SUBJECT_COLUMNS \
	{ "kind", RS_COLUMN_TEXT, NULL, RS_KEEP }, { "key", RS_COLUMN_TEXT, NULL, RS_KEEP }, \
		{ "tid", RS_COLUMN_ID, "TID", RS_KEEP }, { "pid", RS_COLUMN_ID, NULL, RS_KEEP }, \
		{ "comm", RS_COLUMN_TEXT, "Task", RS_KEEP }, \
	{ \
		"prio", RS_COLUMN_ID, "Prio", RS_KEEP \
	}
#define N_SUBJECT 6

static const RsColumn latency_columns[] = {
	SUBJECT_COLUMNS,
	STATISTIC_COLUMNS,
	{ "max_at_ns", RS_COLUMN_TIME, "Max at", RS_IF_ROOM },
};

static const RsColumn total_columns[] = {
	{ "kind", RS_COLUMN_TEXT, NULL, RS_KEEP },
	STATISTIC_COLUMNS,
	{ "max_at_ns", RS_COLUMN_TIME, NULL, RS_KEEP },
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
	{ "start_ns", RS_COLUMN_TIME, "Woken at", RS_KEEP },
	{ "dur_ns", RS_COLUMN_DURATION, "Waited", RS_KEEP },
	{ NULL, RS_COLUMN_BAR, "", RS_KEEP },
};

#define NO_WAKE_UPS "No wake-up is selected."

static const RsTable latency_table = {
	.name = "latency",
	.title = "Wake-up latency by task",
	.when_empty = NO_WAKE_UPS,
	RS_COLUMNS(latency_columns),
	.ranked_by = "max_ns",
	.limit = RS_LIMIT_ALL,
};

static const RsTable totals_table = {
	.name = "totals",
	.title = "Wake-up latency",
	RS_COLUMNS(total_columns),
};

static const RsTable histogram_table = {
	.name = "histogram",
	.title = "Distribution",
	.when_empty = "Nothing to show.",
	RS_COLUMNS(histogram_columns),
	.fixed_order = true,
};

static const RsTable worst_table = {
	.name = "worst",
	.title = "Worst wake-ups",
	.when_empty = "Nothing to show.",
	RS_COLUMNS(worst_columns),
	.limit = RS_LIMIT_ALL,
};

static RsKindSet subscribe(G_GNUC_UNUSED const RsQuestion *question, G_GNUC_UNUSED bool filtered)
{
	return RS_KIND(RS_EVENT_WAIT);
}

static const RsNeed *need(const RsQuestion *question)
{
	return question->from_wakeup ? &rs_need_latency_from_wakeup : &rs_need_latency;
}

static unsigned int band_from(const Latency *latency, unsigned int band, int64_t length)
{
	while (band + 1 < N_BANDS && length >= latency->edges[band + 1])
		band++;
	return band;
}

static void *begin(const RsContext *context)
{
	Latency *latency = g_new0(Latency, 1);

	latency->context = context;
	latency->worst = g_array_new(FALSE, FALSE, sizeof(Case));
	latency->wanted = context->question->worst_cases ? context->question->worst_cases :
							   DEFAULT_WORST_CASES;
	latency->to_beat = -1;
	for (unsigned int band = 1; band < N_BANDS; band++)
		latency->edges[band] =
			band <= 3 ? "\1\2\5"[band - 1] : 10 * latency->edges[band - 3];
	for (unsigned int bits = 1; bits < 64; bits++)
		latency->band_by_bits[bits] =
			(uint8_t)band_from(latency, 0, (int64_t)1 << (bits - 1));
	return latency;
}

static void destroy(void *state)
{
	Latency *latency = state;

	for (uint32_t i = 0; i < latency->capacity; i++)
		rs_histogram_clear(&latency->tasks[i].histogram);
	rs_histogram_clear(&latency->all.histogram);
	g_array_unref(latency->worst);
	g_free(latency->tasks);
	g_free(latency);
}

static int compare_cases(const void *a, const void *b)
{
	int64_t first = ((const Case *)a)->length, second = ((const Case *)b)->length;

	return (first < second) - (first > second);
}

/* The sort is stable, so of equal cases the earlier stays. */
static void keep_worst(Latency *latency)
{
	g_array_sort(latency->worst, compare_cases);
	if (latency->worst->len > latency->wanted) {
		g_array_set_size(latency->worst, (unsigned int)latency->wanted);
		latency->to_beat = g_array_index(latency->worst, Case, latency->wanted - 1).length;
	}
}

static void take_wait(Latency *latency, const RsEvent *wait)
{
	Distribution *task = &latency->tasks[wait->task];
	int64_t length = wait->time - wait->interval.start;
	unsigned int bits = length ? 64 - (unsigned int)__builtin_clzll((uint64_t)length) : 0;

	task->prio = wait->interval.prio;
	if (G_UNLIKELY(wait->flags)) {
		if (wait->flags == RS_EVENT_PARTIAL && length > latency->longest_unfinished.length)
			latency->longest_unfinished = (Case){ wait->interval.start, length,
							      wait->task, wait->cpu, task->prio };
		task->unfinished += wait->flags == RS_EVENT_PARTIAL;
		task->excluded += wait->flags != RS_EVENT_PARTIAL;
		return;
	}
	if (length > task->histogram.max || !task->histogram.count)
		task->max_at = wait->interval.start;
	rs_histogram_add(&task->histogram, length);
	latency->bands[band_from(latency, latency->band_by_bits[bits], length)]++;

	if (G_UNLIKELY(length > latency->to_beat)) {
		Case found = { wait->interval.start, length, wait->task, wait->cpu, task->prio };

		g_array_append_val(latency->worst, found);
		if (latency->worst->len / 2 >= latency->wanted)
			keep_worst(latency);
	}
}

static void consume(void *state, const RsBatch *batch)
{
	Latency *latency = state;
	const RsSelection *selection = latency->context->selection;

	RS_RESERVE(latency->tasks, latency->capacity, latency->context->tasks->count);
	for (size_t i = 0; i < batch->count; i++) {
		const RsEvent *event = batch->events[i];

		if (event->kind == RS_EVENT_WAIT &&
		    rs_selection_has(selection, event, event->interval.start))
			take_wait(latency, event);
	}
}

/* The worst delay of all may be one that has no end. */
static void note_starvation(const Latency *latency)
{
	const Case *found = &latency->longest_unfinished;
	const RsTasks *tasks = latency->context->tasks;
	const char *name = rs_task_name(tasks, found->task);
	g_autoptr(GString) length = g_string_new(NULL);

	if (found->length <= latency->all.histogram.max ||
	    !latency->context->reading->clock_is_time)
		return;
	rs_append_duration(length, found->length);
	rs_health_add(latency->context->health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU, RS_NO_COUNT,
		      "%s:%d was still waiting when the trace ended, after %s, which is longer "
		      "than any finished wait",
		      name ? name : "", tasks->items[found->task].tid, length->str);
}

static void finish(void *state)
{
	Latency *latency = state;
	Distribution *all = &latency->all;

	keep_worst(latency);
	if (latency->worst->len)
		all->max_at = g_array_index(latency->worst, Case, 0).start;
	for (uint32_t i = 0; i < latency->capacity; i++) {
		rs_histogram_merge(&all->histogram, &latency->tasks[i].histogram);
		all->excluded += latency->tasks[i].excluded;
		all->unfinished += latency->tasks[i].unfinished;
	}
	note_starvation(latency);
}

/* Fills the statistics' cells, and max_at_ns after them. */
static void fill_statistics(RsCell *cells, const Distribution *distribution)
{
	const RsHistogram *histogram = &distribution->histogram;
	bool any = histogram->count > 0;
	const RsCell filled[N_STATISTICS + 1] = {
		rs_count(histogram->count),
		rs_count(distribution->excluded),
		rs_count(distribution->unfinished),
		rs_number_if(any, histogram->min),
		rs_number_if(any, any ? histogram->sum / (int64_t)histogram->count : 0),
		rs_number_if(any, rs_histogram_percentile(histogram, 500)),
		rs_number_if(any, rs_histogram_percentile(histogram, 900)),
		rs_number_if(any, rs_histogram_percentile(histogram, 990)),
		rs_number_if(any, rs_histogram_percentile(histogram, 999)),
		rs_number_if(any, histogram->max),
		rs_number(histogram->sum),
		rs_number_if(any, distribution->max_at),
	};

	memcpy(cells, filled, sizeof(filled));
}

/* Fills the subject's cells. They borrow from `key`. */
static void fill_subject(RsCell *cells, const RsTasks *tasks, RsTaskId id, int16_t prio,
			 GString *key)
{
	const char *name = rs_task_name(tasks, id);

	g_string_printf(key, "%s:%d", name ? name : "", tasks->items[id].tid);
	memcpy(cells,
	       ((const RsCell[N_SUBJECT]){ rs_text(KIND), rs_text(key->str),
					   RS_TASK_CELLS(tasks, id), rs_prio_cell(prio) }),
	       N_SUBJECT * sizeof(*cells));
}

static void emit_tasks(const Latency *latency, RsSink *sink)
{
	g_autoptr(GString) key = g_string_new(NULL);
	RsCell cells[G_N_ELEMENTS(latency_columns)];

	for (RsTaskId id = 0; id < latency->capacity; id++) {
		const Distribution *task = &latency->tasks[id];

		if (!task->histogram.count && !task->excluded &&
		    (!task->unfinished || latency->context->question->for_people))
			continue;
		fill_subject(cells, latency->context->tasks, id, task->prio, key);
		fill_statistics(cells + N_SUBJECT, task);
		sink->row(sink, cells);
	}
}

static void emit_histogram(const Latency *latency, RsSink *sink)
{
	const RsHistogram *all = &latency->all.histogram;
	unsigned int last = band_from(latency, 0, all->max);
	uint64_t tallest = 0;

	for (unsigned int band = 0; band <= last; band++)
		tallest = MAX(tallest, latency->bands[band]);
	for (unsigned int band = band_from(latency, 0, all->min); all->count && band <= last;
	     band++)
		RS_ROW(sink, rs_text(KIND), rs_number(latency->edges[band]),
		       rs_number(band + 1 < N_BANDS ? latency->edges[band + 1] : INT64_MAX),
		       rs_count(latency->bands[band]),
		       rs_share((int64_t)latency->bands[band], (int64_t)tallest));
}

static void emit_worst(const Latency *latency, RsSink *sink)
{
	g_autoptr(GString) key = g_string_new(NULL);
	RsCell cells[G_N_ELEMENTS(worst_columns)];

	for (unsigned int i = 0; i < latency->worst->len; i++) {
		const Case *found = &g_array_index(latency->worst, Case, i);

		fill_subject(cells, latency->context->tasks, found->task, found->prio, key);
		cells[N_SUBJECT] = rs_number(found->cpu);
		cells[N_SUBJECT + 1] = rs_number(found->start);
		cells[N_SUBJECT + 2] = rs_number(found->length);
		cells[N_SUBJECT + 3] = rs_share(found->length, latency->all.histogram.max);
		sink->row(sink, cells);
	}
}

static void emit(void *state, const RsTable *table, RsSink *sink)
{
	Latency *latency = state;
	/* Without a clock, no wait is longer than another. */
	bool can_rank = latency->context->reading->clock_is_time;
	uint64_t left_out = 0;

	sink->begin(sink, table);
	if (table == &latency_table) {
		emit_tasks(latency, sink);
	} else if (table == &totals_table) {
		RsCell cells[G_N_ELEMENTS(total_columns)] = { rs_text(KIND) };

		fill_statistics(cells + 1, &latency->all);
		sink->row(sink, cells);
	} else if (table == &histogram_table && can_rank) {
		emit_histogram(latency, sink);
	} else if (table == &worst_table && can_rank) {
		emit_worst(latency, sink);
		left_out = latency->all.histogram.count - latency->worst->len;
	}
	sink->end(sink, left_out);
}

const RsPassClass rs_latency_pass = {
	.tables = (const RsTable *const[]){ &latency_table, &totals_table, &histogram_table,
					    &worst_table, NULL },
	.subscribe = subscribe,
	.need = need,
	.begin = begin,
	.consume = consume,
	.finish = finish,
	.emit = emit,
	.destroy = destroy,
};
