// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/events/filter.h"

#include <errno.h>
#include <fnmatch.h>
#include <regex.h>

#include "base/fail.h"
#include "tracepoint/fields.h"
#include "tracepoint/print/lexer.h"

/* These bound the recursion. */
#define MOST_NODES 2000
#define DEEPEST 100

typedef enum {
	/* True or false. */
	OR,
	AND,
	NOT,
	EQUAL,
	UNEQUAL,
	AT_MOST,
	AT_LEAST,
	LESS,
	GREATER,
	MATCHES,
	MISMATCHES,
	GLOB,
	/* Numbers. */
	BIT_OR,
	BIT_XOR,
	BIT_AND,
	LEFT,
	RIGHT,
	PLUS,
	MINUS,
	TIMES,
	DIVIDE,
	REMAINDER,
	NUMBER,
	CPU,
	/* Of either sort, and text. */
	FIELD,
	COMM,
	STRING,
} Operation;

/* Loosest first. Unlike in C, `flags & 4 == 4` compares last. */
enum {
	LEVEL_OR,
	LEVEL_AND,
	LEVEL_COMPARE,
	LEVEL_BIT_OR,
	LEVEL_BIT_XOR,
	LEVEL_BIT_AND,
	LEVEL_SHIFT,
	LEVEL_SUM,
	LEVEL_PRODUCT,
	LEVEL_OPERAND
};

typedef struct {
	const char *token;
	Operation operation;
	int level;
} Operator;

/* A token comes before those that it starts with. */
static const Operator operators[] = {
	{ "||", OR, LEVEL_OR },
	{ "&&", AND, LEVEL_AND },
	{ "<<", LEFT, LEVEL_SHIFT },
	{ ">>", RIGHT, LEVEL_SHIFT },
	{ "==", EQUAL, LEVEL_COMPARE },
	{ "!=", UNEQUAL, LEVEL_COMPARE },
	{ "<=", AT_MOST, LEVEL_COMPARE },
	{ ">=", AT_LEAST, LEVEL_COMPARE },
	{ "=~", MATCHES, LEVEL_COMPARE },
	{ "!~", MISMATCHES, LEVEL_COMPARE },
	{ "<", LESS, LEVEL_COMPARE },
	{ ">", GREATER, LEVEL_COMPARE },
	{ "~", GLOB, LEVEL_COMPARE },
	{ "|", BIT_OR, LEVEL_BIT_OR },
	{ "^", BIT_XOR, LEVEL_BIT_XOR },
	{ "&", BIT_AND, LEVEL_BIT_AND },
	{ "+", PLUS, LEVEL_SUM },
	{ "-", MINUS, LEVEL_SUM },
	{ "*", TIMES, LEVEL_PRODUCT },
	{ "/", DIVIDE, LEVEL_PRODUCT },
	{ "%", REMAINDER, LEVEL_PRODUCT },
};

typedef struct Node Node;
struct Node {
	Operation operation;
	Node *left, *right;
	uint64_t number; /* FIELD: its place among the bound fields */
	char *text; /* a string, or a field's name */
	regex_t *pattern;
	bool wants_text, is_found, is_usable; /* of a field */
};

struct RsEventFilter {
	Node *root;
	GPtrArray *nodes, *fields;
};

typedef struct {
	RsEventFilter *filter;
	RsScanner scanner;
	unsigned int depth;
	const char *problem, *problem_at;
} Parser;

static void free_node(void *data)
{
	Node *node = data;

	if (node->pattern)
		regfree(node->pattern);
	g_free(node->pattern);
	g_free(node->text);
	g_free(node);
}

static void complain(Parser *parser, const char *problem)
{
	if (!parser->problem) {
		parser->problem = problem;
		parser->problem_at = parser->scanner.at;
	}
	rs_scanner_fail(&parser->scanner);
}

static Node *add_node(Parser *parser, Node model)
{
	Node *node = g_memdup2(&model, sizeof(model));

	g_ptr_array_add(parser->filter->nodes, node);
	if (parser->filter->nodes->len > MOST_NODES)
		complain(parser, "it is too long");
	return node;
}

