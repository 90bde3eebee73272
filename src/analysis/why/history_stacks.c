// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/history_stacks.h"

#include "analysis/stacks/kernel_frames.h"
#include "base/paged.h"

typedef struct {
	uint64_t address; /* 0 if its entry was not seen */
	RsNodeId node; /* 0 until it is needed */
	RsLevel level;
} Call;

/* A task's traced calls, by their depth. */
typedef struct {
	Call *calls;
	uint32_t count, capacity;
	unsigned int source;
	int64_t since; /* its last record */
} Shadow;

struct RsHistoryStacks {
	const RsContext *context;
	RsStackSet *set;
	RsMattersFunc *matters;
	RsStackFunc *take;
	void *data;
	RsSwitchStacks switches;
	Shadow *shadows;
	uint32_t capacity;
};

RsHistoryStacks *rs_history_stacks_new(const RsContext *context, RsStackSet *set,
				       RsMattersFunc *matters, RsStackFunc *take, void *data)
{
	RsHistoryStacks *stacks = g_new(RsHistoryStacks, 1);

	*stacks = (RsHistoryStacks){ context, set, matters, take, data, .capacity = 0 };
	rs_switch_stacks_init(&stacks->switches, context->capture, set);
	return stacks;
}

void rs_history_stacks_free(RsHistoryStacks *stacks)
{
	for (uint32_t i = 0; i < stacks->capacity; i++) {
		rs_page_out_at(i);
		g_free(stacks->shadows[i].calls);
	}
	rs_switch_stacks_clear(&stacks->switches);
	rs_paged_free(stacks->shadows);
	g_free(stacks);
}

static RsNodeId traced_stack(RsHistoryStacks *stacks, Shadow *shadow)
{
	RsSymbols *symbols = stacks->context->symbols;
	uint32_t known = shadow->count;
	RsNodeId node;

	while (known && !shadow->calls[known - 1].node)
		known--;
	node = known ? shadow->calls[known - 1].node : 0;
	for (; known < shadow->count; known++) {
		Call *call = &shadow->calls[known];
		bool interrupts = call->level > (known ? call[-1].level : RS_IN_TASK);

		if (call->address)
			node = rs_stack_set_add(
				stacks->set, node,
				(RsFunctionId[]){ rs_symbols_in_kernel(symbols, shadow->source,
								       call->address, false),
						  interrupts ? symbols->interrupt_label : 0, 0 });
		call->node = node;
	}
	return node;
}

static void yield_call(RsHistoryStacks *stacks, Shadow *shadow, const RsEvent *event)
{
	RsHistoryEntry entry = { .type = RS_HISTORY_CALL,
				 .start = shadow->since,
				 .end = event->time,
				 .task = event->task,
				 .cpu = event->cpu };

	if (shadow->count && entry.start < entry.end &&
	    stacks->matters(stacks->data, entry.start, entry.end) &&
	    (entry.stack = traced_stack(stacks, shadow)))
		stacks->take(stacks->data, entry);
	shadow->since = event->time;
}

static void take_call(RsHistoryStacks *stacks, const RsEvent *event)
{
	uint32_t depth = event->call.depth;
	RsLevel outer;
	Shadow *shadow;

	RS_RESERVE_PAGED(stacks->shadows, stacks->capacity, event->task + 1);
	shadow = &stacks->shadows[event->task];
	if (event->flags & RS_EVENT_AFTER_GAP)
		shadow->count = MIN(shadow->count, event->call.kept);
	yield_call(stacks, shadow, event);
	shadow->count = MIN(shadow->count, depth);
	if (event->kind == RS_EVENT_CALL_EXIT)
		return;
	outer = shadow->count ? shadow->calls[shadow->count - 1].level : RS_IN_TASK;
	RS_RESERVE(shadow->calls, shadow->capacity, depth + 1);
	while (shadow->count < depth)
		shadow->calls[shadow->count++] = (Call){ .level = outer };
	shadow->calls[shadow->count++] =
		(Call){ event->call.address, 0,
			MAX(rs_event_level(event), MIN(outer, RS_IN_SOFTIRQ)) };
	shadow->source = rs_event_source(stacks->context->capture, event)->index;
}

