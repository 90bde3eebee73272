// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A record's depth shows when entries are missing: at the start of a trace, after a gap, or when an
 * interrupt slips between the kernel's count and its record. A placeholder frame then stands for
 * the unknown callers, and collects what is called under it in a tree of its own. An exit can later
 * give it a name; otherwise its tree joins the nearest known caller's.
 *
 * Each task has a clock that runs only while the selection includes it, so that with any filter a
 * node still holds at least as much time as its children.
 */
#include "analysis/call_stacks.h"

typedef enum {
	FRAME_CALL,
	FRAME_BASE,
	FRAME_PLACEHOLDER,
	/*
	 * An entry came at the depth of the open call below. Either that call's exit is missing, or
	 * an interrupt struck just before it was written. Only the exit, if it comes, can tell.
	 */
	FRAME_UNDECIDED,
} FrameKind;

typedef struct {
	uint64_t address;
	int64_t start; /* on the task's clock */
	int64_t entry_time;
	int64_t in_children;
	int64_t in_recursion; /* already added to the function's total by inner calls */
	RsNodeId node;
	RsFunctionId function;
	int32_t depth; /* a placeholder stands for every depth up to this one */
	uint8_t kind;
	bool entry_selected;
} Frame;

struct RsCallStack {
	Frame *frames; /* the first is the base */
	uint32_t count, capacity;
	int64_t clock, last_time;
	bool on_selected_cpu;
};

/* When a record was written, on its task's clock. */
typedef struct {
	int64_t before; /* the task's previous record */
	int64_t now;
	bool selected;
} Moment;

void rs_call_stacks_init(RsCallStacks *stacks, const RsContext *context, RsProfile *profile)
{
	const RsCapture *capture = context->capture;

	*stacks = (RsCallStacks){
		.context = context,
		.profile = profile,
		.sources = g_new(uint16_t, capture->streams->len),
		.clips = context->selection->has_windows || context->selection->cpus,
	};
	for (unsigned int i = 0; i < capture->streams->len; i++)
		stacks->sources[i] = (uint16_t)rs_capture_stream(capture, i)->buffer->source->index;
}

void rs_call_stacks_clear(RsCallStacks *stacks)
{
	for (uint32_t i = 0; i < stacks->capacity; i++)
		g_free(stacks->stacks[i].frames);
	g_free(stacks->stacks);
	g_free(stacks->sources);
}

RS_HOT_INLINE Frame *top_of(const RsCallStack *stack)
{
	return &stack->frames[stack->count - 1];
}

RS_HOT_INLINE Frame *push(RsCallStack *stack)
{
	RS_RESERVE(stack->frames, stack->capacity, stack->count + 1);
	return &stack->frames[stack->count++];
}

static void push_placeholder(RsCallStacks *stacks, RsCallStack *stack, FrameKind kind,
			     int32_t depth, int64_t start)
{
	RsNodeId root = rs_tree_add_root(&stacks->profile->tree, top_of(stack)->node);

	*push(stack) = (Frame){ .start = start, .node = root, .depth = depth, .kind = kind };
}

/* Tells the nearest open call of the same function how much of its time is counted already. */
static void note_recursion(RsCallStack *stack, RsFunctionId function, int64_t counted)
{
	for (Frame *frame = top_of(stack); frame > stack->frames; frame--) {
		if (frame->function == function) {
			frame->in_recursion += counted;
			return;
		}
	}
}

static void count_partial(RsProfile *profile, RsNodeId id, int64_t length, bool selected)
{
	RsNode *node = &profile->tree.nodes[id];

	rs_accumulate(&node->total, length);
	if (selected || length) {
		node->partial_calls++;
		rs_profile_function(profile, node->function)->partial_calls++;
	}
}

static void close_partial(RsCallStacks *stacks, RsCallStack *stack, int64_t end, bool exit_selected)
{
	const Frame *frame = &stack->frames[--stack->count];

	count_partial(stacks->profile, frame->node, end - frame->start,
		      frame->entry_selected || exit_selected);
	top_of(stack)->in_children += end - frame->start;
	if (frame->in_recursion)
		note_recursion(stack, frame->function, frame->in_recursion);
}

