// SPDX-License-Identifier: GPL-2.0-or-later
/* The stacks in a history: of samples, stack records, traced calls and sleeping tasks. */
#pragma once

#include "analysis/why/follower.h"

extern const RsFollower rs_history_stacks_follower;
