// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A forest of call paths, which is how every pass keeps stacks.
 *
 * The nodes live in one array, and a child is found by hashing its parent and its function. A node
 * is therefore also a whole stack: its function, under those of its ancestors. `callgraph` adds
 * weights to the nodes, and settles the tree before it is shown. stack_table.h uses a tree only to
 * store each stack once, switch_stacks.h finds the stack at which each task left its CPU, and
 * kernel_frames.h recognises interrupts and the scheduler in a stack.
 */
#pragma once

#include "symbols/symbols.h"

/* 0 is no node. Adding a node moves the others: keep ids, not pointers. */
typedef uint32_t RsNodeId;

/*
 * A node's first few children hash to one cache line, next to its neighbours', since a tree is
 * mostly walked in the order in which it grew. The others spread over all buckets.
 */
#define RS_NEAR_CHILDREN 8

typedef struct {
	RsNodeId parent;
	RsFunctionId function; /* 0 for a root */
	RsNodeId next_in_bucket, first_child, next_sibling;
	RsNodeId
		successor : 26; /* a hint: the node that came next when this one was last entered */
	unsigned int n_attached : 4; /* children, up to one more than RS_NEAR_CHILDREN */
	bool is_far : 1; /* it is not among the near children of its parent */
	bool recursive : 1; /* an ancestor has the same function */
	int64_t total;
	uint64_t calls, partial_calls;
} RsNode;

/* How a task can be kept from running a call: off its CPU, or by an interrupt. */
typedef enum {
	RS_AWAY_RUNNABLE,
	RS_AWAY_SLEEP,
	RS_AWAY_BLOCKED,
	RS_AWAY_UNKNOWN, /* it left its CPU, and missing events hide when it came back */
	RS_AWAY_IRQ,
	RS_AWAYS
} RsAway;

typedef struct {
	int64_t in[RS_AWAYS];
} RsNodeAway;

typedef struct {
	RsNode *nodes;
	uint32_t count, capacity;
	RsNodeId free_nodes;
	RsNodeId *buckets;
	uint32_t mask;
	/*
	 * Indexed like the nodes, but may be shorter. It covers only self time until
	 * rs_tree_sum_parts().
	 */
	RsNodeAway *away;
	uint32_t away_capacity;
} RsCallTree;

#define RS_FOR_CHILDREN(child, tree, id) \
	for (RsNodeId child = (tree)->nodes[id].first_child; (child); \
	     (child) = (tree)->nodes[child].next_sibling)

void rs_tree_init(RsCallTree *tree);
void rs_tree_clear(RsCallTree *tree);

/* Adds a node without a parent. Its recursion is judged as if it were under `above`, if given. */
RsNodeId rs_tree_add_root(RsCallTree *tree, RsNodeId above);

RsNodeId rs_tree_add_child(RsCallTree *tree, RsNodeId parent, RsFunctionId function);

RS_HOT_INLINE RsNodeId *rs_tree_bucket(const RsCallTree *tree, RsNodeId parent,
				       RsFunctionId function, bool is_far)
{
	uint32_t hash = is_far ? rs_hash64((uint64_t)parent << 32 | function) :
				 2 * parent + (function * 0x9e3779b9U >> 28);

	return &tree->buckets[hash & tree->mask];
}

RS_HOT_INLINE RsNodeId rs_tree_find_in(const RsCallTree *tree, RsNodeId parent,
				       RsFunctionId function, bool is_far)
{
	for (RsNodeId id = *rs_tree_bucket(tree, parent, function, is_far); G_LIKELY(id);
	     id = tree->nodes[id].next_in_bucket)
		if (G_LIKELY(tree->nodes[id].parent == parent &&
			     tree->nodes[id].function == function))
			return id;
	return 0;
}

RS_HOT_INLINE RsNodeId rs_tree_find(const RsCallTree *tree, RsNodeId parent, RsFunctionId function)
{
	unsigned int n_attached = tree->nodes[parent].n_attached;
	RsNodeId id = n_attached ? rs_tree_find_in(tree, parent, function, false) : 0;

	return !id && n_attached > RS_NEAR_CHILDREN ?
		       rs_tree_find_in(tree, parent, function, true) :
		       id;
}

/* Finds the child, or adds it. */
RS_HOT_INLINE RsNodeId rs_tree_child(RsCallTree *tree, RsNodeId parent, RsFunctionId function)
{
	RsNodeId id = rs_tree_find(tree, parent, function);

	return G_LIKELY(id) ? id : rs_tree_add_child(tree, parent, function);
}

/*
 * The same, for a task that entered `previous` last. Code repeats itself, so the hint mostly saves
 * two cache misses, and it lets the node after this one be fetched early.
 */
RS_HOT_INLINE RsNodeId rs_tree_child_after(RsCallTree *tree, RsNodeId previous, RsNodeId parent,
					   RsFunctionId function)
{
	RsNodeId id = tree->nodes[previous].successor;

	if (G_UNLIKELY(tree->nodes[id].parent != parent || tree->nodes[id].function != function)) {
		id = rs_tree_child(tree, parent, function);
		tree->nodes[previous].successor = id;
	}
	__builtin_prefetch(&tree->nodes[tree->nodes[id].successor], 1);
	__builtin_prefetch(&tree->nodes[tree->nodes[id].successor].calls, 1);
	return id;
}

static inline size_t rs_count_frames(const RsFunctionId *frames)
{
	size_t count = 0;

	while (frames[count])
		count++;
	return count;
}

/* Finds or adds frames, innermost first and up to a 0, under a node. Returns the innermost. */
static inline RsNodeId rs_tree_path(RsCallTree *tree, RsNodeId node, const RsFunctionId *frames)
{
	for (size_t count = rs_count_frames(frames); count--;)
		node = rs_tree_child(tree, node, frames[count]);
	return node;
}

/* Turns a root into a function's node under a new root, and returns the new root. */
RsNodeId rs_tree_name_root(RsCallTree *tree, RsNodeId root, RsFunctionId function);

/* Merges everything under a root into another node's children, and frees the root. */
void rs_tree_graft(RsCallTree *tree, RsNodeId root, RsNodeId into);

static inline void rs_node_add(RsNode *node, const RsNode *other)
{
	rs_accumulate(&node->total, other->total);
	node->calls += other->calls;
	node->partial_calls += other->partial_calls;
}

static inline RsNodeAway *rs_tree_away(RsCallTree *tree, RsNodeId node)
{
	RS_RESERVE(tree->away, tree->away_capacity, node + 1);
	return &tree->away[node];
}

/*
 * In a settled tree, adds the children's time away to their parents'. For the frames above
 * `interrupt_label`, everything that ran under it is interrupt time.
 */
void rs_tree_sum_parts(RsCallTree *tree, RsNodeId root, RsFunctionId interrupt_label);

/* A node's total, less its children's. */
int64_t rs_tree_self(const RsCallTree *tree, RsNodeId node);

/* What the nodes' weights are, before they are settled. */
typedef enum {
	RS_WEIGH_TOTALS, /* totals that include the children's */
	RS_WEIGH_OWN, /* totals that do not */
	RS_WEIGH_CALLS,
} RsWeighing;

/* Prepares a tree for output: drops empty nodes, completes the totals, and sorts by weight. */
void rs_tree_settle(RsCallTree *tree, RsNodeId root, const RsSymbols *symbols, RsWeighing weighing);
