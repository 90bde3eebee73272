// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What became of a case whose end is not in the trace. Its task died, or the trace stopped first,
 * or a gap or a filter may have hidden it.
 */
#pragma once

#include "analysis/latency/interval.h"
#include "analysis/pass.h"
#include "state/gaps.h"
#include "state/markers.h"

/* Where the end would have been written. */
typedef enum {
	RS_ON_ITS_CPU,
	RS_BY_ITS_TASK, /* on any CPU of its buffer */
	RS_BY_ANY_TASK,
	RS_BY_ITSELF, /* to a file of the task's own, which has no gaps */
} RsEndPlace;

typedef struct {
	RsGaps gaps;
	bool has_ended;
	int64_t end;
} RsOpenBuffer;

typedef struct {
	const RsContext *context;
	RsGaps all, *streams;
	RsOpenBuffer *buffers;
	bool lacks_cpus, lacks_tasks; /* a filter is known to have left some out */
} RsOpenEnds;

void rs_open_ends_init(RsOpenEnds *ends, const RsContext *context);
void rs_open_ends_clear(RsOpenEnds *ends);

/* Takes an event of RS_KINDS_BREAK. */
void rs_open_ends_take(RsOpenEnds *ends, const RsEvent *event);

/* Call it after the read, before rs_open_ends_close(). */
void rs_open_ends_finish(RsOpenEnds *ends);

/* Gives the case its end and its status. `death` is that of the task which it cannot outlive. */
void rs_open_ends_close(const RsOpenEnds *ends, RsCase *found, unsigned int stream,
			RsEndPlace place, RsDeath death);

/* The same for a marker without a length. One that is cut can be given at any time. */
RsCase rs_open_ends_close_marker(const RsOpenEnds *ends, const RsMark *mark, RsCase found);

/* For an excluded case that has no bound but the trace's end. */
static inline void rs_case_leave_open(RsCase *found)
{
	found->status = RS_CASE_EXCLUDED;
	found->end = found->start;
	found->may_go_on = true;
}
