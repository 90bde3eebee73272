// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides which of a capture's buffers are selected, and which can share a timeline. */
#pragma once

#include "model/filter.h"
#include "model/scan.h"

/* From --offset: how far an input's clock is behind the others'. */
typedef struct {
	const char *path; /* NULL for the last input */
	int64_t ns;
} RsOffset;

/* Fills the plans, all but their kinds. Fails on an unknown instance, or on clocks that differ. */
bool rs_plan_buffers(RsReading *reading, const RsFilter *filter, const RsOffset *offsets,
		     size_t n_offsets, GError **error);

/* Makes the offsets the sources' own, which every later plan starts from. */
bool rs_plan_keep_offsets(RsCapture *capture, const RsOffset *offsets, size_t n_offsets,
			  GError **error);

/* Notes what the clocks rule out. Call it after the read. */
void rs_plan_add_health(const RsReading *reading, RsHealth *health);
