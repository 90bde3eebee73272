// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads the C of a print format's arguments, and writes it anew in a small language that
 * libtraceevent is known to parse and to run safely: every operation in parentheses, constants
 * worked out, and a guard (print_guards.h) on each divisor, index and length.
 */
#pragma once

#include "tracepoint/fields.h"
#include "tracepoint/print/lexer.h"

typedef struct {
	RsScanner scanner;
	const GArray *fields; /* RsNamedField */
	unsigned int long_size;
	unsigned int depth, operations;
} RsPrintParser;

/* The code for each use of an expression; NULL where it cannot be used so. */
typedef struct {
	const char *as_number, *as_text, *as_array;
	const RsNamedField *field; /* if it is just that */
	const char *name; /* if it is just an identifier */
	uint64_t constant;
	bool is_constant, is_literal_text;
} RsExpression;

RsExpression rs_parse_expression(RsPrintParser *parser);

/* The code itself. If there is none, the parser fails. */
const char *rs_require_code(RsPrintParser *parser, const char *code);
