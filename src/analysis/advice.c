// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/advice.h"

#include "analysis/kinds.h"
#include "base/text.h"

#define SAFE_IN_SHELL G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+./:,=@%"

static const RsColumn columns[] = {
	{ "command", RS_COLUMN_COMMAND, "", RS_KEEP },
	{ "purpose", RS_COLUMN_TEXT, NULL, RS_KEEP },
};

const RsTable rs_advice_table = {
	.name = "next",
	.title = "What to run next",
	RS_COLUMNS(columns),
	.fixed_order = true,
};

static void append_inputs(GString *out, const RsCapture *capture)
{
	const char *last = NULL;

	for (unsigned int i = 0; i < capture->sources->len; i++) {
		const RsSource *source = rs_capture_source(capture, i);
		const char *path =
			source->origin.container ? source->origin.container : source->path;
		g_autofree char *quoted = g_shell_quote(path);

		if (g_strcmp0(path, last))
			g_string_append_printf(out, " %s",
					       path[strspn(path, SAFE_IN_SHELL)] ? quoted : path);
		last = path;
	}
}

static void suggest(RsSink *sink, const RsReading *reading, const char *words, const char *purpose)
{
	g_autoptr(GString) command = g_string_new("ringside ");

	append_inputs(g_string_append(command, words), reading->capture);
	RS_ROW(sink, rs_text(command->str), rs_text(purpose));
}

static void suggest_why(const RsAdvice *advice, const RsReading *reading, RsSink *sink)
{
	g_autoptr(GString) words = g_string_new(NULL);

	g_string_printf(words, "why --kind %s --task %d --at ", advice->delay_kind,
			advice->delay_tid);
	rs_append_seconds(words, advice->delay_start);
	suggest(sink, reading, words->str, "the first delay in full");
	suggest(sink, reading, "why --summary", "what to fix first");
}

void rs_advice_emit(const RsAdvice *advice, const RsQuestion *question, const RsReading *reading,
		    RsSink *sink)
{
	g_autofree char *kinds = rs_kinds_list_answered(question, reading);
	RsKindSet present = rs_reading_kinds(reading, true);
	bool has_profile = rs_need_is_met(&rs_need_hot_functions, reading, NULL);

	sink->begin(sink, &rs_advice_table);
	if (advice->has_delay)
		suggest_why(advice, reading, sink);
	if (*kinds)
		suggest(sink, reading, "latency --kind all",
			"every kind of latency that the trace has");
	if (rs_need_is_met(&rs_need_callgraph, reading, NULL) &&
	    (has_profile || (present & RS_KIND(RS_EVENT_ALLOCATION)) ||
	     !rs_need_is_met(&rs_need_off_cpu, reading, NULL)))
		suggest(sink, reading, "callgraph", "the call tree");
	else if ((present & RS_KIND(RS_EVENT_STACK)) && (present & RS_KIND(RS_EVENT_SWITCH)))
		suggest(sink, reading, "callgraph --source offcpu", "where tasks wait");
	if (!*kinds && !has_profile)
		suggest(sink, reading, "info", "what the trace holds");
	if (advice->lacks_interrupts || !(present & RS_KIND(RS_EVENT_SWITCH)))
		RS_ROW(sink, rs_text(RS_RECORD_WHY),
		       rs_text("a trace in which delays can be explained"));
	sink->end(sink, 0);
}
