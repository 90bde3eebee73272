// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/sql/virtual_tables.h"

#include <math.h>

#include "base/fail.h"

/* In SQLite's mask of the columns used, this bit stands for its own column and all later ones. */
#define LAST_BIT 63

typedef struct {
	RsVirtualTables *tables;
	char *name, *declaration;
	GPtrArray *columns, *types;
	/* These cover every scan that the planner has asked about. */
	uint64_t used;
	RsBounds *bounds;
} Table;

struct RsVirtualTables {
	RsDatabase *db;
	RsStatement *query; /* NULL if the tables know nothing of it */
	GPtrArray *tables;
	bool sees_storage; /* it reads rowids or the schema */
	bool scans_once, has_scanned;
	RsRowStream *stream;
};

typedef struct {
	sqlite3_vtab base;
	Table *table;
} Connection;

typedef struct {
	sqlite3_vtab_cursor base;
	RsVirtualTables *tables;
	bool has_row;
} Cursor;

static Table *find_table(const RsVirtualTables *tables, const char *name)
{
	for (unsigned int i = 0; i < tables->tables->len; i++)
		if (!g_ascii_strcasecmp(((Table *)tables->tables->pdata[i])->name, name))
			return tables->tables->pdata[i];
	return NULL;
}

static int connect_table(sqlite3 *sqlite, void *data, G_GNUC_UNUSED int argc,
			 const char *const *argv, sqlite3_vtab **vtab, G_GNUC_UNUSED char **message)
{
	Table *table = find_table(data, argv[2]);
	int result = table ? sqlite3_declare_vtab(sqlite, table->declaration) : SQLITE_ERROR;

	if (result == SQLITE_OK)
		*vtab = g_memdup2(&(Connection){ .table = table }, sizeof(Connection));
	return result;
}

/* With one function for both, SQLite would offer the module itself as a table. */
static int create_table(sqlite3 *sqlite, void *data, int argc, const char *const *argv,
			sqlite3_vtab **vtab, char **message)
{
	return connect_table(sqlite, data, argc, argv, vtab, message);
}

static int disconnect_table(sqlite3_vtab *vtab)
{
	g_free(vtab);
	return SQLITE_OK;
}

/* The integers around a constraint's right side, if that is a number as it is written. */
static bool read_literal(sqlite3_index_info *info, int constraint, RsBounds *around)
{
	sqlite3_value *value;

	if (sqlite3_vtab_rhs_value(info, constraint, &value))
		return false;
	around->least = around->most = sqlite3_value_int64(value);
	if (sqlite3_value_type(value) != SQLITE_FLOAT)
		return sqlite3_value_type(value) == SQLITE_INTEGER;
	if (!(fabs(sqlite3_value_double(value)) < 0x1p53))
		return false;
	around->least--;
	around->most++;
	return true;
}

static RsBounds bounds_in_scan(sqlite3_index_info *info, int column)
{
	RsBounds bounds = RS_UNBOUNDED, around;

	for (int i = 0; i < info->nConstraint; i++) {
		int op = info->aConstraint[i].op;
		bool is_equal = op == SQLITE_INDEX_CONSTRAINT_EQ;

		if (info->aConstraint[i].iColumn != column || !info->aConstraint[i].usable ||
		    !read_literal(info, i, &around))
			continue;
		if (is_equal || op == SQLITE_INDEX_CONSTRAINT_GT ||
		    op == SQLITE_INDEX_CONSTRAINT_GE)
			bounds.least = MAX(bounds.least, around.least);
		if (is_equal || op == SQLITE_INDEX_CONSTRAINT_LT ||
		    op == SQLITE_INDEX_CONSTRAINT_LE)
			bounds.most = MIN(bounds.most, around.most);
	}
	return bounds;
}

