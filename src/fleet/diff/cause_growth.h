// SPDX-License-Identifier: GPL-2.0-or-later
/* Which cause of a latency grew from one side to the other. */
#pragma once

#include "fleet/batch/batch.h"
#include "fleet/diff/metrics.h"

#define RS_MOST_GROWTHS 10

/* A latency that rose. */
typedef struct {
	const char *kind, *keys[2]; /* one key, and NULL */
	char *sentence; /* NULL if the sides cannot tell; for g_free() */
} RsGrowth;

/* Fills the sentences, with one analysis of each trace for all of them. No kind ends the list. */
void rs_name_growths(RsDatabase *const stores[RS_SIDES], const RsBatchOrder *model,
		     RsGrowth *growths);
