// SPDX-License-Identifier: GPL-2.0-or-later
/* Holds traces to a budget. */
#pragma once

#include "fleet/batch/batch.h"
#include "fleet/check/budget.h"

extern const RsTable rs_violations_table, rs_rules_table;

/* Fills those two tables in an empty store. */
bool rs_check_traces(RsDatabase *store, RsBatchOrder order, const GPtrArray *rules,
		     const GPtrArray *traces, bool is_strict, RsBatchCounts *counts,
		     GError **error);
