// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Works out what each sleep in a history was on: from its stack, from the lock or the system call
 * that the task was in, from its waker, and from sched_blocked_reason.
 */
#pragma once

#include "analysis/why/history_stacks.h"

typedef struct RsSleepClues RsSleepClues;

void rs_sleep_clues_subscribe(RsSubscription *subscription);

/* Whether some clues come after the end of their sleep, and so perhaps after the last delay. */
bool rs_sleep_clues_come_late(const RsReading *reading);

/* `take` gets the entries of the type RS_HISTORY_REASON. */
RsSleepClues *rs_sleep_clues_new(const RsContext *context, RsStackSet *stacks, RsStackFunc *take,
				 void *data);
void rs_sleep_clues_free(RsSleepClues *clues);

/* Takes a picked record or a break. */
void rs_sleep_clues_take(RsSleepClues *clues, const RsEvent *event);

/* These take every span that ends in a sleep, and every sleep, whether or not they are kept. */
void rs_sleep_clues_begin_sleep(RsSleepClues *clues, const RsEvent *span);
void rs_sleep_clues_end_sleep(RsSleepClues *clues, const RsEvent *interval);

/*
 * Fills in the `site` and `io` of the sleep that has just ended. `has_whole_stack` is false for
 * traced calls, from which a filter may have dropped any function. `waker` may be NULL.
 */
void rs_sleep_clues_describe(RsSleepClues *clues, RsHistoryEntry *sleep, bool has_whole_stack,
			     const RsWaker *waker);

/* Completes a sleep from the RS_HISTORY_REASON that is about it. */
void rs_sleep_add_reason(RsHistoryEntry *sleep, const RsHistoryEntry *reason);
