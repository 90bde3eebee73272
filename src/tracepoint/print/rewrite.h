// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * tracepoint/print/ lets libtraceevent print records from an untrusted trace. libtraceevent trusts
 * a format and its records: it divides by zero and reads past their ends. So it never sees the
 * original format. rewrite.c generates a new one, translate.c turns each argument into a safe
 * subset of C, and guards.c checks divisors, indexes and lengths as a record is printed. printk.c
 * decodes trace_printk() records without libtraceevent, and template.c prints the plainest formats.
 */
#pragma once

#include "model/capture.h"

/* RsNamedField items: the fields that libtraceevent is told of. */
GArray *rs_list_printable_fields(const RsSource *source, const RsEventType *type);

/* The format string and its arguments. NULL if the type has none, or they are absurdly long. */
const char *rs_find_print_format(const RsEventType *type);

/*
 * For g_free(). Its records start with `id` in two bytes, whatever the trace's do. If the print
 * format is not understood, `is_understood` is false and the new one refuses every record, so that
 * only a plugin's handler can print them.
 */
char *rs_rewrite_format(const RsSource *source, const RsEventType *type, const GArray *fields,
			uint16_t id, bool *is_understood);
