// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/sort_limit.h"

/* With --top, rows are sorted and cut whenever a quarter and this many more than needed are held.
 */
#define SPARE_ROWS 4096

struct RsSortLimit {
	RsSink sink;
	RsViewOptions options;
	const RsReading *reading;
	RsSink *target;

	const RsTable *table;
	int sort_column; /* -1 if rows pass straight through */
	bool descending;
	uint64_t top, seen;
	GArray *held; /* rows of cells */
	bool is_full; /* the first `top` of them are sorted, and a row must beat the last of those
		       */
	GStringChunk *texts;
};

/* Without a clock there are no durations to rank by, and the first count stands in. */
static int ranking_column(const RsSortLimit *view, const RsTable *table)
{
	int column = table->ranked_by ? rs_table_find_column(table, table->ranked_by) : -1;

	if (column < 0 || table->columns[column].type != RS_COLUMN_DURATION ||
	    view->reading->clock_is_time)
		return column;
	for (size_t i = 0; i < table->n_columns; i++)
		if (table->columns[i].type == RS_COLUMN_COUNT)
			return (int)i;
	return -1;
}

/* In a listing, unlike a ranking, the first rows matter no more than the rest. */
static bool is_listing(const RsTable *table)
{
	return table->flows || (table->limit == RS_LIMIT_TEXT && !table->ranked_by);
}

static uint64_t rows_with_cells(const RsTable *table, uint64_t cells)
{
	uint64_t named = 0;

	for (size_t i = 0; i < table->n_columns; i++)
		named += table->columns[i].name != NULL;
	return cells / MAX(named, 1) + 2;
}

static void begin(RsSink *sink, const RsTable *table)
{
	RsSortLimit *view = (RsSortLimit *)sink;
	const RsViewOptions *options = &view->options;
	bool limited = (table->limit == RS_LIMIT_ALL ||
			(table->limit == RS_LIMIT_TEXT && options->for_people)) &&
		       !(options->lists_all && is_listing(table));
	int asked = options->sort && !table->fixed_order ?
			    rs_table_find_column(table, options->sort) :
			    -1;

	view->table = table;
	view->seen = 0;
	view->is_full = false;
	view->top = limited && options->top ? MAX(options->top, table->least_rows) : RS_ALL_ROWS;
	view->sort_column = ranking_column(view, table);
	view->descending = true;
	if (asked >= 0) {
		view->sort_column = asked;
		view->descending = options->order == RS_SORT_NATURAL ?
					   rs_column_is_amount(&table->columns[asked]) :
					   options->order == RS_SORT_DOWN;
	}
	if (view->sort_column >= 0 && options->most_cells && table->limit == RS_LIMIT_ALL)
		view->top = MIN(view->top, rows_with_cells(table, options->most_cells));
	if (view->sort_column >= 0)
		view->held = g_array_new(FALSE, FALSE, (guint)(table->n_columns * sizeof(RsCell)));
	view->target->begin(view->target, table);
}

/* Unknown values come last in either direction. */
static int compare_cells(const RsSortLimit *view, size_t column, const RsCell *a, const RsCell *b)
{
	const RsCell *first = a + column, *second = b + column;
	int order;

	if (!first->known || !second->known)
		return second->known - first->known;
	if (rs_column_is_text(&view->table->columns[column]))
		order = strcmp(first->text, second->text);
	else if (view->table->columns[column].type == RS_COLUMN_REAL)
		order = RS_COMPARE(first->fraction, second->fraction);
	else if (view->table->columns[column].type == RS_COLUMN_UNSIGNED)
		order = RS_COMPARE((uint64_t)first->number, (uint64_t)second->number);
	else
		order = RS_COMPARE(first->number, second->number);
	return view->descending ? -order : order;
}

/* Rows that tie go by their weights: most functions have no self time, but do have a total. */
static int compare_rows(const void *a, const void *b, void *data)
{
	const RsSortLimit *view = data;
	int order = compare_cells(view, (size_t)view->sort_column, a, b);

	for (size_t i = 0; !order && i < view->table->n_columns; i++)
		if (view->table->columns[i].type == RS_COLUMN_WEIGHT)
			order = compare_cells(view, i, a, b);
	return order;
}

static void sort_and_cut(RsSortLimit *view)
{
	g_array_sort_with_data(view->held, compare_rows, view);
	g_array_set_size(view->held, (unsigned int)MIN(view->held->len, view->top));
	view->is_full = view->held->len == view->top;
}

static const RsCell *held_row(const RsSortLimit *view, size_t index)
{
	return &g_array_index(view->held, RsCell, index * view->table->n_columns);
}

static void hold(RsSortLimit *view, RsCell *cells)
{
	if (view->is_full && compare_rows(cells, held_row(view, (size_t)view->top - 1), view) >= 0)
		return;
	for (size_t i = 0; i < view->table->n_columns; i++)
		if (cells[i].known &&
		    rs_cell_type(&view->table->columns[i], &cells[i]) >= RS_COLUMN_TEXT)
			cells[i].text = g_string_chunk_insert_const(view->texts, cells[i].text);
	g_array_append_vals(view->held, cells, 1);
	if (view->held->len > view->top && view->held->len - view->top > SPARE_ROWS + view->top / 4)
		sort_and_cut(view);
}

static void adjust(const RsSortLimit *view, const RsColumn *column, RsCell *cell)
{
	if (column->type == RS_COLUMN_TIME || column->type == RS_COLUMN_DURATION)
		cell->known &= view->reading->clock_is_time;
	if (!cell->known)
		return;
	if (column->type == RS_COLUMN_TIME && view->options.relative)
		cell->number -= view->reading->start;
}

static void row(RsSink *sink, const RsCell *given)
{
	RsSortLimit *view = (RsSortLimit *)sink;
	RsCell cells[RS_MAX_COLUMNS];

	if (++view->seen > view->top && !view->held)
		return;
	memcpy(cells, given, view->table->n_columns * sizeof(*cells));
	for (size_t i = 0; i < view->table->n_columns; i++)
		adjust(view, &view->table->columns[i], &cells[i]);
	if (!view->held) {
		view->target->row(view->target, cells);
		sink->failed = view->target->failed;
		return;
	}
	hold(view, cells);
}

static void end(RsSink *sink, uint64_t rows_left_out)
{
	RsSortLimit *view = (RsSortLimit *)sink;

	if (view->held) {
		sort_and_cut(view);
		for (size_t i = 0; i < view->held->len && !view->target->failed; i++)
			view->target->row(view->target, held_row(view, i));
		g_clear_pointer(&view->held, g_array_unref);
	}
	view->target->end(view->target, rows_left_out + view->seen - MIN(view->seen, view->top));
	sink->failed = view->target->failed;
}

RsSortLimit *rs_sort_limit_new(const RsViewOptions *options, const RsReading *reading,
			       RsSink *target)
{
	RsSortLimit *view = g_new0(RsSortLimit, 1);

	view->sink = (RsSink){ begin, row, end, false };
	view->options = *options;
	view->reading = reading;
	view->target = target;
	view->texts = g_string_chunk_new(4096);
	return view;
}

void rs_sort_limit_free(RsSortLimit *view)
{
	if (!view)
		return;
	g_clear_pointer(&view->held, g_array_unref);
	g_string_chunk_free(view->texts);
	g_free(view);
}

RsSink *rs_sort_limit_sink(RsSortLimit *view)
{
	return &view->sink;
}