static void require_number(Parser *parser, const Node *node)
{
	if (node->operation > FIELD)
		complain(parser, "text can only follow a field and one of == != =~ !~ ~");
}

static void prepare_text_test(Parser *parser, Node *test)
{
	if (test->left->operation != FIELD && test->left->operation != COMM)
		complain(parser, "only a field or COMM can be compared with text");
	test->left->wants_text = true;
	if (test->operation != MATCHES && test->operation != MISMATCHES)
		return;
	test->pattern = g_new(regex_t, 1);
	if (regcomp(test->pattern, test->right->text, REG_ICASE | REG_NOSUB)) {
		g_clear_pointer(&test->pattern, g_free);
		complain(parser, "the regular expression is malformed");
	}
}

static Node *combine(Parser *parser, Operation operation, Node *left, Node *right)
{
	Node *node = add_node(parser, (Node){ .operation = operation, left, right });
	bool needs_text = operation >= MATCHES && operation <= GLOB;

	if (right && right->operation == STRING &&
	    (needs_text || operation == EQUAL || operation == UNEQUAL)) {
		prepare_text_test(parser, node);
		return node;
	}
	if (needs_text)
		complain(parser, "a pattern needs quotes");
	require_number(parser, left);
	if (right)
		require_number(parser, right);
	return node;
}

static Node *parse_string(Parser *parser)
{
	const char *start = parser->scanner.at, *end = strchrnul(start + 1, *start);
	Node *node = add_node(parser, (Node){ .operation = STRING });

	node->text = g_strndup(start + 1, (gsize)(end - start - 1));
	if (!*end)
		complain(parser, "a quote is not closed");
	if (!parser->problem) {
		parser->scanner.at = end;
		rs_scanner_take(&parser->scanner, (char[]){ *end, '\0' });
	}
	return node;
}

static Node *parse_leaf(Parser *parser)
{
	const char *word;
	Node *node;

	if (*parser->scanner.at == '"' || *parser->scanner.at == '\'')
		return parse_string(parser);
	node = add_node(parser, (Node){ .operation = NUMBER });
	word = rs_scanner_word(&parser->scanner);
	errno = 0;
	if (!word) {
		if (!rs_scanner_number(&parser->scanner, &node->number))
			complain(parser, "a field, a number or a quoted text is missing");
		else if (errno == ERANGE)
			complain(parser, "a number has more than 64 bits");
	} else if (g_str_equal(word, "COMM") || g_str_equal(word, "CPU")) {
		node->operation = g_str_equal(word, "CPU") ? CPU : COMM;
	} else {
		*node = (Node){ .operation = FIELD,
				.number = parser->filter->fields->len,
				.text = g_strdup(word) };
		g_ptr_array_add(parser->filter->fields, node);
	}
	return node;
}

/* NOLINTBEGIN(misc-no-recursion): MOST_NODES and DEEPEST bound it. */
static Node *parse_level(Parser *parser, int level);

static Node *parse_operand(Parser *parser)
{
	RsScanner *scanner = &parser->scanner;
	Node *node;

	if (++parser->depth > DEEPEST)
		complain(parser, "it is nested too deeply");
	if (rs_scanner_take(scanner, "(")) {
		node = parse_level(parser, LEVEL_OR);
		if (!rs_scanner_take(scanner, ")"))
			complain(parser, "a ) is missing");
	} else if (rs_scanner_take(scanner, "!")) {
		node = combine(parser, NOT, parse_level(parser, LEVEL_COMPARE), NULL);
	} else if (rs_scanner_take(scanner, "-")) {
		node = parse_operand(parser);
		node = combine(parser, MINUS, add_node(parser, (Node){ .operation = NUMBER }),
			       node);
	} else {
		node = parse_leaf(parser);
	}
	parser->depth--;
	return node;
}

static const Operator *take_operator(RsScanner *scanner, int level)
{
	for (const Operator *next = operators; next < operators + G_N_ELEMENTS(operators); next++)
		if (g_str_has_prefix(scanner->at, next->token))
			return next->level == level && rs_scanner_take(scanner, next->token) ?
				       next :
				       NULL;
	return NULL;
}

