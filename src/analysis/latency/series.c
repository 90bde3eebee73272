// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/latency/series.h"

#include "analysis/latency/rhythm.h"
#include "analysis/latency/task_states.h"

#define QUEUE_LENGTH 10
#define MOST_MISFITS 2 /* in a row, after which a relative series is over */
#define PAUSE_STEPS 10 /* a relative series that sleeps for longer than this may have stopped */
#define IDLE_DIVISOR \
	4 /* an event loop that sleeps for this part of a period may be between jobs \
	   */
#define MOST_OVERRUNS (1 << 20)

typedef struct {
	RsRhythm rhythm;
	RsActivation job; /* the one that is under way, if `has_job` */
	bool has_job;
	bool is_in_rhythm; /* that job is */
	int64_t free_from; /* its release, or the end of the job before it */
	int64_t last_step;
	int equal_steps;

	/* The longest job since the task last kept up, if `is_behind`, and its latest record. */
	RsOverrun culprit;
	bool is_behind;
	int64_t busy_since; /* when the first of those jobs started */
	uint32_t overrun;

	int count;
	RsActivation queue[QUEUE_LENGTH];
} Series;

struct RsSeriesFinder {
	const RsContext *context;
	RsJobCaseFunc *take;
	void *data;
	Series **tasks;
	uint32_t capacity;
	uint32_t n_overruns;
	GArray *overruns; /* NULL unless they are kept */
};

RS_SNAPSHOT_KNOWS(sizeof(RsSeriesFinder) + sizeof(Series), 1224);

static void visit_series(void *data, RsSnapshot *snapshot)
{
	RsSeriesFinder *finder = data;
	const RsContext *context = finder->context;

	RS_SNAPSHOT_VALUE(snapshot, finder->n_overruns);
	RS_TASK_STATES_VISIT(snapshot, finder->tasks, finder->capacity, context->tasks);
	for (RsTaskId id = 0; id < finder->capacity; id++) {
		const Series *series = finder->tasks[id];

		if (!series ||
		    !rs_snapshot_expect(snapshot,
					series->count >= 0 && series->count <= QUEUE_LENGTH &&
						series->overrun <= finder->n_overruns &&
						rs_activation_fits(&series->job, context)))
			continue;
		for (int i = 0; i < series->count; i++)
			rs_snapshot_expect(snapshot,
					   rs_activation_fits(&series->queue[i], context));
	}
}

/* This is a section of its own, so that a finder which keeps none can share the other. */
static void visit_overruns(void *data, RsSnapshot *snapshot)
{
	RsSeriesFinder *finder = data;

	rs_snapshot_array(snapshot, finder->overruns);
	rs_snapshot_expect(snapshot, finder->overruns->len == finder->n_overruns);
}

RsSeriesFinder *rs_series_finder_new(const RsContext *context, bool keeps_overruns,
				     RsJobCaseFunc *take, void *data)
{
	RsSeriesFinder *finder = g_new0(RsSeriesFinder, 1);

	finder->context = context;
	finder->take = take;
	finder->data = data;
	finder->overruns = keeps_overruns ? g_array_new(FALSE, FALSE, sizeof(RsOverrun)) : NULL;
	rs_carry_add(context->carry, "series", 0, visit_series, finder);
	if (keeps_overruns)
		rs_carry_add(context->carry, "overruns", 0, visit_overruns, finder);
	return finder;
}

void rs_series_finder_free(RsSeriesFinder *finder)
{
	for (uint32_t id = 0; id < finder->capacity; id++)
		g_free(finder->tasks[id]);
	g_free(finder->tasks);
	g_clear_pointer(&finder->overruns, g_array_unref);
	g_free(finder);
}

const RsOverrun *rs_series_finder_overrun(const RsSeriesFinder *finder, const RsCase *found)
{
	return found->overrun ? &g_array_index(finder->overruns, RsOverrun, found->overrun - 1) :
				NULL;
}

