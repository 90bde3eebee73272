// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Chrome's format has no parents: a viewer nests slices by their times, and at equal starts perhaps
 * by their order. So each call or marker gets at least a nanosecond of its own, and one that starts
 * with its parent is written after it.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct RsOpenSlice RsOpenSlice;

/* The calls, or the markers, of one task. Start it zeroed. */
typedef struct {
	RsOpenSlice *open;
	uint32_t depth, capacity;
	int64_t reached, drawn_to; /* the latest time, as recorded and as drawn */
} RsChromeNest;

void rs_chrome_nest_clear(RsChromeNest *nest);

void rs_chrome_nest_begin(RsChromeNest *nest, int64_t time);

/* Ends the innermost slice, and says where to draw it. */
void rs_chrome_nest_end(RsChromeNest *nest, int64_t time, int64_t *start, int64_t *duration);

/* Call it once that slice's text is in `out`, from the offset `text` on. */
void rs_chrome_nest_order(RsChromeNest *nest, GString *out, size_t text);
