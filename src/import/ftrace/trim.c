// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Drops the pages outside the windows. The rest move to the front of their CPU's extent, so no
 * offset in the file's header changes.
 */
#include "import/ftrace/source.h"

/* A page, or a compressed chunk of them. */
typedef struct {
	uint64_t start, end; /* in the extent */
	int64_t time_before; /* the start of the one before it */
} Unit;

/* A record on each side of a window shows that the CPU was traced up to its edges. */
static bool keep_if_needed(RsTrimmer *trimmer, const RsPageStream *stream, const Unit *unit,
			   int64_t next_time)
{
	const RsWindow *window = rs_buffer_window_from(stream->stream.buffer, unit->time_before);

	if (unit->start >= unit->end || !window || window->from > next_time)
		return false;
	rs_trimmer_copy(trimmer, stream->extent.offset + unit->start, unit->end - unit->start);
	return true;
}

static void trim_stream(RsTrimmer *trimmer, const RsPageStream *stream)
{
	const RsPageExtent *extent = &stream->extent;
	RsPageOrder order = { .page_size = stream->layout.size,
			      .wanted = 1,
			      .largest_chunk = RS_MAX_BLOCKS_SIZE,
			      .is_trimmed = true };
	uint64_t first = extent->codec == RS_CODEC_NONE ? 0 : RS_CHUNK_COUNT_SIZE, count = 0;
	int64_t time = RS_BEFORE_ALL_TIME;
	RsWorkspace workspace = { 0 };
	RsPageCursor cursor = { 0 };
	RsPageFetch fetch = { 0 };
	RsScratch pages = { 0 };
	Unit unit = { 0 };

	rs_trimmer_seek(trimmer, extent->offset + first);
	while (!fetch.ended && rs_trimmer_may_go_on(trimmer)) {
		Unit next = { MAX(cursor.used, first), 0, time };
		uint64_t stamp = 0;

		fetch = rs_pages_fetch(extent, &cursor, &order, &pages, &workspace);
		if (fetch.size >= sizeof(stamp))
			stamp = rs_load64(pages.bytes, rs_layout_swaps(&stream->layout));
		if (stamp)
			time = (int64_t)rs_timebase_convert(stream->timebase, stream->stream.cpu,
							    stamp);
		else if (!fetch.damage && time != RS_BEFORE_ALL_TIME)
			continue;
		count += keep_if_needed(trimmer, stream, &unit, time);
		next.end = cursor.used;
		unit = next;
	}
	count += keep_if_needed(trimmer, stream, &unit, RS_AFTER_ALL_TIME);
	rs_trimmer_seek(trimmer, extent->offset);
	if (first)
		rs_trimmer_put_number(trimmer, count, RS_CHUNK_COUNT_SIZE, extent->swap);
	g_free(pages.bytes);
	rs_workspace_clear(&workspace);
}

static int compare_offsets(const void *a, const void *b)
{
	uint64_t first = (*(const RsPageStream *const *)a)->extent.offset,
		 second = (*(const RsPageStream *const *)b)->extent.offset;

	return RS_COMPARE(first, second);
}

/* uftrace's CPUs have pages too, which its shared stream reads for them. */
static bool holds_pages(const RsStream *stream)
{
	return stream->stored_size &&
	       (stream->class == &rs_page_stream_class ||
		(!stream->class && g_str_equal(stream->buffer->source->format, "uftrace")));
}

bool rs_trim_pages(RsTrimmer *trimmer, const RsStream *first)
{
	g_autoptr(GPtrArray) streams = g_ptr_array_new();
	uint64_t at = 0;

	for (unsigned int i = 0; i < trimmer->capture->streams->len; i++) {
		const RsStream *stream = rs_capture_stream(trimmer->capture, i);

		if (holds_pages(stream) && stream->buffer->source == first->buffer->source &&
		    stream->buffer->windows &&
		    g_str_equal(((const RsPageStream *)stream)->extent.file->path,
				trimmer->from->path))
			g_ptr_array_add(streams, (void *)stream);
	}
	if (!streams->len)
		return false;
	g_ptr_array_sort(streams, compare_offsets);
	for (unsigned int i = 0; i < streams->len; i++) {
		const RsPageStream *stream = streams->pdata[i];

		rs_trimmer_seek(trimmer, at);
		rs_trimmer_copy(trimmer, at,
				stream->extent.offset - MIN(at, stream->extent.offset));
		trim_stream(trimmer, stream);
		at = MAX(at, stream->extent.offset + stream->stream.stored_size);
	}
	rs_trimmer_seek(trimmer, at);
	rs_trimmer_copy(trimmer, at, trimmer->from->size - at);
	return true;
}
