// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/events/filter.h"

#include <fnmatch.h>
#include <regex.h>

#include "base/fail.h"
#include "tracepoint/expression.h"
#include "tracepoint/fields.h"

#define MOST_NODES 2000

/* The `number` of a name is its index in `fields`, or one of these. */
#define COMM UINT64_MAX
#define CPU (UINT64_MAX - 1)

typedef struct {
	const char *name;
	bool wants_text, is_found, is_usable;
} Field;

struct RsEventFilter {
	RsExprParser parser; /* first, so that check_node() can get from it to the filter */
	const RsExpr *root;
	GArray *fields;
	GPtrArray *patterns; /* regex_t; the `number` of a match is an index here */
};

static void free_pattern(void *pattern)
{
	regfree(pattern);
	g_free(pattern);
}

static bool is_field(const RsExpr *node)
{
	return node->op == RS_OP_NAME && node->number < CPU;
}

static bool is_comm(const RsExpr *node)
{
	return node->op == RS_OP_NAME && node->number == COMM;
}

static void require_number(RsScanner *scanner, const RsExpr *node)
{
	if (node && (node->op == RS_OP_STRING || is_comm(node)))
		rs_scanner_fail(scanner, "text can only follow a field and one of == != =~ !~ ~");
}

static void prepare_text_test(RsEventFilter *filter, RsExpr *test)
{
	RsScanner *scanner = &filter->parser.scanner;
	regex_t *pattern;

	if (is_field(test->left))
		g_array_index(filter->fields, Field, test->left->number).wants_text = true;
	else if (!is_comm(test->left))
		rs_scanner_fail(scanner, "only a field or COMM can be compared with text");
	if (test->op != RS_OP_MATCHES && test->op != RS_OP_MISMATCHES)
		return;
	pattern = g_new(regex_t, 1);
	if (regcomp(pattern, test->right->text, REG_ICASE | REG_NOSUB)) {
		g_free(pattern);
		rs_scanner_fail(scanner, "the regular expression is malformed");
		return;
	}
	test->number = filter->patterns->len;
	g_ptr_array_add(filter->patterns, pattern);
}

static uint64_t add_name(RsEventFilter *filter, const char *name)
{
	if (g_str_equal(name, "COMM") || g_str_equal(name, "CPU"))
		return g_str_equal(name, "CPU") ? CPU : COMM;
	g_array_append_vals(filter->fields, &(Field){ .name = name }, 1);
	return filter->fields->len - 1;
}

static void check_node(RsExprParser *parser, RsExpr *node)
{
	RsEventFilter *filter = (RsEventFilter *)parser;
	bool needs_text = node->op >= RS_OP_MATCHES && node->op <= RS_OP_GLOB;

	if (parser->nodes->len > MOST_NODES)
		rs_scanner_fail(&parser->scanner, "it is too long");
	if (node->op == RS_OP_NAME) {
		node->number = add_name(filter, node->text);
	} else if ((needs_text || node->op == RS_OP_EQUAL || node->op == RS_OP_UNEQUAL) &&
		   node->right->op == RS_OP_STRING) {
		prepare_text_test(filter, node);
	} else if (needs_text) {
		rs_scanner_fail(&parser->scanner, "a pattern needs quotes");
	} else {
		require_number(&parser->scanner, node->left);
		require_number(&parser->scanner, node->right);
	}
}

