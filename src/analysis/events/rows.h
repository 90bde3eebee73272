// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The table `events` lists tracepoint records. This header has what all of its forms share: the
 * first columns, the limit on rows, and the text.
 *
 * events.c is the pass. select.c chooses records by type, by task (tid_lookup.c) and by a filter on
 * their fields (filter.c). records.c reads a record's fields, also for the library's callers. A row
 * is then text from the event's print format (format_event.c), a line as `trace-cmd report` prints
 * it (report_lines.c), or typed fields (field_columns.c). Rows are sent during the read, and never
 * held. marker_tables.c is a pass of its own, for marks, counters, logs and files.
 */
#pragma once

#include "analysis/events/format_event.h"

#define RS_EVENT_TEXT_COLUMN 6
#define RS_EVENT_COLUMNS 7

extern const RsTable rs_event_rows_table;

typedef struct {
	const RsContext *context;
	RsTable table;
	RsColumn columns[RS_MAX_COLUMNS]; /* the table's; more may be added before the first row */
	RsEventText **printers; /* for each source; NULL until its first record */
	uint64_t admitted, left_out;
} RsEventRows;

void rs_event_rows_init(RsEventRows *rows, const RsContext *context);

/* Counts a row. False if it lies beyond those that are wanted, and need not be made. */
bool rs_event_rows_admit(RsEventRows *rows);

/* Fills the cells before the text. Their strings last as long as the context. */
void rs_event_rows_describe(const RsRecord *record, RsCell *cells);

/* The record's text. It lasts until the next call, and may start with blanks. */
char *rs_event_rows_text(RsEventRows *rows, const RsRecord *record);

void rs_event_rows_send(RsEventRows *rows, const RsCell *cells);
void rs_event_rows_add_health(const RsEventRows *rows);
