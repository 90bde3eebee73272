// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Marks and counters, wherever they come from: a capture's own, the text that programs write to
 * trace_marker, and CPU frequencies.
 */
#pragma once

#include "model/capture.h"
#include "model/mark_text.h"

#define RS_KINDS_MARK (RS_KIND(RS_EVENT_MARK) | RS_KIND(RS_EVENT_MARKER))
#define RS_KINDS_COUNTER \
	(RS_KIND(RS_EVENT_COUNTER) | RS_KIND(RS_EVENT_MARKER) | RS_KIND(RS_EVENT_FREQUENCY))
#define RS_KINDS_ANNOTATION (RS_KIND(RS_EVENT_MARK) | RS_KINDS_COUNTER)

typedef struct {
	RsLabels labels;
	int64_t start;
	int64_t duration; /* negative if its end is not known */
	RsTaskId task;
	uint16_t cpu;
	bool is_slice; /* it also comes as a span */
	bool is_instant; /* it never had a length to measure */
	bool is_cut; /* its end may have been lost, rather than not reached */
	RsTaskId finisher; /* who wrote its end, if that is known */
	bool is_nested; /* in its task's other markers, from a B to an E */
	uint16_t stream; /* of a marker's start */
	RsTaskId process; /* the leader of the one that it belongs to, if not to its task; or 0 */
	int64_t latest_end; /* of one that is cut: RS_AFTER_ALL_TIME if nothing bounds it */
} RsMark;

typedef struct {
	RsLabels labels;
	int64_t time;
	RsTaskId task;
	RsTaskId process; /* as a mark's */
	uint16_t cpu;
	bool is_real;
	union {
		int64_t integer;
		double real;
	};
} RsCounterValue;

/* Set the first five and zero the rest. The texts are borrowed for the call. */
typedef struct {
	const RsCapture *capture;
	void (*take_mark)(void *data, const RsMark *mark); /* either may be NULL */
	void (*take_value)(void *data, const RsCounterValue *value);
	void *data;
	void (*take_start)(void *data, const RsMark *mark); /* of a nested one; may be NULL */
	GPtrArray *open; /* for each task, NULL or the markers that it has begun */
	GHashTable *asynchronous; /* the same for each cookie's digest */
	GQueue order; /* of those, by when they came into use */
	uint32_t n_asynchronous;
	GString *text;
} RsMarkers;

void rs_markers_clear(RsMarkers *markers_);

/* Takes any event. A pair of markers is handed on at its end. */
void rs_markers_take(RsMarkers *markers_, const RsEvent *event);

/* Whether the task has begun a nested marker since this time, and not ended it. */
bool rs_markers_is_inside(const RsMarkers *markers_, RsTaskId task, int64_t since);

/* Hands on the markers that never ended. */
void rs_markers_finish(RsMarkers *markers_);
