// SPDX-License-Identifier: GPL-2.0-or-later
/* One input's records as text, through libtraceevent, its plugins and the events' print formats. */
#pragma once

#include "analysis/events/records.h"

typedef struct RsEventText RsEventText;

/* For the record's input. Loads the plugins. Each format is parsed when its first record comes. */
RsEventText *rs_event_text_new(const RsRecord *record);

/* Valid UTF-8, until the next call. Raw fields if the format or the record is not safe to run. */
char *rs_event_text(RsEventText *printer, const RsRecord *record);

/* Notes the events that were shown as raw fields. */
void rs_event_text_add_health(const RsEventText *printer, RsHealth *health);
