// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/table/json.h"

#include "base/json_text.h"
#include "output/writer.h"

#define OPENING "{\"schema\": 1, \"tables\": {"

void rs_append_json_row(GString *out, const RsTable *table, const RsCell *cells)
{
	size_t start = g_string_append_c(out, '{')->len;

	for (size_t i = 0; i < table->n_columns; i++) {
		const RsColumn *column = &table->columns[i];
		RsColumnType type = rs_cell_type(column, &cells[i]);

		if (!column->name)
			continue;
		if (out->len > start)
			g_string_append_len(out, ", ", 2);
		rs_append_json_text(out, column->name);
		g_string_append_len(out, ": ", 2);
		if (!cells[i].known)
			g_string_append(out, "null");
		else if (type == RS_COLUMN_JSON)
			g_string_append(out, cells[i].text);
		else if (type >= RS_COLUMN_TEXT)
			rs_append_json_text(out, cells[i].text);
		else
			rs_append_scalar(out, type, &cells[i]);
	}
	g_string_append_c(out, '}');
}

static void begin(RsWriter *writer)
{
	g_string_append_printf(writer->out.text, "%s\n\"%s\": [", writer->tables ? "," : OPENING,
			       writer->table->name);
}

static void row(RsWriter *writer, const RsCell *cells)
{
	g_string_append(writer->out.text, writer->rows ? ",\n" : "\n");
	rs_append_json_row(writer->out.text, writer->table, cells);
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
	.size = sizeof(RsWriter),
	.begin = begin,
	.row = row,
	.end = end,
	.finish = finish,
};
