// SPDX-License-Identifier: GPL-2.0-or-later
/* Internal additions to the public table API. */
#pragma once

#include <ringside/table.h>

/* The columns of a table that appears only in text output, with one sentence per row. */
extern const RsColumn rs_sentence_columns[1];

static inline bool rs_column_is_text(const RsColumn *column)
{
	return column->type >= RS_COLUMN_TEXT;
}

static inline RsColumnType rs_cell_type(const RsColumn *column, const RsCell *cell)
{
	return cell->type ? (RsColumnType)cell->type : column->type;
}

/* Whether the column is a quantity to rank rows by, unlike a name, an id or a time. */
static inline bool rs_column_is_amount(const RsColumn *column)
{
	return column->type == RS_COLUMN_COUNT || column->type == RS_COLUMN_DURATION ||
	       column->type == RS_COLUMN_WEIGHT || column->type == RS_COLUMN_BOOLEAN ||
	       column->type == RS_COLUMN_REAL;
}

static inline RsCell rs_count(uint64_t count)
{
	return rs_number((int64_t)count);
}

/* A known cell that is not text, as both JSON and CSV spell it. */
void rs_append_scalar(GString *out, RsColumnType type, const RsCell *cell);

void rs_append_json_value(GString *out, RsColumnType type, const RsCell *cell);

/* Adds to the JSON object that is open at the end of `out`. */
void rs_append_json_member(GString *out, const char *name, RsColumnType type, const RsCell *cell);
