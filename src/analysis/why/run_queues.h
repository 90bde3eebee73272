// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which run queue each task waits on, and what each CPU has lately run. The history's waits and the
 * cause `throttled` are both made from this.
 *
 * The main read passes every scheduler event through here, so the updates are inlined.
 */
#pragma once

#include "analysis/why/recent_spans.h"

/* The longest that a wake-up or a migration takes to put a task on its queue. */
#define RS_LONGEST_PLACEMENT_NS 200000

/* A task's time on one run queue. */
typedef struct {
	int64_t from;
	int64_t queued_since; /* it was surely there by then */
	uint16_t cpu;
	bool is_unconfirmed; /* sched_waking named the CPU, which only a migration would correct */
} RsStay;

typedef struct {
	/* Its present wait. */
	RsStay stay;
	int64_t moved; /* as `stay.from`, but the choice of the first queue is no move */
	RsWindow last_run;
	int64_t rested_until; /* the end of its last sleep that was no D sleep */
	int16_t last_prio;
	bool is_waiting, has_run;
	bool has_queue; /* a switch, sched_wakeup or a migration has named `stay.cpu` */
	bool has_left; /* another queue in this wait; the longest such stay follows */
	RsStay left;
	int64_t left_at;
} RsQueuedState;

typedef struct {
	/* The last sched_waking, while it may still choose a queue. */
	int64_t waking_time;
	RsTaskId woken, waker; /* `woken` is 0 if there is none */
	RsLevel waking_level;

	RsTaskId leaver; /* of its last span, if that ended in a switch; else 0 */
	int64_t idle_until; /* the end of its last idle span */
	int64_t reached; /* the latest end of any span */
	int64_t stray_exit; /* when it last left an interrupt whose entry is missing */
	uint32_t idle_state; /* the last one in this span, plus one; or 0 */
	RsRecentSpans spans;
} RsQueueCpu;

typedef struct {
	RsQueuedState *tasks;
	uint32_t capacity;
	unsigned int n_cpus;
	RsQueueCpu *cpus;
} RsRunQueues;

void rs_run_queues_init(RsRunQueues *queues, unsigned int n_cpus);
void rs_run_queues_clear(RsRunQueues *queues);
void rs_run_queues_visit(RsRunQueues *queues, RsSnapshot *snapshot);

/* RS_NO_CPU if the trace has not shown it. */
static inline uint16_t rs_queue_of(const RsRunQueues *queues, const RsQueuedState *task)
{
	return task->has_queue && task->stay.cpu < queues->n_cpus ? task->stay.cpu : RS_NO_CPU;
}

RS_HOT_INLINE bool rs_interval_is_sleep(const RsEvent *interval)
{
	return interval->interval.lacks_wake ||
	       (interval->kind != RS_EVENT_WAIT && !rs_state_is_runnable(interval->interval.state));
}

RS_HOT_INLINE bool rs_interval_is_meaningless(const RsEvent *interval)
{
	return (interval->flags & RS_EVENT_UNSURE) && !interval->interval.lacks_wake;
}

RS_HOT_INLINE void rs_queued_begin_wait(RsQueuedState *task, int64_t time, uint16_t cpu)
{
	task->moved = task->stay.from = task->stay.queued_since = time;
	task->stay.cpu = cpu;
	task->has_left = false;
}

RS_HOT_INLINE void rs_run_queues_take_span(RsRunQueues *queues, const RsEvent *span)
{
	RsQueuedState *task = &queues->tasks[span->task];
	RsQueueCpu *cpu = &queues->cpus[span->cpu];

	rs_recent_spans_add(&cpu->spans, span);
	cpu->idle_state = cpu->woken = 0;
	cpu->leaver = span->flags & RS_EVENT_SWITCHED ? span->task : 0;
	cpu->idle_until = span->task == rs_idle_task(span->cpu) ? span->time : cpu->idle_until;
	cpu->reached = MAX(cpu->reached, span->time);
	task->last_run = (RsWindow){ span->interval.start, span->time };
	task->last_prio = span->end_prio;
	task->has_run = true;
	rs_queued_begin_wait(task, span->time, span->cpu);
	task->stay.is_unconfirmed = false;
	task->is_waiting = task->has_queue = rs_state_is_runnable(span->interval.state);
}

/* Takes a wait or a sleep. */
RS_HOT_INLINE void rs_run_queues_take_interval(RsRunQueues *queues, const RsEvent *interval)
{
	RsQueuedState *task = &queues->tasks[interval->task];

	task->is_waiting = false;
	if (!rs_interval_is_sleep(interval)) {
		if (!interval->flags)
			rs_recent_spans_open(&queues->cpus[interval->cpu].spans, interval);
	} else if (interval->interval.state != RS_STATE_BLOCKED) {
		task->rested_until = interval->time;
	}
}

RS_HOT_INLINE void rs_run_queues_take_wake(RsRunQueues *queues, const RsEvent *wake)
{
	RsQueuedState *task = &queues->tasks[wake->wake.task];
	RsQueueCpu *cpu = &queues->cpus[wake->cpu];

	cpu->woken = 0;
	if (wake->wake.effect != RS_WAKE_CHANGES_NOTHING) {
		rs_queued_begin_wait(task, wake->time, wake->wake.target_cpu);
		task->stay.queued_since += RS_LONGEST_PLACEMENT_NS;
		task->is_waiting = task->stay.is_unconfirmed = true;
		task->has_queue = false;
		cpu->woken = wake->kind == RS_EVENT_WAKING ? wake->wake.task : 0;
		cpu->waker = wake->task;
		cpu->waking_time = wake->time;
		cpu->waking_level = rs_event_level(wake);
	}
	if (wake->kind != RS_EVENT_WAKING && task->is_waiting) {
		task->stay.cpu = wake->wake.target_cpu;
		/* Where the clock stands still, a switch at the same time may have come first. */
		task->stay.queued_since = wake->time + 1;
		task->stay.is_unconfirmed = false;
		task->has_queue = true;
	}
}

/* Returns whether the task's wait goes on elsewhere. If so, its `moved` has changed. */
bool rs_run_queues_take_move(RsRunQueues *queues, const RsEvent *move);
