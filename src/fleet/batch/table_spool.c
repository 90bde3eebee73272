// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/batch/table_spool.h"

#include <stdlib.h>

enum {
	END_OF_TABLE,
	ROW
};

/* A cell is its type, or this, and then its value. */
#define UNKNOWN 0

static void put_byte(const RsSpool *spool, int byte)
{
	(void)putc_unlocked(byte, spool->file);
}

static void put(const RsSpool *spool, const void *bytes, size_t size)
{
	(void)fwrite_unlocked(bytes, 1, size, spool->file);
}

static void begin(RsSink *sink, const RsTable *table)
{
	RsSpool *spool = (RsSpool *)sink;

	spool->table = table;
	put(spool, table->name, strlen(table->name));
	put(spool, spool->suffix, strlen(spool->suffix) + 1);
	for (const RsColumn *column = table->columns; column < table->columns + table->n_columns;
	     column++) {
		if (!column->name)
			continue;
		put_byte(spool, column->type);
		put(spool, column->name, strlen(column->name) + 1);
	}
	put_byte(spool, UNKNOWN);
}

static void row(RsSink *sink, const RsCell *cells)
{
	RsSpool *spool = (RsSpool *)sink;

	put_byte(spool, ROW);
	for (size_t i = 0; i < spool->table->n_columns; i++) {
		RsColumnType type = rs_cell_type(&spool->table->columns[i], &cells[i]);

		if (!spool->table->columns[i].name)
			continue;
		put_byte(spool, cells[i].known ? (int)type : UNKNOWN);
		if (cells[i].known && type >= RS_COLUMN_TEXT)
			put(spool, cells[i].text, strlen(cells[i].text) + 1);
		else if (cells[i].known)
			put(spool, &cells[i].number, sizeof(cells[i].number));
	}
	sink->failed = ferror_unlocked(spool->file);
}

static void end(RsSink *sink, G_GNUC_UNUSED uint64_t rows_left_out)
{
	put_byte((RsSpool *)sink, END_OF_TABLE);
}

void rs_spool_init(RsSpool *spool, FILE *file)
{
	*spool = (RsSpool){ { begin, row, end, false }, .file = file };
}

typedef struct {
	FILE *file;
	GStringChunk *names, *texts;
	char *line;
	size_t capacity;
} Replay;

static const char *get_text(Replay *replay, GStringChunk *into)
{
	return getdelim(&replay->line, &replay->capacity, '\0', replay->file) > 0 ?
		       g_string_chunk_insert(into, replay->line) :
		       NULL;
}

static bool get_cell(Replay *replay, RsCell *cell)
{
	int type = getc_unlocked(replay->file);

	*cell = (RsCell){ .known = type > UNKNOWN, .type = (uint8_t)type };
	if (!cell->known)
		return type != EOF;
	if (type < RS_COLUMN_TEXT)
		return fread_unlocked(&cell->number, sizeof(cell->number), 1, replay->file) == 1;
	cell->text = get_text(replay, replay->texts);
	return cell->text;
}

static bool replay_table(Replay *replay, const char *name, RsSink *sink)
{
	RsColumn columns[RS_MAX_COLUMNS];
	RsCell cells[RS_MAX_COLUMNS];
	RsTable table = { .name = name, .columns = columns };
	bool is_whole = true;
	int byte;

	while ((byte = getc_unlocked(replay->file)) > UNKNOWN && table.n_columns < RS_MAX_COLUMNS)
		columns[table.n_columns++] = (RsColumn){ .name = get_text(replay, replay->names),
							 .type = (RsColumnType)byte };
	sink->begin(sink, &table);
	while (is_whole && !sink->failed && (byte = getc_unlocked(replay->file)) == ROW) {
		g_string_chunk_clear(replay->texts);
		for (size_t i = 0; is_whole && i < table.n_columns; i++)
			is_whole = get_cell(replay, &cells[i]);
		if (is_whole)
			sink->row(sink, cells);
	}
	sink->end(sink, 0);
	return byte == END_OF_TABLE;
}

bool rs_spool_replay(FILE *file, RsSink *sink)
{
	g_autoptr(GStringChunk) names = g_string_chunk_new(1024), texts = g_string_chunk_new(1024);
	Replay replay = { file, names, texts, NULL, 0 };
	bool is_whole = true;
	const char *name;

	while (is_whole && (name = get_text(&replay, replay.names)))
		is_whole = replay_table(&replay, name, sink);
	free(replay.line);
	return is_whole && !ferror(file);
}
