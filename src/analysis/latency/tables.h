// SPDX-License-Identifier: GPL-2.0-or-later
/* Finished distributions as the tables of `latency`. */
#pragma once

#include "analysis/latency/distribution.h"
#include "analysis/latency/measure.h"

typedef struct {
	const RsContext *context;
	RsLatencyKinds kinds;
	RsCaseFinder *cases;
	RsDistribution *distributions; /* for each kind */
	unsigned int n_periods[RS_MAX_KINDS];
	bool is_shown[RS_MAX_KINDS];
} RsLatencies;

extern const RsTable rs_latency_table, rs_totals_table, rs_histogram_table, rs_worst_table;
extern const RsTable rs_over_time_table, rs_buckets_table;

void rs_latencies_emit(const RsLatencies *latencies, const RsTable *table, RsSink *sink);
