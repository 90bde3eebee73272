// SPDX-License-Identifier: GPL-2.0-or-later
/* Collects what the tracker hands on to the passes: records, and the intervals between them. */
#pragma once

#include "model/carry.h"

/*
 * A batch, with all that its derived events point to. The passes may read it on another thread
 * while the tracker goes on, so an event must not point to anything that the tracker will change.
 */
typedef struct {
	RsBatch batch;
	RsEvent derived[RS_BATCH_SIZE];
	RsWaker wakers[RS_BATCH_SIZE]; /* each belongs to the derived event with the same index */
	RsScratch payloads; /* the same, for markers.c */
	GStringChunk *texts; /* those that the payloads point to */
} RsBatchRoom;

static inline void rs_batch_room_init(RsBatchRoom *room)
{
	rs_batch_empty(&room->batch);
	room->payloads = (RsScratch){ 0 };
	room->texts = g_string_chunk_new(4096);
}

static inline void rs_batch_room_empty(RsBatchRoom *room)
{
	rs_batch_empty(&room->batch);
	g_string_chunk_clear(room->texts);
}

static inline void rs_batch_room_clear(RsBatchRoom *room)
{
	g_free(room->payloads.bytes);
	g_string_chunk_free(room->texts);
}

typedef struct {
	RsBatchRoom *room; /* the one to fill */
	RsBatchRoom *(*send)(void *data); /* hands that on, and returns an empty one */
	void *data;
} RsBatchOutlet;

typedef struct {
	RsKindSet wanted;
	RsCarry carry; /* each follower adds its sections, and notes its long intervals */
	RsBatchOutlet out;
} RsBatchBuilder;

/* The events that have been added may not be touched after this. */
static inline void rs_builder_flush(RsBatchBuilder *builder)
{
	builder->out.room = builder->out.send(builder->out.data);
}

/* The room in which the next event fits. */
RS_HOT_INLINE RsBatchRoom *rs_builder_room(RsBatchBuilder *builder)
{
	if (G_UNLIKELY(builder->out.room->batch.count == RS_BATCH_SIZE))
		rs_builder_flush(builder);
	return builder->out.room;
}

RS_HOT_INLINE bool rs_builder_wants(const RsBatchBuilder *builder, RsEventKind kind)
{
	return builder->wanted & RS_KIND(kind);
}

RS_HOT_INLINE void rs_builder_forward(RsBatchBuilder *builder, RsEvent *record)
{
	rs_batch_append(&rs_builder_room(builder)->batch, record, record->kind);
}

/* For a record of RS_KINDS_FREQUENT, which belongs in none of the batch's lists. */
RS_HOT_INLINE void rs_builder_forward_frequent(RsBatchBuilder *builder, RsEvent *record)
{
	RsBatch *batch = &rs_builder_room(builder)->batch;

	batch->events[batch->count++] = record;
	batch->kinds |= RS_KIND(record->kind);
}

/* Room for an event, which the caller fills before it adds another. */
RS_HOT_INLINE RsEvent *rs_builder_add(RsBatchBuilder *builder, RsEventKind kind)
{
	RsBatchRoom *room = rs_builder_room(builder);
	RsEvent *event = &room->derived[room->batch.count];

	rs_batch_append(&room->batch, event, kind);
	return event;
}

/* Room for the waker of the event that was added last. */
RS_HOT_INLINE RsWaker *rs_builder_waker(RsBatchBuilder *builder)
{
	return &builder->out.room->wakers[builder->out.room->batch.count - 1];
}

/* Room for the payload of the event that was added last. `size` must always be the same. */
static inline void *rs_builder_payload(RsBatchBuilder *builder, size_t size)
{
	RsBatchRoom *room = builder->out.room;
	uint8_t *payloads = rs_scratch_reserve(&room->payloads, RS_BATCH_SIZE * size);

	return payloads + (room->batch.count - 1) * size;
}
