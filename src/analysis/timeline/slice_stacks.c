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
	bool is_used;
};

void rs_slice_stacks_clear(RsSliceStacks *nests)
{
	for (RsTaskId task = 0; task < nests->capacity; task++) {
		for (uint32_t i = 0; i < nests->nests[task].count; i++)
			g_free(nests->nests[task].frames[i].copy);
		g_free(nests->nests[task].frames);
	}
	g_free(nests->nests);
	g_free(nests->used);
}

static RsSliceStack *nest_of(RsSliceStacks *nests, RsTaskId task)
{
	RS_RESERVE(nests->nests, nests->capacity, task + 1);
	return &nests->nests[task];
}

static void send(RsSliceStacks *nests, RsTaskId task, uint32_t index, RsActivity activity,
		 int64_t end)
{
	const RsSliceStack *nest = &nests->nests[task];
	const Frame *frame = &nest->frames[index];

	if (!frame->is_selected)
		return;
	activity.start = MAX(frame->start, nest->window->from);
	activity.duration = MAX(end - activity.start, 0);
	activity.is_partial |= activity.start != frame->start;
	activity.task = task;
	activity.cpu = frame->cpu;
	activity.name = frame->name;
	rs_activity_send(nests->rows, &activity);
}

static void announce(RsSliceStacks *nests, RsTaskId task)
{
	RsSliceStack *nest = &nests->nests[task];

	for (; nest->announced < nest->count; nest->announced++)
		send(nests, task, nest->announced, (RsActivity){ .kind = nests->start_kind },
		     nest->window->from);
}

static void send_end(RsSliceStacks *nests, RsTaskId task, int64_t time, bool is_partial)
{
	send(nests, task, --nests->nests[task].announced,
	     (RsActivity){ .kind = nests->kind, .is_partial = is_partial }, time);
}

/* Takes the open frames through the windows up to `time`. */
static void advance(RsSliceStacks *nests, RsTaskId task, int64_t time)
{
	RsSliceStack *nest = &nests->nests[task];

	nest->last_time = nest->count ? MAX(nest->last_time, time) : time;
	if (!nest->count)
		nest->window = rs_activity_window_from(nests->rows, time);
	while (nest->window && nest->window->from <= nest->last_time) {
		announce(nests, task);
		if (nest->last_time < nest->window->to)
			return;
		while (nest->announced)
			send_end(nests, task, nest->window->to, true);
		nest->window = rs_activity_window_from(nests->rows, nest->window->to);
	}
}

static void drop(RsSliceStacks *nests, RsTaskId task, bool is_partial)
{
	RsSliceStack *nest = &nests->nests[task];

	if (nest->announced)
		send_end(nests, task, nest->last_time, is_partial);
	g_free(nest->frames[--nest->count].copy);
}

static void push(RsSliceStacks *nests, RsTaskId task, Frame frame)
{
	RsSliceStack *nest = nest_of(nests, task);

	if (nest->count == 2 * RS_MAX_DEPTH)
		rs_slice_stacks_cut(nests, task);
	if (!nest->is_used) {
		RS_RESERVE(nests->used, nests->used_capacity, nests->n_used + 1);
		nests->used[nests->n_used++] = task;
		nest->is_used = true;
	}
	advance(nests, task, frame.start);
	frame.start = nest->last_time;
	frame.is_selected = rs_activity_is_selected(nests->rows, task, frame.cpu);
	RS_RESERVE(nest->frames, nest->capacity, nest->count + 1);
	nest->frames[nest->count++] = frame;
	advance(nests, task, frame.start);
}

void rs_slice_stacks_push(RsSliceStacks *nests, RsTaskId task, uint16_t cpu, int64_t time,
			  const char *name)
{
	char *copy = g_utf8_make_valid(name, -1);

	push(nests, task, (Frame){ .name = copy, .copy = copy, .start = time, .cpu = cpu });
}

void rs_slice_stacks_pop(RsSliceStacks *nests, RsTaskId task, int64_t time)
{
	if (!nest_of(nests, task)->count)
		return;
	advance(nests, task, time);
	drop(nests, task, false);
}

void rs_slice_stacks_cut(RsSliceStacks *nests, RsTaskId task)
{
	for (const RsSliceStack *nest = nest_of(nests, task); nest->count;)
		drop(nests, task, true);
}

void rs_slice_stacks_cut_all(RsSliceStacks *nests, const int64_t *time)
{
	for (uint32_t i = 0; i < nests->n_used; i++) {
		RsDeath death = rs_task_death(nests->rows->context->last_tasks, nests->used[i]);

		if (time)
			advance(nests, nests->used[i],
				death.is_known ? MIN(*time, death.time) : *time);
		rs_slice_stacks_cut(nests, nests->used[i]);
		nests->nests[nests->used[i]].is_used = false;
	}
	nests->n_used = 0;
}

/* Whether the record shows that the innermost call's exit is missing. */
static bool has_lost_exit(const RsSliceStack *nest, const RsEvent *event)
{
	const Frame *top = &nest->frames[nest->count - 1];

	if ((event->flags & RS_EVENT_AFTER_GAP) && top->depth >= event->call.kept)
		return true;
	if (top->depth != event->call.depth)
		return top->depth > event->call.depth;
	if (event->kind == RS_EVENT_CALL_EXIT)
		return top->address != event->call.address;
	/* One entry at its depth can be an interrupt that struck just before its exit's record. */
	return nest->count > 1 && top[-1].depth == top->depth;
}

void rs_slice_stacks_take_call(RsSliceStacks *nests, const RsEvent *event, const char *name)
{
	const RsSliceStack *nest = nest_of(nests, event->task);
	bool is_exit = event->kind == RS_EVENT_CALL_EXIT;

	while (nest->count && has_lost_exit(nest, event))
		drop(nests, event->task, true);
	if (is_exit && nest->count && nest->frames[nest->count - 1].depth == event->call.depth) {
		rs_slice_stacks_pop(nests, event->task, event->time);
		return;
	}
	push(nests, event->task,
	     (Frame){ .name = name,
		      .address = event->call.address,
		      .depth = event->call.depth,
		      .start = event->time,
		      .cpu = event->cpu });
	/* Of a call whose entry is missing, only the last moment is known. */
	if (is_exit)
		drop(nests, event->task, true);
}
