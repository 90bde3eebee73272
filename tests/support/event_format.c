// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/event_format.h"

#include <string.h>

#define RUBBISH 0x5a

typedef struct {
	char name[32];
	size_t offset, size, item_size;
	bool is_data_loc;
} Field;

static size_t size_of_type(const char *declaration, const Layout *layout)
{
	if (strstr(declaration, "__data_loc "))
		return 4;
	if (strstr(declaration, "long long "))
		return 8;
	if (strstr(declaration, "long "))
		return layout->long_size;
	if (strstr(declaration, "short "))
		return 2;
	return strstr(declaration, "char ") ? 1 : 4;
}

static void add_field(EventFormat *format, const Layout *layout, const char *declaration)
{
	const char *name = strrchr(declaration, ' ') + 1, *bracket = strchrnul(name, '[');
	Field field = { .item_size = size_of_type(declaration, layout),
			.is_data_loc = g_str_has_prefix(declaration, "__data_loc") };

	g_strlcpy(field.name, name, bracket - name + 1);
	field.offset = round_up(format->size, field.item_size);
	field.size = field.item_size * (*bracket ? g_ascii_strtoull(bracket + 1, NULL, 10) : 1);
	format->size = field.offset + field.size;
	if (g_str_equal(field.name, "gap"))
		return;
	g_array_append_val(format->fields, field);
	g_string_append_printf(format->text, "\tfield:%s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n",
			       declaration, field.offset, field.size,
			       !strstr(declaration, "unsigned") && !strstr(declaration, "char"));
}

EventFormat *event_format_new(const Layout *layout, const char *system, const char *name,
			      unsigned int id, const char *declarations, const char *print_format)
{
	g_auto(GStrv) list = g_strsplit(declarations, ";", 0);
	EventFormat *format = g_new(EventFormat, 1);
	bool in_header = true;

	*format = (EventFormat){ .system = g_strdup(system),
				 .name = g_strdup(name),
				 .id = id,
				 .text = g_string_new(NULL),
				 .fields = g_array_new(FALSE, FALSE, sizeof(Field)) };
	g_string_printf(format->text, "name: %s\nID: %u\nformat:\n", name, id);
	for (char **declaration = list; *declaration; declaration++) {
		if (in_header && !strstr(*declaration, "common_")) {
			g_string_append_c(format->text, '\n');
			in_header = false;
		}
		add_field(format, layout, g_strstrip(*declaration));
	}
	g_string_append_printf(format->text, "\nprint fmt: %s\n", print_format);
	return format;
}

void event_format_free(EventFormat *format)
{
	g_free(format->system);
	g_free(format->name);
	g_string_free(format->text, TRUE);
	g_array_unref(format->fields);
	g_free(format);
}

Bytes event_format_blank(const EventFormat *format, const Layout *layout)
{
	Bytes record = bytes_new(layout->big_endian);

	put_fill(&record, RUBBISH, format->size);
	return record;
}

static void fill_field(const Field *field, Bytes *record, const Value *value)
{
	if (field->is_data_loc) {
		store_number(record, field->offset, 4,
			     (strlen(value->text) + 1) << 16 | record->array->len);
		put_string(record, value->text);
	} else if (value->text) {
		g_strlcpy((char *)record->array->data + field->offset, value->text, field->size);
	} else if (value->longs) {
		size_t end = field->offset + value->number * field->item_size;

		put_fill(record, RUBBISH, end - MIN(end, record->array->len));
		for (size_t i = 0; i < value->number; i++)
			store_number(record, field->offset + i * field->item_size, field->item_size,
				     value->longs[i]);
	} else {
		store_number(record, field->offset, field->size, value->number);
	}
}

void event_format_fill(const EventFormat *format, Bytes *record, const Value *values)
{
	for (const Value *value = values; value->field; value++) {
		for (unsigned int i = 0; i < format->fields->len; i++) {
			const Field *field = &g_array_index(format->fields, Field, i);

			if (g_str_equal(field->name, value->field))
				fill_field(field, record, value);
		}
	}
}
