// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/history.h"

#include "analysis/why/cause_intervals.h"
#include "analysis/why/history_stacks.h"
#include "analysis/why/journal_users.h"
#include "analysis/why/sleep_clues.h"
#include "analysis/why/tracer_history.h"
#include "base/paged.h"
#include "state/irq_names.h"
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
	uint16_t queue; /* RS_NO_CPU until sched_wakeup or a migration names it */
	bool is_waiting;
} Queueing;

typedef struct {
	uint32_t idle_state; /* the last one in this span, as a detail */
	RsEvent waking; /* the last sched_waking, while it may still choose a queue */
	int64_t idle_until; /* the end of its last idle span */
	int64_t stray_exit; /* when it last left an interrupt whose entry is missing */
} Cpu;

struct RsHistoryRecorder {
	const RsContext *context;
	RsHistory *history;
	RsWindows *windows;
	RsHistoryStacks *stacks;
	RsSleepClues *clues;
	RsJournalUsers *journal_users;
	RsTracerHistory *tracers; /* or NULL */
	RsProbes idle_probes;
	RsCauseIntervals *cause_intervals;

	Queueing *tasks;
	Cpu *cpus;
	RsEvent irq_context; /* of the stack that comes next */
	uint32_t *interrupt_details; /* by their names */
	uint32_t detail_capacity;
	int64_t last_end;
	bool has_moves;
	GString *text;
};

void rs_history_subscribe(RsSubscription *subscription)
{
	rs_interrupts_subscribe(subscription,
				RS_KINDS_FROM_INTERRUPTS | RS_KIND(RS_EVENT_FIRST_SLEEP));
	rs_cause_intervals_subscribe(subscription);
	rs_sleep_clues_subscribe(subscription);
	rs_journal_users_subscribe(subscription);
	rs_tracer_history_subscribe(subscription);
	rs_subscribe_to_probes(subscription, &idle_probe, 1);
	subscription->kinds |= RS_KINDS_INTERVAL | RS_KINDS_BREAK | RS_KIND(RS_EVENT_MIGRATE) |
			       RS_KINDS_FOR_HISTORY_STACKS;
}

void rs_history_init(RsHistory *history, const RsContext *context)
{
	rs_spill_init(&history->entries, sizeof(RsHistoryEntry));
	rs_stack_set_init(&history->stacks, context->symbols);
	history->details = rs_names_new();
	history->n_tasks = context->tasks->count;
	history->last_ends = RS_PAGED_NEW(int64_t, context->tasks->count);
	for (RsTaskId task = 0; task < context->tasks->count; task++) {
		rs_page_out_at(task);
		history->last_ends[task] = RS_BEFORE_ALL_TIME;
	}
}

void rs_history_clear(RsHistory *history)
{
	if (!history->details)
		return;
	rs_spill_clear(&history->entries);
	rs_stack_set_clear(&history->stacks);
	rs_names_free(history->details);
	rs_paged_free(history->last_ends);
}

/* Entries must stay in order. Where the clock steps back, the time is a gap anyway. */
RS_HOT_INLINE bool matters(RsHistoryRecorder *recorder, int64_t start, int64_t end)
{
	return end >= recorder->last_end && rs_windows_touch(recorder->windows, start, end);
}

static void keep(RsHistoryRecorder *recorder, RsHistoryEntry entry)
{
	RsHistory *history = recorder->history;

	if (entry.type <= RS_HISTORY_SLEEP) {
		entry.before = history->last_ends[entry.task];
		history->last_ends[entry.task] = entry.end;
	}
	recorder->last_end = entry.end;
	*(RsHistoryEntry *)rs_spill_add(&history->entries) = entry;
}

static uint32_t add_detail(RsHistoryRecorder *recorder)
{
	return recorder->text->len ?
		       rs_names_add(recorder->history->details, recorder->text->str, SIZE_MAX) :
		       0;
}

