// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the records of a perf.data into events, for the stream that reads them. */
#pragma once

#include "import/perf_parts.h"

typedef struct {
	PerfCursor cursor;
	int64_t reached;
	bool ended;
} PerfLane;

typedef struct {
	int64_t last_time;
	int32_t running; /* by the switch records */
	bool follows_task; /* those were the running task's own, not the CPU's */
} PerfCpu;

typedef struct {
	const Perf *perf;
	const RsStream *stream;
	RsStreamOptions options;
	RsStreamStats *stats;
	RsReorder *reorder;
	PerfDeferred *deferred;
	PerfLane *lanes;
	PerfCpu *cpus;
	unsigned int n_cpus;
	int64_t latest, latest_at_last_round;
	uint64_t lost_samples, bytes_reported;
	bool has_lost_records;
} PerfReader;

/* For one of the kernel's records. False if it is too short or holds an impossible value. */
bool rs_perf_take_record(PerfReader *reader, PerfLane *lane, PerfRecord *record);

/* A gap on every CPU, for records that cannot be placed. */
void rs_perf_add_gaps(PerfReader *reader, int64_t until);
