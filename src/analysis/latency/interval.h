// SPDX-License-Identifier: GPL-2.0-or-later
/* One interval of some kind of latency. */
#pragma once

#include "model/carry.h"
#include "state/open_ends.h"

typedef enum {
	RS_CASE_WHOLE = RS_END_IS_KNOWN,
	RS_CASE_EXCLUDED = RS_END_IS_HIDDEN, /* missing events spoil it */
	RS_CASE_UNFINISHED = RS_END_NOT_REACHED, /* the end of the trace cuts it off */
} RsCaseStatus;

typedef struct {
	int64_t start, end; /* if it is excluded, the latest that it can have ended */
	RsTaskId task;
	RsTaskId finisher; /* the task that ended it, if that may be another; else 0 */
	uint32_t key; /* its task, or a name in its kind's keys */
	uint32_t overrun; /* for rs_case_finder_overrun(), or 0 */
	uint16_t cpu;
	int16_t prio;
	uint8_t kind; /* an index into the chosen kinds */
	uint8_t status;
	/* A wake-up that is part of a timer's latency, or a sleep that its own timer ended. */
	bool is_timed;
	bool is_phase; /* its kind's other cases lie inside such ones */
	bool may_go_on; /* excluded, and bounded not by `end` but by the trace's, which is not known
			   yet */
} RsCase;

static inline int64_t rs_case_length(const RsCase *found)
{
	return found->end - found->start;
}

static inline void rs_case_set_end(RsCase *found, RsEnd end)
{
	found->status = (uint8_t)end.kind;
	found->may_go_on = end.time == RS_AFTER_ALL_TIME;
	found->end = found->may_go_on ? found->start : end.time;
}

/*
 * Whatever finds a case notes it before any filter, so that a later read knows where to look. The
 * tag, from rs_kind_tag(), becomes the reach's `state`.
 */
static inline void rs_case_note(RsCarry *carry, const RsCase *found, uint8_t tag)
{
	rs_carry_note(carry,
		      (RsReach){ found->start, found->may_go_on ? RS_AFTER_ALL_TIME : found->end,
				 found->task, RS_REACH_OF_PASS, .state = tag });
}

/* The same, but quicker, where a whole case ends at the event that is being handled. */
RS_HOT_INLINE void rs_case_note_at_end(RsCarry *carry, const RsCase *found, uint8_t tag)
{
	if (carry && (rs_carry_is_before(carry, found->start) || found->status != RS_CASE_WHOLE))
		rs_case_note(carry, found, tag);
}

typedef void RsCaseFunc(void *data, const RsCase *found);
