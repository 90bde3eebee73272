// SPDX-License-Identifier: GPL-2.0-or-later
/* The two sides' histograms of each kind of latency, side by side. */
#pragma once

#include "fleet/diff/metrics.h"

extern const RsTable rs_histogram_changes_table;

/* The question chooses kinds and keys. A failure stays in its store. */
void rs_histogram_changes_emit(RsDatabase *const stores[RS_SIDES], const RsQuestion *question,
			       RsSink *sink);
