// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/latency/activations.h"

#include "analysis/latency/task_states.h"
#include "state/hrtimers.h"
#include "tracepoint/match.h"

#define MOST_WAKING_FUNCTIONS 16
#define LATEST_ASKED_NS (INT64_C(1) << 62) /* a later time stands for never */
#define CLOCK_BASES_DIFFER_NS 100000000

enum {
	ARMING,
	EXPIRY,
	EXPIRY_END,
	YIELD
};

enum {
	TIMER,
	FUNCTION,
	TIME,
	SOFT_TIME
};

static const RsProbe probes_by_role[] = {
	[ARMING] = { "timer:hrtimer_start", { "hrtimer", "?function", "expires", "?softexpires" } },
	[EXPIRY] = { "timer:hrtimer_expire_entry", { "hrtimer", NULL, "now" } },
	[EXPIRY_END] = { "timer:hrtimer_expire_exit", { "hrtimer" } },
	[YIELD] = { "syscalls:sys_enter_sched_yield", { NULL } },
};

/* A timer that may yet turn out to be an activation. */
typedef struct {
	RsActivation activation;
	uint64_t timer;
	bool is_set;
} Candidate;

typedef struct {
	Candidate armed; /* its latest timer, which has not fired */
	Candidate fired; /* its latest expiry, which has woken nobody so far */
	Candidate unanswered; /* an earlier one of those */
	Candidate woken; /* it may still have to wait for a CPU */
	Candidate timeout;
	Candidate yield; /* `armed_at` is the time of the call */
	bool is_yielding, has_slept_since_arming, was_activated;

	int64_t lead; /* of the trace's clock over its timers' clock, if `was_activated` */
	RsWindow last_sleep; /* its end is not counted in `longest_sleep` yet */
	int64_t longest_sleep, whole_since;
	int16_t prio;
	/* Of the interval that the end of the trace cuts off. */
	bool ends_asleep; /* other than in D */
	int64_t asleep_since;
} Task;

/* The timer whose function a CPU is running. */
typedef struct {
	RsTaskId owner, host;
	RsLevel level;
	bool is_anonymous; /* the input cannot say which timer it is, and gives its address as 0 */
} Cpu;

struct RsActivations {
	const RsContext *context;
	RsActivationSink sink;
	RsProbes probes;
	RsTimers timers;
	bool has_begun;
	Task **tasks;
	uint32_t capacity;
	Cpu *cpus;
	RsGaps gaps;
	int64_t seam; /* the latest end of a buffer; it counts as a gap once records follow it */
	/* The lead over CLOCK_MONOTONIC, which is behind every other base. */
	int64_t monotonic_lead;
	bool has_lead;
	/* Those that have woken the task that armed them, unlike the scheduler's own timers. */
	uint32_t waking_functions[MOST_WAKING_FUNCTIONS];
	unsigned int n_waking_functions;
};

#define KINDS_FOLLOWED (RS_KIND(RS_EVENT_WAIT) | RS_KIND(RS_EVENT_OFF_CPU) | RS_KINDS_WAKE)

void rs_activations_subscribe(RsSubscription *subscription)
{
	rs_subscribe_to_probes(subscription, probes_by_role, G_N_ELEMENTS(probes_by_role));
	subscription->kinds |= KINDS_FOLLOWED | RS_KINDS_BREAK;
}

RS_SNAPSHOT_KNOWS(sizeof(RsActivations) + sizeof(Task) + sizeof(Cpu) - sizeof(RsProbes) -
			  sizeof(RsTimers),
		  928);

static void visit_activations(void *data, RsSnapshot *snapshot)
{
	RsActivations *all = data;
	const RsContext *context = all->context;

	RS_SNAPSHOT_STRUCT(snapshot, all, RS_EXCEPT(all->context), RS_EXCEPT(all->sink),
			   RS_EXCEPT(all->probes), RS_EXCEPT(all->timers), RS_EXCEPT(all->tasks),
			   RS_EXCEPT(all->capacity), RS_EXCEPT(all->cpus));
	rs_snapshot_expect(snapshot, all->n_waking_functions <= MOST_WAKING_FUNCTIONS);
	RS_SNAPSHOT_ITEMS(snapshot, all->cpus, context->capture->n_cpus);
	rs_probes_visit(&all->probes, snapshot);
	rs_snapshot_expect(snapshot,
			   rs_timers_visit(&all->timers, snapshot) < context->tasks->count);
	RS_TASK_STATES_VISIT(snapshot, all->tasks, all->capacity, context->tasks);
	for (RsTaskId id = 0; id < all->capacity; id++) {
		const Task *task = all->tasks[id];

		if (task)
			rs_snapshot_expect(
				snapshot,
				rs_activation_fits(&task->armed.activation, context) &&
					rs_activation_fits(&task->fired.activation, context) &&
					rs_activation_fits(&task->unanswered.activation, context) &&
					rs_activation_fits(&task->woken.activation, context));
	}
}

