// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/history.h"

#include "analysis/latency/event_pairs.h"
#include "analysis/why/history_stacks.h"
#include "state/irq_state.h"

#define IDLE_EXIT UINT32_MAX
#define LONGEST_PLACEMENT_NS 200000

_Static_assert((int)RS_ENDED_FROM_AFAR == RS_WOKEN_FROM_AFAR, "a waker's kind is an ending");

enum {
	IDLE_STATE,
	IDLE_CPU
};

static const RsProbe idle_probe = { "power:cpu_idle", { "state", "cpu_id" } };

/* A task's present wait for a CPU. */
typedef struct {
	int64_t moved; /* when it joined its queue */
	RsTaskId waker;
	uint32_t detail;
	uint16_t queue; /* RS_NO_CPU while only sched_waking has spoken */
	uint8_t ending;
	bool is_waiting;
} Queueing;

typedef struct {
	uint32_t idle_state; /* as a detail: the last one in this span */
	RsEvent waking; /* while the waker may still choose a queue; else it has no task */
	int64_t idle_until; /* the end of its last idle span */
	bool is_past_windows;
} Cpu;

struct RsHistorian {
	const RsContext *context;
	RsHistory *history;
	RsWindows *windows;
	RsInterrupts *interrupts;
	RsHistoryStacks *stacks;
	RsProbes idle_probes;
	RsKinds request_kinds;
	RsKeySet request_keys;
	RsPairs *requests;
	const RsEvent *record; /* that the requests are looking at */
	RsProbes completions;

	Queueing *tasks;
	Cpu *cpus;
	unsigned int cpus_to_wait_for;
	RsEvent sleep; /* until its wake event, which comes next */
	uint32_t *interrupt_details; /* by their names */
	uint32_t detail_capacity;
	int64_t last_end;
	bool has_moves;
	GString *text;
};

static const RsProbe completion_probe = { "block:block_rq_complete", { "dev" } };
static const RsQuestion about_requests = { .kinds = "block" };

void rs_history_subscribe(RsSubscription *subscription)
{
	RsKindSet first_kinds = subscription->kinds;
	g_auto(RsKinds) kinds = { 0 };
	RsProbes probes;

	rs_interrupts_subscribe(subscription);
	rs_kinds_choose(&kinds, &about_requests, NULL, NULL);
	rs_pairs_subscribe(&kinds, subscription);
	rs_probes_init(&probes, subscription->capture);
	rs_probes_add(&probes, &idle_probe, 0, NULL);
	rs_probes_subscribe(&probes, subscription);
	rs_probes_clear(&probes);
	subscription->later_kinds |= subscription->kinds | RS_KINDS_INTERVAL | RS_KINDS_WAKE |
				     RS_KIND(RS_EVENT_MIGRATE) | RS_KINDS_FOR_HISTORY_STACKS;
	subscription->kinds = first_kinds;
}

void rs_history_init(RsHistory *history, const RsContext *context)
{
	rs_spill_init(&history->stretches, sizeof(RsStretch));
	rs_stack_set_init(&history->stacks, context->symbols);
	history->details = rs_names_new();
	history->last_ends = g_new(int64_t, context->tasks->count);
	for (RsTaskId task = 0; task < context->tasks->count; task++)
		history->last_ends[task] = RS_BEFORE_ALL_TIME;
}

void rs_history_clear(RsHistory *history)
{
	if (!history->details)
		return;
	rs_spill_clear(&history->stretches);
	rs_stack_set_clear(&history->stacks);
	rs_names_free(history->details);
	g_free(history->last_ends);
}

/* Where a clock steps back, the time is a gap anyway. */
RS_HOT_INLINE bool matters(RsHistorian *historian, int64_t start, int64_t end)
{
	return end >= historian->last_end && rs_windows_touch(historian->windows, start, end);
}

