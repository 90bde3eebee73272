// SPDX-License-Identifier: GPL-2.0-or-later
/* The high-resolution timers that are armed, and how late each fires. */
#pragma once

#include "model/capture.h"
#include "state/open_intervals.h"

#define RS_TIMER_LEADS 15

/* A timer that is firing. All but `asked` are on the trace's clock. */
typedef struct {
	int64_t asked; /* its `softexpires` */
	int64_t asked_for; /* the same moment; if the timer was set for the past, before `armed_at`
			    */
	int64_t armed_at;
	int64_t due; /* the later of those two */
	int64_t slack_end; /* the kernel was free to leave it unfired from `due` until then */
	RsTaskId armed_by; /* 0 if an interrupt set it */
	uint32_t tag;
} RsExpiry;

typedef struct {
	/* Each `value` is a softexpires and each `maybe_end` an expires, on the timer's clock. */
	RsOpenIntervals armed;
	const RsCapture *capture;
	int64_t gap_end;
	/* How far the trace's clock was ahead of the timers' at the latest expiries. */
	int64_t leads[RS_TIMER_LEADS];
	uint64_t n_leads;
	int64_t last_now;
} RsTimers;

void rs_timers_init(RsTimers *timers, const RsCapture *capture);
void rs_timers_clear(RsTimers *timers);

/* Returns the highest task that has armed a timer, for the caller to bound. */
RsTaskId rs_timers_visit(RsTimers *timers, RsSnapshot *snapshot);

void rs_timers_note_gap(RsTimers *timers, int64_t until);
/* `softexpires` is 0 if the record lacks it. */
void rs_timers_arm(RsTimers *timers, uint64_t timer, int64_t softexpires, int64_t expires,
		   const RsEvent *record, RsLevel level);

/* Notes a number for the expiry of a timer that has just been armed. */
void rs_timers_tag(RsTimers *timers, uint64_t timer, uint32_t tag);

/* False if its arming was not seen. */
bool rs_timers_expire(RsTimers *timers, uint64_t timer, int64_t now, const RsEvent *record,
		      RsExpiry *expiry);

static inline int64_t rs_timer_asked(int64_t softexpires, int64_t expires)
{
	return softexpires > 0 && softexpires < expires ? softexpires : expires;
}
