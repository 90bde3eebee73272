// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "base/digits.h"
#include "base/printable.h"
#include "base/text.h"
#include "output/writer.h"

/* A file may be shown with cat, so escape all control characters but tabs and line ends. */
static char *make_safe(const char *text, bool is_terminal)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *safe = g_string_new(NULL);

	if (is_terminal)
		rs_append_escaped(safe, text);
	for (const char *at = valid; !is_terminal && *at; at = g_utf8_next_char(at)) {
		char character[8] = { 0 };

		memcpy(character, at, (size_t)(g_utf8_next_char(at) - at));
		if (*at == '\t' || *at == '\n' || g_str_has_prefix(at, "\r\n"))
			g_string_append_c(safe, *at);
		else
			rs_append_escaped(safe, character);
	}
	return g_string_free(safe, FALSE);
}

static void append_field(RsWriter *writer, const char *text)
{
	GString *out = writer->out.text;
	g_autofree char *safe = rs_is_printable_ascii(text, strlen(text)) ?
					NULL :
					make_safe(text, writer->style.is_terminal);
	bool quoted;

	text = safe ? safe : text;
	/* An empty field is null, so an empty text is quoted. */
	quoted = !*text || strpbrk(text, ",\"\r\n");
	if (quoted)
		g_string_append_c(out, '"');
	/* A spreadsheet would run it as a formula. */
	if (*text && strchr("=+-@\t\r", *text))
		g_string_append_c(out, '\'');
	for (const char *quote; quoted && (quote = strchr(text, '"')); text = quote + 1) {
		rs_append_bytes(out, text, (size_t)(quote + 1 - text));
		g_string_append_c(out, '"');
	}
	rs_append_string(out, text);
	if (quoted)
		g_string_append_c(out, '"');
}

/* Writes the header line if `cells` is NULL. */
static void row(RsWriter *writer, const RsCell *cells)
{
	GString *out = writer->out.text;
	bool first = true;

	for (size_t i = 0; i < writer->table->n_columns; i++) {
		const RsColumn *column = &writer->table->columns[i];

		if (!column->name)
			continue;
		if (!first)
			g_string_append_c(out, ',');
		first = false;
		if (!cells)
			append_field(writer, column->name);
		else if (!cells[i].known)
			continue;
		else if (rs_cell_type(column, &cells[i]) >= RS_COLUMN_TEXT)
			append_field(writer, cells[i].text);
		else
			rs_append_scalar(out, rs_cell_type(column, &cells[i]), &cells[i]);
	}
	g_string_append_c(out, '\n');
}

static void begin(RsWriter *writer)
{
	row(writer, NULL);
}

const RsWriterClass rs_csv_writer = {
	.size = sizeof(RsWriter),
	.begin = begin,
	.row = row,
};
