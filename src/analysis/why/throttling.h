// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Shared by the files of the cause `throttled`.
 *
 * No event says that the scheduler has throttled a task. throttled_waits.c infers it when a wait
 * ends, from what the CPU ran instead (recent_spans.h) and from the timers that give runtime back
 * (bandwidth_timers.h). throttling.c feeds it, and finds the penalty sleeps of memory management.
 * cause_throttled.c has the rule and the words.
 */
#pragma once

#include "analysis/why/bandwidth_timers.h"
#include "analysis/why/causes.h"
#include "analysis/why/recent_spans.h"
#include "analysis/why/yields.h"

typedef enum {
	RS_LIMIT_CPU_MAX,
	RS_LIMIT_RT,
	RS_LIMIT_DEADLINE,
	RS_LIMIT_MEMORY_HIGH,
	RS_LIMIT_DIRTY_PAGES,
	RS_LIMITS
} RsLimit;

extern const char *const rs_limit_names[RS_LIMITS];

/* The record that ties a stretch to its limit. */
typedef enum {
	RS_SIGN_NONE,
	RS_SIGN_CFS_PERIOD,
	RS_SIGN_CFS_SLACK,
	RS_SIGN_RT_PERIOD,
	RS_SIGN_FAIR_SERVER,
	RS_SIGN_DL_TIMER,
	RS_SIGN_RECLAIM,
	RS_SIGN_DIRTY_PAUSE,
} RsThrottleSign;

/* What else would look the same. */
typedef enum {
	RS_SURELY_THROTTLED,
	RS_OR_NO_TIMER, /* none was seen to end it */
	RS_OR_UNFINISHED,
	RS_OR_OUTWEIGHED, /* the tasks that ran may have had a right to, by cpu.weight */
	RS_OR_ITS_TURN, /* most of the stretch comes before anything that proves it */
	RS_OR_COINCIDENCE, /* the CPU may have been slow to switch */
	RS_OR_YIELDED,
	RS_OR_OTHER_SLEEP,
	RS_ONLY_SUSPECTED, /* a refill fell into a wait that fair sharing explains as well */
} RsThrottleDoubt;

/* Why a deadline task had to wait for its next period. */
typedef enum {
	RS_RAN_OUT,
	RS_GAVE_UP, /* its runtime, with sched_yield() */
	RS_WOKE_TOO_LATE, /* after a deadline that is shorter than its period */
} RsDeadlineReason;

typedef struct {
	RsWindow time;
	RsLimit limit;
	RsThrottleDoubt doubt;
	RsThrottleSign sign;
	int64_t sign_time;
	uint16_t sign_cpu;
	uint64_t timer; /* its address, or 0 */
	RsDeadlineReason reason;
} RsThrottle;

/* A wait, or the longest part of it that was spent on one run queue. */
typedef struct {
	RsWindow time;
	RsTaskId task;
	int16_t prio;
	const RsRecentSpans *spans; /* of that queue's CPU */
	/* From this time on it was surely queued there; RS_AFTER_ALL_TIME if that is not known. */
	int64_t queued_since;
	RsWindow last_run; /* empty if it has not run */
	RsYieldSign yield; /* of a deadline task that left its CPU runnable */
	bool was_preempted, is_unfinished;
	bool may_have_moved; /* to another queue and back, since migrations are not recorded */
} RsQueuedTask;

/* A stretch must be this long. Shorter ones cannot be told from the time that a switch takes. */
#define RS_SHORTEST_THROTTLE_NS 250000

bool rs_wait_was_throttled(const RsQueuedTask *wait, const RsBandwidthTimers *timers,
			   RsThrottle *throttle);

extern const RsFollower rs_throttling_follower;

/* The stretch that an interval of that follower stands for. It may end before the interval does. */
RsThrottle rs_throttle_of(const RsHistoryEntry *interval);
