// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/timers.h"

#include "model/stream.h"

void rs_timers_init(RsTimers *timers)
{
	*timers = (RsTimers){ .gap_end = RS_BEFORE_ALL_TIME };
}

void rs_timers_clear(RsTimers *timers)
{
	rs_openings_clear(&timers->armed);
}

void rs_timers_note_gap(RsTimers *timers, int64_t until)
{
	timers->gap_end = MAX(timers->gap_end, until);
}

void rs_timers_arm(RsTimers *timers, uint64_t timer, int64_t expires, const RsEvent *record)
{
	RsOpening *armed = rs_openings_find(&timers->armed, timer);

	/* hrtimer_cancel also comes just before each expiry, so cancelled timers pile up. */
	if (!armed && timers->armed.count == RS_MAX_OPENINGS)
		rs_openings_clear(&timers->armed);
	armed = armed ? armed : rs_openings_add(&timers->armed, timer);
	armed->start = record->time;
	armed->value = expires;
	armed->task = rs_event_level(record) == RS_IN_TASK ? record->task : 0;
}

bool rs_timers_expire(RsTimers *timers, uint64_t timer, int64_t now, const RsEvent *record,
		      int64_t *due, RsTaskId *armed_by)
{
	RsOpening *armed = rs_openings_find(&timers->armed, timer);
	bool is_known = armed && armed->start >= timers->gap_end && armed->start <= record->time;

	if (is_known) {
		/* Its slack lets it fire early. One that was set for the past is late from then on.
		 */
		uint64_t late = now > armed->value ? (uint64_t)now - (uint64_t)armed->value : 0;

		*due = record->time - (int64_t)MIN(late, (uint64_t)(record->time - armed->start));
		*armed_by = armed->task;
	}
	if (armed)
		rs_openings_remove(&timers->armed, armed);
	return is_known;
}
