// SPDX-License-Identifier: GPL-2.0-or-later
/* Each type of event as a table in a database, with its fields as columns. */
#pragma once

#include "base/map.h"
#include "engine/run.h"
#include "fleet/sql/virtual_tables.h"

typedef struct RsEventTables RsEventTables;

/* `pointers` may be NULL, or else gets the addresses that the rows hold. */
RsEventTables *rs_event_tables_new(RsDatabase *db, const RsCapture *capture, RsMap *pointers);
void rs_event_tables_free(RsEventTables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsEventTables, rs_event_tables_free)

/* Creates the table NAME or SYSTEM:NAME, without rows. False if the capture has no such event. */
bool rs_event_tables_add(RsEventTables *tables, const char *name);

/* How many types of event have been added. Several can share a table. */
unsigned int rs_event_tables_count_types(const RsEventTables *tables);

/*
 * Makes a request for RS_RECORDS_TABLE fill them with what the query needs. The rows go to `sink`
 * instead unless that is NULL, and then there must be only one type. Returns whether they need
 * the names of the running tasks.
 */
bool rs_event_tables_ask(RsEventTables *tables, const RsVirtualTables *needs, RsSink *sink,
			 RsQuestion *question);

/* After that: widens these to hold all the rows that they need. */
void rs_event_tables_widen(const RsEventTables *tables, RsBounds *times, RsBounds *cpus);
