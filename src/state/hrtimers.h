// SPDX-License-Identifier: GPL-2.0-or-later
/* The high-resolution timers that are armed, and how late each fires. */
#pragma once

#include "model/capture.h"
#include "state/open_intervals.h"

#define RS_TIMER_LEADS 15

typedef struct {
	RsOpenIntervals armed; /* their values are their expiries, each on its own clock */
	const RsCapture *capture;
	int64_t gap_end;
	/* How far the trace's clock was ahead of the timers' at the latest expiries. */
	int64_t leads[RS_TIMER_LEADS];
	uint64_t n_leads;
	int64_t last_now;
} RsTimers;

void rs_timers_init(RsTimers *timers, const RsCapture *capture);
void rs_timers_clear(RsTimers *timers);

void rs_timers_note_gap(RsTimers *timers, int64_t until);
void rs_timers_arm(RsTimers *timers, uint64_t timer, int64_t expires, const RsEvent *record,
		   RsLevel level);

/* False if its arming was not seen. `due` is on the trace's clock; `armed_by` may become 0. */
bool rs_timers_expire(RsTimers *timers, uint64_t timer, int64_t now, const RsEvent *record,
		      int64_t *due, RsTaskId *armed_by);
