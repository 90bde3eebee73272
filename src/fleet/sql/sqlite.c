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

static RsStatement *prepare(RsDatabase *db, const char *format, va_list args)
{
	char *sql = sqlite3_vmprintf(format, args);
	RsStatement *statement = NULL;

	if (!db->error && sqlite3_prepare_v2(db->sqlite, sql, -1, &statement, NULL))
		rs_db_note_failure(db);
	sqlite3_free(sql);
	return statement;
}

RsStatement *rs_db_select(RsDatabase *db, const char *format, ...)
{
	RsStatement *statement;
	va_list args;

	va_start(args, format);
	statement = prepare(db, format, args);
	va_end(args);
	return statement;
}

int64_t rs_db_number(RsDatabase *db, const char *format, ...)
{
	g_autoptr(RsStatement) statement = NULL;
	va_list args;

	va_start(args, format);
	statement = prepare(db, format, args);
	va_end(args);
	return rs_db_next(db, statement) ? sqlite3_column_int64(statement, 0) : 0;
}

double rs_db_real(RsDatabase *db, const char *format, ...)
{
	g_autoptr(RsStatement) statement = NULL;
	va_list args;

	va_start(args, format);
	statement = prepare(db, format, args);
	va_end(args);
	return rs_db_next(db, statement) ? sqlite3_column_double(statement, 0) : 0;
}

char *rs_db_text(RsDatabase *db, const char *format, ...)
{
	g_autoptr(RsStatement) statement = NULL;
	va_list args;

	va_start(args, format);
	statement = prepare(db, format, args);
	va_end(args);
	return rs_db_next(db, statement) ? g_strdup(rs_db_column(statement, 0)) : NULL;
}

GPtrArray *rs_db_texts(RsDatabase *db, RsStatement *statement)
{
	GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);

	while (rs_db_next(db, statement))
		if (rs_db_column(statement, 0))
			g_ptr_array_add(texts, g_strdup(rs_db_column(statement, 0)));
	sqlite3_finalize(statement);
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

void rs_db_bind(RsStatement *statement, int parameter, RsColumnType type, const RsCell *cell)
{
	if (!cell->known)
		sqlite3_bind_null(statement, parameter);
	else if (type >= RS_COLUMN_TEXT && !g_utf8_validate(cell->text, -1, NULL))
		sqlite3_bind_text(statement, parameter, g_utf8_make_valid(cell->text, -1), -1,
				  g_free);
	else if (type >= RS_COLUMN_TEXT)
		sqlite3_bind_text(statement, parameter, cell->text, -1, SQLITE_STATIC);
	else if (type == RS_COLUMN_REAL)
		sqlite3_bind_double(statement, parameter, cell->fraction);
	else
		sqlite3_bind_int64(statement, parameter, cell->number);
}