/* NOLINTBEGIN(misc-no-recursion): MOST_NODES bounds it. */
/* False if the fields that a type lacks make the node false or unknown in every record. */
static bool can_hold(const RsExpr *node, const RsNamedField *bound)
{
	if (is_field(node))
		return rs_field_exists(&bound[node->number].field);
	if (!node->right)
		return true;
	if (node->op == RS_OP_OR)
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

/* A number is read as the name of the kernel function that holds it. NULL if there is no text. */
static const char *text_of(const RsExpr *node, const RsNamedField *bound, const RsRecord *record)
{
	RsCell cell;
	uint64_t start;

	if (node->number == COMM)
		return rs_record_comm(record);
	if (!rs_field_exists(&bound[node->number].field))
		return NULL;
	cell = rs_record_value(record, &bound[node->number]);
	if (!cell.known || cell.type == RS_COLUMN_TEXT)
		return cell.known ? cell.text : NULL;
	return rs_kernel_find_symbol(record->context->symbols->kernels[record->source->index],
				     (uint64_t)cell.number, &start);
}

static bool test_text(const RsEventFilter *filter, const RsExpr *test, const char *text)
{
	if (!text)
		return false;
	if (test->op == RS_OP_MATCHES || test->op == RS_OP_MISMATCHES)
		return !regexec(filter->patterns->pdata[test->number], text, 0, NULL, 0) ==
		       (test->op == RS_OP_MATCHES);
	if (test->op == RS_OP_GLOB)
		return !fnmatch(test->right->text, text, 0);
	return !strcmp(text, test->right->text) == (test->op == RS_OP_EQUAL);
}

static Value read_field(const RsNamedField *named, const RsRecord *record)
{
	RsCell cell = { .known = false };

	if (rs_field_exists(&named->field))
		cell = rs_record_value(record, named);
	return (Value){ (uint64_t)cell.number, cell.known,
			!named->is_signed && named->field.size == 8 };
}

static Value evaluate(const RsEventFilter *filter, const RsExpr *node, const RsNamedField *bound,
		      const RsRecord *record)
{
	RsOp op = node->op;
	bool is_unsigned;
	Value a, b;

	if (op == RS_OP_NUMBER)
		return (Value){ node->number, true, node->number > INT64_MAX };
	if (is_field(node))
		return read_field(&bound[node->number], record);
	if (op == RS_OP_NAME)
		return (Value){ record->event->cpu, record->event->cpu != RS_NO_CPU, false };
	if (op == RS_OP_NOT)
		return truth(!is_true(evaluate(filter, node->left, bound, record)));
	if (node->right->op == RS_OP_STRING)
		return truth(test_text(filter, node, text_of(node->left, bound, record)));
	a = evaluate(filter, node->left, bound, record);
	if (op <= RS_OP_AND && is_true(a) == (op == RS_OP_OR))
		return truth(is_true(a));
	b = evaluate(filter, node->right, bound, record);
	if (op <= RS_OP_AND)
		return truth(is_true(b));
	if (!a.known || !b.known || (!b.bits && (op == RS_OP_DIVIDE || op == RS_OP_REMAINDER)))
		return (Value){ .known = false };
	is_unsigned = a.is_unsigned || b.is_unsigned;
	return (Value){ rs_expr_calculate(op, a.bits, b.bits, is_unsigned), true,
			op >= RS_OP_BIT_OR && is_unsigned };
}
/* NOLINTEND(misc-no-recursion) */

RsEventFilter *rs_event_filter_new(const char *text, GError **error)
{
	RsEventFilter *filter = g_new(RsEventFilter, 1);
	RsScanner *scanner = &filter->parser.scanner;

	filter->fields = g_array_new(FALSE, FALSE, sizeof(Field));
	filter->patterns = g_ptr_array_new_with_free_func(free_pattern);
	rs_expr_parser_init(&filter->parser, text, 0);
	filter->parser.check_filter = check_node;
	filter->root = rs_expr_parse(&filter->parser);
	if (*scanner->at)
		rs_scanner_fail(scanner, "an operator such as == or && is missing");
	require_number(scanner, filter->root);
	if (!scanner->problem)
		return filter;
	if (*scanner->problem_at)
		rs_set_error(error, RS_ERROR_USAGE, "--filter: %s, before '%s'", scanner->problem,
			     scanner->problem_at);
	else
		rs_set_error(error, RS_ERROR_USAGE, "--filter: %s, at the end of '%s'",
			     scanner->problem, text);
	rs_event_filter_free(filter);
	return NULL;
}

void rs_event_filter_free(RsEventFilter *filter)
{
	if (!filter)
		return;
	g_array_unref(filter->fields);
	g_ptr_array_unref(filter->patterns);
	rs_expr_parser_clear(&filter->parser);
	g_free(filter);
}

RsNamedField *rs_event_filter_bind(RsEventFilter *filter, const GArray *fields)
{
	RsNamedField *bound = g_new0(RsNamedField, filter->fields->len + 1);

	for (unsigned int i = 0; i < filter->fields->len; i++) {
		Field *field = &g_array_index(filter->fields, Field, i);
		const RsNamedField *named = rs_find_named_field(fields, field->name);

		field->is_found |= named != NULL;
		if (named && (field->wants_text || !named->is_text)) {
			field->is_usable = true;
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
		const Field *field = &g_array_index(filter->fields, Field, i);

		if (!field->is_found)
			return rs_fail(error, RS_ERROR_USAGE,
				       "--filter: no selected event has a field '%s'; text needs "
				       "quotes, and -f jsonl shows the fields",
				       field->name);
		if (!field->is_usable)
			return rs_fail(
				error, RS_ERROR_USAGE,
				"--filter: the field '%s' is no number; compare it with text "
				"in quotes",
				field->name);
	}
	return true;
}

bool rs_event_filter_passes(const RsEventFilter *filter, const RsNamedField *bound,
			    const RsRecord *record)
{
	return is_true(evaluate(filter, filter->root, bound, record));
}
