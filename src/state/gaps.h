// SPDX-License-Identifier: GPL-2.0-or-later
/* The gaps of some streams so far, as far as they can hide the end of an interval. */
#pragma once

#include "model/stream.h"

typedef struct {
	int64_t end; /* of them all */
	int64_t latest_start, earlier_end; /* the second covers only gaps that began before */
} RsGaps;

#define RS_NO_GAPS ((RsGaps){ RS_BEFORE_ALL_TIME, RS_BEFORE_ALL_TIME, RS_BEFORE_ALL_TIME })

/* Takes an RS_EVENT_LOSS. */
static inline void rs_gaps_add(RsGaps *gaps, const RsEvent *loss)
{
	if (rs_loss_is_suspend(loss))
		return;
	if (loss->time > gaps->latest_start) {
		gaps->latest_start = loss->time;
		gaps->earlier_end = gaps->end;
	}
	gaps->end = MAX(gaps->end, loss->loss.until);
}

/* Returns the end of the last gap. One that starts just now, as a cut does, hides nothing yet. */
static inline int64_t rs_gaps_whole_since(const RsGaps *gaps, int64_t now)
{
	return gaps->latest_start >= now ? gaps->earlier_end : gaps->end;
}