static void keep(RsHistorian *historian, RsStretch stretch)
{
	RsHistory *history = historian->history;

	if (stretch.type <= RS_STRETCH_SLEEP) {
		stretch.before = history->last_ends[stretch.task];
		history->last_ends[stretch.task] = stretch.end;
	}
	historian->last_end = stretch.end;
	*(RsStretch *)rs_spill_add(&history->stretches) = stretch;
}

static uint32_t add_detail(RsHistorian *historian)
{
	return historian->text->len ?
		       rs_names_add(historian->history->details, historian->text->str, SIZE_MAX) :
		       0;
}

static uint32_t detail_of_interrupt(RsHistorian *historian, uint32_t name)
{
	RS_RESERVE(historian->interrupt_details, historian->detail_capacity, name + 1);
	if (name && !historian->interrupt_details[name])
		historian->interrupt_details[name] =
			rs_names_add(historian->history->details,
				     rs_interrupts_name(historian->interrupts, name), SIZE_MAX);
	return historian->interrupt_details[name];
}

static void take_piece(void *data, const RsInterruptPiece *piece)
{
	RsHistorian *historian = data;

	if (matters(historian, piece->start, piece->end))
		keep(historian, (RsStretch){ .type = RS_STRETCH_INTERRUPT,
					     .start = piece->start,
					     .end = piece->end,
					     .detail = detail_of_interrupt(historian, piece->name),
					     .cpu = piece->cpu,
					     .level = piece->level });
}

static bool wants_stack(void *data, int64_t start, int64_t end)
{
	return matters(data, start, end);
}

static void take_stack(void *data, RsStretch stretch, const RsEvent *event)
{
	RsHistorian *historian = data;
	RsLevel level;

	if (stretch.type == RS_STRETCH_STACK && stretch.origin != RS_STACK_INTERRUPTED) {
		stretch.detail = detail_of_interrupt(
			historian, rs_interrupts_under(historian->interrupts, event, &level));
		stretch.level = level;
	}
	keep(historian, stretch);
}

static void take_request(void *data, const RsCase *request)
{
	RsHistorian *historian = data;
	const RsHook *hook = rs_probes_find(&historian->completions, historian->record);

	if (hook && request->status == RS_CASE_WHOLE &&
	    matters(historian, request->end, request->end))
		keep(historian,
		     (RsStretch){ .type = RS_STRETCH_REQUEST,
				  .start = request->start,
				  .end = request->end,
				  .disk = (uint32_t)rs_hook_number(hook, 0, historian->record),
				  .task = request->task });
}

RsHistorian *rs_historian_new(const RsContext *context, RsHistory *history, RsWindows *windows)
{
	const RsCapture *capture = context->capture;
	RsHistorian *historian = g_new0(RsHistorian, 1);

	historian->context = context;
	historian->history = history;
	historian->windows = windows;
	historian->interrupts = rs_interrupts_new(capture, take_piece, historian);
	rs_interrupts_foresee(historian->interrupts, context->reading);
	historian->stacks = rs_history_stacks_new(context, historian->interrupts, &history->stacks,
						  wants_stack, take_stack, historian);
	rs_probes_init(&historian->idle_probes, capture);
	rs_probes_add(&historian->idle_probes, &idle_probe, 0, NULL);
	rs_probes_init(&historian->completions, capture);
	rs_probes_add(&historian->completions, &completion_probe, 0, NULL);
	rs_kinds_choose(&historian->request_kinds, &about_requests, NULL, NULL);
	rs_key_set_init(&historian->request_keys, historian->request_kinds.items[0], NULL);
	historian->requests = rs_pairs_new(context, &historian->request_kinds,
					   &historian->request_keys, take_request, historian);
	historian->tasks = g_new0(Queueing, context->tasks->count);
	historian->cpus = g_new0(Cpu, capture->n_cpus);
	for (unsigned int cpu = 0; cpu < capture->n_cpus; cpu++)
		historian->cpus[cpu].idle_until = RS_BEFORE_ALL_TIME;
	historian->cpus_to_wait_for = capture->n_cpus;
	historian->last_end = RS_BEFORE_ALL_TIME;
	historian->has_moves =
		rs_reading_kinds(context->reading, false) & RS_KIND(RS_EVENT_MIGRATE);
	historian->text = g_string_new(NULL);
	return historian;
}

