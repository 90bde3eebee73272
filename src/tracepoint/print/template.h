// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints the records of a plain print format: one whose arguments are only fields, shown as whole
 * numbers or strings. The text is the same as libtraceevent's, which calls printf for each piece,
 * and so takes several times as long.
 */
#pragma once

#include "base/pool.h"
#include "model/capture.h"

typedef struct RsTemplate RsTemplate;

/* NULL unless the type's print format is plain. `fields` come from rs_list_printable_fields(). */
RsTemplate *rs_template_new(RsPool *pool, const RsSource *source, const RsEventType *type,
			    const GArray *fields);

/* All fields must lie inside the record. False, with `out` unchanged, if a string has no end. */
bool rs_template_append(const RsTemplate *template, const uint8_t *record, uint32_t size,
			GString *out);
