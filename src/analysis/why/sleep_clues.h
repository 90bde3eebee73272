// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Works out what each sleep in a history was on: from its stack, from the lock or the system call
 * that the task was in, from its waker, and from sched_blocked_reason.
 */
#pragma once

#include "analysis/why/follower.h"

/* It fills in each sleep's `site` and `io`, and adds the entries of the type RS_HISTORY_REASON. */
extern const RsFollower rs_sleep_clues_follower;

/* Whether some clues come after the end of their sleep, and so perhaps after the last delay. */
bool rs_sleep_clues_come_late(const RsReading *reading);

/* Completes a sleep from the RS_HISTORY_REASON that is about it. */
void rs_sleep_add_reason(RsHistoryEntry *sleep, const RsHistoryEntry *reason);
