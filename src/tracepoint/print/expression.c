// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracepoint/print/expression.h"

#include <inttypes.h>

#include "base/text.h"
#include "tracepoint/print/guards.h"

/* These bound the recursion here and in libtraceevent, and the size of the code. */
#define MAX_DEPTH 100
#define MAX_OPERATIONS 400

#define CODE(parser, ...) rs_scanner_printf(&(parser)->scanner, __VA_ARGS__)

typedef struct {
	const char *token;
	int precedence;
} Operator;

/* Longer tokens come before those that they start with. */
static const Operator operators[] = {
	{ "||", 1 }, { "&&", 2 }, { "==", 6 }, { "!=", 6 }, { "<<", 8 }, { ">>", 8 },
	{ "<=", 7 }, { ">=", 7 }, { "|", 3 },  { "^", 4 },  { "&", 5 },	 { "<", 7 },
	{ ">", 7 },  { "+", 9 },  { "-", 9 },  { "*", 10 }, { "/", 10 }, { "%", 10 },
};

/* NOLINTBEGIN(misc-no-recursion): MAX_DEPTH bounds it. */
static RsExpression parse_unary(RsPrintParser *parser);

static RsExpression fail(RsPrintParser *parser)
{
	rs_scanner_fail(&parser->scanner);
	return (RsExpression){ 0 };
}

const char *rs_require_code(RsPrintParser *parser, const char *code)
{
	if (!code)
		fail(parser);
	return code ? code : "";
}

static bool take(RsPrintParser *parser, const char *token)
{
	return rs_scanner_take(&parser->scanner, token);
}

static void expect(RsPrintParser *parser, const char *token)
{
	rs_scanner_expect(&parser->scanner, token);
}

static RsExpression constant(RsPrintParser *parser, uint64_t value)
{
	return (RsExpression){ .as_number = CODE(parser, "%" PRIu64, value),
			       .constant = value,
			       .is_constant = true };
}

static RsExpression operation(RsPrintParser *parser, const char *as_number, const char *as_text)
{
	if (++parser->operations > MAX_OPERATIONS)
		return fail(parser);
	return (RsExpression){ .as_number = as_number, .as_text = as_text };
}

static const char *parse_number(RsPrintParser *parser)
{
	return rs_require_code(parser, rs_parse_expression(parser).as_number);
}

/* As libtraceevent counts: in 64 bits, without a sign. */
static uint64_t calculate(const char *token, uint64_t a, uint64_t b)
{
	bool is_doubled = token[1] == token[0], or_equal = token[1] == '=' && a == b;

	switch (*token) {
	case '|':
		return is_doubled ? a || b : a | b;
	case '&':
		return is_doubled ? a && b : a & b;
	case '<':
		return is_doubled ? a << (b & 63) : a < b || or_equal;
	case '>':
		return is_doubled ? a >> (b & 63) : a > b || or_equal;
	case '=':
		return a == b;
	case '!':
		return a != b;
	case '^':
		return a ^ b;
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	default:
		return !b ? 0 : *token == '/' ? a / b : a % b;
	}
}

static RsExpression combine(RsPrintParser *parser, RsExpression left, const char *token,
			    RsExpression right)
{
	const char *a = rs_require_code(parser, left.as_number);
	const char *b = rs_require_code(parser, right.as_number);
	bool divides = *token == '/' || *token == '%';

	if (left.is_constant && right.is_constant && (right.constant || !divides))
		return constant(parser, calculate(token, left.constant, right.constant));
	if (*token == '^') /* libtraceevent parses it, and makes it 0 */
		return fail(parser);
	if (divides)
		return operation(parser,
				 CODE(parser, "%s(%s, %s)",
				      *token == '/' ? "rs_divide" : "rs_remainder", a, b),
				 NULL);
	/* Without the cast, libtraceevent regroups the right side in spite of its parentheses. */
	return operation(parser, CODE(parser, "(%s %s (u64)%s)", a, token, b), NULL);
}

/* 0 if the type is unknown. */
static unsigned int size_of_type(const RsPrintParser *parser, const char *type)
{
	static const struct {
		const char *end;
		unsigned int size;
	} sizes[] = { { "u8", 1 },   { "s8", 1 },	{ "char", 1 }, { "u16", 2 },
		      { "s16", 2 },  { "short", 2 },	{ "u32", 4 },  { "s32", 4 },
		      { " int", 4 }, { "unsigned", 4 }, { "u64", 8 },  { "s64", 8 } };

	if (strchr(type, '*') || strstr(type, " long"))
		return strstr(type, "long long") && !strchr(type, '*') ? 8 : parser->long_size;
	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
		if (g_str_has_suffix(type, sizes[i].end))
			return sizes[i].size;
	return 0;
}

