// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracepoint/expression.h"

#include <errno.h>
#include <string.h>

/* These bound the recursion here, in whatever walks the tree, and in libtraceevent. */
#define MAX_DEPTH 100
#define MAX_HEIGHT 2000

#define AND_PRECEDENCE 2

typedef struct {
	const char *token;
	RsOp op;
	int in_c, in_filter; /* the precedence, or 0 if there is no such operator */
} Operator;

/* A token comes before those that it starts with. In a filter, `flags & 4 == 4` compares last. */
static const Operator operators[] = {
	{ "||", RS_OP_OR, 1, 1 },	  { "&&", RS_OP_AND, AND_PRECEDENCE, AND_PRECEDENCE },
	{ "<<", RS_OP_LEFT, 8, 8 },	  { ">>", RS_OP_RIGHT, 8, 8 },
	{ "==", RS_OP_EQUAL, 6, 3 },	  { "!=", RS_OP_UNEQUAL, 6, 3 },
	{ "<=", RS_OP_AT_MOST, 7, 3 },	  { ">=", RS_OP_AT_LEAST, 7, 3 },
	{ "<", RS_OP_LESS, 7, 3 },	  { ">", RS_OP_GREATER, 7, 3 },
	{ "=~", RS_OP_MATCHES, 0, 3 },	  { "!~", RS_OP_MISMATCHES, 0, 3 },
	{ "~", RS_OP_GLOB, 0, 3 },	  { "|", RS_OP_BIT_OR, 3, 4 },
	{ "^", RS_OP_BIT_XOR, 4, 5 },	  { "&", RS_OP_BIT_AND, 5, 6 },
	{ "+", RS_OP_PLUS, 9, 9 },	  { "-", RS_OP_MINUS, 9, 9 },
	{ "*", RS_OP_TIMES, 10, 10 },	  { "/", RS_OP_DIVIDE, 10, 10 },
	{ "%", RS_OP_REMAINDER, 10, 10 },
};

void rs_expr_parser_init(RsExprParser *parser, const char *text, unsigned int long_size)
{
	*parser = (RsExprParser){ .nodes = g_ptr_array_new_with_free_func(g_free),
				  .long_size = long_size };
	rs_scanner_init(&parser->scanner, text);
}

void rs_expr_parser_clear(RsExprParser *parser)
{
	g_ptr_array_unref(parser->nodes);
	rs_scanner_clear(&parser->scanner);
}

static bool take(RsExprParser *parser, const char *token)
{
	return rs_scanner_take(&parser->scanner, token);
}

static unsigned int height_of(const RsExpr *list)
{
	unsigned int height = 0;

	for (; list; list = list->next)
		height = MAX(height, list->height);
	return height;
}

static RsExpr *add(RsExprParser *parser, RsExpr model)
{
	RsExpr *node = g_memdup2(&model, sizeof(model));

	g_ptr_array_add(parser->nodes, node);
	node->height = 1 + MAX(height_of(node->left), height_of(node->right));
	if (node->height > MAX_HEIGHT)
		rs_scanner_fail(&parser->scanner, "it is too long");
	if (parser->check_filter)
		parser->check_filter(parser, node);
	return node;
}

static RsExpr *number(RsExprParser *parser, uint64_t value)
{
	return add(parser, (RsExpr){ RS_OP_NUMBER, .number = value });
}

static RsExpr *subtract(RsExprParser *parser, uint64_t from, RsExpr *value)
{
	return add(parser, (RsExpr){ RS_OP_MINUS, .left = number(parser, from), .right = value,
				     .text = "-" });
}

static bool is_long(const char *type)
{
	return strchr(type, '*') || strstr(type, " long");
}

/* 0 if the type is unknown. */
static unsigned int size_of_type(const RsExprParser *parser, const char *type)
{
	static const struct {
		const char *end;
		unsigned int size;
	} sizes[] = { { "u8", 1 },   { "s8", 1 },	{ "char", 1 }, { "u16", 2 },
		      { "s16", 2 },  { "short", 2 },	{ "u32", 4 },  { "s32", 4 },
		      { " int", 4 }, { "unsigned", 4 }, { "u64", 8 },  { "s64", 8 } };

	if (is_long(type))
		return strstr(type, "long long") && !strchr(type, '*') ? 8 : parser->long_size;
	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
		if (g_str_has_suffix(type, sizes[i].end))
			return sizes[i].size;
	return 0;
}

