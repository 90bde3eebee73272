// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sorts the events of a file that is only roughly in time order, in bounded memory. Events of equal
 * time keep their order. When too many are held, the older half is sent on, even though earlier
 * events may still come.
 */
#pragma once

#include "model/carry.h"

typedef struct RsReorder RsReorder;

/* Reads one more record of the file, or a few. False at its end. */
typedef bool RsReadMoreFunc(void *data);

/* The sorter sets the first and last times in `stats`, and counts events that come too late. */
RsReorder *rs_reorder_new(RsStreamStats *stats, RsReadMoreFunc *read_more, void *data);
void rs_reorder_free(RsReorder *reorder);

/*
 * Holds a copy of the event, and returns aligned room for its `size` bytes of payload, which lasts
 * until the next call. A time outside the trace's, such as RS_BEFORE_ALL_TIME, moves to its edge.
 */
void *rs_reorder_add(RsReorder *reorder, const RsEvent *event);

/* These avoid the copy: write the event into the draft, then keep it to add the payload. */
RsEvent *rs_reorder_draft(RsReorder *reorder, size_t payload_size);
void *rs_reorder_keep(RsReorder *reorder, RsEvent *draft);

/* Extends the trace's time range to a record, even if its event is not wanted. */
void rs_reorder_note_time(RsReorder *reorder, int64_t time);

/* Whether a later event has gone out already. */
bool rs_reorder_is_late(const RsReorder *reorder, int64_t time);

/* Promises that nothing earlier than this is still to come. */
void rs_reorder_settle(RsReorder *reorder, int64_t time);

/* Among events of equal time, those added under a lower rank go first. */
void rs_reorder_set_rank(RsReorder *reorder, uint64_t rank);

/* Ends this block's reading, so that a long search can be cancelled. */
void rs_reorder_pause(RsReorder *reorder);

/* Adds an RS_EVENT_WRITER for a record that is not wanted, unless its task is known by then. */
void rs_reorder_add_writer(RsReorder *reorder, const RsEvent *record);

/* Does a stream's fill(), all but `stored_size`. */
void rs_reorder_fill(RsReorder *reorder, RsBlock *block, size_t block_size);

/* The rest is for checkpoints; restart_points.h explains it. Call this one before any reading. */
void rs_reorder_allow_places(RsReorder *reorder, const RsStream *stream, RsVisitFunc *visit);

/*
 * Ends a call of `read_more` that took `size` bytes of input. The times cover all of its records,
 * wanted or not. The reader may be visited.
 */
void rs_reorder_end_piece(RsReorder *reorder, int64_t earliest, int64_t latest, size_t size);

/* Says that the reader's order depends on what is wanted, or on where the read began. */
void rs_reorder_forbid_places(RsReorder *reorder);

/* Does a stream's visit(). */
void rs_reorder_visit(RsReorder *reorder, RsSnapshot *snapshot);
