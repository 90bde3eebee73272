// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A stack for each task, of traced calls or of markers. Starts and ends are sent in the order in
 * which they nest, because several can have one time, above all at the edge of a window.
 */
#pragma once

#include "analysis/timeline/rows.h"

typedef struct RsSliceStack RsSliceStack;

/* Set the first three and zero the rest. */
typedef struct {
	RsActivityRows *rows;
	RsActivityKind start_kind, kind;
	RsSliceStack *nests;
	uint32_t capacity;
	RsTaskId *used; /* since all were last cut */
	uint32_t n_used, used_capacity;
} RsSliceStacks;

void rs_slice_stacks_clear(RsSliceStacks *nests);

/* The name is copied. */
void rs_slice_stacks_push(RsSliceStacks *nests, RsTaskId task, uint16_t cpu, int64_t time,
			  const char *name);

/* Ends the innermost, if there is one. */
void rs_slice_stacks_pop(RsSliceStacks *nests, RsTaskId task, int64_t time);

/* Ends all of the task's as partial, at the last time that it pushed or popped. */
void rs_slice_stacks_cut(RsSliceStacks *nests, RsTaskId task);

/* Ends every task's as partial: at `*time`, or for NULL as rs_slice_stacks_cut() does. */
void rs_slice_stacks_cut_all(RsSliceStacks *nests, const int64_t *time);

/* Takes a function's entry or exit. The name must outlast the nests. */
void rs_slice_stacks_take_call(RsSliceStacks *nests, const RsEvent *event, const char *name);
