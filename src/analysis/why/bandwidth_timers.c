// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/bandwidth_timers.h"

#define MOST_ARMED 4096
#define PREEMPT_COUNT_OFFSET 3 /* of common_preempt_count, in every record */

enum {
	ARMING,
	ENTRY,
	EXIT
};

enum {
	ADDRESS,
	TIME,
	FUNCTION
};

static const RsProbe probes_by_step[] = {
	[ARMING] = { "timer:hrtimer_start", { "hrtimer", "expires", "function" } },
	[ENTRY] = { "timer:hrtimer_expire_entry", { "hrtimer", "now", "function" } },
	[EXIT] = { "timer:hrtimer_expire_exit", { "hrtimer" } },
};

typedef enum {
	NOT_LOOKED_AT,
	UNNAMED,
	OTHER,
	CFS_PERIOD,
	CFS_SLACK,
	RT_PERIOD,
	DEADLINE,
	ROLES
} Role;

static const struct {
	const char *function;
	RsBandwidthTimer sort;
} roles[ROLES] = {
	[CFS_PERIOD] = { "sched_cfs_period_timer", RS_CFS_TIMER },
	[CFS_SLACK] = { "sched_cfs_slack_timer", RS_CFS_TIMER },
	[RT_PERIOD] = { "sched_rt_period_timer", RS_RT_TIMER },
	[DEADLINE] = { "dl_task_timer", RS_DL_TIMER },
};

void rs_bandwidth_timers_subscribe(RsSubscription *subscription)
{
	rs_subscribe_to_probes(subscription, probes_by_step, G_N_ELEMENTS(probes_by_step));
}

void rs_bandwidth_timers_init(RsBandwidthTimers *timers, const RsContext *context)
{
	const RsReading *reading = context->reading;

	memset(timers, 0, sizeof(*timers));
	timers->context = context;
	timers->under_way = g_new0(RsRefill *, context->capture->n_cpus);
	timers->has_expiries = rs_reading_has_types(reading, probes_by_step[ENTRY].events, false);
	timers->has_exits = rs_reading_has_types(reading, probes_by_step[EXIT].events, false);
	timers->lacks_names = true;
	timers->unbiased_at = RS_BEFORE_ALL_TIME;
	rs_probes_init_roles(&timers->probes, context->capture, probes_by_step,
			     G_N_ELEMENTS(probes_by_step));
}

void rs_bandwidth_timers_clear(RsBandwidthTimers *timers)
{
	rs_probes_clear(&timers->probes);
	rs_open_intervals_clear(&timers->armed);
	g_free(timers->under_way);
	g_free(timers->roles);
}

static Role role_of_name(const char *name)
{
	for (Role role = CFS_PERIOD; role < ROLES; role++)
		if (g_str_has_prefix(name, roles[role].function))
			return role;
	return g_str_has_prefix(name, "0x") ? UNNAMED : OTHER;
}

static Role role_of(RsBandwidthTimers *timers, const RsHook *hook, const RsEvent *event)
{
	RsSymbols *symbols = timers->context->symbols;
	RsFunctionId function =
		rs_symbols_in_kernel(symbols, hook->source->index,
				     (uint64_t)rs_hook_number(hook, FUNCTION, event), false);

	RS_RESERVE(timers->roles, timers->role_capacity, function + 1);
	if (G_UNLIKELY(!timers->roles[function])) {
		timers->roles[function] = role_of_name(rs_symbols_get(symbols, function)->name);
		timers->lacks_names &= timers->roles[function] == UNNAMED;
	}
	return timers->roles[function];
}

/* The upper four bits count migrate_disable(). */
static uint8_t depth_of(const RsEvent *record)
{
	return record->size > PREEMPT_COUNT_OFFSET ? record->payload[PREEMPT_COUNT_OFFSET] & 0xf :
						     0;
}

