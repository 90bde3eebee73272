// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/callgraph/profile.h"

void rs_profile_init(RsProfile *profile, RsPool *pool)
{
	*profile = (RsProfile){ 0 };
	rs_tree_init(RS_POOL_ADD(pool, &profile->tree, rs_tree_clear));
	rs_pool_add_growing(pool, &profile->task_roots);
	rs_pool_add_growing(pool, &profile->functions);
	rs_pool_add_growing(pool, &profile->parts);
}

RsNodeId rs_profile_task_root(RsProfile *profile, RsTaskId task)
{
	RS_RESERVE(profile->task_roots, profile->task_capacity, task + 1);
	if (G_UNLIKELY(!profile->task_roots[task]))
		profile->task_roots[task] = rs_tree_add_root(&profile->tree, 0);
	return profile->task_roots[task];
}

/* A thread whose name was never recorded goes by its process's. */
static RsFunctionId label_task(const RsTasks *tasks, RsTaskId task, const RsMap *by_tid,
			       RsSymbols *symbols)
{
	const char *name =
		rs_task_name(tasks, tasks->items[task].name ?
					    task :
					    rs_map_find(by_tid, (uint64_t)tasks->items[task].pid));
	char fallback[32];

	if (name && *name)
		return rs_symbols_label(symbols, name);
	g_snprintf(fallback, sizeof(fallback), "tid %d", tasks->items[task].tid);
	return rs_symbols_label(symbols, task ? fallback : "unknown task");
}

static void add_up_functions(RsProfile *profile, RsNodeId id)
{
	const RsCallTree *tree = &profile->tree;

	RS_FOR_CHILDREN (child, tree, id) {
		const RsNode *node = &tree->nodes[child];
		RsFunctionTotals *totals = rs_profile_function(profile, node->function);
		int64_t self = rs_tree_self(tree, child);

		totals->calls += node->calls;
		totals->partial_calls += node->partial_calls;
		rs_accumulate(&totals->self, self);
		if (profile->unit == RS_UNIT_CALLS && profile->has_calls)
			totals->total += self;
		else if (!node->recursive)
			rs_accumulate(&totals->total, node->total);
		add_up_functions(profile, child);
	}
}

static void add_up_all_functions(RsProfile *profile)
{
	g_clear_pointer(&profile->functions, g_free);
	profile->function_capacity = 0;
	RS_FOR_CHILDREN (task, &profile->tree, profile->root)
		add_up_functions(profile, task);
}

void rs_profile_finish(RsProfile *profile, const RsTasks *tasks, RsSymbols *symbols)
{
	RsCallTree *tree = &profile->tree;
	RsWeighing weighing = profile->has_calls ? RS_WEIGH_TOTALS : RS_WEIGH_OWN;
	RsMap by_tid;

	rs_map_init(&by_tid);
	for (RsTaskId task = tasks->count; task-- > 1;)
		if (!rs_map_find(&by_tid, (uint64_t)tasks->items[task].tid))
			rs_map_add(&by_tid, (uint64_t)tasks->items[task].tid, task);
	profile->root = rs_tree_add_root(tree, 0);
	for (RsTaskId task = 0; task < profile->task_capacity; task++)
		if (profile->task_roots[task])
			rs_tree_graft(tree, profile->task_roots[task],
				      rs_tree_child(tree, profile->root,
						    label_task(tasks, task, &by_tid, symbols)));
	rs_map_clear(&by_tid);
	if (profile->unit == RS_UNIT_CALLS)
		weighing = RS_WEIGH_CALLS;
	rs_tree_settle(tree, profile->root, symbols, weighing);
	if (weighing != RS_WEIGH_TOTALS)
		add_up_all_functions(profile);
	else if (profile->knows_states)
		rs_tree_sum_parts(tree, profile->root, symbols->interrupt_label);
}

static RsFunctionId module_of(RsSymbols *symbols, RsFunctionId id)
{
	const RsFunction *function = rs_symbols_get(symbols, id);
	const char *module = function->module;

	return rs_functions_add(&symbols->functions, module ? module : "[unknown]", module, false);
}