/* Words and stars up to a ')', each after a blank. NULL, having read nothing, if it is no such. */
static const char *parse_type(RsPrintParser *parser)
{
	RsScanner *scanner = &parser->scanner;
	const char *start = scanner->at, *type = "", *word;

	for (int i = 0; i < 8 && (word = i && take(parser, "*") ? "*" : rs_scanner_word(scanner));
	     i++)
		type = CODE(parser, "%s %s", type, word);
	if (*type && take(parser, ")"))
		return type;
	scanner->at = start;
	return NULL;
}

/* After a '('. A name in parentheses is a type only if an operand follows. */
static const char *parse_cast(RsPrintParser *parser)
{
	const char *start = parser->scanner.at, *type = parse_type(parser);
	char next = *parser->scanner.at;

	if (type && next &&
	    (g_ascii_isalnum(next) || strchr("_(\"'~", next) ||
	     (strchr("-!", next) && (size_of_type(parser, type) || g_str_has_suffix(type, "_t")))))
		return type;
	parser->scanner.at = start;
	return NULL;
}

static RsExpression cast(RsPrintParser *parser, const char *type, RsExpression value)
{
	unsigned int size = size_of_type(parser, type);

	if (!size || size == 8 || strchr(type, '*') || strstr(type, " long"))
		return value;
	return combine(parser, value, "&", constant(parser, (UINT64_C(1) << 8 * size) - 1));
}

static const RsNamedField *parse_field_name(RsPrintParser *parser)
{
	return rs_find_named_field(parser->fields, rs_scanner_word(&parser->scanner));
}

static RsExpression parse_member(RsPrintParser *parser)
{
	/* Some events reach into the common header by its name in the kernel. */
	const RsNamedField *named = take(parser, "ent.pid") ?
					    rs_find_named_field(parser->fields, "common_pid") :
					    parse_field_name(parser);
	const char *code;

	if (!named || rs_field_is_dynamic(&named->field))
		return fail(parser);
	code = CODE(parser, "REC->%s", named->name);
	if (named->is_text)
		return (RsExpression){ .as_text = code,
				       .as_array = named->field.size ? code : NULL,
				       .field = named };
	return (RsExpression){ .as_number = code,
			       .as_text = CODE(parser, "rs_string_at(%s)", code),
			       .field = named };
}

static RsExpression parse_index(RsPrintParser *parser, RsExpression array)
{
	const char *index = parse_number(parser);

	expect(parser, "]");
	if (!array.as_array || rs_field_is_dynamic(&array.field->field) ||
	    !rs_count_items(array.field))
		return fail(parser);
	return operation(parser,
			 CODE(parser, "(%s[rs_at_most(%s, %u)])", array.as_array, index,
			      rs_count_items(array.field) - 1),
			 NULL);
}

/* `what` is the end of the name of one of the __get_ macros. */
static RsExpression parse_dynamic(RsPrintParser *parser, const char *what)
{
	const RsNamedField *named = parse_field_name(parser);
	const char *code;

	if (!named || !rs_field_is_dynamic(&named->field))
		return fail(parser);
	code = CODE(parser, "__get_%s(%s)", what, named->name);
	if (g_str_equal(what, "str"))
		return (RsExpression){ .as_text = code };
	if (g_str_equal(what, "dynamic_array_len"))
		return (RsExpression){ .as_number = code };
	if (g_str_equal(what, "dynamic_array"))
		return (RsExpression){ .as_array = code,
				       .as_text = CODE(parser, "__get_str(%s)", named->name),
				       .field = named };
	if (!g_str_equal(what, "bitmask") && !g_str_equal(what, "cpumask"))
		return fail(parser);
	/* libtraceevent miscounts the room for a mask of less than a word. */
	return operation(parser, NULL,
			 CODE(parser, "(rs_at_most(4, __get_dynamic_array_len(%s)) ? %s : \"\")",
			      named->name, code));
}

