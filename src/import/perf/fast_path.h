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
} PerfStretch;

/* Starts after the cursor's last record, whose stamp is given. False if it cannot apply. */
RS_HOT_INLINE bool perf_stretch_begin(PerfStretch *stretch, const Perf *perf,
				      const PerfCursor *cursor, const PerfPlace *place)
{
	*stretch = (PerfStretch){ .at = cursor->outer.bytes + cursor->outer.at,
				  .end = cursor->outer.bytes + cursor->outer.end,
				  .head = perf->common_head,
				  .cpu = place->cpu,
				  .time = place->time };
	return stretch->head.size && !perf->swap && !cursor->inner.bytes &&
	       place->timing == PERF_TIMED && (stretch->head.cpu < 0) == (place->cpu == RS_NO_CPU);
}

RS_HOT_INLINE bool perf_stretch_has_next(PerfStretch *stretch)
{
	size_t left = (size_t)(stretch->end - stretch->at);
	size_t least = PERF_HEADER_SIZE + (size_t)stretch->head.size;
	const uint8_t *body;

	if (left < least || rs_load32(stretch->at, false) != PERF_SAMPLE)
		return false;
	body = stretch->at + PERF_HEADER_SIZE;
	stretch->next_size = rs_load16(stretch->at + 6, false);
	stretch->next_time = rs_load64(body + stretch->head.time, false);
	return stretch->next_size >= least && stretch->next_size <= left &&
	       stretch->next_time >= stretch->time && stretch->next_time < RS_MAX_TIME &&
	       (stretch->head.cpu < 0 ||
		rs_load32(body + stretch->head.cpu, false) == stretch->cpu);
}

RS_HOT_INLINE void perf_stretch_pass(PerfStretch *stretch)
{
	stretch->at += stretch->next_size;
	stretch->time = stretch->next_time;
}

/* Moves the cursor and the progress past what was passed, and returns its size. */
RS_HOT_INLINE size_t perf_stretch_end(const PerfStretch *stretch, PerfCursor *cursor,
				      PerfProgress *progress)
{
	size_t size = (size_t)(stretch->at - cursor->outer.bytes) - cursor->outer.at;

	cursor->outer.at += size;
	perf_progress_advance(progress, &(PerfPlace){ stretch->time, stretch->cpu, PERF_TIMED });
	return size;
}

/* fast_path.c: decodes a run of tracepoints whose stacks are not wanted. */

typedef struct PerfShortCuts PerfShortCuts;

/* Returns NULL if the file or the options rule out the fast path. For g_free(). */
PerfShortCuts *rs_perf_short_cuts_new(const Perf *perf, const RsStreamOptions *options);

/* Turns as many samples as it can into events of this stream, and returns their number. */
uint64_t rs_perf_take_plain_samples(const PerfShortCuts *cuts, PerfStretch *stretch,
				    uint16_t stream, RsReorder *reorder, uint64_t *type_counts,
				    RsStreamStats *cpu_stats);
