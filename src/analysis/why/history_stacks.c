// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/history_stacks.h"

#include "analysis/stacks/kernel_frames.h"
#include "analysis/why/history.h"
#include "analysis/why/raw_stacks.h"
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

typedef struct {
	const RsContext *context;
	RsHistorySink *sink;
	RsRawStacks at_switches;
	Shadow *shadows;
	uint32_t capacity;
} Stacks;

static void *begin(RsHistorySink *sink)
{
	Stacks *stacks = g_new(Stacks, 1);

	*stacks = (Stacks){ sink->context, sink, .capacity = 0 };
	rs_raw_stacks_init(&stacks->at_switches, sink->context->capture);
	return stacks;
}

static void end(void *state)
{
	Stacks *stacks = state;

	for (uint32_t i = 0; i < stacks->capacity; i++) {
		rs_page_out_at(i);
		g_free(stacks->shadows[i].calls);
	}
	rs_raw_stacks_clear(&stacks->at_switches);
	rs_paged_free(stacks->shadows);
	g_free(stacks);
}

RS_SNAPSHOT_KNOWS(sizeof(Shadow) + sizeof(Call), 48);

static void visit_shadow(const Stacks *stacks, Shadow *shadow, RsSnapshot *snapshot)
{
	RS_SNAPSHOT_STRUCT(snapshot, shadow, RS_EXCEPT(shadow->calls), RS_EXCEPT(shadow->capacity));
	if (!shadow->count ||
	    !rs_snapshot_expect(snapshot,
				shadow->count <= RS_LARGEST_SNAPSHOT / sizeof(Call) &&
					shadow->source < stacks->context->capture->sources->len))
		return;
	RS_RESERVE(shadow->calls, shadow->capacity, shadow->count);
	RS_SNAPSHOT_ITEMS(snapshot, shadow->calls, shadow->count);
	for (uint32_t depth = 0; depth < shadow->count; depth++)
		shadow->calls[depth].node = 0;
}

static void visit(void *state, RsSnapshot *snapshot)
{
	Stacks *stacks = state;
	uint32_t count = stacks->capacity;

	RS_SNAPSHOT_VALUE(snapshot, count);
	if (!rs_snapshot_expect(snapshot, count <= RS_MOST_UNPAGED))
		return;
	if (count)
		RS_RESERVE_PAGED(stacks->shadows, stacks->capacity, count);
	for (uint32_t i = 0; i < count; i++)
		visit_shadow(stacks, &stacks->shadows[i], snapshot);
	rs_raw_stacks_visit(&stacks->at_switches, snapshot);
}

static RsNodeId traced_stack(Stacks *stacks, Shadow *shadow)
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
				&stacks->sink->history->stacks, node,
				(RsFunctionId[]){ rs_symbols_in_kernel(symbols, shadow->source,
								       call->address, false),
						  interrupts ? symbols->interrupt_label : 0, 0 });
		call->node = node;
	}
	return node;
}

static void yield_call(Stacks *stacks, Shadow *shadow, const RsEvent *event)
{
	RsHistoryEntry entry = { .type = RS_HISTORY_CALL,
				 .start = shadow->since,
				 .end = event->time,
				 .task = event->task,
				 .cpu = event->cpu };

	if (shadow->count && entry.start < entry.end &&
	    rs_history_wants(stacks->sink, entry.start, entry.end) &&
	    (entry.stack = traced_stack(stacks, shadow)))
		rs_history_add(stacks->sink, entry);
	shadow->since = event->time;
}

static void take_call(Stacks *stacks, const RsEvent *event)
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
static bool is_telling(const Stacks *stacks, const RsEvent *event)
{
	const RsSource *source = rs_event_source(stacks->context->capture, event);

	if (event->kind == RS_EVENT_STACK)
		return !rs_source_type(source, event->type)->is_user_stack;
	return event->kind == RS_EVENT_SAMPLE ||
	       ((const RsSample *)(const void *)event->payload)->n_frames > 2;
}

