// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Conditions on a record's fields, in libtraceevent's filter syntax. They are worked out here:
 * its own evaluator divides by whatever a record holds, and is not told where a record ends.
 */
#pragma once

#include "analysis/events/records.h"

typedef struct RsEventFilter RsEventFilter;

/* A syntax error is RS_ERROR_USAGE. */
RsEventFilter *rs_event_filter_new(const char *text, GError **error);
void rs_event_filter_free(RsEventFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsEventFilter, rs_event_filter_free)

/* The fields that the filter reads, among a type's. For g_free(). NULL if no record can pass. */
RsNamedField *rs_event_filter_bind(RsEventFilter *filter, const GArray *fields);

/* Call it after binding every type. It fails on a field that no type has, as a number or text. */
bool rs_event_filter_check(const RsEventFilter *filter, GError **error);

bool rs_event_filter_passes(const RsEventFilter *filter, const RsNamedField *bound,
			    const RsRecord *record);