RsActivations *rs_activations_new(const RsContext *context, RsActivationSink sink)
{
	RsActivations *all = g_new0(RsActivations, 1);

	all->context = context;
	all->sink = sink;
	rs_probes_init_roles(&all->probes, context->capture, probes_by_role,
			     G_N_ELEMENTS(probes_by_role));
	rs_timers_init(&all->timers, context->capture);
	all->cpus = g_new0(Cpu, context->capture->n_cpus);
	all->gaps = RS_NO_GAPS;
	all->seam = RS_BEFORE_ALL_TIME;
	rs_carry_add(context->carry, "activations", 0, visit_activations, all);
	return all;
}

void rs_activations_free(RsActivations *all)
{
	for (uint32_t id = 0; id < all->capacity; id++)
		g_free(all->tasks[id]);
	g_free(all->tasks);
	g_free(all->cpus);
	rs_timers_clear(&all->timers);
	rs_probes_clear(&all->probes);
	g_free(all);
}

/* The scheduler's events matter only to tasks that have armed a timer or have yielded. */
RsKindSet rs_activations_kinds(RsActivations *all, const RsBatch *batch)
{
	for (size_t i = 0; !all->has_begun && i < batch->rare.count; i++) {
		const RsEvent *event = batch->rare.events[i];
		const RsHook *hook =
			event->kind == RS_EVENT_PICKED && all->probes.by_stream[event->stream] ?
				all->probes.by_stream[event->stream][event->type] :
				NULL;

		all->has_begun = hook && (hook->role == ARMING || hook->role == YIELD);
	}
	return RS_KINDS_BREAK | RS_KIND(RS_EVENT_PICKED) | (all->has_begun ? KINDS_FOLLOWED : 0);
}

static Task *find_task(const RsActivations *all, RsTaskId id)
{
	return id < all->capacity ? all->tasks[id] : NULL;
}

/* NULL for a record that an interrupt or an idle task wrote. */
static Task *writer_of(RsActivations *all, const RsEvent *record)
{
	if (rs_event_level(record) != RS_IN_TASK ||
	    record->task < rs_idle_task(all->context->capture->n_cpus))
		return NULL;
	RS_RESERVE(all->tasks, all->capacity, record->task + 1);
	if (!all->tasks[record->task]) {
		all->tasks[record->task] = g_new0(Task, 1);
		all->tasks[record->task]->prio = RS_NO_PRIO;
		all->tasks[record->task]->whole_since = RS_BEFORE_ALL_TIME;
	}
	return all->tasks[record->task];
}

static bool is_waking_function(const RsActivations *all, uint32_t function)
{
	for (unsigned int i = 0; i < all->n_waking_functions; i++)
		if (all->waking_functions[i] == function)
			return true;
	return false;
}

static void count_last_sleep(Task *task)
{
	task->longest_sleep = MAX(task->longest_sleep, task->last_sleep.to - task->last_sleep.from);
	task->last_sleep = (RsWindow){ 0 };
}

static void send_woken(RsActivations *all, Task *task)
{
	RsActivation *activation = &task->woken.activation;

	if (!task->woken.is_set)
		return;
	task->woken.is_set = false;
	activation->whole_since =
		MAX(task->whole_since, rs_gaps_whole_since(&all->gaps, activation->start));
	activation->prio = task->prio;
	all->sink.take(all->sink.data, activation);
}

