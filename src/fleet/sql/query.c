// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/sql/query.h"

#include "analysis/events/records.h"
#include "base/fail.h"
#include "base/text.h"
#include "fleet/sql/pushdown.h"
#include "fleet/sql/table_sink.h"

struct RsCaptureQuery {
	const RsCapture *capture;
	RsRequest request;
	RsFilter pushed; /* owns the request's windows and CPUs, if they come from the SQL */
	RsHealth *health;
	GPtrArray *names; /* the request's tables */
	RsDatabase *db;
	RsStatement *rows;
	RsEventTables *events;
	RsVirtualTables *needs;
	RsRowStream *stream; /* NULL if the rows are in `db` */
	RsSieve sieve; /* leads to that */
};

const char rs_schema_sql[] =
	"SELECT name, (SELECT group_concat(name, ', ') FROM pragma_table_info(m.name)) AS columns "
	"FROM sqlite_master AS m WHERE type IN ('table', 'view') ORDER BY rowid";

static bool is_fault_of_sql(const RsDatabase *db)
{
	int code = sqlite3_errcode(db->sqlite);

	/* SQLite blames a schema that it has not read yet for an unknown column. */
	return code == SQLITE_ERROR || code == SQLITE_SCHEMA || code == SQLITE_MISMATCH ||
	       code == SQLITE_TOOBIG;
}

static bool complain(RsDatabase *db, GError **error)
{
	const char *message = sqlite3_errmsg(db->sqlite);

	if (db->error || !is_fault_of_sql(db)) {
		rs_db_note_failure(db);
		return rs_db_is_sound(db, error);
	}
	return rs_fail(error, RS_ERROR_USAGE, "SQL: %s%s", message,
		       g_str_has_prefix(message, "no such ") ?
			       "\n--schema lists the tables and their columns" :
			       "");
}

RsStatement *rs_query_prepare(RsDatabase *db, const char *sql, GError **error)
{
	g_autoptr(RsStatement) first = NULL, second = NULL;
	const char *rest = NULL;

	if (db->error || sqlite3_prepare_v2(db->sqlite, sql, -1, &first, &rest))
		complain(db, error);
	else if (!first || !sqlite3_stmt_readonly(first) || !sqlite3_column_count(first))
		rs_set_error(error, RS_ERROR_USAGE,
			     "SQL: a query is a SELECT; its inputs are read-only");
	else if (sqlite3_prepare_v2(db->sqlite, rest, -1, &second, NULL) || second)
		rs_set_error(error, RS_ERROR_USAGE,
			     "SQL: a query is one statement; WITH can name its parts");
	else if (sqlite3_column_count(first) > RS_MAX_COLUMNS)
		rs_set_error(error, RS_ERROR_USAGE, "SQL: a result can have %d columns",
			     RS_MAX_COLUMNS);
	else
		return g_steal_pointer(&first);
	return NULL;
}

/* The first table that the SQL names and the database lacks, or NULL. For g_free(). */
static char *find_missing(RsDatabase *db, const char *sql)
{
	g_autoptr(RsStatement) statement = NULL;
	g_autofree char *lower = NULL;
	const char *name;

	if (db->error || !sqlite3_prepare_v2(db->sqlite, sql, -1, &statement, NULL))
		return NULL;
	name = rs_after_prefix(sqlite3_errmsg(db->sqlite), "no such table: ");
	if (name && g_str_has_prefix(name, "main."))
		name += strlen("main.");
	lower = name ? g_ascii_strdown(name, -1) : NULL;
	return lower && !rs_db_has_table(db, lower) ? g_steal_pointer(&lower) : NULL;
}

/* `needs` may be NULL. */
static bool fill(RsDatabase *db, const RsCapture *capture, const RsRequest *request,
		 const RsVirtualTables *needs, RsHealth *health, GError **error)
{
	g_auto(RsTableSink) loader = { 0 };
	RsSieve sieve;

	rs_table_sink_init(&loader, db, NULL);
	rs_sieve_init(&sieve, needs, &loader.sink);
	rs_db_run(db, "BEGIN");
	if (!rs_analyse_each(capture, request, needs ? &sieve.sink : &loader.sink, health, error) &&
	    !db->error)
		return false;
	/* The database's own error says more than that the sink failed. */
	g_clear_error(error);
	rs_db_run(db, "COMMIT");
	return rs_db_is_sound(db, error);
}

/* Creates the tables that the SQL names, without rows. */
static void declare_named(RsCaptureQuery *query, const char *sql)
{
	for (;;) {
		g_autofree char *name = find_missing(query->db, sql);
		const RsTable *table =
			name ? rs_find_table(query->request.plugins, name, NULL) : NULL;

		if (table && table->n_columns) {
			rs_db_provide_table(query->db, table, false);
			g_ptr_array_add(query->names, (void *)table->name);
		} else if (!name || !rs_event_tables_add(query->events, name)) {
			break;
		}
	}
}

