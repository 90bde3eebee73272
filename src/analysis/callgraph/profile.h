// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A profile is one kind of stack, added up: a call tree for each task, and totals for each
 * function.
 *
 * The `callgraph` pass (callgraph.c) builds a profile from each kind of record, and shows one of
 * them. funcgraph.c pairs function entries with their exits, samples.c adds up sampled stacks and
 * allocations, and off_cpu.c weighs the stack of each switch-out by the time that the task was
 * away. After the read, rs_profile_finish() merges the tasks by name. Inverted trees, and trees of
 * callers or callees, are further roots in the same forest. tables.c turns a profile into rows.
 */
#pragma once

#include "analysis/stacks/call_tree.h"
#include "base/pool.h"
#include "model/tasks.h"

typedef enum {
	RS_UNIT_SAMPLES,
	RS_UNIT_NS,
	RS_UNIT_CALLS,
	RS_UNIT_EVENTS, /* of a hardware counter, say */
	RS_UNIT_BYTES,
} RsProfileUnit;

typedef struct {
	int64_t total, self, min, max;
	uint64_t calls, partial_calls;
} RsFunctionTotals;

typedef struct {
	int64_t in[RS_AWAYS]; /* of its total */
	int64_t away; /* of its self time: what was not spent running it */
} RsFunctionParts;

typedef struct {
	RsCallTree tree;
	RsNodeId *task_roots;
	uint32_t task_capacity;
	RsFunctionTotals *functions;
	uint32_t function_capacity;
	RsFunctionParts *parts; /* indexed like `functions`, but may be shorter */
	uint32_t part_capacity;
	bool knows_states; /* the trace has the scheduler's switches */

	RsProfileUnit unit;
	bool has_calls; /* if not, totals leave out the children's until it is finished */

	RsNodeId root; /* of a finished profile: its children are the tasks, merged by name */
} RsProfile;

void rs_profile_init(RsProfile *profile, RsPool *pool);

RsNodeId rs_profile_task_root(RsProfile *profile, RsTaskId task);

RS_HOT_INLINE RsFunctionTotals *rs_profile_function(RsProfile *profile, RsFunctionId function)
{
	RS_RESERVE(profile->functions, profile->function_capacity, function + 1);
	return &profile->functions[function];
}

/* Except for timed calls, the functions' totals are worked out from the tree. */
void rs_profile_finish(RsProfile *profile, const RsTasks *tasks, RsSymbols *symbols);

/* Replaces each function by its module, and merges neighbours that are then the same. */
void rs_profile_group_by_module(RsProfile *profile, RsSymbols *symbols);

/* A new tree in the same forest, from the innermost frames out to the tasks. */
RsNodeId rs_profile_inverted(RsProfile *profile, const RsSymbols *symbols);

/* A new tree of the callers or callees of the functions marked in `focus`, which are its top nodes.
 */
RsNodeId rs_profile_focused(RsProfile *profile, const bool *focus, bool of_callers,
			    const RsSymbols *symbols);

typedef struct {
	RsFunctionId caller, callee;
	int64_t total; /* recursion counts once */
	uint64_t calls, partial_calls;
	uint32_t open; /* while they are added up: how often it is on the current path */
} RsEdge;

/* Returns RsEdge items. */
GArray *rs_profile_edges(const RsProfile *profile, const RsSymbols *symbols);
