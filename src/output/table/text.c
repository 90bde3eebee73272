// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * output/table/ holds the formats that take any table (text, CSV, JSON and JSON Lines), and JUnit.
 *
 * This file writes text. It buffers rows until it knows the widths of their columns; a streamed
 * table is measured by its first rows only. text_layout.c decides which columns fit the line, and
 * text_draw.c draws cells, bars and wrapped prose.
 */
#include "base/text.h"
#include "base/digits.h"
#include "base/printable.h"
#include "output/table/text_draw.h"
#include "output/table/text_layout.h"

#define ROWS_TO_MEASURE 4096 /* of a streamed table */
#define SLACK_WHEN_FLOWING 2
#define INDENT 2
#define ROOM_FOR_NAME 26

typedef struct {
	const char *text;
	double fraction, doubt;
} Word;

typedef struct {
	unsigned int depth;
	bool has_next_sibling;
} TreeRow;

typedef struct {
	RsWriter writer;
	GArray *words; /* the rows that are held back */
	GArray *tree_rows;
	GArray *open_branches; /* for each depth, whether a sibling is still to come */
	GStringChunk *chunk;
	const char *last_prose; /* in the chunk */
	RsColumnLayout columns[RS_MAX_COLUMNS];
	unsigned int spare; /* unused width, for later rows that overflow a column */
	bool laid_out;
	bool folds; /* the tree is too deep for the line */
} Text;

static void format_cell(GString *out, const RsTable *table, RsColumnType type, const RsCell *cell)
{
	if (type == RS_COLUMN_WEIGHT)
		type = table->weighs_time ? RS_COLUMN_DURATION : RS_COLUMN_COUNT;
	switch (type) {
	case RS_COLUMN_ID:
	case RS_COLUMN_DEPTH:
		rs_append_signed(out, cell->number);
		break;
	case RS_COLUMN_UNSIGNED:
		rs_append_scalar(out, type, cell);
		break;
	case RS_COLUMN_COUNT:
		rs_append_count(out, cell->number);
		break;
	case RS_COLUMN_DURATION:
		if (cell->number)
			rs_append_duration(out, cell->number);
		else
			g_string_append_c(out, '0');
		break;
	case RS_COLUMN_TIME:
		rs_append_seconds(out, cell->number);
		break;
	case RS_COLUMN_BOOLEAN:
		g_string_append(out, cell->number ? "yes" : "no");
		break;
	case RS_COLUMN_REAL:
		rs_append_real(out, cell->fraction);
		break;
	case RS_COLUMN_SHARE:
		g_string_append_printf(out, "%.1f%%", 100 * cell->fraction);
		break;
	case RS_COLUMN_BAR:
		break;
	default:
		rs_append_escaped(out, cell->text);
	}
}

/* A tree that is too deep starts again at the left, after the number of levels skipped. */
static void draw_node(Text *text, const TreeRow *row, const char *name, unsigned int width)
{
	static const char *const guides[2][4] = { { "  ", "| ", "`-", "|-" },
						  { "  ", "│ ", "└─", "├─" } };
	const RsStyle *style = &text->writer.style;
	unsigned int levels = MAX(width > ROOM_FOR_NAME ? (width - ROOM_FOR_NAME) / INDENT : 0, 4);
	unsigned int first = 1;
	GString *lead = g_string_truncate(text->writer.scratch, 0);
	bool *open;

	g_array_set_size(text->open_branches, row->depth + 1);
	open = (bool *)(void *)text->open_branches->data;
	open[row->depth] = row->has_next_sibling;
	if (row->depth > levels && text->folds) {
		first = row->depth - (row->depth - levels - 1) % (levels - 2);
		g_string_printf(lead, "%2u> ", first - 1);
	}
	for (unsigned int level = first; level <= row->depth; level++)
		g_string_append(lead,
				guides[style->unicode][2 * (level == row->depth) + open[level]]);
	rs_draw_inked(text->writer.out.text, style, RS_INK_FAINT, lead->str);
	rs_draw_fitted(text->writer.out.text, style, RS_INK_PLAIN, name,
		       width - MIN(width, rs_text_width(lead->str)));
}

static void draw_lane(GString *out, const char *lane, unsigned int width)
{
	size_t length = strlen(lane);

	for (size_t i = 0; i < MIN(width, length); i++)
		g_string_append_c(out, lane[i * length / MIN(width, length)]);
}

static RsInk ink_of(RsColumnType type)
{
	if (type == RS_COLUMN_LABEL)
		return RS_INK_FAINT;
	return type == RS_COLUMN_WARNING ? RS_INK_WARNING : RS_INK_PLAIN;
}

