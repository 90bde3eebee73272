// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/history.h"

#include "analysis/why/causes.h"
#include "analysis/why/followers.h"
#include "base/paged.h"
#include "state/irq_names.h"

#define IDLE_EXIT UINT32_MAX
#define IDLE_STATES 256

/* The kind under which the followers' entries are noted in the checkpoints. */
#define REACH_OF_FOLLOWER RS_EVENT_PICKED

_Static_assert((int)RS_ENDED_FROM_AFAR == RS_WOKEN_FROM_AFAR, "a waker's kind is an ending");

enum {
	IDLE_STATE,
	IDLE_CPU
};

static const RsProbe idle_probe = { "power:cpu_idle", { "state", "cpu_id" } };

struct RsHistoryRecorder {
	const RsContext *context;
	RsFollowers followers;
	RsRunQueues queues;
	RsProbes idle_probes;

	/* The rest is not used while only following, and is not in the checkpoints. */
	RsHistory *history;
	RsHistoryScope *scope;
	RsEvent irq_context; /* of the stack that comes next */
	uint32_t *interrupt_details; /* by their names */
	uint32_t detail_capacity;
	uint32_t idle_details[IDLE_STATES];
	int64_t last_end;
	int64_t until; /* it is over once every CPU has ended a span after this */
	bool has_moves;
	GString *text;
};

