// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/ftrace/event_format.h"

#include <string.h>

#include "base/limits.h"
#include "base/tep_lock.h"
#include "base/text.h"

#define MAX_FIELDS 1024
#define MAX_WORDS 16
#define IDENTIFIER "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789"

typedef struct {
	RsFieldLine line;
	char type[128];
	RsFieldStorage storage; /* as declared: INLINE, DATA_LOC or REL_LOC */
	bool is_array, is_signed;
} Field;

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t");
}

static bool take_number(const char **text, const char *label, unsigned int *number)
{
	const char *digits = rs_after_prefix(skip_blanks(*text), label);
	guint64 value;
	char *end;

	if (!digits || !g_ascii_isdigit(*(digits = skip_blanks(digits))))
		return false;
	value = g_ascii_strtoull(digits, &end, 10);
	*number = (unsigned int)value;
	*text = end + (*end == ';');
	return value <= RS_MAX_PAGE_SIZE && strchr(";\r\n", *end);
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
	start = skip_blanks(start);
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
static bool add_word(Field *field, const char *word, size_t length)
{
	char *name = field->line.name;

	if (length >= sizeof(field->line.name) || g_ascii_isdigit(*word))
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
	g_strlcpy(name, word, length + 1);
	return true;
}

static bool parse_declaration(const char *at, const char *end, Field *field)
{
	for (int words = 0; at && at < end;) {
		size_t length = strspn(at, IDENTIFIER);

		if (rs_after_prefix(at, "__attribute__")) {
			at = skip_brackets(skip_blanks(at + length), end);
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

static bool parse_field(const char *line, Field *field)
{
	const char *start = rs_after_prefix(skip_blanks(line), "field");
	unsigned int is_signed = 0;
	const char *end;

	*field = (Field){ .storage = RS_FIELD_INLINE };
	/* Some 2.6 kernels write "field special:". */
	if (!start || *(start += strcspn(start, ":\n")) != ':')
		return false;
	end = start + strcspn(start, ";\n");
	if (*end++ != ';' || !parse_declaration(start + 1, end - 1, field) ||
	    !take_number(&end, "offset:", &field->line.offset) ||
	    !take_number(&end, "size:", &field->line.size))
		return false;
	field->is_signed = take_number(&end, "signed:", &is_signed) && is_signed;
	return true;
}

static bool next_field(const char **text, Field *field)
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
	Field field;

	while (next_field(&text, &field)) {
		if (g_str_equal(field.line.name, name)) {
			*line = field.line;
			return true;
		}
	}
	return false;
}

static RsFieldStorage storage_of(const Field *field)
{
	unsigned int size = field->line.size;

	if (field->line.offset + size > UINT16_MAX)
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
static uint8_t item_size_of(const Field *field, unsigned int long_size)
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
	Field field;

	while (fields->len < MAX_FIELDS && next_field(&text, &field)) {
		RsNamedField named = { .field = { (uint16_t)field.line.offset,
						  (uint16_t)field.line.size, storage_of(&field),
						  source->big_endian != RS_HOST_IS_BIG },
				       .is_signed = field.is_signed };

		named.is_text = field.is_array || named.field.storage != RS_FIELD_INLINE;
		named.item_size = named.is_text ? item_size_of(&field, source->long_size) : 0;
		g_strlcpy(named.name, field.line.name, sizeof(named.name));
		if (rs_field_exists(&named.field))
			g_array_append_val(fields, named);
	}
	return fields;
}

static void append_field(GString *out, const Field *field)
{
	if (field->storage == RS_FIELD_INLINE)
		g_string_append_printf(out, "\tfield:%s%s%s", field->type, field->line.name,
				       field->is_array ? "[]" : "");
	else
		g_string_append_printf(out, "\tfield:%s %s[] %s",
				       field->storage == RS_FIELD_DATA_LOC ? "__data_loc" :
									     "__rel_loc",
				       field->type, field->line.name);
	g_string_append_printf(out, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", field->line.offset,
			       field->line.size, field->is_signed);
}

struct tep_event *rs_format_parse(struct tep_handle *tep, const char *system, const char *text)
{
	g_autoptr(GString) checked = g_string_new(NULL);
	g_autoptr(GString) own_fields = g_string_new(NULL);
	g_autofree char *name = NULL;
	struct tep_event *event = NULL;
	enum tep_errno status;
	unsigned int id;
	Field field;

	if (!rs_format_identify(text, &name, &id))
		return NULL;
	g_string_printf(checked, "name: %s%s\nID: %u\nformat:\n", g_ascii_isalpha(*name) ? "" : "_",
			g_strcanon(name, IDENTIFIER, '_'), id);
	for (int i = 0; i < MAX_FIELDS && next_field(&text, &field); i++)
		append_field(g_str_has_prefix(field.line.name, "common_") ? checked : own_fields,
			     &field);
	g_string_append_printf(checked, "\n%s\nprint fmt: \"\"\n", own_fields->str);

	rs_tep_lock();
	status = tep_parse_format(tep, &event, checked->str, checked->len, system);
	rs_tep_unlock();
	return status ? NULL : event;
}
