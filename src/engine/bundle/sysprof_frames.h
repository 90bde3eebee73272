// SPDX-License-Identifier: GPL-2.0-or-later
/* What Sysprof is to show of a trace: its events as ordinary frames. Ringside never reads them. */
#pragma once

#include "engine/bundle/syscap_writer.h"
#include "model/scan.h"
#include "model/tasks.h"
#include "state/markers.h"
#include "symbols/symbols.h"

#define RS_KINDS_FOR_SYSPROF \
	(RS_KINDS_WITH_STACK | RS_KINDS_CALL | RS_KINDS_ANNOTATION | RS_KIND(RS_EVENT_CALL_HIT) | \
	 RS_KIND(RS_EVENT_MAP) | RS_KIND(RS_EVENT_LOG) | RS_KIND(RS_EVENT_SLICE) | \
	 RS_KIND(RS_EVENT_SPAN))

typedef struct RsSysprofFrames RsSysprofFrames;

/* Sysprof needs its frames uncompressed, so a long trace gets only some. Zero keeps all. */
typedef struct {
	uint64_t call_bytes; /* the room for samples made from traced calls; never zero */
	int64_t span_period; /* only spans that cross a multiple of this time are written */
	uint64_t sample_stride; /* about one sample in so many */
} RsFrameRation;

RsSysprofFrames *rs_sysprof_frames_new(RsPool *pool, RsSyscapWriter *writer,
				       const RsReading *reading, const RsTasks *tasks,
				       RsSymbols *symbols, const RsFrameRation *ration);

/* The batch must have been through rs_symbols_consume(). */
void rs_sysprof_frames_consume(RsSysprofFrames *frames, const RsBatch *batch);
void rs_sysprof_frames_finish(RsSysprofFrames *frames);
