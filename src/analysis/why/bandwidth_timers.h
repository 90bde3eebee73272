// SPDX-License-Identifier: GPL-2.0-or-later
/* The latest expiries of the timers with which the scheduler gives runtime back. */
#pragma once

#include "analysis/why/follower.h"
#include "base/map.h"
#include "state/open_intervals.h"
#include "tracepoint/match.h"

typedef enum {
	RS_CFS_TIMER, /* each cgroup with a quota has its own */
	RS_RT_TIMER,
	RS_DL_TIMER, /* a deadline task's, or a CPU's fair server's */
	RS_BANDWIDTH_TIMERS
} RsBandwidthTimer;

/* One expiry of such a timer. */
typedef struct {
	int64_t start, end; /* `end` is RS_AFTER_ALL_TIME until its function returns */
	int64_t late; /* 0 if its arming was not seen */
	int64_t armed_at;
	uint64_t address;
	RsTaskId armed_on; /* the task that was running then, or 0 */
	uint16_t cpu;
	bool was_armed_in_task; /* and not in an interrupt */
	uint8_t armed_depth; /* the preempt count then */
	bool is_slack; /* the CFS timer that hands out what idle CPUs have returned */
} RsRefill;

#define RS_RECENT_EXPIRIES 256

typedef struct {
	RsRefill items[RS_RECENT_EXPIRIES];
	uint64_t count;
} RsRefills;

typedef struct {
	const RsHistorySink *sink;
	RsProbes probes;
	RsOpenIntervals armed; /* by address */
	RsRefills expiries[RS_BANDWIDTH_TIMERS];
	uint32_t *under_way; /* for each CPU: a place among all the expiries plus one, or 0 */
	GArray *functions; /* of all timers, as they first occur */
	RsMap function_numbers; /* by source and address */
	/* Some recordings add one to every preempt count. This is when one last showed no such
	 * bias. */
	int64_t unbiased_at;
	bool has_expiries, has_exits;
	bool has_fixed_names; /* no other file and no map in the stream changes them */
	bool lacks_names;
} RsBandwidthTimers;

void rs_bandwidth_timers_subscribe(RsSubscription *subscription);
void rs_bandwidth_timers_init(RsBandwidthTimers *timers, const RsHistorySink *sink);
void rs_bandwidth_timers_clear(RsBandwidthTimers *timers);

/* As in RsFollower. */
void rs_bandwidth_timers_visit(RsBandwidthTimers *timers, RsSnapshot *snapshot);
uint64_t rs_bandwidth_timers_variant(const RsBandwidthTimers *timers);

/* Takes a picked record or a break. */
void rs_bandwidth_timers_take(RsBandwidthTimers *timers, const RsEvent *event);

/* Whether an expiry of one of these timers would have been recognised. */
static inline bool rs_bandwidth_timers_are_visible(const RsBandwidthTimers *timers)
{
	return timers->has_expiries && !timers->lacks_names;
}

/* Whether one of this sort is armed and has not expired. If `task` is not 0, while that one ran. */
bool rs_bandwidth_timer_is_pending(const RsBandwidthTimers *timers, RsBandwidthTimer sort,
				   RsTaskId task);

/* The latest has the age 0. NULL if it is not kept. */
static inline const RsRefill *rs_recent_expiry(const RsBandwidthTimers *timers,
					       RsBandwidthTimer sort, uint64_t age)
{
	const RsRefills *list = &timers->expiries[sort];

	return age < MIN(list->count, RS_RECENT_EXPIRIES) ?
		       &list->items[(list->count - 1 - age) % RS_RECENT_EXPIRIES] :
		       NULL;
}
