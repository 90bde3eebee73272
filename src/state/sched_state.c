// SPDX-License-Identifier: GPL-2.0-or-later
#include "state/sched_state.h"

#include "base/paged.h"

#define STANDSTILL_SWITCHES 3 /* two at one time are common: out of idle, and back */

/* A wake-up races with a switch-out only while the task is already inside schedule(). */
#define LONGEST_RACE_NS 1000000

/* These are passed along with an interval's flags, but do not fit in RsEvent's. */
#define LACKS_WAKE (1U << 8)
#define WAS_FROZEN (1U << 9)
#define HAS_WAKER (1U << 10)
#define IN_MARKER (1U << 11)
#define IDLE_FOLLOWS (1U << 12)

typedef enum {
	UNSEEN, /* never met, lost track of, or dead */
	RUNNING,
	PREEMPTED,
	ASLEEP,
	WOKEN,
} Phase;

struct RsTaskSchedule {
	int64_t since; /* the start of the phase; while it runs, the latest wake event */
	int64_t last_switch;
	RsKindSet wakes; /* the wake events that named it in this phase */
	uint16_t cpu; /* where it runs, last ran, or was woken for */
	int16_t prio;
	uint8_t phase;
	uint8_t state; /* how it left its CPU */
	bool has_switched;
	bool elusive; /* its switches are being missed, so its next wait cannot be trusted */
	bool lacks_waking; /* the sched_waking that began its wait may have been lost */
	bool is_beyond; /* it was woken for a CPU past the last that the inputs know of */
	bool woken_early; /* asleep, but its sched_waking came just before its switch-out */
	/* Its switch was recorded but the neighbouring ones were not: a filter lets it through. */
	bool passes_filter;
};

static bool may_decode_waking(const RsReading *reading)
{
	for (unsigned int i = 0; i < reading->capture->buffers->len; i++) {
		const RsSource *source = rs_capture_buffer(reading->capture, i)->source;

		for (unsigned int type = 0; type < source->types->len; type++)
			if (rs_source_type(source, type)->kind == RS_EVENT_WAKING &&
			    (reading->plans[i].kinds & RS_KIND(RS_EVENT_WAKING)))
				return true;
	}
	return false;
}

/* A task has run on a CPU that has no data, so from now on any task may be running there. */
static void note_untraced(RsScheduler *scheduler, unsigned int cpu)
{
	if (cpu != RS_NO_CPU && scheduler->cpus[cpu].is_silent)
		scheduler->has_untraced_cpu = scheduler->cpus[cpu].is_untraced = true;
}

void rs_scheduler_init(RsPool *pool, RsScheduler *scheduler, const RsCoverage *coverage,
		       const RsTasks *tasks, RsBatchBuilder *builder)
{
	const RsCapture *capture = coverage->reading->capture;
	unsigned int n_cpus = capture->n_cpus;

	*scheduler = (RsScheduler){ .coverage = coverage,
				    .tasks = tasks,
				    .builder = builder,
				    .n_cpus = n_cpus,
				    .cpus = RS_POOL_NEW(pool, RsCpuSchedule, n_cpus),
				    .may_have_waking = may_decode_waking(coverage->reading),
				    .loss_end = RS_BEFORE_ALL_TIME,
				    .latest_gap_start = RS_BEFORE_ALL_TIME,
				    .last_mismatch = RS_BEFORE_ALL_TIME,
				    .end = RS_BEFORE_ALL_TIME };
	rs_pool_add_growing(pool, &scheduler->states);
	for (unsigned int i = 0; i < n_cpus; i++) {
		RsCpuSchedule *cpu = &scheduler->cpus[i];

		cpu->since = cpu->last_switch = cpu->last_idle = RS_BEFORE_ALL_TIME;
		cpu->is_silent = true;
	}
	for (unsigned int i = 0; i < capture->streams->len; i++) {
		const RsStream *stream = rs_capture_stream(capture, i);

		if (stream->cpu != RS_NO_CPU &&
		    (stream->class ? stream->stored_size : !stream->is_empty))
			scheduler->cpus[stream->cpu].is_silent = false;
	}
	for (unsigned int i = 0; i < capture->streams->len; i++)
		if (rs_capture_stream(capture, i)->is_untraced)
			note_untraced(scheduler, rs_capture_stream(capture, i)->cpu);
}

