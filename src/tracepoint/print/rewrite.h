// SPDX-License-Identifier: GPL-2.0-or-later
/* An event's format, written anew so that libtraceevent can parse and run it safely. */
#pragma once

#include "model/capture.h"

/* RsNamedField items: the fields that libtraceevent is told of. */
GArray *rs_list_printable_fields(const RsSource *source, const RsEventType *type);

/*
 * For g_free(). Its records start with `id` in two bytes, whatever the trace's do. If the print
 * format is not understood, `is_understood` is false and the new one refuses every record, so that
 * only a plugin's handler can print them.
 */
char *rs_rewrite_format(const RsSource *source, const RsEventType *type, const GArray *fields,
			uint16_t id, bool *is_understood);
