// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/json_text.h"

#include "base/digits.h"
#include "base/encoding.h"
#include "base/printable.h"
#include "base/text.h"

static void append_with_escapes(GString *out, const char *text)
{
	g_autofree char *repaired = NULL;
	bool is_valid = false;

	g_string_append_c(out, '"');
	while (*text) {
		const char *start = text;
		gunichar character;

		while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
			text++;
		g_string_append_len(out, start, text - start);
		if (!*text)
			break;

		text = is_valid ? text : rs_as_utf8(text, &repaired);
		is_valid = true;
		character = g_utf8_get_char(text);
		if (character == '"' || character == '\\')
			g_string_append_printf(out, "\\%c", *text);
		else if (character <= 0xffff && rs_is_control(character))
			g_string_append_printf(out, "\\u%04x", character);
		else
			g_string_append_unichar(out, character);
		text = g_utf8_next_char(text);
	}
	g_string_append_c(out, '"');
}

void rs_append_json_text(GString *out, const char *text)
{
	size_t length = strcspn(text, "\"\\");
	char *quoted;

	if (text[length] || !rs_is_printable_ascii(text, length)) {
		append_with_escapes(out, text);
		return;
	}
	quoted = rs_extend(out, length + 2);
	quoted[0] = quoted[length + 1] = '"';
	memcpy(quoted + 1, text, length);
}
