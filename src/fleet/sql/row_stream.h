// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The engine pushes rows and SQLite pulls them. So the analysis runs on a thread of its own, and
 * hands the rows of one table over in a few chunks that are used again and again.
 */
#pragma once

#include "engine/run.h"
#include "fleet/sql/sqlite.h"

typedef struct RsRowStream RsRowStream;

/* The rows have these columns, in this order. One that the table lacks, or NULL, stays null. */
RsRowStream *rs_row_stream_new(const GPtrArray *columns);
void rs_row_stream_free(RsRowStream *stream);

/* Takes the table, on the analysis's thread. */
RsSink *rs_row_stream_sink(RsRowStream *stream);

/*
 * The request is for one table, and its progress is reported on the caller's thread. `sink` must
 * pass the table on to the stream's own. What the
 * arguments point to must last until the stream is finished or abandoned. It returns once there are
 * rows, or fails as the analysis does before its first row.
 */
bool rs_row_stream_start(RsRowStream *stream, const RsCapture *capture, const RsRequest *request,
			 RsSink *sink, GError **error);

/* False after the last row. It sets `error` if the analysis has failed. */
bool rs_row_stream_next(RsRowStream *stream, GError **error);

void rs_row_stream_give(const RsRowStream *stream, int column, sqlite3_context *result);

/*
 * Ends the analysis, and adds its notes to `health`. The rest of the trace is still read if
 * `reads_all`, or if events were lost among the rows taken. Otherwise the rows do not depend on
 * it, and damage in it is no damage in `health`, whatever the trace's size.
 */
bool rs_row_stream_finish(RsRowStream *stream, bool reads_all, RsHealth *health, GError **error);

/* Ends the analysis, if it still runs, without a word on the trace's health. */
void rs_row_stream_abandon(RsRowStream *stream);
