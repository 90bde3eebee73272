// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/stacks/switch_stacks.h"

#include "analysis/stacks/kernel_frames.h"
#include "base/paged.h"

void rs_switch_stacks_init(RsSwitchStacks *switches, const RsCapture *capture, RsStackSet *stacks)
{
	*switches = (RsSwitchStacks){ capture, stacks, g_new0(RsLeaver, capture->n_cpus), NULL, 0 };
}

void rs_switch_stacks_clear(RsSwitchStacks *switches)
{
	g_free(switches->cpus);
	rs_paged_free(switches->tasks);
}

void rs_switch_stacks_take_span(RsSwitchStacks *switches, const RsEvent *span)
{
	switches->cpus[span->cpu] =
		(RsLeaver){ .task = span->flags & RS_EVENT_SWITCHED ? span->task : 0 };
	if (span->task < switches->capacity)
		switches->tasks[span->task] = (RsTaskStacks){ switches->tasks[span->task].next, 0 };
}

static const RsEventType *type_of(const RsSwitchStacks *switches, const RsEvent *event)
{
	return rs_source_type(rs_event_source(switches->capture, event), event->type);
}

/* The name may have modifiers, as in "cs:k". */
static bool counts_switches(const char *name)
{
	size_t length = strcspn(name, ":/");

	return (length == strlen("cs") && !strncmp(name, "cs", length)) ||
	       g_str_has_prefix(name, "context-switches");
}

/* simpleperf --trace-offcpu samples the tracepoint without its format, just before the switch. */
static bool is_bare_switch(const RsEventType *type)
{
	return !type->format && g_str_equal(type->name, "sched:sched_switch");
}

static bool has_just_left(const RsSwitchStacks *switches, const RsEvent *event)
{
	return event->cpu != RS_NO_CPU && event->task &&
	       switches->cpus[event->cpu].task == event->task;
}

bool rs_switch_stacks_claims(const RsSwitchStacks *switches, const RsEvent *event)
{
	if (event->kind == RS_EVENT_STACK)
		return has_just_left(switches, event);
	if (event->kind == RS_EVENT_SAMPLE)
		return counts_switches(type_of(switches, event)->name);
	return type_of(switches, event)->kind == RS_EVENT_SWITCH ||
	       is_bare_switch(type_of(switches, event));
}

RsSwitchPart rs_switch_stacks_place(RsSwitchStacks *switches, const RsEvent *event)
{
	bool is_user = type_of(switches, event)->is_user_stack;
	RsSwitchPart part = RS_SAYS_NOTHING_NEW;
	RsLeaver *leaver;

	if (event->kind == RS_EVENT_SAMPLE || is_bare_switch(type_of(switches, event)) ||
	    !has_just_left(switches, event))
		return RS_IS_NEXT_STACK;
	leaver = &switches->cpus[event->cpu];
	if (is_user && !leaver->has_user)
		part = leaver->has_kernel ? RS_IS_USER_PART : RS_IS_USER_STACK;
	else if (!leaver->has_kernel && !leaver->has_user)
		part = RS_IS_LAST_STACK;
	leaver->has_kernel = true;
	leaver->has_user |= is_user || event->kind != RS_EVENT_STACK;
	return part;
}

RsNodeId rs_switch_stack_read(RsStackSet *stacks, const RsEvent *event)
{
	const RsFunctionId *frames = rs_symbols_frames(stacks->symbols, event);

	if (!rs_source_type(rs_event_source(stacks->symbols->capture, event), event->type)
		     ->is_user_stack)
		frames = rs_skip_tracer_frames(stacks->symbols, frames);
	return rs_stack_set_add(stacks, 0, frames);
}

void rs_switch_stacks_add(RsSwitchStacks *switches, const RsEvent *event)
{
	RsStackSet *stacks = switches->stacks;
	RsSwitchPart part = rs_switch_stacks_place(switches, event);
	RsNodeId stack = part ? rs_switch_stack_read(stacks, event) : 0;
	RsTaskStacks *task;

	RS_RESERVE_PAGED(switches->tasks, switches->capacity, event->task + 1);
	task = &switches->tasks[event->task];
	if (part == RS_IS_NEXT_STACK)
		task->next = stack;
	else if (part == RS_IS_LAST_STACK || (part == RS_IS_USER_STACK && stack))
		task->last = stack;
	else if (stack)
		task->last = rs_stack_set_copy(stacks, task->last, &stacks->tree, stack);
}
