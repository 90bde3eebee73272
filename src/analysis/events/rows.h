// SPDX-License-Identifier: GPL-2.0-or-later
/* What every form of the table `events` shares: its first columns, and the way of its rows. */
#pragma once

#include "analysis/events/format_event.h"

#define RS_EVENT_TEXT_COLUMN 6
#define RS_EVENT_COLUMNS 7

extern const RsTable rs_event_rows_table;

typedef struct {
	const RsContext *context;
	GArray *columns; /* RsColumn; more may be added before the first row */
	RsTable table;
	RsEventText **printers; /* for each source; NULL until its first record */
	uint64_t admitted, left_out;
	bool flowing;
} RsEventRows;

void rs_event_rows_init(RsEventRows *rows, const RsContext *context);
void rs_event_rows_clear(RsEventRows *rows);

/* Counts a row. False if it lies beyond those that are wanted, and need not be made. */
bool rs_event_rows_admit(RsEventRows *rows);

/* Fills the cells before the text. They last as long as the context. */
void rs_event_rows_describe(const RsRecord *record, RsCell *cells);

/* It lasts until the next call, and may start with blanks. */
char *rs_event_rows_text(RsEventRows *rows, const RsRecord *record);

void rs_event_rows_send(RsEventRows *rows, const RsCell *cells);
void rs_event_rows_add_health(const RsEventRows *rows);
void rs_event_rows_end(RsEventRows *rows, RsSink *sink);
