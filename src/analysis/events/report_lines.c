// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/events/report_lines.h"

#include "tracepoint/fields.h"

/*
 * Only its CPU's next record tells whether an entry is a leaf's, and the other CPUs' lines wait for
 * that. After this many, the call is shown with braces.
 */
#define MOST_WAITING 16384

/* One that waits for its turn. */
typedef struct {
	RsDraft draft;
	GString *payload, *printed; /* the draft's */
	bool is_shown; /* else it is only counted */
	bool is_open; /* an entry, which may still become a leaf */
} Line;

typedef struct {
	Line *open; /* its latest line, if that is open */
	bool has_loss; /* since its latest line */
	uint64_t lost; /* 0 if the number is unknown */
} Stream;

/* The fields of a function_graph record. */
typedef struct {
	const RsEventType *type;
	const RsNamedField *function, *depth, *entered, *left;
} CallFields;

struct RsEventLines {
	RsEventRows *rows;
	const RsContext *context;
	Line *ring;
	unsigned int first, count;
	Stream *streams;
	CallFields call_fields[2]; /* of the latest entry's type, and the latest exit's */
	bool names_exits; /* because their entries may not be shown */
};

RsEventLines *rs_event_lines_new(const RsContext *context, RsEventRows *rows)
{
	RsEventLines *lines = RS_POOL_NEW(context->pool, RsEventLines, 1);

	*lines = (RsEventLines){
		.rows = rows,
		.context = context,
		.ring = RS_POOL_NEW(context->pool, Line, MOST_WAITING),
		.streams = RS_POOL_NEW(context->pool, Stream, context->capture->streams->len),
		.names_exits = context->question->events.names ||
			       context->question->events.filter || context->selection->has_windows
	};
	return lines;
}

/* Completes a stream's open line, if it has one. With `exit` the call is a leaf. */
static void close_entry(Stream *stream, const RsCall *exit)
{
	Line *line = g_steal_pointer(&stream->open);

	if (!line)
		return;
	line->is_open = false;
	if (exit) {
		line->draft.form = RS_LINE_LEAF;
		line->draft.call = *exit;
	}
}

/* The symbols are not for other threads, so the function is looked up here. */
static void send_line(const RsEventLines *lines, RsDraft *draft)
{
	const RsContext *context = lines->context;

	if (draft->form != RS_LINE_TEXT && draft->form != RS_LINE_EXIT) {
		const RsStream *stream = rs_capture_stream(context->capture, draft->event.stream);
		uint64_t start;

		draft->text.printed = rs_kernel_find_symbol(
			context->symbols->kernels[stream->buffer->source->index],
			draft->call.function, &start);
	}
	rs_event_rows_add(lines->rows, draft);
}

static void send_complete_lines(RsEventLines *lines)
{
	for (; lines->count && !lines->ring[lines->first].is_open; lines->count--) {
		Line *line = &lines->ring[lines->first];

		lines->first = (lines->first + 1) % MOST_WAITING;
		if (line->is_shown)
			send_line(lines, &line->draft);
	}
	/* Starting again at the front leaves most of the ring untouched. */
	if (!lines->count)
		lines->first = 0;
}

static bool read_number(const RsRecord *record, const RsNamedField *named, uint64_t *number)
{
	if (!named || (uint32_t)named->field.offset + named->field.size > record->event->size)
		return false;
	*number = rs_field_unsigned(&named->field, record->event->payload);
	return true;
}

/* False for any record but a sound one of function_graph. */
static bool read_call(RsEventLines *lines, const RsRecord *record, RsCall *call)
{
	CallFields *fields = &lines->call_fields[record->type->kind == RS_EVENT_CALL_EXIT];
	uint64_t entered = 0, left = 0;

	if (!(RS_KIND(record->type->kind) & RS_KINDS_CALL))
		return false;
	if (fields->type != record->type)
		*fields = (CallFields){ record->type, rs_find_number_field(record->fields, "func"),
					rs_find_number_field(record->fields, "depth"),
					rs_find_number_field(record->fields, "calltime"),
					rs_find_number_field(record->fields, "rettime") };
	call->has_duration = read_number(record, fields->entered, &entered) &&
			     read_number(record, fields->left, &left) && left >= entered &&
			     lines->context->reading->clock_is_time;
	call->duration = left - entered;
	if (!read_number(record, fields->function, &call->function) ||
	    !read_number(record, fields->depth, &call->depth))
		return false;
	/* A task that was inside calls when tracing began can return to a depth below 0. */
	call->depth = (uint64_t)MAX((int32_t)call->depth, 0);
	return true;
}

