// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows each task's run queue and penalties, and yields the stretches in which it was throttled.
 */
#include "analysis/why/throttling.h"

#include "base/paged.h"

/* Without sched_wakeup, a woken task is taken to be on its queue after this long. */
#define LONGEST_WAKE_NS 200000
/* mem_cgroup_handle_over_high() skips shorter penalties, and first retries reclaim this often. */
#define SHORTEST_PENALTY_NS 10000000
#define RECLAIM_RETRIES 16
#define LONGEST_WAY_TO_SLEEP_NS 3000000
#define LONGEST_TICK_NS 10000000

const char *const rs_limit_names[RS_LIMITS] = {
	[RS_LIMIT_CPU_MAX] = "cpu.max",		[RS_LIMIT_RT] = "rt",
	[RS_LIMIT_DEADLINE] = "deadline",	[RS_LIMIT_MEMORY_HIGH] = "memory.high",
	[RS_LIMIT_DIRTY_PAGES] = "dirty pages",
};

static const RsProbe penalty_probes[] = {
	{ "vmscan:mm_vmscan_memcg_reclaim_end", { "nr_reclaimed" } },
	{ "writeback:balance_dirty_pages", { "pause" } },
};

/* A task's time on one run queue. */
typedef struct {
	RsWindow time;
	int64_t queued_since;
	uint16_t cpu;
} Stay;

typedef struct {
	Stay stay, longest_left; /* in this wait */
	RsWindow last_run;
	int16_t last_prio;
	bool has_run, is_waiting;

	/* The last record since it woke that can come before a penalty sleep. */
	uint8_t sign;
	uint16_t sign_cpu;
	int64_t sign_time;
	int64_t pause; /* in milliseconds */
	unsigned int futile_reclaims;
} Task;

typedef struct {
	const RsIntervalSink *sink;
	unsigned int n_cpus;
	bool has_moves;
	Task *tasks;
	RsRecentSpans *cpus;
	RsProbes penalties;
	RsBandwidthTimers timers;
	RsYields *yields;
} Throttling;

static void init_probes(RsProbes *probes, const RsCapture *capture)
{
	rs_probes_init(probes, capture);
	rs_probes_add(probes, &penalty_probes[0], RS_SIGN_RECLAIM, NULL);
	rs_probes_add(probes, &penalty_probes[1], RS_SIGN_DIRTY_PAUSE, NULL);
}

static void subscribe(RsSubscription *subscription)
{
	RsProbes probes;

	rs_bandwidth_timers_subscribe(subscription);
	rs_yields_subscribe(subscription);
	init_probes(&probes, subscription->capture);
	rs_probes_subscribe(&probes, subscription);
	rs_probes_clear(&probes);
}

static void *begin(const RsContext *context, const RsIntervalSink *sink)
{
	Throttling *state = g_new0(Throttling, 1);

	state->sink = sink;
	state->n_cpus = context->capture->n_cpus;
	state->has_moves = rs_reading_kinds(context->reading, false) & RS_KIND(RS_EVENT_MIGRATE);
	state->tasks = RS_PAGED_NEW(Task, context->tasks->count);
	state->cpus = g_new0(RsRecentSpans, state->n_cpus);
	init_probes(&state->penalties, context->capture);
	rs_bandwidth_timers_init(&state->timers, context);
	state->yields = rs_yields_new(context);
	return state;
}

static void end(void *data)
{
	Throttling *state = data;

	for (unsigned int cpu = 0; cpu < state->n_cpus; cpu++)
		rs_recent_spans_clear(&state->cpus[cpu]);
	rs_bandwidth_timers_clear(&state->timers);
	rs_yields_free(state->yields);
	rs_probes_clear(&state->penalties);
	g_free(state->cpus);
	rs_paged_free(state->tasks);
	g_free(state);
}

/* An interval has no use for the members that describe a sleep or a wait, so they carry the rest.
 */
static void yield(const Throttling *state, const RsEvent *event, uint16_t cpu,
		  const RsThrottle *throttle)
{
	rs_interval_sink_add(
		state->sink,
		(RsHistoryEntry){ .start = throttle->time.from,
				  .end = event->time,
				  .task = event->task,
				  .cpu = cpu,
				  .moved = throttle->time.to,
				  .before = throttle->sign_time,
				  .first_cpu = throttle->sign_cpu,
				  .waker = (uint32_t)(throttle->timer >> 32),
				  .host = (uint32_t)throttle->timer,
				  .prio = (int16_t)(throttle->reason << 8 | throttle->sign << 4 |
						    throttle->doubt),
				  .state = (uint8_t)throttle->limit },
		rs_limit_names[throttle->limit]);
}

