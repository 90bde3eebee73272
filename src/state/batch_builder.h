// SPDX-License-Identifier: GPL-2.0-or-later
/* Collects what the tracker hands on to the passes: records, and the intervals between them. */
#pragma once

#include "model/event.h"

typedef struct {
	RsKindSet wanted;
	RsBatchFunc *deliver;
	void *deliver_data;
	RsBatch batch;
	RsEvent derived[RS_BATCH_SIZE];
} RsOutbox;

static inline void rs_outbox_flush(RsOutbox *outbox)
{
	if (outbox->batch.count)
		outbox->deliver(outbox->deliver_data, &outbox->batch);
	outbox->batch.count = 0;
	outbox->batch.kinds = 0;
}

RS_HOT_INLINE bool rs_outbox_wants(const RsOutbox *outbox, RsEventKind kind)
{
	return outbox->wanted & RS_KIND(kind);
}

RS_HOT_INLINE void rs_outbox_forward(RsOutbox *outbox, RsEvent *event)
{
	if (G_UNLIKELY(outbox->batch.count == RS_BATCH_SIZE))
		rs_outbox_flush(outbox);
	outbox->batch.events[outbox->batch.count++] = event;
	outbox->batch.kinds |= RS_KIND(event->kind);
}

/* Room for an event, which the caller fills before it adds another. */
RS_HOT_INLINE RsEvent *rs_outbox_add(RsOutbox *outbox, RsEventKind kind)
{
	RsEvent *event;

	if (G_UNLIKELY(outbox->batch.count == RS_BATCH_SIZE))
		rs_outbox_flush(outbox);
	event = &outbox->derived[outbox->batch.count];
	outbox->batch.events[outbox->batch.count++] = event;
	outbox->batch.kinds |= RS_KIND(kind);
	return event;
}
