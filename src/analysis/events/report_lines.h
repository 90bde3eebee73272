// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the lines of `trace-cmd report`: it joins the records of a leaf call, and places losses. */
#pragma once

#include "analysis/events/rows.h"

typedef struct RsEventLines RsEventLines;

RsEventLines *rs_event_lines_new(const RsContext *context, RsEventRows *rows);

void rs_event_lines_add(RsEventLines *lines, const RsRecord *record);

/* Takes a record that is not shown, but may end a call whose entry is. */
void rs_event_lines_skip(RsEventLines *lines, const RsRecord *record);

/* Takes an RS_EVENT_LOSS. */
void rs_event_lines_lose(RsEventLines *lines, const RsEvent *loss);

/* Sends the rows that were held back. */
void rs_event_lines_finish(RsEventLines *lines);
