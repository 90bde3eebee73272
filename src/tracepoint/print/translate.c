// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracepoint/print/translate.h"

#include <inttypes.h>

#include "base/text.h"
#include "tracepoint/print/guards.h"

/* This bounds the size of the code, and the recursion in libtraceevent. */
#define MAX_OPERATIONS 400

#define CODE(t, ...) rs_scanner_printf(&(t)->parser.scanner, __VA_ARGS__)

/* NOLINTBEGIN(misc-no-recursion): the parser bounds the height of the tree. */
static RsPrintCode translate(RsTranslator *t, const RsExpr *node);

static RsPrintCode fail(RsTranslator *t)
{
	rs_scanner_fail(&t->parser.scanner, "it cannot be printed safely");
	return (RsPrintCode){ 0 };
}

const char *rs_require_code(RsTranslator *t, const char *code)
{
	if (!code)
		fail(t);
	return code ? code : "";
}

static RsPrintCode constant(RsTranslator *t, uint64_t value)
{
	return (RsPrintCode){ .as_number = CODE(t, "%" PRIu64, value),
			      .constant = value,
			      .is_constant = true };
}

static RsPrintCode operation(RsTranslator *t, const char *as_number, const char *as_text)
{
	if (++t->operations > MAX_OPERATIONS)
		return fail(t);
	return (RsPrintCode){ .as_number = as_number, .as_text = as_text };
}

static const char *number(RsTranslator *t, const RsExpr *node)
{
	return rs_require_code(t, translate(t, node).as_number);
}

static RsPrintCode combine(RsTranslator *t, RsPrintCode left, RsOp op, const char *token,
			   RsPrintCode right)
{
	const char *a = rs_require_code(t, left.as_number);
	const char *b = rs_require_code(t, right.as_number);
	bool divides = op == RS_OP_DIVIDE || op == RS_OP_REMAINDER;

	/* libtraceevent too calculates in 64 bits without a sign. */
	if (left.is_constant && right.is_constant && (right.constant || !divides))
		return constant(t, rs_expr_calculate(op, left.constant, right.constant, true));
	if (op == RS_OP_BIT_XOR) /* libtraceevent parses it, but the result is always 0 */
		return fail(t);
	if (divides)
		return operation(
			t,
			CODE(t, "rs_%s(%s, %s)", op == RS_OP_DIVIDE ? "divide" : "remainder", a, b),
			NULL);
	/* Without the cast, libtraceevent regroups the right side in spite of its parentheses. */
	return operation(t, CODE(t, "(%s %s (u64)%s)", a, token, b), NULL);
}

static const char *name_of(const RsExpr *node)
{
	return node->op == RS_OP_NAME ? node->text : "";
}

static const RsNamedField *use_field(RsTranslator *t, const char *name)
{
	const RsNamedField *named = rs_find_named_field(t->fields, name);

	t->uses_several |= t->used && t->used != named;
	t->used = named;
	return named;
}

static RsPrintCode translate_member(RsTranslator *t, const RsExpr *node)
{
	const RsNamedField *named = use_field(t, node->text);
	const char *code;

	if (!g_str_equal(name_of(node->left), "REC") || !named ||
	    rs_field_is_dynamic(&named->field))
		return fail(t);
	code = CODE(t, "REC->%s", named->name);
	if (named->is_text)
		return (RsPrintCode){ .as_text = code,
				      .as_array = named->field.size ? code : NULL,
				      .field = named };
	return (RsPrintCode){ .as_number = code,
			      .as_text = CODE(t, "rs_string_at(%s)", code),
			      .field = named,
			      .number = rs_is_size_of_number(named->field.size) ? named->field :
										  (RsField){ 0 },
			      .is_signed = named->is_signed };
}

/* Absent unless the array's items are numbers, and the index is a constant inside it. */
static RsField fixed_item(const RsNamedField *array, const RsPrintCode *index)
{
	const RsField *all = &array->field;

	if (!index->is_constant || index->constant >= rs_count_items(array) ||
	    !rs_is_size_of_number(array->item_size) || all->size % array->item_size ||
	    all->offset + all->size > UINT16_MAX)
		return (RsField){ 0 };
	return (RsField){ (uint16_t)(all->offset + index->constant * array->item_size),
			  array->item_size, RS_FIELD_INLINE, all->swap };
}

