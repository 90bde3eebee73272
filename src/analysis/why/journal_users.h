// SPDX-License-Identifier: GPL-2.0-or-later
/* Which tasks made the changes that each jbd2 commit had to write out. */
#pragma once

#include "analysis/why/follower.h"

/* At the end of a commit it adds an RS_HISTORY_HANDLES for each; `detail` is the device. */
extern const RsFollower rs_journal_users_follower;