static Node *parse_level(Parser *parser, int level)
{
	const Operator *next;
	Node *node;

	if (level == LEVEL_OPERAND)
		return parse_operand(parser);
	node = parse_level(parser, level + 1);
	while ((next = take_operator(&parser->scanner, level)))
		node = combine(parser, next->operation, node, parse_level(parser, level + 1));
	return node;
}

/* False if the fields that a type lacks make the node false or unknown in every record. */
static bool can_hold(const Node *node, const RsNamedField *bound)
{
	if (node->operation == FIELD)
		return rs_field_exists(&bound[node->number].field);
	if (!node->right)
		return true;
	if (node->operation == OR)
		return can_hold(node->left, bound) || can_hold(node->right, bound);
	return can_hold(node->left, bound) && can_hold(node->right, bound);
}

typedef struct {
	uint64_t bits;
	bool known;
	bool is_unsigned; /* and 64 bits wide: anything narrower fits a signed number */
} Value;

static Value truth(bool holds)
{
	return (Value){ holds, true, false };
}

static bool is_true(Value value)
{
	return value.known && value.bits;
}

static bool is_less(Value a, Value b)
{
	return a.is_unsigned || b.is_unsigned ? a.bits < b.bits : (int64_t)a.bits < (int64_t)b.bits;
}

static uint64_t divide(Operation operation, Value a, Value b)
{
	if (a.is_unsigned || b.is_unsigned)
		return operation == DIVIDE ? a.bits / b.bits : a.bits % b.bits;
	/* The processor traps on the lowest number divided by -1. */
	if (b.bits == UINT64_MAX)
		return operation == DIVIDE ? -a.bits : 0;
	return (uint64_t)(operation == DIVIDE ? (int64_t)a.bits / (int64_t)b.bits :
						(int64_t)a.bits % (int64_t)b.bits);
}

static uint64_t calculate(Operation operation, Value a, Value b)
{
	switch (operation) {
	case EQUAL:
		return a.bits == b.bits;
	case UNEQUAL:
		return a.bits != b.bits;
	case AT_MOST:
		return !is_less(b, a);
	case AT_LEAST:
		return !is_less(a, b);
	case LESS:
		return is_less(a, b);
	case GREATER:
		return is_less(b, a);
	case BIT_OR:
		return a.bits | b.bits;
	case BIT_XOR:
		return a.bits ^ b.bits;
	case BIT_AND:
		return a.bits & b.bits;
	case LEFT:
		return b.bits < 64 ? a.bits << b.bits : 0;
	case RIGHT:
		return b.bits < 64 ? a.bits >> b.bits : 0;
	case PLUS:
		return a.bits + b.bits;
	case MINUS:
		return a.bits - b.bits;
	case TIMES:
		return a.bits * b.bits;
	default:
		return b.bits ? divide(operation, a, b) : 0;
	}
}

/* A number stands for the kernel function that it lies in. NULL if there is no text. */
static const char *text_of(const Node *node, const RsNamedField *bound, const RsRecord *record)
{
	RsCell cell;
	uint64_t start;

	if (node->operation == COMM)
		return rs_record_comm(record);
	if (!rs_field_exists(&bound[node->number].field))
		return NULL;
	cell = rs_record_value(record, &bound[node->number]);
	if (!cell.known || cell.type == RS_COLUMN_TEXT)
		return cell.known ? cell.text : NULL;
	return rs_kernel_find_symbol(record->context->symbols->kernels[record->source->index],
				     (uint64_t)cell.number, &start);
}

static bool test_text(const Node *test, const char *text)
{
	if (!text)
		return false;
	if (test->pattern)
		return !regexec(test->pattern, text, 0, NULL, 0) == (test->operation == MATCHES);
	if (test->operation == GLOB)
		return !fnmatch(test->right->text, text, 0);
	return !strcmp(text, test->right->text) == (test->operation == EQUAL);
}

