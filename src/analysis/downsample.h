// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tracks of segments that stay within one budget together, however long the trace is. Each segment
 * is in a zone. When there are too many, the fullest zone doubles its step, and merges the segments
 * that are shorter than a step and start within the same one.
 */
#pragma once

#include "model/event.h"

#define RS_ZONES 32

typedef uint8_t RsDetailLevel;

/* The track's owner gives these their meaning. */
typedef struct {
	RsTaskId task;
	uint32_t text;
	uint16_t cpu;
} RsSegmentLabel;

static inline bool rs_same_label(RsSegmentLabel first, RsSegmentLabel second)
{
	return first.task == second.task && first.text == second.text && first.cpu == second.cpu;
}

/* Why a segment's edge is not that of its interval. */
typedef enum {
	RS_NOT_CUT,
	RS_CUT_BY_WINDOW,
	RS_CUT_UNSEEN, /* by the trace's edge, or by loss */
} RsCut;

typedef struct {
	uint8_t start, end; /* RsCut */
} RsCuts;

typedef struct {
	int64_t start, end;
	union {
		struct {
			int64_t filled; /* the sum of its parts' lengths */
			int64_t labelled; /* at least this much of that had the label */
			RsSegmentLabel label;
		};
		struct {
			double low, high, last; /* in a track of values */
			int64_t known_until; /* from then on, `last` may have changed unseen */
		};
	};
	uint32_t count; /* of its parts */
	RsDetailLevel zone;
	RsCuts cuts;
} RsSegment;

typedef struct {
	RsSegment *items;
	uint32_t count, capacity;
	bool has_values;
	bool is_shuffled;
	bool is_dropped; /* its owner has done with it, and rs_downsampler_finish() frees it */
} RsTrack;

/* Set the first two, and zero the rest. */
typedef struct {
	uint32_t budget;
	const uint8_t *claims; /* each zone's relative share of the budget; NULL for equal ones */
	int64_t steps[RS_ZONES]; /* 0 while nothing has been merged */
	uint32_t counts[RS_ZONES], count;
	GPtrArray *tracks;
} RsDownsampler;

void rs_downsampler_clear(RsDownsampler *downsampler);

/* The downsampler owns the track. */
RsTrack *rs_downsampler_add_strip(RsDownsampler *downsampler, bool has_values);

/* Segments may come in any order, but are cheapest in the order of their starts. */
void rs_downsampler_add(RsDownsampler *downsampler, RsTrack *track, RsDetailLevel zone,
			RsWindow time, RsSegmentLabel label, RsCuts cuts);
void rs_downsampler_add_value(RsDownsampler *downsampler, RsTrack *track, RsDetailLevel zone,
			      int64_t time, double value);

/* Notes that the track's latest value, if it has one, is not known to hold after `time`. */
void rs_track_doubt_value(RsTrack *track, int64_t time);

/* Sorts each track by start. */
void rs_downsampler_finish(RsDownsampler *downsampler);
