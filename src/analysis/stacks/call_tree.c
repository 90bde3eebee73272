// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/stacks/call_tree.h"

#define FIRST_BUCKETS 256
#define BUCKETS_PER_NODE 2

void rs_tree_init(RsCallTree *tree)
{
	*tree = (RsCallTree){ .count = 1,
			      .buckets = g_new0(RsNodeId, FIRST_BUCKETS),
			      .mask = FIRST_BUCKETS - 1 };
	RS_RESERVE(tree->nodes, tree->capacity, 1);
}

void rs_tree_clear(RsCallTree *tree)
{
	g_clear_pointer(&tree->nodes, g_free);
	g_clear_pointer(&tree->buckets, g_free);
	g_clear_pointer(&tree->away, g_free);
}

static RsNodeId *bucket_of(const RsCallTree *tree, const RsNode *node)
{
	return rs_tree_bucket(tree, node->parent, node->function, node->is_far);
}

static void hash_node(RsCallTree *tree, RsNodeId id)
{
	RsNodeId *bucket = bucket_of(tree, &tree->nodes[id]);

	tree->nodes[id].next_in_bucket = *bucket;
	*bucket = id;
}

static void grow_buckets(RsCallTree *tree)
{
	size_t size;

	g_free(tree->buckets);
	tree->mask = 2 * tree->mask + 1;
	size = ((size_t)tree->mask + 1) * sizeof(RsNodeId);
	tree->buckets = memset(rs_alloc_large(size), 0, size);
	for (RsNodeId id = 1; id < tree->count; id++)
		if (tree->nodes[id].function)
			hash_node(tree, id);
}

RsNodeId rs_tree_add_root(RsCallTree *tree, RsNodeId above)
{
	RsNodeId id = tree->free_nodes;

	if (id) {
		tree->free_nodes = tree->nodes[id].next_sibling;
	} else {
		if (tree->count > tree->mask / BUCKETS_PER_NODE)
			grow_buckets(tree);
		RS_RESERVE(tree->nodes, tree->capacity, tree->count + 1);
		id = tree->count++;
	}
	tree->nodes[id] = (RsNode){ .parent = above };
	return id;
}

static void attach(RsCallTree *tree, RsNodeId id, RsNodeId parent, RsFunctionId function)
{
	RsNode *node = &tree->nodes[id];

	node->parent = parent;
	node->function = function;
	node->next_sibling = tree->nodes[parent].first_child;
	tree->nodes[parent].first_child = id;
	tree->nodes[parent].n_attached += tree->nodes[parent].n_attached <= RS_NEAR_CHILDREN;
	node->is_far = tree->nodes[parent].n_attached > RS_NEAR_CHILDREN;
	for (RsNodeId above = parent; above && !node->recursive; above = tree->nodes[above].parent)
		node->recursive = tree->nodes[above].function == function;
	hash_node(tree, id);
}

RsNodeId rs_tree_add_child(RsCallTree *tree, RsNodeId parent, RsFunctionId function)
{
	RsNodeId id = rs_tree_add_root(tree, 0);

	attach(tree, id, parent, function);
	return id;
}

static void mark_recursion(RsCallTree *tree, RsNodeId id, RsFunctionId function)
{
	RS_FOR_CHILDREN (child, tree, id) {
		tree->nodes[child].recursive |= tree->nodes[child].function == function;
		mark_recursion(tree, child, function);
	}
}

RsNodeId rs_tree_name_root(RsCallTree *tree, RsNodeId root, RsFunctionId function)
{
	RsNodeId new_root = rs_tree_add_root(tree, tree->nodes[root].parent);

	attach(tree, root, new_root, function);
	mark_recursion(tree, root, function);
	return new_root;
}

static void unhash_node(RsCallTree *tree, RsNodeId id)
{
	const RsNode *node = &tree->nodes[id];
	RsNodeId *link = bucket_of(tree, node);

	while (*link != id)
		link = &tree->nodes[*link].next_in_bucket;
	*link = node->next_in_bucket;
}

static void add_away(RsCallTree *tree, RsNodeId from, RsNodeId into)
{
	RsNodeAway *sum = rs_tree_away(tree, into);

	for (size_t i = 0; i < RS_AWAYS; i++)
		rs_accumulate(&sum->in[i], tree->away[from].in[i]);
}

