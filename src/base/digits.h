// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Formats numbers for lines that are written by the million. With g_string_append_printf() instead,
 * `export -f chrome` runs 1.33 times the instructions.
 */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

static inline void rs_append_copies(GString *out, char character, size_t count)
{
	g_string_set_size(out, out->len + count);
	memset(out->str + out->len - count, character, count);
}

/* In decimal, after as much of `filler` as it takes to reach `width`. */
static inline void rs_append_digits(GString *out, uint64_t number, unsigned int width, char filler)
{
	char digits[24], *end = digits + sizeof(digits), *first = end;

	do
		*--first = (char)('0' + number % 10);
	while (number /= 10);
	while (first > digits && end - first < (ptrdiff_t)width)
		*--first = filler;
	g_string_append_len(out, first, end - first);
}

static inline void rs_append_signed(GString *out, int64_t number)
{
	if (number < 0)
		g_string_append_c(out, '-');
	rs_append_digits(out, number < 0 ? -(uint64_t)number : (uint64_t)number, 0, ' ');
}
