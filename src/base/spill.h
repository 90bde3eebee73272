// SPDX-License-Identifier: GPL-2.0-or-later
/* A list of items that is written once and read backwards. Past a few megabytes it goes to disk. */
#pragma once

#include "base/file.h"

typedef struct {
	size_t item_size, chunk_items;
	uint8_t *newest; /* the items that are not on disk */
	size_t n_newest;
	RsFile *file;
	uint64_t n_chunks; /* in the file */
	GError *error; /* the first; items are dropped from then on */
} RsSpill;

void rs_spill_init(RsSpill *spill, size_t item_size);
void rs_spill_clear(RsSpill *spill);

/* Room for one item, valid until the next call. */
void *rs_spill_add(RsSpill *spill);

/* False if a write or a read has failed, so that items are missing. */
bool rs_spill_is_whole(const RsSpill *spill, GError **error);

typedef struct {
	RsSpill *spill;
	const uint8_t *items;
	size_t left;
	uint64_t chunks_left;
	uint8_t *chunk;
} RsSpillCursor;

void rs_spill_open(RsSpillCursor *cursor, RsSpill *spill);
void rs_spill_close(RsSpillCursor *cursor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RsSpillCursor, rs_spill_close)

/* The last item, then the one before it; NULL after the first. Valid until the next call. */
const void *rs_spill_previous(RsSpillCursor *cursor);