void rs_tree_graft(RsCallTree *tree, RsNodeId root, RsNodeId into)
{
	for (RsNodeId child = tree->nodes[root].first_child, next; child; child = next) {
		RsFunctionId function = tree->nodes[child].function;
		RsNodeId twin = rs_tree_find(tree, into, function);

		next = tree->nodes[child].next_sibling;
		unhash_node(tree, child);
		if (twin) {
			rs_node_add(&tree->nodes[twin], &tree->nodes[child]);
			rs_tree_graft(tree, child, twin);
		} else {
			attach(tree, child, into, function);
		}
	}
	if (root < tree->away_capacity) {
		add_away(tree, root, into);
		tree->away[root] = (RsNodeAway){ 0 };
	}
	tree->nodes[root] = (RsNode){ .next_sibling = tree->free_nodes };
	tree->free_nodes = root;
}

static int64_t children_total(const RsCallTree *tree, RsNodeId node)
{
	int64_t sum = 0;

	RS_FOR_CHILDREN (child, tree, node)
		rs_accumulate(&sum, tree->nodes[child].total);
	return sum;
}

int64_t rs_tree_self(const RsCallTree *tree, RsNodeId node)
{
	return tree->nodes[node].total - children_total(tree, node);
}

void rs_tree_sum_parts(RsCallTree *tree, RsNodeId root, RsFunctionId interrupt_label)
{
	RsNodeAway *own = rs_tree_away(tree, root);
	int64_t left = rs_tree_self(tree, root);

	/* A partial call may have slept beyond the time that it is known to have lasted. */
	for (size_t i = 0; i < RS_AWAYS; i++) {
		own->in[i] = MIN(own->in[i], left);
		left -= own->in[i];
	}
	RS_FOR_CHILDREN (child, tree, root) {
		rs_tree_sum_parts(tree, child, interrupt_label);
		add_away(tree, child, root);
	}
	if (tree->nodes[root].function == interrupt_label) {
		int64_t *sums = tree->away[root].in;

		sums[RS_AWAY_IRQ] = tree->nodes[root].total - sums[RS_AWAY_RUNNABLE] -
				    sums[RS_AWAY_SLEEP] - sums[RS_AWAY_BLOCKED] -
				    sums[RS_AWAY_UNKNOWN];
	}
}

typedef struct {
	RsNode *nodes;
	const RsCallTree *tree;
	const RsSymbols *symbols;
	RsWeighing weighing;
	GArray *siblings;
} Settling;

static int lightest_first(const void *a, const void *b, void *data)
{
	const Settling *settling = data;
	const RsNode *first = &settling->nodes[*(const RsNodeId *)a];
	const RsNode *second = &settling->nodes[*(const RsNodeId *)b];

	if (first->total != second->total)
		return first->total < second->total ? -1 : 1;
	return strcmp(rs_symbols_get(settling->symbols, second->function)->name,
		      rs_symbols_get(settling->symbols, first->function)->name);
}

static void settle(Settling *settling, RsNodeId id)
{
	RsNode *nodes = settling->nodes, *node = &nodes[id];
	GArray *siblings = settling->siblings;
	int64_t below;

	RS_FOR_CHILDREN (child, settling->tree, id)
		settle(settling, child);

	g_array_set_size(siblings, 0);
	RS_FOR_CHILDREN (child, settling->tree, id)
		if (nodes[child].total || nodes[child].calls || nodes[child].partial_calls ||
		    nodes[child].first_child)
			g_array_append_val(siblings, child);
	g_array_sort_with_data(siblings, lightest_first, settling);
	node->first_child = 0;
	for (unsigned int i = 0; i < siblings->len; i++) {
		nodes[g_array_index(siblings, RsNodeId, i)].next_sibling = node->first_child;
		node->first_child = g_array_index(siblings, RsNodeId, i);
	}

	below = children_total(settling->tree, id);
	if (settling->weighing == RS_WEIGH_CALLS)
		node->total = (int64_t)node->calls;
	if (settling->weighing == RS_WEIGH_TOTALS)
		node->total = MAX(node->total, below);
	else
		rs_accumulate(&node->total, below);
}

void rs_tree_settle(RsCallTree *tree, RsNodeId root, const RsSymbols *symbols, RsWeighing weighing)
{
	g_autoptr(GArray) siblings = g_array_new(FALSE, FALSE, sizeof(RsNodeId));
	Settling settling = { tree->nodes, tree, symbols, weighing, siblings };

	settle(&settling, root);
}
