// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/table/text_layout.h"

#include "output/table/text_draw.h"

#define NARROWEST_TEXT 12
#define COMFORTABLE_TEXT 36 /* optional columns go before text is cut below this */
#define COMFORTABLE_NODE 64
#define NARROWEST_BAR 8
#define WIDEST_BAR 40

typedef struct {
	const RsTable *table;
	RsColumnLayout *columns;
} Layout;

static unsigned int comfortable_width(const Layout *layout, size_t index)
{
	const RsColumn *column = &layout->table->columns[index];
	unsigned int width = layout->columns[index].width;

	if (!rs_column_is_text(column))
		return width;
	return MIN(width, column->type == RS_COLUMN_NODE ? COMFORTABLE_NODE : COMFORTABLE_TEXT);
}

static unsigned int line_length(const Layout *layout, bool comfortable)
{
	unsigned int length = RS_MARGIN - RS_GUTTER;

	for (size_t i = 0; i < layout->table->n_columns; i++)
		if (layout->columns[i].width)
			length += RS_GUTTER + (comfortable ? comfortable_width(layout, i) :
							     layout->columns[i].width);
	return length;
}

static bool drop_one(const Layout *layout, RsColumnRank rank)
{
	for (size_t i = layout->table->n_columns; i-- > 0;) {
		if (layout->columns[i].width && layout->table->columns[i].rank == rank) {
			layout->columns[i].width = 0;
			return true;
		}
	}
	return false;
}

static bool narrow_widest_text(const Layout *layout, unsigned int excess)
{
	RsColumnLayout *widest = NULL;

	for (size_t i = 0; i < layout->table->n_columns; i++)
		if (rs_column_is_text(&layout->table->columns[i]) &&
		    layout->columns[i].width > (widest ? widest->width : NARROWEST_TEXT))
			widest = &layout->columns[i];
	if (widest)
		widest->width -= CLAMP((widest->width - NARROWEST_TEXT) / 8, 1, excess);
	return widest != NULL;
}

void rs_layout_columns(const RsTable *table, RsColumnLayout *columns, unsigned int line_width)
{
	Layout layout = { table, columns };
	unsigned int length;

	for (size_t i = 0; i < table->n_columns; i++) {
		const RsColumn *column = &table->columns[i];

		if (!column->heading || !columns[i].has_value ||
		    (column->rank == RS_UNLESS_ZERO && !columns[i].has_nonzero))
			columns[i].width = 0;
		else if (column->type == RS_COLUMN_BAR)
			columns[i].width = NARROWEST_BAR;
		else
			columns[i].width =
				MAX(MAX(columns[i].width, 1), rs_text_width(column->heading));
	}
	while (line_length(&layout, true) > line_width &&
	       (drop_one(&layout, RS_IF_WIDE) || drop_one(&layout, RS_IF_ROOM)))
		continue;
	while ((length = line_length(&layout, false)) > line_width &&
	       narrow_widest_text(&layout, length - line_width))
		continue;

	for (size_t i = 0; i < table->n_columns && length < line_width; i++)
		if (table->columns[i].type == RS_COLUMN_BAR && columns[i].width)
			columns[i].width = MIN(columns[i].width + line_width - length, WIDEST_BAR);
}
