// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A query, prepared on virtual copies of a database's tables. SQLite's planner tells those which
 * columns and values the query needs. If it scans one table once, it can also run on them.
 */
#pragma once

#include "fleet/sql/row_stream.h"

/* A row is needed only if its value is from `least` to `most`. */
typedef struct {
	int64_t least, most;
} RsBounds;

#define RS_UNBOUNDED ((RsBounds){ INT64_MIN, INT64_MAX })
#define RS_NO_VALUES ((RsBounds){ INT64_MAX, INT64_MIN })

static inline bool rs_is_unbounded(RsBounds bounds)
{
	return bounds.least == INT64_MIN && bounds.most == INT64_MAX;
}

static inline void rs_bounds_widen(RsBounds *bounds, RsBounds more)
{
	bounds->least = MIN(bounds->least, more.least);
	bounds->most = MAX(bounds->most, more.most);
}

static inline bool rs_is_out_of_bounds(const RsCell *cell, RsBounds bounds)
{
	return cell->known && (cell->number < bounds.least || cell->number > bounds.most);
}

typedef struct RsVirtualTables RsVirtualTables;

/* `sql` is a sound query on `db`. Whatever cannot be learnt of it counts as needed. */
RsVirtualTables *rs_virtual_tables_new(RsDatabase *db, const char *sql);
void rs_virtual_tables_free(RsVirtualTables *tables);

bool rs_virtual_needs_column(const RsVirtualTables *tables, const char *name, const char *column);
RsBounds rs_virtual_bounds(const RsVirtualTables *tables, const char *name, const char *column);

/*
 * Whether there is one table, and the query only runs through it once. Its rows are then the same
 * as from a real table, and in the same order. In a join they would not be, since SQLite makes no
 * index of its own for a virtual table.
 */
bool rs_virtual_scans_once(const RsVirtualTables *tables);

/* For such a query: the stream for that table's rows. It is freed with the tables. */
RsRowStream *rs_virtual_stream(RsVirtualTables *tables);

/* The query that reads the stream, and its database. They last as long as the tables. */
RsStatement *rs_virtual_query(const RsVirtualTables *tables, RsDatabase **db);