void rs_historian_free(RsHistorian *historian)
{
	if (!historian)
		return;
	rs_interrupts_free(historian->interrupts);
	rs_history_stacks_free(historian->stacks);
	rs_probes_clear(&historian->idle_probes);
	rs_probes_clear(&historian->completions);
	rs_pairs_free(historian->requests);
	rs_key_set_clear(&historian->request_keys);
	rs_kinds_clear(&historian->request_kinds);
	g_free(historian->tasks);
	g_free(historian->cpus);
	g_free(historian->interrupt_details);
	g_string_free(historian->text, TRUE);
	g_free(historian);
}

static RsStretch stretch_of(RsStretchType type, const RsEvent *interval)
{
	return (RsStretch){ .type = type,
			    .start = interval->interval.start,
			    .end = interval->time,
			    .task = interval->task,
			    .cpu = interval->cpu,
			    .prio = interval->interval.prio,
			    .state = interval->interval.state };
}

RS_HOT_INLINE void take_span(RsHistorian *historian, const RsEvent *span)
{
	const RsWindows *windows = historian->windows;
	Cpu *cpu = &historian->cpus[span->cpu];
	bool is_runnable = rs_state_is_runnable(span->interval.state);

	rs_interrupts_take(historian->interrupts, span);
	rs_history_stacks_take_span(historian->stacks, span);
	if (!(span->flags & RS_EVENT_UNSURE) &&
	    matters(historian, span->interval.start, span->time)) {
		RsStretch run = stretch_of(RS_STRETCH_RUN, span);

		if (span->flags & RS_EVENT_PARTIAL)
			run.start =
				CLAMP(rs_interrupts_clear_since(historian->interrupts, span->cpu),
				      run.start, run.end);
		/* A task that changed its priority meanwhile counts at the higher one. */
		run.prio = MIN(run.prio, span->end_prio);
		run.detail = span->task == rs_idle_task(span->cpu) ? cpu->idle_state : 0;
		keep(historian, run);
	}
	cpu->idle_state = 0;
	cpu->waking.wake.task = 0;
	cpu->idle_until = span->task == rs_idle_task(span->cpu) ? span->time : cpu->idle_until;
	historian->tasks[span->task] = (Queueing){
		.moved = span->time,
		.queue = is_runnable ? span->cpu : RS_NO_CPU,
		.ending = is_runnable ? RS_ENDED_BY_PREEMPTION : RS_ENDED_UNRECORDED,
		.is_waiting = is_runnable,
	};
	if (G_UNLIKELY(span->time > windows->items[windows->count - 1].to) &&
	    !cpu->is_past_windows) {
		cpu->is_past_windows = true;
		historian->cpus_to_wait_for--;
	}
}

static void keep_sleep(RsHistorian *historian, RsStretch sleep)
{
	sleep.stack = rs_history_stacks_at_rest(historian->stacks, sleep.task);
	keep(historian, sleep);
}

