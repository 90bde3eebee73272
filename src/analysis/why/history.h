// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Records what every task and CPU did during the delays, while the trace is read again. The main
 * read has a recorder too, which keeps nothing and only puts its state into the checkpoints.
 */
#pragma once

#include "analysis/pass.h"
#include "analysis/stacks/stack_table.h"
#include "analysis/why/cpus_used.h"
#include "analysis/why/history_entry.h"
#include "base/spill.h"
#include "model/interval_set.h"
#include "state/irq_state.h"

typedef struct RsHistory {
	RsSpill entries; /* in the order of their ends */
	RsStackSet stacks;
	RsNames *details;
	/* These two are from the first read. */
	const struct RsTracerDelays *tracer_delays;
	const RsCpusUsed *cpus_used;
	uint32_t n_tasks;
	int64_t *last_ends; /* for each task, the end of its last run, wait or sleep */
	unsigned int
		interval_activities; /* the RsActivity bits that its intervals' causes can claim */
} RsHistory;

/*
 * What a history must cover. It gets all that touches the windows, with two exceptions.
 *
 * The walk goes back from a victim, and comes to other tasks as they wake somebody. So a wait or a
 * sleep matters only if it ends in a window, or lasts over one of the open ends.
 *
 * Unless it `reads_on`, it gets nothing more once every CPU has ended a span after the last window.
 */
typedef struct {
	RsWindows windows;
	RsWindows open_ends; /* the ends of the delays whose victims may be off their CPUs then */
	bool reads_on;
} RsHistoryScope;

typedef struct RsHistoryRecorder RsHistoryRecorder;

/* The main read gets the records of a second look anyway, but must ask for these. */
#define RS_KINDS_DERIVED_FOR_HISTORY \
	(RS_KINDS_INTERVAL | RS_KINDS_FROM_INTERRUPTS | RS_KIND(RS_EVENT_FIRST_SLEEP))

void rs_history_subscribe(RsSubscription *subscription);

void rs_history_init(RsHistory *history, const RsContext *context);
void rs_history_clear(RsHistory *history);

/* For the main read. NULL if there are no checkpoints, or if that read already has one. */
RsHistoryRecorder *rs_history_follow(const RsContext *context);

RsHistoryRecorder *rs_history_recorder_new(const RsContext *context, RsHistory *history,
					   RsHistoryScope *scope);
void rs_history_recorder_free(RsHistoryRecorder *recorder);

void rs_history_recorder_consume(RsHistoryRecorder *recorder, const RsBatch *batch);

/* For an RsNeedsFunc. */
bool rs_history_needs(const RsHistoryScope *scope, const RsReach *reach);