static RsJobCase case_of(RsCaseOrigin origin, const RsActivation *job, int64_t start, int64_t end,
			 RsCaseStatus status)
{
	return (RsJobCase){ .origin = origin,
			    .found = { .start = start,
				       .end = MAX(start, end),
				       .task = job->task,
				       .key = job->task,
				       .cpu = job->cpu,
				       .prio = job->prio,
				       .status = (uint8_t)status } };
}

/*
 * Whether earlier jobs were under way for most of this time. While the first of them was still
 * waiting to start, the task was late for some other reason.
 */
static bool went_to_earlier_jobs(const Series *series, int64_t from, int64_t to)
{
	return series->is_behind &&
	       series->free_from - MAX(from, series->busy_since) > (to - from) / 2;
}

static void give(const RsSeriesFinder *finder, const Series *series, RsJobCase job)
{
	if (series && finder->overruns &&
	    went_to_earlier_jobs(series, job.found.start, job.found.end))
		job.found.overrun = series->overrun;
	rs_case_note(finder->context->carry, &job.found, (uint8_t)job.origin);
	finder->take(finder->data, &job);
}

/* Notes that the open job ended, or the trace did, after the next release. */
static void fall_behind(RsSeriesFinder *finder, Series *series, RsOverrun overrun)
{
	const RsWindow *longest = &series->culprit.job;

	if (!series->is_behind)
		series->busy_since = series->job.start;
	if (!series->is_behind || overrun.job.to - overrun.job.from > longest->to - longest->from)
		series->culprit = overrun;
	else if (series->culprit.is_previous)
		series->culprit.is_previous = false;
	else
		return;
	series->is_behind = true;
	series->overrun = finder->n_overruns < MOST_OVERRUNS ? ++finder->n_overruns : 0;
	if (finder->overruns && series->overrun)
		g_array_append_val(finder->overruns, series->culprit);
}

static void give_response(const RsSeriesFinder *finder, const Series *series, int64_t end,
			  RsCaseStatus status, int64_t missed)
{
	const RsActivation *job = &series->job;
	RsJobCase response = case_of(RS_FROM_JOBS, job, job->release, end, status);

	response.lateness = series->is_in_rhythm && job->status == RS_CASE_WHOLE &&
					    job->whole_since <= job->release ?
				    job->start - job->release :
				    -1;
	response.period = series->rhythm.period;
	response.missed = status == RS_CASE_WHOLE ? missed : 0;
	give(finder, series, response);
}

static RsCaseStatus spoil_if(bool is_spoilt, RsCaseStatus status)
{
	return is_spoilt ? RS_CASE_EXCLUDED : status;
}

/* A timer that is not part of a series is late only from when it was armed. */
static void give_one_off(const RsSeriesFinder *finder, const RsActivation *activation)
{
	if (activation->owes_case)
		give(finder, NULL,
		     case_of(RS_FROM_TIMERS, activation, activation->armed_at, activation->start,
			     activation->status));
}

/* Returns how many periods `next` is after the open job, or a negative number. */
static int64_t periods_to(const Series *series, int64_t asked)
{
	return series->rhythm.period ?
		       rs_whole_periods(series->job.asked, asked, series->rhythm.period,
					!series->job.is_yield) :
		       -1;
}

/* A cancelled timer ends a job unless it is the timeout of some call inside that job. */
static int64_t end_of_job(const Series *series, const RsActivation *next)
{
	bool ends_at_timeout = next->has_timeout && (!series->rhythm.period ||
						     periods_to(series, next->timeout_asked) > 0);

	return MAX(ends_at_timeout ? next->timeout_at : next->previous_end, series->job.start);
}

/* A task that leaves its rhythm to sleep for long may have stopped its loop for a while. */
static bool may_have_paused(const Series *series, int64_t longest_sleep)
{
	return longest_sleep / (series->rhythm.period ? 1 : PAUSE_STEPS) > series->rhythm.step;
}

