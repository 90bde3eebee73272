// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/callgraph/off_cpu.h"

#include "analysis/stacks/switch_stacks.h"

/* The time since a task's latest switch-out. */
typedef struct {
	int64_t length; /* the selected part of it */
	bool is_open, is_spoilt;
	bool is_selected;
} Absence;

struct RsOffCpu {
	const RsContext *context;
	RsStackSet stacks;
	RsSwitchStacks switches;
	RsProfile profile;
	Absence *tasks;
	uint32_t capacity;
	int64_t with_stack, without_stack, spoilt;
};

RsOffCpu *rs_off_cpu_new(const RsContext *context)
{
	RsOffCpu *off_cpu = RS_POOL_NEW(context->pool, RsOffCpu, 1);

	off_cpu->context = context;
	rs_stack_set_init(&off_cpu->stacks, context->symbols);
	rs_switch_stacks_init(&off_cpu->switches, context->capture, &off_cpu->stacks);
	RS_POOL_ADD(context->pool, &off_cpu->stacks, rs_stack_set_clear);
	RS_POOL_ADD(context->pool, &off_cpu->switches, rs_switch_stacks_clear);
	rs_pool_add_growing(context->pool, &off_cpu->tasks);
	rs_profile_init(&off_cpu->profile, context->pool);
	off_cpu->profile.unit =
		context->question->callgraph.weigh_samples || !context->reading->clock_is_time ?
			RS_UNIT_SAMPLES :
			RS_UNIT_NS;
	return off_cpu;
}

static void take_span(RsOffCpu *off_cpu, const RsEvent *span)
{
	const RsSelection *selection = off_cpu->context->selection;

	rs_switch_stacks_take_span(&off_cpu->switches, span);
	off_cpu->tasks[span->task] = (Absence){
		.is_open = (span->flags & RS_EVENT_SWITCHED) &&
			   rs_selection_has_task(selection, span->task) &&
			   rs_selection_has_cpu(selection, span->cpu),
		.is_selected = rs_selection_has_time(selection, span->time),
	};
}

static void add_absence(RsOffCpu *off_cpu, RsTaskId task, const Absence *absence)
{
	RsProfile *profile = &off_cpu->profile;
	RsNodeId node = rs_switch_stack_of(&off_cpu->switches, task);
	int64_t weight = profile->unit == RS_UNIT_NS ? absence->length : absence->is_selected;

	if (!absence->length && !absence->is_selected)
		return;
	off_cpu->spoilt += absence->is_spoilt;
	if (absence->is_spoilt)
		return;
	*(node ? &off_cpu->with_stack : &off_cpu->without_stack) += 1;
	if (!node)
		return;
	node = rs_stack_set_copy(&off_cpu->stacks, node, &profile->tree,
				 rs_profile_task_root(profile, task));
	rs_accumulate(&profile->tree.nodes[node].total, weight);
}

static void take_interval(RsOffCpu *off_cpu, const RsEvent *interval)
{
	Absence *absence = &off_cpu->tasks[interval->task];

	if (!absence->is_open || (interval->flags & RS_EVENT_PARTIAL))
		return;
	absence->is_spoilt |= (interval->flags & RS_EVENT_UNSURE) && !interval->interval.lacks_wake;
	rs_accumulate(&absence->length,
		      rs_selection_overlap(off_cpu->context->selection, interval->interval.start,
					   interval->time));
	if (interval->kind == RS_EVENT_WAIT || interval->interval.lacks_wake ||
	    absence->is_spoilt || rs_state_is_runnable(interval->interval.state)) {
		add_absence(off_cpu, interval->task, absence);
		absence->is_open = false;
	}
}

void rs_off_cpu_consume(RsOffCpu *off_cpu, const RsBatch *batch)
{
	RS_RESERVE(off_cpu->tasks, off_cpu->capacity, off_cpu->context->tasks->count);
	for (size_t i = 0; i < batch->count; i++) {
		const RsEvent *event = batch->events[i];

		if (event->kind == RS_EVENT_SPAN)
			take_span(off_cpu, event);
		else if (RS_KIND(event->kind) & RS_KINDS_INTERVAL)
			take_interval(off_cpu, event);
		else if ((RS_KIND(event->kind) & RS_KINDS_OF_SWITCH_STACK) &&
			 rs_switch_stacks_claims(&off_cpu->switches, event))
			rs_switch_stacks_add(&off_cpu->switches, event);
	}
}

RsProfile *rs_off_cpu_finish(RsOffCpu *off_cpu)
{
	RsHealth *health = off_cpu->context->health;

	if (off_cpu->without_stack)
		rs_health_add(health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU, off_cpu->without_stack,
			      "switch-outs have no stack, and are left out%s%s",
			      off_cpu->with_stack ? "" : "; record with: ",
			      off_cpu->with_stack ? "" : rs_need_off_cpu.record);
	if (off_cpu->spoilt)
		rs_health_add(health, RS_HEALTH_NOT_RECORDED, RS_ANY_CPU, off_cpu->spoilt,
			      "missing events hide when a task ran again, so these switch-outs are "
			      "left out");
	return &off_cpu->profile;
}
