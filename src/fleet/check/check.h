// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * `check` holds traces to a budget. budget.c parses the rules. Each trace goes to a worker of a
 * batch, where check.c turns all the rules into the queries of one analysis, and loads their tables
 * into SQLite. If a latency breaks its limit, the analysis takes a second look to explain it.
 * evaluate.c compares the figures with the limits, and gives each rule its verdict: pass, fail,
 * unjudged or unmatched. A limit that is kept may still be broken by events that were lost, so
 * doubts.c works out the worst that they could hide.
 */
#pragma once

#include "fleet/batch/batch.h"
#include "fleet/check/budget.h"

extern const RsTable rs_violations_table, rs_rules_table;

/* Fills those two tables in an empty store. */
bool rs_check_traces(RsDatabase *store, RsBatchOrder order, const GPtrArray *rules,
		     const GPtrArray *traces, bool is_strict, RsBatchCounts *counts,
		     GError **error);
