// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/checkpoints.h"

#include <zstd.h>

#define NO_TIMES ((RsTimeRange){ RS_AFTER_ALL_TIME, RS_BEFORE_ALL_TIME })

/* These keep the cost of the checkpoints to a few hundredths of the read. */
#define FEWEST_EVENTS 131072
#define BYTES_PER_EVENT 2
#define SPARSER 4 /* for a read of the whole trace, since no look may follow */
#define QUICKEST_LEVEL (-1)

RsCheckpoints *rs_checkpoints_new(const char *key)
{
	return g_memdup2(&(RsCheckpoints){ .key = g_strdup(key) }, sizeof(RsCheckpoints));
}

void rs_checkpoints_free(RsCheckpoints *checkpoints)
{
	if (!checkpoints)
		return;
	for (uint32_t i = 0; i < checkpoints->count; i++)
		g_free(checkpoints->items[i].packed);
	g_free(checkpoints->items);
	g_free(checkpoints->key);
	g_free(checkpoints);
}

static RsCheckpoint *append(RsCheckpoints *checkpoints)
{
	RS_RESERVE(checkpoints->items, checkpoints->capacity, checkpoints->count + 1);
	return &checkpoints->items[checkpoints->count++];
}

void rs_checkpoints_visit(RsCheckpoints *checkpoints, RsSnapshot *snapshot)
{
	uint32_t count = checkpoints->count;
	uint64_t step = 0;

	rs_snapshot_expect(snapshot, !g_strcmp0(rs_snapshot_text(snapshot, checkpoints->key),
						checkpoints->key));
	RS_SNAPSHOT_VALUE(snapshot, checkpoints->start);
	RS_SNAPSHOT_VALUE(snapshot, count);
	rs_snapshot_expect(snapshot, count && checkpoints->start > -RS_MAX_TIME &&
					     checkpoints->start < RS_MAX_TIME);
	for (uint32_t i = 0; i < count && !snapshot->has_failed; i++) {
		RsCheckpoint *item =
			i < checkpoints->count ? &checkpoints->items[i] : append(checkpoints);

		RS_SNAPSHOT_STRUCT(snapshot, item, RS_EXCEPT(item->packed));
		item->packed = rs_snapshot_growing(snapshot, item->packed, &item->packed_size, 1,
						   RS_MOST_CHECKPOINT_BYTES);
		rs_snapshot_expect(snapshot, item->step > step && item->plain_size &&
						     item->plain_size <= RS_LARGEST_SNAPSHOT);
		step = item->step;
	}
}

static bool touches(RsTimeRange range, RsWindow window)
{
	return range.first <= range.last && range.first <= window.to && range.last >= window.from;
}

bool *rs_checkpoints_choose(const RsCheckpoints *checkpoints, RsWindow wanted)
{
	bool *needed = g_new(bool, checkpoints->count);
	uint32_t first = checkpoints->count, last = 0;

	for (uint32_t i = 0; i < checkpoints->count; i++) {
		if (touches(checkpoints->items[i].records, wanted)) {
			first = MIN(first, i);
			last = i;
		}
	}
	/* Where the clock steps back into a window, a pass still sees the records in between. */
	for (uint32_t i = 0; i < checkpoints->count; i++)
		needed[i] = (first <= i && i <= last) ||
			    touches(checkpoints->items[i].intervals, wanted);
	return needed;
}

void *rs_checkpoint_unpack(const RsCheckpoint *checkpoint)
{
	g_auto(RsInflater) inflater = { 0 };
	g_autofree void *plain = g_malloc(checkpoint->plain_size);

	return rs_inflate(&inflater, RS_CODEC_ZSTD, checkpoint->packed, checkpoint->packed_size,
			  plain, checkpoint->plain_size) ?
		       g_steal_pointer(&plain) :
		       NULL;
}

static size_t room_for(size_t packed_size)
{
	return packed_size + 2 * sizeof(RsCheckpoint);
}

