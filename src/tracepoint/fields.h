// SPDX-License-Identifier: GPL-2.0-or-later
/* An event type's fields, as a source lists them: an array of RsNamedField. */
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

/* The same, but NULL for a text or an array. */
static inline const RsNamedField *rs_find_number_field(const GArray *fields, const char *name)
{
	const RsNamedField *named = rs_find_named_field(fields, name);

	return named && !named->is_text ? named : NULL;
}

static inline bool rs_field_is_dynamic(const RsField *field)
{
	return field->storage == RS_FIELD_DATA_LOC || field->storage == RS_FIELD_REL_LOC;
}

/* Of an array inside the record. */
static inline unsigned int rs_count_items(const RsNamedField *array)
{
	return array->field.size / MAX(array->item_size, 1U);
}