static uint32_t detail_of_interrupt(RsHistoryRecorder *recorder, const RsEvent *interrupt)
{
	uint32_t name = interrupt->interval.name;

	RS_RESERVE(recorder->interrupt_details, recorder->detail_capacity, name + 1);
	if (name && !recorder->interrupt_details[name])
		recorder->interrupt_details[name] =
			rs_names_add(recorder->history->details, interrupt->irq_name, SIZE_MAX);
	return recorder->interrupt_details[name];
}

static void take_interrupt(RsHistoryRecorder *recorder, const RsEvent *interrupt)
{
	if (interrupt->flags & RS_EVENT_UNSURE)
		recorder->cpus[interrupt->cpu].stray_exit = interrupt->time;
	else if (matters(recorder, interrupt->interval.start, interrupt->time))
		keep(recorder, (RsHistoryEntry){ .type = RS_HISTORY_INTERRUPT,
						 .start = interrupt->interval.start,
						 .end = interrupt->time,
						 .detail = detail_of_interrupt(recorder, interrupt),
						 .cpu = interrupt->cpu,
						 .level = rs_event_level(interrupt) });
}

static bool wants_stack(void *data, int64_t start, int64_t end)
{
	return matters(data, start, end);
}

static void take_stack(void *data, RsHistoryEntry entry)
{
	RsHistoryRecorder *recorder = data;

	if (entry.type == RS_HISTORY_STACK && entry.origin != RS_STACK_INTERRUPTED) {
		entry.detail = detail_of_interrupt(recorder, &recorder->irq_context);
		entry.level = rs_event_level(&recorder->irq_context);
	}
	keep(recorder, entry);
}

/* A reason counts whenever its sleep was kept, so it may lie outside the windows. */
static void take_reason(void *data, RsHistoryEntry reason)
{
	RsHistoryRecorder *recorder = data;

	reason.end = MAX(reason.end, recorder->last_end);
	keep(recorder, reason);
}

static void take_entry(void *data, RsHistoryEntry entry)
{
	if (matters(data, entry.start, entry.end))
		keep(data, entry);
}

static void take_cause_interval(void *data, RsHistoryEntry interval, const char *detail)
{
	RsHistoryRecorder *recorder = data;

	if (!matters(recorder, interval.start, interval.end))
		return;
	interval.detail = *detail ? rs_names_add(recorder->history->details, detail, SIZE_MAX) : 0;
	recorder->history->interval_activities |= rs_causes[interval.cause]->during;
	keep(recorder, interval);
}

RsHistoryRecorder *rs_history_recorder_new(const RsContext *context, const RsCpusUsed *cpus_used,
					   RsHistory *history, RsWindows *windows)
{
	const RsCapture *capture = context->capture;
	RsHistoryRecorder *recorder = g_new0(RsHistoryRecorder, 1);

	recorder->context = context;
	recorder->history = history;
	recorder->windows = windows;
	recorder->stacks =
		rs_history_stacks_new(context, &history->stacks, wants_stack, take_stack, recorder);
	recorder->clues = rs_sleep_clues_new(context, &history->stacks, take_reason, recorder);
	recorder->journal_users = rs_journal_users_new(capture, take_entry, recorder);
	recorder->tracers = rs_tracer_history_new(context, history->tracer_delays, &history->stacks,
						  take_entry, recorder);
	rs_probes_init_roles(&recorder->idle_probes, capture, &idle_probe, 1);
	recorder->cause_intervals =
		rs_cause_intervals_new(context, cpus_used, take_cause_interval, recorder);
	recorder->tasks = RS_PAGED_NEW(Queueing, context->tasks->count);
	recorder->cpus = g_new0(Cpu, capture->n_cpus);
	for (unsigned int cpu = 0; cpu < capture->n_cpus; cpu++)
		recorder->cpus[cpu].idle_until = recorder->cpus[cpu].stray_exit =
			RS_BEFORE_ALL_TIME;
	recorder->last_end = RS_BEFORE_ALL_TIME;
	recorder->has_moves = rs_reading_kinds(context->reading, false) & RS_KIND(RS_EVENT_MIGRATE);
	recorder->text = g_string_new(NULL);
	return recorder;
}

