// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a value lies in a record. Whoever hands out a record has checked that its fields fit. */
#pragma once

#include "base/numbers.h"

typedef enum {
	RS_FIELD_ABSENT,
	RS_FIELD_INLINE,
	RS_FIELD_DATA_LOC, /* holds the offset and length of the value */
	RS_FIELD_REL_LOC, /* the same, with the offset counted from the end of the field */
	RS_FIELD_REST, /* text that runs to the end of the record */
} RsFieldStorage;

typedef struct {
	uint16_t offset, size;
	uint8_t storage;
	bool swap;
} RsField;

typedef struct {
	char name[64];
	RsField field;
	bool is_text, is_signed; /* any array counts as text */
	uint8_t item_size; /* of an array that is no string; else 0 */
} RsNamedField;

RS_HOT_INLINE bool rs_field_exists(const RsField *field)
{
	return field->storage != RS_FIELD_ABSENT;
}

RS_HOT_INLINE uint64_t rs_field_unsigned(const RsField *field, const uint8_t *record)
{
	return rs_load(record + field->offset, field->size, field->swap);
}

RS_HOT_INLINE int64_t rs_field_signed(const RsField *field, const uint8_t *record)
{
	unsigned int unused_bits = 64 - 8 * field->size;

	return (int64_t)(rs_field_unsigned(field, record) << unused_bits) >> unused_bits;
}

/* The bytes of a string, which need not end with a NUL. NULL if it is absent or out of bounds. */
RS_HOT_INLINE const char *rs_field_text(const RsField *field, const uint8_t *record,
					uint32_t record_size, size_t *size)
{
	size_t offset = field->offset;

	*size = field->size;
	if (G_UNLIKELY(field->storage != RS_FIELD_INLINE)) {
		uint32_t place;

		if (!rs_field_exists(field))
			return NULL;
		if (field->storage == RS_FIELD_REST) {
			*size = record_size - offset;
			return (const char *)record + offset;
		}
		place = (uint32_t)rs_field_unsigned(field, record);
		offset = (place & 0xffff) +
			 (field->storage == RS_FIELD_REL_LOC ? offset + field->size : 0);
		if (offset > record_size)
			return NULL;
		/* The oldest kernels store the offset alone. */
		*size = MIN(field->size == 2 ? SIZE_MAX : place >> 16, record_size - offset);
	}
	return (const char *)record + offset;
}
