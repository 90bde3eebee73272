// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/sysprof_spans.h"

#include "model/mark_text.h"

bool rs_slice_to_span(RsScheduler *scheduler, RsIdentity *identity, const RsEvent *slice)
{
	RsCpuSchedule *cpu = &scheduler->cpus[slice->cpu];
	int64_t start = slice->time - slice->mark.duration;
	bool is_whole = start >= cpu->since;
	uint8_t flags = is_whole ? 0 : RS_EVENT_PARTIAL;
	RsTasks *tasks = identity->tasks;
	RsEvent *span;
	RsTaskId task;
	uint32_t name;

	/* sched_switch events say more than marks, so they take precedence. */
	if (scheduler->coverage->cpus[slice->cpu].owners[RS_EVENT_SWITCH] ||
	    (!is_whole && slice->time <= cpu->since))
		return false;
	task = rs_identity_find(identity, slice->tid, slice);
	name = rs_names_add(tasks->names, rs_event_labels(slice).text, SIZE_MAX);
	/* The mark has a thread's name, but may have its process's id. */
	if (task && !tasks->items[task].name)
		rs_tasks_set_name(tasks, task, name);
	start = MAX(start, cpu->since);
	span = rs_scheduler_add_span(scheduler, slice->cpu, task, (RsWindow){ start, slice->time },
				     flags);
	if (span)
		*span = (RsEvent){
			.time = slice->time,
			.span_tid = slice->tid,
			.end_prio = RS_NO_PRIO,
			.task = task,
			.cpu = slice->cpu,
			.kind = RS_EVENT_SPAN,
			.flags = flags,
			.interval = { .start = start, .name = name, .prio = RS_NO_PRIO },
		};
	cpu->since = slice->time;
	return is_whole;
}