void rs_history_recorder_free(RsHistoryRecorder *recorder)
{
	if (!recorder)
		return;
	rs_history_stacks_free(recorder->stacks);
	rs_sleep_clues_free(recorder->clues);
	rs_journal_users_free(recorder->journal_users);
	g_clear_pointer(&recorder->tracers, rs_tracer_history_free);
	rs_probes_clear(&recorder->idle_probes);
	rs_cause_intervals_free(recorder->cause_intervals);
	rs_paged_free(recorder->tasks);
	g_free(recorder->cpus);
	g_free(recorder->interrupt_details);
	g_string_free(recorder->text, TRUE);
	g_free(recorder);
}

static RsHistoryEntry entry_of(RsHistoryEntryType type, const RsEvent *interval)
{
	return (RsHistoryEntry){ .type = type,
				 .start = interval->interval.start,
				 .end = interval->time,
				 .task = interval->task,
				 .cpu = interval->cpu,
				 .prio = interval->interval.prio,
				 .state = interval->interval.state };
}

RS_HOT_INLINE void take_span(RsHistoryRecorder *recorder, const RsEvent *span)
{
	Cpu *cpu = &recorder->cpus[span->cpu];
	bool is_runnable = rs_state_is_runnable(span->interval.state);

	rs_history_stacks_take_span(recorder->stacks, span);
	if (!is_runnable)
		rs_sleep_clues_begin_sleep(recorder->clues, span);
	if (!(span->flags & RS_EVENT_UNSURE) &&
	    matters(recorder, span->interval.start, span->time)) {
		RsHistoryEntry run = entry_of(RS_HISTORY_RUN, span);

		if (span->flags & RS_EVENT_PARTIAL)
			run.start = CLAMP(cpu->stray_exit, run.start, run.end);
		/* A task that changed its priority meanwhile counts at the higher one. */
		run.prio = MIN(run.prio, span->end_prio);
		run.detail = span->task == rs_idle_task(span->cpu) ? cpu->idle_state : 0;
		keep(recorder, run);
	}
	cpu->idle_state = 0;
	cpu->waking.wake.task = 0;
	cpu->idle_until = span->task == rs_idle_task(span->cpu) ? span->time : cpu->idle_until;
	recorder->tasks[span->task] = (Queueing){
		.moved = span->time,
		.queue = is_runnable ? span->cpu : RS_NO_CPU,
		.is_waiting = is_runnable,
	};
}

/* Once a disk has answered, it does not matter whose softirq passed the answer on. */
static bool is_act_of_raiser(const RsWaker *waker, RsTaskId sleeper)
{
	return waker->raiser == RS_RAISER_TASK && waker->raised_by != sleeper && !waker->has_disk;
}

/* irq_exit() wakes a softirq thread when the flags already say that the interrupt is over. */
static bool is_woken_at_irq_exit(const RsTasks *tasks, RsTaskId task, const RsWaker *waker)
{
	const char *name = rs_task_name(tasks, task);

	return name && !waker->level &&
	       (g_str_has_prefix(name, "ktimers/") ||
		(waker->follows_interrupt && g_str_has_prefix(name, "ksoftirqd/")));
}

static void add_waker(RsHistoryRecorder *recorder, RsHistoryEntry *entry, const RsWaker *waker)
{
	GString *text = g_string_truncate(recorder->text, 0);

	if (waker->kind == RS_WOKEN_BY_TIMER && waker->function)
		g_string_append(text, rs_waker_function_name(waker, recorder->context->symbols));
	else if (waker->has_disk)
		rs_append_device(g_string_append(text, RS_DISK_DETAIL), waker->disk);
	else if (waker->interrupt)
		g_string_append(text, waker->interrupt);
	entry->detail = add_detail(recorder);
	entry->ending = waker->kind;
	entry->waker = waker->kind == RS_WOKEN_BY_TASK ? waker->task : 0;
	if (is_act_of_raiser(waker, entry->task)) {
		entry->ending = RS_ENDED_BY_TASK;
		entry->waker = waker->raised_by;
	} else if (is_woken_at_irq_exit(recorder->context->tasks, entry->task, waker)) {
		entry->ending = RS_ENDED_BY_INTERRUPT;
		entry->waker = 0;
	}
}

