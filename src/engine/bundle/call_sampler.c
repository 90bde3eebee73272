// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/bundle/call_sampler.h"

#include "base/limits.h"

#define COST_OF_PICK 6

enum {
	RANK_STACKS = 1,
	RANK_HITS,
	RANK_CALLS
};

typedef struct {
	RsFunctionId function;
	uint32_t depth;
} Call;

typedef struct RsOpenCalls {
	GArray *stack; /* Call, outermost first */
	int64_t since;
} Calls;

void rs_call_sampler_init(RsCallSampler *sampler, RsPool *pool, RsSymbols *symbols, uint64_t budget)
{
	*sampler = (RsCallSampler){ .pool = pool,
				    .symbols = symbols,
				    .budget = MAX(budget, 4 * RS_MAX_DEPTH),
				    .picks = RS_POOL_ARRAY(pool, RsPick) };
	rs_pool_add_growing(pool, &sampler->calls);
	rs_tree_init(RS_POOL_ADD(pool, &sampler->tree, rs_tree_clear));
	sampler->root = rs_tree_add_root(&sampler->tree, 0);
}

static bool admit(RsCallSampler *sampler, int rank, uint32_t origin)
{
	if (rank > sampler->rank) {
		g_array_set_size(sampler->picks, 0);
		sampler->cost = 0;
		sampler->period = sampler->until_next = 1;
		sampler->rank = rank;
		sampler->origin = origin;
	}
	return rank == sampler->rank && origin == sampler->origin;
}

/* Drops every other sample and doubles the period. Call it right after taking a sample. */
static void halve(RsCallSampler *sampler)
{
	RsPick *picks = (RsPick *)(void *)sampler->picks->data;
	size_t count = sampler->picks->len;

	sampler->cost = 0;
	for (size_t i = 0; i < count / 2; i++) {
		picks[i] = picks[2 * i + 1];
		sampler->cost += COST_OF_PICK + picks[i].depth;
	}
	g_array_set_size(sampler->picks, (guint)(count / 2));
	sampler->until_next = count % 2 ? sampler->period : 2 * sampler->period;
	sampler->period = MIN(2 * sampler->period, (uint64_t)RS_MAX_TIME);
}

/* Takes a sample for each period in `weight`, spread over the time up to `pick`. */
static void add_picks(RsCallSampler *sampler, RsPick pick, uint64_t weight)
{
	int64_t end = pick.time;

	while (weight >= sampler->until_next) {
		weight -= sampler->until_next;
		sampler->until_next = sampler->period;
		pick.time = end - (int64_t)weight;
		g_array_append_val(sampler->picks, pick);
		sampler->cost += COST_OF_PICK + pick.depth;
		if (sampler->cost > sampler->budget)
			halve(sampler);
	}
	sampler->until_next -= weight;
}

static RsPick begin_pick(const RsCallSampler *sampler, const RsEvent *event)
{
	return (RsPick){ event->time, sampler->root, event->task, event->cpu, 0 };
}

static void descend(RsCallSampler *sampler, RsPick *pick, RsFunctionId function)
{
	pick->node = rs_tree_child(&sampler->tree, pick->node, function);
	pick->depth++;
}

/* Only a stack that is picked goes into the tree, which so stays small. */
static bool is_passed_over(RsCallSampler *sampler, uint64_t weight)
{
	if (weight >= sampler->until_next)
		return false;
	sampler->until_next -= weight;
	return true;
}

static Calls *calls_of(RsCallSampler *sampler, RsTaskId task)
{
	RS_RESERVE(sampler->calls, sampler->task_capacity, task + 1);
	if (!sampler->calls[task].stack)
		sampler->calls[task].stack = RS_POOL_ARRAY(sampler->pool, Call);
	return &sampler->calls[task];
}

static void leave_calls(GArray *stack, uint32_t depth)
{
	while (stack->len && g_array_index(stack, Call, stack->len - 1).depth >= depth)
		g_array_set_size(stack, stack->len - 1);
}

static void take_call(RsCallSampler *sampler, const RsEvent *event, RsFunctionId function)
{
	Calls *calls = calls_of(sampler, event->task);
	GArray *stack = calls->stack;

	if (event->time < calls->since)
		g_array_set_size(stack, 0);
	if (event->flags & RS_EVENT_AFTER_GAP)
		leave_calls(stack, event->call.kept);
	if (stack->len && !is_passed_over(sampler, (uint64_t)(event->time - calls->since))) {
		RsPick pick = begin_pick(sampler, event);

		for (unsigned int i = 0; i < stack->len; i++)
			descend(sampler, &pick, g_array_index(stack, Call, i).function);
		add_picks(sampler, pick, (uint64_t)(event->time - calls->since));
	}
	calls->since = event->time;
	leave_calls(stack, event->call.depth);
	if (event->kind == RS_EVENT_CALL_ENTRY)
		g_array_append_vals(stack, &(Call){ function, event->call.depth }, 1);
}

static void take_stack(RsCallSampler *sampler, const RsEvent *event, const RsFunctionId *frames)
{
	RsPick pick = begin_pick(sampler, event);

	if (is_passed_over(sampler, 1))
		return;
	for (size_t count = rs_count_frames(frames); count--;)
		descend(sampler, &pick, frames[count]);
	add_picks(sampler, pick, 1);
}

void rs_call_sampler_take(RsCallSampler *sampler, const RsEvent *event)
{
	RsSymbols *symbols = sampler->symbols;
	RsKindSet kind = RS_KIND(event->kind);
	unsigned int source;

	if (event->kind >= RS_EVENT_LOSS)
		return;
	source = rs_event_source(symbols->capture, event)->index;
	/*
	 * Every address is looked up, sampled or not, so that its name gets into the symbol cache.
	 */
	if (kind & RS_KINDS_CALL) {
		RsFunctionId function =
			rs_symbols_in_kernel(symbols, source, event->call.address, false);

		if (admit(sampler, RANK_CALLS, 0))
			take_call(sampler, event, function);
	} else if (event->kind == RS_EVENT_CALL_HIT) {
		RsFunctionId frames[3] = { 0 };

		frames[1] = rs_symbols_in_kernel(symbols, source, event->hit.return_address, true);
		frames[0] = rs_symbols_in_kernel(symbols, source, event->hit.address, false);
		if (admit(sampler, RANK_HITS, 0))
			take_stack(sampler, event, frames);
	} else if (event->kind == RS_EVENT_STACK || event->kind == RS_EVENT_TRACEPOINT_SAMPLE) {
		const RsFunctionId *frames = rs_symbols_frames(symbols, event);

		/* Without a call chain, a tracepoint has just its own function and "[kernel]". */
		if (frames[0] && frames[1] && frames[2] &&
		    admit(sampler, RANK_STACKS, source << 16 | event->type))
			take_stack(sampler, event, frames);
	}
}
