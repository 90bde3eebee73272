// SPDX-License-Identifier: GPL-2.0-or-later
/* Enters one recording's results into a store, in the transaction that the caller has begun. */
#pragma once

#include "fleet/batch/batch.h"
#include "fleet/batch/survey.h"

/* Whether the row has all of the order's tables, and none that this release would compute anew. */
bool rs_entry_is_current(RsDatabase *store, const RsBatchOrder *order, const char *row);

/* The order's tables, and those of the row that are out of date. `row` may be NULL. */
GStrv rs_entry_list_tables(RsDatabase *store, const RsBatchOrder *order, const char *row);

/* Returns the recording's row, for g_free(), or NULL. `tables` is NULL if reading it failed. */
char *rs_entry_find(RsDatabase *store, const RsBatchOrder *order, const RsRecording *recording,
		    FILE *tables);

/* Fills the named tables. Returns the row, which is a new one if `known` is NULL. For g_free(). */
char *rs_entry_write(RsDatabase *store, const RsBatchOrder *order, const RsRecording *recording,
		     const char *known, const char *const *names, const RsOutcome *outcome,
		     FILE *tables);

/* The outcome's message without the trace's name, which the row has. NULL if OK. For g_free(). */
char *rs_entry_message(const RsRecording *recording, const RsOutcome *outcome);