void rs_history_subscribe(RsSubscription *subscription)
{
	rs_interrupts_subscribe(subscription,
				RS_KINDS_FROM_INTERRUPTS | RS_KIND(RS_EVENT_FIRST_SLEEP));
	rs_followers_subscribe(subscription);
	rs_subscribe_to_probes(subscription, &idle_probe, 1);
	subscription->kinds |= RS_KINDS_INTERVAL | RS_KINDS_WAKE | RS_KINDS_BREAK |
			       RS_KIND(RS_EVENT_MIGRATE) | RS_KIND(RS_EVENT_MAP);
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

static bool wait_matters(const RsHistoryScope *scope, int64_t start, int64_t end)
{
	return rs_windows_meet(&scope->windows, end, end) ||
	       rs_windows_meet(&scope->open_ends, start, end);
}

bool rs_history_needs(const RsHistoryScope *scope, const RsReach *reach)
{
	if (RS_KIND(reach->kind) & (RS_KINDS_WITH_WAKER | RS_KIND(RS_EVENT_MIGRATE)))
		return wait_matters(scope, reach->start, reach->end);
	return (RS_KIND(reach->kind) & (RS_KIND(RS_REACH_STRETCH) | RS_KIND(RS_EVENT_SPAN) |
					RS_KINDS_INTERRUPT | RS_KIND(REACH_OF_FOLLOWER))) &&
	       rs_windows_meet(&scope->windows, reach->start, reach->end);
}

RS_HOT_INLINE void note(const RsHistoryRecorder *recorder, RsEventKind kind, int64_t start,
			int64_t end)
{
	RsCarry *carry = recorder->context->carry;

	if (rs_carry_is_before(carry, start))
		rs_carry_note(carry, (RsReach){ start, end, .kind = (uint8_t)kind });
}

/* Entries must stay in order. Where the clock steps back, the time is a gap anyway. */
RS_HOT_INLINE bool matters(RsHistoryRecorder *recorder, int64_t start, int64_t end)
{
	return end >= recorder->last_end && rs_windows_touch(&recorder->scope->windows, start, end);
}

/* As wait_matters(), but it is quick for those that end in a window, or touch none. */
RS_HOT_INLINE bool keeps_wait(RsHistoryRecorder *recorder, int64_t start, int64_t end)
{
	const RsWindows *windows = &recorder->scope->windows;
	const RsWindow *last;

	if (!matters(recorder, start, end))
		return false;
	last = &windows->items[windows->reached - 1];
	return (last->from <= end && end <= last->to) || wait_matters(recorder->scope, start, end);
}

RS_HOT_INLINE void keep(RsHistoryRecorder *recorder, const RsHistoryEntry *entry)
{
	RsHistory *history = recorder->history;
	RsHistoryEntry *kept = rs_spill_add(&history->entries);

	*kept = *entry;
	if (entry->type <= RS_HISTORY_SLEEP) {
		kept->before = history->last_ends[entry->task];
		history->last_ends[entry->task] = entry->end;
	}
	recorder->last_end = entry->end;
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

static uint32_t detail_of_idle_state(RsHistoryRecorder *recorder, uint8_t state)
{
	if (!recorder->idle_details[state]) {
		g_string_printf(recorder->text, "idle state %u", state);
		recorder->idle_details[state] = add_detail(recorder);
	}
	return recorder->idle_details[state];
}

void rs_history_note(const RsHistorySink *sink, int64_t start, int64_t end)
{
	if (!sink->history)
		note(sink->recorder, REACH_OF_FOLLOWER, start, end);
}

bool rs_history_wants(const RsHistorySink *sink, int64_t start, int64_t end)
{
	rs_history_note(sink, start, end);
	return sink->history && matters(sink->recorder, start, end);
}

void rs_history_add(const RsHistorySink *sink, RsHistoryEntry entry)
{
	RsHistoryRecorder *recorder = sink->recorder;

	if (entry.type == RS_HISTORY_STACK && entry.origin != RS_STACK_INTERRUPTED) {
		entry.detail = detail_of_interrupt(recorder, &recorder->irq_context);
		entry.level = rs_event_level(&recorder->irq_context);
	}
	entry.end = MAX(entry.end, recorder->last_end);
	keep(recorder, &entry);
}

void rs_history_offer(const RsHistorySink *sink, RsHistoryEntry entry)
{
	if (rs_history_wants(sink, entry.start, entry.end))
		rs_history_add(sink, entry);
}

void rs_history_offer_interval(const RsHistorySink *sink, RsHistoryEntry interval,
			       const char *detail)
{
	if (!rs_history_wants(sink, interval.start, interval.end))
		return;
	interval.type = RS_HISTORY_INTERVAL;
	interval.cause = sink->cause;
	interval.detail = *detail ? rs_names_add(sink->history->details, detail, SIZE_MAX) : 0;
	sink->history->interval_activities |= rs_causes[interval.cause]->during;
	rs_history_add(sink, interval);
}

static void visit_recorder(void *data, RsSnapshot *snapshot)
{
	RsHistoryRecorder *recorder = data;

	rs_probes_visit(&recorder->idle_probes, snapshot);
	rs_run_queues_visit(&recorder->queues, snapshot);
}

static RsHistoryRecorder *begin(const RsContext *context, RsHistory *history, int64_t until)
{
	RsHistoryRecorder *recorder = g_new0(RsHistoryRecorder, 1);

	recorder->context = context;
	recorder->history = history;
	recorder->until = until;
	recorder->last_end = RS_BEFORE_ALL_TIME;
	recorder->text = g_string_new(NULL);
	rs_run_queues_init(&recorder->queues, context->capture->n_cpus);
	rs_probes_init_roles(&recorder->idle_probes, context->capture, &idle_probe, 1);
	rs_carry_add(context->carry, "run queues", 0, visit_recorder, recorder);
	rs_followers_begin(
		&recorder->followers,
		&(RsHistorySink){ context, &recorder->queues, recorder, history, until, 0, 0 });
	return recorder;
}

RsHistoryRecorder *rs_history_follow(const RsContext *context)
{
	if (!context->carry)
		return NULL;
	for (unsigned int i = 0; i < context->carry->sections->len; i++)
		if (g_array_index(context->carry->sections, RsSection, i).visit == visit_recorder)
			return NULL;
	return begin(context, NULL, RS_BEFORE_ALL_TIME);
}

RsHistoryRecorder *rs_history_recorder_new(const RsContext *context, RsHistory *history,
					   RsHistoryScope *scope)
{
	RsHistoryRecorder *recorder =
		begin(context, history,
		      scope->reads_on ? RS_AFTER_ALL_TIME :
					scope->windows.items[scope->windows.count - 1].to);

	recorder->scope = scope;
	recorder->has_moves = rs_reading_kinds(context->reading, false) & RS_KIND(RS_EVENT_MIGRATE);
	return recorder;
}

void rs_history_recorder_free(RsHistoryRecorder *recorder)
{
	if (!recorder)
		return;
	rs_followers_end(&recorder->followers);
	rs_probes_clear(&recorder->idle_probes);
	rs_run_queues_clear(&recorder->queues);
	g_free(recorder->interrupt_details);
	g_string_free(recorder->text, TRUE);
	g_free(recorder);
}

RS_HOT_INLINE RsHistoryEntry entry_of(RsHistoryEntryType type, const RsEvent *interval)
{
	return (RsHistoryEntry){ .type = type,
				 .start = interval->interval.start,
				 .end = interval->time,
				 .task = interval->task,
				 .cpu = interval->cpu,
				 .prio = interval->interval.prio,
				 .state = interval->interval.state };
}

RS_HOT_INLINE void keep_span(RsHistoryRecorder *recorder, const RsEvent *span)
{
	const RsQueueCpu *cpu = &recorder->queues.cpus[span->cpu];
	RsHistoryEntry run;

	if ((span->flags & RS_EVENT_UNSURE) || !matters(recorder, span->interval.start, span->time))
		return;
	run = entry_of(RS_HISTORY_RUN, span);
	if (span->flags & RS_EVENT_PARTIAL)
		run.start = CLAMP(cpu->stray_exit, run.start, run.end);
	/* A task that changed its priority meanwhile counts at the higher one. */
	run.prio = MIN(run.prio, span->end_prio);
	if (cpu->idle_state && span->task == rs_idle_task(span->cpu))
		run.detail = detail_of_idle_state(recorder, (uint8_t)(cpu->idle_state - 1));
	keep(recorder, &run);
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

static void describe_sleep(RsHistoryEntry *sleep, const RsWaker *waker)
{
	sleep->disk = waker && waker->has_disk ? (int64_t)waker->disk : -1;
	if (!waker)
		return;
	sleep->cpu = waker->cpu;
	if (sleep->waker && sleep->waker != waker->task) {
		sleep->host = waker->task;
		sleep->raised_at = waker->raised_at;
	} else if (waker->level == RS_IN_SOFTIRQ && waker->raiser == RS_RAISER_UNKNOWN &&
		   waker->task != rs_idle_task(waker->cpu)) {
		sleep->host = waker->task;
	}
}

static void describe_wait(const RsHistoryRecorder *recorder, RsHistoryEntry *wait,
			  bool is_unfinished)
{
	const RsRunQueues *queues = &recorder->queues;
	uint16_t queue = rs_queue_of(queues, &queues->tasks[wait->task]);

	wait->moved = CLAMP(queues->tasks[wait->task].moved, wait->start, wait->end);
	wait->first_cpu = RS_NO_CPU;
	if (is_unfinished && queue != RS_NO_CPU) {
		/* It never ran again, so only its run queue shows its CPU. */
		wait->cpu = queue;
	} else if (!recorder->has_moves && queue != RS_NO_CPU && queue != wait->cpu &&
		   wait->cpu != RS_NO_CPU) {
		/* A CPU does not idle with work queued, so the task came no earlier than this. */
		wait->first_cpu = queue;
		wait->moved = CLAMP(queues->cpus[wait->cpu].idle_until, wait->start, wait->end);
	}
}

static void keep_interval(RsHistoryRecorder *recorder, const RsEvent *interval)
{
	bool is_sleep = rs_interval_is_sleep(interval);
	bool is_unfinished = interval->flags == RS_EVENT_PARTIAL;
	/* Another buffer may have gone on for longer than the scheduler's. */
	int64_t end = is_unfinished ? MAX(interval->time, recorder->last_end) : interval->time;
	RsKeptInterval kept;

	if (rs_interval_is_meaningless(interval) ||
	    !keeps_wait(recorder, interval->interval.start, end))
		return;
	kept = (RsKeptInterval){ interval,
				 entry_of(is_sleep ? RS_HISTORY_SLEEP : RS_HISTORY_WAIT, interval),
				 false };
	kept.entry.end = end;
	if (interval->waker)
		add_waker(recorder, &kept.entry, interval->waker);
	else if (is_sleep)
		kept.entry.ending = is_unfinished ? RS_NOT_ENDED : RS_ENDED_UNRECORDED;
	else
		kept.entry.ending = RS_ENDED_BY_PREEMPTION;
	if (is_sleep)
		describe_sleep(&kept.entry, interval->waker);
	else
		describe_wait(recorder, &kept.entry, is_unfinished);
	rs_followers_describe(&recorder->followers, &kept);
	keep(recorder, &kept.entry);
}

static void take_move(RsHistoryRecorder *recorder, const RsEvent *move)
{
	int64_t since = recorder->queues.tasks[move->wake.task].moved;
	uint16_t from = move->wake.from_cpu;

	if (!rs_run_queues_take_move(&recorder->queues, move))
		return;
	if (!recorder->history)
		note(recorder, RS_EVENT_MIGRATE, since, move->time);
	else if (keeps_wait(recorder, since, move->time))
		keep(recorder,
		     &(RsHistoryEntry){ .type = RS_HISTORY_MOVE,
					.end = move->time,
					.moved = since,
					.task = move->wake.task,
					.cpu = from < recorder->queues.n_cpus ? from : RS_NO_CPU });
}

RS_HOT_INLINE void take_interrupt(RsHistoryRecorder *recorder, const RsEvent *interrupt, bool keeps)
{
	RsQueueCpu *cpu = &recorder->queues.cpus[interrupt->cpu];

	if (interrupt->kind == RS_EVENT_INTERRUPT)
		rs_recent_spans_add_interrupt(&cpu->spans, interrupt);
	if (interrupt->flags & RS_EVENT_UNSURE)
		cpu->stray_exit = interrupt->time;
	else if (!keeps)
		note(recorder, RS_EVENT_INTERRUPT, interrupt->interval.start, interrupt->time);
	else if (matters(recorder, interrupt->interval.start, interrupt->time))
		keep(recorder,
		     &(RsHistoryEntry){ .type = RS_HISTORY_INTERRUPT,
					.start = interrupt->interval.start,
					.end = interrupt->time,
					.detail = detail_of_interrupt(recorder, interrupt),
					.cpu = interrupt->cpu,
					.level = rs_event_level(interrupt) });
}

static void take_idle(RsHistoryRecorder *recorder, const RsHook *hook, const RsEvent *event)
{
	uint32_t state = (uint32_t)rs_hook_number(hook, IDLE_STATE, event);
	uint64_t cpu = (uint64_t)rs_hook_number(hook, IDLE_CPU, event);

	if (state != IDLE_EXIT && cpu < recorder->queues.n_cpus)
		recorder->queues.cpus[cpu].idle_state = MIN(state, IDLE_STATES - 1) + 1;
}

RS_HOT_INLINE void take(RsHistoryRecorder *recorder, const RsEvent *event, bool keeps)
{
	RsRunQueues *queues = &recorder->queues;
	const RsHook *hook;

	if (RS_KIND(event->kind) & recorder->followers.kinds)
		rs_followers_take(&recorder->followers, event);
	if (event->kind == RS_EVENT_SPAN) {
		if (keeps)
			keep_span(recorder, event);
		rs_run_queues_take_span(queues, event);
	} else if (RS_KIND(event->kind) & RS_KINDS_WITH_WAKER) {
		if (keeps)
			keep_interval(recorder, event);
		else if (G_UNLIKELY(event->kind == RS_EVENT_FIRST_SLEEP))
			note(recorder, RS_EVENT_FIRST_SLEEP, event->interval.start, event->time);
		rs_run_queues_take_interval(queues, event);
	} else if (RS_KIND(event->kind) & RS_KINDS_WAKE) {
		if (event->wake.task)
			rs_run_queues_take_wake(queues, event);
	} else if (RS_KIND(event->kind) & RS_KINDS_INTERRUPT) {
		take_interrupt(recorder, event, keeps);
	} else if (event->kind == RS_EVENT_MIGRATE) {
		if (event->wake.task)
			take_move(recorder, event);
	} else if (event->kind == RS_EVENT_IRQ_CONTEXT) {
		recorder->irq_context = *event;
	} else if (event->kind == RS_EVENT_BUFFER_END) {
		rs_probes_end_buffer(&recorder->idle_probes, event);
	} else if ((hook = rs_probes_find(&recorder->idle_probes, event))) {
		take_idle(recorder, hook, event);
	}
}

/* This goes by the carried state, so it does not matter where the read skips or stops. */
static bool is_over(const RsHistoryRecorder *recorder)
{
	for (unsigned int cpu = 0; cpu < recorder->queues.n_cpus; cpu++)
		if (recorder->queues.cpus[cpu].reached <= recorder->until)
			return false;
	return recorder->queues.n_cpus;
}

static void record(RsHistoryRecorder *recorder, const RsBatch *batch)
{
	if (is_over(recorder))
		return;
	for (size_t i = 0; i < batch->count; i++) {
		const RsEvent *event = batch->events[i];

		if (G_UNLIKELY(!rs_tasks_know(recorder->context->tasks, event)))
			continue;
		take(recorder, event, true);
		if (G_UNLIKELY(event->time > recorder->until) && event->kind == RS_EVENT_SPAN &&
		    is_over(recorder))
			return;
	}
}

void rs_history_recorder_consume(RsHistoryRecorder *recorder, const RsBatch *batch)
{
	RS_RESERVE_PAGED(recorder->queues.tasks, recorder->queues.capacity,
			 recorder->context->tasks->count);
	if (recorder->history) {
		record(recorder, batch);
		return;
	}
	for (size_t i = 0; i < batch->count; i++)
		take(recorder, batch->events[i], false);
}
