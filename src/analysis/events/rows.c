// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/events/rows.h"

#include "analysis/events/field_columns.h"
#include "analysis/events/line_text.h"
#include "base/digits.h"
#include "base/relay.h"

#define TEXT_COLUMN 6
/* A chunk is full when it reaches either. It is then worth waking a thread for. */
#define CHUNK_CELLS 8192
#define CHUNK_BYTES (128 << 10)

static const RsColumn columns[RS_EVENT_COLUMNS] = {
	{ "time_ns", RS_COLUMN_TIME, "Time", RS_KEEP },
	{ "cpu", RS_COLUMN_ID, "CPU", RS_KEEP },
	{ "tid", RS_COLUMN_ID, "TID", RS_KEEP },
	{ "comm", RS_COLUMN_TEXT, "Task", RS_IF_ROOM },
	{ "system", RS_COLUMN_TEXT, NULL, RS_KEEP },
	{ "name", RS_COLUMN_TEXT, "Event", RS_KEEP },
	{ "text", RS_COLUMN_PROSE, "Text", RS_KEEP },
};

const RsTable rs_event_rows_table = { .name = "events",
				      .title = "Events",
				      .when_empty = "No tracepoint records.",
				      RS_COLUMNS(columns),
				      .limit = RS_LIMIT_ALL,
				      .flows = true };

typedef struct {
	RsDraft *drafts;
	size_t count;
	GString *input; /* what the drafts point to, in their order */
	size_t weight; /* counts towards its bytes */
	RsCell *cells;
	GString *texts, *lasts; /* of the text column, and of a last one with a line or an object */
	GStringChunk *values; /* of fields */
} Chunk;

/* All that other threads read. It does not change. */
typedef struct {
	RsTable table;
	RsColumn columns[RS_MAX_COLUMNS];
	const RsEventFields *fields; /* a form has at most one of this and lines */
	bool has_lines;
	RsLineStyle style;
} Form;

struct RsEventRows {
	const Form *form;
	const RsContext *context;
	RsEventText **printers; /* for each source; NULL until its first record */
	uint64_t admitted, left_out;
	RsRelay *relay;
	Chunk *chunk; /* the one that is being filled */
	size_t chunk_rows;
};

static void *new_chunk(void *data)
{
	const RsEventRows *rows = data;
	Chunk *chunk = g_new(Chunk, 1);

	*chunk = (Chunk){ .drafts = g_new(RsDraft, rows->chunk_rows),
			  .input = g_string_new(NULL),
			  .cells = g_new(RsCell, rows->chunk_rows * rows->form->table.n_columns),
			  .texts = g_string_new(NULL),
			  .lasts = g_string_new(NULL),
			  .values = g_string_chunk_new(16384) };
	return chunk;
}

static void free_chunk(void *data)
{
	Chunk *chunk = data;

	g_free(chunk->drafts);
	g_string_free(chunk->input, TRUE);
	g_free(chunk->cells);
	g_string_free(chunk->texts, TRUE);
	g_string_free(chunk->lasts, TRUE);
	g_string_chunk_free(chunk->values);
	g_free(chunk);
}

static bool needs_payload(const Form *form, const RsDraft *draft)
{
	return draft->text.template || form->fields;
}

/* Points the draft at its copies, which start at `input`. Returns where the next draft's start. */
static const char *find_copies(const Form *form, RsDraft *draft, const char *input)
{
	if (needs_payload(form, draft)) {
		draft->event.payload = (const uint8_t *)input;
		input += draft->event.size;
	}
	if (!draft->text.printed)
		return input;
	draft->text.printed = input;
	return input + strlen(input) + 1;
}

static void describe(const RsDraft *draft, RsCell *cells)
{
	*cells++ = rs_number(draft->event.time);
	*cells++ = rs_number_if(draft->event.cpu != RS_NO_CPU, draft->event.cpu);
	*cells++ = rs_number_if(draft->tid != RS_NO_TID, draft->tid);
	*cells++ = rs_text(draft->comm);
	*cells++ = rs_text(draft->type->system);
	*cells = rs_text(draft->type->name);
}

/* Returns whether it has added to `lasts`. The cells of the two strings get offsets for now. */
static bool make_row(const Form *form, Chunk *chunk, const RsDraft *draft, RsCell *cells)
{
	size_t text = chunk->texts->len, last = chunk->lasts->len;
	RsRecord record = { .event = &draft->event,
			    .type = draft->type,
			    .fields = draft->fields,
			    .texts = chunk->values };
	bool has_last = form->has_lines;

	describe(draft, cells);
	if (draft->form == RS_LINE_TEXT && (draft->text.template || draft->text.printed))
		rs_event_text_append(&draft->text, &draft->event, chunk->texts);
	if (form->has_lines)
		rs_line_append(&form->style, draft, chunk->texts->str + text, chunk->lasts);
	else if (form->fields)
		has_last = rs_event_fields_fill(form->fields, &record, cells, chunk->lasts);
	/* The function plugin indents by what it printed before, which filters would change. */
	while (g_ascii_isspace(chunk->texts->str[text]))
		text++;
	cells[TEXT_COLUMN] = rs_count(text);
	rs_append_copies(chunk->texts, '\0', 1);
	if (has_last) {
		cells[form->table.n_columns - 1] = rs_count(last);
		rs_append_copies(chunk->lasts, '\0', 1);
	}
	return has_last;
}