RS_HOT_INLINE void close_complete(RsCallStacks *stacks, RsCallStack *stack, int64_t length)
{
	const Frame *frame = &stack->frames[--stack->count];
	RsFunctionTotals *totals = rs_profile_function(stacks->profile, frame->function);
	RsNode *node = &stacks->profile->tree.nodes[frame->node];

	node->calls++;
	rs_accumulate(&node->total, length);
	totals->min = totals->calls++ && totals->min < length ? totals->min : length;
	totals->max = MAX(totals->max, length);
	rs_accumulate(&totals->total, length - frame->in_recursion);
	rs_accumulate(&totals->self, length - frame->in_children);
	top_of(stack)->in_children += length;
	if (G_UNLIKELY(node->recursive))
		note_recursion(stack, frame->function, length);
}

static void join_placeholder(RsCallStacks *stacks, RsCallStack *stack, const Frame *placeholder)
{
	top_of(stack)->in_children += placeholder->in_children;
	rs_tree_graft(&stacks->profile->tree, placeholder->node, top_of(stack)->node);
}

/* Closes the top frame, whose exit will not come. It is known to have lasted until `end`. */
static void abandon(RsCallStacks *stacks, RsCallStack *stack, int64_t end)
{
	Frame frame = *top_of(stack);

	if (frame.kind == FRAME_CALL) {
		close_partial(stacks, stack, end, false);
		return;
	}
	stack->count--;
	if (frame.kind == FRAME_UNDECIDED)
		close_partial(stacks, stack, frame.start, false);
	join_placeholder(stacks, stack, &frame);
}

/* Whether a record at this depth shows that the top frame is over. */
static bool is_over(const RsCallStack *stack, int32_t depth)
{
	const Frame *top = top_of(stack);

	if (top->kind == FRAME_PLACEHOLDER)
		return depth <= top[-1].depth;
	return depth <= top->depth - (top->kind == FRAME_CALL);
}

/* Makes the top frame one level above an entry at `depth`. */
static void prepare_entry(RsCallStacks *stacks, RsCallStack *stack, int32_t depth,
			  const Moment *moment)
{
	for (;;) {
		Frame *top = top_of(stack);
		bool same_level = top->kind == FRAME_CALL && top->depth == depth;

		if (is_over(stack, depth) || (same_level && top[-1].kind == FRAME_UNDECIDED) ||
		    (top->kind == FRAME_PLACEHOLDER && top[-1].depth == depth - 1)) {
			abandon(stacks, stack, moment->before);
			continue;
		}
		if (same_level)
			push_placeholder(stacks, stack, FRAME_UNDECIDED, depth - 1, moment->before);
		else if (top->depth < depth - 1)
			push_placeholder(stacks, stack, FRAME_PLACEHOLDER, depth - 1, moment->now);
		else
			top->depth = depth - 1;
		return;
	}
}

RS_HOT_INLINE RsFunctionId function_of(const RsCallStacks *stacks, const RsEvent *event)
{
	return rs_symbols_in_kernel(stacks->context->symbols, stacks->sources[event->stream],
				    event->call.address, false);
}

RS_HOT_INLINE void enter(RsCallStacks *stacks, RsCallStack *stack, const RsEvent *event,
			 const Moment *moment)
{
	int32_t depth = (int32_t)event->call.depth;
	RsFunctionId function = function_of(stacks, event);
	RsNodeId node;

	if (G_UNLIKELY(top_of(stack)->depth != depth - 1))
		prepare_entry(stacks, stack, depth, moment);
	node = rs_tree_child(&stacks->profile->tree, top_of(stack)->node, function);
	*push(stack) = (Frame){ .address = event->call.address,
				.start = moment->now,
				.entry_time = event->time,
				.node = node,
				.function = function,
				.depth = depth,
				.kind = FRAME_CALL,
				.entry_selected = moment->selected };
}

RS_HOT_INLINE bool is_exit_of(const Frame *frame, const RsEvent *event)
{
	return frame->address == event->call.address &&
	       frame->depth == (int32_t)event->call.depth && frame->kind == FRAME_CALL;
}

/* An exit with no entry names the innermost caller that the top placeholder stands for. */
static void name_placeholder(RsCallStacks *stacks, RsCallStack *stack, const RsEvent *event,
			     const Moment *moment)
{
	int32_t depth = (int32_t)event->call.depth;
	Frame *top = top_of(stack);
	RsNodeId named;

	if (top->kind != FRAME_PLACEHOLDER || top->depth < depth) {
		push_placeholder(stacks, stack, FRAME_PLACEHOLDER, depth, moment->now);
		top = top_of(stack);
	}
	named = top->node;
	top->node = rs_tree_name_root(&stacks->profile->tree, named, function_of(stacks, event));
	top->depth = depth - 1;
	top->in_children = moment->now - top->start;
	count_partial(stacks->profile, named, top->in_children, moment->selected);
	if (top->depth == top[-1].depth)
		abandon(stacks, stack, moment->now);
}