static void keep_sleep(RsHistoryRecorder *recorder, RsHistoryEntry sleep, const RsWaker *waker)
{
	sleep.disk = waker && waker->has_disk ? (int64_t)waker->disk : -1;
	if (waker) {
		sleep.cpu = waker->cpu;
		if (sleep.waker && sleep.waker != waker->task) {
			sleep.host = waker->task;
			sleep.raised_at = waker->raised_at;
		} else if (waker->level == RS_IN_SOFTIRQ && waker->raiser == RS_RAISER_UNKNOWN &&
			   waker->task != rs_idle_task(waker->cpu)) {
			sleep.host = waker->task;
		}
	}
	sleep.stack = rs_history_stacks_at_rest(recorder->stacks, sleep.task);
	rs_sleep_clues_describe(recorder->clues, &sleep,
				rs_history_stacks_has_switch(recorder->stacks, sleep.task), waker);
	keep(recorder, sleep);
}

RS_HOT_INLINE void take_interval(RsHistoryRecorder *recorder, const RsEvent *interval)
{
	Queueing *task = &recorder->tasks[interval->task];
	bool is_sleep =
		interval->interval.lacks_wake || (interval->kind != RS_EVENT_WAIT &&
						  !rs_state_is_runnable(interval->interval.state));
	bool is_unfinished = interval->flags == RS_EVENT_PARTIAL;
	/* Another buffer may have gone on for longer than the scheduler's. */
	int64_t end = is_unfinished ? MAX(interval->time, recorder->last_end) : interval->time;
	RsHistoryEntry entry;

	task->is_waiting = false;
	if (is_sleep)
		rs_sleep_clues_end_sleep(recorder->clues, interval);
	if (((interval->flags & RS_EVENT_UNSURE) && !interval->interval.lacks_wake) ||
	    !matters(recorder, interval->interval.start, end))
		return;
	entry = entry_of(is_sleep ? RS_HISTORY_SLEEP : RS_HISTORY_WAIT, interval);
	entry.end = end;
	if (interval->waker)
		add_waker(recorder, &entry, interval->waker);
	else if (is_sleep)
		entry.ending = is_unfinished ? RS_NOT_ENDED : RS_ENDED_UNRECORDED;
	else
		entry.ending = RS_ENDED_BY_PREEMPTION;
	if (is_sleep) {
		keep_sleep(recorder, entry, interval->waker);
		return;
	}
	entry.moved = CLAMP(task->moved, entry.start, entry.end);
	entry.first_cpu = RS_NO_CPU;
	if (is_unfinished && task->queue != RS_NO_CPU) {
		/* It never ran again, so only its run queue shows its CPU. */
		entry.cpu = task->queue;
	} else if (task->queue != RS_NO_CPU && task->queue != interval->cpu &&
		   interval->cpu != RS_NO_CPU && !recorder->has_moves) {
		/* A CPU does not idle with work queued, so the task came no earlier than this. */
		entry.first_cpu = task->queue;
		entry.moved =
			CLAMP(recorder->cpus[interval->cpu].idle_until, entry.start, entry.end);
	}
	keep(recorder, entry);
}

RS_HOT_INLINE void take_wake(RsHistoryRecorder *recorder, const RsEvent *wake)
{
	Queueing *task = &recorder->tasks[wake->wake.task];

	if (wake->wake.effect != RS_WAKE_CHANGES_NOTHING)
		*task = (Queueing){ .moved = wake->time, .queue = RS_NO_CPU, .is_waiting = true };
	if (wake->kind == RS_EVENT_WAKING)
		recorder->cpus[wake->cpu].waking = *wake;
	else
		recorder->cpus[wake->cpu].waking.wake.task = 0;
	if (wake->kind != RS_EVENT_WAKING && task->is_waiting) {
		task->queue = wake->wake.target_cpu < recorder->context->capture->n_cpus ?
				      wake->wake.target_cpu :
				      RS_NO_CPU;
	}
}

/*
 * A migration during a wake-up only chooses the first run queue. Without sched_wakeup, only its
 * closeness to sched_waking tells it from a later pull by the waker's CPU as that goes idle.
 */
