// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/callgraph/tables.h"

#define NO_CALLS "Nothing is selected, or nothing reaches --min."

static const RsColumn function_columns[] = {
	{ "function", RS_COLUMN_TEXT, "Function", RS_KEEP },
	{ "module", RS_COLUMN_TEXT, "Module", RS_KEEP },
	{ "unit", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "event", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "self", RS_COLUMN_WEIGHT, "Self", RS_KEEP },
	{ NULL, RS_COLUMN_SHARE, "Share", RS_KEEP },
	{ "total", RS_COLUMN_WEIGHT, "Total", RS_KEEP },
	{ "calls", RS_COLUMN_COUNT, "Calls", RS_KEEP },
	{ "partial_calls", RS_COLUMN_COUNT, "Partial", RS_UNLESS_ZERO },
	{ "min_ns", RS_COLUMN_DURATION, "Min", RS_IF_WIDE },
	{ "max_ns", RS_COLUMN_DURATION, "Max", RS_IF_ROOM },
	{ "self_run_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "run_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "irq_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "runnable_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "sleep_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "blocked_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "unknown_ns", RS_COLUMN_DURATION, NULL, RS_UNLESS_ZERO },
};

/* One line cannot hold all of a traced function's columns, so text has these views of them too. */
typedef struct {
	const char *title, *ranked_by;
	const char *headings[9][2]; /* by column; the others are left out */
} FunctionView;

static const FunctionView split_view = {
	"Functions, by what they were doing",
	"total",
	{ { "function", "Function" },
	  { "total", "Total" },
	  { "run_ns", "Running" },
	  { "irq_ns", "In IRQs" },
	  { "runnable_ns", "Runnable" },
	  { "sleep_ns", "Asleep" },
	  { "blocked_ns", "Blocked" },
	  { "unknown_ns", "Unknown" } },
};

static const FunctionView hot_view = {
	"Functions, by their own time on a CPU",
	"self_run_ns",
	{ { "function", "Function" },
	  { "total", "Total" },
	  { "calls", "Calls" },
	  { "max_ns", "Max" },
	  { "self_run_ns", "Own time" } },
};

