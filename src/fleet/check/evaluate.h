// SPDX-License-Identifier: GPL-2.0-or-later
/* Measures what one rule limits in one trace, and finds the cause of each violation. */
#pragma once

#include "engine/run.h"
#include "fleet/check/doubts.h"

typedef struct {
	const RsCapture *capture;
	const RsRequest *request;
	const RsHealth *health;
	RsLoss loss;
	bool allows_loss; /* the budget has a lost_events above 0 */
} RsEvaluator;

typedef struct {
	GString *kept, *broken; /* the limits, in words */
	char *unmatched; /* why some limit has nothing to measure, or NULL */
	char *doubt; /* why a limit that is kept may yet be broken, or NULL */
	double missing; /* the largest part of something measured that loss spoils */
} RsEvaluation;

bool rs_evaluator_init(RsEvaluator *evaluator, const RsCapture *capture, const RsRequest *request,
		       const RsHealth *health, const GPtrArray *rules, GError **error);

/* Adds rows to the open table `violations`. Clear the judgement even on failure. */
bool rs_evaluate_rule(const RsEvaluator *evaluator, const RsBudgetRule *rule, RsSink *violations,
		      RsEvaluation *evaluation, GError **error);
void rs_evaluation_clear(RsEvaluation *evaluation);
