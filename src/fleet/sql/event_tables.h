// SPDX-License-Identifier: GPL-2.0-or-later
/* Each type of event as a table in a database, with its fields as columns. */
#pragma once

#include "base/map.h"
#include "engine/run.h"
#include "fleet/sql/sqlite.h"

typedef struct RsEventTables RsEventTables;

/* `pointers` may be NULL, or else gets the addresses that the rows hold. */
RsEventTables *rs_event_tables_new(RsDatabase *db, const RsCapture *capture, RsMap *pointers);
void rs_event_tables_free(RsEventTables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsEventTables, rs_event_tables_free)

/* Creates the table NAME or SYSTEM:NAME, without rows. False if the capture has no such event. */
bool rs_event_tables_add(RsEventTables *tables, const char *name);

/* Makes a request for RS_RECORDS_TABLE fill them. False if none has been added. */
bool rs_event_tables_ask(RsEventTables *tables, RsQuestion *question);
