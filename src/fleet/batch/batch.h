// SPDX-License-Identifier: GPL-2.0-or-later
/* Brings a store up to date with some traces. */
#pragma once

#include "fleet/batch/find_traces.h"
#include "fleet/batch/labels.h"
#include "fleet/batch/workers.h"
#include "fleet/sql/store.h"

typedef struct {
	RsWorkers workers; /* the request's tables are those to store, and include `sources` */
	const char *options; /* all that shapes the tables, to tell whether stored ones will do */
	const RsLabeller *labeller; /* or NULL */
	bool retries; /* the traces that failed before */
	bool is_kept; /* the store outlives this run, so it must know traces by their content */
	bool may_find_none; /* as a shard may */
	GHashTable *locations; /* the set of the only traces to read, or NULL for all */
	/* Called for each trace that is not ok, from this run or an earlier. May be NULL. */
	void (*complain)(void *data, const char *trace, const char *status, const char *message);
	void *complain_data;
} RsBatchOrder;

typedef struct {
	unsigned int traces,
		copies; /* a trace that was met before is a copy, and counts as no more */
	unsigned int analysed, unchanged, unlabelled, failed_before;
	unsigned int by_status[RS_TRACE_FAILED + 1];
} RsBatchCounts;

/* `traces` has RsFound pointers. A trace is stored whole or not at all. One that fails is no error.
 */
bool rs_batch_run(RsDatabase *store, const RsBatchOrder *order, const GPtrArray *traces,
		  RsBatchCounts *counts, GError **error);
