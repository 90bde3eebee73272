// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/event.h"

const char *rs_state_name(RsTaskState state)
{
	static const char *const names[] = {
		[RS_STATE_RUNNABLE] = "R", [RS_STATE_PREEMPTED] = "R+", [RS_STATE_BLOCKED] = "D",
		[RS_STATE_SLEEPING] = "S", [RS_STATE_STOPPED] = "T",	[RS_STATE_TRACED] = "t",
		[RS_STATE_PARKED] = "P",   [RS_STATE_IDLE] = "I",	[RS_STATE_ZOMBIE] = "Z",
		[RS_STATE_DEAD] = "X",
	};

	return names[state];
}
