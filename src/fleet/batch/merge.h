// SPDX-License-Identifier: GPL-2.0-or-later
/* One store from many. */
#pragma once

#include "fleet/sql/store.h"

typedef struct {
	unsigned int added, repeated;
} RsCombineCounts;

/* Adds all of another store's traces, in the transaction that the caller has begun. */
bool rs_results_combine(RsDatabase *store, const char *path, RsCombineCounts *counts,
			GError **error);