/* Without a row, the words are the headings. */
static void draw_line(Text *text, const Word *words, const TreeRow *row)
{
	const RsStyle *style = &text->writer.style;
	GString *out = text->writer.out.text;
	unsigned int at = RS_MARGIN;
	unsigned int spare = text->spare;
	unsigned int owed = RS_MARGIN; /* spaces, written only if something follows */

	for (size_t i = 0; i < text->writer.table->n_columns; i++) {
		const RsColumn *column = &text->writer.table->columns[i];
		unsigned int width = text->columns[i].width, used = 0;
		RsInk ink = ink_of(column->type);
		const char *word = words[i].text;

		if (!width || !word)
			continue;
		if (!rs_column_is_text(column) && column->type != RS_COLUMN_BAR)
			used = width - MIN(width, rs_text_width(word));
		if (*word || words[i].fraction + words[i].doubt > 0) {
			rs_append_copies(out, ' ', owed + used);
			owed = 0;
		}
		if (row && column->type == RS_COLUMN_BAR)
			rs_draw_bar(out, style, words[i].fraction, words[i].doubt, width);
		else if (row && column->type == RS_COLUMN_PROSE)
			rs_draw_wrapped(out, word, at, width);
		else if (row && column->type == RS_COLUMN_COMMAND)
			rs_draw_command(out, word, at, width);
		else if (row && column->type == RS_COLUMN_LANE)
			draw_lane(out, word, width);
		else if (row && column->type == RS_COLUMN_NODE)
			draw_node(text, row, word, width);
		else
			used += rs_draw_fitted(out, style, row ? ink : RS_INK_FAINT, word,
					       rs_column_is_text(column) ? width + spare :
									   UINT_MAX);
		spare -= MIN(spare, used - MIN(used, width));
		owed += RS_GUTTER + width - (*word ? MIN(width, used) : 0);
		at += RS_GUTTER + width;
	}
	g_string_append_c(out, '\n');
}

static void lay_out(Text *text, bool more_follow)
{
	const RsTable *table = text->writer.table;
	const RsColumnLayout *last = &text->columns[table->n_columns - 1];
	Word headings[RS_MAX_COLUMNS] = { 0 };
	bool has_headings = false;
	unsigned int natural;

	for (size_t i = 0; i < table->n_columns; i++) {
		text->columns[i].width += more_follow ? SLACK_WHEN_FLOWING : 0;
		/* A column that is blank so far may not stay so. */
		text->columns[i].has_value |= more_follow;
		text->columns[i].has_nonzero |= more_follow;
		headings[i] = (Word){ .text = table->columns[i].heading };
		has_headings |= headings[i].text && *headings[i].text;
	}
	natural = last->width;
	rs_layout_columns(table, text->columns, text->writer.style.width);
	text->spare = more_follow ? text->writer.style.width + RS_GUTTER - RS_MARGIN : 0;
	for (size_t i = 0; i < table->n_columns; i++)
		if (text->columns[i].width)
			text->spare -= MIN(text->spare, RS_GUTTER + text->columns[i].width);
	text->folds = last->width < natural;
	text->laid_out = true;
	if (has_headings)
		draw_line(text, headings, NULL);
}

static void find_siblings(Text *text)
{
	GArray *seen = g_array_set_size(text->open_branches, 0);

	for (unsigned int i = text->tree_rows->len; i-- > 0;) {
		TreeRow *row = &g_array_index(text->tree_rows, TreeRow, i);

		g_array_set_size(seen, row->depth + 1);
		row->has_next_sibling = g_array_index(seen, bool, row->depth);
		g_array_index(seen, bool, row->depth) = true;
	}
}

static void draw_held_rows(Text *text, bool more_follow)
{
	size_t n_columns = text->writer.table->n_columns;

	if (!text->laid_out)
		lay_out(text, more_follow);
	find_siblings(text);
	for (unsigned int i = 0; i < text->tree_rows->len && rs_out_drain(&text->writer.out); i++)
		draw_line(text, &g_array_index(text->words, Word, i * n_columns),
			  &g_array_index(text->tree_rows, TreeRow, i));
	g_array_set_size(text->words, 0);
	g_array_set_size(text->tree_rows, 0);
	g_string_chunk_clear(text->chunk);
	text->last_prose = NULL;
}

static bool is_listing(const RsTable *table)
{
	return table->n_columns && table->columns[table->n_columns - 1].type == RS_COLUMN_LINES;
}

static bool reads(const RsTable *table, size_t column)
{
	return !is_listing(table) || column == table->n_columns - 1;
}

static void draw_lines(Text *text, const char *lines)
{
	size_t length = strlen(lines);
	char *rest;

	if (length && rs_is_printable_ascii(lines, length)) {
		rs_append_bytes(text->writer.out.text, lines, length);
		g_string_append_c(text->writer.out.text, '\n');
		return;
	}
	rest = g_string_assign(text->writer.scratch, lines)->str;
	for (const char *line; (line = rs_next_line(&rest));) {
		rs_append_escaped(text->writer.out.text, line);
		g_string_append_c(text->writer.out.text, '\n');
	}
}

