// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A page that needs nothing else: the script, the style, and the tables as gzipped JSON in base64,
 * in which no text of a trace can become markup. web/page/data.js reads it.
 */
#include "base/digits.h"
#include "base/json_text.h"
#include "base/text.h"
#include "output/gzip.h"
#include "output/web.h"
#include "output/writer.h"
#include "output/xml.h"

#define MOST_BYTES_DRAWN (48 << 20) /* of one table's JSON */
#define LARGEST_EXACT_NUMBER (INT64_C(1) << 53)

typedef struct {
	RsWriter writer;
	RsGzip *gzip;
	GString *json, *packed;
	GString *columns[RS_MAX_COLUMNS];
	int64_t last_times[RS_MAX_COLUMNS];
	int64_t origin; /* times are relative to this, so that doubles hold them exactly */
	bool has_origin;
	size_t bytes;
	uint64_t rows_left_out;
} Html;

static void append_hash(GString *out, const char *source)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	g_autofree char *encoded = NULL;
	guint8 digest[32];
	gsize size = sizeof(digest);

	g_checksum_update(checksum, (const guchar *)source, -1);
	g_checksum_get_digest(checksum, digest, &size);
	encoded = g_base64_encode(digest, size);
	g_string_append_printf(out, "'sha256-%s'", encoded);
}

static void start_page(Html *html)
{
	GString *out = html->writer.out.text;
	const char *title = html->writer.style.title;
	g_autoptr(GString) markup = g_string_new(NULL);

	html->gzip = rs_gzip_new(html->writer.pool);
	html->json = g_string_append(rs_pool_string(html->writer.pool), "{\"tables\":[");
	html->packed = rs_pool_string(html->writer.pool);
	rs_append_xml_text(markup, title ? title : "Ringside");

	g_string_append(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
			     "<meta http-equiv=\"Content-Security-Policy\" "
			     "content=\"default-src 'none'; img-src data:; script-src ");
	append_hash(out, rs_page_script);
	append_hash(g_string_append(out, "; style-src "), rs_page_style);
	g_string_append_printf(
		out,
		"\">\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<link rel=\"icon\" href=\"data:,\">\n<title>%s</title>\n<style>%s</style>\n"
		"<body>\n<noscript>This page is drawn by its own script, which is switched off."
		"</noscript>\n<script type=\"application/gzip;base64\" id=\"data\">",
		markup->str, rs_page_style);
}

static void append_text(Html *html, GString *out, const char *text)
{
	if (!text) {
		g_string_append(out, "null");
		return;
	}
	rs_append_escaped(g_string_truncate(html->writer.scratch, 0), text);
	rs_append_json_text(out, html->writer.scratch->str);
}

/* Headings need masking too: a table's title or an SQL column's name may contain an address. */
static void append_heading(Html *html, const char *lead, const char *text)
{
	g_autofree char *masked = text ? rs_address_mask_text(html->writer.mask, text) : NULL;

	append_text(html, g_string_append(html->json, lead), masked);
}

static void begin(RsWriter *writer)
{
	Html *html = (Html *)writer;

	if (!html->gzip)
		start_page(html);
	html->bytes = 0;
	html->rows_left_out = 0;
	for (size_t i = 0; i < writer->table->n_columns; i++)
		if (!html->columns[i])
			html->columns[i] = rs_pool_string(writer->pool);
}

static void append_number(GString *out, RsColumnType type, const RsCell *cell)
{
	int64_t least = type == RS_COLUMN_UNSIGNED ? 0 : -LARGEST_EXACT_NUMBER;
	bool is_exact = type == RS_COLUMN_REAL ||
			(cell->number >= least && cell->number <= LARGEST_EXACT_NUMBER);

	rs_append_scalar(is_exact ? out : g_string_append_c(out, '"'), type, cell);
	if (!is_exact)
		g_string_append_c(out, '"');
}

/* Times are stored as differences from the previous row, which compress far better. */
static void append_time(Html *html, size_t column, int64_t time)
{
	if (!html->has_origin)
		html->origin = time;
	html->has_origin = true;
	time = (int64_t)((uint64_t)time - (uint64_t)html->origin);
	rs_append_signed(html->columns[column],
			 (int64_t)((uint64_t)time - (uint64_t)html->last_times[column]));
	html->last_times[column] = time;
}