RsThrottle rs_throttle_of(const RsHistoryEntry *interval)
{
	return (RsThrottle){ .time = { interval->start, interval->moved },
			     .limit = interval->state,
			     .doubt = interval->prio & 0xf,
			     .sign = interval->prio >> 4 & 0xf,
			     .reason = interval->prio >> 8,
			     .sign_time = interval->before,
			     .sign_cpu = interval->first_cpu,
			     .timer = (uint64_t)interval->waker << 32 | interval->host };
}

static void begin_wait(Task *task, int64_t time, uint16_t cpu, int64_t queued_since)
{
	task->stay = (Stay){ { time, time }, queued_since, cpu };
	task->longest_left.time = task->stay.time;
	task->is_waiting = true;
}

static void take_span(Throttling *state, const RsEvent *span)
{
	Task *task = &state->tasks[span->task];

	rs_recent_spans_add(&state->cpus[span->cpu], span);
	task->last_run = (RsWindow){ span->interval.start, span->time };
	task->last_prio = span->end_prio;
	task->has_run = true;
	begin_wait(task, span->time, span->cpu, span->time);
	task->is_waiting = rs_state_is_runnable(span->interval.state);
}

/* sched_waking names the CPU where the task last ran, which only a migration would correct. */
static void take_wake(Throttling *state, const RsEvent *wake)
{
	Task *task = &state->tasks[wake->wake.task];

	if (wake->wake.effect != RS_WAKE_CHANGES_NOTHING)
		begin_wait(task, wake->time, wake->wake.target_cpu,
			   state->has_moves ? wake->time + LONGEST_WAKE_NS : RS_AFTER_ALL_TIME);
	if (wake->kind != RS_EVENT_WAKING && task->is_waiting) {
		task->stay.cpu = wake->wake.target_cpu;
		/* Where the clock stands still, a switch at the same time may have come first. */
		task->stay.queued_since = wake->time + 1;
	}
}

static void take_move(Throttling *state, const RsEvent *move)
{
	Task *task = &state->tasks[move->wake.task];
	const Stay *longest = &task->longest_left;

	if (!task->is_waiting || task->stay.cpu == move->wake.target_cpu)
		return;
	task->stay.time.to = move->time;
	if (move->time - task->stay.time.from > longest->time.to - longest->time.from)
		task->longest_left = task->stay;
	task->stay = (Stay){ { move->time, move->time },
			     move->time + LONGEST_WAKE_NS,
			     move->wake.target_cpu };
}

static void take_wait(Throttling *state, const RsEvent *wait)
{
	Task *task = &state->tasks[wait->task];
	bool is_unfinished = wait->flags == RS_EVENT_PARTIAL;
	const Stay *stay = &task->longest_left;
	RsQueuedTask queued;
	RsThrottle throttle;

	if (wait->time - wait->interval.start < RS_SHORTEST_THROTTLE_NS || !task->is_waiting ||
	    task->stay.time.from < wait->interval.start)
		return;
	task->stay.time.to = wait->time;
	if (wait->time - task->stay.time.from >= stay->time.to - stay->time.from)
		stay = &task->stay;
	/* If it moved without a record, nothing shows which CPU it was waiting for, or when. */
	if (stay->cpu >= state->n_cpus || (!is_unfinished && task->stay.cpu != wait->cpu))
		return;
	queued = (RsQueuedTask){
		.time = stay->time,
		.task = wait->task,
		/* Priority inheritance can end a wait at a priority that it did not begin with. */
		.prio = task->has_run ? MAX(task->last_prio, wait->interval.prio) :
					wait->interval.prio,
		.spans = &state->cpus[stay->cpu],
		.queued_since = stay->queued_since,
		.last_run = task->last_run,
		.was_preempted = wait->kind == RS_EVENT_OFF_CPU,
		.is_unfinished = is_unfinished && stay == &task->stay,
		.may_have_moved = !state->has_moves && state->n_cpus > 1,
	};
	if (rs_class_of_prio(queued.prio) == RS_CLASS_DEADLINE)
		queued.yield = queued.was_preempted ?
				       rs_yield_sign(state->yields, wait->task, task->last_run) :
				       RS_DID_NOT_YIELD;
	if (rs_wait_was_throttled(&queued, &state->timers, &throttle))
		yield(state, wait, stay->cpu, &throttle);
}

static void take_penalty_sign(Throttling *state, const RsHook *hook, const RsEvent *event)
{
	Task *task = &state->tasks[event->task];
	int64_t value = rs_hook_number(hook, 0, event);

	task->sign =
		hook->role == RS_SIGN_RECLAIM || value > 0 ? (uint8_t)hook->role : RS_SIGN_NONE;
	task->sign_time = event->time;
	task->sign_cpu = event->cpu;
	task->pause = MIN(value, INT32_MAX);
	task->futile_reclaims += hook->role == RS_SIGN_RECLAIM && !value;
}

