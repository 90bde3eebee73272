// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Spares the work on what a query does not need. SQLite still tests every condition itself, so all
 * of this may let too much through, but must never change or drop a row that passes.
 */
#pragma once

#include "fleet/sql/event_tables.h"

/*
 * Narrows the request to the times and CPUs that all of the query's tables need, as --time and
 * --cpu would, so that the read can seek. `names` are the passes' tables among those. The request
 * then borrows from `filter`.
 */
void rs_push_down_place(RsRequest *request, RsFilter *filter, const RsCapture *capture,
			const RsVirtualTables *needs, const GPtrArray *names,
			const RsEventTables *events);

/* Tells the passes of the costly columns that are not needed. */
void rs_push_down_columns(RsQuestion *question, const RsVirtualTables *needs);

/* A sink that passes on only the needed rows and columns of the built-in tables that flow. */
typedef struct {
	RsSink sink;
	RsSink *target;
	const RsVirtualTables *needs;
	RsTable table;
	RsColumn columns[RS_MAX_COLUMNS]; /* those that are not needed lose their names */
	struct {
		size_t column;
		RsBounds bounds;
	} tests[RS_MAX_COLUMNS];
	size_t n_tests;
} RsSieve;

void rs_sieve_init(RsSieve *sieve, const RsVirtualTables *needs, RsSink *target);