RS_HOT_INLINE bool is_idle(const RsScheduler *scheduler, RsTaskId task)
{
	return task <= scheduler->n_cpus;
}

/* Sends the task's time off CPU. If the clock stepped back, it is unsure and has no length. */
RS_HOT_INLINE void yield_phase(RsScheduler *scheduler, RsEventKind kind, RsTaskId id,
			       unsigned int cpu, int64_t end, unsigned int flags)
{
	const RsTaskSchedule *task = &scheduler->states[id];
	RsBatchBuilder *builder = scheduler->builder;
	RsEvent *interval;

	if (rs_carry_is_before(&builder->carry, MIN(task->since, end)))
		rs_carry_note(
			&builder->carry,
			(RsReach){ MIN(task->since, end), end, id, kind, task->state,
				   (uint8_t)(flags | (end < task->since ? RS_EVENT_UNSURE : 0)),
				   0 });
	/* The exports need each CPU's events in order, and a whole wait ends at a switch there. */
	if (scheduler->unknown && (kind == RS_EVENT_WAIT || task->phase == PREEMPTED) &&
	    !(flags & (RS_EVENT_PARTIAL | RS_EVENT_UNSURE)) && end >= task->since)
		rs_unknown_time_cover(scheduler->unknown, cpu, (RsWindow){ end, end });
	if (!rs_builder_wants(builder, kind))
		return;
	interval = rs_builder_add(builder, kind);
	*interval = (RsEvent){
		.time = end,
		.task = id,
		.cpu = (uint16_t)cpu,
		.kind = kind,
		.flags = (uint8_t)(flags | (end < task->since ? RS_EVENT_UNSURE : 0)),
		.interval = { .start = MIN(task->since, end),
			      .prio = task->prio,
			      .state = task->state,
			      .lacks_wake = (flags & LACKS_WAKE) && end >= task->since,
			      .was_frozen = flags & WAS_FROZEN,
			      .in_marker = flags & IN_MARKER },
	};
	if (rs_builder_wants(builder, RS_EVENT_WAKER) &&
	    ((flags & HAS_WAKER) || task->phase == WOKEN)) {
		RsWaker *waker = rs_builder_waker(builder);

		if (rs_interrupts_get_waker(scheduler->interrupts, id, waker)) {
			interval->waker = waker;
			interval->interval.by_timer = waker->kind == RS_WOKEN_BY_TIMER;
		}
	}
}

RS_HOT_INLINE void note_waker(RsScheduler *scheduler, RsTaskId id, const RsEvent *wake)
{
	if (scheduler->interrupts)
		rs_interrupts_note_waker(scheduler->interrupts, id, wake);
}

RS_HOT_INLINE unsigned int unsure_if(bool unsure)
{
	return unsure ? RS_EVENT_UNSURE : 0;
}

RS_HOT_INLINE bool may_be_filtered_out(const RsScheduler *scheduler, const RsTaskSchedule *task)
{
	return scheduler->has_untraced_cpu ||
	       (scheduler->last_mismatch > task->since && !task->passes_filter);
}

/* Whether the task could have run, unrecorded, on any CPU since its phase began. */
RS_HOT_INLINE bool may_have_run(const RsScheduler *scheduler, const RsTaskSchedule *task)
{
	return scheduler->coverage->scheduler_gap_end > task->since ||
	       may_be_filtered_out(scheduler, task);
}

RS_HOT_INLINE bool had_gap(const RsScheduler *scheduler, const RsTaskSchedule *task,
			   unsigned int cpu)
{
	return scheduler->coverage->cpus[cpu].scheduler_gap_end > task->since;
}