static void begin(RsWriter *writer)
{
	Text *text = (Text *)writer;

	if (!text->words) {
		text->words = RS_POOL_ARRAY(writer->pool, Word);
		text->tree_rows = RS_POOL_ARRAY(writer->pool, TreeRow);
		text->open_branches = RS_POOL_ARRAY(writer->pool, bool);
		text->chunk = rs_pool_chunk(writer->pool);
	}
	memset(text->columns, 0, sizeof(text->columns));
	text->laid_out = false;

	if (writer->tables && !writer->table->is_tight)
		g_string_append_c(writer->out.text, '\n');
	if (writer->table->is_part || is_listing(writer->table))
		return;
	rs_append_escaped(g_string_truncate(text->writer.scratch, 0), writer->table->title);
	rs_draw_fitted(writer->out.text, &writer->style, RS_INK_TITLE, text->writer.scratch->str,
		       writer->style.width);
	g_string_append_c(writer->out.text, '\n');
}

static void measure(RsColumnLayout *layout, const RsColumn *column, const RsCell *cell,
		    unsigned int width)
{
	layout->width = MAX(layout->width, width);
	layout->has_value |= cell->known;
	layout->has_nonzero |= cell->known && column->rank == RS_UNLESS_ZERO && cell->number;
}

/* A note that repeats for every CPU is printed in full only once. */
static const char *unless_repeated(Text *text, const char *prose)
{
	if (!g_strcmp0(prose, text->last_prose))
		return "(the same)";
	text->last_prose = prose;
	return prose;
}

static void row(RsWriter *writer, const RsCell *cells)
{
	Text *text = (Text *)writer;
	const RsTable *table = writer->table;
	TreeRow tree_row = { 0 };

	if (is_listing(table)) {
		if (cells[table->n_columns - 1].known)
			draw_lines(text, cells[table->n_columns - 1].text);
		return;
	}
	for (size_t i = 0; i < table->n_columns; i++) {
		const RsColumn *column = &table->columns[i];
		GString *formatted = g_string_truncate(text->writer.scratch, 0);
		Word word = { 0 };

		if (column->type == RS_COLUMN_DEPTH)
			tree_row.depth = (unsigned int)cells[i].number;
		if (column->heading && cells[i].known)
			format_cell(formatted, table, rs_cell_type(column, &cells[i]), &cells[i]);
		else if (column->type != RS_COLUMN_BAR)
			g_string_append_c(formatted, '-');
		if (column->type == RS_COLUMN_BAR && cells[i].known)
			word = (Word){ .fraction = cells[i].fraction, .doubt = cells[i].doubt };
		word.text = g_string_chunk_insert(text->chunk, formatted->str);
		if (column->type == RS_COLUMN_PROSE && table->limit != RS_LIMIT_NONE &&
		    !table->flows)
			word.text = unless_repeated(text, word.text);
		g_array_append_val(text->words, word);
		if (!text->laid_out)
			measure(&text->columns[i], column, &cells[i],
				rs_text_width(word.text) + (column->type == RS_COLUMN_NODE ?
								    INDENT * tree_row.depth :
								    0));
	}
	g_array_append_val(text->tree_rows, tree_row);
	if (table->flows && text->tree_rows->len == ROWS_TO_MEASURE)
		draw_held_rows(text, true);
}

static void draw_note(Text *text, const char *note)
{
	RsWriter *writer = &text->writer;

	rs_append_copies(writer->out.text, ' ', RS_MARGIN);
	rs_draw_inked(writer->out.text, &writer->style, writer->rows ? RS_INK_FAINT : RS_INK_PLAIN,
		      note);
	g_string_append_c(writer->out.text, '\n');
}

static void end(RsWriter *writer, uint64_t rows_left_out)
{
	Text *text = (Text *)writer;
	GString *note = text->writer.scratch;

	if (!writer->rows) {
		draw_note(text, writer->table->when_empty ? writer->table->when_empty : "None.");
		return;
	}
	if (!is_listing(writer->table))
		draw_held_rows(text, false);
	if (!rows_left_out)
		return;
	g_string_assign(note, "(");
	if (writer->table->limit == RS_LIMIT_NONE) {
		rs_append_count(note, (int64_t)rows_left_out);
		g_string_append_printf(note, " branch%s left out; see --min and --depth)",
				       rows_left_out == 1 ? "" : "es");
	} else {
		g_string_append(note, writer->table->flows ? "" : "top ");
		rs_append_count(note, (int64_t)writer->rows);
		g_string_append(note, " of ");
		rs_append_count(note, (int64_t)(writer->rows + rows_left_out));
		g_string_append(note, is_listing(writer->table) ? "; --top 0 shows all)" :
								  "; --top N shows more)");
	}
	draw_note(text, note->str);
}

const RsWriterClass rs_text_writer = {
	.size = sizeof(Text),
	.begin = begin,
	.row = row,
	.end = end,
	.reads = reads,
};
