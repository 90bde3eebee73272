// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Perfetto replaces a timer's address with an index, which is sure to mean one timer only inside
 * one bundle. This gives each arming a number, and an expiry the number of its arming if that is
 * certain, or else 0. There are three ways to be certain:
 *
 *   - The function is hrtimer_wakeup(). Such a timer wakes the task that armed it, and a task has
 *     one at a time, so the number stands for the task.
 *   - Both events have the same index in one bundle, and no other CPU can have armed the timer
 *     again between them. strays.c finds the armings that may have done so.
 *   - The expiry wakes a task that has exactly one timer due on this CPU, and nothing since
 *     its arming can have been a cancel of it. cancels.c finds those times.
 */
#pragma once

#include "import/perfetto/bundle_queue.h"
#include "import/perfetto/records.h"

#define RS_MOST_ARMED 64

typedef struct {
	uint64_t number, function;
	int64_t time, soft, hard;
	uint32_t bundle, index;
	int32_t tid; /* of the task that may be waiting for it, or 0 */
} RsArmed;

/* A CPU's timers. Start it zeroed. */
typedef struct {
	uint64_t n_armings;
	uint64_t cancelled; /* the number of the timer that the last event cancelled, or 0 */
	uint64_t running[2]; /* the numbers of a soft timer and a hard one */
	/* The timer that ended with the event before this one. */
	uint64_t ended_index;
	uint8_t ended_flags;
	int64_t last_now, last_time; /* of the latest interrupt that ran a timer */
	uint32_t count;
	RsArmed armed[RS_MOST_ARMED]; /* oldest first */
} RsPerfettoTimers;

/* A timer's event, which is the next of the run. */
typedef struct {
	const RsPerfettoStream *stream;
	const RsRun *run;
	const RsLayout *layout;
	uint8_t *record;
	int32_t tid;
	uint8_t flags;
} RsTimerEvent;

/* Takes an arming. The scheduler's own timers are pinned or hard, and no task waits for those. */
static inline bool rs_timer_is_schedulers(const RsLayout *layout, const uint8_t *record)
{
	return rs_record_get32(layout, RS_AT_MODE, record) & (0x02 | 0x08);
}

/* Rewrites the record's timer, and returns the event's flags, corrected. */
uint8_t rs_perfetto_timers_take(RsPerfettoTimers *timers, const RsTimerEvent *event);

/* After a gap. */
void rs_perfetto_timers_forget(RsPerfettoTimers *timers);
