// SPDX-License-Identifier: GPL-2.0-or-later
/* JSON, and JSON Lines, which has one table with an object on each line. */
#include "base/digits.h"
#include "base/json_text.h"
#include "output/writer.h"

#define OPENING "{\"schema\": 1, \"tables\": {"

typedef struct {
	RsWriter writer;
	GString *keys; /* for each named column, all that comes before its value */
	size_t key_ends[RS_MAX_COLUMNS];
} Json;

static void spell_keys(RsWriter *writer)
{
	Json *json = (Json *)writer;
	GString *keys = json->keys = rs_pool_string(writer->pool);

	for (size_t i = 0; i < writer->table->n_columns; i++) {
		const char *name = writer->table->columns[i].name;

		if (name) {
			rs_append_json_text(g_string_append(keys, keys->len ? ", " : ""), name);
			g_string_append(keys, ": ");
		}
		json->key_ends[i] = keys->len;
	}
}

static void append_object(const RsWriter *writer, const RsCell *cells)
{
	const Json *json = (const Json *)writer;
	const RsColumn *columns = writer->table->columns;
	GString *out = g_string_append_c(writer->out.text, '{');

	for (size_t i = 0, start = 0; i < writer->table->n_columns; start = json->key_ends[i++]) {
		if (!columns[i].name)
			continue;
		rs_append_bytes(out, json->keys->str + start, json->key_ends[i] - start);
		rs_append_json_value(out, rs_cell_type(&columns[i], &cells[i]), &cells[i]);
	}
	g_string_append_c(out, '}');
}

static void begin(RsWriter *writer)
{
	spell_keys(writer);
	g_string_append_printf(writer->out.text, "%s\n\"%s\": [", writer->tables ? "," : OPENING,
			       writer->table->name);
}

static void row(RsWriter *writer, const RsCell *cells)
{
	rs_append_string(writer->out.text, writer->rows ? ",\n" : "\n");
	append_object(writer, cells);
}

static void end(RsWriter *writer, G_GNUC_UNUSED uint64_t rows_left_out)
{
	g_string_append(writer->out.text, writer->rows ? "\n]" : "]");
}

static void finish(RsWriter *writer)
{
	g_string_append(writer->out.text, writer->tables ? "\n}}\n" : OPENING "}}\n");
}

const RsWriterClass rs_json_writer = {
	.size = sizeof(Json),
	.begin = begin,
	.row = row,
	.end = end,
	.finish = finish,
};

static void line(RsWriter *writer, const RsCell *cells)
{
	append_object(writer, cells);
	g_string_append_c(writer->out.text, '\n');
}

const RsWriterClass rs_json_lines_writer = {
	.size = sizeof(Json),
	.begin = spell_keys,
	.row = line,
};
