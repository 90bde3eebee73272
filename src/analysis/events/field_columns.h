// SPDX-License-Identifier: GPL-2.0-or-later
/* A record's fields as typed values: in one JSON object, or in a column each. */
#pragma once

#include "analysis/events/select.h"

/* Those that all forms of the table have. */
#define RS_EVENT_COLUMNS 7

typedef struct RsEventFields RsEventFields;

/* Adds to the table's columns, which have room for RS_MAX_COLUMNS. */
RsEventFields *rs_event_fields_new(const RsContext *context, const RsEventChoice *choice,
				   RsTable *table, RsColumn *columns);

/*
 * Fills those cells. If the last is the object, it appends that to `object` instead, and returns
 * true. Any thread may call it.
 */
bool rs_event_fields_fill(const RsEventFields *fields, const RsRecord *record, RsCell *row,
			  GString *object);
