// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/reorder.h"

#define MOST_HELD (24 << 20)
#define READS_PER_BLOCK 16384 /* so that progress shows even when no event is wanted */

/* The store holds each event followed by its payload. */
typedef struct {
	int64_t time;
	size_t offset;
} Key;

typedef struct {
	RsScratch memory;
	size_t used;
} Store;

struct RsReorder {
	RsStreamStats *stats;
	RsReadMoreFunc *read_more;
	void *data;

	Store store;
	RsScratch keys, spare_keys;
	size_t n_keys;
	size_t n_sent, n_released; /* the first keys, which are sorted */
	int64_t settled, released_up_to, sent_up_to;
	bool has_started, ended;
};

static Key *keys_of(const RsScratch *scratch)
{
	return (Key *)(void *)scratch->bytes;
}

static RsEvent *event_at(const Store *store, size_t offset)
{
	return (RsEvent *)(void *)(store->memory.bytes + offset);
}

static size_t padded(size_t size)
{
	return (size + 7) & ~(size_t)7;
}

RsReorder *rs_reorder_new(RsStreamStats *stats, RsReadMoreFunc *read_more, void *data)
{
	RsReorder *reorder = g_new0(RsReorder, 1);

	reorder->stats = stats;
	reorder->read_more = read_more;
	reorder->data = data;
	reorder->settled = reorder->released_up_to = reorder->sent_up_to = RS_BEFORE_ALL_TIME;
	return reorder;
}

void rs_reorder_free(RsReorder *reorder)
{
	g_free(reorder->store.memory.bytes);
	g_free(reorder->keys.bytes);
	g_free(reorder->spare_keys.bytes);
	g_free(reorder);
}

void *rs_reorder_add(RsReorder *reorder, const RsEvent *event)
{
	Store *store = &reorder->store;
	size_t offset = store->used;

	store->used += padded(sizeof(*event)) + padded(event->size);
	rs_scratch_reserve(&store->memory, store->used);
	rs_scratch_reserve(&reorder->keys, (reorder->n_keys + 1) * sizeof(Key));
	keys_of(&reorder->keys)[reorder->n_keys++] = (Key){ event->time, offset };
	*event_at(store, offset) = *event;
	return store->memory.bytes + offset + padded(sizeof(*event));
}

void rs_reorder_note_time(RsReorder *reorder, int64_t time)
{
	RsStreamStats *stats = reorder->stats;

	if (!reorder->has_started)
		stats->first_time = MIN(stats->first_time, time);
	stats->last_time = MAX(stats->last_time, time);
	stats->late_records += time < reorder->sent_up_to;
}

void rs_reorder_settle(RsReorder *reorder, int64_t time)
{
	reorder->settled = MAX(reorder->settled, time);
}

static size_t end_of_run(const Key *keys, size_t at, size_t count)
{
	while (at + 1 < count && keys[at].time <= keys[at + 1].time)
		at++;
	return MIN(at + 1, count);
}

/* A file is a few long runs, one for each CPU's buffer, so merging them beats a general sort. */
static void sort_keys(RsReorder *reorder)
{
	size_t count = reorder->n_keys;

	while (end_of_run(keys_of(&reorder->keys), 0, count) < count) {
		const Key *from = keys_of(&reorder->keys);
		Key *to = rs_scratch_reserve(&reorder->spare_keys, count * sizeof(Key));
		RsScratch swapped = reorder->keys;

		for (size_t left = 0, end; left < count; left = end) {
			size_t middle = end_of_run(from, left, count), right = middle;

			end = end_of_run(from, middle, count);
			while (left < middle || right < end)
				*to++ = right == end || (left < middle &&
							 from[left].time <= from[right].time) ?
						from[left++] :
						from[right++];
		}
		reorder->keys = reorder->spare_keys;
		reorder->spare_keys = swapped;
	}
}