static bool is_placement(const RsEvent *waking, const RsEvent *move)
{
	return waking->wake.task == move->wake.task &&
	       waking->wake.effect != RS_WAKE_CHANGES_NOTHING && waking->task == move->task &&
	       rs_event_level(waking) == rs_event_level(move) &&
	       move->time - waking->time <= LONGEST_PLACEMENT_NS;
}

static void take_move(RsHistoryRecorder *recorder, const RsEvent *move)
{
	Queueing *task = &recorder->tasks[move->wake.task];
	unsigned int from = move->wake.from_cpu;

	if (!task->is_waiting || task->queue == move->wake.target_cpu)
		return;
	if (!is_placement(&recorder->cpus[move->cpu].waking, move)) {
		if (matters(recorder, task->moved, move->time))
			keep(recorder,
			     (RsHistoryEntry){ .type = RS_HISTORY_MOVE,
					       .end = move->time,
					       .moved = task->moved,
					       .task = move->wake.task,
					       .cpu = from < recorder->context->capture->n_cpus ?
							      (uint16_t)from :
							      RS_NO_CPU });
		task->moved = move->time;
	}
	recorder->cpus[move->cpu].waking.wake.task = 0;
	task->queue = move->wake.target_cpu;
}

static void take_idle(RsHistoryRecorder *recorder, const RsHook *hook, const RsEvent *event)
{
	uint32_t state = (uint32_t)rs_hook_number(hook, IDLE_STATE, event);
	uint64_t cpu = (uint64_t)rs_hook_number(hook, IDLE_CPU, event);

	if (state == IDLE_EXIT || cpu >= recorder->context->capture->n_cpus)
		return;
	g_string_printf(recorder->text, "idle state %u", MIN(state, UINT8_MAX));
	recorder->cpus[cpu].idle_state = add_detail(recorder);
}

static void take_record(RsHistoryRecorder *recorder, const RsEvent *event)
{
	const RsHook *hook = rs_probes_find(&recorder->idle_probes, event);

	rs_cause_intervals_take(recorder->cause_intervals, event);
	rs_sleep_clues_take(recorder->clues, event);
	rs_journal_users_take(recorder->journal_users, event);
	if (hook)
		take_idle(recorder, hook, event);
	if (event->kind == RS_EVENT_BUFFER_END)
		rs_probes_end_buffer(&recorder->idle_probes, event);
}

void rs_history_recorder_consume(RsHistoryRecorder *recorder, const RsBatch *batch)
{
	RsKindSet followed = rs_cause_intervals_followed(recorder->cause_intervals);

	for (size_t i = 0; i < batch->count; i++) {
		RsEvent *event = batch->events[i];
		RsKindSet kind = RS_KIND(event->kind);

		if (G_UNLIKELY(!rs_tasks_know(recorder->context->tasks, event)))
			continue;
		if (kind & followed)
			rs_cause_intervals_follow(recorder->cause_intervals, event);
		if (G_UNLIKELY(recorder->tracers) && (kind & RS_KINDS_FOR_TRACER_HISTORY))
			rs_tracer_history_take(recorder->tracers, event);
		if (event->kind == RS_EVENT_SPAN) {
			take_span(recorder, event);
		} else if (kind & RS_KINDS_WITH_WAKER) {
			take_interval(recorder, event);
		} else if (kind & RS_KINDS_WAKE) {
			take_wake(recorder, event);
		} else if (event->kind == RS_EVENT_MIGRATE) {
			take_move(recorder, event);
		} else if (kind & RS_KINDS_INTERRUPT) {
			take_interrupt(recorder, event);
		} else if (event->kind == RS_EVENT_IRQ_CONTEXT) {
			recorder->irq_context = *event;
		} else if (kind & (RS_KIND(RS_EVENT_PICKED) | RS_KINDS_BREAK)) {
			take_record(recorder, event);
		} else if (kind & RS_KINDS_FOR_HISTORY_STACKS) {
			rs_history_stacks_take(recorder->stacks, event);
		}
	}
}
