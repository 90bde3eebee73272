// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/sql/table_sink.h"

static const char *declared_type(RsColumnType type)
{
	if (type >= RS_COLUMN_TEXT)
		return "TEXT";
	return type == RS_COLUMN_REAL ? "REAL" : "INTEGER";
}

static bool has_column(RsDatabase *db, const char *table, const char *column)
{
	return !sqlite3_table_column_metadata(db->sqlite, "main", table, column, NULL, NULL, NULL,
					      NULL, NULL);
}

static void append_name(GString *list, const char *name)
{
	char *quoted = sqlite3_mprintf(", \"%w\"", name);

	g_string_append(list, quoted);
	sqlite3_free(quoted);
}

static void create_table(RsDatabase *db, const RsTable *table, bool has_trace)
{
	g_autoptr(GString) columns = g_string_new(has_trace ? ", trace TEXT NOT NULL" : "");

	for (size_t i = 0; i < table->n_columns; i++) {
		if (!table->columns[i].name)
			continue;
		append_name(columns, table->columns[i].name);
		g_string_append_printf(columns, " %s", declared_type(table->columns[i].type));
	}
	rs_db_run(db, "CREATE TABLE \"%w\" (%s)", table->name,
		  columns->len ? columns->str + 2 : "");
	if (has_trace)
		rs_db_run(db, "CREATE INDEX \"%w by trace\" ON \"%w\" (trace)", table->name,
			  table->name);
}

void rs_db_provide_table(RsDatabase *db, const RsTable *table, bool has_trace)
{
	/* has_column() asks SQLite's cache, and only a read sees what another writer has added. */
	rs_db_run(db, "SELECT 1 FROM sqlite_master LIMIT 1");
	if (db->error)
		return;
	if (!has_column(db, table->name, NULL))
		create_table(db, table, has_trace);
	for (const RsColumn *column = table->columns; column < table->columns + table->n_columns;
	     column++)
		if (column->name && !has_column(db, table->name, column->name))
			rs_db_run(db, "ALTER TABLE \"%w\" ADD COLUMN \"%w\" %s", table->name,
				  column->name, declared_type(column->type));
}

static void begin(RsSink *sink, const RsTable *table)
{
	RsTableSink *loader = (RsTableSink *)sink;
	g_autoptr(GString) names = g_string_new(loader->trace ? ", trace" : "");
	g_autoptr(GString) marks = g_string_new(loader->trace ? ", ?" : "");

	loader->table = table;
	if (loader->only && !g_str_equal(loader->only, table->name))
		return;
	for (size_t i = 0; i < table->n_columns; i++) {
		if (!table->columns[i].name)
			continue;
		append_name(names, table->columns[i].name);
		g_string_append(marks, ", ?");
	}
	rs_db_provide_table(loader->db, table, loader->trace);
	if (names->len)
		loader->insert = rs_db_select(loader->db, "INSERT INTO \"%w\" (%s) VALUES (%s)",
					      table->name, names->str + 2, marks->str + 2);
	if (loader->insert && loader->trace)
		sqlite3_bind_text(loader->insert, 1, loader->trace, -1, SQLITE_STATIC);
}

static void bind_cell(RsStatement *statement, int parameter, RsColumnType type, const RsCell *cell)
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

static void row(RsSink *sink, const RsCell *cells)
{
	RsTableSink *loader = (RsTableSink *)sink;
	const RsTable *table = loader->table;
	int parameter = loader->trace ? 2 : 1;

	if (!loader->insert)
		return;
	for (size_t i = 0; i < table->n_columns; i++)
		if (table->columns[i].name)
			bind_cell(loader->insert, parameter++,
				  rs_cell_type(&table->columns[i], &cells[i]), &cells[i]);
	rs_db_next(loader->db, loader->insert);
	sqlite3_reset(loader->insert);
	sink->failed = loader->db->error;
}

static void end(RsSink *sink, G_GNUC_UNUSED uint64_t rows_left_out)
{
	RsTableSink *loader = (RsTableSink *)sink;

	g_hash_table_add(loader->ended, g_strdup(loader->table->name));
	sqlite3_finalize(g_steal_pointer(&loader->insert));
	sink->failed = loader->db->error;
}

void rs_table_sink_init(RsTableSink *loader, RsDatabase *db, const char *trace)
{
	*loader = (RsTableSink){ .sink = { begin, row, end, false },
				 .db = db,
				 .trace = trace,
				 .ended = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
								NULL) };
}

void rs_table_sink_clear(RsTableSink *loader)
{
	sqlite3_finalize(loader->insert);
	g_clear_pointer(&loader->ended, g_hash_table_unref);
}

/* Some columns normally appear only in a title. With many traces they need a heading. */
static RsColumn as_stored(const RsColumn *column, bool is_last)
{
	RsColumn stored = *column;

	if (!stored.heading) {
		stored.heading = stored.name;
		stored.rank = rs_column_is_text(column) ? RS_KEEP : RS_IF_WIDE;
	}
	if (stored.type >= RS_COLUMN_PROSE && !(is_last && stored.type == RS_COLUMN_PROSE))
		stored.type = RS_COLUMN_TEXT;
	if (stored.type == RS_COLUMN_DEPTH)
		stored.type = RS_COLUMN_ID;
	return stored;
}

void rs_db_emit_table(RsDatabase *db, const RsTable *table, bool for_people, RsSink *sink)
{
	RsColumn columns[RS_MAX_COLUMNS] = { { "trace", RS_COLUMN_TEXT, "Trace", RS_KEEP } };
	RsTable shown = { .name = table->name,
			  .title = table->title,
			  .when_empty = table->when_empty,
			  .columns = columns,
			  .n_columns = 1,
			  .ranked_by = for_people ? table->ranked_by : NULL,
			  .limit = table->limit == RS_LIMIT_ALL ? RS_LIMIT_ALL : RS_LIMIT_TEXT,
			  .fixed_order = table->fixed_order,
			  .flows = table->flows };
	g_autoptr(RsStatement) rows = NULL;
	g_autoptr(GString) names = g_string_new("trace");

	for (size_t i = 0; i < table->n_columns; i++) {
		const RsColumn *column = &table->columns[i];

		if (!column->name)
			continue;
		columns[shown.n_columns++] = as_stored(column, i + 1 == table->n_columns);
		/* An older release's table lacks the columns that have been added since. */
		if (has_column(db, table->name, column->name))
			append_name(names, column->name);
		else
			g_string_append(names, ", NULL");
	}
	if (rs_db_has_table(db, table->name))
		rows = rs_db_select(db, "SELECT %s FROM \"%w\" ORDER BY trace, rowid", names->str,
				    table->name);
	rs_db_emit_rows(db, rows, &shown, sink);
}
