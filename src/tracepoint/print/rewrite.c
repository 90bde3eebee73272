// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracepoint/print/rewrite.h"

#include "tracepoint/print/printf_spec.h"
#include "tracepoint/print/translate.h"

#define PRINT_LABEL "\nprint fmt:"
#define LONGEST_PRINT_FORMAT (128 << 10)

static bool is_common(const RsNamedField *named)
{
	return g_str_has_prefix(named->name, "common_");
}

/* libtraceevent's tokenizer replaces words such as VIF_PR_FMT, wherever they stand. */
static bool can_declare(const RsNamedField *named)
{
	return !strstr(named->name, "_PR_") && !g_str_equal(named->name, "common_type") &&
	       !(is_common(named) && named->is_text);
}

/* The declared length of an array gives its item size, even if the item type is unknown. */
static void correct_item_size(RsNamedField *named, const char *format)
{
	g_autofree char *start = g_strdup_printf(" %s[", named->name);
	const char *found = strstr(format, start);
	char *end = NULL;
	uint64_t count = found ? g_ascii_strtoull(found + strlen(start), &end, 10) : 0;

	if (count && *end == ']' && named->field.size % count == 0 &&
	    named->field.size / count <= 8)
		named->item_size = (uint8_t)(named->field.size / count);
}

GArray *rs_list_printable_fields(const RsSource *source, const RsEventType *type)
{
	g_autoptr(GArray) all = source->list_fields(source, type);
	GArray *fields = g_array_new(FALSE, FALSE, sizeof(RsNamedField));

	for (unsigned int i = 0; i < all->len; i++) {
		RsNamedField *named = &g_array_index(all, RsNamedField, i);

		if (!can_declare(named) || rs_find_named_field(fields, named->name))
			continue;
		if (named->item_size && named->field.storage == RS_FIELD_INLINE)
			correct_item_size(named, type->format);
		g_array_append_val(fields, *named);
	}
	return fields;
}

static void declare(GString *out, const RsNamedField *named)
{
	const RsField *field = &named->field;

	g_string_append(out, "\tfield:");
	if (rs_field_is_dynamic(field))
		g_string_append_printf(out, "__%s_loc char[] %s",
				       field->storage == RS_FIELD_DATA_LOC ? "data" : "rel",
				       named->name);
	else if (named->is_text)
		g_string_append_printf(out, "%s %s[%u]", named->item_size > 1 ? "int" : "char",
				       named->name, rs_count_items(named));
	else
		g_string_append_printf(out, "int %s", named->name);
	g_string_append_printf(out, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", field->offset,
			       field->size, named->is_signed);
}

static void declare_all(GString *out, const GArray *fields, bool common)
{
	for (unsigned int i = 0; i < fields->len; i++)
		if (is_common(&g_array_index(fields, RsNamedField, i)) == common)
			declare(out, &g_array_index(fields, RsNamedField, i));
	g_string_append_c(out, '\n');
}

/* NULL if the conversion cannot print this value. */
static const char *code_for(const RsConversion *conversion, const RsPrintCode *value)
{
	bool is_dynamic = value->field && rs_field_is_dynamic(&value->field->field);

	if (conversion->letter == 's')
		return value->as_text;
	if (conversion->extension == 'h')
		return is_dynamic ? value->as_array : NULL;
	/* Addresses and UUIDs, whose sizes libtraceevent checks. */
	if (conversion->extension && strchr("MmIiU", conversion->extension))
		return is_dynamic ? NULL : value->as_array;
	return value->as_number;
}

/* Returns what follows the conversion that starts at `start`. */
static const char *rewrite_conversion(RsTranslator *t, const char *start, GString *text,
				      GString *arguments)
{
	RsConversion conversion;
	const char *end = rs_conversion_parse(start, t->parser.long_size, &conversion), *code;
	RsPrintCode value;

	/* On these libtraceevent would lose its place among the arguments. */
	if (!end || strpbrk(conversion.flags, "+ ") ||
	    (conversion.takes_width && conversion.takes_precision))
		return rs_require_code(t, NULL);
	/* With a negative amount, libtraceevent calls printf with an argument too few. */
	if (conversion.takes_width || conversion.takes_precision)
		g_string_append_printf(arguments, ", rs_at_most(%s, %d)",
				       rs_require_code(t, rs_translate_argument(t).as_number),
				       conversion.letter == 's' && conversion.takes_precision ?
					       UINT16_MAX :
					       RS_WIDEST_CONVERSION);
	value = rs_translate_argument(t);
	code = rs_require_code(t, code_for(&conversion, &value));
	g_string_append_len(text, start, end - start);
	/* Before 1.7.3 it has no %c. */
	if (conversion.letter == 'c')
		text->str[text->len - 1] = 's';
	g_string_append_printf(arguments, conversion.letter == 'c' ? ", rs_letter(%s)" : ", %s",
			       code);
	return end;
}

static bool rewrite_print_format(GString *out, const char *original, const GArray *fields,
				 unsigned int long_size)
{
	RsTranslator t = { .fields = fields };
	RsScanner *scanner = &t.parser.scanner;
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GString) arguments = g_string_new(NULL);
	bool is_understood;
	const char *at;

	rs_expr_parser_init(&t.parser, original, long_size);
	at = rs_require_code(&t, rs_scanner_string(scanner));
	while (*at && !scanner->problem) {
		int length = *at == '\\' || *at == '%' ? 2 : 1;

		if (*at == '%' && at[1] != '%') {
			at = rewrite_conversion(&t, at, text, arguments);
		} else {
			g_string_append_len(text, at, length);
			at += length;
		}
	}
	/* As in C, arguments that are left over do no harm. */
	is_understood = !scanner->problem && (!*scanner->at || *scanner->at == ',');
	if (is_understood)
		g_string_append_printf(out, "\"%s\"%s", text->str,
				       arguments->len ? arguments->str : ", 0");
	rs_expr_parser_clear(&t.parser);
	return is_understood;
}

const char *rs_find_print_format(const RsEventType *type)
{
	const char *print = strstr(type->format, PRINT_LABEL);

	return print && strlen(print) <= LONGEST_PRINT_FORMAT ? print + strlen(PRINT_LABEL) : NULL;
}

char *rs_rewrite_format(const RsSource *source, const RsEventType *type, const GArray *fields,
			uint16_t id, bool *is_understood)
{
	const char *print = rs_find_print_format(type);
	g_autofree char *name =
		g_strcanon(g_strdup(type->name), G_CSET_a_2_z G_CSET_DIGITS "_", '_');
	GString *out = g_string_new(NULL);

	g_string_printf(out,
			"name: %s%s\nID: %u\nformat:\n"
			"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n",
			g_ascii_isalpha(*name) ? "" : "_", name, id);
	declare_all(out, fields, true);
	declare_all(out, fields, false);
	g_string_append(out, "print fmt: ");
	*is_understood = print && rewrite_print_format(out, print, fields, source->long_size);
	g_string_append(out, *is_understood ? "\n" : "\"%d\", rs_refuse(0)\n");
	return g_string_free(out, FALSE);
}
