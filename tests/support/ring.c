// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/ring.h"

#include <string.h>

#define DELTA_LIMIT (UINT64_C(1) << 27)
#define STAMP_LIMIT (UINT64_C(1) << 59)

enum {
	PADDING = 29,
	EXTEND,
	STAMP
};
enum {
	OLD_PADDING = 0,
	OLD_EXTEND = 1,
	OLD_DATA = 3
};

Ring *ring_new(const Layout *layout)
{
	Ring *ring = g_new0(Ring, 1);

	ring->layout = *layout;
	ring->pages = bytes_new(layout->big_endian);
	ring->records = g_array_new(FALSE, FALSE, sizeof(WrittenRecord));
	return ring;
}

void ring_free(Ring *ring)
{
	bytes_clear(&ring->pages);
	g_array_unref(ring->records);
	g_free(ring);
}

static size_t end_of_events(const Ring *ring)
{
	return ring->page + 8 + ring->layout.long_size + ring->used;
}

static size_t room_left(const Ring *ring)
{
	if (!ring->page_is_open)
		return 0;
	return ring->pages.array->len - end_of_events(ring) -
	       (ring->lost > 0 ? ring->layout.long_size : 0);
}

static void commit(Ring *ring, size_t size)
{
	uint64_t flags = 0;

	ring->used += size;
	/* The kernel's flag is an int, so it extends over the high half of a long. */
	if (ring->lost)
		flags = UINT64_MAX << (ring->lost > 0 ? 30 : 31);
	if (ring->lost > 0)
		store_number(&ring->pages, end_of_events(ring), ring->layout.long_size, ring->lost);
	store_number(&ring->pages, ring->page + 8, ring->layout.long_size, flags | ring->used);
}

static void put_word(Ring *ring, uint32_t word)
{
	store_number(&ring->pages, end_of_events(ring), 4, word);
	commit(ring, 4);
}

/* The old format splits the five bits of type_len into a type and a length. */
static uint32_t old_type_bits(const Ring *ring, uint32_t type_len)
{
	uint32_t length = type_len < PADDING ? type_len : 0;
	uint32_t type = OLD_DATA;

	g_assert(type_len != STAMP);
	if (type_len >= PADDING)
		type = type_len == PADDING ? OLD_PADDING : OLD_EXTEND;
	return ring->layout.big_endian ? type << 3 | length : length << 2 | type;
}

static void put_header(Ring *ring, uint32_t type_len, uint32_t delta)
{
	uint32_t bits = ring->layout.old_format ? old_type_bits(ring, type_len) : type_len;

	put_word(ring, ring->layout.big_endian ? bits << 27 | delta : delta << 5 | bits);
}

static void put_time(Ring *ring, uint32_t type_len, uint64_t value)
{
	put_header(ring, type_len, value % DELTA_LIMIT);
	put_word(ring, (uint32_t)(value / DELTA_LIMIT));
}

void ring_open_page(Ring *ring, uint64_t time)
{
	ring->page = put_number(&ring->pages, 8, time);
	put_fill(&ring->pages, 0, ring->layout.page_size - 8);
	ring->time = time;
	ring->used = 0;
	ring->page_is_open = true;
	ring->lost = ring->lost_next;
	ring->lost_next = 0;
	commit(ring, 0);
}

void ring_record(Ring *ring, uint64_t time, const void *payload, size_t size)
{
	WrittenRecord record = { .time = time, .size = round_up(size, 4) };
	bool is_long = record.size > (ring->layout.old_format ? 7 : 28) * 4;
	size_t needed = record.size + (is_long ? 8 : 4);
	uint64_t delta = time - ring->time;

	if (delta >= STAMP_LIMIT || room_left(ring) < needed + (delta >= DELTA_LIMIT ? 8 : 0)) {
		ring_open_page(ring, time);
		delta = 0;
	}
	if (delta >= DELTA_LIMIT) {
		put_time(ring, EXTEND, delta);
		delta = 0;
	}
	g_assert(needed <= room_left(ring));
	put_header(ring, is_long ? 0 : record.size / 4, delta);
	if (is_long)
		put_word(ring, record.size + 4);
	record.offset = end_of_events(ring);
	memcpy(ring->pages.array->data + record.offset, payload, size);
	commit(ring, record.size);
	g_array_append_val(ring->records, record);
	ring->time = time;
}

void ring_discard(Ring *ring, size_t size)
{
	g_assert(!ring->layout.old_format && size % 4 == 0);
	if (room_left(ring) < 8 + size)
		ring_open_page(ring, ring->time);
	put_header(ring, PADDING, 1);
	put_word(ring, size + 4);
	commit(ring, size);
	ring->time++;
}

void ring_absolute_time(Ring *ring, uint64_t time)
{
	if (room_left(ring) < 8)
		ring_open_page(ring, ring->time);
	put_time(ring, STAMP, time % STAMP_LIMIT);
	ring->time = time;
}

void ring_pad_page(Ring *ring)
{
	if (room_left(ring) >= 8) {
		put_header(ring, PADDING, 0);
		put_word(ring, 0xfffffffc);
		commit(ring, room_left(ring));
	}
	ring->page_is_open = false;
}

void ring_lose(Ring *ring, int64_t count)
{
	ring->lost_next = count;
	ring->page_is_open = false;
}