/* The task's job runs from `start`, unless a wait for a CPU turns out to come first. */
static void activate(RsActivations *all, Task *task, Candidate *candidate, int64_t previous_end,
		     int64_t start)
{
	RsActivation *activation = &task->woken.activation;

	send_woken(all, task);
	task->woken = *candidate;
	candidate->is_set = false;
	if (task->last_sleep.from == previous_end)
		task->last_sleep = (RsWindow){ 0 };
	count_last_sleep(task);
	activation->previous_end =
		rs_activation_was_overdue(activation) ? activation->armed_at : previous_end;
	activation->start = MAX(start, activation->release);
	activation->longest_sleep = task->longest_sleep;
	activation->has_timeout = task->timeout.is_set;
	activation->timeout_at = task->timeout.activation.armed_at;
	activation->timeout_asked = task->timeout.activation.asked;
	task->longest_sleep = 0;
	task->timeout.is_set = false;
	task->unanswered.is_set &= task->unanswered.activation.function != activation->function;
	task->lead = activation->release - activation->asked;
	task->was_activated = true;
}

static void leave_unanswered(const RsActivations *all, Task *task)
{
	if (task->fired.is_set && task->was_activated &&
	    is_waking_function(all, task->fired.activation.function))
		task->unanswered = task->fired;
	task->fired.is_set = false;
}

/* The task has moved on from a timer that did not fire. It was either overdue or cancelled. */
static void settle_unfired(RsActivations *all, Task *task, int64_t now)
{
	const RsActivation *armed = &task->armed.activation;

	if (!task->armed.is_set)
		return;
	/* The release is only an estimate, so one that was just past may look just ahead. */
	if (armed->release <= (task->has_slept_since_arming ? armed->armed_at : now))
		activate(all, task, &task->armed, armed->armed_at, armed->armed_at);
	else if (!task->timeout.is_set)
		task->timeout = task->armed;
	task->armed.is_set = false;
}

static int64_t estimate_release(const RsActivations *all, const Task *task, int64_t asked)
{
	/* An earlier time than its last may be on another of the kernel's clocks. */
	bool has_own_lead = task->was_activated && asked >= task->woken.activation.asked;
	int64_t release;

	if ((!has_own_lead && !all->has_lead) ||
	    __builtin_add_overflow(asked, has_own_lead ? task->lead : all->monotonic_lead,
				   &release) ||
	    release < -LATEST_ASKED_NS / 2)
		return RS_AFTER_ALL_TIME;
	return release;
}

static void take_arming(RsActivations *all, const RsHook *hook, const RsEvent *record)
{
	int64_t soft = rs_hook_number(hook, SOFT_TIME, record);
	int64_t hard = rs_hook_number(hook, TIME, record), asked = rs_timer_asked(soft, hard);
	Task *task = asked > 0 && asked < LATEST_ASKED_NS ? writer_of(all, record) : NULL;
	Candidate new = { .timer = (uint64_t)rs_hook_number(hook, TIMER, record), .is_set = true };

	rs_timers_arm(&all->timers, new.timer, soft, hard, record,
		      task ? RS_IN_TASK : RS_IN_HARDIRQ);
	if (!task)
		return;
	new.activation =
		(RsActivation){ .function = (uint32_t)rs_hook_number(hook, FUNCTION, record),
				.asked = asked,
				.release = estimate_release(all, task, asked),
				.armed_at = record->time,
				.task = record->task,
				.cpu = record->cpu };
	rs_timers_tag(&all->timers, new.timer, new.activation.function);
	if (task->is_yielding) {
		task->is_yielding = false;
		task->yield = new;
		return;
	}
	leave_unanswered(all, task);
	if (new.activation.release >= record->time &&
	    !is_waking_function(all, new.activation.function))
		return;
	settle_unfired(all, task, record->time);
	if (task->unanswered.is_set && task->unanswered.timer == new.timer &&
	    task->unanswered.activation.function == new.activation.function &&
	    task->unanswered.activation.asked < asked)
		activate(all, task, &task->unanswered, record->time, record->time);
	task->armed = new;
	task->has_slept_since_arming = false;
}

static void note_lead(RsActivations *all, int64_t now, const RsEvent *record)
{
	int64_t lead;

	if (now <= 0 || now >= LATEST_ASKED_NS || __builtin_sub_overflow(record->time, now, &lead))
		return;
	if (!all->has_lead || lead >= all->monotonic_lead ||
	    (uint64_t)all->monotonic_lead - (uint64_t)lead < CLOCK_BASES_DIFFER_NS)
		all->monotonic_lead = lead;
	all->has_lead = true;
}