/* A stack of just one address says little, unless it is a sample of time. */
static bool is_telling(const RsHistoryStacks *stacks, const RsEvent *event)
{
	const RsSource *source = rs_event_source(stacks->context->capture, event);

	if (event->kind == RS_EVENT_STACK)
		return !rs_source_type(source, event->type)->is_user_stack;
	return event->kind == RS_EVENT_SAMPLE ||
	       ((const RsSample *)(const void *)event->payload)->n_frames > 2;
}

static void yield_stack(RsHistoryStacks *stacks, const RsEvent *event, RsStackOrigin origin,
			const RsFunctionId *frames)
{
	RsHistoryEntry entry = { .type = RS_HISTORY_STACK,
				 .start = event->time,
				 .end = event->time,
				 .task = event->task,
				 .stack = rs_stack_set_add(stacks->set, 0, frames),
				 .cpu = event->cpu,
				 .origin = origin };

	if (entry.stack)
		stacks->take(stacks->data, entry);
}

/*
 * An event's stack is biased to where that event fires. Only the code that an interrupt struck is
 * as fair as a sample.
 */
static void take_event_stack(RsHistoryStacks *stacks, const RsEvent *event,
			     const RsFunctionId *frames)
{
	const RsSymbols *symbols = stacks->context->symbols;
	const RsFunctionId *struck = rs_find_interrupted_frames(symbols, frames);

	if (struck)
		yield_stack(stacks, event, RS_STACK_INTERRUPTED, struck);
	if (!rs_frames_are_schedulers(symbols, frames) && (!struck || rs_event_level(event)))
		yield_stack(stacks, event, RS_STACK_RECORDED,
			    rs_skip_tracer_frames(symbols, frames));
}

static void take_stack(RsHistoryStacks *stacks, RsEvent *event)
{
	RsSymbols *symbols = stacks->context->symbols;
	bool is_switch = rs_switch_stacks_claims(&stacks->switches, event);
	bool tells = is_telling(stacks, event);
	bool matters = tells && stacks->matters(stacks->data, event->time, event->time);
	RsEvent resolved;

	if (!matters && !(is_switch && (tells || event->kind == RS_EVENT_STACK)))
		return;
	resolved = rs_symbols_take(symbols, event);
	event = &resolved;
	if (is_switch)
		rs_switch_stacks_add(&stacks->switches, event);
	else if (event->kind == RS_EVENT_SAMPLE)
		yield_stack(stacks, event, RS_STACK_SAMPLED, rs_symbols_frames(symbols, event));
	else
		take_event_stack(stacks, event, rs_symbols_frames(symbols, event));
}

void rs_history_stacks_take(RsHistoryStacks *stacks, RsEvent *event)
{
	if (RS_KIND(event->kind) & RS_KINDS_CALL)
		take_call(stacks, event);
	else
		take_stack(stacks, event);
}

void rs_history_stacks_take_span(RsHistoryStacks *stacks, const RsEvent *span)
{
	rs_switch_stacks_take_span(&stacks->switches, span);
	if (span->task < stacks->capacity)
		yield_call(stacks, &stacks->shadows[span->task], span);
}

bool rs_history_stacks_has_switch(const RsHistoryStacks *stacks, RsTaskId task)
{
	return rs_switch_stack_of(&stacks->switches, task);
}

RsNodeId rs_history_stacks_at_rest(RsHistoryStacks *stacks, RsTaskId task)
{
	RsNodeId stack = rs_switch_stack_of(&stacks->switches, task);

	return stack || task >= stacks->capacity ? stack :
						   traced_stack(stacks, &stacks->shadows[task]);
}
