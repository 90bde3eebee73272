// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/sql/sqlite.h"

#include <math.h>

#include "base/fail.h"

#define PATIENCE_MS 60000

/* SQLite's own handler soon sleeps for 100 ms at a time, and would miss a busy writer's pauses. */
static int wait_for_turn(G_GNUC_UNUSED void *unused, int tries)
{
	g_usleep(1000);
	return tries < PATIENCE_MS;
}

RsDatabase *rs_db_open(const char *path, bool to_write)
{
	RsDatabase *db = g_new0(RsDatabase, 1);
	/* SQLite gives a meaning of its own to ":memory:" and "file:...". */
	g_autofree char *file = path ? g_canonicalize_filename(path, NULL) : g_strdup("");

	/* Counting memory costs SQLite a lock for each allocation. Only the first call counts. */
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	db->name = g_strdup(path ? path : "the temporary database");
	db->blame = to_write ? RS_ERROR_OUTPUT : RS_ERROR_INPUT;
	/* A reader must be able to roll back what a killed writer left unfinished. */
	if (sqlite3_open_v2(file, &db->sqlite,
			    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
				    (to_write ? SQLITE_OPEN_CREATE : 0),
			    NULL)) {
		rs_db_note_failure(db);
		return db;
	}
	sqlite3_busy_handler(db->sqlite, wait_for_turn, NULL);
	sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	/* Otherwise a misspelt column in double quotes is taken for a text. */
	sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
	rs_db_add_percentile(db);
	if (!to_write)
		rs_db_run(db, "PRAGMA query_only = ON");
	return db;
}

void rs_db_close(RsDatabase *db)
{
	if (!db)
		return;
	sqlite3_close_v2(db->sqlite);
	g_clear_error(&db->error);
	g_free(db->name);
	g_free(db);
}

void rs_db_note_failure(RsDatabase *db)
{
	int code = sqlite3_errcode(db->sqlite);
	int cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN ?
			    sqlite3_system_errno(db->sqlite) :
			    0;

	if (!db->error)
		rs_set_error(&db->error, db->blame, "%s: %s", db->name,
			     cause ? g_strerror(cause) : sqlite3_errmsg(db->sqlite));
}

bool rs_db_is_sound(const RsDatabase *db, GError **error)
{
	if (db->error)
		g_propagate_error(error, g_error_copy(db->error));
	return !db->error;
}

void rs_db_run(RsDatabase *db, const char *format, ...)
{
	va_list args;
	char *sql;

	va_start(args, format);
	sql = sqlite3_vmprintf(format, args);
	va_end(args);
	if (!db->error && (!sql || sqlite3_exec(db->sqlite, sql, NULL, NULL, NULL)))
		rs_db_note_failure(db);
	sqlite3_free(sql);
}

RsStatement *rs_db_select(RsDatabase *db, const char *format, ...)
{
	RsStatement *statement = NULL;
	va_list args;
	char *sql;

	va_start(args, format);
	sql = sqlite3_vmprintf(format, args);
	va_end(args);
	if (!db->error && sqlite3_prepare_v2(db->sqlite, sql, -1, &statement, NULL))
		rs_db_note_failure(db);
	sqlite3_free(sql);
	return statement;
}

int64_t rs_db_take_number(RsDatabase *db, RsStatement *taken)
{
	g_autoptr(RsStatement) row = taken;

	return rs_db_next(db, row) ? sqlite3_column_int64(row, 0) : 0;
}

double rs_db_take_real(RsDatabase *db, RsStatement *taken)
{
	g_autoptr(RsStatement) row = taken;

	return rs_db_next(db, row) ? sqlite3_column_double(row, 0) : 0;
}

char *rs_db_take_text(RsDatabase *db, RsStatement *taken)
{
	g_autoptr(RsStatement) row = taken;

	return rs_db_next(db, row) ? g_strdup(rs_db_column(row, 0)) : NULL;
}

GPtrArray *rs_db_take_texts(RsDatabase *db, RsStatement *taken)
{
	g_autoptr(RsStatement) rows = taken;
	GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);

	while (rs_db_next(db, rows))
		if (rs_db_column(rows, 0))
			g_ptr_array_add(texts, g_strdup(rs_db_column(rows, 0)));
	return texts;
}

bool rs_db_next(RsDatabase *db, RsStatement *statement)
{
	int result = statement && !db->error ? sqlite3_step(statement) : SQLITE_DONE;

	if (result != SQLITE_ROW && result != SQLITE_DONE)
		rs_db_note_failure(db);
	return result == SQLITE_ROW;
}

bool rs_db_has_table(RsDatabase *db, const char *name)
{
	return rs_db_number(db, "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = %Q",
			    name);
}

RsCell rs_db_cell(RsStatement *statement, int column, RsColumnType type)
{
	if (sqlite3_column_type(statement, column) == SQLITE_NULL)
		return (RsCell){ .known = false };
	if (type >= RS_COLUMN_TEXT)
		return rs_text(rs_db_column(statement, column));
	if (type == RS_COLUMN_REAL)
		return rs_real_if(isfinite(sqlite3_column_double(statement, column)),
				  sqlite3_column_double(statement, column));
	return rs_number(sqlite3_column_int64(statement, column));
}

void rs_db_emit_rows(RsDatabase *db, RsStatement *rows, const RsTable *table, RsSink *sink)
{
	RsCell cells[RS_MAX_COLUMNS + 1];

	sink->begin(sink, table);
	while (!sink->failed && rs_db_next(db, rows)) {
		for (size_t i = 0; i < table->n_columns; i++)
			cells[i] = rs_db_cell(rows, (int)i, table->columns[i].type);
		sink->row(sink, cells);
	}
	sink->end(sink, 0);
}
