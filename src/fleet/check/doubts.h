// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Whether a limit that the measured figures keep may be broken by what could not be measured. Each
 * function returns the reason, for g_free(), or NULL if the limit holds whatever is missing.
 */
#pragma once

#include "fleet/check/budget.h"
#include "fleet/sql/sqlite.h"

/* What the trace says of the events that it lacks. */
typedef struct {
	int64_t events, lost;
	bool has_loss, is_uncounted;
} RsLoss;

/* These read the tables `latency` and `blind_spots`. */
char *rs_doubt_missing_cases(RsDatabase *db, const RsBudgetRule *rule, const RsLimit *limit,
			     const RsLoss *loss);
char *rs_doubt_unfinished_cases(RsDatabase *db, const RsLimit *limit);

/* The calls that tracing_thresh leaves out add to a total, and lower a mean or a percentile. */
char *rs_doubt_short_calls(const RsLimit *limit);

/* This reads `cpus`, `tasks` and `blind_spots`. */
char *rs_doubt_cpu_share(RsDatabase *db, const RsLimit *limit, bool of_tasks, bool shows_every_run,
			 const RsLoss *loss);

char *rs_doubt_sample_share(double share, const RsLimit *limit, const RsLoss *loss);
