// SPDX-License-Identifier: GPL-2.0-or-later
/* Counters' values. One from before a window still holds in it, and is sent at its start. */
#pragma once

#include "analysis/timeline/rows.h"

typedef struct {
	RsActivityRows *rows;
	GArray *held;
	RsMap slots; /* indexes into `held`, plus one */
	RsNames *texts;
} RsActivityCounters;

void rs_activity_counters_init(RsActivityCounters *counters, RsActivityRows *rows);

/* Takes a COUNTER, a FREQUENCY or an IDLE_STATE. */
void rs_activity_counters_take(RsActivityCounters *counters, RsActivity *value);

/* A counter may have changed in a gap, so no value is carried across one. */
void rs_activity_counters_lose(RsActivityCounters *counters, const RsEvent *loss);
void rs_activity_counters_finish(RsActivityCounters *counters);