/* sched_waking names the CPU where the task last ran; only sched_wakeup names where it will. */
RS_HOT_INLINE bool is_known_to_be_queued(const RsTaskSchedule *task)
{
	return task->phase == WOKEN && (task->wakes & ~RS_KIND(RS_EVENT_WAKING));
}

RS_HOT_INLINE bool is_woken_for_silent_cpu(const RsScheduler *scheduler, const RsTaskSchedule *task)
{
	return task->phase == WOKEN &&
	       (task->cpu == RS_NO_CPU ? task->is_beyond : scheduler->cpus[task->cpu].is_silent);
}

/* Where sched_wakeup is recorded, its absence means that it fired on the silent CPU. */
RS_HOT_INLINE bool is_queued_out_of_sight(const RsScheduler *scheduler, const RsTaskSchedule *task)
{
	return is_woken_for_silent_cpu(scheduler, task) &&
	       (scheduler->wake_kinds & RS_KIND(RS_EVENT_WAKEUP));
}

static void note_unseen_run(RsScheduler *scheduler, const RsTaskSchedule *task)
{
	note_untraced(scheduler, task->cpu);
	scheduler->has_untraced_cpu |= task->cpu == RS_NO_CPU && task->is_beyond;
}

/* A filter can hide a whole run between two idle spans, but no CPU idles with work queued. */
RS_HOT_INLINE bool was_passed_over(const RsScheduler *scheduler, const RsTaskSchedule *task)
{
	return scheduler->last_mismatch != RS_BEFORE_ALL_TIME && !task->passes_filter &&
	       task->cpu != RS_NO_CPU && scheduler->cpus[task->cpu].last_idle > task->since;
}

/*
 * A task that waits behind another can be pulled away, run in a gap elsewhere, and come back. So a
 * wait survives such a gap only if the task was queued on a CPU that stayed idle until it ran.
 */
RS_HOT_INLINE bool wait_is_unsure(const RsScheduler *scheduler, const RsTaskSchedule *task,
				  const RsEvent *arrival)
{
	if (G_UNLIKELY(task->elusive || task->lacks_waking || was_passed_over(scheduler, task)))
		return true;
	return G_UNLIKELY(may_have_run(scheduler, task)) &&
	       (task->cpu != arrival->cpu || !is_known_to_be_queued(task) ||
		arrival->change.prev_tid != 0 ||
		scheduler->cpus[arrival->cpu].last_switch > task->since ||
		had_gap(scheduler, task, arrival->cpu));
}

RS_HOT_INLINE void yield_span(RsScheduler *scheduler, unsigned int number, RsTaskId task,
			      int64_t end, RsTaskState state, int16_t end_prio, unsigned int flags)
{
	const RsCpuSchedule *cpu = &scheduler->cpus[number];
	RsEvent *span;

	flags |= (cpu->since_switch ? 0 : RS_EVENT_PARTIAL) | unsure_if(end < cpu->since);
	span = rs_scheduler_add_span(scheduler, number, task, (RsWindow){ cpu->since, end },
				     (uint8_t)flags);
	if (!span)
		return;
	*span = (RsEvent){
		.time = end,
		.span_tid = scheduler->tasks->items[task].tid,
		.end_prio = end_prio,
		.task = task,
		.cpu = (uint16_t)number,
		.kind = RS_EVENT_SPAN,
		.flags = (uint8_t)flags,
		.interval = { MIN(cpu->since, end), scheduler->tasks->items[task].name, cpu->prio,
			      state, .idle_follows = flags & IDLE_FOLLOWS },
	};
}

static bool runs_on(const RsTaskSchedule *task, unsigned int cpu)
{
	return task->phase == RUNNING && task->cpu == cpu;
}

