// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/diff/call_trees.h"

#include "analysis/stacks/call_tree.h"
#include "base/fail.h"
#include "base/limits.h"
#include "base/nth_largest.h"

#define TEXT_MIN_SHARE 0.01
/* Labels come on top of a stack's own frames. A deeper row is in no tree that `batch` wrote. */
#define DEEPEST (4 * RS_MAX_DEPTH)

static const RsColumn columns[] = {
	{ "id", RS_COLUMN_ID, NULL, RS_KEEP },
	{ "parent", RS_COLUMN_ID, NULL, RS_KEEP },
	{ "depth", RS_COLUMN_DEPTH, NULL, RS_KEEP },
	{ "unit", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "event", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "before", RS_COLUMN_WEIGHT, "Before", RS_KEEP },
	{ "after", RS_COLUMN_WEIGHT, "After", RS_KEEP },
	{ "module", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "comm", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "function", RS_COLUMN_NODE, "Function", RS_KEEP },
};

const RsTable rs_tree_changes_table = {
	.name = "tree_changes",
	.title = "Call tree of a mean run",
	.when_empty = "There are no call trees to compare.",
	RS_COLUMNS(columns),
	.fixed_order = true,
};

typedef struct {
	int64_t of[RS_SIDES];
} Sums;

struct RsTreeChanges {
	char *unit, *event;
	int64_t runs[RS_SIDES];
	RsFunctions functions; /* the labels are tasks */
	RsCallTree tree;
	RsNodeId root;
	Sums *sums; /* over the runs, for each node */
	uint32_t capacity;
};

void rs_tree_changes_free(RsTreeChanges *changes)
{
	g_free(changes->unit);
	g_free(changes->event);
	rs_functions_clear(&changes->functions);
	rs_tree_clear(&changes->tree);
	g_free(changes->sums);
	g_free(changes);
}

static bool was_searched(RsDatabase *store)
{
	return rs_db_has_table(store, "tree") &&
	       rs_db_number(store, "SELECT 1 FROM runs WHERE name = 'tree'");
}

static int64_t count_answers(RsDatabase *store)
{
	return rs_db_number(store, "SELECT count(*) FROM runs WHERE name = 'tree' AND answered");
}

bool rs_store_has_no_stacks(RsDatabase *store)
{
	return was_searched(store) && !count_answers(store);
}

static bool check_side(RsDatabase *store, const char *name, GError **error)
{
	if (!was_searched(store))
		return rs_db_is_sound(store, error) &&
		       rs_fail(error, RS_ERROR_MISSING,
			       "%s lacks the table tree, which batch --run callgraph adds", name);
	return count_answers(store) ||
	       rs_fail(error, RS_ERROR_MISSING,
		       "%s has no calls or stacks, as from perf record -g or trace-cmd record -p "
		       "function_graph",
		       name);
}

/* A run in which a filter selected nothing has no rows, and counts whatever the unit. */
static int64_t count_runs(RsDatabase *store, const char *unit, const char *event)
{
	return count_answers(store) -
	       rs_db_number(store,
			    "SELECT count(DISTINCT trace) FROM tree WHERE depth = 0 AND "
			    "NOT (unit IS %Q AND event IS %Q)",
			    unit, event);
}

/* Weights of different events are never added: this takes the one with the most pairs of runs. */
static bool choose_weight(RsTreeChanges *changes, RsDatabase *const stores[RS_SIDES])
{
	bool has_rows = false;

	for (RsSide side = RS_BEFORE; side < RS_SIDES; side++) {
		g_autoptr(RsStatement) rows = rs_db_select(
			stores[side], "SELECT DISTINCT unit, event FROM tree WHERE depth = 0 AND "
				      "unit NOT NULL ORDER BY 1, 2");

		while (rs_db_next(stores[side], rows)) {
			const char *unit = rs_db_column(rows, 0), *event = rs_db_column(rows, 1);
			int64_t before = count_runs(stores[RS_BEFORE], unit, event);
			int64_t after = count_runs(stores[RS_AFTER], unit, event);

			has_rows = true;
			if (MIN(before, after) <= 0 ||
			    before * after <= changes->runs[RS_BEFORE] * changes->runs[RS_AFTER])
				continue;
			g_free(changes->unit);
			g_free(changes->event);
			changes->unit = g_strdup(unit);
			changes->event = g_strdup(event);
			changes->runs[RS_BEFORE] = before;
			changes->runs[RS_AFTER] = after;
		}
	}
	return changes->unit || !has_rows;
}

static void add_side(RsTreeChanges *changes, RsSide side, RsDatabase *store)
{
	g_autoptr(RsStatement) rows = rs_db_select(
		store,
		"SELECT depth, total, comm, coalesce(comm, function, ''), module FROM tree "
		"WHERE unit = %Q AND event IS %Q ORDER BY trace, rowid",
		changes->unit, changes->event);
	g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(RsNodeId));

	while (rs_db_next(store, rows)) {
		int64_t depth = sqlite3_column_int64(rows, 0);
		RsNodeId node = changes->root;

		if (depth < 0 || depth > path->len || depth > (int64_t)DEEPEST)
			continue;
		if (depth)
			node = rs_tree_child(
				&changes->tree, g_array_index(path, RsNodeId, depth - 1),
				rs_functions_add(&changes->functions, rs_db_column(rows, 3),
						 rs_db_column(rows, 4), rs_db_column(rows, 2)));
		g_array_set_size(path, (unsigned int)depth);
		g_array_append_val(path, node);
		RS_RESERVE(changes->sums, changes->capacity, node + 1);
		rs_accumulate(&changes->sums[node].of[side], MAX(sqlite3_column_int64(rows, 1), 0));
	}
}

