// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether some activations of one task keep a rhythm. */
#pragma once

#include "analysis/latency/activations.h"

typedef struct {
	uint32_t function;
	int64_t period; /* of an absolute series; else 0 */
	int64_t step; /* its usual time from one release to the next */
	int64_t nap; /* in a relative series, the usual length of its sleep; else 0 */
} RsRhythm;

/* How many whole periods `to` is after `from`, both on the timer's clock. Otherwise negative. */
int64_t rs_whole_periods(int64_t from, int64_t to, int64_t period, bool is_exact);

/* Whether `next` goes on from `last`. */
bool rs_rhythm_continues(const RsRhythm *rhythm, const RsActivation *last,
			 const RsActivation *next);

/* Makes an absolute series relative if `next` is only about a period after `last`. */
void rs_rhythm_follow_drift(RsRhythm *rhythm, const RsActivation *last, const RsActivation *next);

/* Shortens the period if `last` and these activations show that the task skips finer releases. */
void rs_rhythm_refine(RsRhythm *rhythm, const RsActivation *last, const RsActivation *items,
		      int count);

/*
 * Looks for a series that ends with the last of these activations. `known` is the task's earlier
 * rhythm, or zeroed. Returns the index at which the series starts, or -1.
 */
int rs_rhythm_find(const RsActivation *items, int count, const RsRhythm *known, RsRhythm *found);