/* The entries of __print_flags and __print_symbolic, less those that can never match. */
static const char *parse_names(RsPrintParser *parser)
{
	g_autoptr(GString) names = g_string_new(NULL);

	while (take(parser, ",") && take(parser, "{")) {
		RsExpression value, name;

		if (take(parser, "}"))
			continue;
		value = rs_parse_expression(parser);
		expect(parser, ",");
		name = rs_parse_expression(parser);
		expect(parser, "}");
		/* libtraceevent knows these, which old kernels leave as names. */
		if (value.name && (g_str_has_suffix(value.name, "_SOFTIRQ") ||
				   g_str_has_suffix(value.name, "RESTART")))
			value.as_number = value.name;
		else if (!value.is_constant)
			continue;
		if (name.is_literal_text)
			g_string_append_printf(names, ", { %s, %s }", value.as_number,
					       name.as_text);
	}
	return CODE(parser, "%s", names->len ? names->str : ", { -1, \"\" }");
}

static RsExpression parse_named_value(RsPrintParser *parser, const char *function, bool is_flags)
{
	const char *value = parse_number(parser), *separator = "";

	if (is_flags) {
		expect(parser, ",");
		separator = CODE(parser, ", \"%s\"",
				 rs_require_code(parser, rs_scanner_string(&parser->scanner)));
	}
	return operation(
		parser, NULL,
		CODE(parser, "%s(%s%s%s)", function, value, separator, parse_names(parser)));
}

static bool is_item_size(const RsExpression *size)
{
	return size->is_constant && size->constant <= 8 &&
	       __builtin_popcountll(size->constant) == 1;
}

/* "ARRAY, COUNT", and then ", SIZE" if the items have one. */
static const char *parse_items(RsPrintParser *parser, bool has_size, bool must_be_dynamic)
{
	RsExpression array = rs_parse_expression(parser), size = constant(parser, 1);
	const char *count, *room;

	expect(parser, ",");
	count = parse_number(parser);
	if (has_size) {
		expect(parser, ",");
		size = rs_parse_expression(parser);
	}
	if (!array.as_array || (must_be_dynamic && !rs_field_is_dynamic(&array.field->field)) ||
	    !is_item_size(&size))
		return rs_require_code(parser, NULL);
	room = rs_field_is_dynamic(&array.field->field) ?
		       CODE(parser, "__get_dynamic_array_len(%s)", array.field->name) :
		       CODE(parser, "%u", array.field->field.size);
	return CODE(parser, "%s, rs_at_most(%s, rs_divide(%s, %s))%s%s", array.as_array, count,
		    room, size.as_number, has_size ? ", " : "", has_size ? size.as_number : "");
}

/* "FIELD, SIZE": all the items of a dynamic array. */
static RsExpression parse_whole_array(RsPrintParser *parser)
{
	RsExpression array = parse_dynamic(parser, "dynamic_array"), size;

	expect(parser, ",");
	size = rs_parse_expression(parser);
	if (!array.field || !is_item_size(&size))
		return fail(parser);
	return operation(parser, NULL,
			 CODE(parser,
			      "__print_array(%s, rs_divide(__get_dynamic_array_len(%s), %s), %s)",
			      array.as_array, array.field->name, size.as_number, size.as_number));
}

/* Up to the closing parenthesis. */
static RsExpression parse_call(RsPrintParser *parser, const char *name)
{
	const char *what = rs_after_prefix(name, "__get_"), *code;
	bool is_flags = g_str_equal(name, "__print_flags");
	bool is_array = g_str_equal(name, "__print_array");

	if (what)
		return parse_dynamic(parser, what + (rs_after_prefix(what, "rel_") ? 4 : 0));
	if (is_flags || g_str_equal(name, "__print_symbolic"))
		return parse_named_value(parser, name, is_flags);
	if (is_array || g_str_equal(name, "__print_hex") || g_str_equal(name, "__print_hex_str"))
		return operation(
			parser, NULL,
			CODE(parser, "%s(%s)", name, parse_items(parser, is_array, false)));
	if (g_str_equal(name, "__print_dynamic_array"))
		return parse_whole_array(parser);
	if (g_str_equal(name, "scsi_trace_parse_cdb") && take(parser, "p") && take(parser, ","))
		return operation(parser, NULL,
				 CODE(parser, "%s(0, %s)", name, parse_items(parser, false, true)));
	if (g_str_equal(name, "__builtin_expect")) {
		RsExpression value = rs_parse_expression(parser);

		expect(parser, ",");
		parse_number(parser);
		return value;
	}
	if (!rs_guards_allow_function(name))
		return fail(parser);
	code = CODE(parser, "%s(%s)", name, parse_number(parser));
	return operation(parser, code, code);
}

