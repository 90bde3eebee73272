// SPDX-License-Identifier: GPL-2.0-or-later
/* The time on each CPU that no span covers. It is unknown, unless the machine was suspended. */
#pragma once

#include "model/scan.h"
#include "state/batch_builder.h"

typedef struct RsUnknownTime RsUnknownTime;

RsUnknownTime *rs_unknown_time_new(RsPool *pool, const RsReading *reading, RsBatchBuilder *builder);

/* The CPU's time is known in this window. Sends what was left uncovered before it. */
void rs_unknown_time_cover(RsUnknownTime *unknown, unsigned int cpu, RsWindow known);

/* Ends the suspend that is under way, if any, and may begin another. */
void rs_unknown_time_set_suspended(RsUnknownTime *unknown, int64_t time, bool is_suspended);

/* Sends the rest of each CPU's time. */
void rs_unknown_time_finish(RsUnknownTime *unknown);