void rs_checkpointer_init(RsCheckpointer *taker, RsCheckpoints *checkpoints, RsKindSet kinds,
			  const RsRequest *request, uint64_t input_size)
{
	*taker = (RsCheckpointer){ .checkpoints = checkpoints,
				   .kinds = kinds,
				   .spacing = request->seek.spacing,
				   .is_sparse = !request->filter.windows,
				   .room = RS_MOST_CHECKPOINT_BYTES,
				   .last = { .bytes_left = input_size },
				   .next = { .records = NO_TIMES, .intervals = NO_TIMES },
				   .plain = g_byte_array_new(),
				   .packer = ZSTD_createCCtx() };
	for (uint32_t i = 0; i < checkpoints->count; i++) {
		taker->last = checkpoints->items[i];
		taker->room -= MIN(room_for(taker->last.packed_size), taker->room);
	}
	taker->next.bytes_left = taker->last.bytes_left;
}

void rs_checkpointer_clear(RsCheckpointer *taker)
{
	taker->checkpoints = NULL;
	g_clear_pointer(&taker->plain, g_byte_array_unref);
	g_clear_pointer(&taker->packer, ZSTD_freeCCtx);
}

void rs_checkpointer_advance(RsCheckpointer *taker, uint64_t bytes)
{
	taker->bytes += bytes;
	taker->next.bytes_left -= MIN(bytes, taker->next.bytes_left);
}

RS_HOT_INLINE void widen(RsTimeRange *range, int64_t first, int64_t last)
{
	range->first = MIN(range->first, first);
	range->last = MAX(range->last, last);
}

void rs_checkpointer_note(RsCheckpointer *taker, const RsBatch *batch)
{
	RsTimeRange records = taker->next.records, intervals = taker->next.intervals;
	RsKindSet kinds = taker->kinds & batch->kinds;

	for (size_t i = 0; kinds && i < batch->count; i++) {
		const RsEvent *event = batch->events[i];

		if (!(kinds & RS_KIND(event->kind)))
			continue;
		if (RS_KIND(event->kind) & RS_KINDS_INTERVAL)
			widen(&intervals, event->interval.start, event->time);
		else if (event->kind == RS_EVENT_LOSS)
			widen(&intervals, event->time, event->loss.until);
		else
			widen(&records, event->time, event->time);
	}
	taker->next.records = records;
	taker->next.intervals = intervals;
}

/* Snapshots grow with the tasks, so those still to come are planned into half of the room. */
bool rs_checkpointer_is_due(const RsCheckpointer *taker, uint64_t step)
{
	const RsCheckpoint *last = &taker->last;

	if (!taker->kinds)
		return false;
	if (taker->spacing)
		return step - last->step >= taker->spacing;
	return taker->events / (taker->is_sparse ? SPARSER : 1) >=
		       MAX(FEWEST_EVENTS, last->plain_size / BYTES_PER_EVENT) &&
	       taker->room / 4 > last->packed_size &&
	       (double)taker->bytes * (double)taker->room >=
		       2.0 * (double)taker->next.bytes_left * last->packed_size;
}

void rs_checkpointer_add(RsCheckpointer *taker, uint64_t step, const RsSnapshot *snapshot)
{
	size_t size = ZSTD_compressBound(taker->plain->len);
	g_autofree void *packed = NULL;

	if (!snapshot->has_failed && taker->packer) {
		packed = g_malloc(size);
		size = ZSTD_compressCCtx(taker->packer, packed, size, taker->plain->data,
					 taker->plain->len, QUICKEST_LEVEL);
	}
	if (!packed || ZSTD_isError(size) || room_for(size) > taker->room) {
		rs_checkpointer_clear(taker);
		return;
	}
	taker->last = taker->next;
	taker->last.step = step;
	taker->last.plain_size = taker->plain->len;
	taker->last.packed_size = (uint32_t)size;
	taker->last.packed = g_memdup2(packed, size);
	*append(taker->checkpoints) = taker->last;
	taker->room -= room_for(size);
	taker->next.records = taker->next.intervals = NO_TIMES;
	taker->events = taker->bytes = 0;
}