static RsPrintCode translate_index(RsTranslator *t, const RsExpr *node)
{
	RsPrintCode array = translate(t, node->left), index, item;

	if (!array.as_array || rs_field_is_dynamic(&array.field->field) ||
	    !rs_count_items(array.field))
		return fail(t);
	index = translate(t, node->right);
	item = operation(t,
			 CODE(t, "(%s[rs_at_most(%s, %u)])", array.as_array,
			      rs_require_code(t, index.as_number), rs_count_items(array.field) - 1),
			 NULL);
	item.number = fixed_item(array.field, &index);
	item.is_signed = array.field->is_signed;
	return item;
}

/* `what` is the end of the name of one of the __get_ macros. */
static RsPrintCode translate_dynamic(RsTranslator *t, const char *what, const RsExpr *field)
{
	const RsNamedField *named = use_field(t, name_of(field));
	const char *code;

	if (!named || !rs_field_is_dynamic(&named->field))
		return fail(t);
	code = CODE(t, "__get_%s(%s)", what, named->name);
	if (g_str_equal(what, "str"))
		return (RsPrintCode){ .as_text = code, .string = named };
	if (g_str_equal(what, "dynamic_array_len"))
		return (RsPrintCode){ .as_number = code };
	if (g_str_equal(what, "dynamic_array"))
		return (RsPrintCode){ .as_array = code,
				      .as_text = CODE(t, "__get_str(%s)", named->name),
				      .field = named };
	if (!g_str_equal(what, "bitmask") && !g_str_equal(what, "cpumask"))
		return fail(t);
	/* libtraceevent miscounts the room for a mask of less than a word. */
	return operation(t, NULL,
			 CODE(t, "(rs_at_most(4, __get_dynamic_array_len(%s)) ? %s : \"\")",
			      named->name, code));
}

/* The entries of __print_flags and __print_symbolic, less those that can never match. */
static const char *translate_names(RsTranslator *t, const RsExpr *entry)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (; entry; entry = entry->next) {
		const RsExpr *key = entry->left;
		RsPrintCode value, name;

		if (entry->op != RS_OP_LIST || (key && (!key->next || key->next->next)))
			return rs_require_code(t, NULL);
		if (!key)
			continue;
		value = translate(t, key);
		name = translate(t, key->next);
		/* libtraceevent knows these, which old kernels leave as names. */
		if (g_str_has_suffix(name_of(key), "_SOFTIRQ") ||
		    g_str_has_suffix(name_of(key), "RESTART"))
			value.as_number = key->text;
		else if (!value.is_constant)
			continue;
		if (name.is_literal_text)
			g_string_append_printf(names, ", { %s, %s }", value.as_number,
					       name.as_text);
	}
	return CODE(t, "%s", names->len ? names->str : ", { -1, \"\" }");
}

static bool is_item_size(const RsPrintCode *size)
{
	return size->is_constant && rs_is_size_of_number(size->constant);
}

/* The arguments are an array, a count, and perhaps the size of an item. */
static const char *translate_items(RsTranslator *t, const RsExpr *first, bool must_be_dynamic)
{
	const RsExpr *sized = first->next->next;
	RsPrintCode array = translate(t, first);
	RsPrintCode size = sized ? translate(t, sized) : constant(t, 1);
	const char *room;

	if (!array.as_array || (must_be_dynamic && !rs_field_is_dynamic(&array.field->field)) ||
	    !is_item_size(&size))
		return rs_require_code(t, NULL);
	room = rs_field_is_dynamic(&array.field->field) ?
		       CODE(t, "__get_dynamic_array_len(%s)", array.field->name) :
		       CODE(t, "%u", array.field->field.size);
	return CODE(t, "%s, rs_at_most(%s, rs_divide(%s, %s))%s%s", array.as_array,
		    number(t, first->next), room, size.as_number, sized ? ", " : "",
		    sized ? size.as_number : "");
}

/* The arguments are a dynamic array and the size of an item. */
static RsPrintCode translate_whole_array(RsTranslator *t, const RsExpr *first)
{
	RsPrintCode array = translate_dynamic(t, "dynamic_array", first);
	RsPrintCode size = translate(t, first->next);

	if (!array.field || !is_item_size(&size))
		return fail(t);
	return operation(t, NULL,
			 CODE(t,
			      "__print_array(%s, rs_divide(__get_dynamic_array_len(%s), %s), %s)",
			      array.as_array, array.field->name, size.as_number, size.as_number));
}

