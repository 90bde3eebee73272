// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/info/next_steps.h"

#include "analysis/latency/kinds.h"
#include "analysis/why/faults.h"
#include "analysis/why/task_roles.h"
#include "base/text.h"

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
	size_t start = out->len;
	bool looks_like_option = false;
	const char *last = NULL;

	RS_FOR_SOURCES (source, capture) {
		const RsSourceFiles *origin = &source->origin;

		/* Loose page files are several inputs, and one source. */
		for (unsigned int j = 0; j < origin->inputs->len; j++) {
			const char *path =
				origin->container ? origin->container : origin->inputs->pdata[j];

			if (g_strcmp0(path, last))
				rs_append_shell_word(g_string_append_c(out, ' '), path);
			looks_like_option |= path[0] == '-' && path[1];
			last = path;
		}
	}
	if (looks_like_option)
		g_string_insert(out, (gssize)start, " --");
}

static void suggest(RsSink *sink, const RsQuestion *question, const RsReading *reading,
		    const char *words, const char *purpose)
{
	g_autoptr(GString) command = g_string_new("ringside ");

	g_string_append_printf(command, "%s%s", words,
			       question->info.input_options ? question->info.input_options : "");
	append_inputs(command, reading->capture);
	RS_ROW(sink, rs_text(command->str), rs_text(purpose));
}

/* The tid of the real-time task with the highest priority among the delays, or 0. */
static int32_t most_urgent(const RsWhy *why)
{
	const RsTasks *tasks = why->context->tasks;
	const RsCase *best = NULL;

	for (unsigned int i = 0; i < why->n_delays; i++) {
		const RsCase *delay = &why->delays[i].explanation.delay;

		if (i && !rs_fault_stands_out(&g_array_index(why->faults, RsFault, i)))
			break;
		if (rs_prio_is_real_time(delay->prio) && !rs_task_role(tasks, delay->task) &&
		    (!best || delay->prio < best->prio))
			best = delay;
	}
	return best ? tasks->items[best->task].tid : 0;
}

static void suggest_why(const RsWhy *why, const RsQuestion *question, const RsReading *reading,
			RsSink *sink)
{
	const RsCase *first = &why->delays[0].explanation.delay;
	g_autoptr(GString) words = g_string_new(NULL);

	g_string_printf(words, "why --kind %s --task %d --at ", why->kinds.items[first->kind]->name,
			why->context->tasks->items[first->task].tid);
	rs_append_seconds(words, first->start);
	suggest(sink, question, reading, words->str, "the first delay in full");
	g_string_printf(words, "why --task %d", most_urgent(why));
	if (most_urgent(why))
		suggest(sink, question, reading, words->str,
			"the most urgent task, its sleeps included");
	else if (rs_reading_has_types(reading, "sched:sched_process_exec", true))
		suggest(sink, question, reading, "why --kind process",
			"what the commands waited for");
	suggest(sink, question, reading, "why --summary", "what to fix first");
}

void rs_advice_emit(const RsWhy *why, const RsQuestion *question, const RsReading *reading,
		    RsSink *sink)
{
	g_autofree char *kinds = rs_kinds_list_answered(question, reading);
	RsKindSet present = rs_reading_kinds(reading, true);
	bool has_profile = rs_need_is_met(&rs_need_hot_functions, reading, NULL);
	bool has_delay = why && why->n_delays && question->why.triages;

	sink->begin(sink, &rs_advice_table);
	if (has_delay)
		suggest_why(why, question, reading, sink);
	if (*kinds)
		suggest(sink, question, reading, "latency --kind all",
			"every kind of latency that the trace has");
	if (rs_need_is_met(&rs_need_callgraph, reading, NULL) &&
	    (has_profile || (present & RS_KIND(RS_EVENT_ALLOCATION)) ||
	     !rs_need_is_met(&rs_need_off_cpu, reading, NULL)))
		suggest(sink, question, reading, "callgraph", "the call tree");
	else if ((present & RS_KIND(RS_EVENT_STACK)) && (present & RS_KIND(RS_EVENT_SWITCH)))
		suggest(sink, question, reading, "callgraph --source offcpu", "where tasks wait");
	if (!*kinds && !has_profile)
		suggest(sink, question, reading, "info", "what the trace holds");
	if (((has_delay && !rs_why_sees_interrupts(why)) ||
	     !(present & RS_KIND(RS_EVENT_SWITCH))) &&
	    !rs_find_flawed_source(reading->capture))
		RS_ROW(sink, rs_text(RS_RECORD_WHY),
		       rs_text("a trace in which delays can be explained"));
	sink->end(sink, 0);
}
