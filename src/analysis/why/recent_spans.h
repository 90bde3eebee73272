// SPDX-License-Identifier: GPL-2.0-or-later
/* The latest spans of one CPU, so that a wait can be judged by what ran in its place. */
#pragma once

#include "base/snapshot.h"
#include "model/stream.h"
#include "model/tasks.h"

/* The scheduler's classes, highest first. */
typedef enum {
	RS_CLASS_DEADLINE,
	RS_CLASS_RT,
	RS_CLASS_FAIR, /* also a task whose priority is not recorded */
	RS_CLASS_IDLE,
} RsSchedClass;

static inline RsSchedClass rs_class_of_prio(int16_t prio)
{
	if (prio == RS_NO_PRIO || prio >= 100)
		return RS_CLASS_FAIR;
	return prio < 0 ? RS_CLASS_DEADLINE : RS_CLASS_RT;
}

typedef struct {
	int64_t start, end;
	RsTaskId task;
	int16_t prio;
	uint8_t class; /* an RsSchedClass */
	bool follows_switch : 1; /* the scheduler chose it at `start` */
	bool went_to_sleep : 1;
	bool was_put_aside : 1; /* it was still a runnable real-time task when it left */
} RsSpan;

#define RS_RECENT_SPANS 2048
#define RS_RECENT_STALLS 32
#define RS_SHORTEST_STALL_NS 1000000

/* Start it zeroed. */
typedef struct {
	RsSpan *items;
	uint32_t capacity;
	uint64_t count; /* of all that were added */
	int64_t switched_at; /* the end of the latest, if a switch ended it; needs `count` */
	RsSpan open; /* under way, if it has a task; its `end` is RS_AFTER_ALL_TIME */
	RsWindow stalls[RS_RECENT_STALLS]; /* its latest long hard interrupts, in any order */
	unsigned int next_stall;
} RsRecentSpans;

void rs_recent_spans_clear(RsRecentSpans *spans);

/* It saves only what can matter to the waits that begin at `since` or later. */
void rs_recent_spans_visit(RsRecentSpans *spans, int64_t since, RsSnapshot *snapshot);

static inline RsSpan *rs_ended_span(const RsRecentSpans *spans, uint64_t age)
{
	return &spans->items[(spans->count - 1 - age) % RS_RECENT_SPANS];
}

/* The latest has the age 0. NULL if it is not kept. */
static inline const RsSpan *rs_recent_span(const RsRecentSpans *spans, uint64_t age)
{
	if (spans->open.task && !age--)
		return &spans->open;
	return age < MIN(spans->count, RS_RECENT_SPANS) ? rs_ended_span(spans, age) : NULL;
}

RS_HOT_INLINE void rs_recent_spans_begin(RsRecentSpans *spans, int64_t time, RsTaskId task,
					 int16_t prio, RsSchedClass class)
{
	spans->open =
		(RsSpan){ time, RS_AFTER_ALL_TIME, task, prio, class, .follows_switch = true };
}

/* Takes the wait that ends as a task arrives. A task that moves away may leave before it does. */
RS_HOT_INLINE void rs_recent_spans_open(RsRecentSpans *spans, const RsEvent *wait)
{
	if (spans->switched_at == wait->time && spans->count && !spans->open.task)
		rs_recent_spans_begin(spans, wait->time, wait->task, wait->interval.prio,
				      rs_class_of_prio(wait->interval.prio));
}

RS_HOT_INLINE void rs_recent_spans_add(RsRecentSpans *spans, const RsEvent *span)
{
	bool is_runnable = rs_state_is_runnable(span->interval.state);
	bool is_switched = span->flags & RS_EVENT_SWITCHED;
	int16_t prio = MIN(span->interval.prio, span->end_prio);
	uint32_t at = (uint32_t)(spans->count % RS_RECENT_SPANS);
	bool follows_switch = spans->count && spans->switched_at == span->interval.start;

	spans->open.task = 0;
	spans->switched_at = RS_BEFORE_ALL_TIME;
	if (G_UNLIKELY(span->flags & RS_EVENT_UNSURE)) {
		spans->count = 0;
		return;
	}
	if (G_UNLIKELY(prio == RS_NO_PRIO))
		prio = MAX(span->interval.prio, span->end_prio);
	if (G_UNLIKELY(at >= spans->capacity))
		RS_RESERVE(spans->items, spans->capacity, at + 1);
	spans->items[at] = (RsSpan){
		.start = span->interval.start,
		.end = span->time,
		.task = span->task,
		.prio = prio,
		.class = span->task == rs_idle_task(span->cpu) ? RS_CLASS_IDLE :
								 rs_class_of_prio(prio),
		.follows_switch = follows_switch,
		.went_to_sleep = is_switched & !is_runnable,
		.was_put_aside = is_switched & is_runnable &
				 (rs_class_of_prio(span->end_prio) == RS_CLASS_RT),
	};
	spans->count++;
	if (G_LIKELY(is_switched))
		spans->switched_at = span->time;
	/* The idle task has no waits, so only this shows that its span has begun. */
	if (span->interval.idle_follows)
		rs_recent_spans_begin(spans, span->time, rs_idle_task(span->cpu), RS_NO_PRIO,
				      RS_CLASS_IDLE);
}

void rs_recent_spans_add_stall(RsRecentSpans *spans, const RsEvent *interrupt);

RS_HOT_INLINE void rs_recent_spans_add_interrupt(RsRecentSpans *spans, const RsEvent *interrupt)
{
	if (interrupt->time - interrupt->interval.start >= RS_SHORTEST_STALL_NS &&
	    rs_event_level(interrupt) == RS_IN_HARDIRQ)
		rs_recent_spans_add_stall(spans, interrupt);
}

static inline int64_t rs_span_overlap(const RsSpan *span, RsWindow window)
{
	int64_t from = MAX(span->start, window.from), to = MIN(span->end, window.to);

	return from < to ? to - from : 0;
}

/* How long classes below this one had the CPU. */
int64_t rs_recent_time_below(const RsRecentSpans *spans, RsWindow window, RsSchedClass class);

/* How long the CPU was stuck in long interrupts, which is also how a host's stalls look. */
int64_t rs_recent_time_stuck(const RsRecentSpans *spans, RsWindow window);

/* How a CPU's time went, as seen by a task of the fair class that was waiting for it. */
typedef struct {
	int64_t idle, fair;
	/* Of `fair`: that of the tasks which got more than their weight entitles them to. */
	int64_t overstayed;
	int64_t overstayed_by_lighter; /* of that */
	bool overstayer_slept; /* the window ends because one of them gave up the CPU */
} RsFairShares;

/* `last_run` is the length of the waiting task's last span, which the others may make up for. */
RsFairShares rs_recent_fair_shares(const RsRecentSpans *spans, RsWindow window, int16_t prio,
				   int64_t last_run);
