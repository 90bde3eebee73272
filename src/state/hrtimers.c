// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/hrtimers.h"

#define LEAST_STANDSTILL_NS 1000000
#define LONGEST_STANDSTILL_NS 100000000 /* a larger difference is that of another clock base */
#define MOST_LATE_NS (INT64_C(1) << 56)

void rs_timers_init(RsTimers *timers, const RsCapture *capture)
{
	*timers = (RsTimers){ .capture = capture, .gap_end = RS_BEFORE_ALL_TIME };
}

void rs_timers_clear(RsTimers *timers)
{
	rs_open_intervals_clear(&timers->armed);
}

RS_SNAPSHOT_KNOWS(sizeof(RsTimers), 168);

RsTaskId rs_timers_visit(RsTimers *timers, RsSnapshot *snapshot)
{
	RS_SNAPSHOT_STRUCT(snapshot, timers, RS_EXCEPT(timers->armed), RS_EXCEPT(timers->capture));
	return rs_open_intervals_visit(&timers->armed, snapshot);
}

void rs_timers_note_gap(RsTimers *timers, int64_t until)
{
	timers->gap_end = MAX(timers->gap_end, until);
}

void rs_timers_arm(RsTimers *timers, uint64_t timer, int64_t softexpires, int64_t expires,
		   const RsEvent *record, RsLevel level)
{
	RsOpenInterval *armed = rs_open_intervals_find(&timers->armed, timer);

	/* hrtimer_cancel also comes just before each expiry, so cancelled timers pile up. */
	if (!armed && timers->armed.count == RS_MAX_OPENINGS)
		rs_open_intervals_drop_older(&timers->armed, NULL, NULL);
	armed = armed ? armed : rs_open_intervals_add(&timers->armed, timer);
	armed->start = record->time;
	armed->value = rs_timer_asked(softexpires, expires);
	armed->maybe_end = expires;
	armed->task = level == RS_IN_TASK ? record->task : 0;
}

void rs_timers_tag(RsTimers *timers, uint64_t timer, uint32_t tag)
{
	rs_open_intervals_find(&timers->armed, timer)->key = tag;
}

/*
 * The `global` clock can stand still, which makes a timestamp too early. The timer's own `now`
 * shows that: the trace's clock is then less far ahead of it than usual. If it was further ahead at
 * two thirds of the recent expiries, the smallest of those differences is the error.
 */
static int64_t staleness(RsTimers *timers, int64_t now, const RsEvent *record)
{
	uint64_t lead = (uint64_t)record->time - (uint64_t)now;
	int64_t behind[RS_TIMER_LEADS], least = 0;
	const char *clock = rs_capture_stream(timers->capture, record->stream)->buffer->clock;
	size_t count = 0;

	/* Text does not name its clock. */
	if (strcmp(clock, "global") != 0 && strcmp(clock, "unknown") != 0)
		return 0;
	for (size_t i = 0; timers->n_leads >= RS_TIMER_LEADS && i < RS_TIMER_LEADS; i++) {
		uint64_t difference = (uint64_t)timers->leads[i] - lead;

		if (difference >= LEAST_STANDSTILL_NS && difference <= LONGEST_STANDSTILL_NS)
			behind[count++] = (int64_t)difference;
	}
	for (size_t i = 0; 3 * count >= 2 * RS_TIMER_LEADS && i < count; i++)
		least = i ? MIN(least, behind[i]) : behind[i];
	/* One interrupt's timers share their `now`, however long they take. */
	if (now != timers->last_now)
		timers->leads[timers->n_leads++ % RS_TIMER_LEADS] = (int64_t)lead;
	timers->last_now = now;
	return least;
}

static int64_t lateness(int64_t now, int64_t time)
{
	return now > time ? (int64_t)MIN((uint64_t)now - (uint64_t)time, (uint64_t)MOST_LATE_NS) :
			    0;
}

bool rs_timers_expire(RsTimers *timers, uint64_t timer, int64_t now, const RsEvent *record,
		      RsExpiry *expiry)
{
	RsOpenInterval *armed = rs_open_intervals_find(&timers->armed, timer);
	int64_t fired = record->time + staleness(timers, now, record);
	bool is_known = armed && armed->start >= timers->gap_end && armed->start <= record->time;

	if (is_known) {
		int64_t age = record->time - armed->start, late = lateness(now, armed->value);

		*expiry =
			(RsExpiry){ .asked = armed->value,
				    .asked_for = fired - late,
				    .armed_at = armed->start,
				    .due = fired - MIN(late, age),
				    .slack_end = fired - MIN(lateness(now, armed->maybe_end), age),
				    .armed_by = armed->task,
				    .tag = armed->key };
	}
	if (armed)
		rs_open_intervals_remove(&timers->armed, armed);
	return is_known;
}
