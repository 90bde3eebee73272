// SPDX-License-Identifier: GPL-2.0-or-later
/* Measures what the rules limit in one trace, and finds the cause of each violation. */
#pragma once

#include "engine/run.h"
#include "fleet/check/doubts.h"

typedef struct {
	const RsHealth *health;
	RsLoss loss;
	bool allows_loss; /* the budget has a lost_events above 0 */
} RsTraceLoss;

typedef struct {
	GString *kept, *broken; /* the limits, in words */
	char *unmatched; /* why some limit has nothing to measure, or NULL */
	char *doubt; /* why a limit that is kept may yet be broken, or NULL */
	double missing; /* the largest part of something measured that loss spoils */
} RsEvaluation;

/*
 * Emits the tables `sources`, `health` and `violations`, and fills one evaluation for each rule.
 * One analysis measures for all the rules, and a second explains the latencies that broke any.
 */
bool rs_evaluate_rules(const RsQuery *base, const RsCapture *capture, const GPtrArray *rules,
		       RsTraceLoss *trace, RsEvaluation *evaluations, GError **error);
void rs_evaluation_clear(RsEvaluation *evaluation);
