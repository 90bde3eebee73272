// SPDX-License-Identifier: GPL-2.0-or-later
/* Appends numbers and strings to a buffer in a chosen byte order. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
	GByteArray *array;
	bool big_endian;
} Bytes;

Bytes bytes_new(bool big_endian);
void bytes_clear(Bytes *bytes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bytes, bytes_clear)

/* Overwrites what is already there. */
void store_number(Bytes *bytes, size_t offset, size_t size, uint64_t value);

/* Returns the number's offset, so that it can be filled in later. */
size_t put_number(Bytes *bytes, size_t size, uint64_t value);
void put_data(Bytes *bytes, const void *data, size_t size);
void put_fill(Bytes *bytes, uint8_t value, size_t count);
void put_padding(Bytes *bytes, size_t alignment);

/* With a NUL after it. */
void put_string(Bytes *bytes, const char *text);

/* With its length before it, and no NUL. */
void put_sized_text(Bytes *bytes, size_t length_size, const char *text);

static inline size_t round_up(size_t size, size_t alignment)
{
	return (size + alignment - 1) / alignment * alignment;
}