static void note_left_out(const RsTreeChanges *changes, RsSide side, RsDatabase *store,
			  const char *name, RsHealth *health)
{
	int64_t count =
		rs_db_number(store, "SELECT count(*) FROM traces WHERE status != 'failed'") -
		changes->runs[side];

	if (changes->unit && count > 0)
		rs_health_add(
			health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU, count,
			"%s has traces without a call tree in %s%s%s, which are left out of it",
			name, changes->unit, changes->event ? " of " : "",
			changes->event ? changes->event : "");
}

RsTreeChanges *rs_tree_changes_new(RsDatabase *const stores[RS_SIDES],
				   const char *const names[RS_SIDES], RsHealth *health,
				   GError **error)
{
	g_autoptr(RsTreeChanges) changes = NULL;
	bool is_comparable;

	for (RsSide side = RS_BEFORE; side < RS_SIDES; side++)
		if (!check_side(stores[side], names[side], error))
			return NULL;
	changes = g_new0(RsTreeChanges, 1);
	rs_functions_init(&changes->functions);
	rs_tree_init(&changes->tree);
	changes->root = rs_tree_add_root(&changes->tree, 0);
	is_comparable = choose_weight(changes, stores);
	for (RsSide side = RS_BEFORE; side < RS_SIDES; side++) {
		add_side(changes, side, stores[side]);
		note_left_out(changes, side, stores[side], names[side], health);
		if (!rs_db_is_sound(stores[side], error))
			return NULL;
	}
	if (is_comparable)
		return g_steal_pointer(&changes);
	rs_set_error(error, RS_ERROR_MISSING,
		     "the two sides' call trees weigh different things; see --source and --event");
	return NULL;
}

/* The size on both sides together, so that a vanished node is kept just as a new one is. */
static double size_of(const RsTreeChanges *changes, RsNodeId node)
{
	const int64_t *sums = changes->sums[node].of;

	return (double)sums[RS_BEFORE] / (double)changes->runs[RS_BEFORE] +
	       (double)sums[RS_AFTER] / (double)changes->runs[RS_AFTER];
}

static const RsFunction *function_of(const RsTreeChanges *changes, RsNodeId node)
{
	return &g_array_index(changes->functions.items, RsFunction,
			      changes->tree.nodes[node].function);
}

static int largest_first(const void *a, const void *b, void *changes)
{
	RsNodeId first = *(const RsNodeId *)a, second = *(const RsNodeId *)b;
	double lead = size_of(changes, first) - size_of(changes, second);

	if (lead != 0)
		return lead > 0 ? -1 : 1;
	return strcmp(function_of(changes, first)->name, function_of(changes, second)->name);
}

/* A mean count of samples keeps its fraction, but a mean time is rounded to nanoseconds. */
static RsCell mean_cell(const RsTreeChanges *changes, RsNodeId node, RsSide side)
{
	int64_t sum = changes->sums[node].of[side], runs = changes->runs[side];

	if (sum % runs == 0 || g_str_equal(changes->unit, "ns"))
		return rs_number(sum / runs);
	return (RsCell){ .known = true,
			 .type = RS_COLUMN_REAL,
			 .fraction = (double)sum / (double)runs };
}

typedef struct {
	const RsTreeChanges *changes;
	RsSink *sink;
	double least;
	int64_t rows;
	uint64_t left_out;
} Walk;

static void emit_node(Walk *walk, RsNodeId node, int64_t parent_row, unsigned int depth)
{
	static const RsFunction everything = { "[Everything]", NULL, false };
	const RsTreeChanges *changes = walk->changes;
	const RsFunction *function = depth ? function_of(changes, node) : &everything;
	g_autofree char *task =
		function->is_label ? g_strconcat("[", function->name, "]", NULL) : NULL;
	g_autoptr(GArray) children = g_array_new(FALSE, FALSE, sizeof(RsNodeId));
	int64_t row = ++walk->rows;

	RS_ROW(walk->sink, rs_number(row), rs_number_if(depth, parent_row), rs_number(depth),
	       rs_text(changes->unit), rs_text(changes->event), mean_cell(changes, node, RS_BEFORE),
	       mean_cell(changes, node, RS_AFTER), rs_text(function->module),
	       rs_text(task ? function->name : NULL), rs_text(task ? task : function->name));
	RS_FOR_CHILDREN (child, &changes->tree, node) {
		if (size_of(changes, child) >= walk->least)
			g_array_append_val(children, child);
		else
			walk->left_out++;
	}
	g_array_sort_with_data(children, largest_first, (void *)changes);
	for (unsigned int i = 0; i < children->len && !walk->sink->failed; i++)
		emit_node(walk, g_array_index(children, RsNodeId, i), row, depth + 1);
}

static double least_size(const RsTreeChanges *changes, unsigned int max_nodes, bool for_people)
{
	g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(double));

	if (!max_nodes)
		return for_people ? TEXT_MIN_SHARE * size_of(changes, changes->root) : 0;
	for (RsNodeId node = changes->root; node < changes->tree.count; node++)
		g_array_append_vals(sizes, &(double){ size_of(changes, node) }, 1);
	return rs_cutoff(sizes, max_nodes);
}

void rs_tree_changes_emit(const RsTreeChanges *changes, unsigned int max_nodes, bool for_people,
			  RsSink *sink)
{
	RsTable table = rs_tree_changes_table;
	Walk walk = { .changes = changes, .sink = sink };

	table.weighs_time = changes && !g_strcmp0(changes->unit, "ns");
	sink->begin(sink, &table);
	if (changes && changes->sums) {
		walk.least = least_size(changes, max_nodes, for_people);
		emit_node(&walk, changes->root, 0, 0);
	}
	sink->end(sink, walk.left_out);
}
