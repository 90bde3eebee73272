// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

#include "base/digits.h"
#include "base/printable.h"

static const struct {
	const char *name;
	int64_t ns;
} units[] = {
	{ "ns", 1 },	   { "us", 1000 },
	{ "ms", 1000000 }, { "s", RS_NS_PER_SECOND },
	{ "µs", 1000 },	   { "min", 60 * RS_NS_PER_SECOND },
};

#define PRINTED_UNITS 4

void rs_append_duration(GString *out, int64_t ns)
{
	double value = (double)ns;
	size_t unit = 0;
	int decimals = 0;

	for (; value >= 999.5 && unit + 1 < PRINTED_UNITS; unit++)
		value /= 1000;
	if (unit && value < 99.95)
		decimals = value < 9.995 ? 2 : 1;
	g_string_append_printf(out, "%.*f %s", decimals, value, units[unit].name);
}

void rs_append_seconds(GString *out, int64_t ns)
{
	uint64_t size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;

	g_string_append_printf(out, "%s%" PRIu64 ".%06" PRIu64, ns < 0 ? "-" : "",
			       size / RS_NS_PER_SECOND, size % RS_NS_PER_SECOND / 1000);
}

void rs_append_part(GString *out, int64_t ns, int64_t whole)
{
	rs_append_duration(out, ns);
	g_string_append_printf(out, " (%.0f%%)", 100 * (double)ns / (double)MAX(whole, 1));
}

/* Control characters must not be printed even in quotes, so the shell's printf produces them. */
static void append_printed_word(GString *out, const char *word)
{
	g_string_append(out, "\"$(printf '");
	for (; *word; word++) {
		if (g_ascii_isalnum(*word) || strchr("_./", *word))
			g_string_append_c(out, *word);
		else
			g_string_append_printf(out, "\\%03o", (unsigned char)*word);
	}
	g_string_append(out, "')\"");
}

void rs_append_shell_word(GString *out, const char *word)
{
	bool is_plain =
		*word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+./:,=@%")];
	g_autofree char *quoted = is_plain ? NULL : g_shell_quote(word);
	g_autoptr(GString) shown = g_string_new(NULL);

	rs_append_escaped(shown, word);
	if (g_str_equal(shown->str, word))
		g_string_append(out, is_plain ? word : quoted);
	else
		append_printed_word(out, word);
}

void rs_append_count(GString *out, int64_t count)
{
	size_t first_digit = out->len + (count < 0);

	g_string_append_printf(out, "%" PRId64, count);
	for (size_t at = out->len; at > first_digit + 3; at -= 3)
		g_string_insert_c(out, (gssize)at - 3, ',');
}

void rs_append_real(GString *out, double value)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	g_ascii_formatd(text, sizeof(text), "%.15g", value);
	if (g_ascii_strtod(text, NULL) != value)
		g_ascii_dtostr(text, sizeof(text), value);
	g_string_append(out, text);
}

bool rs_is_control(gunichar character)
{
	GUnicodeType type = g_unichar_type(character);

	return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
	       type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

void rs_append_escaped(GString *out, const char *text)
{
	size_t length = strlen(text);

	if (rs_is_printable_ascii(text, length)) {
		rs_append_bytes(out, text, length);
		return;
	}
	while (*text) {
		const char *start = text;
		gunichar character;

		while (*text >= ' ' && *text <= '~')
			text++;
		g_string_append_len(out, start, text - start);
		if (!*text)
			break;

		character = g_utf8_get_char_validated(text, -1);
		if (character == '\n' || character == '\t') {
			g_string_append(out, *text++ == '\n' ? "\\n" : "\\t");
		} else if (character < 0x80 || !g_unichar_validate(character)) {
			g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
		} else {
			if (rs_is_control(character))
				g_string_append_printf(out, "\\u%04x", character);
			else
				g_string_append_unichar(out, character);
			text = g_utf8_next_char(text);
		}
	}
}

bool rs_parse_duration(const char *text, int64_t default_unit, int64_t *ns)
{
	static const char digits[] = "0123456789";
	size_t n_whole = strspn(text, digits);
	const char *fraction = text + n_whole + (text[n_whole] == '.');
	size_t n_fraction = strspn(fraction, digits);
	const char *suffix = fraction + n_fraction + (fraction[n_fraction] == ' ');
	int64_t unit = *suffix ? 0 : default_unit, part = 0;

	if (g_str_equal(text, "0"))
		unit = 1;
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
		if (g_str_equal(suffix, units[i].name))
			unit = units[i].ns;
	if (!unit || n_whole + n_fraction == 0)
		return false;

	/* Integers throughout: a double cannot hold a wall-clock time in nanoseconds. */
	*ns = 0;
	for (size_t i = 0; i < n_whole; i++)
		if (__builtin_mul_overflow(*ns, 10, ns) ||
		    __builtin_add_overflow(*ns, (text[i] - '0') * unit, ns))
			return false;
	while (n_fraction--)
		part = (part + (fraction[n_fraction] - '0') * unit) / 10;
	return !__builtin_add_overflow(*ns, part, ns);
}

const char *rs_after_prefix(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) != 0 ? NULL : text + length;
}

const char *rs_without_path(const char *message, const char *path)
{
	const char *rest = rs_after_prefix(message, path);

	return rest && g_str_has_prefix(rest, ": ") ? rest + 2 : message;
}

char *rs_next_line(char **text)
{
	char *line = *text, *end;

	if (!*line)
		return NULL;
	end = strchrnul(line, '\n');
	*text = *end ? end + 1 : end;
	*end = '\0';
	return line;
}
