// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Marks and counters, wherever they come from: a capture's own, the text that programs write to
 * trace_marker, and CPU frequencies.
 */
#pragma once

#include "model/mark_text.h"
#include "state/batch_builder.h"
#include "state/open_ends.h"

/* To subscribe to: the intervals or the values, and the records that they are made from. */
#define RS_KINDS_MARK \
	(RS_KIND(RS_EVENT_MARK_INTERVAL) | RS_KIND(RS_EVENT_MARK) | RS_KIND(RS_EVENT_MARKER))
#define RS_KINDS_COUNTER \
	(RS_KIND(RS_EVENT_VALUE) | RS_KIND(RS_EVENT_COUNTER) | RS_KIND(RS_EVENT_MARKER) | \
	 RS_KIND(RS_EVENT_FREQUENCY))
#define RS_KINDS_ANNOTATION \
	(RS_KIND(RS_EVENT_MARK_INTERVAL) | RS_KIND(RS_EVENT_MARK) | RS_KINDS_COUNTER)

typedef struct {
	RsLabels labels;
	int64_t start;
	int64_t duration; /* negative if no recorded end is known to be its own */
	RsTaskId task;
	uint16_t cpu;
	bool is_slice; /* a scheduler mark, which also comes as a span */
	bool is_instant; /* it never had a length to measure */
	RsTaskId finisher; /* who wrote its end, if that is known */
	bool is_nested; /* a B and an E, which nest within their task */
	RsTaskId process; /* the leader of the process that it was written for, or 0 */
	RsEnd open_end; /* what became of one that has no duration */
	int64_t known_until; /* its end, or the last moment at which it is known to be open */
	/* MARKER_START: when a suspend or gap cut the markers around it, or RS_AFTER_ALL_TIME. */
	int64_t outer_cut;
} RsMark;

typedef struct {
	RsLabels labels;
	int64_t time;
	RsTaskId task;
	RsTaskId process; /* as a mark's */
	uint16_t cpu;
	bool is_frequency; /* its RS_EVENT_FREQUENCY follows */
	bool is_real;
	union {
		int64_t integer;
		double real;
	};
} RsCounterValue;

static inline const RsMark *rs_event_mark(const RsEvent *event)
{
	return (const void *)event->payload;
}

static inline const RsCounterValue *rs_event_value(const RsEvent *event)
{
	return (const void *)event->payload;
}

/* The rest is for the tracker. */
typedef struct RsMarkers RsMarkers;

RsMarkers *rs_markers_new(RsPool *pool, const RsReading *reading, const RsTasks *tasks,
			  RsBatchBuilder *builder);

/* Takes a record of RS_KINDS_ANNOTATION, or a break. A pair of markers is sent at its end. */
void rs_markers_take(RsMarkers *markers, const RsEvent *event);

/* Whether the task has begun a nested marker since the last gap, and not ended it. */
bool rs_markers_is_inside(const RsMarkers *markers, RsTaskId task, int64_t now);

/* Sends the markers that never ended. */
void rs_markers_finish(RsMarkers *markers, const RsHealth *health);
