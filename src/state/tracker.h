// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The tracker stands between the merge and the passes, and works out once what they all need. It
 * turns tids into tasks (task_identity.c), drops events that were recorded twice (coverage.c), and
 * follows each CPU and task through the scheduler (sched_state.c).
 *
 * On demand it also follows interrupts and timers (irq_state.c), wakers (wakers.c), markers and
 * counters (markers.c), and the time that no span covers (unknown_time.c). Each follower adds its
 * results to the stream as events, through batch_builder.h.
 *
 * A pass sees a batch only after the tracker has run through all of it, and perhaps much further,
 * so it cannot ask the tracker about its state. Whatever a pass needs must travel in the events.
 */
#pragma once

#include "model/carry.h"
#include "model/scan.h"
#include "model/tasks.h"
#include "state/batch_builder.h"
#include "state/same_run.h"

/* The records that it needs, whatever the passes want. */
#define RS_KINDS_TRACKED \
	(RS_KINDS_SCHEDULER | RS_KINDS_LIFETIME | RS_KIND(RS_EVENT_SUSPEND) | \
	 RS_KIND(RS_EVENT_MARKER))

/* The kinds of record whose decoding changes its state. */
RsKindSet rs_tracker_shaping_kinds(const RsReading *reading);

/*
 * The `followed` of a read that wants some kinds, of those that its whole analysis subscribes to.
 * All those reads follow interrupts alike, and one that leaves checkpoints follows for the others.
 */
RsKindSet rs_tracker_followed(RsKindSet wanted, RsKindSet subscribed, bool leaves_checkpoints);

typedef struct RsTracker RsTracker;

/* Fills `tasks`, and hands the wanted kinds of event to the outlet. */
RsTracker *rs_tracker_new(const RsReading *reading, RsTasks *tasks, RsKindSet wanted,
			  RsBatchOutlet outlet);
void rs_tracker_free(RsTracker *tracker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsTracker, rs_tracker_free)

void rs_tracker_consume(RsTracker *tracker, const RsBatch *batch);

/* Delivers the intervals that the end of the trace cuts short. */
void rs_tracker_finish(RsTracker *tracker);

/* Whether the inputs have turned out to be different runs, so far. */
RsConflict rs_tracker_conflict(const RsTracker *tracker);

void rs_tracker_add_health(const RsTracker *tracker, RsHealth *health);

/* Its sections, which may be visited between batches. The first has the tasks. */
RsCarry *rs_tracker_carry(RsTracker *tracker);