/* It takes on no constraint, so SQLite still tests them all, and has only one plan to choose. */
static int note_scan(sqlite3_vtab *vtab, sqlite3_index_info *info)
{
	Table *table = ((Connection *)vtab)->table;

	table->used |= info->colUsed;
	for (unsigned int i = 0; i < table->columns->len; i++) {
		RsBounds bounds = g_str_equal(table->types->pdata[i], "INTEGER") ?
					  bounds_in_scan(info, (int)i) :
					  RS_UNBOUNDED;

		rs_bounds_widen(&table->bounds[i], bounds);
	}
	info->estimatedCost = 1e6;
	info->estimatedRows = 1000000;
	return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor)
{
	*cursor = g_memdup2(&(Cursor){ .tables = ((Connection *)vtab)->table->tables },
			    sizeof(Cursor));
	return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
	g_free(cursor);
	return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *base)
{
	Cursor *cursor = (Cursor *)base;
	RsDatabase *db = cursor->tables->db;

	cursor->has_row = !db->error && rs_row_stream_next(cursor->tables->stream, &db->error);
	return db->error ? SQLITE_ERROR : SQLITE_OK;
}

static int first_row(sqlite3_vtab_cursor *cursor, G_GNUC_UNUSED int plan,
		     G_GNUC_UNUSED const char *plan_text, G_GNUC_UNUSED int argc,
		     G_GNUC_UNUSED sqlite3_value **argv)
{
	RsVirtualTables *tables = ((Cursor *)cursor)->tables;

	if (tables->has_scanned && !tables->db->error)
		rs_set_error(&tables->db->error, RS_ERROR_USAGE,
			     "SQL: SQLite scans a table twice, though its plan says once");
	tables->has_scanned = true;
	return next_row(cursor);
}

static int is_past_end(sqlite3_vtab_cursor *cursor)
{
	return !((Cursor *)cursor)->has_row;
}

static int give_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column)
{
	rs_row_stream_give(((Cursor *)cursor)->tables->stream, column, result);
	return SQLITE_OK;
}

/* A query that reads rowids runs on real tables. */
static int refuse_rowid(G_GNUC_UNUSED sqlite3_vtab_cursor *cursor,
			G_GNUC_UNUSED sqlite3_int64 *rowid)
{
	return SQLITE_ERROR;
}

static const sqlite3_module module = {
	.xCreate = create_table,
	.xConnect = connect_table,
	.xBestIndex = note_scan,
	.xDisconnect = disconnect_table,
	.xDestroy = disconnect_table,
	.xOpen = open_cursor,
	.xClose = close_cursor,
	.xFilter = first_row,
	.xNext = next_row,
	.xEof = is_past_end,
	.xColumn = give_column,
	.xRowid = refuse_rowid,
};

static void add_table(RsVirtualTables *tables, RsDatabase *real, const char *name)
{
	Table *table = g_new(Table, 1);

	*table = (Table){
		tables,
		g_strdup(name),
		rs_db_text(real, "SELECT sql FROM sqlite_master WHERE name = %Q", name),
		rs_db_texts(real, "SELECT name FROM pragma_table_info(%Q)", name),
		.types = rs_db_texts(real, "SELECT type FROM pragma_table_info(%Q)", name),
	};
	table->bounds = g_new(RsBounds, table->columns->len);
	for (unsigned int i = 0; i < table->columns->len; i++)
		table->bounds[i] = RS_NO_VALUES;
	g_ptr_array_add(tables->tables, table);
	if (!real->error)
		rs_db_run(tables->db, "CREATE VIRTUAL TABLE \"%w\" USING rows", name);
}

static void free_table(void *data)
{
	Table *table = data;

	g_free(table->name);
	g_free(table->declaration);
	g_ptr_array_unref(table->columns);
	g_ptr_array_unref(table->types);
	g_free(table->bounds);
	g_free(table);
}

static int note_access(void *data, int action, const char *table, const char *column,
		       G_GNUC_UNUSED const char *schema, G_GNUC_UNUSED const char *view)
{
	RsVirtualTables *tables = data;

	if (action == SQLITE_READ)
		tables->sees_storage |=
			*column && (!find_table(tables, table) || g_str_equal(column, "ROWID"));
	return SQLITE_OK;
}

/*
 * Whether the plan is a chain of loops that each feed the next, with one table at its start. The
 * words of a plan can change with SQLite's version, so any step that is not known here says no.
 */
