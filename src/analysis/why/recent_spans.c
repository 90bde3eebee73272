// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/recent_spans.h"

#include "model/stream.h"
#include "model/tasks.h"

#define MOST_HOLDERS 32
#define SHORTEST_STALL_NS 1000000
/* CFS gives this to each of two tasks on a large machine. EEVDF's slices are shorter. */
#define LONGEST_SLICE_NS 12000000
#define TICK_NS 4000000
#define LONGEST_DEBT_NS 50000000
#define WEIGHT_PER_NICE 1.25
#define LIGHTER_BY 5 /* nice levels, which leave a third of the weight */

void rs_recent_spans_clear(RsRecentSpans *spans)
{
	g_free(spans->items);
}

static bool ends_in_switch_at(const RsRecentSpans *spans, int64_t time)
{
	const RsSpan *last = rs_recent_span(spans, 0);

	return last && last->ends_in_switch && last->end == time;
}

void rs_recent_spans_open(RsRecentSpans *spans, const RsEvent *wait)
{
	if (ends_in_switch_at(spans, wait->time))
		spans->open = (RsSpan){ .start = wait->time,
					.end = RS_AFTER_ALL_TIME,
					.task = wait->task,
					.prio = wait->interval.prio,
					.class = rs_class_of_prio(wait->interval.prio),
					.follows_switch = true };
}

void rs_recent_spans_take_switch(RsRecentSpans *spans, const RsEvent *event)
{
	if (!event->change.next_tid && ends_in_switch_at(spans, event->time))
		spans->open = (RsSpan){ .start = event->time,
					.end = RS_AFTER_ALL_TIME,
					.task = rs_idle_task(event->cpu),
					.prio = RS_NO_PRIO,
					.class = RS_CLASS_IDLE,
					.follows_switch = true };
}

void rs_recent_spans_add(RsRecentSpans *spans, const RsEvent *span)
{
	bool is_runnable = rs_state_is_runnable(span->interval.state);
	bool is_switched = span->flags & RS_EVENT_SWITCHED;
	int16_t prio = MIN(span->interval.prio, span->end_prio);
	uint32_t at = (uint32_t)(spans->count % RS_RECENT_SPANS);

	spans->open.task = 0;
	if (span->flags & RS_EVENT_UNSURE) {
		spans->count = 0;
		return;
	}
	if (prio == RS_NO_PRIO)
		prio = MAX(span->interval.prio, span->end_prio);
	RS_RESERVE(spans->items, spans->capacity, at + 1);
	spans->items[at] = (RsSpan){
		.start = span->interval.start,
		.end = span->time,
		.task = span->task,
		.prio = prio,
		.class = span->task == rs_idle_task(span->cpu) ? RS_CLASS_IDLE :
								 rs_class_of_prio(prio),
		.follows_switch = ends_in_switch_at(spans, span->interval.start),
		.ends_in_switch = is_switched,
		.went_to_sleep = is_switched && !is_runnable,
		.was_put_aside = is_switched && is_runnable &&
				 rs_class_of_prio(span->end_prio) == RS_CLASS_RT,
	};
	spans->count++;
}

void rs_recent_spans_add_interrupt(RsRecentSpans *spans, const RsEvent *interrupt)
{
	if (interrupt->time - interrupt->interval.start < SHORTEST_STALL_NS ||
	    rs_event_level(interrupt) != RS_IN_HARDIRQ)
		return;
	spans->stalls[spans->next_stall] = (RsWindow){ interrupt->interval.start, interrupt->time };
	spans->next_stall = (spans->next_stall + 1) % RS_RECENT_STALLS;
}

int64_t rs_recent_time_stuck(const RsRecentSpans *spans, RsWindow window)
{
	int64_t sum = 0;

	for (const RsWindow *stall = spans->stalls; stall < spans->stalls + RS_RECENT_STALLS;
	     stall++)
		if (stall->to > window.from && stall->from < window.to)
			rs_accumulate(&sum,
				      MIN(stall->to, window.to) - MAX(stall->from, window.from));
	return sum;
}

int64_t rs_recent_time_below(const RsRecentSpans *spans, RsWindow window, RsSchedClass class)
{
	const RsSpan *span;
	int64_t sum = 0;

	for (uint64_t age = 0; (span = rs_recent_span(spans, age)) && span->end > window.from;
	     age++)
		if (span->class > class)
			rs_accumulate(&sum, rs_span_overlap(span, window));
	return sum;
}

typedef struct {
	const RsSpan *latest;
	int64_t time;
} Holder;

/* A turn, and what evens out the waiting task's last one. */
static double entitlement(int16_t prio, int16_t waiting_prio, int64_t last_run)
{
	double debt = (double)CLAMP(last_run, TICK_NS, LONGEST_DEBT_NS);

	for (int level = MIN(prio, 139); level < MIN(waiting_prio, 139); level++)
		debt *= WEIGHT_PER_NICE;
	for (int level = MIN(prio, 139); level > MIN(waiting_prio, 139); level--)
		debt /= WEIGHT_PER_NICE;
	return debt + LONGEST_SLICE_NS;
}

RsFairShares rs_recent_fair_shares(const RsRecentSpans *spans, RsWindow window, int16_t prio,
				   int64_t last_run)
{
	Holder holders[MOST_HOLDERS];
	unsigned int count = 0;
	RsFairShares shares = { 0 };
	const RsSpan *span;

	for (uint64_t age = 0; (span = rs_recent_span(spans, age)) && span->end > window.from;
	     age++) {
		int64_t time = rs_span_overlap(span, window);
		unsigned int at = 0;

		if (!time || span->class < RS_CLASS_FAIR)
			continue;
		rs_accumulate(span->class == RS_CLASS_IDLE ? &shares.idle : &shares.fair, time);
		if (span->class == RS_CLASS_IDLE || span->prio == RS_NO_PRIO || prio == RS_NO_PRIO)
			continue;
		while (at < count && holders[at].latest->task != span->task)
			at++;
		if (at == count && count < MOST_HOLDERS)
			holders[count++] = (Holder){ span, 0 };
		if (at < count)
			rs_accumulate(&holders[at].time, time);
	}
	for (const Holder *holder = holders; holder < holders + count; holder++) {
		span = holder->latest;
		if ((double)holder->time <= entitlement(span->prio, prio, last_run))
			continue;
		rs_accumulate(&shares.overstayed, holder->time);
		if (span->prio >= prio + LIGHTER_BY)
			rs_accumulate(&shares.overstayed_by_lighter, holder->time);
		shares.overstayer_slept |= span->went_to_sleep && span->end == window.to;
	}
	return shares;
}