/* Reads words and stars up to a ')', and puts a blank before each. If it cannot, returns NULL. */
static const char *parse_type(RsExprParser *parser)
{
	RsScanner *scanner = &parser->scanner;
	const char *start = scanner->at, *type = "", *word;

	for (int i = 0; i < 8 && (word = i && take(parser, "*") ? "*" : rs_scanner_word(scanner));
	     i++)
		type = rs_scanner_printf(scanner, "%s %s", type, word);
	if (*type && take(parser, ")"))
		return type;
	scanner->at = start;
	return NULL;
}

/* A name in parentheses is a type only if an operand follows. */
static const char *parse_cast(RsExprParser *parser)
{
	const char *start = parser->scanner.at;
	const char *type = take(parser, "(") ? parse_type(parser) : NULL;
	char next = *parser->scanner.at;

	if (type && next &&
	    (g_ascii_isalnum(next) || strchr("_(\"'~", next) ||
	     (strchr("-!", next) && (size_of_type(parser, type) || g_str_has_suffix(type, "_t")))))
		return type;
	parser->scanner.at = start;
	return NULL;
}

static RsExpr *cast(RsExprParser *parser, const char *type, RsExpr *value)
{
	unsigned int size = size_of_type(parser, type);

	if (!size || size == 8 || is_long(type))
		return value;
	return add(parser, (RsExpr){ RS_OP_BIT_AND, .left = value, .text = "&",
				     .right = number(parser, (UINT64_C(1) << 8 * size) - 1) });
}

/* NOLINTBEGIN(misc-no-recursion): MAX_DEPTH and MAX_HEIGHT bound it. */
static RsExpr *parse_binary(RsExprParser *parser, int above);
static RsExpr *parse_unary(RsExprParser *parser);

static RsExpr *parse_list(RsExprParser *parser, const char *end)
{
	RsExpr *first = NULL;

	for (RsExpr **last = &first; !take(parser, end); last = &(*last)->next) {
		*last = rs_expr_parse(parser);
		if (!take(parser, ",")) {
			rs_scanner_expect(&parser->scanner, end);
			break;
		}
	}
	return first;
}

static RsExpr *parse_call(RsExprParser *parser, const char *name)
{
	const char *type = g_str_equal(name, "sizeof") ? parse_type(parser) : NULL;

	if (type && size_of_type(parser, type))
		return number(parser, size_of_type(parser, type));
	return add(parser, (RsExpr){ RS_OP_CALL, .text = name,
				     .left = type ? NULL : parse_list(parser, ")") });
}

static RsExpr *parse_primary(RsExprParser *parser)
{
	RsScanner *scanner = &parser->scanner;
	const char *text =
		parser->check_filter ? rs_scanner_quoted(scanner) : rs_scanner_string(scanner);
	uint64_t value = 0;
	RsExpr *node;

	if (text)
		return add(parser, (RsExpr){ RS_OP_STRING, .text = text });
	if (take(parser, "(")) {
		node = rs_expr_parse(parser);
		rs_scanner_expect(scanner, ")");
		return node;
	}
	text = rs_scanner_word(scanner);
	if (text && !parser->check_filter && take(parser, "("))
		return parse_call(parser, text);
	if (text)
		return add(parser, (RsExpr){ RS_OP_NAME, .text = text });
	errno = 0;
	if (!rs_scanner_number(scanner, &value))
		rs_scanner_fail(scanner, "a field, a number or a quoted text is missing");
	else if (errno == ERANGE)
		rs_scanner_fail(scanner, "a number has more than 64 bits");
	return number(parser, value);
}

static RsExpr *parse_postfix(RsExprParser *parser)
{
	RsExpr *node = parse_primary(parser);

	if (take(parser, "->")) {
		/* Some events reach into the common header by its name in the kernel. */
		const char *name =
			take(parser, "ent.pid") ? "common_pid" : rs_scanner_word(&parser->scanner);

		node = add(parser, (RsExpr){ RS_OP_MEMBER, .left = node, .text = name });
	}
	if (take(parser, "[")) {
		node = add(parser,
			   (RsExpr){ RS_OP_INDEX, .left = node, .right = rs_expr_parse(parser) });
		rs_scanner_expect(&parser->scanner, "]");
	}
	return node;
}

