// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/events/report_lines.h"

#include <inttypes.h>

#include "base/digits.h"
#include "base/text.h"
#include "tracepoint/fields.h"

/*
 * Only its CPU's next record tells whether an entry is a leaf's, and the other CPUs' lines wait for
 * that. After this many, the call is shown with braces.
 */
#define MOST_WAITING 16384
#define DEEPEST_INDENT 256

#define COMM_WIDTH 16
#define TID_WIDTH 5
#define NAME_WIDTH 21
#define DURATION_WIDTH 13

typedef struct {
	uint64_t function, depth, duration;
	bool has_duration;
} Call;

typedef struct {
	RsCell cells[RS_EVENT_COLUMNS + 1];
	GString *text, *line;
	bool is_shown; /* else it is only counted */
	bool is_open; /* an entry, whose line has only its heading so far */
	const RsSource *source;
	RsTaskId task;
	uint16_t stream;
	Call call;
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
	size_t instance_width; /* 0 if there is only the top instance */
	bool names_exits; /* because their entries may not be shown */
};

RsEventLines *rs_event_lines_new(RsEventRows *rows)
{
	const RsContext *context = rows->context;
	RsEventLines *lines = RS_POOL_NEW(context->pool, RsEventLines, 1);

	*lines = (RsEventLines){
		.rows = rows,
		.context = context,
		.ring = RS_POOL_NEW(context->pool, Line, MOST_WAITING),
		.streams = RS_POOL_NEW(context->pool, Stream, context->capture->streams->len),
		.names_exits = context->question->events.names ||
			       context->question->events.filter || context->selection->has_windows
	};
	for (unsigned int i = 0; i < context->capture->buffers->len; i++) {
		const char *name = rs_capture_buffer(context->capture, i)->name;

		if (!g_str_equal(name, RS_TOP_INSTANCE))
			lines->instance_width = MAX(lines->instance_width, strlen(name) + 2);
	}
	return lines;
}

static void pad_from(GString *out, size_t start, size_t width)
{
	rs_append_copies(out, ' ', width - MIN(width, out->len - start));
}

static void append_to_the_right(GString *out, const char *text, size_t width)
{
	rs_append_copies(out, ' ', width - MIN(width, strlen(text)));
	rs_append_escaped(out, text);
}

static void append_time(GString *out, const RsContext *context, int64_t time)
{
	uint64_t size;

	time -= context->question->relative ? context->reading->start : 0;
	size = time < 0 ? -(uint64_t)time : (uint64_t)time;
	if (time < 0)
		g_string_append_c(out, '-');
	if (!context->reading->clock_is_time) {
		rs_append_digits(out, size, time < 0 ? 0 : 11, ' ');
		return;
	}
	size = (size + 500) / 1000;
	rs_append_digits(out, size / G_USEC_PER_SEC, time < 0 ? 0 : 5, ' ');
	g_string_append_c(out, '.');
	rs_append_digits(out, size % G_USEC_PER_SEC, 6, '0');
}

static void append_instance(const RsEventLines *lines, GString *out, const RsEvent *event)
{
	const char *name = rs_capture_stream(lines->context->capture, event->stream)->buffer->name;

	if (g_str_equal(name, RS_TOP_INSTANCE)) {
		rs_append_copies(out, ' ', lines->instance_width);
		return;
	}
	append_to_the_right(out, name, lines->instance_width - 2);
	g_string_append(out, ": ");
}

static void append_loss(const RsEventLines *lines, GString *out, const RsEvent *event)
{
	uint64_t lost = lines->streams[event->stream].lost;

	append_instance(lines, out, event);
	g_string_append_printf(out, "CPU:%u [", event->cpu);
	if (lost)
		g_string_append_printf(out, "%" PRIu64 " ", lost);
	g_string_append(out, "EVENTS DROPPED]\n");
}

static void append_heading(const RsEventLines *lines, GString *out, const RsRecord *record)
{
	const char *comm = rs_record_comm(record);
	int32_t tid = rs_record_tid(record);
	size_t start;

	if (lines->instance_width)
		append_instance(lines, out, record->event);
	if (!tid || !comm)
		comm = tid ? "<...>" : "<idle>";
	append_to_the_right(out, comm, COMM_WIDTH);
	start = g_string_append_c(out, '-')->len;
	if (tid == RS_NO_TID)
		g_string_append_c(out, '?');
	else
		rs_append_signed(out, tid);
	pad_from(out, start, TID_WIDTH);
	rs_append_bytes(out, " [", 2);
	if (record->event->cpu == RS_NO_CPU)
		g_string_append(out, "---");
	else
		rs_append_digits(out, record->event->cpu, 3, '0');
	rs_append_bytes(out, "] ", 2);
	append_time(out, lines->context, record->event->time);
	rs_append_bytes(out, ": ", 2);
	start = out->len;
	rs_append_escaped(out, record->type->name);
	pad_from(g_string_append_c(out, ':'), start, NAME_WIDTH);
	g_string_append_c(out, ' ');
}

/* Only a stack has several lines. In other text, a new line could pose as an event. */
static void append_text(GString *out, char *text, bool is_stack)
{
	for (char *end; is_stack && (end = strchr(text, '\n')); text = end + 1) {
		*end = '\0';
		rs_append_escaped(out, text + (*text == '\t'));
		g_string_append_c(out, '\n');
		*end = '\n';
	}
	rs_append_escaped(out, text + (is_stack && *text == '\t'));
}

