// SPDX-License-Identifier: GPL-2.0-or-later
/* A tree as a graph of its heaviest functions, in Graphviz's language. */
#include <math.h>

#include "base/map.h"
#include "output/profile/caption.h"
#include "output/profile/tree_reader.h"
#include "output/writer.h"
#include "output/xml.h"

/* A larger graph is unreadable, and takes dot minutes to lay out. */
#define MOST_NODES 80
#define MOST_EDGES 200
/* Lighter nodes are clutter, and are drawn only to reach the minimum number of nodes. */
#define LEAST_SHARE 0.005
#define FEWEST_NODES 20
#define LONGEST_NAME 60
#define CAPTION_WIDTH 120

/* An edge of the graph, or a node if `caller` is 0. */
typedef struct {
	RsFunctionId caller, function;
	int64_t total, self, left_out;
	uint32_t times_on_path; /* only the outermost counts, so that recursion counts once */
	bool is_drawn;
} Part;

typedef struct {
	uint32_t node, edge; /* parts, or 0 */
	uint32_t nearest; /* this frame's node, or else its nearest caller's */
} Step;

typedef struct {
	RsWriter writer;
	RsStacks stacks;
	GArray *parts; /* from 1 */
	RsMap ids;
	GArray *path;
	int64_t whole;
} Dot;

static Part *part_at(const Dot *dot, uint32_t id)
{
	return &g_array_index(dot->parts, Part, id);
}

static void begin(RsWriter *writer)
{
	Dot *dot = (Dot *)writer;

	rs_stacks_init(&dot->stacks, writer);
	dot->parts = g_array_set_size(RS_POOL_ARRAY(writer->pool, Part), 1);
	dot->path = RS_POOL_ARRAY(writer->pool, Step);
	rs_pool_init_map(writer->pool, &dot->ids);
}

static uint64_t key_of(RsFunctionId caller, RsFunctionId function)
{
	return (uint64_t)caller << 32 | function;
}

static uint32_t enter(Dot *dot, RsFunctionId caller, RsFunctionId function)
{
	uint32_t id = rs_map_number(&dot->ids, key_of(caller, function));

	if (id == dot->parts->len)
		g_array_append_vals(dot->parts, &(Part){ .caller = caller, .function = function },
				    1);
	if (!part_at(dot, id)->times_on_path++)
		rs_accumulate(&part_at(dot, id)->total, dot->stacks.total);
	return id;
}

static void leave(const Dot *dot, uint32_t id)
{
	if (id)
		part_at(dot, id)->times_on_path--;
}

static void row(RsWriter *writer, const RsCell *cells)
{
	Dot *dot = (Dot *)writer;
	RsStacks *stacks = &dot->stacks;
	RsFunctionId function;
	Step step = { 0 };

	rs_stacks_take(stacks, cells);
	function = rs_stacks_id_at(stacks, stacks->depth);
	for (unsigned int depth = stacks->depth; depth < dot->path->len; depth++) {
		leave(dot, g_array_index(dot->path, Step, depth).node);
		leave(dot, g_array_index(dot->path, Step, depth).edge);
	}
	g_array_set_size(dot->path, stacks->depth);
	if (stacks->depth)
		step.nearest = g_array_index(dot->path, Step, stacks->depth - 1).nearest;
	else
		dot->whole = stacks->total;
	if (!rs_stacks_is_divider(stacks, function)) {
		if (step.nearest)
			step.edge = enter(dot, part_at(dot, step.nearest)->function, function);
		step.nearest = step.node = enter(dot, 0, function);
	}
	rs_accumulate(&part_at(dot, step.nearest)->self, stacks->own - stacks->pruned);
	rs_accumulate(&part_at(dot, step.nearest)->left_out, stacks->pruned);
	g_array_append_val(dot->path, step);
}

/* A line of a label. Graphviz reads entities there, as well as backslashes. */
static void append_line(GString *out, const char *text, size_t most)
{
	g_autoptr(GString) line = g_string_new(NULL);

	rs_append_xml_characters(line, text, most);
	g_string_replace(line, "\\", "\\\\", 0);
	g_string_replace(line, "\"", "\\\"", 0);
	g_string_replace(line, "&", "&amp;", 0);
	g_string_append(g_string_append(out, line->str), "\\n");
}

static double share_of(const Dot *dot, int64_t weight)
{
	return MIN((double)weight / (double)MAX(dot->whole, 1), 1);
}

static void append_share(const Dot *dot, const char *lead, int64_t weight)
{
	rs_stacks_append_share(&dot->stacks, g_string_append(dot->writer.out.text, lead),
			       (double)weight, (double)dot->whole);
}

/*
 * A node grows and darkens with its self weight. An inverted tree puts all weight on the outermost
 * callers, so it has no self weights to show.
 */
