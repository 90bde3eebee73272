// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Formats numbers for lines that are written by the million. With g_string_append_printf() instead,
 * `export -f chrome` runs 1.33 times the instructions.
 */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* Adds `count` bytes for the caller to fill. Before 2.76, each of GLib's appends is a call. */
static inline char *rs_extend(GString *out, size_t count)
{
	if (G_LIKELY(count < out->allocated_len - out->len)) {
		out->len += count;
		out->str[out->len] = '\0';
	} else {
		g_string_set_size(out, out->len + count);
	}
	return out->str + out->len - count;
}

/* The bytes must not be part of `out`. */
static inline void rs_append_bytes(GString *out, const char *bytes, size_t count)
{
	memcpy(rs_extend(out, count), bytes, count);
}

/* Returns `out`. */
static inline GString *rs_append_string(GString *out, const char *text)
{
	rs_append_bytes(out, text, strlen(text));
	return out;
}

static inline void rs_append_copies(GString *out, char character, size_t count)
{
	memset(rs_extend(out, count), character, count);
}

/* In decimal, after as much of `filler` as it takes to reach `width`. */
static inline void rs_append_digits(GString *out, uint64_t number, unsigned int width, char filler)
{
	unsigned int count = 1;
	char *first, *at;

	for (uint64_t power = 10; count < 20 && number >= power; power *= 10)
		count++;
	count = MAX(count, width);
	first = rs_extend(out, count);
	at = first + count;
	/* Each division waits for the one before, so take two digits at a time. */
	for (; number >= 100; number /= 100) {
		unsigned int pair = (unsigned int)(number % 100);

		*--at = (char)('0' + pair % 10);
		*--at = (char)('0' + pair / 10);
	}
	*--at = (char)('0' + (unsigned int)number % 10);
	if (number >= 10)
		*--at = (char)('0' + (unsigned int)number / 10);
	while (at > first)
		*--at = filler;
}

static inline void rs_append_signed(GString *out, int64_t number)
{
	if (number < 0)
		g_string_append_c(out, '-');
	rs_append_digits(out, number < 0 ? -(uint64_t)number : (uint64_t)number, 0, ' ');
}
