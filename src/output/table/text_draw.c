// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/table/text_draw.h"

#include <string.h>

#include "base/digits.h"

#define RESET "\033[0m"

static unsigned int width_at(const char *text)
{
	gunichar character;

	if ((unsigned char)*text < 0x80)
		return 1;
	character = g_utf8_get_char(text);
	return g_unichar_iszerowidth(character) ? 0 : 1U + !!g_unichar_iswide(character);
}

unsigned int rs_text_width(const char *text)
{
	unsigned int width = 0;

	for (; *text; text = g_utf8_next_char(text))
		width += width_at(text);
	return width;
}

/* Returns the end of the longest prefix that fits in `width`. */
static const char *advance(const char *text, unsigned int width)
{
	for (; *text && width_at(text) <= width; text = g_utf8_next_char(text))
		width -= width_at(text);
	return text;
}

void rs_draw_inked(GString *out, const RsStyle *style, RsInk ink, const char *text)
{
	static const char *const codes[] = {
		[RS_INK_TITLE] = "\033[1m",
		[RS_INK_FAINT] = "\033[2m",
		[RS_INK_BAR] = "\033[36m",
		[RS_INK_WARNING] = "\033[33m",
	};
	bool coloured = style->colour && ink != RS_INK_PLAIN && *text;

	if (coloured)
		g_string_append(out, codes[ink]);
	g_string_append(out, text);
	if (coloured)
		g_string_append(out, RESET);
}

unsigned int rs_draw_fitted(GString *out, const RsStyle *style, RsInk ink, const char *text,
			    unsigned int width)
{
	const char *ellipsis = style->unicode ? "…" : "..", *tail;
	unsigned int full = rs_text_width(text), kept;
	g_autofree char *shortened = NULL;

	if (full <= width || width <= rs_text_width(ellipsis)) {
		rs_draw_inked(out, style, ink, text);
		return full;
	}
	/* Paths and kernel functions differ most at their ends. */
	kept = width - rs_text_width(ellipsis);
	tail = advance(text, full - (kept - kept / 3));
	if (rs_text_width(tail) > kept - kept / 3)
		tail = g_utf8_next_char(tail);
	shortened = g_strdup_printf("%.*s%s%s", (int)(advance(text, kept / 3) - text), text,
				    ellipsis, tail);
	rs_draw_inked(out, style, ink, shortened);
	return rs_text_width(shortened);
}

void rs_draw_bar(GString *out, const RsStyle *style, double fraction, double doubt,
		 unsigned int width)
{
	static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
	unsigned int steps = style->unicode ? 8 : 1;
	unsigned int length = (unsigned int)(CLAMP(fraction, 0, 1) * width * steps + 0.5);
	g_autoptr(GString) bar = g_string_new(NULL);

	length = MAX(length, (unsigned int)(fraction > 0));
	for (unsigned int i = 0; i < length / steps; i++)
		g_string_append(bar, style->unicode ? "█" : "#");
	g_string_append(bar, eighths[length % steps]);
	rs_draw_inked(out, style, RS_INK_BAR, bar->str);

	g_string_truncate(bar, 0);
	for (unsigned int i = (length + steps - 1) / steps;
	     doubt > 0 && i + 0.5 < MIN(fraction + doubt, 1) * width; i++)
		g_string_append(bar, style->unicode ? "░" : "?");
	rs_draw_inked(out, style, RS_INK_FAINT, bar->str);
}

/* A number stays on one line with its unit. */
static bool is_before_unit(const char *space)
{
	const char *unit = space + 1 + (space[1] && strchr("num", space[1]));

	return g_ascii_isdigit(space[-1]) && *unit == 's' && !g_ascii_isalnum(unit[1]);
}

void rs_draw_wrapped(GString *out, const char *text, unsigned int indent, unsigned int width)
{
	for (;;) {
		const char *end = advance(text, MAX(width, 2));
		const char *space = *end ? memrchr(text, ' ', (size_t)(end - text) + 1) : NULL;

		if (space && space > text && is_before_unit(space))
			space = memrchr(text, ' ', (size_t)(space - text));
		if (space && space > text)
			end = space;
		while (*end && end > text + 1 && end[-1] == ' ')
			end--;
		g_string_append_len(out, text, end - text);
		text = end + strspn(end, " ");
		if (!*text)
			return;
		g_string_append_c(out, '\n');
		rs_append_copies(out, ' ', indent);
	}
}

static const char *end_of_word(const char *text)
{
	for (bool is_quoted = false; *text && (is_quoted || *text != ' '); text++) {
		if (*text == '\\' && !is_quoted && text[1])
			text++;
		else
			is_quoted ^= *text == '\'';
	}
	return text;
}

void rs_draw_command(GString *out, const char *text, unsigned int indent, unsigned int width)
{
	for (unsigned int used = 0; *text; text += strspn(text, " ")) {
		g_autofree char *word = g_strndup(text, (size_t)(end_of_word(text) - text));

		text += strlen(word);
		if (used && used + 1 + rs_text_width(word) + (*text ? strlen(" \\") : 0) > width) {
			rs_append_copies(g_string_append(out, " \\\n"), ' ', indent + 1);
			used = 1;
		}
		g_string_append_printf(out, "%s%s", used ? " " : "", word);
		used += (used > 0) + rs_text_width(word);
	}
}
