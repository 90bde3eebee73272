// SPDX-License-Identifier: GPL-2.0-or-later
/* A tracepoint's record with all its fields, for those who want the events themselves. */
#pragma once

#include "analysis/pass.h"

/* Asking for one of these runs the pass. They have no rows, but call the question's `take`. */
#define RS_RECORDS_TABLE "(records)"
#define RS_NAMELESS_RECORDS_TABLE "(nameless records)" /* saves a read; there is no comm */
#define RS_LOSSES_TABLE "(losses)" /* it also gets NULL for each gap in the selected time */

struct RsRecord {
	const RsContext *context;
	const RsEvent *event;
	const RsSource *source;
	const RsEventType *type;
	const GArray *fields; /* RsNamedField, without the common ones */
	GStringChunk *texts;
};

void rs_subscribe_to_type(RsSubscription *subscription, const RsSource *source, unsigned int type);

/* Turns a pass's events into records. */
typedef struct RsRecordFeed RsRecordFeed;

/* `types` are spelt as a probe's are; NULL is all. */
RsRecordFeed *rs_record_feed_new(const RsContext *context, const char *types);

/* False unless the event is a record of those types, in a selected instance. */
bool rs_record_feed_read(const RsRecordFeed *feed, const RsEvent *event, RsRecord *record);

/* Frees the texts of the values that were read. */
void rs_record_feed_drop_texts(RsRecordFeed *feed);

/* RsNamedField items. */
GArray *rs_list_own_fields(const RsSource *source, const RsEventType *type);

RsCell rs_record_value(const RsRecord *record, const RsNamedField *named);
