// SPDX-License-Identifier: GPL-2.0-or-later
/* What changed between the runs in two stores. */
#pragma once

#include "fleet/batch/workers.h"
#include "fleet/diff/metrics.h"

typedef struct RsChanges RsChanges;

extern const RsTable rs_changes_table;

/*
 * `limit` is the rise that fails the comparison, as a fraction; negative for none. The workers'
 * question chooses kinds and keys, and they read traces again to find the causes that grew.
 */
RsChanges *rs_changes_new(RsDatabase *const stores[RS_SIDES], const RsWorkers *workers,
			  double limit, GError **error);
void rs_changes_free(RsChanges *changes);

/* How many are significant rises above the limit. */
unsigned int rs_changes_count_failures(const RsChanges *changes);

/* NULL gives an empty table. */
void rs_changes_emit(const RsChanges *changes, bool for_people, RsSink *sink);
