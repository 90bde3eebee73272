// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes one CPU's ring-buffer pages as the kernel does. It shares no code with the reader. */
#pragma once

#include "support/bytes.h"

#define UNCOUNTED (-1)

typedef struct {
	unsigned int page_size, long_size;
	bool big_endian;
	bool old_format; /* of Linux 2.6.30: no absolute times, discarded events or loss flags */
} Layout;

typedef struct {
	uint64_t time;
	size_t offset, size; /* of the padded payload, from the start of the first page */
} WrittenRecord;

typedef struct {
	Layout layout;
	Bytes pages; /* whole and valid after every call */
	GArray *records; /* WrittenRecord */
	uint64_t time;
	size_t page, used; /* the last page's offset, and its bytes of events */
	bool page_is_open;
	int64_t lost, lost_next; /* before the last page, and before the one to come */
} Ring;

Ring *ring_new(const Layout *layout);
void ring_free(Ring *ring);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ring, ring_free)

/* Opens a page, extends the time and takes the long form as needed. */
void ring_record(Ring *ring, uint64_t time, const void *payload, size_t size);

/* An event that a filter took back, one nanosecond after the last. */
void ring_discard(Ring *ring, size_t size);

void ring_absolute_time(Ring *ring, uint64_t time);
void ring_open_page(Ring *ring, uint64_t time);

/* Ends the page with a padding event, whose length word is rubbish. */
void ring_pad_page(Ring *ring);

/* The next page says that `count` events, or UNCOUNTED, were lost before it. */
void ring_lose(Ring *ring, int64_t count);
