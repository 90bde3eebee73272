// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/events/line_text.h"

#include <inttypes.h>

#include "base/digits.h"
#include "base/text.h"

#define DEEPEST_INDENT 256
#define COMM_WIDTH 16
#define TID_WIDTH 5
#define NAME_WIDTH 21
#define DURATION_WIDTH 13

RsLineStyle rs_line_style(const RsContext *context)
{
	RsLineStyle style = { .capture = context->capture,
			      .origin = context->question->relative ? context->reading->start : 0,
			      .clock_is_time = context->reading->clock_is_time };

	for (unsigned int i = 0; i < context->capture->buffers->len; i++) {
		const char *name = rs_capture_buffer(context->capture, i)->name;

		if (!g_str_equal(name, RS_TOP_INSTANCE))
			style.instance_width = MAX(style.instance_width, strlen(name) + 2);
	}
	return style;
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

static void append_time(const RsLineStyle *style, GString *out, int64_t time)
{
	uint64_t size;

	time -= style->origin;
	size = time < 0 ? -(uint64_t)time : (uint64_t)time;
	if (time < 0)
		g_string_append_c(out, '-');
	if (!style->clock_is_time) {
		rs_append_digits(out, size, time < 0 ? 0 : 11, ' ');
		return;
	}
	size = (size + 500) / 1000;
	rs_append_digits(out, size / G_USEC_PER_SEC, time < 0 ? 0 : 5, ' ');
	g_string_append_c(out, '.');
	rs_append_digits(out, size % G_USEC_PER_SEC, 6, '0');
}

static void append_instance(const RsLineStyle *style, GString *out, const RsEvent *event)
{
	const char *name = rs_capture_stream(style->capture, event->stream)->buffer->name;

	if (g_str_equal(name, RS_TOP_INSTANCE)) {
		rs_append_copies(out, ' ', style->instance_width);
		return;
	}
	append_to_the_right(out, name, style->instance_width - 2);
	g_string_append(out, ": ");
}

static void append_loss(const RsLineStyle *style, GString *out, const RsEvent *event, uint64_t lost)
{
	append_instance(style, out, event);
	g_string_append_printf(out, "CPU:%u [", event->cpu);
	if (lost)
		g_string_append_printf(out, "%" PRIu64 " ", lost);
	g_string_append(out, "EVENTS DROPPED]\n");
}

static void append_heading(const RsLineStyle *style, GString *out, const RsDraft *draft)
{
	const char *comm = draft->comm;
	int32_t tid = draft->tid;
	size_t start;

	if (style->instance_width)
		append_instance(style, out, &draft->event);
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
	if (draft->event.cpu == RS_NO_CPU)
		g_string_append(out, "---");
	else
		rs_append_digits(out, draft->event.cpu, 3, '0');
	rs_append_bytes(out, "] ", 2);
	append_time(style, out, draft->event.time);
	rs_append_bytes(out, ": ", 2);
	start = out->len;
	rs_append_escaped(out, draft->type->name);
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

static void append_duration_and_indent(GString *out, const RsCall *call)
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

static void append_function(GString *out, const RsDraft *draft)
{
	if (draft->text.printed)
		rs_append_escaped(out, draft->text.printed);
	else
		g_string_append_printf(out, "0x%" PRIx64, draft->call.function);
}

static void append_call(GString *out, const RsDraft *draft)
{
	append_duration_and_indent(out, &draft->call);
	if (draft->form == RS_LINE_EXIT) {
		g_string_append_c(out, '}');
	} else if (draft->form == RS_LINE_NAMED_EXIT) {
		append_function(g_string_append(out, "} /* "), draft);
		g_string_append(out, " */");
	} else {
		append_function(out, draft);
		g_string_append(out, draft->form == RS_LINE_LEAF ? "();" : "() {");
	}
}

void rs_line_append(const RsLineStyle *style, const RsDraft *draft, char *text, GString *out)
{
	if (draft->follows_loss)
		append_loss(style, out, &draft->event, draft->lost);
	append_heading(style, out, draft);
	if (draft->form == RS_LINE_TEXT)
		append_text(out, text, draft->type->kind == RS_EVENT_STACK);
	else
		append_call(out, draft);
}
