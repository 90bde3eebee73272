// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/sql/event_tables.h"

#include "analysis/events/records.h"
#include "output/addresses.h"

static const char *const common_columns[] = { "time_ns", "cpu", "tid", "comm" };

struct RsEventTables {
	RsDatabase *db;
	const RsCapture *capture;
	GHashTable *inserts; /* an RsEventType pointer to its RsStatement pointers */
	GString *types;
	RsMap *pointers;
};

RsEventTables *rs_event_tables_new(RsDatabase *db, const RsCapture *capture, RsMap *pointers)
{
	RsEventTables *tables = g_new(RsEventTables, 1);

	*tables = (RsEventTables){ db, capture,
				   g_hash_table_new_full(NULL, NULL, NULL,
							 (GDestroyNotify)g_ptr_array_unref),
				   g_string_new(NULL), pointers };
	return tables;
}

void rs_event_tables_free(RsEventTables *tables)
{
	g_hash_table_unref(tables->inserts);
	g_string_free(tables->types, TRUE);
	g_free(tables);
}

typedef struct {
	const RsEventType *type;
	GArray *fields;
} Member;

static void clear_member(void *member)
{
	g_array_unref(((Member *)member)->fields);
}

/* Several inputs can have the event, and not always with the same fields. */
static GArray *find_members(const RsCapture *capture, const char *name)
{
	GArray *members = g_array_new(FALSE, FALSE, sizeof(Member));

	g_array_set_clear_func(members, clear_member);
	for (unsigned int i = 0; i < capture->sources->len; i++) {
		const RsSource *source = rs_capture_source(capture, i);

		for (unsigned int index = 0; index < source->types->len; index++) {
			const RsEventType *type = rs_source_type(source, index);
			g_autofree char *whole = g_strconcat(type->system, ":", type->name, NULL);

			if (type->format &&
			    !g_ascii_strcasecmp(name, strchr(name, ':') ? whole : type->name))
				g_array_append_vals(
					members,
					&(Member){ type, rs_list_own_fields(source, type) }, 1);
		}
	}
	return members;
}

static gboolean is_same_name(const void *a, const void *b)
{
	return !g_ascii_strcasecmp(a, b);
}

static void free_statement(void *statement)
{
	sqlite3_finalize(statement);
}

static void add_insert(RsEventTables *tables, const char *name, const char *commons,
		       const Member *member)
{
	GPtrArray *inserts = g_hash_table_lookup(tables->inserts, member->type);
	g_autoptr(GString) marks = g_string_new("?, ?, ?, ?");
	sqlite3_str *columns = sqlite3_str_new(NULL);

	sqlite3_str_appendall(columns, commons);
	for (unsigned int i = 0; i < member->fields->len; i++) {
		sqlite3_str_appendf(columns, ", \"%w\"",
				    g_array_index(member->fields, RsNamedField, i).name);
		g_string_append(marks, ", ?");
	}
	if (!inserts) {
		inserts = g_ptr_array_new_with_free_func(free_statement);
		g_hash_table_insert(tables->inserts, (void *)member->type, inserts);
		g_string_append_printf(tables->types, "%s%s:%s", tables->types->len ? " " : "",
				       member->type->system, member->type->name);
	}
	g_ptr_array_add(inserts, rs_db_select(tables->db, "INSERT INTO \"%w\" (%s) VALUES (%s)",
					      name, sqlite3_str_value(columns), marks->str));
	sqlite3_free(sqlite3_str_finish(columns));
}

