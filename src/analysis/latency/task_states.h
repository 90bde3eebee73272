// SPDX-License-Identifier: GPL-2.0-or-later
/* For checkpoints: an array that points to a state for each of a few tasks, and else holds NULL. */
#pragma once

#include "base/snapshot.h"
#include "model/tasks.h"

/* Restores into an earlier state, so it frees nothing. The states must hold no pointers. */
void *rs_task_states_visit(RsSnapshot *snapshot, void *states, uint32_t *capacity, size_t size,
			   const RsTasks *tasks);
#define RS_TASK_STATES_VISIT(snapshot, states, capacity, tasks) \
	((states) = rs_task_states_visit(snapshot, states, &(capacity), sizeof(**(states)), tasks))