static bool is_call(const RsExpr *call, const char *name, unsigned int n_arguments)
{
	for (const RsExpr *argument = call->left; argument; argument = argument->next)
		n_arguments--;
	return !n_arguments && g_str_equal(call->text, name);
}

static RsPrintCode translate_call(RsTranslator *t, const RsExpr *call)
{
	const char *name = call->text, *what = rs_after_prefix(name, "__get_"), *code;
	const RsExpr *first = call->left, *second = first ? first->next : NULL;

	if (!first)
		return fail(t);
	if (what && !second)
		return translate_dynamic(t, what + (rs_after_prefix(what, "rel_") ? 4 : 0), first);
	if (g_str_equal(name, "__print_symbolic"))
		return operation(
			t, NULL,
			CODE(t, "%s(%s%s)", name, number(t, first), translate_names(t, second)));
	if (g_str_equal(name, "__print_flags") && second && second->op == RS_OP_STRING)
		return operation(t, NULL,
				 CODE(t, "%s(%s, \"%s\"%s)", name, number(t, first), second->text,
				      translate_names(t, second->next)));
	if (is_call(call, "__print_array", 3) || is_call(call, "__print_hex", 2) ||
	    is_call(call, "__print_hex_str", 2))
		return operation(t, NULL,
				 CODE(t, "%s(%s)", name, translate_items(t, first, false)));
	if (is_call(call, "__print_dynamic_array", 2))
		return translate_whole_array(t, first);
	if (is_call(call, "scsi_trace_parse_cdb", 3) && g_str_equal(name_of(first), "p"))
		return operation(t, NULL,
				 CODE(t, "%s(0, %s)", name, translate_items(t, second, true)));
	if (is_call(call, "__builtin_expect", 2))
		return translate(t, first);
	if (is_call(call, "sizeof", 1)) {
		const RsNamedField *named = translate(t, first).field;

		return named && named->field.size ? constant(t, named->field.size) : fail(t);
	}
	if (second || !rs_guards_allow_function(name))
		return fail(t);
	code = CODE(t, "%s(%s)", name, number(t, first));
	return operation(t, code, code);
}

static const char *choose(RsTranslator *t, const char *condition, const char *yes, const char *no)
{
	return yes && no ? CODE(t, "(%s ? %s : %s)", condition, yes, no) : NULL;
}

/* Where a string is expected, a null pointer prints as an empty one. */
static const char *text_or_nothing(const RsPrintCode *value)
{
	return value->is_constant && !value->constant ? "\"\"" : value->as_text;
}

static RsPrintCode translate_choice(RsTranslator *t, const RsExpr *node)
{
	RsPrintCode condition = translate(t, node->left);
	RsPrintCode yes = translate(t, node->right), no = translate(t, node->right->next);
	const char *code = rs_require_code(t, condition.as_number);

	if (condition.is_constant)
		return condition.constant ? yes : no;
	return operation(t, choose(t, code, yes.as_number, no.as_number),
			 choose(t, code, text_or_nothing(&yes), text_or_nothing(&no)));
}

static RsPrintCode translate(RsTranslator *t, const RsExpr *node)
{
	if (t->parser.scanner.problem)
		return fail(t);
	switch (node->op) {
	case RS_OP_NUMBER:
		return constant(t, node->number);
	case RS_OP_STRING:
		return (RsPrintCode){ .as_text = CODE(t, "\"%s\"", node->text),
				      .is_literal_text = true };
	case RS_OP_NAME: /* a kernel variable or an enumerator, which libtraceevent too takes for 0
			  */
		return (RsPrintCode){ .as_number = "0" };
	case RS_OP_MEMBER:
		return translate_member(t, node);
	case RS_OP_INDEX:
		return translate_index(t, node);
	case RS_OP_CHOICE:
		return translate_choice(t, node);
	case RS_OP_CALL:
		return translate_call(t, node);
	case RS_OP_LIST:
		return fail(t);
	case RS_OP_NOT:
		return combine(t, constant(t, 0), RS_OP_EQUAL, "==", translate(t, node->left));
	default:
		return combine(t, translate(t, node->left), node->op, node->text,
			       translate(t, node->right));
	}
}
/* NOLINTEND(misc-no-recursion) */

RsPrintCode rs_translate_argument(RsTranslator *t)
{
	t->used = NULL;
	t->uses_several = false;
	rs_scanner_expect(&t->parser.scanner, ",");
	return translate(t, rs_expr_parse(&t->parser));
}
