// SPDX-License-Identifier: GPL-2.0-or-later
/* One interval of some kind of latency. */
#pragma once

#include "model/event.h"

typedef enum {
	RS_CASE_WHOLE,
	RS_CASE_EXCLUDED, /* missing events spoil it */
	RS_CASE_UNFINISHED, /* the end of the trace cuts it off */
} RsCaseStatus;

typedef struct {
	int64_t start, end; /* if it is excluded, the latest that it can have ended */
	RsTaskId task;
	RsTaskId finisher; /* the task that ended it, if that may be another; else 0 */
	uint32_t key; /* its task, or a name in its kind's keys */
	uint16_t cpu;
	int16_t prio;
	uint8_t kind; /* an index into the chosen kinds */
	uint8_t status;
	/* A wake-up that is part of a timer's latency, or a sleep that its own timer ended. */
	bool is_timed;
	bool may_go_on; /* excluded, and bounded not by `end` but by the trace's, which is not known
			   yet */
} RsCase;

static inline int64_t rs_case_length(const RsCase *found)
{
	return found->end - found->start;
}

typedef void RsCaseFunc(void *data, const RsCase *found);
