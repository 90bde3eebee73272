// SPDX-License-Identifier: GPL-2.0-or-later
/* One input's records as text, through libtraceevent, its plugins and the events' print formats. */
#pragma once

#include "analysis/events/records.h"
#include "tracepoint/print/template.h"

typedef struct RsEventText RsEventText;

/* For the record's input. Loads the plugins. Each format is parsed when its first record comes. */
RsEventText *rs_event_text_new(const RsRecord *record);

/* How a record gets its text: from a template, or else as it has been printed already. */
typedef struct {
	const RsTemplate *template;
	RsWords words;
	const char *printed; /* raw fields if the format or the record is not safe to run */
} RsTextPlan;

/* Takes the records in order, since plugins keep state. `printed` lasts until the next call. */
void rs_event_text_plan(RsEventText *printer, const RsRecord *record, RsTextPlan *plan);

/* Appends valid UTF-8, which may start with blanks. Any thread may call it. */
void rs_event_text_append(const RsTextPlan *plan, const RsEvent *record, GString *out);

/* Notes the events that were shown as raw fields. */
void rs_event_text_add_health(const RsEventText *printer, RsHealth *health);
