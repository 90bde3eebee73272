// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes the intervals of the causes that name pairs of events. */
#pragma once

#include "analysis/why/follower.h"

extern const RsFollower rs_cause_pairs_follower;