/*
 * A stream does not convert a value to its column's type, as a real table does. Types of event that
 * share a table may need that, and so may a plugin's rows. Several inputs must be read to their
 * ends, to find out whether they are from one run.
 */
static bool can_stream(const RsCaptureQuery *query)
{
	const RsTable *table =
		query->names->len ? rs_find_table(NULL, query->names->pdata[0], NULL) : NULL;

	return rs_virtual_scans_once(query->needs) && query->capture->sources->len == 1 &&
	       (table ? table->flows : rs_event_tables_count_types(query->events) == 1);
}

/* The user gave no --time, and so gets no note on it. */
static void drop_note_on_time(const RsCaptureQuery *query)
{
	for (unsigned int i = query->health->len; query->pushed.windows && i-- > 0;)
		if (g_str_equal(rs_health_note(query->health, i)->detail, RS_TIME_IS_OUTSIDE))
			g_array_remove_index(query->health, i);
}

/* Returns the table that fills those of the events. */
static const char *ask_for_events(RsCaptureQuery *query)
{
	RsSink *sink = query->stream ? rs_row_stream_sink(query->stream) : NULL;
	bool needs_comm =
		rs_event_tables_ask(query->events, query->needs, sink, &query->request.question);

	/* Without the survey for names, another pass may start the main read over. */
	return needs_comm || query->names->len ? RS_RECORDS_TABLE : RS_NAMELESS_RECORDS_TABLE;
}

static void shape_request(RsCaptureQuery *query, bool notes_pointers)
{
	RsRequest *request = &query->request;
	const char *records =
		rs_event_tables_count_types(query->events) ? ask_for_events(query) : NULL;

	/* The pointers come from all records, needed or not. */
	if (!records || !notes_pointers)
		rs_push_down_place(request, &query->pushed, query->capture, query->needs,
				   query->names, query->events);
	rs_push_down_columns(&request->question, query->needs);
	/* A stream tells which rows come after a gap by when they arrive, so none may lag. */
	request->question.events.jobs = query->stream ? 1 : rs_request_jobs(request);
	if (records)
		g_ptr_array_add(query->names, (void *)records);
	request->tables = (const char *const *)query->names->pdata;
}

static bool prepare(RsCaptureQuery *query, const char *sql, bool notes_pointers, GError **error)
{
	declare_named(query, sql);
	query->rows = rs_query_prepare(query->db, sql, error);
	if (!query->rows)
		return false;
	query->needs = rs_virtual_tables_new(query->db, sql);
	if (!notes_pointers && !query->db->error && can_stream(query))
		query->stream = rs_virtual_stream(query->needs);
	shape_request(query, notes_pointers);
	if (!query->stream &&
	    !fill(query->db, query->capture, &query->request, query->needs, query->health, error))
		return false;
	drop_note_on_time(query);
	return true;
}

RsCaptureQuery *rs_capture_query_new(const char *sql, const RsCapture *capture,
				     const RsRequest *request, RsHealth *health, RsMap *pointers,
				     GError **error)
{
	RsCaptureQuery *query = g_new0(RsCaptureQuery, 1);

	query->capture = capture;
	query->request = *request;
	query->health = health;
	query->db = rs_db_open(NULL, true);
	query->names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	query->events = rs_event_tables_new(query->db, capture, pointers);
	if (!prepare(query, sql, pointers, error))
		g_clear_pointer(&query, rs_capture_query_free);
	return query;
}

void rs_capture_query_free(RsCaptureQuery *query)
{
	if (!query)
		return;
	rs_virtual_tables_free(query->needs);
	rs_event_tables_free(query->events);
	sqlite3_finalize(query->rows);
	rs_db_close(query->db);
	rs_filter_clear(&query->pushed);
	g_ptr_array_unref(query->names);
	g_free(query);
}

bool rs_capture_query_emit(RsCaptureQuery *query, const RsRequest *shown, bool reads_all,
			   RsSink *sink, GError **error)
{
	RsDatabase *db = query->db;
	RsRowStream *stream = query->stream;
	RsStatement *rows = stream ? rs_virtual_query(query->needs, &db) : query->rows;
	bool done;

	query->request.progress = shown->progress;
	query->request.progress_data = shown->progress_data;
	if (stream)
		rs_sieve_init(&query->sieve, query->needs, rs_row_stream_sink(stream));
	done = (!stream || rs_row_stream_start(stream, query->capture, &query->request,
					       &query->sieve.sink, error)) &&
	       rs_query_emit(db, rows, "result", "Result", sink, error);
	if (stream && done && !sink->failed)
		done = rs_row_stream_finish(stream, reads_all, query->health, error);
	else if (stream)
		rs_row_stream_abandon(stream);
	drop_note_on_time(query);
	return done;
}

