// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/ftrace/page_reader.h"

#define CHUNK_HEADER_SIZE 8

static RsPageFetch fetch_plain(const RsPageExtent *extent, RsPageCursor *cursor,
			       const RsPageOrder *order, RsScratch *into)
{
	size_t whole_pages = MAX(order->wanted / order->page_size, 1) * order->page_size;
	size_t size = (size_t)MIN(whole_pages, extent->size - cursor->used);
	uint8_t *bytes = rs_scratch_reserve(into, order->kept + size + 1);
	size_t got = rs_file_read(extent->file, extent->offset + cursor->used, bytes + order->kept,
				  size);
	RsPageFetch fetch = { .size = order->kept + got,
			      .truncated = got < size || got % order->page_size };

	cursor->used += got;
	fetch.ended = fetch.truncated || cursor->used == extent->size;
	return fetch;
}

static bool read_next(const RsPageExtent *extent, RsPageCursor *cursor, void *into, size_t size,
		      RsPageFetch *fetch)
{
	if (rs_file_read(extent->file, extent->offset + cursor->used, into, size) < size)
		fetch->ended = fetch->truncated = true;
	cursor->used += size;
	return !fetch->truncated;
}

static void fetch_chunk(const RsPageExtent *extent, RsPageCursor *cursor, size_t largest,
			RsScratch *into, RsWorkspace *workspace, RsPageFetch *fetch)
{
	uint8_t header[CHUNK_HEADER_SIZE], *packed, *plain;
	uint32_t packed_size, plain_size;

	if (!read_next(extent, cursor, header, sizeof(header), fetch))
		return;
	packed_size = rs_load32(header, extent->swap);
	plain_size = rs_load32(header + 4, extent->swap);
	/* Before version 3.2, trace-cmd left the chunk count out of the size. */
	if (cursor->used + packed_size - RS_CHUNK_COUNT_SIZE > extent->size ||
	    packed_size / 2 > largest) {
		fetch->damage = "a compressed chunk is larger than the data that holds it";
		fetch->ended = true;
		return;
	}
	packed = rs_scratch_reserve(&workspace->packed, packed_size);
	if (!read_next(extent, cursor, packed, packed_size, fetch))
		return;
	cursor->chunks_left--;
	if (!plain_size || plain_size > largest) {
		fetch->damage = "a compressed chunk is empty, or past the limit on its size";
		return;
	}
	plain = rs_scratch_reserve(into, fetch->size + plain_size);
	if (rs_inflate(&workspace->inflater, extent->codec, packed, packed_size,
		       plain + fetch->size, plain_size))
		fetch->size += plain_size;
	else
		fetch->damage = "a compressed chunk cannot be unpacked";
}

static RsPageFetch fetch_chunks(const RsPageExtent *extent, RsPageCursor *cursor,
				const RsPageOrder *order, RsScratch *into, RsWorkspace *workspace)
{
	RsPageFetch fetch = { .size = order->kept, .ended = !extent->size };
	size_t page_size = order->page_size;
	uint8_t count[RS_CHUNK_COUNT_SIZE];

	if (!fetch.ended && !cursor->used &&
	    read_next(extent, cursor, count, sizeof(count), &fetch))
		cursor->chunks_left = rs_load32(count, extent->swap);
	while (!fetch.ended && !fetch.damage && fetch.size < order->kept + order->wanted &&
	       fetch.size % page_size == 0) {
		if (cursor->chunks_left && cursor->used < extent->size) {
			fetch_chunk(extent, cursor, order->largest_chunk, into, workspace, &fetch);
		} else {
			fetch.ended = true;
			if (cursor->chunks_left ||
			    (cursor->used < extent->size && !order->is_trimmed))
				fetch.damage = "the number of compressed chunks is wrong";
		}
	}
	if (!fetch.damage && fetch.size % page_size)
		fetch.damage = "a compressed chunk ends inside a page";
	return fetch;
}

RsPageFetch rs_pages_fetch(const RsPageExtent *extent, RsPageCursor *cursor,
			   const RsPageOrder *order, RsScratch *into, RsWorkspace *workspace)
{
	if (extent->codec == RS_CODEC_NONE)
		return fetch_plain(extent, cursor, order, into);
	return fetch_chunks(extent, cursor, order, into, workspace);
}
