// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/batch/merge.h"

#include "fleet/batch/store_upgrade.h"
#include "fleet/sql/table_sink.h"

typedef struct {
	RsDatabase *into, *from;
	const char *trace, *renamed; /* the trace at hand, in `from` and in `into` */
	bool is_version_1; /* of `from` */
	GHashTable *added; /* the set of the rows of `into` that came from it */
} Copy;

static RsColumnType type_declared(const char *declared)
{
	if (!g_strcmp0(declared, "TEXT"))
		return RS_COLUMN_TEXT;
	return !g_strcmp0(declared, "REAL") ? RS_COLUMN_REAL : RS_COLUMN_ID;
}

/* Copies any columns after `trace`, since the table may be a plugin's or a later release's. */
static void copy_table(const Copy *copy, const char *name)
{
	g_autoptr(RsStatement) rows =
		rs_db_select(copy->from, "SELECT * FROM \"%w\" WHERE trace = %Q ORDER BY rowid",
			     name, copy->trace);
	g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
	RsColumn columns[RS_MAX_COLUMNS + 1] = { { .type = RS_COLUMN_TEXT } };
	RsTable table = { .name = name, .columns = columns, .n_columns = 1 };
	g_auto(RsTableSink) loader = { 0 };

	for (int i = 1; i < MIN(sqlite3_column_count(rows), RS_MAX_COLUMNS + 1); i++)
		columns[table.n_columns++] =
			(RsColumn){ .name = g_string_chunk_insert(names,
								  sqlite3_column_name(rows, i)),
				    .type = type_declared(sqlite3_column_decltype(rows, i)) };
	rs_table_sink_init(&loader, copy->into, copy->renamed);
	rs_db_emit_rows(copy->from, rows, &table, &loader.sink);
}

/* Two stores may hold different tables, so this copies each that `into` lacks or has outdated. */
static void copy_results(const Copy *copy)
{
	g_autoptr(RsStatement) labels = rs_db_select(
		copy->from, "SELECT key, value FROM labels WHERE trace = %Q", copy->trace);
	g_autoptr(RsStatement) runs = rs_db_select(
		copy->from, "SELECT name, options, answered, %s FROM runs WHERE trace = %Q",
		copy->is_version_1 ? "0" : "revision", copy->trace);

	while (rs_db_next(copy->from, labels))
		rs_results_label(copy->into, copy->renamed, rs_db_column(labels, 0),
				 rs_db_column(labels, 1));
	while (rs_db_next(copy->from, runs)) {
		const char *name = rs_db_column(runs, 0);
		int revision = sqlite3_column_int(runs, 3);

		if (rs_db_number(copy->into,
				 "SELECT revision >= %d FROM runs WHERE trace = %Q AND name = %Q",
				 revision, copy->renamed, name))
			continue;
		rs_results_forget(copy->into, copy->renamed, name);
		rs_db_run(copy->into,
			  "INSERT INTO runs (trace, name, options, answered, revision) "
			  "VALUES (%Q, %Q, %Q, %d, %d)",
			  copy->renamed, name, rs_db_column(runs, 1), sqlite3_column_int(runs, 2),
			  revision);
		if (rs_db_has_table(copy->from, name))
			copy_table(copy, name);
	}
}

#define TRACE_COLUMNS "path, location, size, modified_ns, status, error, events, dur_ns"
enum {
	PATH,
	LOCATION,
	SIZE,
	MODIFIED,
	STATUS,
	DIGEST = 8,
	REVISION,
};

static void copy_trace_row(const Copy *copy, RsStatement *row)
{
	g_autoptr(RsStatement) insert =
		rs_db_select(copy->into,
			     "INSERT OR REPLACE INTO traces (" TRACE_COLUMNS
			     ", digest) VALUES (%Q, ?, ?, ?, ?, ?, ?, ?, ?)",
			     copy->renamed);

	for (int i = LOCATION; insert && i <= DIGEST; i++)
		sqlite3_bind_value(insert, i, sqlite3_column_value(row, i));
	rs_db_next(copy->into, insert);
}

/* Finds the row of the same file, if reading it failed in either store. */
static char *find_failure(const Copy *copy, RsStatement *row, bool has_failed)
{
	const char *location = rs_db_column(row, LOCATION);

	return rs_db_text(copy->into,
			  "SELECT path FROM traces WHERE (location = %Q OR path = %Q) AND CASE "
			  "WHEN %d AND status = 'failed' AND location = %Q THEN 1 "
			  "WHEN %d OR status = 'failed' THEN "
			  "coalesce(digest = %Q, size = %lld AND modified_ns = %lld) END "
			  "ORDER BY status = 'failed' DESC",
			  location, copy->trace, has_failed, location, has_failed,
			  rs_db_column(row, DIGEST), sqlite3_column_int64(row, SIZE),
			  sqlite3_column_int64(row, MODIFIED));
}