static void close_job(RsSeriesFinder *finder, Series *series, const RsActivation *next,
		      bool is_in_rhythm)
{
	const RsActivation *job = &series->job;
	int64_t end = end_of_job(series, next), period = series->rhythm.period;
	int64_t periods = is_in_rhythm ? periods_to(series, next->asked) : -1;
	int64_t passed = period ? (end - job->release) / period : 0;
	bool was_idle =
		!rs_activation_was_overdue(next) && next->longest_sleep > period / IDLE_DIVISOR;
	bool is_spoilt = !series->is_in_rhythm || job->status != RS_CASE_WHOLE ||
			 next->whole_since > job->release ||
			 (periods <= 0 && may_have_paused(series, next->longest_sleep));

	give_response(finder, series, is_spoilt ? next->previous_end : end,
		      spoil_if(is_spoilt, RS_CASE_WHOLE),
		      periods > 0 ? MIN(passed, periods - 1) : passed);
	give(finder, NULL,
	     case_of(RS_FROM_JOB_STARTS, job, job->start, next->start,
		     spoil_if(is_spoilt || !is_in_rhythm, next->status)));
	if (!is_spoilt && periods > 0 && end > next->release)
		fall_behind(
			finder, series,
			(RsOverrun){ { series->free_from, end }, period, true, was_idle, false });
	else
		series->is_behind = false;
	series->free_from = series->is_behind ? end : next->release;
}

/* Once a task has been periodic, its jobs out of rhythm are excluded cases, not missing ones. */
static void begin_job(RsSeriesFinder *finder, Series *series, const RsActivation *next,
		      bool is_in_rhythm)
{
	if (series->has_job)
		close_job(finder, series, next, is_in_rhythm);
	else
		series->free_from = next->release;
	series->has_job |= is_in_rhythm;
	series->job = *next;
	series->is_in_rhythm = is_in_rhythm;
	if (!is_in_rhythm)
		give_one_off(finder, next);
	else if (!next->is_yield && (!next->has_wait || next->owes_case))
		give(finder, series,
		     case_of(RS_FROM_TIMERS, next, next->release, next->start,
			     spoil_if(next->whole_since > next->release, next->status)));
}

/* Empties the head of the queue, as jobs out of rhythm. */
static void give_up(RsSeriesFinder *finder, Series *series, int count)
{
	for (int i = 0; i < count; i++)
		begin_job(finder, series, &series->queue[i], false);
	series->count -= count;
	memmove(series->queue, series->queue + count, (size_t)series->count * sizeof(RsActivation));
}

/* A relative series has no schedule to be behind. */
static void forgive_lateness(const RsRhythm *rhythm, RsActivation *activation)
{
	if (!rhythm->period)
		activation->release = MAX(activation->release, activation->armed_at);
}

/* In an absolute series, a timer off the grid is a sleep inside a job. */
static void take_queue(RsSeriesFinder *finder, Series *series, int from)
{
	int64_t longest_sleep = 0;

	for (RsActivation *next = series->queue + from; next < series->queue + series->count;
	     next++) {
		next->longest_sleep = longest_sleep = MAX(longest_sleep, next->longest_sleep);
		if (series->rhythm.period &&
		    !rs_rhythm_continues(&series->rhythm, &series->job, next)) {
			give_one_off(finder, next);
			continue;
		}
		forgive_lateness(&series->rhythm, next);
		begin_job(finder, series, next, true);
		longest_sleep = 0;
	}
	series->count = 0;
}

/*
 * A run of equal steps is the period. That makes a relative series absolute, and follows a task
 * that slows down to a multiple of its period. Releases that it was too busy for are no such thing.
 * A deadline task's period is its shortest step.
 */
static void follow_steps(Series *series, const RsActivation *next)
{
	int64_t step = next->asked - series->job.asked;
	bool was_free = next->previous_end < next->release - series->rhythm.period;

	series->equal_steps = step == series->last_step && was_free ? series->equal_steps + 1 : 0;
	series->last_step = step;
	if (step > 0 &&
	    (next->is_yield ? step < series->rhythm.period / 4 * 3 : series->equal_steps >= 2))
		series->rhythm = (RsRhythm){ next->function, step, step, 0 };
}

