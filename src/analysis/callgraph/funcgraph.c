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
#include "analysis/callgraph/funcgraph.h"

#include "state/irq_state.h"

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

enum {
	HAS_PARTS = 1 << 0,
	IS_INTERRUPT = 1 << 1, /* the outermost frame of one */
};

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
	uint8_t level; /* not RS_IN_TASK anywhere inside an interrupt */
	uint8_t marks;
	bool entry_selected;
} Frame;

/*
 * How an open call has spent its time, other than running. Few calls sleep or are interrupted, so
 * this is kept apart from the stack's frames, and only touched for those.
 */
typedef struct {
	int64_t in[RS_AWAYS]; /* the call's own, and those of its closed callees */
	int64_t counted[RS_AWAYS]; /* already added to the function by inner calls of it */
	int64_t away; /* the part of its self time in which it did not run */
} CallParts;

struct RsCallStack {
	Frame *frames; /* the first is the base */
	uint32_t count, capacity;
	CallParts *parts; /* beside the frames that have any */
	uint32_t part_capacity;
	RsNodeId entered; /* the node of the latest entry */
	int64_t clock, last_time;
	int64_t parts_until; /* the end of the latest part */
	bool on_selected_cpu;
};

/* When a record was written, on its task's clock. */
typedef struct {
	int64_t before; /* the task's previous record */
	int64_t now;
	bool selected;
} Moment;

void rs_call_stacks_subscribe(RsSubscription *subscription)
{
	rs_interrupts_subscribe(subscription, RS_KIND(RS_EVENT_INTERRUPT));
	subscription->kinds |= RS_KINDS_CALL | RS_KINDS_INTERVAL;
}

static void free_stacks(RsCallStacks *stacks)
{
	for (uint32_t i = 0; i < stacks->capacity; i++) {
		g_free(stacks->stacks[i].frames);
		g_free(stacks->stacks[i].parts);
	}
	g_free(stacks->stacks);
}

