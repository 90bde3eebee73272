// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * tracepoint/ gives access to any tracepoint by the names of its event and fields.
 *
 *   fields.h        finds a field in the RsNamedField array that a source lists for a type
 *   match.h         binds probes, which name events and fields, to the types of a trace
 *   requirements.h  checks that a trace has the events that an analysis needs
 *   expression.h    parses the C in print formats and in filters
 *   print/          prints a record as the kernel would
 */
#pragma once

#include "model/field.h"

/* NULL if there is none, or if `name` is NULL. */
static inline const RsNamedField *rs_find_named_field(const GArray *fields, const char *name)
{
	for (unsigned int i = 0; name && i < fields->len; i++)
		if (g_str_equal(g_array_index(fields, RsNamedField, i).name, name))
			return &g_array_index(fields, RsNamedField, i);
	return NULL;
}

/* Like rs_find_named_field(), but NULL for a string or an array. */
static inline const RsNamedField *rs_find_number_field(const GArray *fields, const char *name)
{
	const RsNamedField *named = rs_find_named_field(fields, name);

	return named && !named->is_text ? named : NULL;
}

static inline bool rs_field_is_dynamic(const RsField *field)
{
	return field->storage == RS_FIELD_DATA_LOC || field->storage == RS_FIELD_REL_LOC;
}

/* The number of items in a fixed-size array. */
static inline unsigned int rs_count_items(const RsNamedField *array)
{
	return array->field.size / MAX(array->item_size, 1U);
}
