// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/table.h"

#include "base/digits.h"
#include "base/json_text.h"
#include "base/text.h"

const RsColumn rs_sentence_columns[] = { { NULL, RS_COLUMN_PROSE, "", RS_KEEP } };

int rs_table_find_column(const RsTable *table, const char *name)
{
	for (size_t i = 0; i < table->n_columns; i++) {
		const char *column = table->columns[i].name;
		const char *rest = column ? rs_after_prefix(column, name) : NULL;

		if (rest && (!*rest || g_str_equal(rest, "_ns")))
			return (int)i;
	}
	return -1;
}

void rs_append_scalar(GString *out, RsColumnType type, const RsCell *cell)
{
	if (type == RS_COLUMN_REAL)
		rs_append_real(out, cell->fraction);
	else if (type == RS_COLUMN_BOOLEAN)
		rs_append_string(out, cell->number ? "true" : "false");
	else if (type == RS_COLUMN_UNSIGNED)
		rs_append_digits(out, (uint64_t)cell->number, 0, ' ');
	else
		rs_append_signed(out, cell->number);
}

void rs_append_json_value(GString *out, RsColumnType type, const RsCell *cell)
{
	if (!cell->known)
		rs_append_string(out, "null");
	else if (type == RS_COLUMN_JSON)
		rs_append_string(out, cell->text);
	else if (type >= RS_COLUMN_TEXT)
		rs_append_json_text(out, cell->text);
	else
		rs_append_scalar(out, type, cell);
}

void rs_append_json_member(GString *out, const char *name, RsColumnType type, const RsCell *cell)
{
	if (out->str[out->len - 1] != '{')
		rs_append_bytes(out, ", ", 2);
	rs_append_json_text(out, name);
	rs_append_bytes(out, ": ", 2);
	rs_append_json_value(out, type, cell);
}
