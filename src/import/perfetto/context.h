// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What a CPU is doing, which Perfetto leaves out of its events. A compact switch lacks the task
 * that leaves, and a compact waking the task that wakes. Only compact wakings have the flags that
 * tell an interrupt from the task that it landed on; for the rest, the interrupts' own events tell
 * the same.
 */
#pragma once

#include "import/perfetto/bundle_events.h"

/* The kernel's own flags. */
#define RS_FLAG_HARDIRQ 0x08
#define RS_FLAG_SOFTIRQ 0x10

/* The slots of the two events that can be compact, as event_table.c lists them. */
enum {
	PREV_COMM,
	PREV_PID,
	PREV_PRIO,
	PREV_STATE,
	NEXT_COMM,
	NEXT_PID,
	NEXT_PRIO
};
enum {
	WAKING_COMM,
	WAKING_PID,
	WAKING_PRIO,
	WAKING_CPU
};

typedef struct {
	int32_t tid; /* of the running task, or RS_NO_TID */
	int32_t prio;
	uint8_t comm[RS_COMM_BYTES];
	bool saw_arrival; /* if not, `tid` is only that of the latest plain event */
	uint8_t hard; /* the depth of hard interrupts */
	uint8_t soft; /* RS_FLAG_SOFTIRQ, or 0 */
	bool runs_timers; /* that softirq is HRTIMER */
	uint8_t timer; /* the flag of the innermost timer that is running, or 0 */
	uint8_t outer_timer;
} RsCpuContext;

/* For the start of a CPU's events, and after a gap. */
void rs_context_reset(RsCpuContext *context);

uint8_t rs_context_take_part(RsCpuContext *context, const RsPerfetto *trace, RsPart part,
			     int32_t tid, int32_t flags);

/* Returns an event's flags, given those that it has, or RS_NO_FLAGS. */
RS_HOT_INLINE uint8_t rs_context_take(RsCpuContext *context, const RsPerfetto *trace, RsPart part,
				      int32_t tid, int32_t flags)
{
	if (part == RS_SWITCHES) {
		context->hard = context->soft = context->timer = context->outer_timer = 0;
		return 0;
	}
	if (part == RS_WAKES && flags != RS_NO_FLAGS &&
	    !(context->hard | context->soft | context->timer | context->outer_timer))
		return (uint8_t)flags;
	return rs_context_take_part(context, trace, part, tid, flags);
}

/* Follows what a plain event's record says of the running task. */
void rs_context_follow(RsCpuContext *context, const RsLayout *layout, const uint8_t *record);

/* Takes the record of a typed sched_switch. */
void rs_context_arrive(RsCpuContext *context, const RsLayout *layout, uint8_t *record);

/* Writes the record of a compact event, and returns its size. */
uint32_t rs_context_expand(RsCpuContext *context, const RsLayout *layout, const RsContent *content,
			   const RsEntry *entry, uint8_t *record);