/* Handles a switch-out of a task whose switch-in is missing. Returns the span's flags. */
static G_GNUC_NO_INLINE unsigned int explain_stranger(RsScheduler *scheduler, const RsEvent *event,
						      RsTaskId prev, RsTaskId next)
{
	RsCpuSchedule *cpu = &scheduler->cpus[event->cpu];
	RsTaskSchedule *task = &scheduler->states[prev];
	bool is_mismatch = cpu->current != 0;

	if (!cpu->current) {
		cpu->since = MAX(cpu->since, rs_coverage_whole_since(scheduler->coverage, event));
		cpu->prio = event->change.prev_prio;
		is_mismatch = task->has_switched && task->last_switch > cpu->since &&
			      !is_idle(scheduler, prev);
	} else if (runs_on(&scheduler->states[cpu->current], event->cpu)) {
		scheduler->states[cpu->current].phase = UNSEEN;
		scheduler->states[cpu->current].elusive = true;
	}

	/* A wake event since the CPU came into view named a task that was already running. */
	if (task->phase == WOKEN && (is_mismatch || task->since < cpu->since))
		yield_phase(scheduler, RS_EVENT_WAIT, prev, event->cpu, event->time,
			    RS_EVENT_UNSURE);
	else if (task->phase == PREEMPTED || task->phase == ASLEEP)
		yield_phase(scheduler, RS_EVENT_OFF_CPU, prev, task->cpu,
			    is_mismatch ? event->time : cpu->since, RS_EVENT_UNSURE);
	if (task->phase != WOKEN || is_mismatch || task->since < cpu->since)
		task->wakes = 0;
	task->phase = RUNNING;
	task->cpu = event->cpu;

	if (!is_mismatch)
		return 0;
	cpu->mismatches++;
	scheduler->states[next].passes_filter = true;
	return RS_EVENT_UNSURE;
}

RS_HOT_INLINE void switch_out(RsTaskSchedule *task, const RsEvent *event)
{
	RsTaskState state = event->change.prev_state;

	task->elusive = task->lacks_waking = false;
	task->woken_early = task->wakes == RS_KIND(RS_EVENT_WAKING) &&
			    event->time - task->since <= LONGEST_RACE_NS;
	task->wakes = 0;
	task->since = event->time;
	task->state = state;
	task->prio = event->change.prev_prio;
	if (G_UNLIKELY(state == RS_STATE_UNKNOWN || rs_state_is_dead(state) ||
		       (event->flags & RS_EVENT_UNSURE)))
		task->phase = UNSEEN;
	else
		task->phase = rs_state_is_runnable(state) ? PREEMPTED : ASLEEP;
}

RS_HOT_INLINE void switch_in(RsScheduler *scheduler, RsTaskId id, const RsEvent *event)
{
	RsTaskSchedule *task = &scheduler->states[id];

	task->prio = event->change.next_prio;
	if (G_UNLIKELY(is_queued_out_of_sight(scheduler, task)))
		note_unseen_run(scheduler, task);
	if (task->phase == ASLEEP && !task->woken_early) {
		/* With no wake event, nothing divides the time into sleeping and waiting. */
		yield_phase(scheduler, scheduler->wake_kinds ? RS_EVENT_WAIT : RS_EVENT_OFF_CPU, id,
			    event->cpu, event->time,
			    RS_EVENT_UNSURE | (may_have_run(scheduler, task) ? 0 : LACKS_WAKE));
	} else if (task->phase == PREEMPTED) {
		yield_phase(scheduler, RS_EVENT_OFF_CPU, id, event->cpu, event->time,
			    unsure_if(wait_is_unsure(scheduler, task, event)));
	} else if (task->phase != UNSEEN && task->phase != RUNNING) {
		yield_phase(scheduler, RS_EVENT_WAIT, id, event->cpu, event->time,
			    unsure_if(wait_is_unsure(scheduler, task, event)) |
				    (task->phase == ASLEEP ? HAS_WAKER : 0));
	}
	task->phase = RUNNING;
	task->cpu = event->cpu;
	task->since = event->time;
	task->wakes = 0;
}

/* Of the span that a switch ends. */
RS_HOT_INLINE unsigned int flags_of_end(const RsEvent *event)
{
	if (G_UNLIKELY(event->flags & RS_EVENT_PARTIAL))
		return RS_EVENT_PARTIAL;
	return RS_EVENT_SWITCHED | (event->change.next_tid ? 0 : IDLE_FOLLOWS);
}

