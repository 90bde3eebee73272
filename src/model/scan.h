// SPDX-License-Identifier: GPL-2.0-or-later
/* One read of a capture from start to end: what it asks of each buffer, and what it finds. */
#pragma once

#include "model/capture.h"

typedef struct {
	bool selected; /* its events count in results, and do not only update state */
	bool on_timeline; /* if not, its clock differs, and its records are only counted */
	RsKindSet kinds; /* the records to decode */
	const uint32_t *picked; /* NULL, or the extra types of its source to deliver */
	int64_t offset; /* from its clock to the timeline's */
} RsBufferPlan;

struct RsReading {
	const RsCapture *capture;
	RsBufferPlan *plans; /* for each buffer */
	const RsBuffer *reference; /* whose clock the timeline is on */
	bool clock_is_time;
	RsKindSet followed; /* what the tracker works out, even if only for the checkpoints */
	uint32_t unrecorded; /* as rs_interrupts_check() has found it in an earlier read, or 0 */

	/* Known before the first batch. If no record has a time, the trace starts and ends at 0. */
	int64_t start;
	int64_t *buffer_starts; /* RS_AFTER_ALL_TIME where there are no records */

	/* Known after the last batch. */
	int64_t end;
	RsStreamStats *stats; /* for each stream */
};

RsReading *rs_reading_new(const RsCapture *capture);
void rs_reading_free(RsReading *reading);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsReading, rs_reading_free)

static inline const RsBufferPlan *rs_reading_plan(const RsReading *reading, const RsStream *stream)
{
	return &reading->plans[stream->buffer->index];
}

/* The kinds of decodable record that were on the timeline, in any buffer or in selected ones. */
RsKindSet rs_reading_kinds(const RsReading *reading, bool selected_only);

/* How many records of a type there were, in all of its source's buffers. */
uint64_t rs_reading_type_count(const RsReading *reading, const RsSource *source, unsigned int type);

/* Notes the loss and damage in each stream. */
void rs_reading_add_health(const RsReading *reading, RsHealth *health);
