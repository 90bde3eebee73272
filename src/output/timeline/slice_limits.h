// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Perfetto nests at most 255 or 512 slices on a track, by its version, and drops or spoils the
 * rest. It also nests the slices of no length that share a time. Both timeline formats keep below
 * that.
 */
#pragma once

#include <stdint.h>

/* Deeper calls and markers go on to a further track, a storey of as many again. */
#define RS_STOREY_DEPTH 200

#define RS_PILE_SLOTS 1024

/* How many slices of no length the latest times have had. Start it zeroed. */
typedef struct {
	uint64_t keys[RS_PILE_SLOTS];
	uint32_t counts[RS_PILE_SLOTS];
} RsPiles;

/* Where to draw a slice of no length: at its time, or once that is crowded, a little later. */
int64_t rs_piles_place(RsPiles *piles, uint64_t track, int64_t time);
