// SPDX-License-Identifier: GPL-2.0-or-later
/* Which tasks made the changes that each jbd2 commit had to write out. */
#pragma once

#include "analysis/why/history_stacks.h"

typedef struct RsJournalUsers RsJournalUsers;

void rs_journal_users_subscribe(RsSubscription *subscription);

/* At the end of a commit, `take` gets an RS_HISTORY_HANDLES for each; `detail` is the device. */
RsJournalUsers *rs_journal_users_new(const RsCapture *capture, RsStackFunc *take, void *data);
void rs_journal_users_free(RsJournalUsers *users);

/* Takes a picked record or a break. */
void rs_journal_users_take(RsJournalUsers *users, const RsEvent *event);
