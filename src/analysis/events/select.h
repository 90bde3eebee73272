// SPDX-License-Identifier: GPL-2.0-or-later
/* Which records the table `events` holds: by type, by their fields, and by the tasks they name. */
#pragma once

#include "analysis/events/records.h"

typedef struct RsEventChoice RsEventChoice;

/* Fails on a filter that is wrong, and if no event of the capture has one of the names. */
bool rs_event_choice_subscribe(const RsQuestion *question, RsSubscription *subscription,
			       GError **error);

RsEventChoice *rs_event_choice_new(const RsContext *context);

/* Whether the capture holds records of a type, and some of them may be chosen. */
bool rs_event_choice_has_type(const RsEventChoice *choice, const RsSource *source,
			      unsigned int type);

/* Call it on each event, in order, before rs_event_choice_take(). */
void rs_event_choice_follow(RsEventChoice *choice, const RsEvent *event);

/* Whether a record is chosen. Call it once for each record, in order. */
bool rs_event_choice_take(RsEventChoice *choice, const RsRecord *record);

/* Notes the names that select no record. */
void rs_event_choice_add_health(const RsEventChoice *choice);
