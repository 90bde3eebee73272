// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/recent_spans.h"

#define MOST_HOLDERS 32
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

void rs_recent_spans_add_stall(RsRecentSpans *spans, const RsEvent *interrupt)
{
	spans->stalls[spans->next_stall] = (RsWindow){ interrupt->interval.start, interrupt->time };
	spans->next_stall = (spans->next_stall + 1) % RS_RECENT_STALLS;
}

/*
 * What a checkpoint has of the ring. A wait looks back to the first span before it. If that is in a
 * lull without real-time tasks, it also looks for the lull's first span and the one before that.
 */
typedef struct {
	uint32_t whole; /* the latest spans */
	uint32_t skipped; /* the middle of that lull */
	uint32_t oldest; /* those two spans, if the ring has them */
} Excerpt;

static Excerpt choose_excerpt(const RsRecentSpans *spans, uint32_t stored, int64_t since)
{
	uint32_t whole = 0, lull;

	while (whole < stored && rs_ended_span(spans, whole++)->end >= since)
		continue;
	for (lull = whole; lull && lull < stored; lull++)
		if (rs_ended_span(spans, lull - 1)->class < RS_CLASS_FAIR)
			break;
	return lull - whole > 2 ? (Excerpt){ whole, lull - whole - 2, 2 } : (Excerpt){ lull, 0, 0 };
}

/* Visits the spans from an age on, as one or two pieces of the ring. */
static void visit_ages(RsRecentSpans *spans, uint32_t age, uint32_t count, RsSnapshot *snapshot)
{
	uint32_t first = (uint32_t)((spans->count - age - count) % RS_RECENT_SPANS);
	uint32_t before_wrap = MIN(count, RS_RECENT_SPANS - first);

	if (!count)
		return;
	RS_SNAPSHOT_ITEMS(snapshot, spans->items + first, before_wrap);
	RS_SNAPSHOT_ITEMS(snapshot, spans->items, count - before_wrap);
}

RS_SNAPSHOT_KNOWS(sizeof(RsRecentSpans) + sizeof(RsSpan), 600);

void rs_recent_spans_visit(RsRecentSpans *spans, int64_t since, RsSnapshot *snapshot)
{
	uint32_t stored;
	Excerpt excerpt = { 0 };

	RS_SNAPSHOT_STRUCT(snapshot, spans, RS_EXCEPT(spans->items), RS_EXCEPT(spans->capacity));
	stored = (uint32_t)MIN(spans->count, RS_RECENT_SPANS);
	RS_RESERVE(spans->items, spans->capacity, stored);
	if (!rs_snapshot_restores(snapshot))
		excerpt = choose_excerpt(spans, stored, since);
	RS_SNAPSHOT_VALUE(snapshot, excerpt);
	if (!rs_snapshot_expect(
		    snapshot,
		    spans->next_stall < RS_RECENT_STALLS && (!excerpt.skipped || excerpt.oldest) &&
			    (uint64_t)excerpt.whole + excerpt.skipped + excerpt.oldest <= stored))
		return;
	visit_ages(spans, 0, excerpt.whole, snapshot);
	visit_ages(spans, excerpt.whole + excerpt.skipped, excerpt.oldest, snapshot);
	for (uint32_t i = 0; rs_snapshot_restores(snapshot) && i < excerpt.skipped; i++)
		*rs_ended_span(spans, excerpt.whole + i) =
			*rs_ended_span(spans, excerpt.whole + excerpt.skipped);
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
