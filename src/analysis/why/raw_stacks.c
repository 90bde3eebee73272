// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/raw_stacks.h"

#include "base/paged.h"
#include "model/stack_record.h"

/* A copy of an event. It has no `size` if there is none. */
typedef struct {
	RsEvent event;
	uint8_t *bytes;
	uint32_t capacity;
} Raw;

typedef struct RsRawTask {
	Raw next, last, user;
	bool user_replaces;
} Task;

static void forget(RsRawStacks *raw, RsTaskId id)
{
	Task *task = raw->tasks[id];

	if (!task)
		return;
	g_free(task->next.bytes);
	g_free(task->last.bytes);
	g_free(task->user.bytes);
	g_clear_pointer(&raw->tasks[id], g_free);
}

static void forget_all(RsRawStacks *raw)
{
	for (RsTaskId id = 0; id < raw->capacity; id++) {
		rs_page_out_at(id);
		forget(raw, id);
	}
}

void rs_raw_stacks_init(RsRawStacks *raw, const RsCapture *capture)
{
	*raw = (RsRawStacks){ .capacity = 0 };
	rs_switch_stacks_init(&raw->switches, capture, NULL);
	rs_probes_init_roles(&raw->sizes, capture, &(RsProbe){ "ftrace:kernel_stack", { "size" } },
			     1);
}

void rs_raw_stacks_clear(RsRawStacks *raw)
{
	forget_all(raw);
	rs_paged_free(raw->tasks);
	rs_probes_clear(&raw->sizes);
	rs_switch_stacks_clear(&raw->switches);
}

static Task *task_at(RsRawStacks *raw, RsTaskId id)
{
	RS_RESERVE_PAGED(raw->tasks, raw->capacity, id + 1);
	if (!raw->tasks[id])
		raw->tasks[id] = g_new0(Task, 1);
	return raw->tasks[id];
}

static bool is_sound(const RsCapture *capture, const Raw *stack)
{
	const RsEvent *event = &stack->event;
	const RsSample *sample = (const RsSample *)(const void *)stack->bytes;
	const RsField *first;

	if (event->stream >= capture->streams->len ||
	    event->type >= rs_event_source(capture, event)->types->len)
		return false;
	if (RS_KIND(event->kind) & RS_KINDS_SAMPLE)
		return event->size >= sizeof(RsSample) && !sample->register_mask &&
		       sample->n_frames <= (event->size - sizeof(RsSample)) / sizeof(uint64_t);
	first = &rs_source_type(rs_event_source(capture, event), event->type)->stack;
	return event->kind == RS_EVENT_STACK &&
	       first->offset + (uint64_t)event->sample.n_frames * first->size <= event->size;
}

static void visit_raw(const RsCapture *capture, Raw *stack, RsSnapshot *snapshot)
{
	RsEvent *event = &stack->event;

	RS_SNAPSHOT_VALUE(snapshot, event->size);
	if (!event->size || !rs_snapshot_expect(snapshot, event->size <= RS_LARGEST_SNAPSHOT))
		return;
	RS_SNAPSHOT_STRUCT(snapshot, event, RS_EXCEPT(event->payload), RS_EXCEPT(event->size));
	RS_RESERVE(stack->bytes, stack->capacity, event->size);
	RS_SNAPSHOT_ITEMS(snapshot, stack->bytes, event->size);
	rs_snapshot_expect(snapshot, is_sound(capture, stack));
}

static void visit_task(const RsCapture *capture, Task *task, RsSnapshot *snapshot)
{
	rs_snapshot_flag(snapshot, &task->user_replaces);
	visit_raw(capture, &task->next, snapshot);
	visit_raw(capture, &task->last, snapshot);
	visit_raw(capture, &task->user, snapshot);
}

void rs_raw_stacks_visit(RsRawStacks *raw, RsSnapshot *snapshot)
{
	const RsCapture *capture = raw->switches.capture;
	uint32_t count = raw->capacity;

	RS_SNAPSHOT_ITEMS(snapshot, raw->switches.cpus, capture->n_cpus);
	RS_SNAPSHOT_VALUE(snapshot, count);
	if (!rs_snapshot_expect(snapshot, !raw->has_stack_memory && count <= RS_MOST_UNPAGED))
		return;
	if (rs_snapshot_restores(snapshot))
		forget_all(raw);
	for (RsTaskId id = 0; id < count && !snapshot->has_failed; id++) {
		bool has_any = id < raw->capacity && raw->tasks[id];

		rs_snapshot_flag(snapshot, &has_any);
		if (has_any)
			visit_task(capture, task_at(raw, id), snapshot);
	}
}

void rs_raw_stacks_take_span(RsRawStacks *raw, const RsEvent *span)
{
	Task *task = span->task < raw->capacity ? raw->tasks[span->task] : NULL;
	Raw spare;

	rs_switch_stacks_take_span(&raw->switches, span);
	/* No sleep follows, so a dead task's stacks would only take up memory. */
	if (rs_state_is_dead(span->interval.state)) {
		raw->switches.cpus[span->cpu].has_kernel = true;
		raw->switches.cpus[span->cpu].has_user = true;
		if (task)
			forget(raw, span->task);
	} else if (task) {
		spare = task->last;
		task->last = task->next;
		task->next = spare;
		task->next.event.size = task->user.event.size = 0;
	}
}

/* In the main read the event may have been resolved for another pass, which takes its count. */
static uint32_t count_frames(const RsRawStacks *raw, const RsEvent *record)
{
	const RsSource *source = rs_event_source(raw->switches.capture, record);
	const RsHook *hook = raw->sizes.by_source[source->index][record->type];

	return rs_stack_record_frames(&rs_source_type(source, record->type)->stack,
				      hook ? &hook->fields[0] : &(RsField){ 0 }, record);
}

void rs_raw_stacks_add(RsRawStacks *raw, const RsEvent *event)
{
	RsSwitchPart part = rs_switch_stacks_place(&raw->switches, event);
	Task *task = part ? task_at(raw, event->task) : NULL;
	Raw *stack;

	if (!task)
		return;
	if (part == RS_IS_NEXT_STACK || part == RS_IS_LAST_STACK) {
		stack = part == RS_IS_NEXT_STACK ? &task->next : &task->last;
	} else {
		stack = &task->user;
		task->user_replaces = part == RS_IS_USER_STACK;
	}
	RS_RESERVE(stack->bytes, stack->capacity, event->size);
	memcpy(stack->bytes, event->payload, event->size);
	stack->event = *event;
	if (event->kind == RS_EVENT_STACK) {
		stack->event.sample.n_frames = count_frames(raw, event);
	} else {
		const RsSample *sample = (const RsSample *)(const void *)event->payload;

		raw->has_stack_memory |= sample->register_mask || sample->stack_size;
	}
}

static RsNodeId resolve(const Raw *stack, RsSymbols *symbols, RsStackSet *set)
{
	RsEvent event = stack->event;

	if (!event.size)
		return 0;
	event.payload = stack->bytes;
	event = rs_symbols_take(symbols, &event);
	return rs_switch_stack_read(set, &event);
}

RsNodeId rs_raw_stacks_resolve(const RsRawStacks *raw, RsTaskId id, RsSymbols *symbols,
			       RsStackSet *set)
{
	const Task *task = id < raw->capacity ? raw->tasks[id] : NULL;
	RsNodeId last, user;

	if (!task)
		return 0;
	last = resolve(&task->last, symbols, set);
	user = resolve(&task->user, symbols, set);
	return user ? rs_stack_set_copy(set, task->user_replaces ? 0 : last, &set->tree, user) :
		      last;
}
