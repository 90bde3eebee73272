// SPDX-License-Identifier: GPL-2.0-or-later
/* Collects what the tracker hands on to the passes: records, and the intervals between them. */
#pragma once

#include "model/carry.h"

typedef struct {
	RsKindSet wanted;
	RsCarry carry; /* each follower adds its sections, and notes its long intervals */
	RsBatchFunc *deliver;
	void *deliver_data;
	RsBatch batch;
	RsEvent derived[RS_BATCH_SIZE];
	RsWaker wakers[RS_BATCH_SIZE]; /* each belongs to the derived event with the same index */
	GStringChunk *texts; /* those that the batch's payloads point to */
} RsBatchBuilder;

static inline void rs_builder_flush(RsBatchBuilder *builder)
{
	if (builder->batch.count)
		builder->deliver(builder->deliver_data, &builder->batch);
	g_string_chunk_clear(builder->texts);
	rs_batch_empty(&builder->batch);
}

RS_HOT_INLINE bool rs_builder_wants(const RsBatchBuilder *builder, RsEventKind kind)
{
	return builder->wanted & RS_KIND(kind);
}

/* For a record or a break, which belongs in none of the batch's lists. */
RS_HOT_INLINE void rs_builder_forward(RsBatchBuilder *builder, RsEvent *event)
{
	if (G_UNLIKELY(builder->batch.count == RS_BATCH_SIZE))
		rs_builder_flush(builder);
	builder->batch.events[builder->batch.count++] = event;
	builder->batch.kinds |= RS_KIND(event->kind);
}

/* Room for an event, which the caller fills before it adds another. */
RS_HOT_INLINE RsEvent *rs_builder_add(RsBatchBuilder *builder, RsEventKind kind)
{
	RsEvent *event;

	if (G_UNLIKELY(builder->batch.count == RS_BATCH_SIZE))
		rs_builder_flush(builder);
	event = &builder->derived[builder->batch.count];
	rs_batch_append(&builder->batch, event, kind);
	return event;
}
