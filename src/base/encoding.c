// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/encoding.h"

size_t rs_decode_piece(const char *start, char *piece, size_t *size)
{
	size_t given = *size, left = given, room = 2 * given;
	bool is_big = !strncmp(start, "\xfe\xff", 2);
	g_autofree char *wide = NULL;
	GIConv converter;
	char *from;

	if (!is_big && strncmp(start, "\xff\xfe", 2) != 0)
		return given;
	wide = g_memdup2(piece, given);
	from = wide;
	converter = g_iconv_open("UTF-8", is_big ? "UTF-16BE" : "UTF-16LE");
	if ((gintptr)converter != -1) {
		g_iconv(converter, &from, &left, &piece, &room);
		g_iconv_close(converter);
	}
	*size = 2 * given - room;
	return given - left;
}

bool rs_decode_text(GString *text)
{
	size_t given = text->len, size = given, used;

	g_string_set_size(text, 2 * given);
	text->str[given] = '\0';
	used = rs_decode_piece(text->str, text->str, &size);
	g_string_truncate(text, size);
	if (g_str_has_prefix(text->str, RS_UTF8_MARK))
		g_string_erase(text, 0, strlen(RS_UTF8_MARK));
	return used == given;
}
