// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The fast path, for the records that fill most of a file: a run of samples from one CPU, in time
 * order and in the host's byte order. It gives the same result as the general code.
 */
#pragma once

#include "import/perf/private.h"

typedef struct {
	const uint8_t *at, *end;
	PerfLayout head;
	uint32_t cpu;
	uint64_t time; /* of the last sample that was passed */

	size_t next_size; /* from perf_stretch_has_next(), with the header */
	uint64_t next_time;
} PerfRun;

/* Starts after the cursor's last record, whose stamp is given. False if it cannot apply. */
RS_HOT_INLINE bool perf_run_begin(PerfRun *run, const Perf *perf, const PerfCursor *cursor,
				  const PerfStamp *stamp)
{
	*run = (PerfRun){ .at = cursor->outer.bytes + cursor->outer.at,
			  .end = cursor->outer.bytes + cursor->outer.end,
			  .head = perf->common_head,
			  .cpu = stamp->cpu,
			  .time = stamp->time };
	return run->head.size && !perf->swap && !cursor->inner.bytes &&
	       stamp->timing == PERF_TIMED && (run->head.cpu < 0) == (stamp->cpu == RS_NO_CPU);
}

RS_HOT_INLINE bool perf_run_has_next(PerfRun *run)
{
	size_t left = (size_t)(run->end - run->at);
	size_t least = PERF_HEADER_SIZE + (size_t)run->head.size;
	const uint8_t *body;

	if (left < least || rs_load32(run->at, false) != PERF_RECORD_SAMPLE)
		return false;
	body = run->at + PERF_HEADER_SIZE;
	run->next_size = rs_load16(run->at + 6, false);
	run->next_time = rs_load64(body + run->head.time, false);
	return run->next_size >= least && run->next_size <= left && run->next_time >= run->time &&
	       run->next_time < RS_MAX_TIME &&
	       (run->head.cpu < 0 || rs_load32(body + run->head.cpu, false) == run->cpu);
}

RS_HOT_INLINE void perf_run_pass(PerfRun *run)
{
	run->at += run->next_size;
	run->time = run->next_time;
}

/* Moves the cursor and the progress past what was passed, and returns its size. */
RS_HOT_INLINE size_t perf_run_end(const PerfRun *run, PerfCursor *cursor, PerfProgress *progress)
{
	size_t size = (size_t)(run->at - cursor->outer.bytes) - cursor->outer.at;

	cursor->outer.at += size;
	perf_progress_advance(progress, &(PerfStamp){ run->time, run->cpu, PERF_TIMED });
	return size;
}

/* fast_path.c: decodes a run of tracepoints whose stacks are not wanted. */

typedef struct PerfFastPath PerfFastPath;

/* Returns NULL if the file or the options rule out the fast path. For g_free(). */
PerfFastPath *rs_perf_fast_path_new(const Perf *perf, const RsStreamOptions *options);

/* Turns as many samples as it can into events of this stream, and returns their number. */
uint64_t rs_perf_take_plain_samples(const PerfFastPath *cuts, PerfRun *run, uint16_t stream,
				    RsReorder *reorder, RsStreamStats *stats,
				    RsStreamStats *cpu_stats);
