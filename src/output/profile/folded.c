// SPDX-License-Identifier: GPL-2.0-or-later
/* A tree as folded stacks, "frame;frame;frame weight", which flame graph tools read. */
#include "base/digits.h"
#include "base/text.h"
#include "output/writer.h"

typedef struct {
	RsWriter writer;
	int depth, task, name, self, pruned; /* columns */
	GString *path;
	GArray *lengths; /* of the path, down to each depth */
} Folded;

static void begin(RsWriter *writer)
{
	Folded *folded = (Folded *)writer;

	folded->depth = rs_table_find_column(writer->table, "depth");
	folded->task = rs_table_find_column(writer->table, "comm");
	folded->name = rs_table_find_column(writer->table, "function");
	folded->self = rs_table_find_column(writer->table, "self");
	folded->pruned = rs_table_find_column(writer->table, "pruned");
	g_assert(!folded->path && (folded->depth | folded->task | folded->name | folded->self |
				   folded->pruned) >= 0);
	folded->path = rs_pool_string(writer->pool);
	folded->lengths = RS_POOL_ARRAY(writer->pool, size_t);
}

static void row(RsWriter *writer, const RsCell *cells)
{
	Folded *folded = (Folded *)writer;
	unsigned int depth = (unsigned int)cells[folded->depth].number;
	/* What was pruned stays with its parent, so that the weights still add up. */
	int64_t weight = cells[folded->self].number + cells[folded->pruned].number;
	GString *path = folded->path, *out = writer->out.text;
	size_t start;

	/* The root is no part of the other stacks. */
	g_array_set_size(folded->lengths, depth + 1);
	g_string_truncate(path, depth ? g_array_index(folded->lengths, size_t, depth - 1) : 0);
	if (depth > 1)
		g_string_append_c(path, ';');
	start = path->len;
	rs_append_escaped(path,
			  cells[cells[folded->task].known ? folded->task : folded->name].text);
	g_strdelimit(path->str + start, ";", ':');
	g_array_index(folded->lengths, size_t, depth) = depth ? path->len : 0;

	if (!weight)
		return;
	g_string_append_len(out, path->str, (gssize)path->len);
	g_string_append_c(out, ' ');
	rs_append_signed(out, weight);
	g_string_append_c(out, '\n');
}

const RsWriterClass rs_folded_writer = {
	.size = sizeof(Folded),
	.begin = begin,
	.row = row,
};