void rs_scheduler_switch(RsScheduler *scheduler, const RsEvent *event, RsTaskId prev, RsTaskId next)
{
	RsCpuSchedule *cpu = &scheduler->cpus[event->cpu];
	unsigned int flags = 0;

	RS_RESERVE_PAGED(scheduler->states, scheduler->capacity, scheduler->tasks->count);
	if (G_UNLIKELY(prev != cpu->current))
		flags = explain_stranger(scheduler, event, prev, next);
	if (G_LIKELY(prev))
		yield_span(scheduler, event->cpu, prev, event->time, event->change.prev_state,
			   event->change.prev_prio, flags | flags_of_end(event));
	else
		scheduler->shows_arrivals = true;

	/* With clocks that differ between CPUs, the task may seem to run elsewhere already. */
	if (!is_idle(scheduler, prev) && G_LIKELY(runs_on(&scheduler->states[prev], event->cpu)))
		switch_out(&scheduler->states[prev], event);
	if (!is_idle(scheduler, next))
		switch_in(scheduler, next, event);
	scheduler->states[prev].has_switched = scheduler->states[next].has_switched = true;
	scheduler->states[prev].last_switch = scheduler->states[next].last_switch = event->time;

	if (G_UNLIKELY(flags))
		scheduler->last_mismatch = event->time;
	cpu->same_time_run = event->time == cpu->last_switch ? cpu->same_time_run + 1 : 1;
	cpu->standstills += cpu->same_time_run == STANDSTILL_SWITCHES;
	cpu->current = next;
	cpu->last_woken = 0;
	cpu->prio = event->change.next_prio;
	cpu->since_switch = event->time >= cpu->since;
	cpu->since = MAX(cpu->since, event->time);
	cpu->last_switch = event->time;
	cpu->last_idle = is_idle(scheduler, next) ? event->time : cpu->last_idle;
}

static RsWakeEffect effect_of_wake(const RsScheduler *scheduler, const RsTaskSchedule *task,
				   const RsEvent *event)
{
	if (task->phase == ASLEEP)
		return RS_WAKE_ENDS_SLEEP;
	if (task->phase == UNSEEN && !task->has_switched &&
	    (event->kind == RS_EVENT_WAKEUP_NEW ||
	     (scheduler->coverage->scheduler_gap_end == RS_BEFORE_ALL_TIME &&
	      scheduler->last_mismatch == RS_BEFORE_ALL_TIME && !scheduler->has_untraced_cpu &&
	      !scheduler->coverage->follows_tasks)))
		return RS_WAKE_IS_FIRST;
	return RS_WAKE_FOLLOWS_UNKNOWN;
}

/* An interrupt on the task's own CPU cannot strike inside schedule(), so its wake-up is over. */
RS_HOT_INLINE void wake_running(RsTaskSchedule *task, const RsEvent *event)
{
	bool is_over = event->cpu == task->cpu && rs_event_level(event) != RS_IN_TASK;

	task->wakes = is_over ? 0 : RS_KIND(event->kind);
	task->since = event->time;
}

/*
 * Some kernels switch a frozen task out as plain R. No wake event names a task that truly is R, and
 * its CPU would not have idled.
 */
static bool was_frozen(const RsScheduler *scheduler, const RsTaskSchedule *task)
{
	return task->state == RS_STATE_RUNNABLE && !task->woken_early &&
	       scheduler->cpus[task->cpu].last_idle >= task->since &&
	       scheduler->loss_end <= task->since && !may_be_filtered_out(scheduler, task);
}

/*
 * Whether a sched_wakeup belongs to the sched_waking before it, although records are missing
 * between them. The waker writes both in one go, with interrupts off. Or else the CPU that the task
 * is handed to writes it; the task may then have run elsewhere first, and have been woken anew.
 */
