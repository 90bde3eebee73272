// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracepoint/requirements.h"

#include "base/fail.h"
#include "tracepoint/match.h"

#define SWITCHES RS_KIND(RS_EVENT_SWITCH)
#define CALLS (RS_KINDS_CALL | RS_KIND(RS_EVENT_CALL_HIT))

const RsNeed rs_need_sched = {
	.command = "sched",
	.answers = "who ran where, and for how long",
	.groups = { SWITCHES | RS_KIND(RS_EVENT_SLICE) },
	.events = "sched_switch",
	.record = RS_RECORD_SCHED,
};

const RsNeed rs_need_latency = {
	.command = "latency",
	.groups = { SWITCHES, RS_KINDS_WAKE },
	.events = "sched_switch, and sched_waking or sched_wakeup",
	.record = RS_RECORD_SCHED,
};

const RsNeed rs_need_latency_from_wakeup = {
	.command = "latency --from wakeup",
	.groups = { SWITCHES, RS_KINDS_WAKE & ~RS_KIND(RS_EVENT_WAKING) },
	.events = "sched_switch and sched_wakeup",
	.record = RS_RECORD_SCHED,
};

const RsNeed rs_need_callgraph = {
	.command = "callgraph",
	.answers = "where the time went, by function",
	.groups = { CALLS | RS_KINDS_SAMPLE | RS_KIND(RS_EVENT_STACK) |
		    RS_KIND(RS_EVENT_ALLOCATION) },
	.events = "funcgraph_entry and funcgraph_exit, function, samples, or kernel_stack",
	.record = RS_RECORD_CALLS,
};

const RsNeed rs_need_calls = {
	.command = "callgraph --source calls",
	.groups = { CALLS },
	.events = "funcgraph_entry and funcgraph_exit, or function",
	.record = RS_RECORD_CALLS,
};

const RsNeed rs_need_stacks = {
	.command = "callgraph --source stacks",
	.groups = { RS_KIND(RS_EVENT_STACK) },
	.events = "kernel_stack or user_stack",
	.record = "trace-cmd record -T -e EVENT COMMAND",
};

const RsNeed rs_need_samples = {
	.command = "callgraph --source samples",
	.groups = { RS_KINDS_SAMPLE },
	.events = "samples",
	.record = "perf record -g COMMAND",
};

const RsNeed rs_need_allocations = {
	.command = "callgraph --source allocations",
	.groups = { RS_KIND(RS_EVENT_ALLOCATION) },
	.events = "allocations",
	.record = "sysprof-cli --memprof -- COMMAND",
};

const RsNeed rs_need_hot_functions = {
	.command = "report",
	.groups = { CALLS | RS_KIND(RS_EVENT_SAMPLE) },
	.events = "funcgraph_entry and funcgraph_exit, function, or samples",
	.record = RS_RECORD_CALLS,
};

const RsNeed rs_need_off_cpu = {
	.command = "callgraph --source offcpu",
	.groups = { SWITCHES, RS_KIND(RS_EVENT_STACK) | RS_KINDS_SAMPLE },
	.events = "sched_switch, with a stack at each",
	.record = "trace-cmd record -e sched_switch -R stacktrace COMMAND",
};

const RsNeed rs_need_why = {
	.command = "why",
	.answers = "what made the worst delays",
	.groups = { SWITCHES },
	.events = "sched_switch",
	.record = RS_RECORD_WHY,
	.or_types = "ftrace:timerlat osnoise:sample_threshold ftrace:hwlat preemptirq:*_enable",
	.or_sections = 1 << RS_IRQS_OFF | 1 << RS_PREEMPT_OFF,
};

bool rs_reading_has_types(const RsReading *reading, const char *events, bool selected_only)
{
	for (unsigned int i = 0; i < reading->capture->streams->len; i++) {
		const RsStream *stream = rs_capture_stream(reading->capture, i);
		const RsBufferPlan *plan = rs_reading_plan(reading, stream);
		const RsSource *source = stream->buffer->source;

		for (unsigned int index = 0;
		     plan->on_timeline && (plan->selected || !selected_only) &&
		     index < source->types->len;
		     index++)
			if (reading->stats[i].type_counts[index] &&
			    rs_type_matches(rs_source_type(source, index), events))
				return true;
	}
	return false;
}

static bool formats_are_sound(RsKindSet kinds, const RsReading *reading, GError **error)
{
	for (unsigned int i = 0; i < reading->capture->sources->len; i++) {
		const RsSource *source = rs_capture_source(reading->capture, i);

		for (unsigned int index = 0; index < source->types->len; index++) {
			const RsEventType *type = rs_source_type(source, index);

			if (type->problem && (kinds & RS_KIND(type->kind)) &&
			    rs_reading_type_count(reading, source, index))
				return rs_fail(error, RS_ERROR_INPUT, "%s: %s", source->path,
					       type->problem);
		}
	}
	return true;
}

static bool has_substitute(const RsNeed *need, const RsReading *reading)
{
	for (unsigned int i = 0; i < reading->capture->sources->len; i++)
		if (need->or_sections >>
			    rs_capture_source(reading->capture, i)->latency_header.section &
		    1)
			return true;
	return need->or_types && rs_reading_has_types(reading, need->or_types, true);
}

const RsSource *rs_find_flawed_source(const RsCapture *capture)
{
	for (unsigned int i = 0; i < capture->sources->len; i++)
		if (rs_capture_source(capture, i)->flaw)
			return rs_capture_source(capture, i);
	return NULL;
}

bool rs_need_is_met(const RsNeed *need, const RsReading *reading, GError **error)
{
	const RsCapture *capture = reading->capture;
	const RsSource *flawed = rs_find_flawed_source(capture);
	RsKindSet present = rs_reading_kinds(reading, false);
	RsKindSet all = need->groups[0] | need->groups[1];
	bool in_trace = true;

	for (size_t i = 0; i < G_N_ELEMENTS(need->groups); i++)
		in_trace &=
			(!need->groups[i] || (present & need->groups[i])) &&
			(!need->types[i] || rs_reading_has_types(reading, need->types[i], true));
	/*
	 * A call graph prefers traced calls, so the formats of its other sources then do not
	 * matter.
	 */
	if (!formats_are_sound(present & all & RS_KINDS_CALL ? RS_KINDS_CALL : all, reading, error))
		return false;
	if (!in_trace && has_substitute(need, reading))
		return true;
	if (!in_trace && flawed)
		return rs_fail(error, RS_ERROR_MISSING,
			       "%s: %s needs events that are not among those that could be read: "
			       "%s.\nIn this text, %s",
			       flawed->path, need->command, need->events, flawed->flaw);
	if (!in_trace)
		return rs_fail(
			error, RS_ERROR_MISSING,
			"%s%s: %s needs events that are not there: %s.\nRecord them with: %s",
			rs_capture_source(capture, 0)->path,
			capture->sources->len > 1 ? " and the other inputs" : "", need->command,
			need->events, need->record);
	if (all && !(rs_reading_kinds(reading, true) & all))
		return rs_fail(error, RS_ERROR_MISSING,
			       "%s: %s needs events that are only in other instances: %s",
			       rs_capture_source(capture, 0)->path, need->command, need->events);
	return true;
}