static const char *keep_copy(const RsEventLines *lines, GString **copy, const void *bytes,
			     size_t size)
{
	if (!*copy)
		*copy = rs_pool_string(lines->context->pool);
	return g_string_append_len(g_string_truncate(*copy, 0), bytes, (gssize)size)->str;
}

static Line *hold_line(RsEventLines *lines, const RsDraft *draft, bool is_shown)
{
	const RsTextPlan *text = &draft->text;
	Line *line;

	if (lines->count == MOST_WAITING) {
		close_entry(&lines->streams[lines->ring[lines->first].draft.event.stream], NULL);
		send_complete_lines(lines);
	}
	line = &lines->ring[(lines->first + lines->count++) % MOST_WAITING];
	line->draft = *draft;
	line->is_shown = is_shown;
	if (text->template)
		line->draft.event.payload = (const uint8_t *)keep_copy(
			lines, &line->payload, draft->event.payload, draft->event.size);
	else if (text->printed)
		line->draft.text.printed =
			keep_copy(lines, &line->printed, text->printed, strlen(text->printed));
	return line;
}

static RsLineForm form_of_call(const RsEventLines *lines, const RsRecord *record)
{
	if (record->type->kind != RS_EVENT_CALL_EXIT)
		return RS_LINE_ENTRY;
	return lines->names_exits ? RS_LINE_NAMED_EXIT : RS_LINE_EXIT;
}

void rs_event_lines_add(RsEventLines *lines, const RsRecord *record)
{
	Stream *stream = &lines->streams[record->event->stream];
	const RsDraft *open = stream->open ? &stream->open->draft : NULL;
	RsCall call = { 0 };
	bool is_call = read_call(lines, record, &call), is_shown;
	RsDraft draft;

	if (is_call && record->type->kind == RS_EVENT_CALL_EXIT && open &&
	    open->event.task == record->event->task && open->call.function == call.function &&
	    open->call.depth == call.depth) {
		close_entry(stream, &call);
		send_complete_lines(lines);
		return;
	}
	close_entry(stream, NULL);
	is_shown = rs_event_rows_admit(lines->rows);
	if (!is_shown && !is_call && !lines->count)
		return;
	rs_event_rows_draft(lines->rows, record, is_shown && !is_call, &draft);
	draft.form = is_call ? form_of_call(lines, record) : RS_LINE_TEXT;
	draft.call = call;
	draft.follows_loss = stream->has_loss;
	draft.lost = stream->lost;
	stream->has_loss = false;
	if (draft.form == RS_LINE_ENTRY) {
		stream->open = hold_line(lines, &draft, is_shown);
		stream->open->is_open = true;
	} else if (lines->count) {
		hold_line(lines, &draft, is_shown);
	} else if (is_shown) {
		send_line(lines, &draft);
	}
	send_complete_lines(lines);
}

void rs_event_lines_skip(RsEventLines *lines, const RsRecord *record)
{
	Stream *stream = &lines->streams[record->event->stream];
	RsCall call;

	if (stream->open && read_call(lines, record, &call) &&
	    (stream->open->draft.event.task != record->event->task ||
	     call.depth <= stream->open->draft.call.depth))
		close_entry(stream, NULL);
}

void rs_event_lines_lose(RsEventLines *lines, const RsEvent *loss)
{
	const RsSelection *selection = lines->context->selection;
	const RsWindow *window = rs_selection_window_from(selection, loss->time);
	Stream *stream = &lines->streams[loss->stream];

	close_entry(stream, NULL);
	/* A gap of no length is a clock's small step back, in which nothing is lost. */
	if ((!loss->loss.count && loss->loss.until <= loss->time) ||
	    (selection->has_windows && (!window || window->from > loss->loss.until)))
		return;
	if (!stream->has_loss)
		stream->lost = loss->loss.count;
	else
		stream->lost =
			stream->lost && loss->loss.count ? stream->lost + loss->loss.count : 0;
	stream->has_loss = true;
}

void rs_event_lines_finish(RsEventLines *lines)
{
	for (unsigned int i = 0; i < lines->context->capture->streams->len; i++)
		close_entry(&lines->streams[i], NULL);
	send_complete_lines(lines);
}
