// SPDX-License-Identifier: GPL-2.0-or-later
/* A record's fields, typed, in further columns of the table `events`. */
#pragma once

#include "analysis/events/rows.h"
#include "analysis/events/select.h"

typedef struct RsEventFields RsEventFields;

/*
 * Adds columns to the table of `rows`. With `spread` each field of the chosen types has a column,
 * for as long as the table has room. The others go into the object `fields`.
 */
RsEventFields *rs_event_fields_new(RsEventRows *rows, const RsEventChoice *choice, bool spread);

/* Fills those columns of a row. Their texts last until the next call. */
void rs_event_fields_fill(RsEventFields *fields, const RsRecord *record, RsCell *row);
