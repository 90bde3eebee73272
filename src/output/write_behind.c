// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/write_behind.h"

#include "base/digits.h"
#include "base/relay.h"

/* A chunk is full when it reaches either. It is then worth waking a thread for. */
#define CHUNK_CELLS 16384
#define CHUNK_TEXT (128 << 10)

typedef struct {
	RsCell cells[CHUNK_CELLS]; /* a text's number is its offset */
	size_t n_rows;
	GString *texts;
	bool has_failed; /* the writer, after these rows */
} Chunk;

/* A column that the writer reads. */
typedef struct {
	uint8_t index, type;
} Pick;

struct RsWriteBehind {
	RsSink sink;
	RsWriter *writer;
	RsRelay *relay;
	Chunk *chunk; /* the one that is being filled; NULL unless a table flows */
	/* A read that fails frees its table while rows are on their way, so the writer gets a copy.
	 */
	RsTable table;
	RsColumn columns[RS_MAX_COLUMNS];
	Pick picks[RS_MAX_COLUMNS];
	size_t n_picks;
};

static bool holds_text(const RsCell *cell, const Pick *pick)
{
	return cell->known && (cell->type ? cell->type : pick->type) >= RS_COLUMN_TEXT;
}

static void *new_chunk(G_GNUC_UNUSED void *data)
{
	Chunk *chunk = g_new(Chunk, 1);

	chunk->n_rows = 0;
	chunk->texts = g_string_new(NULL);
	return chunk;
}

static void free_chunk(void *chunk)
{
	g_string_free(((Chunk *)chunk)->texts, TRUE);
	g_free(chunk);
}

static void write_rows(void *data, void *job)
{
	const RsWriteBehind *behind = data;
	const Pick *end = behind->picks + behind->n_picks;
	RsSink *target = &behind->writer->sink;
	Chunk *chunk = job;
	const RsCell *next = chunk->cells;
	const char *texts = chunk->texts->str;
	RsCell cells[RS_MAX_COLUMNS] = { 0 };

	for (size_t left = chunk->n_rows; left && !target->failed; left--) {
		for (const Pick *pick = behind->picks; pick < end; pick++, next++) {
			cells[pick->index] = *next;
			if (holds_text(next, pick))
				cells[pick->index].text = texts + next->number;
		}
		target->row(target, cells);
	}
	chunk->has_failed = target->failed;
}

static void collect(void *data, void *job)
{
	Chunk *chunk = job;

	((RsSink *)data)->failed |= chunk->has_failed;
	chunk->n_rows = 0;
	g_string_truncate(chunk->texts, 0);
}

static const char *keep(const RsWriteBehind *behind, const char *text)
{
	return rs_pool_add(behind->writer->pool, g_strdup(text), g_free);
}

static void copy_table(RsWriteBehind *behind, const RsTable *table)
{
	behind->table = *table;
	behind->table.name = keep(behind, table->name);
	behind->table.title = keep(behind, table->title);
	behind->table.when_empty = keep(behind, table->when_empty);
	behind->table.ranked_by = keep(behind, table->ranked_by);
	behind->table.columns = behind->columns;
	behind->n_picks = 0;
	for (size_t i = 0; i < table->n_columns; i++) {
		const RsColumn *column = &table->columns[i];

		behind->columns[i] = (RsColumn){ keep(behind, column->name), column->type,
						 keep(behind, column->heading), column->rank };
		if (!behind->writer->class->reads || behind->writer->class->reads(table, i))
			behind->picks[behind->n_picks++] =
				(Pick){ (uint8_t)i, (uint8_t)column->type };
	}
}

static void catch_up(RsWriteBehind *behind)
{
	if (g_steal_pointer(&behind->chunk))
		rs_relay_drain(behind->relay);
}

static void begin(RsSink *sink, const RsTable *table)
{
	RsWriteBehind *behind = (RsWriteBehind *)sink;
	RsSink *target = &behind->writer->sink;

	catch_up(behind);
	if (table->flows && table->n_columns) {
		copy_table(behind, table);
		table = &behind->table;
		behind->chunk = rs_relay_chunk(behind->relay);
	}
	target->begin(target, table);
	sink->failed = target->failed;
}

static void queue_row(RsWriteBehind *behind, const RsCell *cells)
{
	Chunk *chunk = behind->chunk;
	const Pick *end = behind->picks + behind->n_picks;
	RsCell *next = chunk->cells + chunk->n_rows++ * behind->n_picks;

	for (const Pick *pick = behind->picks; pick < end; pick++, next++) {
		const RsCell *cell = &cells[pick->index];

		*next = *cell;
		if (holds_text(cell, pick)) {
			next->number = (int64_t)chunk->texts->len;
			rs_append_bytes(chunk->texts, cell->text, strlen(cell->text) + 1);
		}
	}
	if (chunk->texts->len < CHUNK_TEXT && (chunk->n_rows + 1) * behind->n_picks <= CHUNK_CELLS)
		return;
	rs_relay_pass(behind->relay);
	behind->chunk = rs_relay_chunk(behind->relay);
}

static void row(RsSink *sink, const RsCell *cells)
{
	RsWriteBehind *behind = (RsWriteBehind *)sink;
	RsSink *target = &behind->writer->sink;

	if (behind->chunk) {
		queue_row(behind, cells);
		return;
	}
	target->row(target, cells);
	sink->failed = target->failed;
}

static void end(RsSink *sink, uint64_t rows_left_out)
{
	RsWriteBehind *behind = (RsWriteBehind *)sink;
	RsSink *target = &behind->writer->sink;

	catch_up(behind);
	target->end(target, rows_left_out);
	sink->failed = target->failed;
}

RsWriteBehind *rs_write_behind_new(RsWriter *writer)
{
	static const RsRelayClass class = { "writing",	new_chunk, free_chunk,
					    write_rows, collect,   .is_serial = true };
	RsWriteBehind *behind = RS_POOL_NEW(writer->pool, RsWriteBehind, 1);

	behind->sink = (RsSink){ begin, row, end, false };
	behind->writer = writer;
	behind->relay = rs_relay_new(&class, behind, 2);
	return behind;
}

RsSink *rs_write_behind_sink(RsWriteBehind *behind)
{
	return &behind->sink;
}

void rs_write_behind_stop(RsWriteBehind *behind)
{
	catch_up(behind);
	g_clear_pointer(&behind->relay, rs_relay_free);
}
