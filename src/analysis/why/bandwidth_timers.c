// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/bandwidth_timers.h"

#include "analysis/latency/key_names.h"

#define MOST_ARMED 4096
#define MOST_FUNCTIONS 4096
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

typedef struct {
	uint64_t address;
	int64_t first_time;
	uint32_t source, role;
} Function;

void rs_bandwidth_timers_subscribe(RsSubscription *subscription)
{
	rs_subscribe_to_probes(subscription, probes_by_step, G_N_ELEMENTS(probes_by_step));
}

/* The symbols of the boot before are only a guess, which any address can overturn. */
static bool has_fixed_names(const RsContext *context)
{
	for (unsigned int i = 0; i < context->capture->buffers->len; i++)
		if (rs_capture_buffer(context->capture, i)->last_boot)
			return false;
	return rs_kernel_names_are_fixed(context->symbols);
}

void rs_bandwidth_timers_init(RsBandwidthTimers *timers, const RsHistorySink *sink)
{
	const RsContext *context = sink->context;

	memset(timers, 0, sizeof(*timers));
	timers->sink = sink;
	timers->under_way = g_new0(uint32_t, context->capture->n_cpus);
	timers->functions = g_array_new(FALSE, FALSE, sizeof(Function));
	rs_map_init(&timers->function_numbers);
	timers->has_expiries = rs_history_may_have(sink, probes_by_step[ENTRY].events);
	timers->has_exits = rs_history_may_have(sink, probes_by_step[EXIT].events);
	timers->has_fixed_names = has_fixed_names(context);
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
	g_array_unref(timers->functions);
	rs_map_clear(&timers->function_numbers);
}

static Role role_of_name(const char *name)
{
	for (Role role = CFS_PERIOD; role < ROLES; role++)
		if (g_str_has_prefix(name, roles[role].function))
			return role;
	return g_str_has_prefix(name, "0x") ? UNNAMED : OTHER;
}

/* The health counts the addresses without a name, so only those up to the delays may add to it. */
static Role look_up(const RsBandwidthTimers *timers, const Function *function)
{
	RsSymbols *symbols = timers->sink->context->symbols;
	g_autofree char *name = NULL;

	if (timers->sink->history &&
	    (function->first_time <= timers->sink->until || !timers->has_fixed_names))
		return role_of_name(
			rs_symbols_get(symbols, rs_symbols_in_kernel(symbols, function->source,
								     function->address, false))
				->name);
	if (!timers->has_fixed_names)
		return OTHER;
	name = rs_kernel_peek(symbols->kernels[function->source], function->address);
	return role_of_name(name);
}

static Role role_of(RsBandwidthTimers *timers, const RsHook *hook, const RsEvent *event)
{
	Function function = { (uint64_t)rs_hook_number(hook, FUNCTION, event), event->time,
			      hook->source->index, OTHER };
	uint64_t key = rs_digest_add(function.address, function.source);
	uint32_t number = rs_map_find(&timers->function_numbers, key);

	if (G_LIKELY(number))
		return g_array_index(timers->functions, Function, number - 1).role;
	/* A kernel has about a hundred. */
	if (timers->functions->len == MOST_FUNCTIONS)
		return OTHER;
	function.role = look_up(timers, &function);
	timers->lacks_names &= function.role == UNNAMED;
	rs_map_add(&timers->function_numbers, key,
		   g_array_append_val(timers->functions, function)->len);
	return function.role;
}

/* Where the names may change, checkpoints serve only if there are no timers to name. */
uint64_t rs_bandwidth_timers_variant(const RsBandwidthTimers *timers)
{
	if (timers->has_fixed_names)
		return 0;
	return 1 + (timers->sink->history &&
		    (timers->has_expiries ||
		     rs_history_may_have(timers->sink, probes_by_step[ARMING].events)));
}

static void visit_functions(RsBandwidthTimers *timers, RsSnapshot *snapshot)
{
	unsigned int known = timers->functions->len;

	rs_snapshot_array(snapshot, timers->functions);
	rs_snapshot_expect(snapshot, rs_map_visit(&timers->function_numbers, snapshot) <=
					     timers->functions->len);
	for (unsigned int i = 0; i < timers->functions->len; i++) {
		const Function *function = &g_array_index(timers->functions, Function, i);

		if (rs_snapshot_expect(snapshot,
				       function->source < timers->probes.capture->sources->len &&
					       function->role < ROLES) &&
		    i >= known && function->first_time <= timers->sink->until)
			look_up(timers, function);
	}
}

RS_SNAPSHOT_KNOWS(sizeof(RsRefill), 56);

void rs_bandwidth_timers_visit(RsBandwidthTimers *timers, RsSnapshot *snapshot)
{
	unsigned int n_cpus = timers->probes.capture->n_cpus;

	RS_SNAPSHOT_VALUE(snapshot, timers->expiries);
	RS_SNAPSHOT_VALUE(snapshot, timers->unbiased_at);
	rs_snapshot_flag(snapshot, &timers->lacks_names);
	RS_SNAPSHOT_ITEMS(snapshot, timers->under_way, n_cpus);
	for (unsigned int cpu = 0; cpu < n_cpus; cpu++)
		rs_snapshot_expect(snapshot, timers->under_way[cpu] <=
						     RS_BANDWIDTH_TIMERS * RS_RECENT_EXPIRIES);
	rs_probes_visit(&timers->probes, snapshot);
	rs_open_intervals_visit(&timers->armed, snapshot);
	visit_functions(timers, snapshot);
	/* The main read could not know that no exit would come. */
	for (unsigned int sort = 0; !timers->has_exits && sort < RS_BANDWIDTH_TIMERS; sort++)
		for (unsigned int i = 0; i < RS_RECENT_EXPIRIES; i++)
			timers->expiries[sort].items[i].end = timers->expiries[sort].items[i].start;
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

/* May be NULL. */
static RsRefill *under_way_on(RsBandwidthTimers *timers, unsigned int cpu)
{
	uint32_t place = timers->under_way[cpu] - 1;

	return timers->under_way[cpu] ? &timers->expiries[place / RS_RECENT_EXPIRIES]
						 .items[place % RS_RECENT_EXPIRIES] :
					NULL;
}

static void finish(RsBandwidthTimers *timers, const RsEvent *event)
{
	RsRefill *expiry = under_way_on(timers, event->cpu);

	timers->under_way[event->cpu] = 0;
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
	timers->under_way[event->cpu] =
		roles[role].sort * RS_RECENT_EXPIRIES + (uint32_t)(expiry - list->items) + 1;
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
	if (event->cpu >= timers->probes.capture->n_cpus)
		return;
	under_way = under_way_on(timers, event->cpu);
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
