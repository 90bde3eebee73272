// SPDX-License-Identifier: GPL-2.0-or-later
/* Records what every task and CPU did during the delays, while the trace is read again. */
#pragma once

#include "analysis/pass.h"
#include "analysis/stacks/stack_table.h"
#include "analysis/why/cpus_used.h"
#include "analysis/why/history_entry.h"
#include "base/spill.h"
#include "model/interval_set.h"

typedef struct {
	RsSpill entries; /* in the order of their ends */
	RsStackSet stacks;
	RsNames *details;
	const struct RsTracerDelays *tracer_delays; /* from the first read */
	uint32_t n_tasks;
	int64_t *last_ends; /* for each task, the end of its last run, wait or sleep */
	unsigned int
		interval_activities; /* the RsActivity bits that its intervals' causes can claim */
} RsHistory;

typedef struct RsHistoryRecorder RsHistoryRecorder;

void rs_history_subscribe(RsSubscription *subscription);

void rs_history_init(RsHistory *history, const RsContext *context);
void rs_history_clear(RsHistory *history);

RsHistoryRecorder *rs_history_recorder_new(const RsContext *context, const RsCpusUsed *cpus_used,
					   RsHistory *history, RsWindows *windows);
void rs_history_recorder_free(RsHistoryRecorder *recorder);

void rs_history_recorder_consume(RsHistoryRecorder *recorder, const RsBatch *batch);