/* Brings the call that an exit belongs to to the top. False if its entry was not seen. */
static bool prepare_exit(RsCallStacks *stacks, RsCallStack *stack, const RsEvent *event,
			 const Moment *moment)
{
	int32_t depth = (int32_t)event->call.depth;

	for (Frame *top = top_of(stack); !is_exit_of(top, event); top = top_of(stack)) {
		if (top->kind == FRAME_UNDECIDED && is_exit_of(top - 1, event)) {
			stack->count--;
			join_placeholder(stacks, stack, top);
		} else if (is_over(stack, depth) ||
			   (top->kind == FRAME_CALL && top->depth == depth) ||
			   (top->kind == FRAME_UNDECIDED && top->depth + 1 == depth)) {
			abandon(stacks, stack, moment->before);
		} else {
			name_placeholder(stacks, stack, event, moment);
			return false;
		}
	}
	return true;
}

RS_HOT_INLINE void leave(RsCallStacks *stacks, RsCallStack *stack, const RsEvent *event,
			 const Moment *moment)
{
	const Frame *frame;
	int64_t length;

	if (G_UNLIKELY(!is_exit_of(top_of(stack), event)) &&
	    !prepare_exit(stacks, stack, event, moment))
		return;
	frame = top_of(stack);
	length = moment->now - frame->start;
	if (G_LIKELY(!stacks->clips) || (frame->entry_selected && moment->selected &&
					 length == event->time - frame->entry_time))
		close_complete(stacks, stack, length);
	else
		close_partial(stacks, stack, moment->now, moment->selected);
}

static void abandon_all(RsCallStacks *stacks, RsCallStack *stack)
{
	while (stack->count > 1)
		abandon(stacks, stack, stack->clock);
}

static void restart(RsCallStacks *stacks, RsCallStack *stack, RsTaskId task)
{
	abandon_all(stacks, stack);
	stack->count = 0;
	stack->clock = 0;
	stack->on_selected_cpu = false;
	*push(stack) = (Frame){ .node = rs_profile_task_root(stacks->profile, task),
				.depth = -1,
				.kind = FRAME_BASE };
}

RS_HOT_INLINE Moment advance(const RsCallStacks *stacks, RsCallStack *stack, const RsEvent *event)
{
	const RsSelection *selection = stacks->context->selection;
	Moment moment = { stack->clock, event->time, true };

	if (G_UNLIKELY(stacks->clips)) {
		moment.now = stack->clock;
		if (stack->on_selected_cpu)
			moment.now +=
				rs_selection_overlap(selection, stack->last_time, event->time);
		stack->last_time = event->time;
		stack->on_selected_cpu = rs_selection_has_cpu(selection, event->cpu);
		moment.selected =
			stack->on_selected_cpu && rs_selection_has_time(selection, event->time);
	}
	stack->clock = moment.now;
	return moment;
}

void rs_call_stacks_consume(RsCallStacks *stacks, const RsBatch *batch)
{
	const RsSelection *selection = stacks->context->selection;

	for (size_t i = 0; i < batch->count; i++) {
		const RsEvent *event = batch->events[i];
		RsCallStack *stack;
		Moment moment;

		if (!(RS_KIND(event->kind) & RS_KINDS_CALL) ||
		    !rs_selection_has_task(selection, event->task))
			continue;
		RS_RESERVE(stacks->stacks, stacks->capacity, event->task + 1);
		stack = &stacks->stacks[event->task];
		if (G_UNLIKELY(!stack->count || (event->flags & RS_EVENT_AFTER_GAP)))
			restart(stacks, stack, event->task);
		moment = advance(stacks, stack, event);
		if (event->kind == RS_EVENT_CALL_ENTRY)
			enter(stacks, stack, event, &moment);
		else
			leave(stacks, stack, event, &moment);
	}
}

void rs_call_stacks_finish(RsCallStacks *stacks)
{
	for (uint32_t i = 0; i < stacks->capacity; i++)
		abandon_all(stacks, &stacks->stacks[i]);
}
