// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Two passes draw a timeline from the intervals that state/ sends: spans, waits with their wakers,
 * interrupts, unknown time, marks and counter values.
 *
 * timeline.c serves `export`. It streams every interval as a row of the table `activity`, cut to
 * the selection by rows.c. slice_stacks.c nests calls and markers, and counters.c carries a value
 * into a window.
 *
 * tracks.c serves the HTML report. It downsamples the same intervals into the lanes below, whose
 * size is bounded. detail_budget.c keeps more detail around the worst delays, and overview.c spares
 * a large trace the reading of anything else again.
 */
#pragma once

#include "analysis/downsample.h"
#include "analysis/pass.h"

typedef enum {
	RS_LANE_EXTENT, /* of the whole timeline */
	/* Of a CPU. */
	RS_LANE_BUSY,
	RS_LANE_HARDIRQ,
	RS_LANE_SOFTIRQ,
	RS_LANE_UNKNOWN,
	RS_LANE_SUSPENDED,
	RS_LANE_LOST,
	/* Of a task. */
	RS_LANE_RUNNING,
	RS_LANE_RUNNABLE, /* its label is the waker */
	RS_LANE_SLEEP,
	RS_LANE_BLOCKED,
	/* Of a name, too. */
	RS_LANE_MARKS,
	RS_LANE_COUNTER,
	RS_LANE_KINDS
} RsLaneKind;

typedef struct {
	RsLaneKind kind;
	RsSegmentLabel owner;
	RsDownsampler *downsampler;
	RsTrack *track;
	unsigned int buffer; /* of a counter: where its latest value was recorded */
} RsLane;

typedef struct {
	const RsContext *context;
	GPtrArray *lanes; /* RsLane pointers */
	RsNames *texts; /* of the labels */
} RsLanes;

extern const RsTable rs_lanes_table, rs_segments_table, rs_levels_table;

void rs_lanes_emit(const RsLanes *lanes, const RsTable *table, RsSink *sink);
