// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/sql/row_stream.h"

#include "analysis/events/records.h"
#include "base/fail.h"
#include "engine/driver.h"

#define N_CHUNKS 8
#define CHUNK_VALUES 8192
#define CHUNK_TEXT (128 << 10)
/* A rare event must not wait for its chunk to fill. This is a share of the whole work. */
#define LONGEST_WAIT (1.0 / 256)
#define NO_LOSS UINT64_MAX
/* Reading this many bytes takes no time worth saving, and gives the whole of the trace's health. */
#define ALWAYS_READ (4 << 20)

typedef struct {
	int type; /* SQLite's */
	int length; /* of a text */
	union {
		int64_t number;
		double real;
		size_t offset; /* of a text, in the chunk's */
	};
} Value;

typedef struct {
	Value *values;
	GString *texts;
	size_t n_rows;
	uint64_t rows_before_loss; /* counted from the table's start */
	double progress;
	bool is_last;
} Chunk;

/* Where a value comes from. */
typedef struct {
	size_t cell, slot;
	RsColumnType type;
} Pick;

/* Only the analysis's thread uses this, until it has sent the last chunk. */
typedef struct {
	RsSink sink;
	RsRowStream *stream;
	RsRecordsOptions records; /* the caller's */
	GArray *picks;
	Chunk *chunk;
	uint64_t n_rows, rows_before_loss;
	double progress, progress_sent;
	RsHealth *health;
	GError *error;
} Producer;

struct RsRowStream {
	Producer *producer;
	GPtrArray *names; /* of a row's values */
	int *slots; /* for each column, its place among those, or -1 */
	size_t chunk_rows;
	Chunk *chunks[N_CHUNKS];
	GAsyncQueue *full, *empty;
	const RsCapture *capture;
	RsRequest request;
	RsSink *sink;
	RsCancel stop;
	GThread *thread;

	Chunk *chunk; /* the one being read */
	size_t rows_used; /* of that */
	const Value *row;
	uint64_t rows_taken;
	bool has_ended; /* a row after the last was asked for */
};

static void take_empty_chunk(Producer *producer)
{
	producer->chunk = g_async_queue_pop(producer->stream->empty);
	producer->chunk->n_rows = 0;
	g_string_truncate(producer->chunk->texts, 0);
}

static void send_chunk(Producer *producer, bool is_last)
{
	producer->chunk->rows_before_loss = producer->rows_before_loss;
	producer->chunk->progress = producer->progress_sent = producer->progress;
	producer->chunk->is_last = is_last;
	g_async_queue_push(producer->stream->full, producer->chunk);
	if (!is_last)
		take_empty_chunk(producer);
}

static void begin(RsSink *sink, const RsTable *table)
{
	Producer *producer = (Producer *)sink;
	const GPtrArray *names = producer->stream->names;

	g_array_set_size(producer->picks, 0);
	for (size_t cell = 0; cell < table->n_columns; cell++) {
		const RsColumn *column = &table->columns[cell];

		for (unsigned int slot = 0; slot < names->len; slot++)
			if (!g_strcmp0(column->name, names->pdata[slot]))
				g_array_append_vals(producer->picks,
						    &(Pick){ cell, slot, column->type }, 1);
	}
}

static Value keep_text(GString *texts, const char *text)
{
	g_autofree char *mended = NULL;
	size_t offset = texts->len, length = 0;
	unsigned char bits = 0;

	while (text[length])
		bits |= (unsigned char)text[length++];
	if (bits >= 0x80) {
		mended = g_utf8_make_valid(text, -1);
		text = mended;
		length = strlen(text);
	}
	g_string_append_len(texts, text, (gssize)length);
	return (Value){ SQLITE_TEXT, (int)length, .offset = offset };
}

static void row(RsSink *sink, const RsCell *cells)
{
	Producer *producer = (Producer *)sink;
	const RsRowStream *stream = producer->stream;
	Chunk *chunk = producer->chunk;
	Value *values = chunk->values + chunk->n_rows * stream->names->len;

	for (unsigned int i = 0; i < producer->picks->len; i++) {
		const Pick *pick = &g_array_index(producer->picks, Pick, i);
		const RsCell *cell = &cells[pick->cell];

		if (!cell->known)
			values[pick->slot] = (Value){ .type = SQLITE_NULL };
		else if (pick->type >= RS_COLUMN_TEXT)
			values[pick->slot] = keep_text(chunk->texts, cell->text);
		else if (pick->type == RS_COLUMN_REAL)
			values[pick->slot] = (Value){ SQLITE_FLOAT, .real = cell->fraction };
		else
			values[pick->slot] = (Value){ SQLITE_INTEGER, .number = cell->number };
	}
	producer->n_rows++;
	if (++chunk->n_rows == stream->chunk_rows || chunk->texts->len >= CHUNK_TEXT)
		send_chunk(producer, false);
}

