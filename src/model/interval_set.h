// SPDX-License-Identifier: GPL-2.0-or-later
/* A set of time windows that cover the delays. Close windows merge, so that memory is bounded. */
#pragma once

#include "model/event.h"

/* Start it zeroed. Both ends of a window belong to it. */
typedef struct {
	RsWindow *items; /* sorted and disjoint */
	uint32_t count, capacity;
	int64_t least_gap; /* windows that are closer than this become one */
	uint32_t reached; /* how many start no later than the time last asked about */
} RsWindows;

void rs_windows_clear(RsWindows *windows);

/* Add windows in the order of their ends where possible: that is cheapest. */
void rs_windows_add(RsWindows *windows, int64_t from, int64_t to);

/* Whether an interval touches any window. */
bool rs_windows_meet(const RsWindows *windows, int64_t start, int64_t end);

/* A faster rs_windows_meet(), for callers whose `end` never decreases. */
RS_HOT_INLINE bool rs_windows_touch(RsWindows *windows, int64_t start, int64_t end)
{
	while (windows->reached < windows->count && windows->items[windows->reached].from <= end)
		windows->reached++;
	return windows->reached && windows->items[windows->reached - 1].to >= start;
}
