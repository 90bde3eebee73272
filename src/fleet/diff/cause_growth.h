// SPDX-License-Identifier: GPL-2.0-or-later
/* Which cause of a latency grew from one side to the other. */
#pragma once

#include "fleet/batch/batch.h"
#include "fleet/diff/metrics.h"

/* A sentence, or NULL if the sides cannot tell. For g_free(). */
char *rs_name_growth(RsDatabase *const stores[RS_SIDES], const RsWorkers *workers, const char *kind,
		     const char *key);