static RsExpr *parse_operand(RsExprParser *parser)
{
	const char *type;

	if (take(parser, "-"))
		return subtract(parser, 0, parse_unary(parser));
	/* In a filter, `!pid == 1` negates the comparison. */
	if (take(parser, "!"))
		return add(parser, (RsExpr){ RS_OP_NOT,
					     .left = parser->check_filter ?
							     parse_binary(parser, AND_PRECEDENCE) :
							     parse_unary(parser) });
	if (parser->check_filter)
		return parse_primary(parser);
	if (take(parser, "~"))
		return subtract(parser, UINT64_MAX, parse_unary(parser));
	if (take(parser, "{"))
		return add(parser, (RsExpr){ RS_OP_LIST, .left = parse_list(parser, "}") });
	type = parse_cast(parser);
	return type ? cast(parser, type, parse_unary(parser)) : parse_postfix(parser);
}

static RsExpr *descend(RsExprParser *parser, RsExpr *(*parse)(RsExprParser *))
{
	RsExpr *node;

	if (++parser->depth > MAX_DEPTH)
		rs_scanner_fail(&parser->scanner, "it is nested too deeply");
	node = parse(parser);
	parser->depth--;
	return node;
}

static RsExpr *parse_unary(RsExprParser *parser)
{
	return descend(parser, parse_operand);
}

static const Operator *next_operator(const RsExprParser *parser)
{
	for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
		if (!strncmp(parser->scanner.at, operators[i].token, strlen(operators[i].token)))
			return &operators[i];
	return NULL;
}

static RsExpr *parse_binary(RsExprParser *parser, int above)
{
	RsExpr *node = parse_unary(parser);

	for (const Operator *next; (next = next_operator(parser));) {
		int precedence = parser->check_filter ? next->in_filter : next->in_c;

		if (precedence <= above)
			break;
		take(parser, next->token);
		node = add(parser, (RsExpr){ next->op, .left = node, .text = next->token,
					     .right = parse_binary(parser, precedence) });
	}
	return node;
}

static RsExpr *parse_choice(RsExprParser *parser)
{
	RsExpr *condition = parse_binary(parser, 0), *yes;

	if (!take(parser, "?"))
		return condition;
	yes = rs_expr_parse(parser);
	rs_scanner_expect(&parser->scanner, ":");
	yes->next = rs_expr_parse(parser);
	return add(parser, (RsExpr){ RS_OP_CHOICE, .left = condition, .right = yes });
}

RsExpr *rs_expr_parse(RsExprParser *parser)
{
	return parser->check_filter ? parse_binary(parser, 0) : descend(parser, parse_choice);
}

bool rs_expr_constant(const RsExpr *node, uint64_t *value)
{
	uint64_t a, b;

	*value = node->number;
	if (node->op >= RS_OP_NUMBER || !node->right)
		return node->op == RS_OP_NUMBER;
	if (!rs_expr_constant(node->left, &a) || !rs_expr_constant(node->right, &b))
		return false;
	*value = rs_expr_calculate(node->op, a, b, true);
	return true;
}
/* NOLINTEND(misc-no-recursion) */

static uint64_t divide(RsOp op, uint64_t a, uint64_t b, bool is_unsigned)
{
	if (is_unsigned)
		return op == RS_OP_DIVIDE ? a / b : a % b;
	/* The processor traps on the lowest number divided by -1. */
	if (b == UINT64_MAX)
		return op == RS_OP_DIVIDE ? -a : 0;
	return (uint64_t)(op == RS_OP_DIVIDE ? (int64_t)a / (int64_t)b : (int64_t)a % (int64_t)b);
}

uint64_t rs_expr_calculate(RsOp op, uint64_t a, uint64_t b, bool is_unsigned)
{
	bool is_less = is_unsigned ? a < b : (int64_t)a < (int64_t)b;

	switch (op) {
	case RS_OP_OR:
		return a || b;
	case RS_OP_AND:
		return a && b;
	case RS_OP_EQUAL:
		return a == b;
	case RS_OP_UNEQUAL:
		return a != b;
	case RS_OP_AT_MOST:
		return is_less || a == b;
	case RS_OP_AT_LEAST:
		return !is_less;
	case RS_OP_LESS:
		return is_less;
	case RS_OP_GREATER:
		return !is_less && a != b;
	case RS_OP_BIT_OR:
		return a | b;
	case RS_OP_BIT_XOR:
		return a ^ b;
	case RS_OP_BIT_AND:
		return a & b;
	case RS_OP_LEFT:
		return b < 64 ? a << b : 0;
	case RS_OP_RIGHT:
		return b < 64 ? a >> b : 0;
	case RS_OP_PLUS:
		return a + b;
	case RS_OP_MINUS:
		return a - b;
	case RS_OP_TIMES:
		return a * b;
	default:
		return b ? divide(op, a, b, is_unsigned) : 0;
	}
}
