// SPDX-License-Identifier: GPL-2.0-or-later
/* Yields the stretches in which a task was throttled, as its wait or its penalty sleep ends. */
#include "analysis/why/throttling.h"

#include "base/paged.h"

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

/* A task's last record since it woke that can come before a penalty sleep. */
typedef struct {
	int64_t sign_time;
	int64_t pause; /* in milliseconds */
	unsigned int futile_reclaims;
	uint16_t sign_cpu;
	uint8_t sign;
} Task;

typedef struct {
	RsHistorySink *sink;
	bool has_moves;
	Task *tasks;
	uint32_t capacity;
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

static void *begin(RsHistorySink *sink)
{
	const RsContext *context = sink->context;
	Throttling *state = g_new0(Throttling, 1);

	state->sink = sink;
	state->has_moves = sink->history &&
			   (rs_reading_kinds(context->reading, false) & RS_KIND(RS_EVENT_MIGRATE));
	init_probes(&state->penalties, context->capture);
	rs_bandwidth_timers_init(&state->timers, sink);
	state->yields = rs_yields_new(sink);
	return state;
}

static void end(void *data)
{
	Throttling *state = data;

	rs_bandwidth_timers_clear(&state->timers);
	rs_yields_free(state->yields);
	rs_probes_clear(&state->penalties);
	rs_paged_free(state->tasks);
	g_free(state);
}

RS_SNAPSHOT_KNOWS(sizeof(Task), 24);

static void visit(void *data, RsSnapshot *snapshot)
{
	Throttling *state = data;

	rs_probes_visit(&state->penalties, snapshot);
	rs_bandwidth_timers_visit(&state->timers, snapshot);
	rs_yields_visit(state->yields, snapshot);
	RS_SNAPSHOT_GROWING(snapshot, state->tasks, state->capacity);
	for (uint32_t i = 0; i < state->capacity; i++)
		rs_snapshot_expect(snapshot, state->tasks[i].sign <= RS_SIGN_DIRTY_PAUSE);
}

static uint64_t variant(const void *state)
{
	return rs_bandwidth_timers_variant(&((const Throttling *)state)->timers);
}

/* An interval has no use for the members that describe a sleep or a wait, so they carry the rest.
 */
static void yield(const Throttling *state, const RsEvent *event, uint16_t cpu,
		  const RsThrottle *throttle)
{
	rs_history_offer_interval(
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

static void judge_wait(Throttling *state, const RsEvent *wait)
{
	const RsRunQueues *queues = state->sink->queues;
	const RsQueuedState *task = &queues->tasks[wait->task];
	bool is_unfinished = wait->flags == RS_EVENT_PARTIAL;
	bool is_last =
		!task->has_left || wait->time - task->stay.from >= task->left_at - task->left.from;
	const RsStay *stay = is_last ? &task->stay : &task->left;
	RsQueuedTask queued;
	RsThrottle throttle;

	if (!task->is_waiting || task->stay.from < wait->interval.start)
		return;
	/* If it moved without a record, nothing shows which CPU it was waiting for, or when. */
	if (stay->cpu >= queues->n_cpus || (!is_unfinished && task->stay.cpu != wait->cpu))
		return;
	queued = (RsQueuedTask){
		.time = { stay->from, is_last ? wait->time : task->left_at },
		.task = wait->task,
		/* Priority inheritance can end a wait at a priority that it did not begin with. */
		.prio = task->has_run ? MAX(task->last_prio, wait->interval.prio) :
					wait->interval.prio,
		.spans = &queues->cpus[stay->cpu].spans,
		.queued_since = stay->is_unconfirmed && !state->has_moves ? RS_AFTER_ALL_TIME :
									    stay->queued_since,
		.last_run = task->last_run,
		.was_preempted = wait->kind == RS_EVENT_OFF_CPU,
		.is_unfinished = is_unfinished && is_last,
		.may_have_moved = !state->has_moves && queues->n_cpus > 1,
	};
	if (rs_class_of_prio(queued.prio) == RS_CLASS_DEADLINE)
		queued.yield = queued.was_preempted ?
				       rs_yield_sign(state->yields, wait->task, task->last_run) :
				       RS_DID_NOT_YIELD;
	if (rs_wait_was_throttled(&queued, &state->timers, &throttle))
		yield(state, wait, stay->cpu, &throttle);
}

static void describe(void *state, RsKeptInterval *kept)
{
	const RsEvent *wait = kept->event;

	if (kept->entry.type == RS_HISTORY_WAIT && wait->kind != RS_EVENT_FIRST_SLEEP &&
	    wait->time - wait->interval.start >= RS_SHORTEST_THROTTLE_NS)
		judge_wait(state, wait);
}

static void take_penalty_sign(Throttling *state, const RsHook *hook, const RsEvent *event)
{
	int64_t value = rs_hook_number(hook, 0, event);
	Task *task;

	RS_RESERVE_PAGED(state->tasks, state->capacity, event->task + 1);
	state->sink->kinds |= RS_KIND(RS_EVENT_WAIT) | RS_KIND(RS_EVENT_OFF_CPU);
	task = &state->tasks[event->task];
	task->sign =
		hook->role == RS_SIGN_RECLAIM || value > 0 ? (uint8_t)hook->role : RS_SIGN_NONE;
	task->sign_time = event->time;
	task->sign_cpu = event->cpu;
	task->pause = MIN(value, INT32_MAX);
	task->futile_reclaims += hook->role == RS_SIGN_RECLAIM && !value;
}

/* Both penalties are D sleeps that only their timeout ends. */
static bool is_penalty(const Task *task, int64_t last_run_from, const RsEvent *sleep,
		       RsThrottle *throttle)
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
	       sleep->interval.start - MAX(task->sign_time, last_run_from) <=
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

	if (task->sign && is_penalty(task, state->sink->queues->tasks[sleep->task].last_run.from,
				     sleep, &throttle))
		yield(state, sleep, RS_NO_CPU, &throttle);
	task->sign = RS_SIGN_NONE;
	task->futile_reclaims = 0;
}

static void take_interval(Throttling *state, const RsEvent *interval)
{
	if (interval->task >= state->capacity)
		return;
	if (rs_interval_is_meaningless(interval))
		state->tasks[interval->task].sign = RS_SIGN_NONE;
	else if (rs_interval_is_sleep(interval))
		take_sleep(state, interval);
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

static void take(void *state, const RsEvent *event)
{
	if (RS_KIND(event->kind) & RS_KINDS_INTERVAL)
		take_interval(state, event);
	else
		take_record(state, event);
}

const RsFollower rs_throttling_follower = {
	.name = "throttling",
	.kinds = RS_KINDS_BREAK | RS_KIND(RS_EVENT_PICKED),
	.subscribe = subscribe,
	.begin = begin,
	.take = take,
	.describe = describe,
	.visit = visit,
	.variant = variant,
	.end = end,
};