static void add_by_module(RsProfile *profile, RsSymbols *symbols, RsNodeId id, RsNodeId into)
{
	RsCallTree *tree = &profile->tree;

	rs_accumulate(&tree->nodes[into].total, rs_tree_self(tree, id));
	RS_FOR_CHILDREN (child, tree, id) {
		RsFunctionId function = tree->nodes[child].function;

		/* The label would stand next to the module of the same name. */
		if (function == symbols->kernel_label)
			function = tree->nodes[into].function;
		else if (id != profile->root && function != symbols->interrupt_label)
			function = module_of(symbols, function);
		add_by_module(profile, symbols, child,
			      function == tree->nodes[into].function ?
				      into :
				      rs_tree_child(tree, into, function));
	}
}

void rs_profile_group_by_module(RsProfile *profile, RsSymbols *symbols)
{
	RsNodeId root = rs_tree_add_root(&profile->tree, 0);

	add_by_module(profile, symbols, profile->root, root);
	rs_tree_settle(&profile->tree, root, symbols, RS_WEIGH_OWN);
	profile->root = root;
	profile->has_calls = false;
	add_up_all_functions(profile);
}

static void add_inverted(RsProfile *profile, RsNodeId id, RsNodeId root)
{
	RsCallTree *tree = &profile->tree;
	int64_t self = rs_tree_self(tree, id);
	RsNodeId into = root;

	for (RsNodeId above = id; self && above != profile->root; above = tree->nodes[above].parent)
		into = rs_tree_child(tree, into, tree->nodes[above].function);
	rs_accumulate(&tree->nodes[into].total, self);
	RS_FOR_CHILDREN (child, tree, id)
		add_inverted(profile, child, root);
}

RsNodeId rs_profile_inverted(RsProfile *profile, const RsSymbols *symbols)
{
	RsNodeId root = rs_tree_add_root(&profile->tree, 0);

	add_inverted(profile, profile->root, root);
	rs_tree_settle(&profile->tree, root, symbols, RS_WEIGH_OWN);
	return root;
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

RsNodeId rs_profile_focused(RsProfile *profile, const bool *focus, bool of_callers,
			    const RsSymbols *symbols)
{
	RsNodeId root = rs_tree_add_root(&profile->tree, 0);

	RS_FOR_CHILDREN (task, &profile->tree, profile->root)
		add_focused(profile, task, focus, of_callers ? add_callers : add_callees, root);
	rs_tree_settle(&profile->tree, root, symbols, RS_WEIGH_TOTALS);
	return root;
}

typedef struct {
	const RsProfile *profile;
	const RsSymbols *symbols;
	RsMap indexes;
	GArray *edges;
} EdgeWalk;

/*
 * Labels are passed over, so that a system call has its user-space caller. The label of interrupts
 * stays, because no function calls those.
 */
static void add_edges(EdgeWalk *walk, RsNodeId id, RsFunctionId caller)
{
	const RsProfile *profile = walk->profile;
	const RsCallTree *tree = &profile->tree;
	GArray *edges = walk->edges;

	RS_FOR_CHILDREN (child, tree, id) {
		const RsNode *node = &tree->nodes[child];
		uint64_t key = (uint64_t)caller << 32 | node->function;
		uint32_t number;
		bool is_label = rs_symbols_get(walk->symbols, node->function)->is_label &&
				node->function != walk->symbols->interrupt_label;
		RsEdge *edge;

		if (is_label || !caller) {
			add_edges(walk, child, is_label ? caller : node->function);
			continue;
		}

		number = rs_map_number(&walk->indexes, key);
		g_array_set_size(edges, walk->indexes.count);
		edge = &g_array_index(edges, RsEdge, number - 1);
		edge->caller = caller;
		edge->callee = node->function;
		edge->calls += node->calls;
		edge->partial_calls += node->partial_calls;
		if (profile->unit == RS_UNIT_CALLS && profile->has_calls)
			edge->total += (int64_t)node->calls;
		else if (!edge->open)
			rs_accumulate(&edge->total, node->total);
		edge->open++;
		add_edges(walk, child, node->function);
		g_array_index(edges, RsEdge, number - 1).open--;
	}
}

GArray *rs_profile_edges(const RsProfile *profile, const RsSymbols *symbols)
{
	EdgeWalk walk = { profile, symbols, { 0 }, g_array_new(FALSE, TRUE, sizeof(RsEdge)) };

	rs_map_init(&walk.indexes);
	add_edges(&walk, profile->root, 0);
	rs_map_clear(&walk.indexes);
	return walk.edges;
}