void rs_call_stacks_init(RsCallStacks *stacks, const RsContext *context, RsProfile *profile)
{
	const RsCapture *capture = context->capture;

	*stacks = (RsCallStacks){
		.context = context,
		.profile = profile,
		.sources = RS_POOL_NEW(context->pool, uint16_t, capture->streams->len),
		.clips = context->selection->has_windows || context->selection->cpus,
	};
	for (unsigned int i = 0; i < capture->streams->len; i++)
		stacks->sources[i] = (uint16_t)rs_capture_stream(capture, i)->buffer->source->index;
	RS_POOL_ADD(context->pool, stacks, free_stacks);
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

static CallParts *parts_of(RsCallStack *stack, Frame *frame)
{
	uint32_t index = (uint32_t)(frame - stack->frames);

	RS_RESERVE(stack->parts, stack->part_capacity, index + 1);
	if (!(frame->marks & HAS_PARTS))
		stack->parts[index] = (CallParts){ 0 };
	frame->marks |= HAS_PARTS;
	return &stack->parts[index];
}

static void add_parts(int64_t *sums, const int64_t *parts)
{
	for (size_t part = 0; part < RS_AWAYS; part++)
		rs_accumulate(&sums[part], parts[part]);
}

/* For the frame that an interrupt struck, all its time on a CPU is interrupt time. */
static void end_interrupt(int64_t *parts, int64_t length)
{
	parts[RS_AWAY_IRQ] = MAX(0, length - parts[RS_AWAY_RUNNABLE] - parts[RS_AWAY_SLEEP] -
					    parts[RS_AWAY_BLOCKED] - parts[RS_AWAY_UNKNOWN]);
}

static void count_parts(RsFunctionParts *function, const CallParts *call)
{
	for (size_t part = 0; part < RS_AWAYS; part++)
		function->in[part] += call->in[part] - call->counted[part];
	rs_accumulate(&function->away, call->away);
}

/* Between a hard interrupt and the soft ones after it, records have neither flag. */
static RsLevel level_under(const Frame *parent, const RsEvent *event)
{
	RsLevel level = rs_event_level(event);

	return level == RS_IN_TASK && parent->level ? RS_IN_SOFTIRQ : level;
}

static void push_placeholder(RsCallStacks *stacks, RsCallStack *stack, FrameKind kind,
			     int32_t depth, int64_t start, const RsEvent *event)
{
	const Frame *parent = top_of(stack);
	RsLevel level = kind == FRAME_UNDECIDED ? parent->level : level_under(parent, event);
	Frame frame = { .start = start,
			.node = rs_tree_add_root(&stacks->profile->tree, parent->node),
			.depth = depth,
			.kind = kind,
			.level = level,
			.marks = level > parent->level ? IS_INTERRUPT : 0 };

	*push(stack) = frame;
}

/* A placeholder that began inside an interrupt stands for the interrupted code once it is over. */
static void outlast_interrupt(RsCallStacks *stacks, RsCallStack *stack, const RsEvent *event)
{
	Frame *top = top_of(stack);

	if (top->kind != FRAME_PLACEHOLDER || !(top->marks & IS_INTERRUPT) ||
	    level_under(top - 1, event) >= top->level)
		return;
	top->node = rs_tree_name_root(&stacks->profile->tree, top->node,
				      stacks->context->symbols->interrupt_label);
	end_interrupt(parts_of(stack, top)->in, top->in_children);
	top->level = level_under(top - 1, event);
	if (top->level <= top[-1].level)
		top->marks &= ~IS_INTERRUPT;
}

/* The nearest open call of the function, or NULL. */
static Frame *find_open(const RsCallStack *stack, RsFunctionId function)
{
	for (Frame *frame = top_of(stack); frame > stack->frames; frame--)
		if (frame->function == function)
			return frame;
	return NULL;
}

/* Tells the nearest open call of the function how much of its time is already counted. */
static void note_recursion(RsCallStack *stack, RsFunctionId function, int64_t counted)
{
	Frame *outer = find_open(stack, function);

	if (outer)
		outer->in_recursion += counted;
}

/* Adds a popped frame's time away to the frames below it. */
static void pass_parts(RsCallStacks *stacks, RsCallStack *stack, Frame *frame, int64_t length,
		       bool is_complete)
{
	RsProfile *profile = stacks->profile;
	CallParts parts = *parts_of(stack, frame);
	Frame *outer = frame->function ? find_open(stack, frame->function) : NULL;

	if (is_complete) {
		RS_RESERVE(profile->parts, profile->part_capacity, frame->function + 1);
		count_parts(&profile->parts[frame->function], &parts);
	}
	if (outer)
		add_parts(parts_of(stack, outer)->counted, is_complete ? parts.in : parts.counted);
	if (frame->marks & IS_INTERRUPT)
		end_interrupt(parts.in, length);
	add_parts(parts_of(stack, top_of(stack))->in, parts.in);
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
	Frame *frame = &stack->frames[--stack->count];

	if (frame->marks)
		pass_parts(stacks, stack, frame, end - frame->start, false);
	count_partial(stacks->profile, frame->node, end - frame->start,
		      frame->entry_selected || exit_selected);
	top_of(stack)->in_children += end - frame->start;
	if (frame->in_recursion)
		note_recursion(stack, frame->function, frame->in_recursion);
}

RS_HOT_INLINE void close_complete(RsCallStacks *stacks, RsCallStack *stack, int64_t length)
{
	Frame *frame = &stack->frames[--stack->count];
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
	if (G_UNLIKELY(frame->marks))
		pass_parts(stacks, stack, frame, length, true);
}

static void join_placeholder(RsCallStacks *stacks, RsCallStack *stack, Frame *placeholder)
{
	RsNodeId parent = top_of(stack)->node;

	if (placeholder->marks & IS_INTERRUPT)
		parent = rs_tree_child(&stacks->profile->tree, parent,
				       stacks->context->symbols->interrupt_label);
	if (placeholder->marks)
		pass_parts(stacks, stack, placeholder, placeholder->in_children, false);
	top_of(stack)->in_children += placeholder->in_children;
	rs_tree_graft(&stacks->profile->tree, placeholder->node, parent);
}

/* Closes the top frame, whose exit will not come. It is known to have lasted until `end`. */
static void abandon(RsCallStacks *stacks, RsCallStack *stack, int64_t end)
{
	Frame *frame = top_of(stack);

	if (frame->kind == FRAME_CALL) {
		close_partial(stacks, stack, end, false);
		return;
	}
	stack->count--;
	if (frame->kind == FRAME_UNDECIDED)
		close_partial(stacks, stack, frame->start, false);
	join_placeholder(stacks, stack, frame);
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
static void prepare_entry(RsCallStacks *stacks, RsCallStack *stack, const RsEvent *event,
			  const Moment *moment)
{
	int32_t depth = (int32_t)event->call.depth;

	for (;;) {
		Frame *top = top_of(stack);
		bool same_level = top->kind == FRAME_CALL && top->depth == depth;

		if (is_over(stack, depth) || (same_level && top[-1].kind == FRAME_UNDECIDED) ||
		    (top->kind == FRAME_PLACEHOLDER && top[-1].depth == depth - 1)) {
			abandon(stacks, stack, moment->before);
			continue;
		}
		if (same_level)
			push_placeholder(stacks, stack, FRAME_UNDECIDED, depth - 1, moment->before,
					 event);
		else if (top->depth < depth - 1)
			push_placeholder(stacks, stack, FRAME_PLACEHOLDER, depth - 1, moment->now,
					 event);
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
	RsLevel level = RS_IN_TASK;
	uint8_t marks = 0;
	RsNodeId node;

	if (G_UNLIKELY(top_of(stack)->depth != depth - 1))
		prepare_entry(stacks, stack, event, moment);
	if (G_UNLIKELY(top_of(stack)->marks & IS_INTERRUPT))
		outlast_interrupt(stacks, stack, event);
	node = top_of(stack)->node;
	if (G_UNLIKELY(top_of(stack)->level |
		       (event->flags & (RS_EVENT_IN_HARDIRQ | RS_EVENT_IN_SOFTIRQ)))) {
		level = level_under(top_of(stack), event);
		marks = level > top_of(stack)->level ? IS_INTERRUPT : 0;
		if (marks)
			node = rs_tree_child(&stacks->profile->tree, node,
					     stacks->context->symbols->interrupt_label);
	}
	node = rs_tree_child_after(&stacks->profile->tree, stack->entered, node, function);
	stack->entered = node;
	*push(stack) = (Frame){ .address = event->call.address,
				.start = moment->now,
				.entry_time = event->time,
				.node = node,
				.function = function,
				.depth = depth,
				.kind = FRAME_CALL,
				.level = level,
				.marks = marks,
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
		push_placeholder(stacks, stack, FRAME_PLACEHOLDER, depth, moment->now, event);
		top = top_of(stack);
	}
	outlast_interrupt(stacks, stack, event);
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
	if (G_UNLIKELY(event->flags & RS_EVENT_PARTIAL))
		close_partial(stacks, stack, moment->now, false);
	else if (G_LIKELY(!stacks->clips) || (frame->entry_selected && moment->selected &&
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
	stack->parts_until = RS_BEFORE_ALL_TIME;
	stack->on_selected_cpu = false;
	*push(stack) = (Frame){ .node = rs_profile_task_root(stacks->profile, task),
				.depth = -1,
				.kind = FRAME_BASE };
}

static void cross_gap(RsCallStacks *stacks, RsCallStack *stack, const RsEvent *event)
{
	if (!stack->count || !event->call.kept)
		restart(stacks, stack, event->task);
	while (event->call.kept && is_over(stack, event->call.kept - 1))
		abandon(stacks, stack, stack->clock);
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

/*
 * Counts a time for the task's innermost call as that way of being away; RS_AWAYS is none of them.
 * A task writes a few records after its sched_switch, and is running until the last of them.
 */
static void add_part(RsCallStacks *stacks, RsTaskId task, RsAway part, int64_t start, int64_t end)
{
	RsCallStack *stack = task < stacks->capacity ? &stacks->stacks[task] : NULL;
	CallParts *parts;

	if (!stack || stack->count <= 1 || (part == RS_AWAY_IRQ && top_of(stack)->level))
		return;
	start = MAX(MAX(start, stack->parts_until),
		    stacks->clips ? stack->last_time : stack->clock);
	if (start >= end)
		return;
	stack->parts_until = end;
	parts = parts_of(stack, top_of(stack));
	rs_accumulate(&parts->away, end - start);
	if (part != RS_AWAYS)
		rs_accumulate(&parts->in[part], end - start);
	if (part != RS_AWAYS && (!stacks->clips || stack->on_selected_cpu))
		rs_accumulate(&rs_tree_away(&stacks->profile->tree, top_of(stack)->node)->in[part],
			      rs_selection_overlap(stacks->context->selection, start, end));
}

static RsAway part_of(const RsEvent *interval)
{
	if ((interval->flags & RS_EVENT_UNSURE) && !interval->interval.lacks_wake)
		return RS_AWAY_UNKNOWN;
	if (!interval->interval.lacks_wake &&
	    (interval->kind == RS_EVENT_WAIT || rs_state_is_runnable(interval->interval.state)))
		return RS_AWAY_RUNNABLE;
	return interval->interval.state == RS_STATE_BLOCKED ? RS_AWAY_BLOCKED : RS_AWAY_SLEEP;
}

static void take_other(RsCallStacks *stacks, const RsEvent *event)
{
	bool is_sure = !(event->flags & RS_EVENT_UNSURE);

	if (event->kind == RS_EVENT_INTERRUPT) {
		add_part(stacks, event->task, RS_AWAY_IRQ, event->interval.start, event->time);
	} else if (event->kind == RS_EVENT_SPAN && is_sure &&
		   event->task != rs_idle_task(event->cpu)) {
		/* The idle task never waits, but it does not run while another task has its CPU. */
		add_part(stacks, rs_idle_task(event->cpu), RS_AWAYS, event->interval.start,
			 event->time);
	} else if (event->kind == RS_EVENT_WAIT || event->kind == RS_EVENT_OFF_CPU) {
		stacks->undivided += !is_sure && event->interval.lacks_wake;
		add_part(stacks, event->task, part_of(event), event->interval.start, event->time);
	}
}

void rs_call_stacks_consume(RsCallStacks *stacks, const RsBatch *batch)
{
	const RsSelection *selection = stacks->context->selection;

	for (size_t i = 0; i < batch->count; i++) {
		const RsEvent *event = batch->events[i];
		RsCallStack *stack;
		Moment moment;

		if (G_UNLIKELY(!(RS_KIND(event->kind) & RS_KINDS_CALL))) {
			take_other(stacks, event);
			continue;
		}
		if (!rs_selection_has_task(selection, event->task))
			continue;
		RS_RESERVE(stacks->stacks, stacks->capacity, event->task + 1);
		stack = &stacks->stacks[event->task];
		if (G_UNLIKELY(!stack->count || (event->flags & RS_EVENT_AFTER_GAP)))
			cross_gap(stacks, stack, event);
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