static char mark_of(uint64_t ns)
{
	if (ns > 1000000)
		return ns > (uint64_t)RS_NS_PER_SECOND ? '$' : '#';
	if (ns > 10000)
		return ns > 100000 ? '!' : '+';
	return ' ';
}

static void append_duration_and_indent(GString *out, const Call *call)
{
	size_t start = out->len;

	if (call->has_duration) {
		g_string_append_c(out, mark_of(call->duration));
		g_string_append_c(out, ' ');
		rs_append_digits(out, call->duration / 1000, 0, ' ');
		g_string_append_c(out, '.');
		rs_append_digits(out, call->duration % 1000, 3, '0');
		rs_append_bytes(out, " us ", 4);
	}
	pad_from(out, start, DURATION_WIDTH);
	g_string_append_c(out, '|');
	rs_append_copies(out, ' ', 2 + 2 * (size_t)MIN(call->depth, DEEPEST_INDENT));
}

static void append_function(const RsEventLines *lines, const Line *line)
{
	uint64_t start;
	const char *name = rs_kernel_find_symbol(
		lines->context->symbols->kernels[line->source->index], line->call.function, &start);

	if (name)
		rs_append_escaped(line->line, name);
	else
		g_string_append_printf(line->line, "0x%" PRIx64, line->call.function);
}

static void append_exit(const RsEventLines *lines, const Line *line)
{
	append_duration_and_indent(line->line, &line->call);
	g_string_append_c(line->line, '}');
	if (!lines->names_exits)
		return;
	g_string_append(line->line, " /* ");
	append_function(lines, line);
	g_string_append(line->line, " */");
}

/* Completes a stream's open line, if it has one. With `exit` the call is a leaf. */
static void close_entry(const RsEventLines *lines, Stream *stream, const Call *exit)
{
	Line *line = g_steal_pointer(&stream->open);

	if (!line)
		return;
	line->is_open = false;
	if (!line->is_shown)
		return;
	append_duration_and_indent(line->line, exit ? exit : &line->call);
	append_function(lines, line);
	g_string_append(line->line, exit ? "();" : "() {");
}

static void send_complete_lines(RsEventLines *lines)
{
	for (; lines->count && !lines->ring[lines->first].is_open; lines->count--) {
		Line *line = &lines->ring[lines->first];

		lines->first = (lines->first + 1) % MOST_WAITING;
		if (!line->is_shown)
			continue;
		line->cells[RS_EVENT_TEXT_COLUMN] = rs_text(g_strchug(line->text->str));
		line->cells[RS_EVENT_COLUMNS] = rs_text(line->line->str);
		rs_event_rows_send(lines->rows, line->cells);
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
static bool read_call(RsEventLines *lines, const RsRecord *record, Call *call)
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

static Line *begin_line(RsEventLines *lines, const RsRecord *record, const Call *call)
{
	Line *line;

	if (lines->count == MOST_WAITING) {
		close_entry(lines, &lines->streams[lines->ring[lines->first].stream], NULL);
		send_complete_lines(lines);
	}
	line = &lines->ring[(lines->first + lines->count++) % MOST_WAITING];
	if (!line->line) {
		line->text = rs_pool_string(lines->context->pool);
		line->line = rs_pool_string(lines->context->pool);
	}
	line->is_shown = rs_event_rows_admit(lines->rows);
	line->source = record->source;
	line->task = record->event->task;
	line->stream = record->event->stream;
	line->call = *call;
	if (!line->is_shown)
		return line;
	rs_event_rows_describe(record, line->cells);
	g_string_truncate(line->text, 0);
	g_string_truncate(line->line, 0);
	if (lines->streams[line->stream].has_loss)
		append_loss(lines, line->line, record->event);
	append_heading(lines, line->line, record);
	return line;
}

void rs_event_lines_add(RsEventLines *lines, const RsRecord *record)
{
	Stream *stream = &lines->streams[record->event->stream];
	const Line *open = stream->open;
	Call call = { 0 };
	bool is_call = read_call(lines, record, &call);
	bool is_exit = is_call && record->type->kind == RS_EVENT_CALL_EXIT;
	Line *line;

	if (is_exit && open && open->task == record->event->task &&
	    open->call.function == call.function && open->call.depth == call.depth) {
		close_entry(lines, stream, &call);
		send_complete_lines(lines);
		return;
	}
	close_entry(lines, stream, NULL);
	line = begin_line(lines, record, &call);
	stream->has_loss = false;
	if (is_call && !is_exit) {
		line->is_open = true;
		stream->open = line;
	} else if (line->is_shown && is_exit) {
		append_exit(lines, line);
	} else if (line->is_shown) {
		const char *text = rs_event_rows_text(lines->rows, record);

		rs_append_bytes(line->text, text, strlen(text));
		append_text(line->line, line->text->str, record->type->kind == RS_EVENT_STACK);
	}
	send_complete_lines(lines);
}

void rs_event_lines_skip(RsEventLines *lines, const RsRecord *record)
{
	Stream *stream = &lines->streams[record->event->stream];
	Call call;

	if (stream->open && read_call(lines, record, &call) &&
	    (stream->open->task != record->event->task || call.depth <= stream->open->call.depth))
		close_entry(lines, stream, NULL);
}

void rs_event_lines_lose(RsEventLines *lines, const RsEvent *loss)
{
	const RsSelection *selection = lines->context->selection;
	const RsWindow *window = rs_selection_window_from(selection, loss->time);
	Stream *stream = &lines->streams[loss->stream];

	close_entry(lines, stream, NULL);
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
		close_entry(lines, &lines->streams[i], NULL);
	send_complete_lines(lines);
}
