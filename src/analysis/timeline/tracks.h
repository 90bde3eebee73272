// SPDX-License-Identifier: GPL-2.0-or-later
/* The timeline of a page: lanes of CPUs, tasks, marks and counters, in a bounded size. */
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
