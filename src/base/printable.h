// SPDX-License-Identifier: GPL-2.0-or-later
/* Spots the usual text, which is valid UTF-8, is one line and needs no escapes, a word at a time.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The top bit of some byte of the result is set unless all eight bytes are printable ASCII. */
static inline uint64_t rs_mark_unprintable(const char *bytes)
{
	const uint64_t ones = UINT64_MAX / 0xff;
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word | (word + ones) | (word - ' ' * ones);
}

static inline bool rs_is_printable_ascii(const char *text, size_t length)
{
	const size_t word = sizeof(uint64_t);
	uint64_t marks;

	if (length < word) {
		while (length && text[length - 1] >= ' ' && text[length - 1] <= '~')
			length--;
		return !length;
	}
	marks = rs_mark_unprintable(text + length - word);
	for (size_t at = 0; at + word < length; at += word)
		marks |= rs_mark_unprintable(text + at);
	return !(marks & UINT64_C(0x8080808080808080));
}
