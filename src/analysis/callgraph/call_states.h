// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How the open calls of one task have spent their time, other than running. Few calls ever sleep or
 * are interrupted, so this stands beside the stack, and is touched only for those.
 */
#pragma once

#include "analysis/callgraph/profile.h"

typedef struct {
	int64_t in[RS_AWAYS]; /* the call's own, and those of its closed callees */
	int64_t counted[RS_AWAYS]; /* already added to the function by inner calls of it */
	int64_t away; /* of its self time */
} RsCallParts;

static inline void rs_parts_add(int64_t *sums, const int64_t *parts)
{
	for (size_t part = 0; part < RS_AWAYS; part++)
		rs_accumulate(&sums[part], parts[part]);
}

/* To the frame that an interrupt landed on, all of it that was on a CPU is interrupt. */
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
