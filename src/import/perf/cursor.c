// SPDX-License-Identifier: GPL-2.0-or-later
#include <zstd.h>

#include "import/perf/private.h"

#define WINDOW_SIZE (256 << 10)
#define FIRST_PRIVATE_TYPE 32768

PerfCursor rs_perf_cursor_of(const PerfExtent *extent, bool swap, bool unpacks)
{
	PerfCursor cursor = { .extent = *extent, .swap = swap, .unpacks = unpacks };

	cursor.outer.bytes = cursor.room = g_malloc(WINDOW_SIZE);
	return cursor;
}

void rs_perf_cursor_clear(PerfCursor *cursor)
{
	ZSTD_freeDCtx(cursor->zstd);
	g_free(cursor->room);
	g_free(cursor->inner.bytes);
}

void rs_perf_cursor_move(PerfCursor *cursor, const PerfExtent *extent, uint8_t *bytes)
{
	cursor->extent = *extent;
	cursor->outer.bytes = bytes ? bytes : cursor->room;
	cursor->outer.at = cursor->outer.end = 0;
	if (bytes) {
		cursor->outer.end = (size_t)(extent->end - extent->start);
		cursor->extent.start = extent->end;
	}
}

static void slide(PerfWindow *window)
{
	memmove(window->bytes, window->bytes + window->at, window->end - window->at);
	window->end -= window->at;
	window->at = 0;
}

/* Takes the window's next record, if all of it is there. */
static bool take(PerfCursor *cursor, PerfWindow *window, PerfRecord *record)
{
	const uint8_t *header = window->bytes + window->at;
	size_t left = window->end - window->at, size;

	if (left < PERF_HEADER_SIZE)
		return false;
	size = rs_load16(header + 6, cursor->swap);
	*record = (PerfRecord){ .type = rs_load32(header, cursor->swap),
				.misc = rs_load16(header + 4, cursor->swap),
				.body = header + PERF_HEADER_SIZE };
	/* Android's simpleperf keeps the high bits of its own records' size in `misc`. */
	if (record->type >= FIRST_PRIVATE_TYPE && record->type < 2 * FIRST_PRIVATE_TYPE &&
	    record->misc) {
		record->trailer_size = ((uint64_t)record->misc << 16 | size) - PERF_HEADER_SIZE;
		size = PERF_HEADER_SIZE;
	}
	/* Nothing marks where the next record starts, so the walk cannot go on. */
	if (size < PERF_HEADER_SIZE || !record->type)
		cursor->damage =
			"a record has an impossible size or type, and the rest cannot be found";
	if (cursor->damage || size > left)
		return false;
	record->size = size - PERF_HEADER_SIZE;
	window->at += size;
	return true;
}

static bool read_more(PerfCursor *cursor)
{
	PerfExtent *extent = &cursor->extent;
	PerfWindow *window = &cursor->outer;
	size_t got;

	slide(window);
	got = rs_file_read(extent->file, extent->start, window->bytes + window->end,
			   (size_t)MIN(WINDOW_SIZE - window->end, extent->end - extent->start));
	window->end += got;
	extent->start += got;
	if (!got)
		cursor->truncated |= window->end || extent->start < extent->end;
	return got;
}

static void skip_trailer(PerfCursor *cursor, PerfRecord *record)
{
	PerfExtent *extent = &cursor->extent;
	size_t buffered = cursor->outer.end - cursor->outer.at;

	/* simpleperf puts its tracing data inside the record; perf puts it after. */
	if (record->type == PERF_TRACING_DATA && record->size >= 4 && record->size <= 8)
		record->trailer_size = rs_load32(record->body, cursor->swap);
	else if (record->type == PERF_AUXTRACE && record->size >= 8)
		record->trailer_size = rs_load64(record->body, cursor->swap);
	record->trailer = rs_perf_cursor_offset(cursor);

	if (record->trailer_size <= buffered) {
		cursor->outer.at += (size_t)record->trailer_size;
		return;
	}
	cursor->outer.at = cursor->outer.end;
	cursor->truncated |= record->trailer_size > extent->end - record->trailer;
	extent->start = cursor->truncated ? extent->end : record->trailer + record->trailer_size;
}

/* The compressed records are pieces of one stream, and a record inside may straddle two. */
static void unpack_more(PerfCursor *cursor)
{
	ZSTD_inBuffer in = { cursor->packed, cursor->packed_size, 0 };
	ZSTD_outBuffer out;

	if (!cursor->inner.bytes) {
		cursor->zstd = ZSTD_createDCtx();
		cursor->inner.bytes = g_malloc(WINDOW_SIZE);
	}
	slide(&cursor->inner);
	out = (ZSTD_outBuffer){ cursor->inner.bytes, WINDOW_SIZE, cursor->inner.end };
	if (!cursor->zstd || ZSTD_isError(ZSTD_decompressStream(cursor->zstd, &out, &in)))
		cursor->damage =
			"a compressed record cannot be unpacked, and the rest depends on it";
	cursor->inner.end = out.pos;
	cursor->may_hold_more = out.pos == out.size;
	cursor->packed += in.pos;
	cursor->packed_size -= in.pos;
}

static void start_unpacking(PerfCursor *cursor, const PerfRecord *record)
{
	cursor->packed = record->body;
	cursor->packed_size = record->size;
	if (record->type != PERF_COMPRESSED2)
		return;
	if (record->size < 8 || rs_load64(record->body, cursor->swap) > record->size - 8) {
		cursor->damage = "a compressed record is larger than it can be";
		return;
	}
	cursor->packed += 8;
	cursor->packed_size = (size_t)rs_load64(record->body, cursor->swap);
}

bool rs_perf_cursor_next(PerfCursor *cursor, PerfRecord *record)
{
	while (!cursor->damage) {
		if (cursor->inner.bytes && take(cursor, &cursor->inner, record))
			return true;
		if (cursor->packed_size || cursor->may_hold_more) {
			unpack_more(cursor);
		} else if (take(cursor, &cursor->outer, record)) {
			if (!cursor->unpacks ||
			    (record->type != PERF_COMPRESSED && record->type != PERF_COMPRESSED2)) {
				skip_trailer(cursor, record);
				return true;
			}
			start_unpacking(cursor, record);
		} else if (!cursor->damage && !read_more(cursor)) {
			cursor->truncated |= cursor->inner.at < cursor->inner.end;
			break;
		}
	}
	return false;
}