bool rs_query_declare_all(RsDatabase *db, const RsCapture *capture, const RsRequest *request,
			  RsHealth *health, GError **error)
{
	g_autoptr(GPtrArray) tables = rs_list_tables(request->plugins, true);
	g_autoptr(RsEventTables) events = rs_event_tables_new(db, capture, NULL);
	g_autoptr(GPtrArray) names = NULL;
	RsRequest counts = *request;

	for (unsigned int i = 0; i < tables->len; i++)
		rs_db_provide_table(db, tables->pdata[i], false);
	/* A trace.dat can hold the formats of thousands of events that it has no record of. */
	counts.tables = (const char *const[]){ "event_counts", NULL };
	if (!fill(db, capture, &counts, NULL, health, error))
		return false;
	names = rs_db_texts(db, "SELECT lower(name) FROM event_counts GROUP BY name ORDER BY name");
	for (unsigned int i = 0; i < names->len; i++)
		if (!rs_db_has_table(db, names->pdata[i]))
			rs_event_tables_add(events, names->pdata[i]);
	return rs_db_is_sound(db, error);
}

/* In SQLite a type belongs to a value, not to its column. */
static RsColumnType type_of(RsStatement *rows, int column)
{
	int type = sqlite3_column_type(rows, column);

	if (type == SQLITE_INTEGER)
		return RS_COLUMN_ID;
	return type == SQLITE_FLOAT ? RS_COLUMN_REAL : RS_COLUMN_TEXT;
}

static RsCell in_hex(RsStatement *rows, int column, GStringChunk *texts)
{
	const unsigned char *bytes = sqlite3_column_blob(rows, column);
	g_autoptr(GString) text = g_string_new(NULL);

	for (int i = 0; bytes && i < sqlite3_column_bytes(rows, column); i++)
		g_string_append_printf(text, "%02x", bytes[i]);
	return rs_text(g_string_chunk_insert(texts, text->str));
}

/* A join can give two columns one name, and JSON would keep only one of them. */
static const char *name_column(RsStatement *rows, int column, GHashTable *taken)
{
	char *name = g_strdup(sqlite3_column_name(rows, column));

	for (unsigned int number = 2; g_hash_table_contains(taken, name); number++) {
		g_free(name);
		name = g_strdup_printf("%s_%u", sqlite3_column_name(rows, column), number);
	}
	g_hash_table_add(taken, name);
	return name;
}

bool rs_query_emit(RsDatabase *db, RsStatement *rows, const char *name, const char *title,
		   RsSink *sink, GError **error)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GStringChunk) headings = g_string_chunk_new(256), blobs = g_string_chunk_new(256);
	g_autoptr(GString) heading = g_string_new(NULL);
	RsColumn columns[RS_MAX_COLUMNS];
	RsCell cells[RS_MAX_COLUMNS];
	int result = sqlite3_step(rows), count = MIN(sqlite3_column_count(rows), RS_MAX_COLUMNS);
	RsTable table = { .name = name,
			  .title = title,
			  .when_empty = "No rows.",
			  .columns = columns,
			  .n_columns = (size_t)count,
			  .limit = RS_LIMIT_ALL,
			  .fixed_order = true,
			  .flows = true };

	if (result != SQLITE_ROW && result != SQLITE_DONE)
		return complain(db, error);
	for (int i = 0; i < count; i++) {
		RsColumnType type = result == SQLITE_ROW ? type_of(rows, i) : RS_COLUMN_TEXT;

		columns[i] =
			(RsColumn){ name_column(rows, i, names),
				    type == RS_COLUMN_TEXT && i + 1 == count ? RS_COLUMN_PROSE :
									       type,
				    NULL, RS_KEEP };
		rs_append_escaped(g_string_truncate(heading, 0), columns[i].name);
		columns[i].heading = g_string_chunk_insert(headings, heading->str);
	}
	sink->begin(sink, &table);
	for (; result == SQLITE_ROW && !sink->failed; result = sqlite3_step(rows)) {
		for (int i = 0; i < count; i++) {
			RsColumnType type = type_of(rows, i);

			cells[i] = sqlite3_column_type(rows, i) == SQLITE_BLOB ?
					   in_hex(rows, i, blobs) :
					   rs_db_cell(rows, i, type);
			cells[i].type = (uint8_t)type;
		}
		sink->row(sink, cells);
		g_string_chunk_clear(blobs);
	}
	sink->end(sink, 0);
	return result == SQLITE_ROW || result == SQLITE_DONE || complain(db, error);
}
