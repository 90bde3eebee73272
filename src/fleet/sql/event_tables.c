// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/sql/event_tables.h"

#include "analysis/events/records.h"
#include "fleet/sql/table_sink.h"
#include "output/addresses.h"

enum {
	TIME,
	CPU,
	TID,
	COMM,
	N_COMMON
};

/* One type of event. Several inputs can have the event, and not always with the same fields. */
typedef struct {
	const RsEventType *type;
	GArray *fields;
	RsTable table;
	RsColumn *columns; /* the table's; those that the query does not need lose their names */
	RsBounds times, cpus;
	RsCell *cells;
	RsTableSink loader;
	RsSink *sink;
} Member;

struct RsEventTables {
	RsDatabase *db;
	const RsCapture *capture;
	GPtrArray *members;
	GString *types;
	RsMap *pointers;
};

static void free_member(void *data)
{
	Member *member = data;

	rs_table_sink_clear(&member->loader);
	g_array_unref(member->fields);
	g_free(member->columns);
	g_free(member->cells);
	g_free(member);
}

RsEventTables *rs_event_tables_new(RsDatabase *db, const RsCapture *capture, RsMap *pointers)
{
	RsEventTables *tables = g_new(RsEventTables, 1);

	*tables = (RsEventTables){ db, capture, g_ptr_array_new_with_free_func(free_member),
				   g_string_new(NULL), pointers };
	return tables;
}

void rs_event_tables_free(RsEventTables *tables)
{
	g_ptr_array_unref(tables->members);
	g_string_free(tables->types, TRUE);
	g_free(tables);
}

static void add_members(RsEventTables *tables, const RsSource *source, const char *name)
{
	for (unsigned int index = 0; index < source->types->len; index++) {
		const RsEventType *type = rs_source_type(source, index);
		g_autofree char *whole = g_strconcat(type->system, ":", type->name, NULL);
		Member member = { .type = type };

		if (!type->format ||
		    g_ascii_strcasecmp(name, strchr(name, ':') ? whole : type->name))
			continue;
		member.fields = rs_list_own_fields(source, type);
		g_ptr_array_add(tables->members, g_memdup2(&member, sizeof(member)));
		g_string_append_printf(tables->types, "%s%s", tables->types->len ? " " : "", whole);
	}
}

/* SQL ignores the case of names. Returns the number of fields if none has this one. */
static unsigned int find_field(const Member *member, const char *name)
{
	unsigned int i = 0;

	while (i < member->fields->len &&
	       g_ascii_strcasecmp(g_array_index(member->fields, RsNamedField, i).name, name))
		i++;
	return i;
}

static void declare_member(Member *member, RsDatabase *db, const char *name,
			   const RsColumn *commons)
{
	size_t count = N_COMMON + member->fields->len;
	RsColumn *columns = member->columns = g_new0(RsColumn, count);

	memcpy(columns, commons, N_COMMON * sizeof(*commons));
	for (unsigned int i = 0; i < member->fields->len; i++) {
		const RsNamedField *field = &g_array_index(member->fields, RsNamedField, i);

		columns[N_COMMON + i].name =
			find_field(member, field->name) == i ? field->name : NULL;
		columns[N_COMMON + i].type = field->is_text ? RS_COLUMN_TEXT : RS_COLUMN_ID;
	}
	member->table =
		(RsTable){ .name = g_intern_string(name), .columns = columns, .n_columns = count };
	member->cells = g_new0(RsCell, count);
	rs_db_provide_table(db, &member->table, false);
}

