// SPDX-License-Identifier: GPL-2.0-or-later
/* A sink that adds each table's rows to the database's table of that name. */
#pragma once

#include "fleet/sql/sqlite.h"

typedef struct {
	RsSink sink;
	RsDatabase *db;
	const char *trace; /* fills a first column `trace`; NULL for no such column */
	const char *only; /* the one table to take, or NULL for all */
	const RsTable *table;
	RsStatement *insert;
	GHashTable *ended; /* the names of the tables that it has been given */
} RsTableSink;

void rs_table_sink_init(RsTableSink *loader, RsDatabase *db, const char *trace);
void rs_table_sink_clear(RsTableSink *loader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RsTableSink, rs_table_sink_clear)

/* Creates the table, or adds the columns that it lacks. */
void rs_db_provide_table(RsDatabase *db, const RsTable *table, bool has_trace);

/* The reverse of a loader: emits a table that has a `trace` column, in that column's order. */
void rs_db_emit_table(RsDatabase *db, const RsTable *table, bool for_people, RsSink *sink);