/* Finds the same trace's row, or NULL. Two rows of one store are never merged into one. */
static char *find_twin(const Copy *copy, RsStatement *row, bool has_failed)
{
	const char *digest = rs_db_column(row, DIGEST);
	g_autoptr(RsStatement) same =
		rs_db_select(copy->into,
			     "SELECT path FROM traces WHERE digest = %Q AND status != 'failed' "
			     "ORDER BY location = %Q DESC, rowid",
			     digest, rs_db_column(row, LOCATION));
	g_autofree char *twin = NULL;

	while (!has_failed && rs_db_next(copy->into, same))
		if (!g_hash_table_contains(copy->added, rs_db_column(same, 0)))
			return g_strdup(rs_db_column(same, 0));
	if (!has_failed)
		twin = rs_upgrade_find_row(copy->into, copy->from, copy->trace, digest,
					   copy->added);
	if (!twin)
		twin = find_failure(copy, row, has_failed);
	return twin && !g_hash_table_contains(copy->added, twin) ? g_steal_pointer(&twin) : NULL;
}

static void combine_trace(Copy copy, RsStatement *row, RsCombineCounts *counts)
{
	bool has_failed = !g_strcmp0(rs_db_column(row, STATUS), "failed");
	g_autofree char *twin = find_twin(&copy, row, has_failed);
	g_autofree char *name =
		twin ? g_strdup(twin) :
		       rs_results_name(copy.into, copy.trace, rs_db_column(row, LOCATION));
	bool had_failed = rs_db_number(
		copy.into, "SELECT status = 'failed' FROM traces WHERE path = %Q", name);

	copy.renamed = name;
	counts->added += !twin;
	counts->repeated += twin != NULL;
	if (twin && has_failed)
		return;
	if (!twin)
		g_hash_table_add(copy.added, g_strdup(name));
	if (had_failed)
		rs_db_run(copy.into, "DELETE FROM runs WHERE trace = %Q", name);
	/* The row's own figures come from `sources`. */
	if (!rs_db_number(copy.into,
			  "SELECT revision >= %d FROM runs WHERE trace = %Q AND name = 'sources'",
			  sqlite3_column_int(row, REVISION), name))
		copy_trace_row(&copy, row);
	copy_results(&copy);
}

/* A shard that is merged again may since have replaced some damaged and failed rows. */
static void copy_replacements(const Copy *copy)
{
	g_autoptr(RsStatement) rows =
		rs_db_select(copy->from, "SELECT location, size, modified_ns FROM replaced");
	g_autoptr(GPtrArray) gone = NULL;

	while (rs_db_next(copy->from, rows))
		rs_db_run(copy->into, "INSERT OR IGNORE INTO replaced VALUES (%Q, %lld, %lld)",
			  rs_db_column(rows, 0), sqlite3_column_int64(rows, 1),
			  sqlite3_column_int64(rows, 2));
	gone = rs_db_texts(copy->into, "SELECT path FROM traces JOIN replaced USING (location, "
				       "size, modified_ns) WHERE status != 'ok'");
	for (unsigned int i = 0; i < gone->len; i++)
		rs_results_forget(copy->into, gone->pdata[i], NULL);
}

static bool has_been_replaced(RsDatabase *store, RsStatement *row)
{
	return g_strcmp0(rs_db_column(row, STATUS), "ok") != 0 &&
	       rs_db_number(store,
			    "SELECT 1 FROM replaced WHERE location = %Q AND size = %lld AND "
			    "modified_ns = %lld",
			    rs_db_column(row, LOCATION), sqlite3_column_int64(row, SIZE),
			    sqlite3_column_int64(row, MODIFIED));
}

bool rs_results_combine(RsDatabase *store, const char *path, RsCombineCounts *counts,
			GError **error)
{
	g_autoptr(RsDatabase) from = rs_results_open(path, false, error);
	g_autoptr(GHashTable) added = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(RsStatement) traces = NULL;
	Copy copy = { .into = store, .from = from, .added = added };

	if (!from)
		return false;
	copy.is_version_1 = rs_results_version(from) == 1;
	if (!copy.is_version_1)
		copy_replacements(&copy);
	traces =
		rs_db_select(from, "SELECT " TRACE_COLUMNS ", %s FROM traces ORDER BY path",
			     copy.is_version_1 ? "NULL, 0" :
						 "digest, (SELECT revision FROM runs WHERE trace = "
						 "traces.path AND name = 'sources')");
	while (!store->error && rs_db_next(from, traces)) {
		copy.trace = rs_db_column(traces, PATH);
		if (has_been_replaced(store, traces))
			counts->repeated++;
		else
			combine_trace(copy, traces, counts);
	}
	rs_upgrade_split_archives(store);
	return rs_db_is_sound(from, error) && rs_db_is_sound(store, error);
}
