// SPDX-License-Identifier: GPL-2.0-or-later
/* Named ranges of addresses, in a GArray. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
	uint64_t start, end;
	const char *name;
} RsRange;

GArray *rs_ranges_new(void);

/* A range that would pass the highest address stops there. */
void rs_ranges_add(GArray *ranges, uint64_t start, uint64_t size, const char *name);

/* Sorts the ranges and cuts them so that none overlap. Of two, the one added later wins. */
void rs_ranges_flatten(GArray *ranges);

/* In flattened ranges. NULL if none holds the address. */
const RsRange *rs_ranges_find(const GArray *ranges, uint64_t address);

/* Flattened, from a perf-PID.map with "START SIZE NAME" on each line. The names stay in `text`. */
GArray *rs_ranges_of_jit_map(char *text);