static RsExpression parse_sizeof(RsPrintParser *parser)
{
	const char *type = parse_type(parser);
	unsigned int size = type ? size_of_type(parser, type) : 0;

	if (!type) {
		const RsNamedField *named = rs_parse_expression(parser).field;

		size = named ? named->field.size : 0;
		expect(parser, ")");
	}
	return size ? constant(parser, size) : fail(parser);
}

static RsExpression parse_primary(RsPrintParser *parser)
{
	const char *text = rs_scanner_string(&parser->scanner), *name;
	RsExpression value;
	uint64_t number;

	if (text)
		return (RsExpression){ .as_text = CODE(parser, "\"%s\"", text),
				       .is_literal_text = true };
	if (rs_scanner_number(&parser->scanner, &number))
		return constant(parser, number);
	if (take(parser, "(")) {
		value = rs_parse_expression(parser);
	} else if (!(name = rs_scanner_word(&parser->scanner))) {
		return fail(parser);
	} else if (!take(parser, "(")) {
		/* A kernel variable, or an enum's name. libtraceevent too takes it for 0. */
		return (RsExpression){ .as_number = "0", .name = name };
	} else if (g_str_equal(name, "sizeof")) {
		return parse_sizeof(parser);
	} else {
		value = parse_call(parser, name);
	}
	expect(parser, ")");
	return value;
}

static RsExpression parse_operand(RsPrintParser *parser)
{
	const char *start = parser->scanner.at, *type;
	RsExpression value;

	if (take(parser, "-"))
		return combine(parser, constant(parser, 0), "-", parse_unary(parser));
	if (take(parser, "~"))
		return combine(parser, constant(parser, UINT64_MAX), "-", parse_unary(parser));
	if (take(parser, "!"))
		return combine(parser, constant(parser, 0), "==", parse_unary(parser));
	if (take(parser, "(") && (type = parse_cast(parser)))
		return cast(parser, type, parse_unary(parser));
	parser->scanner.at = start;
	value = parse_primary(parser);
	if (!g_strcmp0(value.name, "REC") && take(parser, "->"))
		value = parse_member(parser);
	return take(parser, "[") ? parse_index(parser, value) : value;
}

static RsExpression descend(RsPrintParser *parser, RsExpression (*parse)(RsPrintParser *))
{
	RsExpression value = ++parser->depth > MAX_DEPTH ? fail(parser) : parse(parser);

	parser->depth--;
	return value;
}

static RsExpression parse_unary(RsPrintParser *parser)
{
	return descend(parser, parse_operand);
}

static const Operator *next_operator(const RsPrintParser *parser)
{
	for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
		if (rs_after_prefix(parser->scanner.at, operators[i].token))
			return &operators[i];
	return NULL;
}

static RsExpression parse_binary(RsPrintParser *parser, int above)
{
	RsExpression left = parse_unary(parser);
	const Operator *next;

	while ((next = next_operator(parser)) && next->precedence > above) {
		take(parser, next->token);
		left = combine(parser, left, next->token, parse_binary(parser, next->precedence));
	}
	return left;
}

static const char *choose(RsPrintParser *parser, const char *condition, const char *yes,
			  const char *no)
{
	return yes && no ? CODE(parser, "(%s ? %s : %s)", condition, yes, no) : NULL;
}

/* A null pointer among strings. */
static const char *text_or_nothing(const RsExpression *value)
{
	return value->is_constant && !value->constant ? "\"\"" : value->as_text;
}

static RsExpression parse_conditional(RsPrintParser *parser)
{
	RsExpression condition = parse_binary(parser, 0), yes, no;
	const char *code;

	if (!take(parser, "?"))
		return condition;
	code = rs_require_code(parser, condition.as_number);
	yes = rs_parse_expression(parser);
	expect(parser, ":");
	no = rs_parse_expression(parser);
	if (condition.is_constant)
		return condition.constant ? yes : no;
	return operation(parser, choose(parser, code, yes.as_number, no.as_number),
			 choose(parser, code, text_or_nothing(&yes), text_or_nothing(&no)));
}

RsExpression rs_parse_expression(RsPrintParser *parser)
{
	return descend(parser, parse_conditional);
}
/* NOLINTEND(misc-no-recursion) */
