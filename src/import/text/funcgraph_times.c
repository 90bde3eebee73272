// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Gives times to the calls of function_graph's text, and names to their exits. Timestamps are in
 * microseconds, or absent, while durations are in nanoseconds: so an exit comes at its entry plus
 * its duration, and whatever follows comes no earlier.
 */
#include "import/text/private.h"

/* A timestamp and a duration that differ by more than this do not measure the same thing. */
#define SLACK_NS 100000

typedef struct {
	uint64_t function;
	int64_t start;
	unsigned int depth;
} Frame;

typedef struct TextOpenCalls {
	Frame *frames;
	uint32_t capacity, height;
	Frame *returned; /* calls without entries, whose callers have not returned yet */
	uint32_t returned_capacity, n_returned;
	int64_t time;
	unsigned int cpu; /* where it ran last: an index into the text's CPUs */
	uint64_t gaps; /* of that CPU, by then */
} Stack;

struct TextCalls {
	GHashTable *stacks;
	int64_t latest; /* without timestamps */
	bool has_entries; /* so far */
	uint64_t unknown; /* the function of an exit that nothing names */
};

static void free_stack(void *stack)
{
	g_free(((Stack *)stack)->frames);
	g_free(((Stack *)stack)->returned);
	g_free(stack);
}

static TextCalls *calls_of(Text *text)
{
	static const char unknown[] = "[unknown]";

	if (G_UNLIKELY(!text->calls)) {
		text->calls = RS_POOL_NEW(text->pool, TextCalls, 1);
		text->calls->stacks = rs_pool_table(text->pool, NULL, NULL, NULL, free_stack);
		text->calls->unknown = rs_named_code_add(text->source->named_code, unknown,
							 strlen(unknown), "", 0);
	}
	return text->calls;
}

/* Each CPU has its own idle task, and its own task that no banner has named yet. */
static void *key_of(int32_t tid, const TextCpu *cpu)
{
	return GINT_TO_POINTER(tid > 0 ? tid : tid - 2 * cpu->number);
}

void rs_text_name_current(Text *text, TextCpu *cpu, int32_t tid)
{
	GHashTable *stacks = calls_of(text)->stacks;
	void *stack = NULL;

	rs_event_spool_name_current(text->spool, cpu->number, tid);
	cpu->lacks_current = false;
	if (!g_hash_table_contains(stacks, key_of(tid, cpu)) &&
	    g_hash_table_steal_extended(stacks, key_of(RS_NO_TID, cpu), NULL, &stack))
		g_hash_table_insert(stacks, key_of(tid, cpu), stack);
}

static Stack *stack_of(Text *text, TextCpu *cpu, int32_t tid)
{
	GHashTable *stacks = calls_of(text)->stacks;
	Stack *stack = cpu->calls && cpu->caller == tid ?
			       cpu->calls :
			       g_hash_table_lookup(stacks, key_of(tid, cpu));

	if (G_UNLIKELY(!stack))
		g_hash_table_insert(stacks, key_of(tid, cpu), stack = g_new0(Stack, 1));
	cpu->calls = stack;
	cpu->caller = tid;
	/* After a gap, a bare "}" may be any function's. */
	if (g_array_index(text->cpus, TextCpu, stack->cpu).losses + text->breaks.count !=
	    stack->gaps)
		stack->height = 0;
	stack->cpu = (unsigned int)(cpu - &g_array_index(text->cpus, TextCpu, 0));
	stack->gaps = cpu->losses + text->breaks.count;
	cpu->lacks_current |= tid == RS_NO_TID;
	return stack;
}

static int64_t add_times(int64_t time, int64_t duration)
{
	return MIN(time + duration, RS_MAX_TIME - 1);
}

/* A lower bound that is far ahead means that the clock stepped back, so it is ignored. */
static int64_t not_before(int64_t time, int64_t floor)
{
	return floor > time && floor - time <= SLACK_NS ? floor : time;
}

void rs_text_follow_calls(Text *text, TextPrefix *prefix)
{
	const TextCpu *cpu = text->calls ? rs_text_cpu(text, prefix->instance, prefix->cpu) : NULL;

	if (cpu)
		prefix->time =
			prefix->clock ? not_before(prefix->time, cpu->time) : text->calls->latest;
}

static void advance(Text *text, Stack *stack, int64_t time)
{
	stack->time = time;
	text->calls->latest = MAX(text->calls->latest, time);
}

static void add_exit(Text *text, const TextPrefix *prefix, const TextCall *call, uint64_t function,
		     const char *own)
{
	uint64_t values[] = { function, call->depth, (uint64_t)(prefix->time - call->duration),
			      (uint64_t)prefix->time };

	rs_text_add_call(text, prefix, true, own, values,
			 call->duration == TEXT_NO_DURATION ? 2 : 4);
}

