// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/xml.h"

#include "base/text.h"

/* XML cannot represent most control characters, nor U+FFFE and U+FFFF. */
void rs_append_xml_characters(GString *out, const char *text, size_t most)
{
	g_autoptr(GString) visible = g_string_new(NULL);

	rs_append_escaped(visible, text);
	g_string_replace(visible, "\xef\xbf\xbe", "\\ufffe", 0);
	g_string_replace(visible, "\xef\xbf\xbf", "\\uffff", 0);
	if ((size_t)g_utf8_strlen(visible->str, -1) > most) {
		const char *cut = g_utf8_offset_to_pointer(visible->str, (glong)most - 1);

		g_string_append(g_string_truncate(visible, (gsize)(cut - visible->str)), "…");
	}
	g_string_append(out, visible->str);
}

void rs_append_xml_text(GString *out, const char *text)
{
	g_autoptr(GString) visible = g_string_new(NULL);
	g_autofree char *escaped = NULL;

	rs_append_xml_characters(visible, text ? text : "", SIZE_MAX);
	escaped = g_markup_escape_text(visible->str, -1);
	g_string_append(out, escaped);
}
