// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Small steps over a line that ends with a NUL. Each returns what follows the part that it took, or
 * NULL if that part is not there, and passes NULL through, so that steps can be chained.
 */
#pragma once

#include "base/limits.h"
#include "base/numbers.h"
#include "base/text.h"

#define RS_LINE_SLACK 8

typedef struct {
	const char *start;
	size_t length;
} RsStringView;

static inline RsStringView rs_span(const char *start, const char *end)
{
	return (RsStringView){ start, (size_t)(end - start) };
}

static inline RsStringView rs_string_view_of(const char *text)
{
	return (RsStringView){ text, strlen(text) };
}

RS_HOT_INLINE bool rs_string_view_is(RsStringView span, const char *text)
{
	return span.length == strlen(text) && !memcmp(span.start, text, span.length);
}

static inline bool rs_string_view_ends_with(RsStringView span, const char *end)
{
	size_t length = strlen(end);

	return span.length >= length && !memcmp(span.start + span.length - length, end, length);
}

RS_HOT_INLINE bool rs_is_digit(char character)
{
	return character >= '0' && character <= '9';
}

RS_HOT_INLINE bool rs_is_blank(char character)
{
	return character == ' ' || character == '\t';
}

RS_HOT_INLINE bool rs_is_word(char character)
{
	return g_ascii_isalnum(character) || character == '_';
}

/* Skips any blanks, and never fails. */
RS_HOT_INLINE const char *rs_scan_blanks(const char *at)
{
	while (at && rs_is_blank(*at))
		at++;
	return at;
}

/* Does the same, faster for long padding. It may read RS_LINE_SLACK bytes after the NUL. */
RS_HOT_INLINE const char *rs_scan_padding(const char *at)
{
	uint64_t other;

	while (!(other = rs_load64((const uint8_t *)at, RS_HOST_IS_BIG) ^
			 UINT64_C(0x2020202020202020)))
		at += 8;
	at += __builtin_ctzll(other) / 8;
	return G_UNLIKELY(*at == '\t') ? rs_scan_blanks(at) : at;
}

static inline const char *rs_with_slack(GString *line)
{
	g_string_append_len(line, (const char[RS_LINE_SLACK]){ 0 }, RS_LINE_SLACK);
	return g_string_truncate(line, line->len - RS_LINE_SLACK)->str;
}

/* Up to a blank or the end. */
RS_HOT_INLINE const char *rs_scan_token(const char *at)
{
	while (at && *at && !rs_is_blank(*at))
		at++;
	return at;
}

RS_HOT_INLINE const char *rs_scan_word(const char *at)
{
	while (rs_is_word(*at))
		at++;
	return at;
}

RS_HOT_INLINE const char *rs_scan_text(const char *at, const char *text)
{
	for (; at && *text; text++)
		at = *at == *text ? at + 1 : NULL;
	return at;
}

RS_HOT_INLINE const char *rs_scan_decimal(const char *at, uint64_t *number)
{
	static const char largest[] = "18446744073709551615";
	const char *start = at;
	uint64_t value = 0;

	if (!at || !rs_is_digit(*at))
		return NULL;
	do
		value = value * 10 + (uint8_t)(*at++ - '0');
	while (rs_is_digit(*at));
	*number = value;
	if (G_LIKELY((size_t)(at - start) < strlen(largest)))
		return at;
	return (size_t)(at - start) == strlen(largest) &&
			       memcmp(start, largest, strlen(largest)) <= 0 ?
		       at :
		       NULL;
}

/* With or without "0x". */
RS_HOT_INLINE const char *rs_scan_hex(const char *at, uint64_t *number)
{
	if (at && at[0] == '0' && at[1] == 'x')
		at += 2;
	if (!at || !g_ascii_isxdigit(*at))
		return NULL;
	/* The low four bits of a hex letter are nine below its value. */
	for (*number = 0; g_ascii_isxdigit(*at); at++) {
		if (*number >> 60)
			return NULL;
		*number = *number << 4 | ((*at & 15U) + (*at > '9' ? 9 : 0));
	}
	return at;
}

/* Decimal with a sign, or hex after "0x". */
RS_HOT_INLINE const char *rs_scan_integer(const char *at, uint64_t *number)
{
	if (!at || *at != '-')
		return at && at[0] == '0' && at[1] == 'x' ? rs_scan_hex(at, number) :
							    rs_scan_decimal(at, number);
	at = rs_scan_decimal(at + 1, number);
	*number = at ? -*number : 0;
	return at;
}

RS_HOT_INLINE const char *rs_scan_tid(const char *at, int32_t *tid)
{
	uint64_t number = 0;

	at = rs_scan_decimal(at, &number);
	if (!at || number > RS_MAX_TID)
		return NULL;
	*tid = (int32_t)number;
	return at;
}

enum {
	RS_IN_NS = 0,
	RS_IN_US = 3,
	RS_IN_MS = 6,
	RS_IN_SECONDS = 9
};

/* Reads "12" or "12.345" exactly. `places` is the unit: one of the RS_IN_* above. */
RS_HOT_INLINE const char *rs_scan_time(const char *at, unsigned int places, int64_t *ns)
{
	static const int64_t powers[] = { 1,	  10,	   100,	     1000,	10000,
					  100000, 1000000, 10000000, 100000000, 1000000000 };
	uint64_t value = 0;

	at = rs_scan_decimal(at, &value);
	if (!at || value >= (uint64_t)(RS_MAX_TIME / powers[places]) - 1)
		return NULL;
	if (at[0] == '.' && rs_is_digit(at[1])) {
		for (at++; places && rs_is_digit(*at); places--)
			value = value * 10 + (uint8_t)(*at++ - '0');
		while (rs_is_digit(*at))
			at++;
	}
	*ns = (int64_t)value * powers[places];
	return at;
}
