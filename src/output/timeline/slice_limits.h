// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * output/timeline/ exports the table `activity` to trace viewers. perfetto.c writes Perfetto's
 * protobuf, with perfetto_sched.c for CPU tracks and thread states and perfetto_samples.c for
 * stacks. chrome.c writes Chrome's JSON. Both stream: they hold back only what is still open.
 *
 * Perfetto nests at most 255 or 512 slices on a track, depending on its version, and drops or
 * corrupts the rest. It also nests zero-length slices that share a timestamp. Both formats use the
 * limits in this file to stay below that.
 */
#pragma once

#include <stdint.h>

/* Deeper calls and markers continue on a further track, which holds as many levels again. */
#define RS_TRACK_DEPTH 200

#define RS_PILE_SLOTS 1024

/* Counts the zero-length slices at recent timestamps. Start it zeroed. */
typedef struct {
	uint64_t keys[RS_PILE_SLOTS];
	uint32_t counts[RS_PILE_SLOTS];
} RsPiles;

/* Returns the time at which to draw a zero-length slice: a little later if `time` is crowded. */
int64_t rs_piles_place(RsPiles *piles, uint64_t track, int64_t time);
