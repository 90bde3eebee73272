// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/events/field_columns.h"

#include "base/digits.h"
#include "base/json_text.h"

#define OBJECT_NAME "fields"

struct RsEventFields {
	GHashTable
		*places; /* for each type, each field's column, or 0 if it goes into the object */
	GStringChunk *names;
	GString *object;
	unsigned int first, end; /* the range of the columns that were added */
	bool has_object; /* the last of them is the object `fields` */
};

static unsigned int find_column(const GArray *columns, const char *name)
{
	unsigned int index = 0;

	while (index < columns->len &&
	       !g_str_equal(g_array_index(columns, RsColumn, index).name, name))
		index++;
	return index;
}

/* Fields of one name share a column across types, so each cell carries its own type. */
static uint8_t place_field(RsEventFields *fields, GArray *columns, const RsNamedField *named)
{
	/* A name that already starts with the prefix gets it again, so that names stay unique. */
	bool is_taken = find_column(columns, named->name) < fields->first ||
			g_str_equal(named->name, OBJECT_NAME) ||
			g_str_has_prefix(named->name, "field_");
	g_autofree char *name = g_strconcat(is_taken ? "field_" : "", named->name, NULL);
	unsigned int index = find_column(columns, name);

	if (index < columns->len)
		return (uint8_t)index;
	if (columns->len + 1 >= RS_MAX_COLUMNS) {
		fields->has_object = true;
		return 0;
	}
	g_array_append_vals(columns,
			    &(RsColumn){ .name = g_string_chunk_insert(fields->names, name),
					 .type = named->is_text ? RS_COLUMN_TEXT : RS_COLUMN_ID },
			    1);
	return (uint8_t)index;
}

static void place_type(RsEventFields *fields, GArray *columns, const RsSource *source,
		       RsEventType *type)
{
	g_autoptr(GArray) own = rs_list_own_fields(source, type);
	uint8_t *places = g_new(uint8_t, own->len);

	for (unsigned int i = 0; i < own->len; i++)
		places[i] = place_field(fields, columns, &g_array_index(own, RsNamedField, i));
	g_hash_table_insert(fields->places, type, places);
}

RsEventFields *rs_event_fields_new(const RsCapture *capture, const RsEventChoice *choice,
				   bool spread, GArray *columns)
{
	RsEventFields *fields = g_new(RsEventFields, 1);

	*fields = (RsEventFields){ .places = g_hash_table_new_full(NULL, NULL, NULL, g_free),
				   .names = g_string_chunk_new(1024),
				   .object = g_string_new(NULL),
				   .first = columns->len,
				   .has_object = !spread };
	for (unsigned int i = 0; spread && i < capture->sources->len; i++) {
		const RsSource *source = rs_capture_source(capture, i);

		for (unsigned int type = 0; type < source->types->len; type++)
			if (rs_event_choice_has_type(choice, source, type))
				place_type(fields, columns, source, rs_source_type(source, type));
	}
	if (fields->has_object)
		g_array_append_vals(columns,
				    &(RsColumn){ .name = OBJECT_NAME, .type = RS_COLUMN_JSON }, 1);
	fields->end = columns->len;
	return fields;
}

void rs_event_fields_free(RsEventFields *fields)
{
	if (!fields)
		return;
	g_hash_table_unref(fields->places);
	g_string_chunk_free(fields->names);
	g_string_free(fields->object, TRUE);
	g_free(fields);
}

/* SQL and plugins have only signed numbers and text, and so get less from rs_record_value(). */
static RsCell typed_value(const RsRecord *record, const RsNamedField *named)
{
	RsCell cell = rs_record_value(record, named);

	if (named->item_size)
		cell.type = RS_COLUMN_JSON;
	else if (!named->is_text && !named->is_signed)
		cell.type = RS_COLUMN_UNSIGNED;
	return cell;
}

static void append_member(GString *object, const char *name, const RsCell *cell)
{
	if (object->len > 1)
		g_string_append_len(object, ", ", 2);
	rs_append_json_text(object, name);
	g_string_append_len(object, ": ", 2);
	if (!cell->known)
		g_string_append(object, "null");
	else if (cell->type == RS_COLUMN_JSON)
		g_string_append(object, cell->text);
	else if (cell->type == RS_COLUMN_TEXT)
		rs_append_json_text(object, cell->text);
	else if (cell->type == RS_COLUMN_UNSIGNED)
		rs_append_digits(object, (uint64_t)cell->number, 0, ' ');
	else
		rs_append_signed(object, cell->number);
}

void rs_event_fields_fill(RsEventFields *fields, const RsRecord *record, RsCell *row)
{
	const uint8_t *places = g_hash_table_lookup(fields->places, record->type);
	GString *object = g_string_assign(fields->object, "{");

	memset(row + fields->first, 0, (fields->end - fields->first) * sizeof(*row));
	for (unsigned int i = 0; i < record->fields->len; i++) {
		const RsNamedField *named = &g_array_index(record->fields, RsNamedField, i);
		RsCell cell = typed_value(record, named);

		if (places && places[i])
			row[places[i]] = cell;
		else
			append_member(object, named->name, &cell);
	}
	if (fields->has_object)
		row[fields->end - 1] = rs_text(g_string_append_c(object, '}')->str);
}
