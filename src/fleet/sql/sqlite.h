// SPDX-License-Identifier: GPL-2.0-or-later
/* A SQLite connection whose first error sticks: after it every call does nothing. */
#pragma once

#include <ringside/error.h>
#include <sqlite3.h>

#include "model/table.h"

typedef struct {
	sqlite3 *sqlite;
	char *name; /* for messages */
	RsError blame; /* the code that its errors have */
	GError *error;
} RsDatabase;

typedef sqlite3_stmt RsStatement;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsStatement, sqlite3_finalize)

/* Without a path it is a temporary one. Only one that is to be written is created. */
RsDatabase *rs_db_open(const char *path, bool to_write);
void rs_db_close(RsDatabase *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsDatabase, rs_db_close)

/* Keeps SQLite's own latest complaint as the error. */
void rs_db_note_failure(RsDatabase *db);
bool rs_db_is_sound(const RsDatabase *db, GError **error);

/* These take SQLite's own format: %Q for a text or NULL, and "%w" for a name. */
void rs_db_run(RsDatabase *db, const char *format, ...);
RsStatement *rs_db_select(RsDatabase *db, const char *format, ...);

/* The first cell of the first row: 0 or NULL if there is none. The text is for g_free(). */
#define rs_db_number(db, ...) rs_db_take_number(db, rs_db_select(db, __VA_ARGS__))
#define rs_db_real(db, ...) rs_db_take_real(db, rs_db_select(db, __VA_ARGS__))
#define rs_db_text(db, ...) rs_db_take_text(db, rs_db_select(db, __VA_ARGS__))
/* The first cell of every row. */
#define rs_db_texts(db, ...) rs_db_take_texts(db, rs_db_select(db, __VA_ARGS__))

/* These finalize the statement. */
int64_t rs_db_take_number(RsDatabase *db, RsStatement *taken);
double rs_db_take_real(RsDatabase *db, RsStatement *taken);
char *rs_db_take_text(RsDatabase *db, RsStatement *taken);
GPtrArray *rs_db_take_texts(RsDatabase *db, RsStatement *taken);

/* Whether there is another row. */
bool rs_db_next(RsDatabase *db, RsStatement *statement);

bool rs_db_has_table(RsDatabase *db, const char *name);

static inline const char *rs_db_column(RsStatement *statement, int column)
{
	return (const char *)sqlite3_column_text(statement, column);
}

/* As a cell of the given type. */
RsCell rs_db_cell(RsStatement *statement, int column, RsColumnType type);

/* Emits the rows as this table, whose columns they must have. */
void rs_db_emit_rows(RsDatabase *db, RsStatement *rows, const RsTable *table, RsSink *sink);

/* In percentile.c. Every database has the function. */
void rs_db_add_percentile(RsDatabase *db);
