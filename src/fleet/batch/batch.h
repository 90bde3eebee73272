// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A batch brings a store up to date with some traces. find_traces.c lists the files. survey.c
 * unpacks a file and computes the digest of each trace in it. Unless the store already has that
 * trace, a worker process analyses it (workers.c) and passes the tables back through a temporary
 * file (table_spool.c). Only the parent writes to the store (store_entry.c), so a crash or a hang
 * costs one trace. store_identity.c matches traces to rows, store_upgrade.c does so for stores from
 * 0.1.0, and merge.c joins stores. `check` and `diff` run on a batch too.
 */
#pragma once

#include "fleet/batch/find_traces.h"
#include "fleet/batch/labels.h"
#include "fleet/batch/table_spool.h"
#include "fleet/batch/workers.h"
#include "fleet/sql/store.h"

typedef struct {
	RsRequest request; /* its tables are those to store, and include `sources` */
	int64_t timeout_ns; /* 0 for none */
	/* Analyses one trace, in its worker. NULL for rs_analyse_each(). */
	bool (*work)(const RsCapture *capture, const RsRequest *request, RsSpool *spool,
		     RsHealth *health, void *data, GError **error);
	void *work_data;
	const char *options; /* all that shapes the tables, to tell whether stored ones will do */
	const RsLabeller *labeller; /* or NULL */
	bool retries; /* the traces that failed before */
	bool is_kept; /* the store outlives this run, so it must know traces by their content */
	bool may_find_none; /* as a shard may */
	GHashTable *locations; /* the set of the only traces to read, or NULL for all */
	/* Called for each trace that is not ok, from this run or an earlier. May be NULL. */
	void (*complain)(unsigned int nth, const char *trace, const char *status,
			 const char *message);
	void (*progress)(unsigned int done, unsigned int all); /* twice a second; may be NULL */
} RsBatchOrder;

typedef struct {
	unsigned int traces, copies; /* a copy of an earlier trace counts only here */
	unsigned int analysed, unchanged, unlabelled, failed_before;
	unsigned int by_status[RS_TRACE_FAILED + 1];
} RsBatchCounts;

/*
 * `traces` has RsFound pointers. Each trace is stored whole or not at all, and a trace that fails
 * does not fail the batch.
 */
bool rs_batch_run(RsDatabase *store, const RsBatchOrder *order, const GPtrArray *traces,
		  RsBatchCounts *counts, GError **error);
