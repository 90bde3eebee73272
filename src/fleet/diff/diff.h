// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * `diff` compares the runs in two stores; traces are first put into temporary ones. metrics.c takes
 * figures from each run, such as a task's mean wake-up latency. significance.c tests whether a
 * figure differs between the sides by more than their runs differ among themselves, and diff.c
 * ranks the changes by their effect. For the latencies that rose, cause_growth.c reads the traces
 * again to name the cause that grew. histograms.c and call_trees.c set the sides' histograms and
 * call trees next to each other.
 */
#pragma once

#include "fleet/batch/batch.h"
#include "fleet/diff/metrics.h"

typedef struct RsChanges RsChanges;

extern const RsTable rs_changes_table;

/*
 * `limit` is the rise that fails the comparison, as a fraction; negative for none. The order's
 * question chooses kinds and keys, and its traces are read again to find the causes that grew.
 */
RsChanges *rs_changes_new(RsDatabase *const stores[RS_SIDES], const RsBatchOrder *order,
			  double limit, GError **error);
void rs_changes_free(RsChanges *changes);

/* How many are significant rises above the limit. */
unsigned int rs_changes_count_failures(const RsChanges *changes);

/* NULL gives an empty table. */
void rs_changes_emit(const RsChanges *changes, bool for_people, RsSink *sink);
