// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/ftrace/event_format.h"

#include <string.h>

#include "base/limits.h"
#include "base/scan.h"
#include "base/text.h"

#define MAX_FIELDS 1024
#define MAX_WORDS 16
#define IDENTIFIER "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789"

static bool take_number(const char **text, const char *label, unsigned int *number)
{
	uint64_t value = 0;
	const char *end =
		rs_scan_decimal(rs_scan_blanks(rs_scan_text(rs_scan_blanks(*text), label)), &value);

	if (!end || value > RS_MAX_PAGE_SIZE || !strchr(";\r\n", *end))
		return false;
	*number = (unsigned int)value;
	*text = end + (*end == ';');
	return true;
}

bool rs_format_identify(const char *text, char **name, unsigned int *id)
{
	const char *start = rs_after_prefix(text, "name:");
	const char *rest = start ? strchr(start, '\n') : NULL;

	if (!rest)
		return false;
	rest++;
	if (!take_number(&rest, "ID:", id) || *id > RS_MAX_EVENT_ID)
		return false;
	start = rs_scan_blanks(start);
	*name = g_strndup(start, strcspn(start, "\r\n"));
	return true;
}

/* Steps over a bracketed part, which may hold any expression. NULL if it is never closed. */
static const char *skip_brackets(const char *at, const char *end)
{
	for (int depth = 0; at < end; at++) {
		depth += (*at == '[' || *at == '(') - (*at == ']' || *at == ')');
		if (!depth)
			return at + 1;
	}
	return NULL;
}

/* The last word is the name, so each word pushes the one before it into the type. */
static bool add_word(RsFieldLine *field, const char *word, size_t length)
{
	char *name = field->name;

	if (length >= sizeof(field->name) || g_ascii_isdigit(*word))
		return false;
	if (g_str_equal(name, "__data_loc")) {
		field->storage = RS_FIELD_DATA_LOC;
	} else if (g_str_equal(name, "__rel_loc")) {
		field->storage = RS_FIELD_REL_LOC;
	} else if (*name) {
		g_strlcat(field->type, name, sizeof(field->type));
		if (g_strlcat(field->type, " ", sizeof(field->type)) >= sizeof(field->type))
			return false;
	}
	/* g_strlcpy() would measure all the rest of the format. */
	memcpy(name, word, length);
	name[length] = '\0';
	return true;
}

static bool parse_declaration(const char *at, const char *end, RsFieldLine *field)
{
	for (int words = 0; at && at < end;) {
		size_t length = strspn(at, IDENTIFIER);

		if (rs_after_prefix(at, "__attribute__")) {
			at = skip_brackets(rs_scan_blanks(at + length), end);
		} else if (length) {
			if (++words > MAX_WORDS || !add_word(field, at, length))
				return false;
			at += length;
		} else if (*at == '[') {
			field->is_array = true;
			at = skip_brackets(at, end);
		} else if (*at == ' ' || *at == '*') {
			at++;
		} else {
			return false;
		}
	}
	return at && *field->type;
}

static bool parse_field(const char *line, RsFieldLine *field)
{
	const char *start = rs_after_prefix(rs_scan_blanks(line), "field");
	unsigned int is_signed = 0;
	const char *end;

	*field = (RsFieldLine){ .storage = RS_FIELD_INLINE };
	/* Some 2.6 kernels write "field special:". */
	if (!start || *(start += strcspn(start, ":\n")) != ':')
		return false;
	end = start + strcspn(start, ";\n");
	if (*end++ != ';' || !parse_declaration(start + 1, end - 1, field) ||
	    !take_number(&end, "offset:", &field->offset) ||
	    !take_number(&end, "size:", &field->size))
		return false;
	field->is_signed = take_number(&end, "signed:", &is_signed) && is_signed;
	return true;
}

static bool next_field(const char **text, RsFieldLine *field)
{
	while (**text && !rs_after_prefix(*text, "print fmt:")) {
		const char *line = *text, *end = strchrnul(line, '\n');

		*text = *end ? end + 1 : end;
		if (parse_field(line, field))
			return true;
	}
	return false;
}

bool rs_format_find_line(const char *text, const char *name, RsFieldLine *line)
{
	while (next_field(&text, line))
		if (g_str_equal(line->name, name))
			return true;
	return false;
}

static RsFieldStorage storage_of(const RsFieldLine *field)
{
	unsigned int size = field->size;

	if (field->offset + size > UINT16_MAX)
		return RS_FIELD_ABSENT;
	if (!size)
		return RS_FIELD_REST;
	if (field->storage == RS_FIELD_INLINE)
		return field->is_array || size == 1 || size == 2 || size == 4 || size == 8 ?
			       RS_FIELD_INLINE :
			       RS_FIELD_ABSENT;
	return size == 2 || size == 4 ? field->storage : RS_FIELD_ABSENT;
}

/* 0 for a string. An array of an unknown type counts as bytes. */
static uint8_t item_size_of(const RsFieldLine *field, unsigned int long_size)
{
	const char *type = field->type;

	if (g_str_equal(type, "char ") || g_str_equal(type, "const char "))
		return 0;
	if (strstr(type, "64") || strstr(type, "long long"))
		return 8;
	if (strstr(type, "long") || strstr(type, "void"))
		return (uint8_t)long_size;
	if (strstr(type, "16") || strstr(type, "short"))
		return 2;
	return strstr(type, "32") || g_str_has_suffix(type, "int ") ? 4 : 1;
}

GArray *rs_format_list_fields(const RsSource *source, const RsEventType *type)
{
	GArray *fields = g_array_new(FALSE, FALSE, sizeof(RsNamedField));
	const char *text = type->format;
	RsFieldLine field;

	while (fields->len < MAX_FIELDS && next_field(&text, &field)) {
		RsNamedField named = { .field = { (uint16_t)field.offset, (uint16_t)field.size,
						  storage_of(&field),
						  source->big_endian != RS_HOST_IS_BIG },
				       .is_signed = field.is_signed };

		named.is_text = field.is_array || named.field.storage != RS_FIELD_INLINE;
		named.item_size = named.is_text ? item_size_of(&field, source->long_size) : 0;
		g_strlcpy(named.name, field.name, sizeof(named.name));
		if (rs_field_exists(&named.field))
			g_array_append_val(fields, named);
	}
	return fields;
}
