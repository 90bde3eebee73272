// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How an open call has spent its time, other than running. Few calls sleep or are interrupted, so
 * this is kept apart from the stack's frames, and only touched for those.
 */
#pragma once

#include "analysis/callgraph/profile.h"

typedef struct {
	int64_t in[RS_AWAYS]; /* the call's own, and those of its closed callees */
	int64_t counted[RS_AWAYS]; /* already added to the function by inner calls of it */
	int64_t away; /* the part of its self time in which it did not run */
} RsCallParts;

static inline void rs_parts_add(int64_t *sums, const int64_t *parts)
{
	for (size_t part = 0; part < RS_AWAYS; part++)
		rs_accumulate(&sums[part], parts[part]);
}

/*
 * For the frame that an interrupt struck, all of the interrupt's time on a CPU is interrupt time.
 */
static inline void rs_parts_end_interrupt(int64_t *parts, int64_t length)
{
	parts[RS_AWAY_IRQ] = MAX(0, length - parts[RS_AWAY_RUNNABLE] - parts[RS_AWAY_SLEEP] -
					    parts[RS_AWAY_BLOCKED]);
}

static inline void rs_parts_count(RsFunctionParts *function, const RsCallParts *call)
{
	for (size_t part = 0; part < RS_AWAYS; part++)
		function->in[part] += call->in[part] - call->counted[part];
	rs_accumulate(&function->away, call->away);
}
