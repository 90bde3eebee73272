// SPDX-License-Identifier: GPL-2.0-or-later
/* Where one CPU's pages are stored, plainly or in compressed chunks, and how to fetch them. */
#pragma once

#include "model/stream.h"

#define RS_CHUNK_COUNT_SIZE 4 /* the number that comes before compressed chunks */

typedef struct {
	const RsFile *file;
	uint64_t offset, size; /* as claimed: the file may end sooner */
	RsCodec codec;
	bool swap; /* the byte order of the chunks' headers */
} RsPageExtent;

/* Start it zeroed. */
typedef struct {
	uint64_t used;
	uint32_t chunks_left;
} RsPageCursor;

typedef struct {
	size_t size; /* of the pages fetched; only the last may be incomplete */
	/* These say why no more was fetched. */
	const char *damage;
	bool ended, truncated;
} RsPageFetch;

typedef struct {
	size_t page_size;
	size_t kept; /* whole pages that are there already, and count in the fetch's size */
	size_t wanted; /* roughly, after those */
	size_t largest_chunk;
	bool is_trimmed; /* unused room may follow the last chunk */
} RsPageOrder;

RsPageFetch rs_pages_fetch(const RsPageExtent *extent, RsPageCursor *cursor,
			   const RsPageOrder *order, RsScratch *into, RsWorkspace *workspace);
