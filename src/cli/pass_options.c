// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/pass_options.h"

#include "analysis/events/filter.h"
#include "analysis/latency/kinds.h"
#include "base/fail.h"
#include "base/limits.h"
#include "base/text.h"
#include "cli/values.h"

static bool parse_min(RsQuestion *question, const char *text, GError **error)
{
	char *end;
	double percent = g_ascii_strtod(text, &end);

	question->callgraph.has_min = true;
	if (end != text && percent >= 0 && percent <= 100 &&
	    (g_str_equal(end, "%") || (!*end && percent == 0))) {
		question->callgraph.min_share = percent / 100;
		return true;
	}
	return rs_parse_duration(text, 0, &question->callgraph.min_ns) ||
	       rs_fail(error, RS_ERROR_USAGE,
		       "--min takes a share such as 1%% or a time such as 500us, not '%s'", text);
}

static bool ask_about_calls(RsQuestion *question, const Arguments *arguments, GError **error)
{
	int source = 0, weight = 0;
	guint64 depth = 0;

	if (!choose("--source", arguments->source,
		    CHOICES("calls", "samples", "stacks", "allocations", "offcpu"), &source,
		    error) ||
	    !choose("--weight", arguments->weight, CHOICES("period", "samples"), &weight, error) ||
	    !parse_count("--depth", arguments->depth, 1, G_MAXINT32, &depth, error) ||
	    (arguments->min && !parse_min(question, arguments->min, error)))
		return false;
	if (!!arguments->callers + !!arguments->callees + !!arguments->invert > 1)
		return rs_fail(error, RS_ERROR_USAGE,
			       "give only one of --callers, --callees and --invert");
	question->callgraph.source =
		arguments->source ? RS_STACKS_FROM_CALLS + source : RS_STACKS_FIRST_PRESENT;
	if (arguments->command->is_overview)
		question->callgraph.source = RS_STACKS_OF_TIME;
	else if (!arguments->source && arguments->unfreed)
		question->callgraph.source = RS_STACKS_FROM_ALLOCATIONS;
	else if (!arguments->source && arguments->event)
		question->callgraph.source = RS_STACKS_FROM_SAMPLES;
	if ((arguments->unfreed && question->callgraph.source != RS_STACKS_FROM_ALLOCATIONS) ||
	    (arguments->event && question->callgraph.source != RS_STACKS_FROM_SAMPLES))
		return rs_fail(
			error, RS_ERROR_USAGE,
			"--event is for --source samples, and --unfreed for --source allocations");
	question->callgraph.event = arguments->event;
	question->callgraph.weigh_samples = weight == 1;
	question->callgraph.unfreed = arguments->unfreed;
	question->callgraph.inverted = arguments->invert;
	question->callgraph.by_module = arguments->by_module;
	question->callgraph.max_depth = (unsigned int)depth;
	question->callgraph.callers = arguments->callers;
	question->callgraph.callees = arguments->callees;
	return true;
}

static bool check_arch(const char *arch, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, TRUE);

	for (const RsSyscallTable *table = rs_syscall_tables; table->arch; table++)
		g_ptr_array_add(names, (void *)table->arch);
	return choose("--arch", arch, (const char *const *)names->pdata, NULL, error);
}

static bool parse_at(RsQuestion *question, const char *text, bool relative, GError **error)
{
	question->why.has_at = true;
	question->why.at_is_relative = relative || *text == '+';
	return (rs_parse_duration(text + (*text == '+'), RS_NS_PER_SECOND, &question->why.at) &&
		question->why.at < RS_MAX_TIME) ||
	       rs_fail(error, RS_ERROR_USAGE,
		       "--at takes the trace's own seconds, or +1.5s from the start, not '%s'",
		       text);
}

static bool ask_about_latencies(RsQuestion *question, const Arguments *arguments, GError **error)
{
	g_auto(RsLatencyKinds) kinds = { 0 };
	int from = 0;

	question->latency.keys = (const char *const *)arguments->keys;
	question->latency.pair = arguments->pair;
	question->latency.pair_by = arguments->by;
	question->latency.arch = arguments->arch;
	question->latency.has_over = arguments->over;
	if (arguments->over && !rs_parse_duration(arguments->over, 0, &question->latency.over))
		return rs_fail(error, RS_ERROR_USAGE, "--over takes a time such as 500us, not '%s'",
			       arguments->over);
	if (!choose("--from", arguments->from, CHOICES("waking", "wakeup"), &from, error))
		return false;
	question->from_wakeup = from == 1;
	return rs_kinds_choose(&kinds, question, "wakeup", error) &&
	       check_arch(arguments->arch, error) &&
	       (!arguments->at || parse_at(question, arguments->at, arguments->relative, error));
}

static RsEventForm event_form(const Job *job)
{
	if (job_writes(job, RS_FORMAT_TEXT))
		return RS_EVENTS_AS_LINES;
	if (job_writes(job, RS_FORMAT_JSON) || job_writes(job, RS_FORMAT_JSON_LINES))
		return RS_EVENTS_WITH_OBJECT;
	return job_writes(job, RS_FORMAT_CSV) ? RS_EVENTS_WITH_COLUMNS : RS_EVENTS_PLAIN;
}

static bool split_event_names(Job *job, char **values, GError **error)
{
	g_autofree char *joined = g_strjoinv(",", values);

	job->event_names = g_strsplit(*joined ? joined : ",", ",", 0);
	for (char **name = job->event_names; *name; name++)
		if (!*g_strstrip(*name))
			return rs_fail(
				error, RS_ERROR_USAGE,
				"--event takes names such as sched_switch or 'irq:*', not '%s'",
				joined);
	job->request.question.events.names = (const char *const *)job->event_names;
	return true;
}

static bool ask_about_events(Job *job, const Arguments *arguments, GError **error)
{
	RsQuestion *question = &job->request.question;
	g_autoptr(RsEventFilter) filter = NULL;

	if (arguments->command->options != OPTIONS_EVENTS)
		return true;
	question->events.form = event_form(job);
	question->events.most_rows = arguments->sort ? 0 : job->request.view.top;
	if ((arguments->events || arguments->filters) &&
	    !g_strv_contains(job->request.tables, "events"))
		return rs_fail(error, RS_ERROR_USAGE,
			       "--event and --filter are for the table events");
	if (arguments->events && !split_event_names(job, arguments->events, error))
		return false;
	if (!arguments->filters)
		return true;
	if (arguments->filters[1])
		return rs_fail(error, RS_ERROR_USAGE,
			       "give --filter once, with && or || inside it");
	question->events.filter = arguments->filters[0];
	/* A syntax error is told before any input is opened. */
	filter = rs_event_filter_new(question->events.filter, error);
	return filter;
}

bool choose_question(Job *job, const Arguments *arguments, GError **error)
{
	RsQuestion *question = &job->request.question;

	question->why.triages = arguments->command->is_overview;
	question->info.input_options = job->input_options =
		arguments_spell(arguments, CHOICES("instance", "offset", "formats", "kallsyms",
						   "vmlinux", "symfs", "map-path", "debug-dir"));
	if (arguments->kinds)
		question->latency.kinds = job->kinds = g_strjoinv(",", arguments->kinds);
	return ask_about_latencies(question, arguments, error) &&
	       ask_about_calls(question, arguments, error) &&
	       ask_about_events(job, arguments, error);
}
