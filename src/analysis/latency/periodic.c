// SPDX-License-Identifier: GPL-2.0-or-later
/* The table `periodic`: one row for each periodic task. */
#include "analysis/latency/series.h"
#include "base/histogram.h"
#include "state/irq_state.h"

typedef struct {
	RsHistogram responses, periods;
	int64_t period; /* the latest that it had in an absolute series, or 0 */
	int64_t most_late, longest_unfinished;
	int64_t excluded, overruns, missed;
	int64_t absolute_lead; /* how many more of its jobs were absolute than relative */
	int16_t prio;
	bool is_used, has_start;
} Task;

typedef struct {
	const RsContext *context;
	RsActivations *activations;
	RsSeriesFinder *series;
	Task *tasks;
	uint32_t capacity;
} Periodic;

static const RsColumn columns[] = {
	{ "tid", RS_COLUMN_ID, "TID", RS_KEEP },
	{ "pid", RS_COLUMN_ID, NULL, RS_KEEP },
	{ "comm", RS_COLUMN_TEXT, "Task", RS_KEEP },
	{ "prio", RS_COLUMN_ID, "Prio", RS_IF_WIDE },
	{ "series", RS_COLUMN_TEXT, "Series", RS_IF_WIDE },
	{ "period_ns", RS_COLUMN_DURATION, "Period", RS_KEEP },
	{ "jobs", RS_COLUMN_COUNT, "Jobs", RS_KEEP },
	{ "excluded", RS_COLUMN_COUNT, NULL, RS_KEEP },
	{ "late_max_ns", RS_COLUMN_DURATION, "Most late", RS_IF_ROOM },
	{ "response_p50_ns", RS_COLUMN_DURATION, "Response", RS_KEEP },
	{ "response_max_ns", RS_COLUMN_DURATION, "Max", RS_KEEP },
	{ "unfinished_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "overruns", RS_COLUMN_COUNT, "Overruns", RS_KEEP },
	{ "missed", RS_COLUMN_COUNT, "Missed", RS_KEEP },
};

static const RsTable periodic_table = {
	.name = "periodic",
	.title = "Periodic tasks",
	.when_empty = "No periodic task is selected.",
	RS_COLUMNS(columns),
	.ranked_by = "response_max_ns",
	.limit = RS_LIMIT_ALL,
};

static bool needs(const void *state, const RsReach *reach)
{
	const RsContext *context = ((const Periodic *)state)->context;

	if (reach->kind != RS_REACH_OF_PASS)
		return rs_reach_is_selected(context, reach, 0);
	return (reach->state == RS_FROM_JOBS || reach->state == RS_FROM_JOB_STARTS) &&
	       rs_selection_has_task(context->selection, reach->task) &&
	       rs_selection_has_time(context->selection, reach->start);
}

static bool subscribe(G_GNUC_UNUSED const RsQuestion *question, RsSubscription *subscription,
		      G_GNUC_UNUSED GError **error)
{
	rs_interrupts_subscribe(subscription, RS_KIND(RS_EVENT_WAKER));
	rs_activations_subscribe(subscription);
	subscription->needs = needs;
	return true;
}

static bool can_answer(G_GNUC_UNUSED const RsQuestion *question, const RsReading *reading,
		       GError **error)
{
	const RsLatencyKind *kind = rs_latency_kinds;
	RsNeed need;

	while (kind->origin != RS_FROM_JOBS)
		kind++;
	need = kind->need;
	need.command = "the table periodic";
	return rs_need_is_met(&need, reading, error);
}

static void take_response(Task *task, const RsJobCase *job)
{
	int64_t length = rs_case_length(&job->found);

	task->period = job->period ? job->period : task->period;
	task->absolute_lead += job->period ? 1 : -1;
	task->has_start |= job->lateness >= 0;
	task->most_late = MAX(task->most_late, job->lateness);
	if (job->found.status == RS_CASE_EXCLUDED) {
		task->excluded++;
		return;
	}
	if (job->found.status == RS_CASE_WHOLE)
		rs_histogram_add(&task->responses, length);
	else
		task->longest_unfinished = length;
	task->overruns += job->period && length > job->period;
	rs_accumulate(&task->missed, job->missed);
}

static void take_case(void *data, const RsJobCase *job)
{
	Periodic *periodic = data;
	const RsSelection *selection = periodic->context->selection;
	const RsCase *found = &job->found;
	Task *task;

	if (job->origin == RS_FROM_TIMERS || !rs_selection_has_task(selection, found->task) ||
	    !rs_selection_has_cpu(selection, found->cpu) ||
	    !rs_selection_has_time(selection, found->start))
		return;
	RS_RESERVE(periodic->tasks, periodic->capacity, found->task + 1);
	task = &periodic->tasks[found->task];
	task->is_used = true;
	task->prio = found->prio;
	if (job->origin == RS_FROM_JOBS)
		take_response(task, job);
	else if (found->status == RS_CASE_WHOLE)
		rs_histogram_add(&task->periods, rs_case_length(found));
}

static void *begin(const RsContext *context)
{
	Periodic *periodic = g_new0(Periodic, 1);

	periodic->context = context;
	periodic->series = rs_series_finder_new(context, false, take_case, periodic);
	periodic->activations =
		rs_activations_new(context, rs_series_finder_sink(periodic->series));
	return periodic;
}

static void destroy(void *state)
{
	Periodic *periodic = state;

	for (uint32_t id = 0; id < periodic->capacity; id++) {
		rs_histogram_clear(&periodic->tasks[id].responses);
		rs_histogram_clear(&periodic->tasks[id].periods);
	}
	g_free(periodic->tasks);
	rs_activations_free(periodic->activations);
	rs_series_finder_free(periodic->series);
	g_free(periodic);
}

static void consume(void *state, const RsBatch *batch)
{
	RsActivations *activations = ((Periodic *)state)->activations;
	RsEventList scratch;
	const RsEventList *list =
		rs_batch_list(batch, rs_activations_kinds(activations, batch), &scratch);

	for (size_t i = 0; i < list->count; i++)
		rs_activations_take(activations, list->events[i]);
}

static void finish(void *state)
{
	rs_activations_finish(((Periodic *)state)->activations);
}

static RsCell median_cell(const RsHistogram *histogram)
{
	int64_t median = 0;

	if (histogram->count)
		rs_histogram_percentiles(histogram, &(const unsigned int){ 500 }, &median, 1);
	return rs_number_if(histogram->count, median);
}

static void emit(void *state, const RsTable *table, RsSink *sink)
{
	const Periodic *periodic = state;

	sink->begin(sink, table);
	for (RsTaskId id = 0; id < periodic->capacity; id++) {
		const Task *task = &periodic->tasks[id];
		bool is_absolute = task->absolute_lead > 0;

		if (!task->is_used)
			continue;
		RS_ROW(sink, RS_TASK_CELLS(periodic->context->tasks, id), rs_prio_cell(task->prio),
		       rs_text(is_absolute ? "absolute" : "relative"),
		       is_absolute ? rs_number(task->period) : median_cell(&task->periods),
		       rs_count(task->responses.count), rs_number(task->excluded),
		       rs_number_if(task->has_start, task->most_late),
		       median_cell(&task->responses),
		       rs_number_if(task->responses.count, task->responses.max),
		       rs_number_if(task->longest_unfinished, task->longest_unfinished),
		       rs_number_if(is_absolute, task->overruns),
		       rs_number_if(is_absolute, task->missed));
	}
	sink->end(sink, 0);
}

const RsPassClass rs_periodic_pass = {
	.tables = (const RsTable *const[]){ &periodic_table, NULL },
	.subscribe = subscribe,
	.can_answer = can_answer,
	.begin = begin,
	.consume = consume,
	.finish = finish,
	.emit = emit,
	.destroy = destroy,
};
