// SPDX-License-Identifier: GPL-2.0-or-later
/* The second look of `why`: it writes down what every task and CPU did inside the windows. */
#pragma once

#include "analysis/pass.h"
#include "analysis/stacks/stack_table.h"
#include "analysis/why/history_entry.h"
#include "base/spill.h"
#include "model/interval_set.h"

/* What is left when the look is over. */
typedef struct {
	RsSpill entries; /* in the order of their ends */
	RsStackSet stacks;
	RsNames *details;
	uint32_t n_tasks;
	int64_t *last_ends; /* for each task, that of its last stretch */
	unsigned int interval_activities; /* in which its causes' intervals can claim time */
} RsHistory;

typedef struct RsHistoryRecorder RsHistoryRecorder;

void rs_history_subscribe(RsSubscription *subscription);

void rs_history_init(RsHistory *history, const RsContext *context);
void rs_history_clear(RsHistory *history);

RsHistoryRecorder *rs_history_recorder_new(const RsContext *context, RsHistory *history,
					   RsWindows *windows);
void rs_history_recorder_free(RsHistoryRecorder *recorder);

void rs_history_recorder_consume(RsHistoryRecorder *recorder, const RsBatch *batch);
