// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows each CPU and each task through the scheduler's events, and yields their intervals. */
#pragma once

#include "model/tasks.h"
#include "state/batch_builder.h"
#include "state/coverage.h"
#include "state/irq_state.h"
#include "state/markers.h"
#include "state/unknown_time.h"

typedef struct {
	RsTaskId current; /* 0 before the first switch, and after a gap */
	RsTaskId last_woken; /* by a wake event on this CPU since its last switch, or 0 */
	int16_t prio;
	int64_t since; /* the CPU's time is accounted for up to here */
	bool since_switch;
	int64_t last_switch, last_idle;
	bool is_silent; /* it has no data at all */
	bool is_untraced; /* silent, although a task must have run on it */
	unsigned int same_time_run;
	int64_t mismatches, standstills;
	uint64_t own_wakes; /* the wake events that its tasks wrote, outside interrupts */
} RsCpuSchedule;

typedef struct RsTaskSchedule RsTaskSchedule;

typedef struct {
	const RsCoverage *coverage;
	const RsTasks *tasks;
	RsBatchBuilder *builder;
	/* The tracker sets these two if they are followed. */
	RsInterrupts *interrupts;
	RsUnknownTime *unknown;
	unsigned int n_cpus;
	RsCpuSchedule *cpus;
	RsTaskSchedule *states;
	uint32_t capacity;
	RsKindSet wake_kinds; /* seen so far */
	bool may_have_waking; /* it has a format, and no wake-up has shown that it is off */
	bool has_untraced_cpu;
	bool shows_arrivals; /* a followed task has come from a task that is not known */
	int64_t loss_end; /* of the latest gap that is no suspend */
	int64_t latest_gap_start, earlier_gap_end; /* the second leaves out the gaps from then on */
	int64_t last_mismatch; /* on any CPU */
	int64_t end; /* of the last buffer with switches that has ended */
	int64_t repeated_wakes;
} RsScheduler;

void rs_scheduler_init(RsPool *pool, RsScheduler *scheduler, const RsCoverage *coverage,
		       const RsTasks *tasks, RsBatchBuilder *builder);

/*
 * Tells the followers of a span, so that what they send precedes it. Returns the room for its
 * event, or NULL if spans are not wanted.
 */
RS_HOT_INLINE RsEvent *rs_scheduler_add_span(RsScheduler *scheduler, unsigned int cpu,
					     RsTaskId task, RsWindow time, unsigned int flags)
{
	if (rs_carry_is_before(&scheduler->builder->carry, MIN(time.from, time.to)))
		rs_carry_note(&scheduler->builder->carry,
			      (RsReach){ MIN(time.from, time.to), time.to, task, RS_EVENT_SPAN,
					 .flags = (uint8_t)flags });
	if (scheduler->interrupts)
		rs_interrupts_end_span(scheduler->interrupts, cpu, task, time.to, flags);
	if (scheduler->unknown && task && !(flags & RS_EVENT_UNSURE) &&
	    (time.from < time.to || !(flags & RS_EVENT_PARTIAL) || task > scheduler->n_cpus))
		rs_unknown_time_cover(scheduler->unknown, cpu, time);
	else if (scheduler->unknown && task > scheduler->n_cpus && time.from < time.to)
		rs_unknown_time_cover(scheduler->unknown, cpu, (RsWindow){ time.to, time.to });
	return rs_builder_wants(scheduler->builder, RS_EVENT_SPAN) ?
		       rs_builder_add(scheduler->builder, RS_EVENT_SPAN) :
		       NULL;
}

/*
 * Only an export's records have flags for these two. A PARTIAL switch is made up, to end a span.
 * After an UNSURE switch or wake event, the state of the task that left or was woken is unknown.
 */
void rs_scheduler_switch(RsScheduler *scheduler, const RsEvent *event, RsTaskId prev,
			 RsTaskId next);
RsWakeEffect rs_scheduler_wake(RsScheduler *scheduler, const RsEvent *event, RsTaskId id);

/* At a buffer's end: this task wrote all of the CPU's records. If it never switched, it ran. */
void rs_scheduler_note_sole_task(RsScheduler *scheduler, unsigned int number, RsTaskId id,
				 RsWindow held);

/* Call it before rs_coverage_note_loss(). */
void rs_scheduler_note_loss(RsScheduler *scheduler, const RsEvent *loss);

/* The CPU's switches stop at this time, because of loss or because their buffer ends. */
void rs_scheduler_lose_cpu(RsScheduler *scheduler, unsigned int number, int64_t time);

/* Sends the unfinished waits and sleeps. `markers` may be NULL. */
void rs_scheduler_finish(RsScheduler *scheduler, const RsMarkers *markers);

void rs_scheduler_add_health(const RsScheduler *scheduler, RsHealth *health);

/* Visit the tasks first. */
void rs_scheduler_visit(RsScheduler *scheduler, RsSnapshot *snapshot);
