// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/bytes.h"

#include <string.h>

Bytes bytes_new(bool big_endian)
{
	return (Bytes){ g_byte_array_sized_new(64), big_endian };
}

void bytes_clear(Bytes *bytes)
{
	g_clear_pointer(&bytes->array, g_byte_array_unref);
}

void store_number(Bytes *bytes, size_t offset, size_t size, uint64_t value)
{
	g_assert(offset + size <= bytes->array->len);
	for (size_t i = 0; i < size; i++, value >>= 8)
		bytes->array->data[offset + (bytes->big_endian ? size - 1 - i : i)] =
			(uint8_t)value;
}

size_t put_number(Bytes *bytes, size_t size, uint64_t value)
{
	size_t offset = bytes->array->len;

	put_fill(bytes, 0, size);
	store_number(bytes, offset, size, value);
	return offset;
}

void put_data(Bytes *bytes, const void *data, size_t size)
{
	g_byte_array_append(bytes->array, data, size);
}

void put_fill(Bytes *bytes, uint8_t value, size_t count)
{
	size_t offset = bytes->array->len;

	g_byte_array_set_size(bytes->array, offset + count);
	memset(bytes->array->data + offset, value, count);
}

void put_padding(Bytes *bytes, size_t alignment)
{
	put_fill(bytes, 0, round_up(bytes->array->len, alignment) - bytes->array->len);
}

void put_string(Bytes *bytes, const char *text)
{
	put_data(bytes, text, strlen(text) + 1);
}

void put_sized_text(Bytes *bytes, size_t length_size, const char *text)
{
	put_number(bytes, length_size, strlen(text));
	put_data(bytes, text, strlen(text));
}
