// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Splits a print format or a filter into tokens. After a failure the text appears to end, so a
 * parser needs to check for failure only once.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
	const char *at; /* never at a blank */
	GStringChunk *texts; /* owns every string that is made while parsing */
	const char *problem, *problem_at; /* the first failure, or NULL */
} RsScanner;

void rs_scanner_init(RsScanner *scanner, const char *text);
void rs_scanner_clear(RsScanner *scanner);
void rs_scanner_fail(RsScanner *scanner, const char *problem);

const char *rs_scanner_printf(RsScanner *scanner, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Consumes `token` if it comes next. */
bool rs_scanner_take(RsScanner *scanner, const char *token);
void rs_scanner_expect(RsScanner *scanner, const char *token);

/* An identifier, or NULL if none is next. */
const char *rs_scanner_word(RsScanner *scanner);

/* An integer or a quoted character. False if neither is next. */
bool rs_scanner_number(RsScanner *scanner, uint64_t *number);

/* Adjacent literals as one, still escaped, without quotes. NULL if none is next. */
const char *rs_scanner_string(RsScanner *scanner);

/* The text between single or double quotes, which has no escapes. NULL if none is next. */
const char *rs_scanner_quoted(RsScanner *scanner);
