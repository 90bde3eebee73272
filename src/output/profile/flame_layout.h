// SPDX-License-Identifier: GPL-2.0-or-later
/* Lays out a flame graph from the rows of `tree` or `tree_changes`, and keeps what can be seen. */
#pragma once

#include "output/profile/tree_reader.h"

typedef struct {
	RsFunctionId function;
	unsigned int depth;
	double before, after; /* a plain tree has only `after` */
	double start;
} RsFlameFrame;

typedef struct {
	RsStacks stacks;
	int before_column, after_column;
	GArray *frames; /* parents first */
	GArray *room; /* for each depth: where the latest frame puts its children */
	double least; /* the size below which frames are left out */
	uint64_t left_out;
} RsFlame;

void rs_flame_init(RsFlame *flame, const RsWriter *writer);
void rs_flame_take(RsFlame *flame, const RsCell *cells);

static inline bool rs_flame_compares(const RsFlame *flame)
{
	return flame->before_column >= 0;
}

static inline const RsFlameFrame *rs_flame_frame(const RsFlame *flame, unsigned int index)
{
	return &g_array_index(flame->frames, RsFlameFrame, index);
}

/* The sum of before and after, so that a frame that vanished is as wide as one that is new. */
static inline double rs_flame_size(const RsFlameFrame *frame)
{
	return frame->before + frame->after;
}
