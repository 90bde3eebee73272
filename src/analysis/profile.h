// SPDX-License-Identifier: GPL-2.0-or-later
/* One kind of stack, added up: a tree for each task, and the figures of each function. */
#pragma once

#include "analysis/call_tree.h"
#include "model/tasks.h"

typedef enum {
	RS_UNIT_NS,
	RS_UNIT_CALLS,
	RS_UNIT_SAMPLES,
} RsProfileUnit;

typedef struct {
	int64_t total, self, min, max;
	uint64_t calls, partial_calls;
} RsFunctionTotals;

typedef struct {
	RsCallTree tree;
	RsNodeId *task_roots;
	uint32_t task_capacity;
	RsFunctionTotals *functions;
	uint32_t function_capacity;

	/* Set by rs_profile_finish(). The root's children are the tasks, merged by name. */
	RsNodeId root;
	RsProfileUnit unit;
} RsProfile;

void rs_profile_init(RsProfile *profile);
void rs_profile_clear(RsProfile *profile);

RsNodeId rs_profile_task_root(RsProfile *profile, RsTaskId task);

RS_HOT_INLINE RsFunctionTotals *rs_profile_function(RsProfile *profile, RsFunctionId function)
{
	RS_RESERVE(profile->functions, profile->function_capacity, function + 1);
	return &profile->functions[function];
}

/* In any unit but time, the functions' totals are worked out from the tree. */
void rs_profile_finish(RsProfile *profile, RsProfileUnit unit, const RsTasks *tasks,
		       RsSymbols *symbols);

/* New trees in the same forest, whose top nodes are the functions marked in `focus`. */
RsNodeId rs_profile_callees(RsProfile *profile, const bool *focus, const RsSymbols *symbols);
RsNodeId rs_profile_callers(RsProfile *profile, const bool *focus, const RsSymbols *symbols);

typedef struct {
	RsFunctionId caller, callee;
	int64_t total; /* recursion counts once */
	uint64_t calls, partial_calls;
	uint32_t open; /* while they are added up: how often it is on the current path */
} RsEdge;

/* RsEdge items. */
GArray *rs_profile_edges(const RsProfile *profile);
