// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What became of an interval whose end is not in the trace. Its task died, or the trace stopped
 * first, or a gap or a filter may have hidden the end.
 */
#pragma once

#include "model/scan.h"
#include "model/tasks.h"
#include "state/gaps.h"

typedef enum {
	RS_END_IS_KNOWN, /* it was recorded, or the task died */
	RS_END_IS_HIDDEN,
	RS_END_NOT_REACHED,
} RsEndKind;

typedef struct {
	int64_t time; /* if the end is hidden, the latest that it can be */
	RsEndKind kind;
} RsEnd;

/* Only the trace's end bounds it, and that is not known yet. */
#define RS_END_UNBOUNDED ((RsEnd){ RS_AFTER_ALL_TIME, RS_END_IS_HIDDEN })

/* Where the end would have been written. */
typedef enum {
	RS_ON_ITS_CPU,
	RS_BY_ITS_TASK, /* on any CPU of its buffer */
	RS_BY_ANY_TASK,
	RS_BY_ITSELF, /* to a file of the task's own, which has no gaps */
	RS_OUT_OF_SIGHT, /* the caller already knows that it may be hidden */
} RsEndPlace;

typedef struct {
	RsGaps gaps;
	bool has_ended;
	int64_t end;
} RsOpenBuffer;

typedef struct {
	const RsReading *reading;
	RsGaps all, *streams;
	RsOpenBuffer *buffers;
	bool lacks_cpus, lacks_tasks; /* a filter is known to have left some out */
} RsOpenEnds;

void rs_open_ends_init(RsOpenEnds *ends, const RsReading *reading);
void rs_open_ends_clear(RsOpenEnds *ends);

/* It does not cover what rs_open_ends_finish() finds. */
void rs_open_ends_visit(RsOpenEnds *ends, RsSnapshot *snapshot);

/* Takes an event of RS_KINDS_BREAK. */
void rs_open_ends_take(RsOpenEnds *ends, const RsEvent *event);

/* Call it after the read, with the read's notes, and before rs_open_ends_find(). */
void rs_open_ends_finish(RsOpenEnds *ends, const RsHealth *health);

/* Until when an end would have been recorded, gaps aside. It may be before or after all time. */
int64_t rs_open_ends_seen_until(const RsOpenEnds *ends, unsigned int stream, RsEndPlace place);

/* `death` is that of the task which the interval cannot outlive. */
RsEnd rs_open_ends_find(const RsOpenEnds *ends, int64_t start, unsigned int stream,
			RsEndPlace place, RsDeath death);