static void yield_stack(Stacks *stacks, const RsEvent *event, RsStackOrigin origin,
			const RsFunctionId *frames)
{
	RsHistoryEntry entry = { .type = RS_HISTORY_STACK,
				 .start = event->time,
				 .end = event->time,
				 .task = event->task,
				 .stack = rs_stack_set_add(&stacks->sink->history->stacks, 0,
							   frames),
				 .cpu = event->cpu,
				 .origin = origin };

	if (entry.stack)
		rs_history_add(stacks->sink, entry);
}

/*
 * An event's stack is biased to where that event fires. Only the code that an interrupt struck is
 * as fair as a sample.
 */
static void take_event_stack(Stacks *stacks, const RsEvent *event, const RsFunctionId *frames)
{
	const RsSymbols *symbols = stacks->context->symbols;
	const RsFunctionId *struck = rs_find_interrupted_frames(symbols, frames);

	if (struck)
		yield_stack(stacks, event, RS_STACK_INTERRUPTED, struck);
	if (!rs_frames_are_schedulers(symbols, frames) && (!struck || rs_event_level(event)))
		yield_stack(stacks, event, RS_STACK_RECORDED,
			    rs_skip_tracer_frames(symbols, frames));
}

static void take_stack(Stacks *stacks, const RsEvent *event)
{
	RsSymbols *symbols = stacks->context->symbols;
	bool tells = is_telling(stacks, event);
	RsEvent resolved;

	/* There will be no more checkpoints to follow for. */
	if (!stacks->sink->history && stacks->at_switches.has_stack_memory)
		return;
	if (rs_switch_stacks_claims(&stacks->at_switches.switches, event)) {
		if (tells || event->kind == RS_EVENT_STACK)
			rs_raw_stacks_add(&stacks->at_switches, event);
		return;
	}
	if (!tells || !rs_history_wants(stacks->sink, event->time, event->time))
		return;
	resolved = rs_symbols_take(symbols, event);
	if (event->kind == RS_EVENT_SAMPLE)
		yield_stack(stacks, event, RS_STACK_SAMPLED, rs_symbols_frames(symbols, &resolved));
	else
		take_event_stack(stacks, event, rs_symbols_frames(symbols, &resolved));
}

/* The first stack may be that of a switch which has just happened. */
static void follow_spans(Stacks *stacks)
{
	const RsRunQueues *queues = stacks->sink->queues;

	stacks->sink->kinds |= RS_KIND(RS_EVENT_SPAN);
	for (unsigned int cpu = 0; cpu < queues->n_cpus; cpu++)
		stacks->at_switches.switches.cpus[cpu].task = queues->cpus[cpu].leaver;
}

static void take(void *state, const RsEvent *event)
{
	Stacks *stacks = state;

	if (G_UNLIKELY(!(stacks->sink->kinds & RS_KIND(RS_EVENT_SPAN))))
		follow_spans(stacks);
	if (RS_KIND(event->kind) & RS_KINDS_CALL) {
		take_call(stacks, event);
	} else if (event->kind != RS_EVENT_SPAN) {
		take_stack(stacks, event);
	} else {
		rs_raw_stacks_take_span(&stacks->at_switches, event);
		if (event->task < stacks->capacity)
			yield_call(stacks, &stacks->shadows[event->task], event);
	}
}

/* Finds where a sleeping task stopped. */
static void describe(void *state, RsKeptInterval *kept)
{
	Stacks *stacks = state;
	RsHistoryEntry *sleep = &kept->entry;

	if (sleep->type != RS_HISTORY_SLEEP)
		return;
	sleep->stack =
		rs_raw_stacks_resolve(&stacks->at_switches, sleep->task, stacks->context->symbols,
				      &stacks->sink->history->stacks);
	kept->has_whole_stack = sleep->stack;
	if (!sleep->stack && sleep->task < stacks->capacity)
		sleep->stack = traced_stack(stacks, &stacks->shadows[sleep->task]);
}

const RsFollower rs_history_stacks_follower = {
	.name = "stacks",
	.kinds = RS_KINDS_OF_SWITCH_STACK | RS_KINDS_CALL,
	.begin = begin,
	.take = take,
	.describe = describe,
	.visit = visit,
	.end = end,
};