/* Slides what has not been sent to the front of the store, in the order of its arrival. */
static void drop_sent(RsReorder *reorder)
{
	Store *store = &reorder->store;
	Key *keys = keys_of(&reorder->keys);
	size_t kept = 0, end = store->used;

	for (size_t i = 0; i < reorder->n_sent; i++)
		event_at(store, keys[i].offset)->kind = RS_EVENT_BLOCK_END;
	reorder->n_keys = reorder->n_sent = reorder->n_released = 0;
	for (size_t at = 0, size; at < end; at += size) {
		const RsEvent *event = event_at(store, at);

		size = padded(sizeof(*event)) + padded(event->size);
		if (event->kind == RS_EVENT_BLOCK_END)
			continue;
		keys[reorder->n_keys++] = (Key){ event->time, kept };
		memmove(store->memory.bytes + kept, event, size);
		kept += size;
	}
	store->used = kept;
}

static void release(RsReorder *reorder)
{
	bool is_full = reorder->store.used >= MOST_HELD;
	const Key *keys;

	sort_keys(reorder);
	keys = keys_of(&reorder->keys);
	reorder->released_up_to = reorder->ended ? RS_AFTER_ALL_TIME : reorder->settled;
	reorder->n_released = is_full ? (reorder->n_keys + 1) / 2 : 0;
	while (reorder->n_released < reorder->n_keys &&
	       keys[reorder->n_released].time <= reorder->released_up_to)
		reorder->n_released++;
	reorder->has_started = reorder->stats->first_time != RS_AFTER_ALL_TIME;
}

static bool can_release(const RsReorder *reorder)
{
	return reorder->ended || reorder->store.used >= MOST_HELD ||
	       (reorder->settled > reorder->released_up_to &&
		reorder->settled >= reorder->stats->first_time);
}

static void send(RsReorder *reorder, RsBlock *block, size_t block_size)
{
	const RsStreamStats *stats = reorder->stats;
	const Key *keys = keys_of(&reorder->keys);
	size_t end = reorder->n_sent, size = 0;
	uint8_t *payload;

	while (end < reorder->n_released &&
	       size + (end - reorder->n_sent) * sizeof(RsEvent) < block_size)
		size += padded(event_at(&reorder->store, keys[end++].offset)->size);
	payload = rs_scratch_reserve(&block->data, size + 1);
	rs_scratch_reserve(&block->storage, (end - reorder->n_sent) * sizeof(RsEvent));

	/* Until some record has a time, there is no timeline to put events on. */
	for (; reorder->has_started && reorder->n_sent < end; reorder->n_sent++) {
		const RsEvent *held = event_at(&reorder->store, keys[reorder->n_sent].offset);
		RsEvent *event = &rs_block_events(block)[block->count++];

		*event = *held;
		event->time = CLAMP(held->time, stats->first_time, stats->last_time);
		event->flags |= held->time < event->time ? RS_EVENT_POSTPONED : 0;
		event->payload =
			memcpy(payload, (const uint8_t *)held + padded(sizeof(*held)), held->size);
		payload += padded(held->size);
		reorder->sent_up_to = MAX(reorder->sent_up_to, event->time);
	}
	reorder->n_sent = end;
}

void rs_reorder_fill(RsReorder *reorder, RsBlock *block, size_t block_size)
{
	if (reorder->n_sent == reorder->n_released) {
		if (reorder->n_sent)
			drop_sent(reorder);
		for (int i = 0; i < READS_PER_BLOCK && !can_release(reorder); i++)
			reorder->ended = !reorder->read_more(reorder->data);
		if (can_release(reorder))
			release(reorder);
	}
	block->count = 0;
	send(reorder, block, block_size);
	block->is_last = reorder->ended && reorder->n_sent == reorder->n_keys;
	block->first_time = reorder->has_started ? reorder->stats->first_time : RS_AFTER_ALL_TIME;
	block->last_time = block->is_last ? reorder->stats->last_time : reorder->sent_up_to;
}
