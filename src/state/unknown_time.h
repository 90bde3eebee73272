// SPDX-License-Identifier: GPL-2.0-or-later
/* The time on each CPU that no span covers. It is unknown, unless the machine was suspended. */
#pragma once

#include "model/scan.h"
#include "state/batch_builder.h"

typedef struct {
	const RsReading *reading;
	RsBatchBuilder *builder;
	int64_t *covered_until; /* for each CPU; RS_BEFORE_ALL_TIME stands for the trace's start */
	GArray *suspends; /* windows, in order; the last may have no end yet */
} RsUnknownTime;

RsUnknownTime *rs_unknown_time_new(RsPool *pool, const RsReading *reading, RsBatchBuilder *builder);

void rs_unknown_time_fill(RsUnknownTime *unknown, unsigned int cpu, int64_t until);

/* The CPU's time is known in this window. Sends what was left uncovered before it. */
RS_HOT_INLINE void rs_unknown_time_cover(RsUnknownTime *unknown, unsigned int cpu, RsWindow known)
{
	if (G_UNLIKELY(known.from > unknown->covered_until[cpu]))
		rs_unknown_time_fill(unknown, cpu, known.from);
	unknown->covered_until[cpu] = MAX(unknown->covered_until[cpu], known.to);
}

/* Ends the suspend that is under way, if any, and may begin another. */
void rs_unknown_time_set_suspended(RsUnknownTime *unknown, int64_t time, bool is_suspended);

/* Sends the rest of each CPU's time. */
void rs_unknown_time_finish(RsUnknownTime *unknown);
