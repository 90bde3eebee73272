// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/ftrace/record_count.h"

#define CHEAP_TO_COUNT (1 << 20)
#define LEAST_SHARE 0.75 /* records differ in size, so an estimate is rough */
#define LATE_START_NS 10000000 /* a busy CPU has a tick by then */

/* 0 if it has no page. */
static uint64_t first_stamp(const RsPageStream *stream, RsScratch *pages, RsWorkspace *workspace)
{
	RsPageOrder order = { .page_size = stream->layout.size,
			      .wanted = 1,
			      .largest_chunk = RS_MAX_BLOCKS_SIZE };
	RsPageFetch fetch =
		rs_pages_fetch(&stream->extent, &(RsPageCursor){ 0 }, &order, pages, workspace);

	if (fetch.size < sizeof(uint64_t))
		return 0;
	return rs_load64(pages->bytes, rs_layout_swaps(&stream->layout));
}

void rs_page_streams_compare_starts(const RsCapture *capture, const RsBuffer *buffer)
{
	g_autoptr(GPtrArray) streams = g_ptr_array_new();
	uint64_t earliest = UINT64_MAX;
	RsWorkspace workspace = { 0 };
	RsScratch pages = { 0 };
	bool was_read = false;

	for (unsigned int i = capture->streams->len;
	     i-- > 0 && rs_capture_stream(capture, i)->buffer == buffer;) {
		RsPageStream *stream = capture->streams->pdata[i];

		g_ptr_array_add(streams, stream);
		was_read |= stream->counts.read > 0;
	}
	for (unsigned int i = 0; was_read && i < streams->len; i++) {
		RsPageStream *stream = streams->pdata[i];

		stream->lateness = first_stamp(stream, &pages, &workspace);
		earliest = stream->lateness ? MIN(earliest, stream->lateness) : earliest;
	}
	for (unsigned int i = 0; was_read && i < streams->len; i++) {
		RsPageStream *stream = streams->pdata[i];

		stream->lateness = stream->lateness ? stream->lateness - earliest : UINT64_MAX;
	}
	rs_workspace_clear(&workspace);
	g_free(pages.bytes);
}

static bool is_late(const RsPageStream *stream)
{
	return stream->lateness > LATE_START_NS;
}

void rs_record_count_begin(RsRecordCount *count, const RsPageStream *stream)
{
	/* After `import --time` the count is always short, so only a late start shows a gap. */
	count->falls_short =
		stream->stream.buffer->windows && stream->counts.read && is_late(stream);
	count->is_done = stream->stream.buffer->windows || !stream->counts.read ||
			 stream->counts.overrun || !stream->lateness;
}

/* Counting a large CPU costs as much as reading it, so this extrapolates from the part so far. */
static bool looks_whole(const RsRecordCount *count, const RsPageStream *stream)
{
	return !is_late(stream) && stream->stream.stored_size > CHEAP_TO_COUNT &&
	       (double)count->records * (double)stream->stream.stored_size >=
		       LEAST_SHARE * (double)stream->counts.read * (double)count->cursor.used;
}

void rs_record_count_step(RsRecordCount *count, const RsPageStream *stream,
			  const RsPageOrder *order, RsScratch *pages, RsWorkspace *workspace)
{
	const RsPageLayout *layout = &stream->layout;
	RsPageFetch fetch =
		rs_pages_fetch(&stream->extent, &count->cursor, order, pages, workspace);
	RsPage page = { .records = rs_scratch_reserve(&workspace->records,
						      rs_page_max_records(layout) *
							      sizeof(RsPageRecord)) };
	bool is_sound = !fetch.damage && !fetch.truncated;

	for (size_t at = 0; is_sound && at < fetch.size; at += layout->size) {
		is_sound = !rs_page_walk(layout, pages->bytes + at, layout->size, &page) &&
			   (page.count || page.time);
		count->records += (int64_t)page.count;
	}
	count->falls_short = is_sound && count->records < stream->counts.read &&
			     (fetch.ended || !looks_whole(count, stream));
	count->is_done = fetch.ended || !count->falls_short;
}
