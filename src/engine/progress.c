// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/progress.h"

#include "base/fail.h"
#include "engine/merge.h"

typedef struct {
	RsWork *work;
	RsWorkRead read;
} Reader;

uint64_t rs_capture_stored_size(const RsCapture *capture)
{
	uint64_t size = 0;

	for (unsigned int i = 0; i < capture->streams->len; i++)
		size += rs_capture_stream(capture, i)->stored_size;
	return size;
}

void rs_work_begin_part(RsWork *work, double before, double share, uint64_t bytes)
{
	work->before = before;
	work->share = share;
	work->bytes_done = 0;
	work->bytes_in_all = bytes;
}

bool rs_work_may_go_on(const RsWork *work, GError **error)
{
	if (rs_cancel_triggered(work->request->cancel))
		return rs_fail_cancelled(error);
	if (work->conflict.one)
		return rs_conflict_fail(&work->conflict, error);
	return work->can_write(work->data, error);
}

bool rs_work_advance(RsWork *work, uint64_t bytes)
{
	const RsRequest *request = work->request;

	work->bytes_done = MIN(work->bytes_done + bytes, work->bytes_in_all);
	if (request->progress)
		request->progress(request->progress_data,
				  work->before + work->share * (double)work->bytes_done /
							 ((double)work->bytes_in_all + 1));
	return rs_work_may_go_on(work, NULL);
}

static void start(void *data)
{
	const Reader *reader = data;

	if (reader->read.start)
		reader->read.start(reader->work->data);
}

static void track(void *tracker, const RsBatch *batch)
{
	rs_tracker_consume(tracker, batch);
}

static void consume(void *data, const RsBatch *batch)
{
	const Reader *reader = data;
	const RsWorkRead *read = &reader->read;

	if (read->thresh && read->tracker)
		rs_thresh_restore(read->thresh, batch, track, read->tracker);
	else if (read->thresh)
		rs_thresh_collect(read->thresh, batch);
	else if (read->tracker)
		rs_tracker_consume(read->tracker, batch);
	if (read->tracker)
		reader->work->conflict = rs_tracker_conflict(read->tracker);
}

static bool advance(void *data, uint64_t stored_size)
{
	const Reader *reader = data;

	return rs_work_advance(reader->work, stored_size) &&
	       !(reader->read.has_seen_enough && reader->read.has_seen_enough(reader->work->data));
}

bool rs_work_read(RsWork *work, RsReading *reading, RsWorkRead read)
{
	Reader reader = { work, read };

	if (read.thresh)
		rs_thresh_rewind(read.thresh);
	return rs_merge(reading,
			&(RsMergeOptions){ work->request->decoder, rs_request_jobs(work->request),
					   start, consume, advance, &reader });
}
