// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the time in which a CPU ran a task at half of its highest frequency, or less. */
#pragma once

#include "analysis/why/causes.h"

/* An interval's detail is like "at 800 MHz of 3000 MHz". */
extern const RsFollower rs_slow_cpus_follower;
