// SPDX-License-Identifier: GPL-2.0-or-later
/* Compares what was measured in one trace with a rule's limits, and gives the verdict. */
#pragma once

#include "engine/run.h"
#include "fleet/check/doubts.h"
#include "fleet/sql/table_sink.h"

/* The queries that a rule may need. */
typedef enum {
	RS_MEASURE_LATENCIES,
	RS_MEASURE_CPU_TIME,
	RS_MEASURE_SAMPLES,
	RS_MEASURE_DELAYS,
	RS_MEASURES
} RsRuleMeasure;

/* What the rules have in common, on one trace. */
typedef struct {
	const char *path;
	RsDatabase *db; /* has every rule's tables, with the rule's name in the column `trace` */
	RsSink *sink;
	RsHealth *health;
	RsLoss loss;
	bool allows_loss; /* the budget has a lost_events above 0 */
	bool is_strict;
} RsCheckedTrace;

/* One rule, on one trace. */
typedef struct {
	const RsCheckedTrace *trace;
	const RsBudgetRule *rule;
	RsFilter task;
	const char *keys[2];
	RsTableSink loader;
	RsHealth *health[RS_MEASURES];
	GError *lacks[RS_MEASURES]; /* set where the trace lacks the events */

	GString *kept, *broken; /* the limits, in words */
	unsigned int n_broken;
	char *unmatched; /* why some limit has nothing to measure, or NULL */
	char *doubt; /* why a limit that is kept may yet be broken, or NULL */
	double missing; /* the largest part of something measured that loss spoils */
} RsTrial;

/* How many of the keys' longest cases must be explained, to cover each key that breaks a limit. */
int64_t rs_trial_count_culprits(const RsTrial *trial);

/* Adds its rows to `violations`. The database must show this rule's rows alone. */
void rs_trial_judge(RsTrial *trial);

/* Adds its row to `rules`. */
void rs_trial_emit_verdict(const RsTrial *trial);
