// SPDX-License-Identifier: GPL-2.0-or-later
/* An address space: ranges that do not overlap, each a part of some module. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
	uint64_t start, last;
	uint64_t offset; /* in the module, of `start` */
	void *module;
} RsMappedRange;

/* Reference-counted and copied on write, because a forked child shares its parent's maps. */
typedef struct RsSpace RsSpace;

RsSpace *rs_space_ref(RsSpace *space);
void rs_space_unref(RsSpace *space);

/* Replaces whatever the range overlaps. Takes `space` or NULL, and returns the new one. */
RsSpace *rs_space_map(RsSpace *space, const RsMappedRange *range);

/* NULL if nothing is mapped there, or if `space` is NULL. */
const RsMappedRange *rs_space_find(const RsSpace *space, uint64_t address);