static const RsColumn tree_columns[] = {
	{ "id", RS_COLUMN_ID, NULL, RS_KEEP },
	{ "parent", RS_COLUMN_ID, NULL, RS_KEEP },
	{ "depth", RS_COLUMN_DEPTH, NULL, RS_KEEP },
	{ "unit", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "event", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "total", RS_COLUMN_WEIGHT, "Total", RS_KEEP },
	{ NULL, RS_COLUMN_SHARE, "Share", RS_KEEP },
	{ "self", RS_COLUMN_WEIGHT, "Self", RS_IF_WIDE },
	{ "pruned", RS_COLUMN_WEIGHT, NULL, RS_KEEP },
	{ "calls", RS_COLUMN_COUNT, "Calls", RS_KEEP },
	{ "partial_calls", RS_COLUMN_COUNT, "Partial", RS_IF_WIDE },
	{ "module", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "comm", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "function", RS_COLUMN_NODE, "Function", RS_KEEP },
	{ "runnable_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "sleep_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "blocked_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "irq_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "unknown_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "pruned_runnable_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "pruned_sleep_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "pruned_blocked_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "pruned_irq_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
	{ "pruned_unknown_ns", RS_COLUMN_DURATION, NULL, RS_KEEP },
};

static const RsColumn edge_columns[] = {
	{ "caller", RS_COLUMN_TEXT, "Caller", RS_KEEP },
	{ "callee", RS_COLUMN_TEXT, "Callee", RS_KEEP },
	{ "caller_module", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "callee_module", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "unit", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "event", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "total", RS_COLUMN_WEIGHT, "Total", RS_KEEP },
	{ "calls", RS_COLUMN_COUNT, "Calls", RS_KEEP },
	{ "partial_calls", RS_COLUMN_COUNT, "Partial", RS_UNLESS_ZERO },
};

const RsTable rs_functions_table = {
	.name = "functions",
	.title = "Functions",
	.when_empty = NO_CALLS,
	RS_COLUMNS(function_columns),
	.ranked_by = "self",
	.limit = RS_LIMIT_ALL,
};

const RsTable rs_tree_table = {
	.name = "tree",
	.title = "Call tree",
	.when_empty = NO_CALLS,
	RS_COLUMNS(tree_columns),
	.fixed_order = true,
};

const RsTable rs_edges_table = {
	.name = "edges",
	.title = "Callers and callees",
	.when_empty = "No selected function has a known caller or callee that reaches --min.",
	RS_COLUMNS(edge_columns),
	.ranked_by = "total",
	.limit = RS_LIMIT_ALL,
};

static const struct {
	const char *name, *remark;
} units[] = {
	[RS_UNIT_NS] = { "ns", "" },
	[RS_UNIT_CALLS] = { "calls", ", by number of calls" },
	[RS_UNIT_SAMPLES] = { "samples", ", by number of stacks" },
	[RS_UNIT_EVENTS] = { "events", "" },
	[RS_UNIT_BYTES] = { "bytes", ", by bytes allocated" },
};

static RsCell unit_cell(const RsProfileView *view)
{
	return rs_text(units[view->profile->unit].name);
}

static RsCell calls_cell(const RsProfileView *view, uint64_t calls)
{
	return rs_number_if(view->profile->has_calls, (int64_t)calls);
}

/* Where the weight is the number of calls, a person needs only one of the columns. */
static RsCell weight_cell(const RsProfileView *view, int64_t weight)
{
	return rs_number_if(view->profile->unit != RS_UNIT_CALLS || !view->profile->has_calls ||
				    !view->options->omits_redundant,
			    weight);
}

static int64_t root_total(const RsProfileView *view, RsNodeId root)
{
	return view->profile->tree.nodes[root].total;
}

static int64_t least_weight(const RsProfileView *view, double default_share)
{
	const RsCallgraphOptions *options = view->options;
	double share = options->has_min ? options->min_share : default_share;
	double least = share * (double)root_total(view, view->root);

	if (options->min_ns)
		return view->profile->unit == RS_UNIT_NS ? options->min_ns : 0;
	if (least >= (double)INT64_MAX)
		return INT64_MAX;
	return (int64_t)least + ((double)(int64_t)least < least);
}

static bool edge_is_in_focus(const RsProfileView *view, const RsEdge *edge)
{
	return !view->focus || view->focus[view->options->callers ? edge->callee : edge->caller];
}

/* The functions in focus, and their direct callers or callees. For g_free(). */
static bool *mark_neighbours(const RsProfileView *view)
{
	bool *marked = g_memdup2(view->focus, rs_symbols_end(view->symbols) * sizeof(bool));
	g_autoptr(GArray) edges = rs_profile_edges(view->profile, view->symbols);

	for (unsigned int i = 0; i < edges->len; i++) {
		const RsEdge *edge = &g_array_index(edges, RsEdge, i);

		if (edge_is_in_focus(view, edge))
			marked[edge->caller] = marked[edge->callee] = true;
	}
	return marked;
}

static bool has_parts(const RsProfile *profile)
{
	return profile->has_calls && profile->unit == RS_UNIT_NS;
}

static void emit_functions(const RsProfileView *view, RsSink *sink)
{
	const RsProfile *profile = view->profile;
	bool *shown = view->focus ? mark_neighbours(view) : NULL;
	/* Traced calls are nearly all the kernel's, and a person needs the room for their times. */
	bool with_modules = !view->options->omits_redundant ||
			    !(profile->has_calls || view->options->by_module);
	uint32_t end = MIN(profile->function_capacity, rs_symbols_end(view->symbols));
	int64_t least = least_weight(view, 0);

	for (RsFunctionId id = 1; id < end; id++) {
		const RsFunctionTotals *totals = &profile->functions[id];
		const RsFunction *function = rs_symbols_get(view->symbols, id);
		RsFunctionParts parts =
			id < profile->part_capacity ? profile->parts[id] : (RsFunctionParts){ 0 };
		bool timed = profile->unit == RS_UNIT_NS && totals->calls;
		bool split = has_parts(profile) && profile->knows_states;
		int64_t run = totals->total;

		if (!(totals->calls || totals->partial_calls || totals->total) ||
		    function->is_label || totals->total < least || (shown && !shown[id]))
			continue;
		for (size_t part = 0; part < RS_AWAYS; part++)
			run -= parts.in[part];
		RS_ROW(sink, rs_text(function->name),
		       rs_text(with_modules ? function->module : NULL), unit_cell(view),
		       rs_text(view->event), weight_cell(view, totals->self),
		       rs_share(totals->self, root_total(view, profile->root)),
		       weight_cell(view, totals->total), calls_cell(view, totals->calls),
		       calls_cell(view, totals->partial_calls), rs_number_if(timed, totals->min),
		       rs_number_if(timed, totals->max),
		       rs_number_if(split, totals->self - parts.away), rs_number_if(split, run),
		       rs_number_if(has_parts(profile), parts.in[RS_AWAY_IRQ]),
		       rs_number_if(split, parts.in[RS_AWAY_RUNNABLE]),
		       rs_number_if(split, parts.in[RS_AWAY_SLEEP]),
		       rs_number_if(split, parts.in[RS_AWAY_BLOCKED]),
		       rs_number_if(split, parts.in[RS_AWAY_UNKNOWN]));
	}
	g_free(shown);
}

static void emit_edges(const RsProfileView *view, RsSink *sink)
{
	g_autoptr(GArray) edges = rs_profile_edges(view->profile, view->symbols);
	int64_t least = least_weight(view, 0);

	for (unsigned int i = 0; i < edges->len; i++) {
		const RsEdge *edge = &g_array_index(edges, RsEdge, i);
		const RsFunction *caller = rs_symbols_get(view->symbols, edge->caller);
		const RsFunction *callee = rs_symbols_get(view->symbols, edge->callee);

		if (edge->total >= least && edge_is_in_focus(view, edge))
			RS_ROW(sink, rs_text(caller->name), rs_text(callee->name),
			       rs_text(caller->module), rs_text(callee->module), unit_cell(view),
			       rs_text(view->event), weight_cell(view, edge->total),
			       calls_cell(view, edge->calls),
			       calls_cell(view, edge->partial_calls));
	}
}

typedef struct {
	const RsProfileView *view;
	RsSink *sink;
	int64_t least;
	unsigned int deepest;
	int64_t rows;
	uint64_t left_out;
} TreeWalk;

static bool is_shown(const TreeWalk *walk, const RsNode *node, unsigned int depth)
{
	return node->total >= walk->least && depth <= walk->deepest;
}

static bool tree_has_parts(const RsProfileView *view)
{
	const RsProfile *profile = view->profile;

	return has_parts(profile) && profile->knows_states && view->root == profile->root;
}

static void add_away(const RsProfileView *view, RsNodeId id, RsNodeAway *sum)
{
	for (size_t i = 0; tree_has_parts(view) && i < RS_AWAYS; i++)
		rs_accumulate(&sum->in[i], view->profile->tree.away[id].in[i]);
}

#define AWAY_CELLS(known, away) \
	rs_number_if(known, (away).in[RS_AWAY_RUNNABLE]), \
		rs_number_if(known, (away).in[RS_AWAY_SLEEP]), \
		rs_number_if(known, (away).in[RS_AWAY_BLOCKED]), \
		rs_number_if(known, (away).in[RS_AWAY_IRQ]), \
		rs_number_if(known, (away).in[RS_AWAY_UNKNOWN])

static void emit_node(TreeWalk *walk, RsNodeId id, int64_t parent_row, unsigned int depth)
{
	static const RsFunction everything = { "[Everything]", NULL, true };
	const RsProfileView *view = walk->view;
	const RsNode *nodes = view->profile->tree.nodes, *node = &nodes[id];
	const RsFunction *function =
		depth ? rs_symbols_get(view->symbols, node->function) : &everything;
	bool counted = view->profile->has_calls && (node->calls || node->partial_calls);
	bool omits_redundant = view->options->omits_redundant;
	RsCell self = weight_cell(view, rs_tree_self(&view->profile->tree, id));
	bool is_task = depth && function->is_label &&
		       node->function != view->symbols->kernel_label &&
		       node->function != view->symbols->interrupt_label;
	char *bracketed = is_task ? g_strconcat("[", function->name, "]", NULL) : NULL;
	int64_t row = ++walk->rows, pruned = 0;
	RsNodeAway away = { 0 }, pruned_away = { 0 };

	add_away(view, id, &away);
	/* In an inverted tree all self weight is at the tasks, which tells a reader nothing. */
	self.known &= !(omits_redundant && (view->options->callers || view->options->inverted));
	RS_FOR_CHILDREN (child, &view->profile->tree, id) {
		if (!is_shown(walk, &nodes[child], depth + 1)) {
			rs_accumulate(&pruned, nodes[child].total);
			add_away(view, child, &pruned_away);
			walk->left_out++;
		}
	}
	RS_ROW(walk->sink, rs_number(row), rs_number_if(depth, parent_row), rs_number(depth),
	       unit_cell(view), rs_text(view->event), rs_number(node->total),
	       rs_share(node->total, root_total(view, view->root)), self, rs_number(pruned),
	       rs_number_if(counted, (int64_t)node->calls),
	       rs_number_if(counted && (node->partial_calls || !omits_redundant),
			    (int64_t)node->partial_calls),
	       rs_text(function->module), rs_text(is_task ? function->name : NULL),
	       rs_text(is_task ? bracketed : function->name),
	       AWAY_CELLS(tree_has_parts(view), away),
	       AWAY_CELLS(tree_has_parts(view), pruned_away));
	g_free(bracketed);
	for (RsNodeId child = node->first_child; child && !walk->sink->failed;
	     child = nodes[child].next_sibling)
		if (is_shown(walk, &nodes[child], depth + 1))
			emit_node(walk, child, row, depth + 1);
}

static uint64_t count_from(const RsCallTree *tree, RsNodeId id, int64_t least)
{
	uint64_t count = 1;

	for (RsNodeId child = tree->nodes[id].first_child;
	     child && tree->nodes[child].total >= least; child = tree->nodes[child].next_sibling)
		count += count_from(tree, child, least);
	return count;
}

static uint64_t emit_tree(const RsProfileView *view, RsSink *sink)
{
	unsigned int max_depth = view->options->max_depth;
	/* The first level is the task, or the function in focus, and does not count. */
	TreeWalk walk = { view,
			  sink,
			  least_weight(view, view->options->tree_share),
			  max_depth ? max_depth + 1 : UINT_MAX,
			  0,
			  0 };

	while (view->options->max_nodes && walk.least <= INT64_MAX / 2 &&
	       count_from(&view->profile->tree, view->root, walk.least) > view->options->max_nodes)
		walk.least += walk.least / 2 + 1;
	if (view->profile->tree.nodes[view->root].first_child)
		emit_node(&walk, view->root, 0, 0);
	return walk.left_out;
}

static void emit_function_view(const RsProfileView *view, const FunctionView *shape, RsSink *sink)
{
	RsColumn columns[G_N_ELEMENTS(function_columns)];
	RsTable shaped = rs_functions_table;

	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
		columns[i] =
			(RsColumn){ function_columns[i].name, function_columns[i].type, NULL,
				    function_columns[i].rank == RS_UNLESS_ZERO ? RS_UNLESS_ZERO :
										 RS_KEEP };
	for (size_t i = 0; shape->headings[i][0]; i++)
		columns[rs_table_find_column(&shaped, shape->headings[i][0])].heading =
			shape->headings[i][1];
	shaped.columns = columns;
	shaped.title = shape->title;
	shaped.ranked_by = shape->ranked_by;
	shaped.weighs_time = true;
	sink->begin(sink, &shaped);
	emit_functions(view, sink);
	sink->end(sink, 0);
}

void rs_profile_emit(const RsProfileView *view, const RsTable *table, RsSink *sink)
{
	const RsCallgraphOptions *options = view->options;
	g_autoptr(GString) title = g_string_new(table->title);
	RsTable shaped = *table;
	bool has_views = table == &rs_functions_table && options->parts != RS_PARTS_AS_COLUMNS &&
			 has_parts(view->profile);
	uint64_t left_out = 0;

	if (has_views && options->parts == RS_PARTS_ON_CPU_ONLY && view->profile->knows_states) {
		emit_function_view(view, &hot_view, sink);
		return;
	}
	shaped.weighs_time = view->profile->unit == RS_UNIT_NS;
	if (view->profile->unit == RS_UNIT_CALLS && view->profile->has_calls && shaped.ranked_by)
		shaped.ranked_by = "calls";
	if (table == &rs_tree_table && view->focus)
		g_string_printf(title, "%s of %s", options->callers ? "Callers" : "Callees",
				options->callers ? options->callers : options->callees);
	if (table == &rs_tree_table && options->inverted)
		g_string_append(title, ", inverted");
	g_string_append(title, units[view->profile->unit].remark);
	if (options->source == RS_STACKS_OFF_CPU)
		g_string_append(title, ", off CPU");
	if (view->event)
		g_string_append_printf(title, " (event: %s)", view->event);
	shaped.title = title->str;

	sink->begin(sink, &shaped);
	if (table == &rs_functions_table)
		emit_functions(view, sink);
	else if (table == &rs_edges_table)
		emit_edges(view, sink);
	else
		left_out = emit_tree(view, sink);
	sink->end(sink, left_out);
	if (has_views && options->parts == RS_PARTS_AS_TABLE)
		emit_function_view(view, &split_view, sink);
}
