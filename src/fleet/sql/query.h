// SPDX-License-Identifier: GPL-2.0-or-later
/* A user's SQL, over a store or over the tables of a capture. */
#pragma once

#include "engine/run.h"
#include "fleet/sql/sqlite.h"

/* Their rows are for rs_query_emit(). A fault in the SQL is an error of usage. */
RsStatement *rs_query_store(RsDatabase *store, const char *sql, GError **error);

/*
 * First computes the tables that the SQL names into `db`, which is empty. `pointers` may be NULL,
 * or else gets the addresses that the events' fields hold.
 */
RsStatement *rs_query_capture(RsDatabase *db, const char *sql, const RsCapture *capture,
			      const RsRequest *request, RsHealth *health, RsMap *pointers,
			      GError **error);

/* Creates all the tables that a capture could fill, without rows. */
bool rs_query_declare_all(RsDatabase *db, const RsCapture *capture, const RsRequest *request,
			  RsHealth *health, GError **error);

/* A row for each table and view, with its columns. */
extern const char rs_schema_sql[];

/* As a table of this name. */
bool rs_query_emit(RsDatabase *db, RsStatement *rows, const char *name, const char *title,
		   RsSink *sink, GError **error);
