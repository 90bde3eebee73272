// SPDX-License-Identifier: GPL-2.0-or-later
/* One table, with an object on each line. */
#include "output/table/json.h"
#include "output/writer.h"

static void row(RsWriter *writer, const RsCell *cells)
{
	rs_append_json_row(writer->out.text, writer->table, cells);
	g_string_append_c(writer->out.text, '\n');
}

const RsWriterClass rs_json_lines_writer = {
	.size = sizeof(RsWriter),
	.row = row,
};