static bool completes_waking(const RsScheduler *scheduler, const RsTaskSchedule *task,
			     const RsEvent *wakeup)
{
	return &scheduler->states[scheduler->cpus[wakeup->cpu].last_woken] == task &&
	       wakeup->time - task->since <= LONGEST_RACE_NS && task->cpu != RS_NO_CPU &&
	       !had_gap(scheduler, task, wakeup->cpu) && !had_gap(scheduler, task, task->cpu) &&
	       (wakeup->wake.target_cpu != wakeup->cpu || task->cpu == wakeup->cpu);
}

/* For a sched_wakeup that no sched_waking came before. */
static bool may_have_lost_waking(RsScheduler *scheduler, const RsTaskSchedule *task)
{
	bool is_recorded = scheduler->wake_kinds & RS_KIND(RS_EVENT_WAKING);

	if (scheduler->loss_end > task->since)
		return is_recorded || scheduler->may_have_waking;
	scheduler->may_have_waking = false;
	return false;
}

RS_HOT_INLINE void begin_wait(RsScheduler *scheduler, RsTaskSchedule *task, const RsEvent *event)
{
	task->lacks_waking =
		event->kind == RS_EVENT_WAKEUP && may_have_lost_waking(scheduler, task);
	if (!task->has_switched)
		task->prio = RS_NO_PRIO;
	task->phase = WOKEN;
	task->since = event->time;
	task->wakes = 0;
}

static G_GNUC_NO_INLINE void yield_first_sleep(RsScheduler *scheduler, RsTaskId id,
					       const RsEvent *wake)
{
	RsTaskSchedule *task = &scheduler->states[id];

	task->since = MIN(scheduler->coverage->reading->start, wake->time);
	yield_phase(scheduler, RS_EVENT_FIRST_SLEEP, id, wake->cpu, wake->time, HAS_WAKER);
	task->since = wake->time;
}

RsWakeEffect rs_scheduler_wake(RsScheduler *scheduler, const RsEvent *event, RsTaskId id)
{
	RsKindSet kind = RS_KIND(event->kind);
	RsWakeEffect effect = RS_WAKE_CHANGES_NOTHING;
	unsigned int flags = 0;
	RsTaskSchedule *task;
	bool is_repeat;

	scheduler->wake_kinds |= kind;
	scheduler->cpus[event->cpu].own_wakes += rs_event_level(event) == RS_IN_TASK;
	RS_RESERVE_PAGED(scheduler->states, scheduler->capacity, scheduler->tasks->count);
	task = &scheduler->states[id];
	is_repeat = task->wakes & (kind | RS_KIND(RS_EVENT_WAKEUP_NEW));

	if (task->phase == RUNNING) {
		wake_running(task, event);
		/* If the task is already inside schedule(), this is the waker of its next wait. */
		if (event->kind == RS_EVENT_WAKING)
			note_waker(scheduler, id, event);
		return effect;
	}
	if (G_UNLIKELY(task->phase == PREEMPTED) && !is_repeat) {
		if (!was_frozen(scheduler, task)) {
			task->wakes |= kind;
			return effect;
		}
		task->phase = ASLEEP;
		task->state = RS_STATE_SLEEPING;
		flags = WAS_FROZEN;
	}
	if (task->phase == ASLEEP) {
		note_waker(scheduler, id, event);
		yield_phase(scheduler, RS_EVENT_OFF_CPU, id, task->cpu, event->time,
			    flags | HAS_WAKER | unsure_if(may_have_run(scheduler, task)));
	} else if (G_UNLIKELY(is_repeat) && task->phase != UNSEEN) {
		/* A woken task must run before it can be woken again. */
		yield_phase(scheduler, task->phase == WOKEN ? RS_EVENT_WAIT : RS_EVENT_OFF_CPU, id,
			    task->cpu, event->time, RS_EVENT_UNSURE);
		note_unseen_run(scheduler, task);
		task->elusive |= task->phase == PREEMPTED;
		scheduler->repeated_wakes +=
			task->has_switched && scheduler->coverage->scheduler_gap_end <= task->since;
	}
	if (task->phase != WOKEN || is_repeat) {
		effect = effect_of_wake(scheduler, task, event);
		if (G_UNLIKELY(effect != RS_WAKE_ENDS_SLEEP))
			note_waker(scheduler, id, event);
		begin_wait(scheduler, task, event);
		if (G_UNLIKELY(effect == RS_WAKE_IS_FIRST))
			yield_first_sleep(scheduler, id, event);
	} else if (G_UNLIKELY(may_have_run(scheduler, task))) {
		task->lacks_waking |= !completes_waking(scheduler, task, event);
	}
	task->wakes |= kind;
	scheduler->cpus[event->cpu].last_woken = id;
	task->cpu = event->wake.target_cpu < scheduler->n_cpus ? event->wake.target_cpu : RS_NO_CPU;
	task->is_beyond = task->cpu != event->wake.target_cpu;
	if (G_UNLIKELY(event->flags & RS_EVENT_UNSURE))
		*task = (RsTaskSchedule){ .since = event->time, .has_switched = true };
	return effect;
}