static Value read_field(const RsNamedField *named, const RsRecord *record)
{
	RsCell cell = { .known = false };

	if (rs_field_exists(&named->field))
		cell = rs_record_value(record, named);
	return (Value){ (uint64_t)cell.number, cell.known,
			!named->is_signed && named->field.size == 8 };
}

static Value evaluate(const Node *node, const RsNamedField *bound, const RsRecord *record)
{
	Operation operation = node->operation;
	Value a, b;

	if (operation == NUMBER)
		return (Value){ node->number, true, node->number > INT64_MAX };
	if (operation == CPU)
		return (Value){ record->event->cpu, record->event->cpu != RS_NO_CPU, false };
	if (operation == FIELD)
		return read_field(&bound[node->number], record);
	if (operation == NOT)
		return truth(!is_true(evaluate(node->left, bound, record)));
	if (node->right->operation == STRING)
		return truth(test_text(node, text_of(node->left, bound, record)));
	a = evaluate(node->left, bound, record);
	if (operation == OR || operation == AND)
		return truth(is_true(a) == (operation == OR) ?
				     is_true(a) :
				     is_true(evaluate(node->right, bound, record)));
	b = evaluate(node->right, bound, record);
	if (!a.known || !b.known || (!b.bits && (operation == DIVIDE || operation == REMAINDER)))
		return (Value){ .known = false };
	return (Value){ calculate(operation, a, b), true,
			operation >= BIT_OR && (a.is_unsigned || b.is_unsigned) };
}
/* NOLINTEND(misc-no-recursion) */

RsEventFilter *rs_event_filter_new(const char *text, GError **error)
{
	RsEventFilter *filter = g_new(RsEventFilter, 1);
	Parser parser = { .filter = filter };

	filter->nodes = g_ptr_array_new_with_free_func(free_node);
	filter->fields = g_ptr_array_new();
	rs_scanner_init(&parser.scanner, text);
	filter->root = parse_level(&parser, LEVEL_OR);
	if (*parser.scanner.at)
		complain(&parser, "an operator such as == or && is missing");
	require_number(&parser, filter->root);
	rs_scanner_clear(&parser.scanner);
	if (!parser.problem)
		return filter;
	if (*parser.problem_at)
		rs_set_error(error, RS_ERROR_USAGE, "--filter: %s, before '%s'", parser.problem,
			     parser.problem_at);
	else
		rs_set_error(error, RS_ERROR_USAGE, "--filter: %s, at the end of '%s'",
			     parser.problem, text);
	rs_event_filter_free(filter);
	return NULL;
}

void rs_event_filter_free(RsEventFilter *filter)
{
	if (!filter)
		return;
	g_ptr_array_unref(filter->fields);
	g_ptr_array_unref(filter->nodes);
	g_free(filter);
}

RsNamedField *rs_event_filter_bind(RsEventFilter *filter, const GArray *fields)
{
	RsNamedField *bound = g_new0(RsNamedField, filter->fields->len + 1);

	for (unsigned int i = 0; i < filter->fields->len; i++) {
		Node *node = filter->fields->pdata[i];
		const RsNamedField *named = rs_find_named_field(fields, node->text);

		node->is_found |= named != NULL;
		if (named && (node->wants_text || !named->is_text)) {
			node->is_usable = true;
			bound[i] = *named;
		}
	}
	if (can_hold(filter->root, bound))
		return bound;
	g_free(bound);
	return NULL;
}

bool rs_event_filter_check(const RsEventFilter *filter, GError **error)
{
	for (unsigned int i = 0; i < filter->fields->len; i++) {
		const Node *node = filter->fields->pdata[i];

		if (!node->is_found)
			return rs_fail(error, RS_ERROR_USAGE,
				       "--filter: no selected event has a field '%s'; text needs "
				       "quotes, and -f jsonl shows the fields",
				       node->text);
		if (!node->is_usable)
			return rs_fail(
				error, RS_ERROR_USAGE,
				"--filter: the field '%s' is no number; compare it with text "
				"in quotes",
				node->text);
	}
	return true;
}

bool rs_event_filter_passes(const RsEventFilter *filter, const RsNamedField *bound,
			    const RsRecord *record)
{
	return is_true(evaluate(filter->root, bound, record));
}
