// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/writer.h"

#include "output/losses.h"

static void begin_table(RsSink *sink, const RsTable *table)
{
	RsWriter *writer = (RsWriter *)sink;

	writer->table = table;
	writer->rows = 0;
	if (writer->class->begin)
		writer->class->begin(writer);
	writer->tables++;
}

static void write_row(RsSink *sink, const RsCell *cells)
{
	RsWriter *writer = (RsWriter *)sink;

	if (writer->mask)
		cells = rs_address_mask_row(writer->mask, writer->table, cells);
	writer->class->row(writer, cells);
	writer->rows++;
	sink->failed = !rs_out_drain(&writer->out);
}

static void end_table(RsSink *sink, uint64_t rows_left_out)
{
	RsWriter *writer = (RsWriter *)sink;

	if (writer->class->end)
		writer->class->end(writer, rows_left_out);
	writer->table = NULL;
}

char **rs_writer_losses(RsWriter *writer)
{
	char **lines = rs_describe_losses(writer->style.health);

	for (char **line = lines; writer->mask && *line; line++) {
		g_autofree char *plain = *line;

		*line = rs_address_mask_text(writer->mask, plain);
	}
	return lines;
}

RsWriter *rs_writer_new(RsFormat format, const RsStyle *style, int fd)
{
	static const RsWriterClass *const classes[] = {
		[RS_FORMAT_TEXT] = &rs_text_writer,
		[RS_FORMAT_JSON] = &rs_json_writer,
		[RS_FORMAT_CSV] = &rs_csv_writer,
		[RS_FORMAT_FOLDED] = &rs_folded_writer,
		[RS_FORMAT_JUNIT] = &rs_junit_writer,
		[RS_FORMAT_JSON_LINES] = &rs_json_lines_writer,
		[RS_FORMAT_HTML] = &rs_html_writer,
		[RS_FORMAT_SVG] = &rs_svg_writer,
		[RS_FORMAT_PPROF] = &rs_pprof_writer,
		[RS_FORMAT_SPEEDSCOPE] = &rs_speedscope_writer,
		[RS_FORMAT_DOT] = &rs_dot_writer,
		[RS_FORMAT_PERFETTO] = &rs_perfetto_writer,
		[RS_FORMAT_CHROME] = &rs_chrome_writer,
	};
	RsPool *pool = rs_pool_new();
	RsWriter *writer = rs_pool_add(pool, g_malloc0(classes[format]->size), g_free);

	writer->sink = (RsSink){ begin_table, write_row, end_table, false };
	writer->style = *style;
	writer->class = classes[format];
	writer->pool = pool;
	writer->scratch = rs_pool_string(pool);
	if (writer->class->hides_addresses)
		writer->mask =
			rs_address_mask_new(pool, style->kernel_in_top_half, style->pointers);
	if (writer->mask && style->title)
		writer->style.title =
			rs_pool_add(pool, rs_address_mask_text(writer->mask, style->title), g_free);
	writer->out = (RsOut){ fd, rs_pool_string(pool), 0 };
	return writer;
}

int rs_writer_finish(RsWriter *writer)
{
	if (writer->class->finish)
		writer->class->finish(writer);
	rs_out_flush(&writer->out);
	return writer->out.error;
}

void rs_writer_free(RsWriter *writer)
{
	if (writer)
		rs_pool_free(writer->pool);
}