static void arm(RsBandwidthTimers *timers, Role role, const RsHook *hook, const RsEvent *event)
{
	uint64_t address = (uint64_t)rs_hook_number(hook, ADDRESS, event);
	RsOpenInterval *armed = rs_open_intervals_find(&timers->armed, address);

	if (!armed && timers->armed.count == MOST_ARMED)
		rs_open_intervals_drop_older(&timers->armed, NULL, NULL);
	armed = armed ? armed : rs_open_intervals_add(&timers->armed, address);
	armed->start = event->time;
	armed->value = rs_hook_number(hook, TIME, event);
	armed->maybe_end = depth_of(event);
	armed->task = event->task;
	armed->key = roles[role].sort;
	armed->is_inner = rs_event_level(event) != RS_IN_TASK;
}

static void finish(RsBandwidthTimers *timers, const RsEvent *event)
{
	RsRefill *expiry = g_steal_pointer(&timers->under_way[event->cpu]);

	if (expiry && expiry->cpu == event->cpu && expiry->end == RS_AFTER_ALL_TIME)
		expiry->end = MAX(event->time, expiry->start);
}

static void expire(RsBandwidthTimers *timers, Role role, const RsHook *hook, const RsEvent *event)
{
	RsRefills *list = &timers->expiries[roles[role].sort];
	RsRefill *expiry = &list->items[list->count++ % RS_RECENT_EXPIRIES];
	uint64_t address = (uint64_t)rs_hook_number(hook, ADDRESS, event);
	RsOpenInterval *armed = rs_open_intervals_find(&timers->armed, address);
	int64_t now = rs_hook_number(hook, TIME, event);

	finish(timers, event);
	*expiry = (RsRefill){ .start = event->time,
			      .end = timers->has_exits ? RS_AFTER_ALL_TIME : event->time,
			      .address = address,
			      .cpu = event->cpu,
			      .is_slack = role == CFS_SLACK };
	timers->under_way[event->cpu] = expiry;
	if (!armed)
		return;
	if (now > armed->value && __builtin_sub_overflow(now, armed->value, &expiry->late))
		expiry->late = INT64_MAX;
	expiry->armed_at = armed->start;
	expiry->armed_on = armed->task;
	expiry->armed_depth = (uint8_t)armed->maybe_end;
	expiry->was_armed_in_task = !armed->is_inner;
	rs_open_intervals_remove(&timers->armed, armed);
}

void rs_bandwidth_timers_take(RsBandwidthTimers *timers, const RsEvent *event)
{
	const RsHook *hook = rs_probes_find(&timers->probes, event);
	const RsRefill *under_way;
	Role role;

	if (event->kind == RS_EVENT_BUFFER_END)
		rs_probes_end_buffer(&timers->probes, event);
	if (event->kind == RS_EVENT_LOSS)
		rs_open_intervals_clear(&timers->armed);
	if (event->cpu >= timers->context->capture->n_cpus)
		return;
	under_way = timers->under_way[event->cpu];
	if (event->kind == RS_EVENT_LOSS ||
	    (hook && hook->role == EXIT && under_way &&
	     under_way->address == (uint64_t)rs_hook_number(hook, ADDRESS, event)))
		finish(timers, event);
	/* A timer is armed under the lock of its base, and expires under none. */
	if (hook && hook->role != EXIT && depth_of(event) == (hook->role == ARMING))
		timers->unbiased_at = event->time;
	if (!hook || hook->role == EXIT || (role = role_of(timers, hook, event)) < CFS_PERIOD)
		return;
	(hook->role == ARMING ? arm : expire)(timers, role, hook, event);
}

bool rs_bandwidth_timer_is_pending(const RsBandwidthTimers *timers, RsBandwidthTimer sort,
				   RsTaskId task)
{
	for (uint32_t i = 0; i < timers->armed.n_slots; i++) {
		const RsOpenInterval *armed = &timers->armed.slots[i];

		if (armed->is_used && armed->key == sort && (!task || armed->task == task))
			return true;
	}
	return false;
}
