// SPDX-License-Identifier: GPL-2.0-or-later
/* From the frames of a Sysprof capture to events. */
#pragma once

#include "import/common/reorder.h"
#include "import/sysprof/index.h"

/* The types' indexes. A frame type's is its number less one. */
enum {
	RS_SYSCAP_TYPE_NEWER = RS_FRAME_TYPES - 1,
	RS_SYSCAP_TYPE_SLICE,
};

void rs_syscap_add_types(RsSource *source);

typedef struct {
	const RsSyscapIndex *index;
	const RsStream *stream;
	RsKindSet kinds;
	RsReorder *reorder; /* takes the events */
	RsStreamStats *stats;
} RsSyscapDecoder;

/* Counts the frame, and yields those of its events that are wanted. */
void rs_syscap_decode(const RsSyscapDecoder *decoder, const RsFrameView *frame);
