// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Translates the arguments of a print format into a subset of C that libtraceevent parses and runs
 * safely. Every operation is in parentheses, constants are folded, and each divisor, index and
 * length goes through a guard (guards.h).
 */
#pragma once

#include "tracepoint/expression.h"
#include "tracepoint/fields.h"

typedef struct {
	RsExprParser parser;
	const GArray *fields; /* RsNamedField */
	unsigned int operations;
	/* These tell which fields the latest argument reads. */
	const RsNamedField *used;
	bool uses_several;
} RsTranslator;

/* The code for each use of an expression; NULL where it cannot be used so. */
typedef struct {
	const char *as_number, *as_text, *as_array;
	const RsNamedField *field; /* if the expression is just a field */
	const RsNamedField *string; /* if it is just __get_str() of a field */
	RsField number; /* if it is just a numeric field, or a fixed item of an array */
	uint64_t constant;
	bool is_constant, is_literal_text;
	bool is_signed; /* of `number` */
} RsPrintCode;

static inline bool rs_is_size_of_number(uint64_t size)
{
	return size <= 8 && __builtin_popcountll(size) == 1;
}

/* Reads and translates the next argument, with the comma before it. */
RsPrintCode rs_translate_argument(RsTranslator *translator);

/* Returns `code`. If that is NULL, the translation fails. */
const char *rs_require_code(RsTranslator *translator, const char *code);
