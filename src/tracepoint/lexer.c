// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracepoint/lexer.h"

#include <string.h>

#include "base/text.h"

#define LONGEST_STRING 4000

static void move_to(RsScanner *scanner, const char *at)
{
	scanner->at = at + strspn(at, " \t\r\n");
}

void rs_scanner_init(RsScanner *scanner, const char *text)
{
	*scanner = (RsScanner){ .texts = g_string_chunk_new(4096) };
	move_to(scanner, text);
}

void rs_scanner_clear(RsScanner *scanner)
{
	g_string_chunk_free(scanner->texts);
}

void rs_scanner_fail(RsScanner *scanner, const char *problem)
{
	if (!scanner->problem) {
		scanner->problem = problem;
		scanner->problem_at = scanner->at;
	}
	scanner->at = "";
}

const char *rs_scanner_printf(RsScanner *scanner, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	return g_string_chunk_insert(scanner->texts, text);
}

bool rs_scanner_take(RsScanner *scanner, const char *token)
{
	const char *rest = rs_after_prefix(scanner->at, token);

	if (rest)
		move_to(scanner, rest);
	return rest;
}

void rs_scanner_expect(RsScanner *scanner, const char *token)
{
	if (!rs_scanner_take(scanner, token) && !scanner->problem)
		rs_scanner_fail(scanner, rs_scanner_printf(scanner, "a %s is missing", token));
}

const char *rs_scanner_word(RsScanner *scanner)
{
	const char *start = scanner->at;
	size_t length = strspn(start, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");

	if (!length || g_ascii_isdigit(*start))
		return NULL;
	move_to(scanner, start + length);
	return g_string_chunk_insert_len(scanner->texts, start, (gssize)length);
}

bool rs_scanner_number(RsScanner *scanner, uint64_t *number)
{
	const char *at = scanner->at;
	char *end;

	if (at[0] == '\'' && at[1] && at[1] != '\\' && at[2] == '\'') {
		*number = (unsigned char)at[1];
		move_to(scanner, at + 3);
		return true;
	}
	if (!g_ascii_isdigit(*at))
		return false;
	*number = g_ascii_strtoull(at, &end, 0);
	move_to(scanner, end + strspn(end, "uUlL"));
	return true;
}

/* Returns what follows the closing quote. NULL where libtraceevent might see another end. */
static const char *append_literal(GString *text, const char *at)
{
	for (; *at != '"'; at++) {
		if (*at == '\n' || *at == '\t') {
			g_string_append(text, *at == '\n' ? "\\n" : "\\t");
			continue;
		}
		if (*at == '\\') {
			if (at[1] == '\\' && at[2] == '"')
				return NULL;
			g_string_append_c(text, *at++);
		}
		if (!g_ascii_isprint(*at))
			return NULL;
		g_string_append_c(text, *at);
	}
	return text->len <= LONGEST_STRING ? at + 1 : NULL;
}

const char *rs_scanner_string(RsScanner *scanner)
{
	g_autoptr(GString) text = NULL;

	if (*scanner->at != '"')
		return NULL;
	text = g_string_new(NULL);
	while (*scanner->at == '"') {
		const char *rest = append_literal(text, scanner->at + 1);

		if (rest)
			move_to(scanner, rest);
		else
			rs_scanner_fail(scanner, "a string is malformed");
	}
	return g_string_chunk_insert(scanner->texts, text->str);
}

const char *rs_scanner_quoted(RsScanner *scanner)
{
	const char *start = scanner->at, *end;

	if (*start != '"' && *start != '\'')
		return NULL;
	end = strchrnul(start + 1, *start);
	if (*end)
		move_to(scanner, end + 1);
	else
		rs_scanner_fail(scanner, "a quote is not closed");
	return g_string_chunk_insert_len(scanner->texts, start + 1, end - start - 1);
}
