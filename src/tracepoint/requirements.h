// SPDX-License-Identifier: GPL-2.0-or-later
/* What each question needs from a trace, and what to record when it is not there. */
#pragma once

#include "model/scan.h"

typedef struct {
	const char *command;
	const char *answers; /* what `info` says that it tells, or NULL */
	RsKindSet groups[2]; /* at least one kind from each group that is not empty */
	const char *events, *record; /* for the message: their names, and how to get them */
	const char *types[2]; /* and one type from each of these lists, in a probe's syntax */
	/* Any of these types will do instead, and so will a tracer's section of any of these. */
	const char *or_types;
	unsigned int or_sections; /* a bit for each RsSectionType */
} RsNeed;

extern const RsNeed rs_need_sched, rs_need_latency, rs_need_latency_from_wakeup;
extern const RsNeed rs_need_callgraph, rs_need_calls, rs_need_samples, rs_need_stacks;
extern const RsNeed rs_need_allocations, rs_need_hot_functions, rs_need_off_cpu, rs_need_why;

#define RS_RECORD_SCHED "trace-cmd record -e sched -e task COMMAND"
#define RS_RECORD_CALLS "trace-cmd record -p function_graph -F COMMAND"
/* -i makes trace-cmd ignore missing events: only x86 has irq_vectors. */
#define RS_RECORD_WHY "trace-cmd record -i -e sched -e irq -e irq_vectors -e timer -e task COMMAND"

/* After a reading: whether it had records of these types, in any instance or in selected ones. */
bool rs_reading_has_types(const RsReading *reading, const char *events, bool selected_only);

/* A text whose unread lines may hold the events that are missed, or NULL. Recording is no cure. */
const RsSource *rs_find_flawed_source(const RsCapture *capture);

/* After a reading. The error names the missing events, or the field that spoils them. */
bool rs_need_is_met(const RsNeed *need, const RsReading *reading, GError **error);