static void take_activation(void *data, const RsActivation *next)
{
	RsSeriesFinder *finder = data;
	Series *series;
	RsRhythm found;
	int first;

	RS_RESERVE(finder->tasks, finder->capacity, next->task + 1);
	if (!finder->tasks[next->task])
		finder->tasks[next->task] = g_new0(Series, 1);
	series = finder->tasks[next->task];
	if (series->count == QUEUE_LENGTH)
		give_up(finder, series, 1);
	series->queue[series->count++] = *next;
	if (series->is_in_rhythm && series->count == 1) {
		rs_rhythm_follow_drift(&series->rhythm, &series->job, next);
		rs_rhythm_refine(&series->rhythm, &series->job, next, 1);
	}
	if (series->is_in_rhythm && (series->rhythm.period || series->count <= MOST_MISFITS + 1) &&
	    rs_rhythm_continues(&series->rhythm, &series->job, next)) {
		follow_steps(series, next);
		take_queue(finder, series, 0);
	} else if ((first = rs_rhythm_find(series->queue, series->count, &series->rhythm,
					   &found)) >= 0) {
		give_up(finder, series, first);
		forgive_lateness(&found, series->queue);
		begin_job(finder, series, series->queue, true);
		series->rhythm = found;
		take_queue(finder, series, 1);
	}
}

/* The next release has passed, and its job has not begun. */
static void give_overdue_release(RsSeriesFinder *finder, Series *series, const RsLastSight *last,
				 RsCaseStatus status)
{
	const RsActivation *job = &series->job;
	int64_t period = series->rhythm.period;

	if (!period || !series->is_in_rhythm || job->is_yield || job->status != RS_CASE_WHOLE ||
	    last->time - job->release <= period)
		return;
	if (status == RS_CASE_UNFINISHED)
		fall_behind(finder, series,
			    (RsOverrun){
				    { series->free_from, last->time }, period, true, false, true });
	series->free_from = last->time;
	if (!went_to_earlier_jobs(series, job->release + period, last->time))
		status = RS_CASE_EXCLUDED;
	give(finder, series,
	     case_of(RS_FROM_TIMERS, job, job->release + period, last->time, status));
}

/* The trace does not show where a dying task's last job ended and its exit began. */
static void end_task(void *data, RsTaskId task, const RsLastSight *last)
{
	RsSeriesFinder *finder = data;
	Series *series = task < finder->capacity ? finder->tasks[task] : NULL;
	const RsActivation *job;
	bool is_spoilt;

	if (!series)
		return;
	give_up(finder, series, series->count);
	if (!series->has_job)
		return;
	job = &series->job;
	is_spoilt =
		!series->is_in_rhythm || job->status == RS_CASE_EXCLUDED ||
		last->whole_since > job->release || last->state >= RS_ENDS_UNSURE ||
		(last->state == RS_ENDS_AT_WORK && may_have_paused(series, last->longest_sleep));
	if (last->state == RS_ENDS_ON_TIMER && !is_spoilt)
		give_response(finder, series, last->waits_since, RS_CASE_WHOLE, 0);
	else
		give_response(finder, series, last->time, spoil_if(is_spoilt, RS_CASE_UNFINISHED),
			      0);
	if (last->state == RS_ENDS_DEAD || job->status == RS_CASE_UNFINISHED)
		return;
	give(finder, NULL,
	     case_of(RS_FROM_JOB_STARTS, job, job->start, last->time,
		     spoil_if(is_spoilt, RS_CASE_UNFINISHED)));
	give_overdue_release(
		finder, series, last,
		spoil_if(is_spoilt || last->state != RS_ENDS_AT_WORK, RS_CASE_UNFINISHED));
}

RsActivationSink rs_series_finder_sink(RsSeriesFinder *finder)
{
	return (RsActivationSink){ take_activation, end_task, finder };
}
