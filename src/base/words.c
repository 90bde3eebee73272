// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/words.h"

#include <string.h>

void rs_append_word(GString *line, const char *word)
{
	g_string_append_c(line, ' ');
	g_string_append_uri_escaped(line, word, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH "[]<>", FALSE);
}

char *rs_next_word(char **line)
{
	char *word = strsep(line, " ");
	g_autofree char *plain = word ? g_uri_unescape_string(word, NULL) : NULL;

	return plain ? memcpy(word, plain, strlen(plain) + 1) : NULL;
}

bool rs_next_signed(char **line, int64_t least, int64_t most, int64_t *number)
{
	const char *word = strsep(line, " ");

	return word && g_ascii_string_to_signed(word, 10, least, most, number, NULL);
}

bool rs_next_hex(char **line, uint64_t *number)
{
	const char *word = strsep(line, " ");

	return word && g_ascii_string_to_unsigned(word, 16, 0, UINT64_MAX, number, NULL);
}
