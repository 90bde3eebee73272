// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * SQL runs on SQLite, through the thin wrapper in sqlite.c. A store (store.c) is one database with
 * the tables of many traces, and a query on it runs as it is. A query on a capture starts with an
 * empty database: query.c prepares the statement, creates each table that SQLite says is missing,
 * and then fills them all in one analysis. table_sink.c loads the passes' tables, event_tables.c
 * gives each type of event a table, and percentile.c adds an aggregate.
 *
 * virtual_tables.c learns from SQLite's planner which columns, times and CPUs the query needs, and
 * pushdown.c spares the rest. A query that runs through one table once stores nothing: it reads
 * row_stream.c as a virtual table.
 */
#pragma once

#include "engine/run.h"
#include "fleet/sql/sqlite.h"

/* Returns a statement for rs_query_emit(). A fault in the SQL is an error of usage. */
RsStatement *rs_query_prepare(RsDatabase *db, const char *sql, GError **error);

typedef struct RsCaptureQuery RsCaptureQuery;

/*
 * Computes the tables that the SQL names, unless it can run while the capture is read. What the
 * arguments point to must outlast it. `pointers` may be NULL, or else gets the addresses that the
 * events' fields hold; the capture is then always read here.
 */
RsCaptureQuery *rs_capture_query_new(const char *sql, const RsCapture *capture,
				     const RsRequest *request, RsHealth *health, RsMap *pointers,
				     GError **error);
void rs_capture_query_free(RsCaptureQuery *query);

/*
 * Emits the table `result`, once, and completes the health. The progress goes where `shown` says.
 * With `reads_all`, the capture is read to its end even if the query needs no more rows.
 */
bool rs_capture_query_emit(RsCaptureQuery *query, const RsRequest *shown, bool reads_all,
			   RsSink *sink, GError **error);

/* Creates all the tables that a capture could fill, without rows. */
bool rs_query_declare_all(RsDatabase *db, const RsCapture *capture, const RsRequest *request,
			  RsHealth *health, GError **error);

/* A row for each table and view, with its columns. */
extern const char rs_schema_sql[];

/* Emits the rows as a table of this name. */
bool rs_query_emit(RsDatabase *db, RsStatement *rows, const char *name, const char *title,
		   RsSink *sink, GError **error);