static void write_node(const Dot *dot, const Part *node)
{
	const RsFunction *function = rs_stacks_function(&dot->stacks, node->function);
	bool has_self = !dot->writer.style.tree_is_inverted;
	double heat = has_self ? sqrt(share_of(dot, node->self)) : 0;
	GString *out = dot->writer.out.text;

	g_string_append_printf(out, "  n%u [label=\"", node->function);
	append_line(out, function->name, LONGEST_NAME);
	if (function->module)
		append_line(out, function->module, LONGEST_NAME);
	if (has_self)
		append_share(dot, "self ", node->self);
	if (has_self && node->left_out)
		append_share(dot, "\\ncallees left out ", node->left_out);
	append_share(dot, has_self ? "\\ntotal " : "total ", node->total);
	g_string_append_c(out, '"');
	if (has_self)
		g_string_append_printf(out, ", self=%" G_GINT64_FORMAT, node->self);
	if (has_self && node->left_out)
		g_string_append_printf(out, ", left_out=%" G_GINT64_FORMAT, node->left_out);
	g_string_append_printf(
		out, ", total=%" G_GINT64_FORMAT ", fontsize=%d, fillcolor=\"#ff%02x%02x\"%s];\n",
		node->total, 10 + (int)(18 * heat), 250 - (int)(110 * heat),
		240 - (int)(210 * heat), function->is_label ? ", shape=ellipse" : "");
}

static void write_edge(const Dot *dot, const Part *edge)
{
	double share = share_of(dot, edge->total);
	bool is_inverted = dot->writer.style.tree_is_inverted;
	GString *out = dot->writer.out.text;

	g_string_append_printf(out, "  n%u -> n%u [label=\" ",
			       is_inverted ? edge->function : edge->caller,
			       is_inverted ? edge->caller : edge->function);
	rs_stacks_append_weight(&dot->stacks, out, (double)edge->total);
	g_string_append_printf(out, "\", total=%" G_GINT64_FORMAT ", weight=%d, penwidth=%d];\n",
			       edge->total, 1 + (int)(99 * share), 1 + (int)(5 * share));
}

/* Ties go to the node seen first, which is the caller. That keeps the graph connected. */
static int heaviest_first(const void *a, const void *b)
{
	const Part *first = *(Part *const *)a, *second = *(Part *const *)b;

	if (first->total != second->total)
		return first->total > second->total ? -1 : 1;
	return RS_COMPARE(first, second);
}

static bool is_drawn(const Dot *dot, RsFunctionId function)
{
	return part_at(dot, rs_map_find(&dot->ids, key_of(0, function)))->is_drawn;
}

typedef struct {
	unsigned int drawn, all;
} Count;

static void write_notices(RsWriter *writer)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	g_auto(GStrv) losses = rs_writer_losses(writer);

	if (writer->style.title)
		rs_caption_add(lines, writer->style.title, CAPTION_WIDTH);
	for (char **loss = losses; *loss; loss++)
		rs_caption_add(lines, *loss, CAPTION_WIDTH);
	if (rs_address_mask_remark(writer->mask))
		rs_caption_add(lines, rs_address_mask_remark(writer->mask), CAPTION_WIDTH);
	for (unsigned int i = 0; i < lines->len; i++)
		append_line(writer->out.text, lines->pdata[i], SIZE_MAX);
}

static void write_caption(Dot *dot, Count nodes, Count edges)
{
	GString *out = dot->writer.out.text;

	g_string_append(out, "  label=\"");
	write_notices(&dot->writer);
	if (dot->stacks.event)
		append_line(g_string_append(out, "Event: "), dot->stacks.event, LONGEST_NAME);
	if (nodes.all)
		rs_stacks_append_weight(&dot->stacks, g_string_append(out, "In all: "),
					(double)dot->whole);
	else
		g_string_append(out, "Nothing is selected");
	if (nodes.drawn < nodes.all || edges.drawn < edges.all)
		g_string_append_printf(
			out, "\\nOnly the heaviest are drawn: %u of %u nodes, %u of %u edges",
			nodes.drawn, nodes.all, edges.drawn, edges.all);
	g_string_append(out, "\\n \";\n");
}

static void end(RsWriter *writer, G_GNUC_UNUSED uint64_t rows_left_out)
{
	Dot *dot = (Dot *)writer;
	g_autoptr(GPtrArray) ranked = g_ptr_array_new();
	Count nodes = { 0 }, edges = { 0 };

	for (uint32_t id = 1; id < dot->parts->len; id++)
		if (part_at(dot, id)->total)
			g_ptr_array_add(ranked, part_at(dot, id));
	g_ptr_array_sort(ranked, heaviest_first);
	g_string_append(writer->out.text,
			"digraph calls {\n  graph [fontname=Helvetica, labelloc=t];\n"
			"  node [fontname=Helvetica, shape=box, style=filled, color=\"#59626f\"];\n"
			"  edge [fontname=Helvetica, fontsize=10, color=\"#59626f\"];\n");
	for (unsigned int i = 0; i < ranked->len; i++) {
		Part *node = ranked->pdata[i];

		if (node->caller)
			continue;
		nodes.all++;
		if (nodes.drawn >=
		    (share_of(dot, node->total) < LEAST_SHARE ? FEWEST_NODES : MOST_NODES))
			continue;
		node->is_drawn = true;
		nodes.drawn++;
		write_node(dot, node);
	}
	for (unsigned int i = 0; i < ranked->len; i++) {
		const Part *edge = ranked->pdata[i];

		if (!edge->caller)
			continue;
		edges.all++;
		if (edges.drawn < MOST_EDGES && is_drawn(dot, edge->caller) &&
		    is_drawn(dot, edge->function)) {
			edges.drawn++;
			write_edge(dot, edge);
		}
	}
	write_caption(dot, nodes, edges);
	g_string_append(writer->out.text, "}\n");
}

const RsWriterClass rs_dot_writer = {
	.size = sizeof(Dot),
	.hides_addresses = true,
	.begin = begin,
	.row = row,
	.end = end,
};
