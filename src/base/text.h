// SPDX-License-Identifier: GPL-2.0-or-later
/* Numbers and untrusted strings, to and from the text that people read and type. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define RS_NS_PER_SECOND INT64_C(1000000000)

/* Three significant digits and a unit: "38.4 ms". */
void rs_append_duration(GString *out, int64_t ns);

/* Seconds with six decimals, as the kernel prints them. */
void rs_append_seconds(GString *out, int64_t ns);

/* "38.4 ms (93%)". */
void rs_append_part(GString *out, int64_t ns, int64_t whole);

/* With thousands separators. */
void rs_append_count(GString *out, int64_t count);

/* Prints enough digits for the number to be read back exactly. */
void rs_append_real(GString *out, double value);

/* Whether a character can move a terminal's cursor, or reorder the text around it. */
bool rs_is_control(gunichar character);

/* Escapes control characters and bytes that are not UTF-8. */
void rs_append_escaped(GString *out, const char *text);

/* Quotes a word for the shell, unless it needs no quotes. */
void rs_append_shell_word(GString *out, const char *word);

/*
 * Parses a duration such as "1.5ms" without rounding. A bare number counts in `default_unit`
 * nanoseconds; if that is 0, the only bare number allowed is 0.
 */
bool rs_parse_duration(const char *text, int64_t default_unit, int64_t *ns);

/* The text after `prefix`, or NULL if it does not start so. */
const char *rs_after_prefix(const char *text, const char *prefix);

/* A message without its leading "PATH: ", if it has that. */
const char *rs_without_path(const char *message, const char *path);

/* Cuts the next line out of a writable text, and advances. NULL at the end. */
char *rs_next_line(char **text);

static inline const char *rs_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