RS_HOT_INLINE void take_interval(RsHistorian *historian, const RsEvent *interval)
{
	Queueing *task = &historian->tasks[interval->task];
	bool is_sleep =
		interval->interval.lacks_wake || (interval->kind == RS_EVENT_OFF_CPU &&
						  !rs_state_is_runnable(interval->interval.state));
	bool is_unfinished = interval->flags == RS_EVENT_PARTIAL;
	/* Another buffer may have gone on for longer than the scheduler's. */
	int64_t end = is_unfinished ? MAX(interval->time, historian->last_end) : interval->time;
	RsStretch stretch;

	task->is_waiting = false;
	if (((interval->flags & RS_EVENT_UNSURE) && !interval->interval.lacks_wake) ||
	    !matters(historian, interval->interval.start, end))
		return;
	if (is_sleep && !interval->flags) {
		historian->sleep = *interval;
		return;
	}
	stretch = stretch_of(is_sleep ? RS_STRETCH_SLEEP : RS_STRETCH_WAIT, interval);
	stretch.end = end;
	if (is_sleep) {
		stretch.ending = is_unfinished ? RS_NOT_ENDED : RS_ENDED_UNRECORDED;
		stretch.disk = -1;
		keep_sleep(historian, stretch);
		return;
	}
	stretch.moved = CLAMP(task->moved, stretch.start, stretch.end);
	stretch.waker = task->waker;
	stretch.detail = task->detail;
	stretch.ending = task->ending;
	stretch.first_cpu = RS_NO_CPU;
	if (is_unfinished && task->queue != RS_NO_CPU) {
		/* No switch-in says where it is. */
		stretch.cpu = task->queue;
	} else if (task->queue != RS_NO_CPU && task->queue != interval->cpu &&
		   interval->cpu != RS_NO_CPU && !historian->has_moves) {
		/* A CPU does not idle with work queued, so the task came no earlier than this. */
		stretch.first_cpu = task->queue;
		stretch.moved = CLAMP(historian->cpus[interval->cpu].idle_until, stretch.start,
				      stretch.end);
	}
	keep(historian, stretch);
}

static uint32_t describe_waker(RsHistorian *historian, const RsWaker *waker, const RsEvent *wake)
{
	const char *interrupt = rs_interrupts_name(historian->interrupts, waker->name);
	GString *text = g_string_truncate(historian->text, 0);

	if (waker->kind == RS_WOKEN_BY_TIMER && waker->function)
		g_string_append(text,
				rs_waker_function_name(waker, historian->context->symbols, wake));
	else if (waker->has_disk)
		rs_append_device(g_string_append(text, "disk "), waker->disk);
	else if (interrupt)
		g_string_append(text, interrupt);
	return add_detail(historian);
}

static void begin_wait(RsHistorian *historian, const RsEvent *wake, Queueing *task)
{
	RsStretch sleep = { .type = RS_STRETCH_SLEEP,
			    .start = MIN(historian->context->reading->start, wake->time),
			    .end = wake->time,
			    .task = wake->wake.task,
			    .prio = RS_NO_PRIO };
	bool has_sleep = wake->wake.effect == RS_WAKE_IS_FIRST;
	RsWaker waker;

	if (historian->sleep.task == wake->wake.task) {
		sleep = stretch_of(RS_STRETCH_SLEEP, &historian->sleep);
		historian->sleep.task = 0;
		has_sleep = true;
	}
	*task = (Queueing){ .moved = wake->time,
			    .queue = RS_NO_CPU,
			    .ending = RS_ENDED_UNRECORDED,
			    .is_waiting = true };
	if (!matters(historian, has_sleep ? sleep.start : sleep.end, sleep.end))
		return;
	waker = rs_interrupts_waker(historian->interrupts, wake);
	sleep.ending = task->ending = (uint8_t)waker.kind;
	sleep.waker = task->waker = waker.kind == RS_WOKEN_BY_TASK ? wake->task : 0;
	sleep.detail = task->detail = describe_waker(historian, &waker, wake);
	sleep.disk = waker.has_disk ? (int64_t)waker.disk : -1;
	sleep.cpu = wake->cpu;
	sleep.host = rs_interrupts_level(historian->interrupts, wake) == RS_IN_SOFTIRQ &&
				     wake->task != rs_idle_task(wake->cpu) ?
			     wake->task :
			     0;
	if (has_sleep)
		keep_sleep(historian, sleep);
}

RS_HOT_INLINE void take_wake(RsHistorian *historian, const RsEvent *wake)
{
	Queueing *task = &historian->tasks[wake->wake.task];

	if (wake->wake.effect != RS_WAKE_CHANGES_NOTHING)
		begin_wait(historian, wake, task);
	if (wake->kind == RS_EVENT_WAKING)
		historian->cpus[wake->cpu].waking = *wake;
	else
		historian->cpus[wake->cpu].waking.wake.task = 0;
	if (wake->kind != RS_EVENT_WAKING && task->is_waiting) {
		task->queue = wake->wake.target_cpu < historian->context->capture->n_cpus ?
				      wake->wake.target_cpu :
				      RS_NO_CPU;
	}
}