static void end(G_GNUC_UNUSED RsSink *sink, G_GNUC_UNUSED uint64_t rows_left_out)
{
}

static bool take_record(const RsRecord *record, void *data)
{
	Producer *producer = data;

	if (record)
		return producer->records.take(record, producer->records.data);
	producer->rows_before_loss = MIN(producer->rows_before_loss, producer->n_rows);
	return true;
}

static void note_progress(void *data, double fraction)
{
	Producer *producer = data;

	if (rs_cancel_triggered(producer->stream->request.cancel))
		rs_cancel_trigger(&producer->stream->stop);
	producer->progress = fraction;
	if (fraction - producer->progress_sent >= LONGEST_WAIT)
		send_chunk(producer, false);
}

static void *analyse(void *data)
{
	RsRowStream *stream = data;
	Producer *producer = stream->producer;
	RsRequest request = stream->request;
	const char *tables[] = { request.tables[0], RS_LOSSES_TABLE, NULL };

	producer->records = request.question.records;
	request.tables = tables;
	request.question.records =
		(RsRecordsOptions){ producer->records.take ? producer->records.types : "",
				    take_record, producer };
	request.cancel = &stream->stop;
	request.progress = note_progress;
	request.progress_data = producer;
	take_empty_chunk(producer);
	rs_analyse(stream->capture, &request, stream->sink, producer->health, &producer->error);
	send_chunk(producer, true);
	return NULL;
}

RsRowStream *rs_row_stream_new(const GPtrArray *columns)
{
	RsRowStream *stream = g_new0(RsRowStream, 1);

	stream->producer = g_new(Producer, 1);
	*stream->producer = (Producer){ .sink = { begin, row, end, false },
					.stream = stream,
					.picks = g_array_new(FALSE, FALSE, sizeof(Pick)),
					.rows_before_loss = NO_LOSS,
					.health = rs_health_new() };
	stream->names = g_ptr_array_new_with_free_func(g_free);
	stream->slots = g_new(int, columns->len);
	for (unsigned int i = 0; i < columns->len; i++) {
		stream->slots[i] = columns->pdata[i] ? (int)stream->names->len : -1;
		if (columns->pdata[i])
			g_ptr_array_add(stream->names, g_strdup(columns->pdata[i]));
	}
	stream->chunk_rows = CHUNK_VALUES / (stream->names->len + 1) + 1;
	stream->full = g_async_queue_new();
	stream->empty = g_async_queue_new();
	for (size_t i = 0; i < N_CHUNKS; i++) {
		Chunk *chunk = stream->chunks[i] = g_new0(Chunk, 1);

		chunk->values = g_new0(Value, stream->chunk_rows * stream->names->len + 1);
		chunk->texts = g_string_new(NULL);
		g_async_queue_push(stream->empty, chunk);
	}
	return stream;
}

RsSink *rs_row_stream_sink(RsRowStream *stream)
{
	return &stream->producer->sink;
}

static void show_progress(const RsRowStream *stream, double fraction)
{
	if (stream->request.progress)
		stream->request.progress(stream->request.progress_data, fraction);
}

/* Moves to the next chunk that has rows, or else to the last. */
static void turn_chunk(RsRowStream *stream)
{
	do {
		if (stream->chunk)
			g_async_queue_push(stream->empty, stream->chunk);
		stream->chunk = g_async_queue_pop(stream->full);
		show_progress(stream, stream->chunk->is_last ? 1 : stream->chunk->progress);
	} while (!stream->chunk->n_rows && !stream->chunk->is_last);
	stream->rows_used = 0;
}

static bool is_sound(const RsRowStream *stream, GError **error)
{
	if (!stream->chunk->is_last || !stream->producer->error)
		return true;
	g_propagate_error(error, g_error_copy(stream->producer->error));
	return false;
}

