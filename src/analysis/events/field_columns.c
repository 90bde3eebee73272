// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/events/field_columns.h"

#define OBJECT_NAME "fields"

struct RsEventFields {
	GHashTable
		*places; /* for each type, each field's column, or 0 if it goes into the object */
	RsPool *pool;
	RsTable *table;
	RsColumn *columns; /* the table's */
	bool has_object; /* the last column is the object `fields` */
};

static size_t find_column(const RsTable *table, const char *name)
{
	size_t index = 0;

	while (index < table->n_columns && !g_str_equal(table->columns[index].name, name))
		index++;
	return index;
}

/* Fields of one name share a column across types, so each cell carries its own type. */
static uint8_t place_field(RsEventFields *fields, const RsNamedField *named)
{
	/* A name that already starts with the prefix gets it again, so that names stay unique. */
	bool is_taken = find_column(fields->table, named->name) < RS_EVENT_COLUMNS ||
			g_str_equal(named->name, OBJECT_NAME) ||
			g_str_has_prefix(named->name, "field_");
	g_autofree char *name = g_strconcat(is_taken ? "field_" : "", named->name, NULL);
	size_t index = find_column(fields->table, name);

	if (index < fields->table->n_columns)
		return (uint8_t)index;
	if (index + 1 >= RS_MAX_COLUMNS) {
		fields->has_object = true;
		return 0;
	}
	fields->columns[fields->table->n_columns++] =
		(RsColumn){ .name = rs_pool_add(fields->pool, g_steal_pointer(&name), g_free),
			    .type = named->is_text ? RS_COLUMN_TEXT : RS_COLUMN_ID };
	return (uint8_t)index;
}

static void place_type(RsEventFields *fields, const RsSource *source, RsEventType *type)
{
	g_autoptr(GArray) own = rs_list_own_fields(source, type);
	uint8_t *places = g_new(uint8_t, own->len);

	for (unsigned int i = 0; i < own->len; i++)
		places[i] = place_field(fields, &g_array_index(own, RsNamedField, i));
	g_hash_table_insert(fields->places, type, places);
}

RsEventFields *rs_event_fields_new(const RsContext *context, const RsEventChoice *choice,
				   RsTable *table, RsColumn *columns)
{
	RsPool *pool = context->pool;
	bool spread = context->question->events.form == RS_EVENTS_WITH_COLUMNS;
	RsEventFields *fields = RS_POOL_NEW(pool, RsEventFields, 1);

	fields->places = RS_POOL_ADD(pool, g_hash_table_new_full(NULL, NULL, NULL, g_free),
				     g_hash_table_unref);
	fields->pool = pool;
	fields->table = table;
	fields->columns = columns;
	fields->has_object = !spread;
	RS_FOR_SOURCES (source, context->capture)
		for (unsigned int type = 0; spread && type < source->types->len; type++)
			if (rs_event_choice_has_type(choice, source, type))
				place_type(fields, source, rs_source_type(source, type));
	if (fields->has_object)
		columns[table->n_columns++] =
			(RsColumn){ .name = OBJECT_NAME, .type = RS_COLUMN_JSON };
	return fields;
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

bool rs_event_fields_fill(const RsEventFields *fields, const RsRecord *record, RsCell *row,
			  GString *object)
{
	const uint8_t *places = g_hash_table_lookup(fields->places, record->type);
	size_t end = fields->table->n_columns;

	if (fields->has_object)
		g_string_append_c(object, '{');
	memset(row + RS_EVENT_COLUMNS, 0, (end - RS_EVENT_COLUMNS) * sizeof(*row));
	for (unsigned int i = 0; i < record->fields->len; i++) {
		const RsNamedField *named = &g_array_index(record->fields, RsNamedField, i);
		RsCell cell = typed_value(record, named);

		if (places && places[i])
			row[places[i]] = cell;
		else
			rs_append_json_member(object, named->name, cell.type, &cell);
	}
	if (fields->has_object)
		g_string_append_c(object, '}');
	return fields->has_object;
}
