// SPDX-License-Identifier: GPL-2.0-or-later
/* The stretches of a trace that hold delays. Their number is bounded, unlike that of delays. */
#pragma once

#include "model/event.h"

/* Start it zeroed. Both ends of a window belong to it. */
typedef struct {
	RsWindow *items; /* in order, and apart */
	uint32_t count, capacity;
	int64_t least_gap; /* windows that are closer than this become one */
	uint32_t reached; /* how many start no later than the time last asked about */
} RsWindows;

void rs_windows_clear(RsWindows *windows);

/* It costs least in the order of their ends. */
void rs_windows_add(RsWindows *windows, int64_t from, int64_t to);

/* Whether an interval touches any. */
bool rs_windows_meet(const RsWindows *windows, int64_t start, int64_t end);

/* The same, faster, if the ends asked about never go back. */
RS_HOT_INLINE bool rs_windows_touch(RsWindows *windows, int64_t start, int64_t end)
{
	while (windows->reached < windows->count && windows->items[windows->reached].from <= end)
		windows->reached++;
	return windows->reached && windows->items[windows->reached - 1].to >= start;
}