bool rs_row_stream_start(RsRowStream *stream, const RsCapture *capture, const RsRequest *request,
			 RsSink *sink, GError **error)
{
	g_autoptr(GError) failure = NULL;

	stream->capture = capture;
	stream->request = *request;
	stream->sink = sink;
	stream->thread = g_thread_try_new("rs-analysis", analyse, stream, &failure);
	if (!stream->thread)
		return rs_fail(error, RS_ERROR_INPUT, "the query needs a second thread: %s",
			       failure->message);
	turn_chunk(stream);
	return is_sound(stream, error);
}

bool rs_row_stream_next(RsRowStream *stream, GError **error)
{
	if (stream->rows_used == stream->chunk->n_rows && !stream->chunk->is_last)
		turn_chunk(stream);
	if (stream->rows_used == stream->chunk->n_rows) {
		stream->has_ended = true;
		is_sound(stream, error);
		return false;
	}
	stream->row = stream->chunk->values + stream->rows_used++ * stream->names->len;
	stream->rows_taken++;
	return true;
}

void rs_row_stream_give(const RsRowStream *stream, int column, sqlite3_context *result)
{
	const Value *value;

	if (stream->slots[column] < 0)
		return;
	value = &stream->row[stream->slots[column]];
	if (value->type == SQLITE_INTEGER)
		sqlite3_result_int64(result, value->number);
	else if (value->type == SQLITE_FLOAT)
		sqlite3_result_double(result, value->real);
	else if (value->type == SQLITE_TEXT)
		sqlite3_result_text(result, stream->chunk->texts->str + value->offset,
				    value->length, SQLITE_TRANSIENT);
}

static void wait_for_end(RsRowStream *stream)
{
	while (!stream->chunk->is_last)
		turn_chunk(stream);
	g_thread_join(g_steal_pointer(&stream->thread));
}

static bool has_damage(const RsHealth *health)
{
	return health->len && rs_health_is_damage(rs_health_note(health, 0));
}

/* In a large trace this damage would have gone unseen, so it only warns. */
static void add_with_later_damage(RsHealth *health, RsHealth *notes)
{
	while (has_damage(notes)) {
		const RsHealthNote *note = rs_health_note(notes, 0);

		rs_health_remark(health, RS_HEALTH_FILTER, "after the rows that the query took: %s",
				 note->detail);
		g_array_remove_index(notes, 0);
	}
	rs_health_add_all(health, notes);
}

bool rs_row_stream_finish(RsRowStream *stream, bool reads_all, RsHealth *health, GError **error)
{
	const RsCapture *capture = stream->capture;
	bool stops;

	/* This goes by the rows taken, since how far the analysis has run ahead is a race. */
	reads_all |= stream->has_ended || stream->chunk->rows_before_loss < stream->rows_taken;
	stops = !reads_all && rs_capture_stored_size(capture) > ALWAYS_READ;
	if (stops)
		rs_cancel_trigger(&stream->stop);
	wait_for_end(stream);
	if (stops) {
		rs_health_add_all(health, capture->health);
		rs_health_remark(health, RS_HEALTH_FILTER,
				 "the query stopped before the end of the trace, so loss and "
				 "damage may have gone unseen; --strict reads it all");
		return true;
	}
	if (reads_all || has_damage(capture->health))
		rs_health_add_all(health, stream->producer->health);
	else
		add_with_later_damage(health, stream->producer->health);
	return is_sound(stream, error);
}

void rs_row_stream_abandon(RsRowStream *stream)
{
	rs_cancel_trigger(&stream->stop);
	if (stream->thread)
		wait_for_end(stream);
}

void rs_row_stream_free(RsRowStream *stream)
{
	if (!stream)
		return;
	rs_row_stream_abandon(stream);
	for (size_t i = 0; i < N_CHUNKS; i++) {
		g_free(stream->chunks[i]->values);
		g_string_free(stream->chunks[i]->texts, TRUE);
		g_free(stream->chunks[i]);
	}
	g_async_queue_unref(stream->full);
	g_async_queue_unref(stream->empty);
	g_array_unref(stream->producer->picks);
	g_array_unref(stream->producer->health);
	g_clear_error(&stream->producer->error);
	g_free(stream->producer);
	g_ptr_array_unref(stream->names);
	g_free(stream->slots);
	g_free(stream);
}
