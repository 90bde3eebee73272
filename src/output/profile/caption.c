// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/profile/caption.h"

#include "base/text.h"
#include "output/table/text_draw.h"

#define FIRST_LINES 2
#define LAST_LINES 4

void rs_caption_add(GPtrArray *lines, const char *text, unsigned int width)
{
	g_autoptr(GString) escaped = g_string_new(NULL), wrapped = g_string_new(NULL);
	g_auto(GStrv) parts = NULL;
	unsigned int count;

	rs_append_escaped(escaped, text);
	rs_draw_wrapped(wrapped, escaped->str, 0, width);
	parts = g_strsplit(wrapped->str, "\n", 0);
	count = g_strv_length(parts);
	for (unsigned int i = 0; i < count; i++)
		if (i < FIRST_LINES || i + LAST_LINES >= count)
			g_ptr_array_add(lines, g_strdup(parts[i]));
		else if (i == FIRST_LINES)
			g_ptr_array_add(lines, g_strdup("\u2026"));
}
