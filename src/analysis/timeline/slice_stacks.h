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
	RsSliceStack *by_task;
	uint32_t capacity;
} RsSliceStacks;

void rs_slice_stacks_clear(RsSliceStacks *stacks);

/* The name is copied. */
void rs_slice_stacks_push(RsSliceStacks *stacks, RsTaskId task, uint16_t cpu, int64_t time,
			  const char *name);

/* Ends the innermost, if there is one. */
void rs_slice_stacks_pop(RsSliceStacks *stacks, RsTaskId task, int64_t time);

/* Ends the task's open slices as partial, at the last time that it pushed or popped. */
void rs_slice_stacks_cut(RsSliceStacks *stacks, RsTaskId task);

/* The same, but they last at least until `time`. It does nothing if they all began after that. */
void rs_slice_stacks_cut_at(RsSliceStacks *stacks, RsTaskId task, int64_t time);

/* Takes a function's entry or exit. The name is not copied, so it must outlast the stacks. */
void rs_slice_stacks_take_call(RsSliceStacks *stacks, const RsEvent *event, const char *name);