static void take_expiry(RsActivations *all, const RsHook *hook, const RsEvent *record)
{
	uint64_t timer = (uint64_t)rs_hook_number(hook, TIMER, record);
	int64_t now = rs_hook_number(hook, TIME, record);
	Cpu *cpu = &all->cpus[record->cpu];
	RsExpiry expiry;
	Task *task;

	note_lead(all, now, record);
	*cpu = (Cpu){ 0, record->task, rs_event_level(record), !timer };
	if (!rs_timers_expire(&all->timers, timer, now, record, &expiry) ||
	    !(task = find_task(all, expiry.armed_by)))
		return;
	*cpu = (Cpu){ expiry.armed_by, record->task, rs_event_level(record), false };
	leave_unanswered(all, task);
	task->fired = (Candidate){ { .function = expiry.tag,
				     .asked = expiry.asked,
				     .release = expiry.asked_for,
				     .armed_at = expiry.armed_at,
				     .task = expiry.armed_by,
				     .cpu = record->cpu },
				   timer,
				   true };
	task->armed.is_set &= task->armed.timer != timer;
	task->timeout.is_set &= task->timeout.timer != timer ||
				task->timeout.activation.armed_at != expiry.armed_at;
	if (task->yield.is_set && task->yield.timer == timer) {
		task->yield.is_set = false;
		task->fired.activation.is_yield = true;
		activate(all, task, &task->fired, expiry.armed_at, record->time);
	}
}

static void wake_by_timer(RsActivations *all, Task *task, int64_t asleep_since, int64_t time)
{
	uint32_t function = task->fired.activation.function;

	if (!is_waking_function(all, function) && all->n_waking_functions < MOST_WAKING_FUNCTIONS)
		all->waking_functions[all->n_waking_functions++] = function;
	/* An overdue timer that never fired may have come before this one. */
	if (task->armed.activation.release <= task->armed.activation.armed_at)
		settle_unfired(all, task, time);
	activate(all, task, &task->fired, asleep_since, time);
}

static void take_wake(RsActivations *all, const RsEvent *wake)
{
	const Cpu *cpu = &all->cpus[wake->cpu];
	Task *task = find_task(all, cpu->is_anonymous ? wake->wake.task : cpu->owner);

	if (!task || wake->task != cpu->host || rs_event_level(wake) != cpu->level)
		return;
	/* This may be an activation, so the jobs on both sides of it are not neighbours. */
	if (cpu->is_anonymous) {
		send_woken(all, task);
		task->whole_since = wake->time;
		return;
	}
	if (!task->fired.is_set)
		return;
	if (wake->wake.task == cpu->owner)
		wake_by_timer(all, task,
			      wake->wake.effect == RS_WAKE_ENDS_SLEEP ? task->last_sleep.from :
									wake->time,
			      wake->time);
	else
		task->fired.is_set = false;
}

static void take_sleep(RsActivations *all, Task *task, const RsEvent *sleep)
{
	bool is_blocked = sleep->interval.state == RS_STATE_BLOCKED;

	send_woken(all, task);
	count_last_sleep(task);
	task->last_sleep = (RsWindow){ sleep->interval.start,
				       is_blocked ? sleep->interval.start : sleep->time };
	task->has_slept_since_arming = true;
	/* Without sched_waking, only the other CPU's delivery of the wake-up may be recorded. */
	if (task->fired.is_set && sleep->waker && sleep->waker->kind == RS_WOKEN_FROM_AFAR &&
	    task->fired.activation.release >= sleep->interval.start)
		wake_by_timer(all, task, sleep->interval.start, sleep->time);
}

/* Returns whether the wait is that of an overdue timer. */
static bool take_time_on_queue(RsActivations *all, Task *task, const RsEvent *wait)
{
	RsActivation *activation = &task->woken.activation;
	bool is_timed = wait->kind == RS_EVENT_WAIT && wait->waker && wait->waker->has_due;
	bool is_first = task->woken.is_set && wait->time >= activation->start &&
			(wait->interval.start <= activation->start || is_timed);

	if (is_first) {
		activation->previous_end = MIN(activation->previous_end, wait->interval.start);
		activation->start = wait->time;
		activation->cpu = wait->cpu;
		activation->has_wait = is_timed;
		activation->owes_case = is_timed && rs_activation_was_overdue(activation);
		if (wait->flags)
			activation->status = wait->flags == RS_EVENT_PARTIAL ? RS_CASE_UNFINISHED :
									       RS_CASE_EXCLUDED;
	}
	send_woken(all, task);
	return is_first && activation->owes_case;
}

