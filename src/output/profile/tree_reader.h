// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * output/profile/ holds the formats for call trees: flame graphs, folded stacks, pprof, speedscope
 * and dot. They receive the rows of `tree` or `tree_changes` in depth-first order, each with its
 * depth, and none keeps the whole tree.
 *
 * RsStacks follows those rows for them. It keeps the functions seen so far, and the path from the
 * root to the latest row.
 */
#pragma once

#include "output/writer.h"
#include "symbols/functions.h"

typedef struct {
	struct {
		int depth, unit, event, function, module, comm, total, self, pruned;
	} at; /* columns, or -1 */
	RsPool *pool;
	RsFunctions functions; /* the labels are tasks */
	char *unit, *event; /* NULL until there is a row; the event may stay so */

	/* Of the latest row. */
	GArray *path; /* an RsFunctionId for each depth; the root's is 0 */
	unsigned int depth;
	int64_t total, own, pruned; /* 0 in `tree_changes`. `own` includes `pruned` */
} RsStacks;

void rs_stacks_init(RsStacks *stacks, const RsWriter *writer);
void rs_stacks_take(RsStacks *stacks, const RsCell *cells);

static inline RsFunctionId rs_stacks_id_at(const RsStacks *stacks, unsigned int depth)
{
	return g_array_index(stacks->path, RsFunctionId, depth);
}

/* One more than the highest id. */
static inline RsFunctionId rs_stacks_end(const RsStacks *stacks)
{
	return stacks->functions.items->len;
}

/* Id 0 gives the root. */
const RsFunction *rs_stacks_function(const RsStacks *stacks, RsFunctionId id);

/* The root and the label "[kernel]" call nothing: in a graph they would join unrelated stacks. */
bool rs_stacks_is_divider(const RsStacks *stacks, RsFunctionId id);

bool rs_stacks_unit_is(const RsStacks *stacks, const char *unit);

/* Appends a weight with its unit: "38.4 ms", "1,200 samples". */
void rs_stacks_append_weight(const RsStacks *stacks, GString *out, double weight);

/* The same, and then " (12.5%)". */
void rs_stacks_append_share(const RsStacks *stacks, GString *out, double weight, double whole);