/*
 * The move that a waker makes only chooses the queue that the task first joins. Without
 * sched_wakeup, only its haste tells it from the waker's pulling the task over as it goes idle.
 */
static bool is_placement(const RsEvent *waking, const RsEvent *move)
{
	return waking->wake.task == move->wake.task &&
	       waking->wake.effect != RS_WAKE_CHANGES_NOTHING && waking->task == move->task &&
	       rs_event_level(waking) == rs_event_level(move) &&
	       move->time - waking->time <= LONGEST_PLACEMENT_NS;
}

static void take_move(RsHistorian *historian, const RsEvent *move)
{
	Queueing *task = &historian->tasks[move->wake.task];
	unsigned int from = move->wake.from_cpu;

	if (!task->is_waiting || task->queue == move->wake.target_cpu)
		return;
	if (!is_placement(&historian->cpus[move->cpu].waking, move)) {
		if (matters(historian, task->moved, move->time))
			keep(historian,
			     (RsStretch){ .type = RS_STRETCH_MOVE,
					  .end = move->time,
					  .moved = task->moved,
					  .task = move->wake.task,
					  .cpu = from < historian->context->capture->n_cpus ?
							 (uint16_t)from :
							 RS_NO_CPU });
		task->moved = move->time;
	}
	historian->cpus[move->cpu].waking.wake.task = 0;
	task->queue = move->wake.target_cpu;
}

static void take_idle(RsHistorian *historian, const RsHook *hook, const RsEvent *event)
{
	uint32_t state = (uint32_t)rs_hook_number(hook, IDLE_STATE, event);
	uint64_t cpu = (uint64_t)rs_hook_number(hook, IDLE_CPU, event);

	if (state == IDLE_EXIT || cpu >= historian->context->capture->n_cpus)
		return;
	g_string_printf(historian->text, "idle state %u", MIN(state, UINT8_MAX));
	historian->cpus[cpu].idle_state = add_detail(historian);
}

static void take_record(RsHistorian *historian, const RsEvent *event)
{
	const RsHook *hook = rs_probes_find(&historian->idle_probes, event);

	rs_interrupts_take(historian->interrupts, event);
	historian->record = event;
	rs_pairs_take(historian->requests, event);
	if (hook)
		take_idle(historian, hook, event);
	if (event->kind == RS_EVENT_BUFFER_END) {
		rs_probes_end_buffer(&historian->idle_probes, event);
		rs_probes_end_buffer(&historian->completions, event);
	}
}

void rs_historian_consume(RsHistorian *historian, const RsBatch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		RsEvent *event = batch->events[i];
		RsKindSet kind = RS_KIND(event->kind);

		if (G_UNLIKELY(!rs_tasks_know(historian->context->tasks, event)))
			continue;
		if (event->kind == RS_EVENT_SPAN) {
			take_span(historian, event);
		} else if (kind & RS_KINDS_INTERVAL) {
			take_interval(historian, event);
		} else if (kind & RS_KINDS_WAKE) {
			take_wake(historian, event);
		} else if (event->kind == RS_EVENT_MIGRATE) {
			take_move(historian, event);
		} else if (kind & RS_KINDS_FOR_INTERRUPTS) {
			take_record(historian, event);
		} else if (kind & RS_KINDS_FOR_HISTORY_STACKS) {
			if (kind & RS_KINDS_CALL)
				rs_interrupts_take_call(historian->interrupts, event);
			rs_history_stacks_take(historian->stacks, event);
		}
	}
}

bool rs_historian_has_seen_enough(const RsHistorian *historian)
{
	return !historian->cpus_to_wait_for || historian->history->stretches.error;
}