static void drop_deeper(Stack *stack, unsigned int depth)
{
	while (stack->height && stack->frames[stack->height - 1].depth > depth)
		stack->height--;
}

/* An interrupt can strike before the depth has risen, so one call of that depth stays open. */
static void push(Stack *stack, Frame frame)
{
	if (stack->height >= 2 && stack->frames[stack->height - 2].depth == frame.depth) {
		stack->frames[stack->height - 2] = stack->frames[stack->height - 1];
		stack->height--;
	}
	RS_RESERVE(stack->frames, stack->capacity, stack->height + 1);
	stack->frames[stack->height++] = frame;
}

/* NULL if its entry was not seen. */
static const Frame *pop(Stack *stack, const TextCall *call)
{
	drop_deeper(stack, call->depth);
	while (stack->height && stack->frames[stack->height - 1].depth == call->depth) {
		const Frame *frame = &stack->frames[--stack->height];

		if (!call->function || call->function == frame->function)
			return frame;
	}
	return NULL;
}

void rs_text_enter(Text *text, TextPrefix *prefix, const TextCall *call)
{
	TextCpu *cpu = rs_text_cpu(text, prefix->instance, prefix->cpu);
	Stack *stack = cpu ? stack_of(text, cpu, prefix->tid) : NULL;

	if (!stack)
		return;
	text->calls->has_entries = true;
	drop_deeper(stack, call->depth);
	/* Without timestamps each task keeps its own time inside a call, so that durations hold. */
	if (!prefix->clock)
		prefix->time = stack->height ? stack->time : MAX(stack->time, text->calls->latest);
	else if (prefix->clock != TEXT_COUNTS)
		prefix->time = not_before(not_before(prefix->time, cpu->time), stack->time);
	rs_text_add_call(text, prefix, false, call->own,
			 (const uint64_t[]){ call->function, call->depth }, 2);
	text->has_durations |= call->duration != TEXT_NO_DURATION;
	if (call->is_leaf) {
		if (call->duration != TEXT_NO_DURATION && prefix->clock != TEXT_COUNTS)
			prefix->time = add_times(prefix->time, call->duration);
		add_exit(text, prefix, call, call->function, "}");
	} else {
		push(stack, (Frame){ call->function, prefix->time, call->depth });
	}
	advance(text, stack, prefix->time);
}

static int64_t time_of_exit(const TextPrefix *prefix, const TextCall *call, const Frame *entry,
			    int64_t floor)
{
	int64_t end = entry && call->duration != TEXT_NO_DURATION ?
			      add_times(entry->start, call->duration) :
			      -1;

	if (!prefix->clock)
		return MAX(end, floor);
	if (prefix->clock == TEXT_COUNTS)
		return prefix->time;
	/* With the option nosleep-time, a duration is less than the time that passed. */
	return not_before(end >= 0 && ABS(end - prefix->time) <= SLACK_NS ? end : prefix->time,
			  floor);
}

/* tracing_thresh leaves only exits. Without timestamps, a call starts with its first callee. */
static Frame guess_entry(Text *text, Stack *stack, const TextCall *call)
{
	Frame frame = { .start = MAX(stack->time, text->calls->latest), .depth = call->depth };

	while (stack->n_returned && stack->returned[stack->n_returned - 1].depth > call->depth)
		frame.start = stack->returned[--stack->n_returned].start;
	if (!stack->n_returned || stack->returned[stack->n_returned - 1].depth < call->depth) {
		RS_RESERVE(stack->returned, stack->returned_capacity, stack->n_returned + 1);
		stack->returned[stack->n_returned++] = frame;
	}
	return frame;
}

void rs_text_leave(Text *text, TextPrefix *prefix, const TextCall *call)
{
	TextCpu *cpu = rs_text_cpu(text, prefix->instance, prefix->cpu);
	Stack *stack = cpu ? stack_of(text, cpu, prefix->tid) : NULL;
	const Frame *entry = stack ? pop(stack, call) : NULL;
	uint64_t function = call->function;
	Frame guessed;

	if (!stack)
		return;
	function = entry ? entry->function : function ? function : text->calls->unknown;
	if (!prefix->clock && !text->calls->has_entries) {
		guessed = guess_entry(text, stack, call);
		entry = &guessed;
	}
	prefix->time = time_of_exit(prefix, call, entry,
				    prefix->clock ? MAX(stack->time, cpu->time) : stack->time);
	add_exit(text, prefix, call, function, call->own);
	text->has_durations |= call->duration != TEXT_NO_DURATION;
	advance(text, stack, prefix->time);
}