static void row(RsWriter *writer, const RsCell *cells)
{
	Html *html = (Html *)writer;
	const RsTable *table = writer->table;

	if (html->bytes >
	    (table->limit == RS_LIMIT_ALL ? RS_PAGE_BYTES_LISTED : MOST_BYTES_DRAWN)) {
		html->rows_left_out++;
		return;
	}
	html->bytes = 0;
	for (size_t i = 0; i < table->n_columns; i++) {
		RsColumnType type = rs_cell_type(&table->columns[i], &cells[i]);
		GString *out = html->columns[i];

		if (!table->columns[i].name)
			continue;
		if (writer->rows)
			g_string_append_c(out, ',');
		if (!cells[i].known || type >= RS_COLUMN_TEXT)
			append_text(html, out, cells[i].known ? cells[i].text : NULL);
		else if (table->columns[i].type == RS_COLUMN_TIME && type != RS_COLUMN_REAL)
			append_time(html, i, cells[i].number);
		else
			append_number(out, type, &cells[i]);
		html->bytes += out->len;
	}
}

static const char *type_name(const RsTable *table, RsColumnType type)
{
	switch (type) {
	case RS_COLUMN_TIME:
		return "time";
	case RS_COLUMN_DURATION:
		return "duration";
	case RS_COLUMN_WEIGHT:
		return table->weighs_time ? "duration" : "weight";
	case RS_COLUMN_COUNT:
	case RS_COLUMN_REAL:
		return "amount";
	case RS_COLUMN_PROSE:
	case RS_COLUMN_COMMAND:
		return "prose";
	default:
		return type >= RS_COLUMN_TEXT ? "text" : "id";
	}
}

static void end(RsWriter *writer, uint64_t rows_left_out)
{
	Html *html = (Html *)writer;
	const RsTable *table = writer->table;
	GString *json = html->json;
	const char *comma = "";

	append_heading(html, writer->tables > 1 ? ",{\"name\":" : "{\"name\":", table->name);
	append_heading(html, ",\"title\":", table->title);
	g_string_append_printf(json, ",\"leftOut\":%" G_GUINT64_FORMAT ",\"columns\":[",
			       rows_left_out + html->rows_left_out);
	for (size_t i = 0; i < table->n_columns; i++) {
		const RsColumn *column = &table->columns[i];

		if (!column->name)
			continue;
		g_string_append_printf(json, "%s{\"type\":\"%s\"", comma,
				       type_name(table, column->type));
		append_heading(html, ",\"name\":", column->name);
		append_heading(html, ",\"heading\":", column->heading);
		rs_gzip_pack(html->gzip, g_string_append(json, ",\"values\":["), false,
			     html->packed);
		rs_gzip_pack(html->gzip, html->columns[i], false, html->packed);
		g_string_append(json, "]}");
		html->last_times[i] = 0;
		comma = ",";
	}
	g_string_append(json, "]}");
}

static void finish(RsWriter *writer)
{
	Html *html = (Html *)writer;
	g_autofree char *encoded = NULL;

	if (!html->gzip)
		start_page(html);
	append_heading(html, "],\"remark\":", rs_address_mask_remark(writer->mask));
	g_string_append_printf(html->json, ",\"causes\":[%s]",
			       writer->style.causes ? writer->style.causes : "");
	g_string_append_printf(html->json, ",\"inverted\":%s,\"origin\":\"%" G_GINT64_FORMAT "\"}",
			       writer->style.tree_is_inverted ? "true" : "false", html->origin);
	rs_gzip_pack(html->gzip, html->json, true, html->packed);
	encoded = g_base64_encode((const guchar *)html->packed->str, html->packed->len);
	g_string_append_printf(writer->out.text,
			       "%s</script>\n<script type=\"module\">%s</script>\n</html>\n",
			       encoded, rs_page_script);
}

const RsWriterClass rs_html_writer = {
	.size = sizeof(Html),
	.hides_addresses = true,
	.begin = begin,
	.row = row,
	.end = end,
	.finish = finish,
};
