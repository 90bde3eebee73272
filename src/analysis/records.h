// SPDX-License-Identifier: GPL-2.0-or-later
/* A tracepoint's record with all its fields, for those who want the events themselves. */
#pragma once

#include "analysis/pass.h"

#define RS_RECORDS_TABLE "(records)" /* asking for it runs the pass; it has no rows */

struct RsRecord {
	const RsContext *context;
	const RsEvent *event;
	const RsSource *source;
	const RsEventType *type;
	const GArray *fields; /* RsNamedField, without the common ones */
	GStringChunk *texts;
};

/* RsNamedField items. */
GArray *rs_list_own_fields(const RsSource *source, const RsEventType *type);

RsCell rs_record_value(const RsRecord *record, const RsNamedField *named);
