// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Counts a CPU's records before they are read, and compares that with the kernel's statistics. Only
 * this shows that the first records were cut away, and a gap must be reported at its start.
 */
#pragma once

#include "import/ftrace/page_stream.h"

/* Start it zeroed. */
typedef struct {
	RsPageCursor cursor;
	int64_t records;
	bool is_done;
	bool falls_short; /* the pages are sound, and hold fewer records than the kernel gave out */
} RsRecordCount;

/* Tells each of a buffer's streams how long after the first of them it starts. */
void rs_page_streams_compare_starts(const RsCapture *capture, const RsBuffer *buffer);

/* Decides without counting, where that would cost more than it can show, or mean nothing. */
void rs_record_count_begin(RsRecordCount *count, const RsPageStream *stream);

void rs_record_count_step(RsRecordCount *count, const RsPageStream *stream,
			  const RsPageOrder *order, RsScratch *pages, RsWorkspace *workspace);