bool rs_event_tables_add(RsEventTables *tables, const char *name)
{
	RsColumn commons[N_COMMON] = { { "common_time_ns", .type = RS_COLUMN_ID },
				       { "common_cpu", .type = RS_COLUMN_ID },
				       { "common_tid", .type = RS_COLUMN_ID },
				       { "common_comm", .type = RS_COLUMN_TEXT } };
	const GPtrArray *members = tables->members;
	unsigned int first = members->len;

	for (unsigned int i = 0; i < tables->capture->sources->len; i++)
		add_members(tables, rs_capture_source(tables->capture, i), name);
	/* A common column keeps its prefix only if a field has its name. */
	for (RsColumn *common = commons; common < commons + N_COMMON; common++) {
		const char *plain = common->name + strlen("common_");
		bool is_taken = false;

		for (unsigned int i = first; i < members->len; i++)
			is_taken |= find_field(members->pdata[i], plain) <
				    ((Member *)members->pdata[i])->fields->len;
		common->name = is_taken ? common->name : plain;
	}
	for (unsigned int i = first; i < members->len; i++)
		declare_member(members->pdata[i], tables->db, name, commons);
	return members->len > first;
}

static void send_record(Member *member, const RsRecord *record)
{
	const RsReading *reading = record->context->reading;
	int64_t origin = record->context->question->relative ? reading->start : 0;
	RsCell *cells = member->cells;

	cells[TIME] = rs_number_if(reading->clock_is_time, rs_record_time(record) - origin);
	cells[CPU] = rs_number_if(rs_record_cpu(record) != RS_NO_CPU, rs_record_cpu(record));
	if (rs_is_out_of_bounds(&cells[TIME], member->times) ||
	    rs_is_out_of_bounds(&cells[CPU], member->cpus))
		return;
	if (member->columns[TID].name)
		cells[TID] =
			rs_number_if(rs_record_tid(record) != RS_NO_TID, rs_record_tid(record));
	if (member->columns[COMM].name)
		cells[COMM] = rs_text(rs_record_comm(record));
	for (unsigned int i = 0; i < record->fields->len; i++)
		if (member->columns[N_COMMON + i].name)
			cells[N_COMMON + i] = rs_record_value(
				record, &g_array_index(record->fields, RsNamedField, i));
	member->sink->row(member->sink, cells);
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

	for (unsigned int i = 0; i < tables->members->len; i++) {
		Member *member = tables->members->pdata[i];

		if (member->type != record->type)
			continue;
		send_record(member, record);
		if (tables->pointers)
			note_pointers(tables->pointers, record);
	}
	return !tables->db->error;
}

unsigned int rs_event_tables_count_types(const RsEventTables *tables)
{
	return tables->members->len;
}

void rs_event_tables_widen(const RsEventTables *tables, RsBounds *times, RsBounds *cpus)
{
	for (unsigned int i = 0; i < tables->members->len; i++) {
		const Member *member = tables->members->pdata[i];

		rs_bounds_widen(times, member->times);
		rs_bounds_widen(cpus, member->cpus);
	}
}

static void narrow(Member *member, const RsVirtualTables *needs)
{
	const char *name = member->table.name;

	member->times = rs_virtual_bounds(needs, name, member->columns[TIME].name);
	member->cpus = rs_virtual_bounds(needs, name, member->columns[CPU].name);
	/* The time stays, since a row needs a column. */
	for (size_t i = TIME + 1; i < member->table.n_columns; i++)
		if (member->columns[i].name &&
		    !rs_virtual_needs_column(needs, name, member->columns[i].name))
			member->columns[i].name = NULL;
}

bool rs_event_tables_ask(RsEventTables *tables, const RsVirtualTables *needs, RsSink *sink,
			 RsQuestion *question)
{
	bool needs_comm = false;

	question->records = (RsRecordsOptions){ tables->types->str, take_record, tables };
	for (unsigned int i = 0; i < tables->members->len; i++) {
		Member *member = tables->members->pdata[i];

		narrow(member, needs);
		needs_comm |= member->columns[COMM].name != NULL;
		rs_table_sink_init(&member->loader, tables->db, NULL);
		member->sink = sink ? sink : &member->loader.sink;
		member->sink->begin(member->sink, &member->table);
	}
	return needs_comm;
}
