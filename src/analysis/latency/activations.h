// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds each time that a task's own timer sets it to work. series.h decides which are periodic.
 *
 * There are four ways, and none needs the name of the timer's function:
 *
 * - The timer wakes the task that armed it.
 * - The task arms a timer for a time already past. Since Linux 7.2 that timer never even fires.
 * - A timerfd or a POSIX timer fires while its task is busy. The kernel arms it again only when the
 *   task collects the expiry, so that arming is the start of the next job.
 * - A deadline task calls sched_yield, and is throttled until the timer that this arms.
 */
#pragma once

#include "analysis/latency/interval.h"
#include "analysis/pass.h"

typedef struct {
	uint32_t function; /* the low bits of the timer's, as hrtimer_start gives it */
	int64_t asked; /* on the timer's clock, where a series is exact */
	int64_t release; /* the same moment on the trace's clock */
	int64_t armed_at;
	int64_t start; /* when the task went to work */
	int64_t whole_since; /* no event is missing from then until the start */

	/* These describe the time since the task's last activation. */
	int64_t previous_end; /* when it began to wait for this timer */
	int64_t longest_sleep; /* before that, other than in D */
	int64_t timeout_at,
		timeout_asked; /* its first timer that was cancelled, if `has_timeout` */

	RsTaskId task;
	uint16_t cpu;
	int16_t prio;
	uint8_t status; /* an RsCaseStatus: whether `start` is known */
	bool has_timeout;
	bool has_wait; /* the timer woke it from a sleep, which gives a case of the kind `timer` */
	bool owes_case; /* it was overdue, so that case is left to the sink */
	bool is_yield; /* `asked` is converted from the scheduler's clock, and so is not exact */
} RsActivation;

static inline bool rs_activation_was_overdue(const RsActivation *activation)
{
	return activation->release < activation->armed_at;
}

/* Whether one from a checkpoint is safe to use. */
static inline bool rs_activation_fits(const RsActivation *activation, const RsContext *context)
{
	return activation->task < context->tasks->count &&
	       (activation->cpu < context->capture->n_cpus || activation->cpu == RS_NO_CPU);
}

typedef enum {
	RS_ENDS_AT_WORK, /* running, runnable or in a D sleep */
	RS_ENDS_ON_TIMER, /* waiting for a timer of its own */
	RS_ENDS_UNSURE, /* asleep for some other reason, or out of sight */
	RS_ENDS_DEAD,
} RsLastState;

/* How the trace leaves a task. */
typedef struct {
	RsLastState state;
	int64_t time; /* of its death, or the trace's end */
	int64_t waits_since; /* RS_ENDS_ON_TIMER */
	int64_t whole_since, longest_sleep;
} RsLastSight;

typedef struct {
	void (*take)(void *data, const RsActivation *activation);
	void (*end)(void *data, RsTaskId task, const RsLastSight *last);
	void *data;
} RsActivationSink;

typedef struct RsActivations RsActivations;

void rs_activations_subscribe(RsSubscription *subscription);
RsActivations *rs_activations_new(const RsContext *context, RsActivationSink sink);
void rs_activations_free(RsActivations *all);

/* The events of this batch that it must be given. There are hardly any until a timer is armed. */
RsKindSet rs_activations_kinds(RsActivations *all, const RsBatch *batch);

/*
 * Returns true for a wait after a timer that was set for the past. How late that timer was depends
 * on whether it is part of a series, so its case is left to the sink.
 */
bool rs_activations_take(RsActivations *all, const RsEvent *event);

void rs_activations_finish(RsActivations *all);