static bool plan_is_chain(RsDatabase *db, const char *sql, const char *start_of_chain)
{
	g_autoptr(RsStatement) steps = NULL;
	g_autoptr(GHashTable) has_loop = g_hash_table_new(NULL, NULL);
	g_autofree char *explain = g_strconcat("EXPLAIN QUERY PLAN ", sql, NULL);
	unsigned int starts = 0;

	if (sqlite3_prepare_v2(db->sqlite, explain, -1, &steps, NULL))
		return false;
	while (rs_db_next(db, steps)) {
		const char *step = rs_db_column(steps, 3);

		if (g_str_has_prefix(step, "SCAN ") || g_str_has_prefix(step, "SEARCH ")) {
			starts += strstr(step, start_of_chain) != NULL;
			if (!g_hash_table_add(has_loop,
					      GINT_TO_POINTER(sqlite3_column_int(steps, 1))))
				return false;
		} else if (!g_str_has_prefix(step, "USE TEMP B-TREE ") &&
			   !g_str_has_prefix(step, "CO-ROUTINE ") &&
			   !g_str_has_prefix(step, "MATERIALIZE ")) {
			return false;
		}
	}
	return starts == 1 && !db->error;
}

RsVirtualTables *rs_virtual_tables_new(RsDatabase *db, const char *sql)
{
	g_autoptr(GPtrArray) names = rs_db_texts(db, "SELECT name FROM sqlite_master");
	RsVirtualTables *tables = g_new0(RsVirtualTables, 1);

	tables->db = rs_db_open(NULL, true);
	tables->tables = g_ptr_array_new_with_free_func(free_table);
	if (tables->db->error)
		return tables;
	sqlite3_create_module(tables->db->sqlite, "rows", &module, tables);
	for (unsigned int i = 0; i < names->len; i++)
		add_table(tables, db, names->pdata[i]);
	sqlite3_set_authorizer(tables->db->sqlite, note_access, tables);
	if (!db->error && !tables->db->error)
		sqlite3_prepare_v2(tables->db->sqlite, sql, -1, &tables->query, NULL);
	tables->scans_once = tables->query && names->len == 1 && !tables->sees_storage &&
			     plan_is_chain(tables->db, sql, " VIRTUAL TABLE INDEX ");
	return tables;
}

void rs_virtual_tables_free(RsVirtualTables *tables)
{
	if (!tables)
		return;
	sqlite3_finalize(tables->query);
	rs_db_close(tables->db);
	rs_row_stream_free(tables->stream);
	g_ptr_array_unref(tables->tables);
	g_free(tables);
}

static bool is_used(const Table *table, unsigned int column)
{
	return table->used >> MIN(column, LAST_BIT) & 1;
}

/* NULL if nothing is known of the column. */
static const Table *find_column(const RsVirtualTables *tables, const char *name, const char *column,
				unsigned int *index)
{
	const Table *table = tables->query ? find_table(tables, name) : NULL;

	for (*index = 0; table && *index < table->columns->len; ++*index)
		if (!g_ascii_strcasecmp(table->columns->pdata[*index], column))
			return table;
	return NULL;
}

bool rs_virtual_needs_column(const RsVirtualTables *tables, const char *name, const char *column)
{
	unsigned int index;
	const Table *table = find_column(tables, name, column, &index);

	return !table || is_used(table, index);
}

/* Leaving rows out would change the rowids of the rest. */
RsBounds rs_virtual_bounds(const RsVirtualTables *tables, const char *name, const char *column)
{
	unsigned int index;
	const Table *table = find_column(tables, name, column, &index);

	return table && is_used(table, index) && !tables->sees_storage ? table->bounds[index] :
									 RS_UNBOUNDED;
}

bool rs_virtual_scans_once(const RsVirtualTables *tables)
{
	return tables->scans_once;
}

RsRowStream *rs_virtual_stream(RsVirtualTables *tables)
{
	const Table *table = tables->tables->pdata[0];
	g_autoptr(GPtrArray) columns = g_ptr_array_new();

	for (unsigned int i = 0; i < table->columns->len; i++)
		g_ptr_array_add(columns, is_used(table, i) ? table->columns->pdata[i] : NULL);
	tables->stream = rs_row_stream_new(columns);
	return tables->stream;
}

RsStatement *rs_virtual_query(const RsVirtualTables *tables, RsDatabase **db)
{
	*db = tables->db;
	return tables->query;
}
