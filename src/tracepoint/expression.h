// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Parses a C expression into a tree: the arguments of a print format, or a filter. The text is
 * untrusted, so the height of the tree is bounded, and callers may walk it recursively.
 */
#pragma once

#include "tracepoint/lexer.h"

typedef enum {
	/* These are true or false. */
	RS_OP_OR,
	RS_OP_AND,
	RS_OP_NOT, /* has only `left` */
	RS_OP_EQUAL,
	RS_OP_UNEQUAL,
	RS_OP_AT_MOST,
	RS_OP_AT_LEAST,
	RS_OP_LESS,
	RS_OP_GREATER,
	RS_OP_MATCHES,
	RS_OP_MISMATCHES,
	RS_OP_GLOB,
	/* These are numbers. Negation, complement and casts are written in terms of them. */
	RS_OP_BIT_OR,
	RS_OP_BIT_XOR,
	RS_OP_BIT_AND,
	RS_OP_LEFT,
	RS_OP_RIGHT,
	RS_OP_PLUS,
	RS_OP_MINUS,
	RS_OP_TIMES,
	RS_OP_DIVIDE,
	RS_OP_REMAINDER,
	/* Leaves. */
	RS_OP_NUMBER,
	RS_OP_STRING,
	RS_OP_NAME,
	/* These do not occur in filters. */
	RS_OP_MEMBER, /* left->text */
	RS_OP_INDEX, /* left[right] */
	RS_OP_CHOICE, /* left ? right : right->next */
	RS_OP_CALL, /* text(left, left->next, ...) */
	RS_OP_LIST, /* { left, left->next, ... } */
} RsOp;

typedef struct RsExpr RsExpr;
struct RsExpr {
	RsOp op;
	unsigned int height;
	RsExpr *left, *right, *next;
	const char *text; /* for a binary operator, its token */
	uint64_t number;
};

typedef struct RsExprParser RsExprParser;
struct RsExprParser {
	RsScanner scanner;
	GPtrArray *nodes;
	unsigned int long_size, depth;
	/*
	 * Setting this selects the syntax of filters: comparisons bind loosely, patterns can be
	 * matched, and strings have no escapes. It is called on each node as soon as that is read.
	 */
	void (*check_filter)(RsExprParser *parser, RsExpr *node);
};

void rs_expr_parser_init(RsExprParser *parser, const char *text, unsigned int long_size);
void rs_expr_parser_clear(RsExprParser *parser);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RsExprParser, rs_expr_parser_clear)

/* Reads one expression. The parser owns the tree, which is complete even if the scanner failed. */
RsExpr *rs_expr_parse(RsExprParser *parser);

/* Applies a binary operator to two numbers. Division by 0 gives 0. */
uint64_t rs_expr_calculate(RsOp op, uint64_t a, uint64_t b, bool is_unsigned);

/* False unless the tree consists of numbers and binary operators. */
bool rs_expr_constant(const RsExpr *node, uint64_t *value);
