// SPDX-License-Identifier: GPL-2.0-or-later
/* How long a trace's machine takes to switch to a woken task when nothing holds that up. */
#pragma once

#include "model/carry.h"

#define RS_SWITCH_STEP_NS 1024
#define RS_LONGEST_SWITCH_NS 1000000 /* a longer wait was for more than a switch */

typedef struct {
	/* The numbers of short waits by their length: of ordinary tasks, then of real-time ones. */
	uint64_t waits[2][RS_LONGEST_SWITCH_NS / RS_SWITCH_STEP_NS + 1];
} RsSwitchTime;

RS_HOT_INLINE void rs_switch_time_add(RsSwitchTime *times, uint64_t length, bool is_real_time)
{
	if (length <= RS_LONGEST_SWITCH_NS)
		times->waits[is_real_time][length / RS_SWITCH_STEP_NS]++;
}

/* `carry` may be NULL. */
void rs_switch_time_add_section(RsSwitchTime *times, RsCarry *carry);
void rs_switch_time_consume(RsSwitchTime *times, const RsBatch *batch);

/* The median, of real-time tasks if there are any. 0 if the trace shows no switch. */
int64_t rs_switch_time_usual(const RsSwitchTime *times);