void rs_scheduler_note_sole_task(RsScheduler *scheduler, unsigned int number, RsTaskId id,
				 RsWindow held)
{
	RsCpuSchedule *cpu = &scheduler->cpus[number];

	RS_RESERVE_PAGED(scheduler->states, scheduler->capacity, scheduler->tasks->count);
	/* A filter may have hidden the CPU's switches. */
	if (cpu->last_switch != RS_BEFORE_ALL_TIME || scheduler->states[id].has_switched ||
	    scheduler->last_mismatch != RS_BEFORE_ALL_TIME || MAX(cpu->since, held.from) >= held.to)
		return;
	cpu->since = MAX(cpu->since, held.from);
	cpu->current = id;
	cpu->prio = RS_NO_PRIO;
	scheduler->states[id].phase = RUNNING;
	scheduler->states[id].cpu = (uint16_t)number;
	rs_scheduler_lose_cpu(scheduler, number, held.to);
}

void rs_scheduler_lose_cpu(RsScheduler *scheduler, unsigned int number, int64_t time)
{
	RsCpuSchedule *cpu = &scheduler->cpus[number];
	RsTaskId current = cpu->current;

	if (current &&
	    (is_idle(scheduler, current) || runs_on(&scheduler->states[current], number))) {
		yield_span(scheduler, number, current, time, RS_STATE_UNKNOWN, cpu->prio,
			   RS_EVENT_PARTIAL);
		scheduler->states[current].phase = UNSEEN;
	}
	cpu->current = 0;
	cpu->since_switch = false;
	cpu->since = MAX(cpu->since, time);
}

void rs_scheduler_note_loss(RsScheduler *scheduler, const RsEvent *loss)
{
	if (!rs_loss_is_suspend(loss))
		scheduler->loss_end = MAX(scheduler->loss_end, loss->loss.until);
	if (loss->time > scheduler->latest_gap_start) {
		scheduler->latest_gap_start = loss->time;
		scheduler->earlier_gap_end = scheduler->coverage->scheduler_gap_end;
	}
}

/* A recording of certain tasks may lack a task's wake-up, its arrival, or all of its switches. */
static bool may_have_moved_on(const RsScheduler *scheduler, const RsTaskSchedule *task)
{
	return scheduler->coverage->follows_tasks &&
	       (!task->has_switched || !scheduler->shows_arrivals || task->phase == ASLEEP);
}

