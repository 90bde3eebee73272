// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/profile.h"

void rs_profile_init(RsProfile *profile)
{
	*profile = (RsProfile){ 0 };
	rs_tree_init(&profile->tree);
}

void rs_profile_clear(RsProfile *profile)
{
	rs_tree_clear(&profile->tree);
	g_free(profile->task_roots);
	g_free(profile->functions);
}

RsNodeId rs_profile_task_root(RsProfile *profile, RsTaskId task)
{
	RS_RESERVE(profile->task_roots, profile->task_capacity, task + 1);
	if (G_UNLIKELY(!profile->task_roots[task]))
		profile->task_roots[task] = rs_tree_add_root(&profile->tree, 0);
	return profile->task_roots[task];
}

static RsFunctionId label_task(const RsTasks *tasks, RsTaskId task, RsSymbols *symbols)
{
	const char *name = rs_task_name(tasks, task);
	char fallback[32];

	if (name && *name)
		return rs_symbols_label(symbols, name);
	g_snprintf(fallback, sizeof(fallback), "[tid %d]", tasks->items[task].tid);
	return rs_symbols_label(symbols, task ? fallback : "[unknown task]");
}

static void add_up_functions(RsProfile *profile, RsNodeId id)
{
	const RsCallTree *tree = &profile->tree;

	RS_FOR_CHILDREN (child, tree, id) {
		const RsNode *node = &tree->nodes[child];
		RsFunctionTotals *totals = rs_profile_function(profile, node->function);
		int64_t self = node->total - rs_tree_children_total(tree, child);

		totals->calls += node->calls;
		totals->partial_calls += node->partial_calls;
		totals->self += self;
		if (profile->unit == RS_UNIT_CALLS)
			totals->total += self;
		else if (!node->recursive)
			totals->total += node->total;
		add_up_functions(profile, child);
	}
}

void rs_profile_finish(RsProfile *profile, RsProfileUnit unit, const RsTasks *tasks,
		       RsSymbols *symbols)
{
	RsCallTree *tree = &profile->tree;

	profile->unit = unit;
	profile->root = rs_tree_add_root(tree, 0);
	for (RsTaskId task = 0; task < profile->task_capacity; task++)
		if (profile->task_roots[task])
			rs_tree_graft(tree, profile->task_roots[task],
				      rs_tree_child(tree, profile->root,
						    label_task(tasks, task, symbols)));
	rs_tree_settle(tree, profile->root, symbols, unit == RS_UNIT_CALLS);
	if (unit == RS_UNIT_NS)
		return;

	g_clear_pointer(&profile->functions, g_free);
	profile->function_capacity = 0;
	RS_FOR_CHILDREN (task, tree, profile->root)
		add_up_functions(profile, task);
}

static RsNodeId add_like(RsCallTree *tree, RsNodeId parent, RsFunctionId function, RsNodeId model)
{
	RsNodeId id = rs_tree_child(tree, parent, function);

	rs_node_add(&tree->nodes[id], &tree->nodes[model]);
	return id;
}

static void add_callees(RsProfile *profile, RsNodeId id, RsNodeId into)
{
	RsCallTree *tree = &profile->tree;
	RsNodeId copy = add_like(tree, into, tree->nodes[id].function, id);

	RS_FOR_CHILDREN (child, tree, id)
		add_callees(profile, child, copy);
}

static void add_callers(RsProfile *profile, RsNodeId id, RsNodeId into)
{
	RsCallTree *tree = &profile->tree;

	for (RsNodeId above = id; above != profile->root; above = tree->nodes[above].parent)
		into = add_like(tree, into, tree->nodes[above].function, id);
}

typedef void AddFunc(RsProfile *profile, RsNodeId id, RsNodeId into);

/* Only the outermost call counts, so that recursion does not add its time again. */
static void add_focused(RsProfile *profile, RsNodeId id, const bool *focus, AddFunc *add,
			RsNodeId into)
{
	RS_FOR_CHILDREN (child, &profile->tree, id) {
		if (focus[profile->tree.nodes[child].function])
			add(profile, child, into);
		else
			add_focused(profile, child, focus, add, into);
	}
}

static RsNodeId build_focused(RsProfile *profile, const bool *focus, AddFunc *add,
			      const RsSymbols *symbols)
{
	RsNodeId root = rs_tree_add_root(&profile->tree, 0);

	RS_FOR_CHILDREN (task, &profile->tree, profile->root)
		add_focused(profile, task, focus, add, root);
	rs_tree_settle(&profile->tree, root, symbols, false);
	return root;
}

RsNodeId rs_profile_callees(RsProfile *profile, const bool *focus, const RsSymbols *symbols)
{
	return build_focused(profile, focus, add_callees, symbols);
}

RsNodeId rs_profile_callers(RsProfile *profile, const bool *focus, const RsSymbols *symbols)
{
	return build_focused(profile, focus, add_callers, symbols);
}

static void add_edges(const RsProfile *profile, RsNodeId id, RsMap *indexes, GArray *edges)
{
	const RsCallTree *tree = &profile->tree;
	RsFunctionId caller = tree->nodes[id].function;

	RS_FOR_CHILDREN (child, tree, id) {
		const RsNode *node = &tree->nodes[child];
		uint64_t key = (uint64_t)caller << 32 | node->function;
		uint32_t number = rs_map_find(indexes, key);
		RsEdge *edge;

		if (!number) {
			number = g_array_set_size(edges, edges->len + 1)->len;
			rs_map_add(indexes, key, number);
		}
		edge = &g_array_index(edges, RsEdge, number - 1);
		edge->caller = caller;
		edge->callee = node->function;
		edge->calls += node->calls;
		edge->partial_calls += node->partial_calls;
		if (profile->unit == RS_UNIT_CALLS)
			edge->total += (int64_t)node->calls;
		else if (!edge->open)
			rs_accumulate(&edge->total, node->total);
		edge->open++;
		add_edges(profile, child, indexes, edges);
		g_array_index(edges, RsEdge, number - 1).open--;
	}
}

GArray *rs_profile_edges(const RsProfile *profile)
{
	GArray *edges = g_array_new(FALSE, TRUE, sizeof(RsEdge));
	RsMap indexes;

	rs_map_init(&indexes);
	RS_FOR_CHILDREN (task, &profile->tree, profile->root)
		RS_FOR_CHILDREN (outermost, &profile->tree, task)
			add_edges(profile, outermost, &indexes, edges);
	rs_map_clear(&indexes);
	return edges;
}