/* Both penalties are D sleeps that only their timeout ends. */
static bool is_penalty(const Task *task, const RsEvent *sleep, RsThrottle *throttle)
{
	const RsWaker *waker = sleep->waker;
	int64_t lead = sleep->interval.start - task->sign_time;
	bool is_timed = waker && waker->kind == RS_WOKEN_BY_TIMER;
	bool gave_up = task->futile_reclaims >= RECLAIM_RETRIES;

	if (sleep->interval.state != RS_STATE_BLOCKED || lead < 0 ||
	    (waker && !is_timed && (waker->kind == RS_WOKEN_BY_TASK || waker->has_disk)))
		return false;
	if (task->sign == RS_SIGN_DIRTY_PAUSE) {
		throttle->limit = RS_LIMIT_DIRTY_PAGES;
		/* A writer that must not block gets the event too, and then EAGAIN. */
		return lead <= task->pause * 1000000 + LONGEST_TICK_NS &&
		       (!waker ||
			sleep->time - task->sign_time >= task->pause * 1000000 - LONGEST_TICK_NS);
	}
	throttle->limit = RS_LIMIT_MEMORY_HIGH;
	throttle->doubt = is_timed && gave_up ? RS_SURELY_THROTTLED : RS_OR_OTHER_SLEEP;
	/* The time for which it was preempted on the way does not count. */
	return (is_timed || gave_up) &&
	       sleep->interval.start - MAX(task->sign_time, task->last_run.from) <=
		       LONGEST_WAY_TO_SLEEP_NS &&
	       sleep->time - sleep->interval.start >= SHORTEST_PENALTY_NS;
}

static void take_sleep(Throttling *state, const RsEvent *sleep)
{
	Task *task = &state->tasks[sleep->task];
	RsThrottle throttle = { .time = { sleep->interval.start, sleep->time },
				.sign = task->sign,
				.sign_time = task->sign_time,
				.sign_cpu = task->sign_cpu };

	if (task->sign && is_penalty(task, sleep, &throttle))
		yield(state, sleep, RS_NO_CPU, &throttle);
	task->sign = RS_SIGN_NONE;
	task->futile_reclaims = 0;
}

static void take_interval(Throttling *state, const RsEvent *interval)
{
	if ((interval->flags & RS_EVENT_UNSURE) && !interval->interval.lacks_wake) {
		state->tasks[interval->task].sign = RS_SIGN_NONE;
	} else if (interval->interval.lacks_wake ||
		   (interval->kind == RS_EVENT_OFF_CPU &&
		    !rs_state_is_runnable(interval->interval.state))) {
		take_sleep(state, interval);
	} else {
		take_wait(state, interval);
		if (!interval->flags)
			rs_recent_spans_open(&state->cpus[interval->cpu], interval);
	}
	state->tasks[interval->task].is_waiting = false;
}

static void take_record(Throttling *state, const RsEvent *event)
{
	const RsHook *hook = rs_probes_find(&state->penalties, event);

	if (hook)
		take_penalty_sign(state, hook, event);
	else
		rs_bandwidth_timers_take(&state->timers, event);
	rs_yields_take(state->yields, event);
	if (event->kind == RS_EVENT_BUFFER_END)
		rs_probes_end_buffer(&state->penalties, event);
}

static void take(void *data, const RsEvent *event)
{
	RsKindSet kind = RS_KIND(event->kind);

	if (event->kind == RS_EVENT_SPAN)
		take_span(data, event);
	else if (kind & RS_KINDS_INTERVAL)
		take_interval(data, event);
	else if (kind & RS_KINDS_WAKE)
		take_wake(data, event);
	else if (event->kind == RS_EVENT_INTERRUPT)
		rs_recent_spans_add_interrupt(&((Throttling *)data)->cpus[event->cpu], event);
	else if (event->kind == RS_EVENT_SWITCH)
		rs_recent_spans_take_switch(&((Throttling *)data)->cpus[event->cpu], event);
	else if (event->kind == RS_EVENT_MIGRATE)
		take_move(data, event);
	else
		take_record(data, event);
}

const RsFollower rs_throttling_follower = {
	.kinds = RS_KINDS_INTERVAL | RS_KINDS_WAKE | RS_KINDS_BREAK | RS_KIND(RS_EVENT_MIGRATE) |
		 RS_KIND(RS_EVENT_SWITCH) | RS_KIND(RS_EVENT_INTERRUPT) | RS_KIND(RS_EVENT_PICKED),
	.subscribe = subscribe,
	.begin = begin,
	.take = take,
	.end = end,
};