static bool take_interval(RsActivations *all, const RsEvent *interval)
{
	Task *task = find_task(all, interval->task);
	bool is_overdue = false;

	if (!task)
		return false;
	task->is_yielding = false;
	if (interval->interval.prio != RS_NO_PRIO)
		task->prio = interval->interval.prio;
	if (interval->flags & RS_EVENT_PARTIAL) {
		task->ends_asleep = interval->kind == RS_EVENT_OFF_CPU &&
				    !rs_state_is_runnable(interval->interval.state) &&
				    interval->interval.state != RS_STATE_BLOCKED;
		task->asleep_since = interval->interval.start;
	}
	if (interval->kind == RS_EVENT_WAIT || rs_state_is_runnable(interval->interval.state))
		is_overdue = take_time_on_queue(all, task, interval);
	else
		take_sleep(all, task, interval);
	if (interval->flags & RS_EVENT_UNSURE)
		task->whole_since = interval->time;
	return is_overdue;
}

static void note_gap(RsActivations *all, const RsEvent *loss)
{
	RsEvent gap = *loss;

	/* No job spans a suspend either. */
	gap.flags = 0;
	rs_gaps_add(&all->gaps, &gap);
	rs_timers_note_gap(&all->timers, gap.loss.until);
}

static void take_record(RsActivations *all, const RsEvent *record)
{
	const RsHook *hook = rs_probes_find(&all->probes, record);
	Task *task;

	if (!hook || record->cpu == RS_NO_CPU)
		return;
	if (G_UNLIKELY(all->seam != RS_BEFORE_ALL_TIME)) {
		note_gap(all, &(RsEvent){ .time = all->seam, .loss.until = all->seam });
		all->seam = RS_BEFORE_ALL_TIME;
	}
	if (hook->role == ARMING)
		take_arming(all, hook, record);
	else if (hook->role == EXPIRY)
		take_expiry(all, hook, record);
	else if (hook->role == EXPIRY_END)
		all->cpus[record->cpu] = (Cpu){ 0 };
	else if ((task = writer_of(all, record)))
		task->is_yielding = task->prio != RS_NO_PRIO && task->prio < 0;
}

bool rs_activations_take(RsActivations *all, const RsEvent *event)
{
	if (event->kind == RS_EVENT_WAIT || event->kind == RS_EVENT_OFF_CPU)
		return take_interval(all, event);
	if (event->kind == RS_EVENT_PICKED) {
		take_record(all, event);
	} else if (RS_KIND(event->kind) & RS_KINDS_WAKE) {
		take_wake(all, event);
	} else if (event->kind == RS_EVENT_LOSS) {
		note_gap(all, event);
	} else if (event->kind == RS_EVENT_BUFFER_END) {
		rs_probes_end_buffer(&all->probes, event);
		all->seam = event->time;
	}
	return false;
}

static RsLastSight see_last(const RsActivations *all, RsTaskId id, const Task *task)
{
	RsDeath death = rs_task_death(all->context->tasks, id);
	RsLastSight last = { .state = RS_ENDS_AT_WORK, .time = all->context->reading->end };

	if (death.is_known)
		return (RsLastSight){ .state = RS_ENDS_DEAD, .time = death.time };
	last.whole_since = MAX(task->whole_since, rs_gaps_whole_since(&all->gaps, last.time));
	last.longest_sleep = task->longest_sleep;
	if (task->yield.is_set || (task->ends_asleep && task->armed.is_set)) {
		last.state = RS_ENDS_ON_TIMER;
		last.waits_since =
			task->yield.is_set ? task->yield.activation.armed_at : task->asleep_since;
	} else if (task->ends_asleep) {
		last.state = RS_ENDS_UNSURE;
	}
	return last;
}

void rs_activations_finish(RsActivations *all)
{
	for (RsTaskId id = 0; id < all->capacity; id++) {
		Task *task = all->tasks[id];
		RsLastSight last;

		if (!task)
			continue;
		if (task->armed.activation.release <= task->armed.activation.armed_at)
			settle_unfired(all, task, all->context->reading->end);
		send_woken(all, task);
		count_last_sleep(task);
		last = see_last(all, id, task);
		all->sink.end(all->sink.data, id, &last);
	}
}
