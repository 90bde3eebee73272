// SPDX-License-Identifier: GPL-2.0-or-later
/* A record's fields, typed, in further columns of the table `events`. */
#pragma once

#include "analysis/events/select.h"

typedef struct RsEventFields RsEventFields;

/*
 * Adds to `columns`, an array of RsColumn, whose names last as long as the result. With `spread`
 * each field of the chosen types has a column, for as long as a table has room. The others go into
 * the object `fields`.
 */
RsEventFields *rs_event_fields_new(const RsCapture *capture, const RsEventChoice *choice,
				   bool spread, GArray *columns);
void rs_event_fields_free(RsEventFields *fields);

/* Fills those columns of a row. Their texts last until the next call. */
void rs_event_fields_fill(RsEventFields *fields, const RsRecord *record, RsCell *row);