bool rs_event_tables_add(RsEventTables *tables, const char *name)
{
	g_autoptr(GArray) members = find_members(tables->capture, name);
	g_autoptr(GString) commons = g_string_new(NULL), typed = g_string_new(NULL);
	g_autoptr(GPtrArray) fields = g_ptr_array_new();
	sqlite3_str *columns;

	if (!members->len)
		return false;
	columns = sqlite3_str_new(NULL);
	for (unsigned int i = 0; i < members->len; i++) {
		const GArray *own = g_array_index(members, Member, i).fields;

		for (unsigned int index = 0; index < own->len; index++) {
			RsNamedField *field = &g_array_index(own, RsNamedField, index);

			if (g_ptr_array_find_with_equal_func(fields, field->name, is_same_name,
							     NULL))
				continue;
			g_ptr_array_add(fields, field->name);
			sqlite3_str_appendf(columns, ", \"%w\" %s", field->name,
					    field->is_text ? "TEXT" : "INTEGER");
		}
	}
	for (size_t i = 0; i < G_N_ELEMENTS(common_columns); i++) {
		const char *prefix = g_ptr_array_find_with_equal_func(fields, common_columns[i],
								      is_same_name, NULL) ?
					     "common_" :
					     "";

		g_string_append_printf(commons, "%s%s%s", i ? ", " : "", prefix, common_columns[i]);
		g_string_append_printf(typed, "%s%s%s %s", i ? ", " : "", prefix, common_columns[i],
				       g_str_equal(common_columns[i], "comm") ? "TEXT" : "INTEGER");
	}
	rs_db_run(tables->db, "CREATE TABLE \"%w\" (%s%s)", name, typed->str,
		  sqlite3_str_value(columns));
	sqlite3_free(sqlite3_str_finish(columns));
	for (unsigned int i = 0; i < members->len; i++)
		add_insert(tables, name, commons->str, &g_array_index(members, Member, i));
	return true;
}

static void insert_record(RsDatabase *db, RsStatement *insert, const RsRecord *record)
{
	const RsReading *reading = record->context->reading;
	int64_t origin = record->context->question->relative ? reading->start : 0;
	const RsCell numbers[] = {
		rs_number_if(reading->clock_is_time, rs_record_time(record) - origin),
		rs_number_if(rs_record_cpu(record) != RS_NO_CPU, rs_record_cpu(record)),
		rs_number_if(rs_record_tid(record) != RS_NO_TID, rs_record_tid(record)),
	};
	RsCell cell = rs_text(rs_record_comm(record));
	int parameter = 1;

	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		rs_db_bind(insert, parameter++, RS_COLUMN_ID, &numbers[i]);
	rs_db_bind(insert, parameter++, RS_COLUMN_TEXT, &cell);
	for (unsigned int i = 0; i < record->fields->len; i++) {
		cell = rs_record_value(record, &g_array_index(record->fields, RsNamedField, i));
		rs_db_bind(insert, parameter++, (RsColumnType)cell.type, &cell);
	}
	rs_db_next(db, insert);
	sqlite3_reset(insert);
}

/* By its name, or by the last word of its type, as in "field:void * work;". */
static bool holds_addresses(const RsEventType *type, const RsNamedField *field)
{
	g_autofree char *spaced = g_strconcat("* ", field->name, ";", NULL);
	g_autofree char *joined = g_strconcat("*", field->name, ";", NULL);

	return rs_name_is_of_address(field->name, strlen(field->name)) ||
	       strstr(type->format, spaced) || strstr(type->format, joined);
}

static void note_pointer(RsMap *pointers, uint64_t value)
{
	if (!rs_map_find(pointers, value))
		rs_map_add(pointers, value, 1);
}

/* On 32-bit kernels and s390, only the field's type tells an address from a count. */
static void note_pointers(RsMap *pointers, const RsRecord *record)
{
	for (unsigned int i = 0; i < record->fields->len; i++) {
		const RsNamedField *field = &g_array_index(record->fields, RsNamedField, i);
		RsCell cell = holds_addresses(record->type, field) ?
				      rs_record_value(record, field) :
				      (RsCell){ .known = false };

		if (cell.known && !field->is_text)
			note_pointer(pointers, (uint64_t)cell.number);
		else if (cell.known && field->item_size)
			for (const char *at = cell.text; at && *at; at = strchr(at + 1, ','))
				note_pointer(pointers, g_ascii_strtoull(at + 1, NULL, 10));
	}
}

static bool take_record(const RsRecord *record, void *data)
{
	const RsEventTables *tables = data;
	const GPtrArray *inserts = g_hash_table_lookup(tables->inserts, record->type);

	for (unsigned int i = 0; inserts && i < inserts->len && !tables->db->error; i++)
		insert_record(tables->db, inserts->pdata[i], record);
	if (inserts && tables->pointers)
		note_pointers(tables->pointers, record);
	return !tables->db->error;
}

bool rs_event_tables_ask(RsEventTables *tables, RsQuestion *question)
{
	if (!tables->types->len)
		return false;
	question->records.types = tables->types->str;
	question->records.take = take_record;
	question->records.data = tables;
	return true;
}