static void make_rows(void *data, void *job)
{
	const Form *form = ((const RsEventRows *)data)->form;
	Chunk *chunk = job;
	const char *input = chunk->input->str;
	size_t width = form->table.n_columns;
	bool has_last = false;

	g_string_truncate(chunk->texts, 0);
	g_string_truncate(chunk->lasts, 0);
	g_string_chunk_clear(chunk->values);
	for (size_t i = 0; i < chunk->count; i++) {
		RsDraft draft = chunk->drafts[i];

		input = find_copies(form, &draft, input);
		has_last = make_row(form, chunk, &draft, chunk->cells + i * width);
	}
	/* The strings no longer move. */
	for (RsCell *cells = chunk->cells; cells < chunk->cells + chunk->count * width;
	     cells += width) {
		cells[TEXT_COLUMN].text = chunk->texts->str + cells[TEXT_COLUMN].number;
		if (has_last)
			cells[width - 1].text = chunk->lasts->str + cells[width - 1].number;
	}
}

static void send_rows(void *data, void *job)
{
	const RsEventRows *rows = data;
	Chunk *chunk = job;

	for (size_t i = 0; i < chunk->count && !rows->context->flow->sink->failed; i++) {
		RsSink *sink = rs_flow(rows->context, &rows->form->table);

		sink->row(sink, chunk->cells + i * rows->form->table.n_columns);
	}
	chunk->count = chunk->weight = 0;
	g_string_truncate(chunk->input, 0);
}

static void init_form(Form *form, const RsContext *context, const RsEventChoice *choice)
{
	static const RsColumn lines = { NULL, RS_COLUMN_LINES, "", RS_KEEP };
	const RsEventsOptions *options = &context->question->events;

	form->table = rs_event_rows_table;
	form->table.columns = memcpy(form->columns, columns, sizeof(columns));
	if (options->names || options->filter || rs_selection_filters(context->selection))
		form->table.when_empty = "No tracepoint record is selected.";
	form->has_lines = options->form == RS_EVENTS_AS_LINES;
	form->style = rs_line_style(context);
	if (form->has_lines)
		form->columns[form->table.n_columns++] = lines;
	else if (options->form != RS_EVENTS_PLAIN)
		form->fields = rs_event_fields_new(context, choice, &form->table, form->columns);
}

RsEventRows *rs_event_rows_new(const RsContext *context, const RsEventChoice *choice)
{
	static const RsRelayClass class = { "making rows", new_chunk, free_chunk,
					    make_rows,	   send_rows, false };
	RsEventRows *rows = RS_POOL_NEW(context->pool, RsEventRows, 1);
	Form *form = RS_POOL_NEW(context->pool, Form, 1);

	init_form(form, context, choice);
	rows->form = form;
	rows->context = context;
	rows->printers = RS_POOL_NEW(context->pool, RsEventText *, context->capture->sources->len);
	rows->chunk_rows = CHUNK_CELLS / rows->form->table.n_columns;
	rows->relay = rs_relay_new(&class, rows, context->question->events.jobs);
	rows->chunk = rs_relay_chunk(rows->relay);
	return rows;
}

void rs_event_rows_stop(RsEventRows *rows)
{
	g_clear_pointer(&rows->relay, rs_relay_free);
}

bool rs_event_rows_admit(RsEventRows *rows)
{
	uint64_t most = rows->context->question->events.most_rows;
	bool is_wanted = !most || rows->admitted < most;

	rows->admitted += is_wanted;
	rows->left_out += !is_wanted;
	return is_wanted;
}

void rs_event_rows_draft(RsEventRows *rows, const RsRecord *record, bool has_text, RsDraft *draft)
{
	RsEventText **printer = &rows->printers[record->source->index];

	/* Clearing the whole draft first would take longer than all of this. */
	draft->event = *record->event;
	draft->type = record->type;
	draft->fields = record->fields;
	draft->comm = rs_record_comm(record);
	draft->tid = rs_record_tid(record);
	draft->form = RS_LINE_TEXT;
	draft->text.template = NULL;
	draft->text.printed = NULL;
	if (!has_text)
		return;
	if (!*printer)
		*printer = rs_event_text_new(record);
	rs_event_text_plan(*printer, record, &draft->text);
}

void rs_event_rows_add(RsEventRows *rows, const RsDraft *draft)
{
	Chunk *chunk = rows->chunk;
	size_t size = draft->event.size;

	chunk->drafts[chunk->count++] = *draft;
	if (needs_payload(rows->form, draft))
		rs_append_bytes(chunk->input, (const char *)draft->event.payload, size);
	if (draft->text.printed)
		rs_append_bytes(chunk->input, draft->text.printed, strlen(draft->text.printed) + 1);
	/* A damaged format can have thousands of fields that each cover the record. */
	if (rows->form->fields)
		chunk->weight += draft->fields->len / 16 * MIN(size, CHUNK_BYTES);
	if (chunk->count < rows->chunk_rows && chunk->input->len + chunk->weight < CHUNK_BYTES)
		return;
	rs_relay_pass(rows->relay);
	rows->chunk = rs_relay_chunk(rows->relay);
}

void rs_event_rows_end_batch(RsEventRows *rows)
{
	if (rows->context->question->events.jobs > 1) {
		rs_relay_poll(rows->relay);
		return;
	}
	rs_relay_drain(rows->relay);
	rows->chunk = rs_relay_chunk(rows->relay);
}

void rs_event_rows_finish(RsEventRows *rows)
{
	rs_relay_drain(rows->relay);
	rs_event_rows_stop(rows);
	for (unsigned int i = 0; i < rows->context->capture->sources->len; i++)
		if (rows->printers[i])
			rs_event_text_add_health(rows->printers[i], rows->context->health);
}

void rs_event_rows_end(RsEventRows *rows)
{
	RsSink *sink = rs_flow(rows->context, &rows->form->table);

	sink->end(sink, rows->left_out);
}
