// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides which of a capture's buffers are selected, and which can share a timeline. */
#pragma once

#include "model/filter.h"
#include "model/reading.h"

/* Fills the plans, all but their kinds. Fails on an unknown instance, or on clocks that differ. */
bool rs_plan_buffers(RsReading *reading, const RsFilter *filter, GError **error);

/* Notes what the clocks rule out. Call it after the read. */
void rs_plan_add_health(const RsReading *reading, RsHealth *health);
