// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/needs.h"

#include "base/fail.h"

#define SWITCHES RS_KIND(RS_EVENT_SWITCH)
#define CALLS (RS_KINDS_CALL | RS_KIND(RS_EVENT_CALL_HIT))
#define RECORD_SCHED "trace-cmd record -e sched -e task COMMAND"
#define RECORD_CALLS "trace-cmd record -p function_graph -F COMMAND"

const RsNeed rs_need_sched = {
	"sched",
	"who ran where, and for how long",
	{ SWITCHES | RS_KIND(RS_EVENT_SLICE) },
	"sched_switch",
	RECORD_SCHED,
};

const RsNeed rs_need_latency = {
	"latency",
	"how long tasks waited after a wake-up",
	{ SWITCHES, RS_KINDS_WAKE },
	"sched_switch, and sched_waking or sched_wakeup",
	RECORD_SCHED,
};

const RsNeed rs_need_latency_from_wakeup = {
	"latency --from wakeup",
	NULL,
	{ SWITCHES, RS_KINDS_WAKE & ~RS_KIND(RS_EVENT_WAKING) },
	"sched_switch and sched_wakeup",
	RECORD_SCHED,
};

const RsNeed rs_need_callgraph = {
	"callgraph",
	"where the time went, by function",
	{ CALLS | RS_KINDS_SAMPLE | RS_KIND(RS_EVENT_STACK) | RS_KIND(RS_EVENT_ALLOCATION) },
	"funcgraph_entry and funcgraph_exit, function, samples, or kernel_stack",
	RECORD_CALLS,
};

const RsNeed rs_need_calls = {
	"callgraph --source calls",
	NULL,
	{ CALLS },
	"funcgraph_entry and funcgraph_exit, or function",
	RECORD_CALLS,
};

const RsNeed rs_need_stacks = {
	"callgraph --source stacks",
	NULL,
	{ RS_KIND(RS_EVENT_STACK) },
	"kernel_stack or user_stack",
	"trace-cmd record -T -e EVENT COMMAND",
};

const RsNeed rs_need_samples = {
	"callgraph --source samples", NULL, { RS_KINDS_SAMPLE }, "samples",
	"perf record -g COMMAND",
};

const RsNeed rs_need_allocations = {
	"callgraph --source allocations",   NULL, { RS_KIND(RS_EVENT_ALLOCATION) }, "allocations",
	"sysprof-cli --memprof -- COMMAND",
};

const RsNeed rs_need_hot_functions = {
	"report",
	NULL,
	{ CALLS | RS_KIND(RS_EVENT_SAMPLE) },
	"funcgraph_entry and funcgraph_exit, function, or samples",
	RECORD_CALLS,
};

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

bool rs_need_is_met(const RsNeed *need, const RsReading *reading, GError **error)
{
	const RsCapture *capture = reading->capture;
	RsKindSet present = rs_reading_kinds(reading, false),
		  all = need->groups[0] | need->groups[1];
	bool in_trace =
		(present & need->groups[0]) && (!need->groups[1] || (present & need->groups[1]));

	/* Traced calls outrank the other sources of a call graph, which then do not matter. */
	if (!formats_are_sound(present & all & RS_KINDS_CALL ? RS_KINDS_CALL : all, reading, error))
		return false;
	if (!in_trace)
		return rs_fail(error, RS_ERROR_MISSING,
			       "%s%s: %s needs events that are not there: %s\nRecord them with: %s",
			       rs_capture_source(capture, 0)->path,
			       capture->sources->len > 1 ? " and the other inputs" : "",
			       need->command, need->events, need->record);
	if (!(rs_reading_kinds(reading, true) & all))
		return rs_fail(error, RS_ERROR_MISSING,
			       "%s: %s needs events that are only in other instances: %s",
			       rs_capture_source(capture, 0)->path, need->command, need->events);
	return true;
}
