// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The table `events` lists tracepoint records. This header has what all of its forms share.
 *
 * events.c is the pass. select.c chooses records by type, by task (tid_lookup.c) and by a filter on
 * their fields (filter.c). records.c reads a record's fields, also for the library's callers.
 * marker_tables.c is a pass of its own, for marks, counters, logs and files.
 *
 * The pass's thread makes a draft (draft.h) of each chosen record, with all that depends on the
 * records before it; report_lines.c adds to that. rows.c copies the drafts into chunks, which other
 * threads turn into rows: text from the event's print format (format_event.c), and then a line as
 * `trace-cmd report` prints it (line_text.c) or typed fields (field_columns.c). The pass's thread
 * sends the rows in order during the read, so only a few chunks are ever held.
 */
#pragma once

#include "analysis/events/draft.h"
#include "analysis/events/select.h"

extern const RsTable rs_event_rows_table;

typedef struct RsEventRows RsEventRows;

/* It belongs to the context's pool, but must be stopped before that is freed. */
RsEventRows *rs_event_rows_new(const RsContext *context, const RsEventChoice *choice);
void rs_event_rows_stop(RsEventRows *rows);

/* Counts a row. False if it lies beyond those that are wanted, and need not be made. */
bool rs_event_rows_admit(RsEventRows *rows);

/* The draft borrows the record's payload, and its printed text lasts until the next call. */
void rs_event_rows_draft(RsEventRows *rows, const RsRecord *record, bool has_text, RsDraft *draft);

/* Copies the draft, with its printed text, and with its payload if the row needs that. */
void rs_event_rows_add(RsEventRows *rows, const RsDraft *draft);

/* Sends the rows that other threads have finished; with one job, all rows so far. */
void rs_event_rows_end_batch(RsEventRows *rows);

/* Sends all the rest, and notes the events that were shown as raw fields. */
void rs_event_rows_finish(RsEventRows *rows);

/* Ends the table. */
void rs_event_rows_end(RsEventRows *rows);