void rs_scheduler_finish(RsScheduler *scheduler, const RsMarkers *markers)
{
	uint32_t count = MIN(scheduler->capacity, scheduler->tasks->count);
	/* A gap that starts with the last record, as a cut does, hides nothing before it. */
	int64_t gap_end = scheduler->latest_gap_start == scheduler->end ?
				  scheduler->earlier_gap_end :
				  scheduler->coverage->scheduler_gap_end;

	for (RsTaskId id = rs_idle_task(scheduler->n_cpus); id < count; id++) {
		const RsTaskSchedule *task = &scheduler->states[id];
		/* Where switches are known to be missing, not seeing one proves nothing. */
		bool unsure =
			gap_end > task->since || may_be_filtered_out(scheduler, task) ||
			is_woken_for_silent_cpu(scheduler, task) ||
			may_have_moved_on(scheduler, task) ||
			(task->phase == WOKEN && task->lacks_waking) ||
			(scheduler->last_mismatch != RS_BEFORE_ALL_TIME && !task->passes_filter) ||
			(task->phase == ASLEEP && !scheduler->wake_kinds);
		bool in_marker = markers && rs_markers_is_inside(markers, id, scheduler->end);

		rs_page_out_at(id);
		if (task->phase != UNSEEN && task->phase != RUNNING &&
		    task->since <= scheduler->end)
			yield_phase(
				scheduler, task->phase == WOKEN ? RS_EVENT_WAIT : RS_EVENT_OFF_CPU,
				id, task->cpu, scheduler->end,
				RS_EVENT_PARTIAL | unsure_if(unsure) | (in_marker ? IN_MARKER : 0));
	}
}

void rs_scheduler_add_health(const RsScheduler *scheduler, RsHealth *health)
{
	for (unsigned int i = 0; i < scheduler->n_cpus; i++) {
		const RsCpuSchedule *cpu = &scheduler->cpus[i];

		if (cpu->mismatches)
			rs_health_add(health, RS_HEALTH_INCONSISTENT, (int)i, cpu->mismatches,
				      "a task leaves the CPU without having arrived, as in a trace "
				      "filtered by pid; the time before is unknown");
		if (cpu->is_untraced && scheduler->end != RS_BEFORE_ALL_TIME)
			rs_health_add(health, RS_HEALTH_NOT_RECORDED, (int)i, RS_NO_COUNT,
				      "tasks ran on this CPU, but it was not traced; it counts as "
				      "one long gap");
		if (cpu->standstills)
			rs_health_add(health, RS_HEALTH_CLOCK, (int)i, cpu->standstills,
				      "the clock stands still across %d or more switches, so short "
				      "intervals come out as 0",
				      STANDSTILL_SWITCHES);
	}
	if (scheduler->repeated_wakes)
		rs_health_add(health, RS_HEALTH_INCONSISTENT, RS_ANY_CPU, scheduler->repeated_wakes,
			      "a task is woken twice without running between, so events are "
			      "missing or out of order; the first wait is excluded");
}

RS_SNAPSHOT_KNOWS(sizeof(RsScheduler) + sizeof(RsCpuSchedule) + sizeof(RsTaskSchedule), 256);

void rs_scheduler_visit(RsScheduler *scheduler, RsSnapshot *snapshot)
{
	uint32_t count;

	RS_SNAPSHOT_STRUCT(snapshot, scheduler, RS_EXCEPT(scheduler->coverage),
			   RS_EXCEPT(scheduler->tasks), RS_EXCEPT(scheduler->builder),
			   RS_EXCEPT(scheduler->interrupts), RS_EXCEPT(scheduler->unknown),
			   RS_EXCEPT(scheduler->n_cpus), RS_EXCEPT(scheduler->cpus),
			   RS_EXCEPT(scheduler->states));
	RS_SNAPSHOT_ITEMS(snapshot, scheduler->cpus, scheduler->n_cpus);
	RS_SNAPSHOT_GROWING(snapshot, scheduler->states, scheduler->capacity);
	count = MIN(scheduler->capacity, scheduler->tasks->count);
	for (unsigned int i = 0; i < scheduler->n_cpus; i++)
		rs_snapshot_expect(snapshot, MAX(scheduler->cpus[i].current,
						 scheduler->cpus[i].last_woken) < MAX(count, 1));
	for (RsTaskId id = 0; id < scheduler->capacity && !snapshot->has_failed; id++) {
		const RsTaskSchedule *task = &scheduler->states[id];

		rs_snapshot_expect(snapshot, task->phase <= WOKEN && task->state <= RS_STATE_DEAD);
		rs_snapshot_expect(snapshot,
				   task->cpu < scheduler->n_cpus ||
					   (task->cpu == RS_NO_CPU && task->phase == WOKEN));
	}
}
