// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the records of a perf.data into events, for the stream that reads them. */
#pragma once

#include "import/common/per_task.h"
#include "import/perf/chunk_queue.h"
#include "import/perf/fast_path.h"

typedef struct {
	int64_t last_time;
	int32_t running; /* by the switch records */
	bool follows_task; /* those were the running task's own, not the CPU's */
	int32_t left; /* the task whose sched_switch has come, and whose own record is to follow */
} PerfCpu;

typedef struct {
	RsPool *pool;
	const Perf *perf;
	const RsStream *stream;
	RsStreamOptions options;
	RsStreamStats *stats;
	RsReorder *reorder;
	PerfDeferred *deferred;
	PerfChunkQueue *queue;
	PerfCursor cursor;
	PerfFastPath *fast_path; /* or NULL */
	PerfCpu *cpus;
	unsigned int n_cpus;
	PerfProgress progress;
	RsMap have_left; /* the tids of followed tasks */
	uint64_t lost_samples, stored_size;
	uint64_t lost_in_all, lost_in_records; /* perf's sum at the end, and the LOST records' */
	bool has_begun;
	bool has_changed; /* the file, since it was scanned */
} PerfReader;

/*
 * Decodes a kernel record that the cursor has just given, and perhaps the samples after it. Returns
 * false if it is too short or holds an impossible value.
 */
bool rs_perf_take_record(PerfReader *reader, PerfRecord *record);

void rs_perf_add_gap(PerfReader *reader, unsigned int cpu, int64_t until);

/* Adds a gap on every CPU, for missing records whose CPU is not known. */
void rs_perf_add_gaps(PerfReader *reader, int64_t until);
