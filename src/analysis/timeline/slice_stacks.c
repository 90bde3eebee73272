// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/timeline/slice_stacks.h"

#include "base/limits.h"

typedef struct {
	const char *name;
	char *copy; /* the name, if it is the frame's own */
	uint64_t address;
	uint32_t depth;
	int64_t start;
	uint16_t cpu;
	bool is_selected;
} Frame;

struct RsSliceStack {
	Frame *frames;
	uint32_t count, capacity;
	uint32_t announced; /* how many of the frames have started in the window */
	const RsWindow *window;
	int64_t last_time;
};

void rs_slice_stacks_clear(RsSliceStacks *stacks)
{
	for (RsTaskId task = 0; task < stacks->capacity; task++) {
		for (uint32_t i = 0; i < stacks->by_task[task].count; i++)
			g_free(stacks->by_task[task].frames[i].copy);
		g_free(stacks->by_task[task].frames);
	}
	g_free(stacks->by_task);
}

static RsSliceStack *stack_of(RsSliceStacks *stacks, RsTaskId task)
{
	RS_RESERVE(stacks->by_task, stacks->capacity, task + 1);
	return &stacks->by_task[task];
}

static void send(RsSliceStacks *stacks, RsTaskId task, uint32_t index, RsActivity activity,
		 int64_t end)
{
	const RsSliceStack *stack = &stacks->by_task[task];
	const Frame *frame = &stack->frames[index];

	if (!frame->is_selected)
		return;
	activity.start = MAX(frame->start, stack->window->from);
	activity.duration = MAX(end - activity.start, 0);
	activity.is_partial |= activity.start != frame->start;
	activity.task = task;
	activity.cpu = frame->cpu;
	activity.name = frame->name;
	rs_activity_send(stacks->rows, &activity);
}

static void announce(RsSliceStacks *stacks, RsTaskId task)
{
	RsSliceStack *stack = &stacks->by_task[task];

	for (; stack->announced < stack->count; stack->announced++)
		send(stacks, task, stack->announced, (RsActivity){ .kind = stacks->start_kind },
		     stack->window->from);
}

static void send_end(RsSliceStacks *stacks, RsTaskId task, int64_t time, bool is_partial)
{
	send(stacks, task, --stacks->by_task[task].announced,
	     (RsActivity){ .kind = stacks->kind, .is_partial = is_partial }, time);
}

/* Ends the open frames at each window's end up to `time`, and starts them again in the next. */
static void advance(RsSliceStacks *stacks, RsTaskId task, int64_t time)
{
	RsSliceStack *stack = &stacks->by_task[task];

	stack->last_time = stack->count ? MAX(stack->last_time, time) : time;
	if (!stack->count)
		stack->window = rs_activity_window_from(stacks->rows, time);
	while (stack->window && stack->window->from <= stack->last_time) {
		announce(stacks, task);
		if (stack->last_time < stack->window->to)
			return;
		while (stack->announced)
			send_end(stacks, task, stack->window->to, true);
		stack->window = rs_activity_window_from(stacks->rows, stack->window->to);
	}
}

static void drop(RsSliceStacks *stacks, RsTaskId task, bool is_partial)
{
	RsSliceStack *stack = &stacks->by_task[task];

	if (stack->announced)
		send_end(stacks, task, stack->last_time, is_partial);
	g_free(stack->frames[--stack->count].copy);
}

static void push(RsSliceStacks *stacks, RsTaskId task, Frame frame)
{
	RsSliceStack *stack = stack_of(stacks, task);

	if (stack->count == 2 * RS_MAX_DEPTH)
		rs_slice_stacks_cut(stacks, task);
	advance(stacks, task, frame.start);
	frame.start = stack->last_time;
	frame.is_selected = rs_activity_is_selected(stacks->rows, task, frame.cpu);
	RS_RESERVE(stack->frames, stack->capacity, stack->count + 1);
	stack->frames[stack->count++] = frame;
	advance(stacks, task, frame.start);
}

void rs_slice_stacks_push(RsSliceStacks *stacks, RsTaskId task, uint16_t cpu, int64_t time,
			  const char *name)
{
	char *copy = g_utf8_make_valid(name, -1);

	push(stacks, task, (Frame){ .name = copy, .copy = copy, .start = time, .cpu = cpu });
}

void rs_slice_stacks_pop(RsSliceStacks *stacks, RsTaskId task, int64_t time)
{
	if (!stack_of(stacks, task)->count)
		return;
	advance(stacks, task, time);
	drop(stacks, task, false);
}

void rs_slice_stacks_cut(RsSliceStacks *stacks, RsTaskId task)
{
	for (const RsSliceStack *stack = stack_of(stacks, task); stack->count;)
		drop(stacks, task, true);
}

void rs_slice_stacks_cut_at(RsSliceStacks *stacks, RsTaskId task, int64_t time)
{
	const RsSliceStack *stack = stack_of(stacks, task);

	if (!stack->count || stack->frames[0].start > time)
		return;
	advance(stacks, task, time);
	rs_slice_stacks_cut(stacks, task);
}

/* Whether the record shows that the innermost call's exit is missing. */
static bool has_lost_exit(const RsSliceStack *stack, const RsEvent *event)
{
	const Frame *top = &stack->frames[stack->count - 1];

	if ((event->flags & RS_EVENT_AFTER_GAP) && top->depth >= event->call.kept)
		return true;
	if (top->depth != event->call.depth)
		return top->depth > event->call.depth;
	if (event->kind == RS_EVENT_CALL_EXIT)
		return top->address != event->call.address;
	/* An entry at the same depth can be an interrupt that struck just before the exit. */
	return stack->count > 1 && top[-1].depth == top->depth;
}

void rs_slice_stacks_take_call(RsSliceStacks *stacks, const RsEvent *event, const char *name)
{
	const RsSliceStack *stack = stack_of(stacks, event->task);
	bool is_exit = event->kind == RS_EVENT_CALL_EXIT;

	while (stack->count && has_lost_exit(stack, event))
		drop(stacks, event->task, true);
	if (is_exit && stack->count && stack->frames[stack->count - 1].depth == event->call.depth) {
		advance(stacks, event->task, event->time);
		drop(stacks, event->task, event->flags & RS_EVENT_PARTIAL);
		return;
	}
	push(stacks, event->task,
	     (Frame){ .name = name,
		      .address = event->call.address,
		      .depth = event->call.depth,
		      .start = event->time,
		      .cpu = event->cpu });
	/* Of a call whose entry is missing, only the last moment is known. */
	if (is_exit)
		drop(stacks, event->task, true);
}
