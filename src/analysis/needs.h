// SPDX-License-Identifier: GPL-2.0-or-later
/* What each question needs from a trace, and what to record when it is not there. */
#pragma once

#include "model/reading.h"

typedef struct {
	const char *command, *answers;
	RsKindSet groups[2]; /* at least one kind from each group that is not empty */
	const char *events, *record;
} RsNeed;

extern const RsNeed rs_need_sched, rs_need_latency, rs_need_latency_from_wakeup;
extern const RsNeed rs_need_callgraph, rs_need_calls, rs_need_samples, rs_need_stacks;
extern const RsNeed rs_need_allocations, rs_need_hot_functions;

/* After a reading. The error names the missing events, or the field that spoils them. */
bool rs_need_is_met(const RsNeed *need, const RsReading *reading, GError **error);
