// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/sql/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/latency/tables.h"
#include "base/fail.h"
#include "base/file.h"
#include "fleet/sql/table_sink.h"
#include "output/atomic_file.h"

#define APPLICATION_ID 0x52696e67 /* "Ring" */
#define REVISION_COLUMN "revision INTEGER NOT NULL DEFAULT 0"
#define SQLITE_MAGIC "SQLite format 3"

/* Only SQLite's own functions, so that any program can read the views. */
#define PERCENTILE(column, thousandths) \
	", min(CASE WHEN up_to * 1000 >= cases * " #thousandths " THEN dur_ns END) AS " column
#define P50 PERCENTILE("p50_ns", 500)
#define P90 PERCENTILE("p90_ns", 900)
#define P99 PERCENTILE("p99_ns", 990)
#define P999 PERCENTILE("p999_ns", 999)
#define FLEET(view, group) \
	"CREATE VIEW " view " AS SELECT " group ", count(DISTINCT trace) AS traces, " \
	"sum(count) AS count, min(dur_ns) AS min_ns" P50 P90 P99 P999 ", max(dur_ns) AS max_ns " \
	"FROM (SELECT *, sum(count) OVER (PARTITION BY " group " ORDER BY dur_ns) AS up_to, " \
	"sum(count) OVER (PARTITION BY " group ") AS cases FROM buckets) GROUP BY " group

static const RsColumn trace_columns[] = {
	{ "path", RS_COLUMN_TEXT, "Trace", RS_KEEP },
	{ "status", RS_COLUMN_TEXT, "Status", RS_KEEP },
	{ "events", RS_COLUMN_COUNT, "Events", RS_KEEP },
	{ "dur_ns", RS_COLUMN_DURATION, "Length", RS_IF_ROOM },
	{ "error", RS_COLUMN_PROSE, "Error", RS_KEEP },
};

const RsTable rs_traces_table = {
	.name = "traces",
	.title = "Traces",
	RS_COLUMNS(trace_columns),
	.limit = RS_LIMIT_TEXT,
};

bool rs_is_database(const char *path)
{
	g_autoptr(RsFile) file =
		g_file_test(path, G_FILE_TEST_IS_REGULAR) ? rs_file_open(path, NULL) : NULL;
	char start[sizeof(SQLITE_MAGIC)];

	return file && rs_file_read(file, 0, start, sizeof(start)) == sizeof(start) &&
	       !memcmp(start, SQLITE_MAGIC, sizeof(start));
}

static bool is_blank(RsDatabase *store)
{
	return !rs_db_number(store, "SELECT count(*) FROM sqlite_master") &&
	       !rs_db_number(store, "PRAGMA application_id");
}

static void create_traces(RsDatabase *store)
{
	rs_db_run(
		store,
		"CREATE TABLE traces (path TEXT NOT NULL PRIMARY KEY, status TEXT NOT NULL, "
		"error TEXT, events INTEGER, dur_ns INTEGER, location TEXT NOT NULL, "
		"size INTEGER, modified_ns INTEGER, digest TEXT);"
		"CREATE INDEX \"traces by location\" ON traces (location);"
		"CREATE INDEX \"traces by digest\" ON traces (digest);"
		"CREATE INDEX \"traces by length\" ON traces (dur_ns);"
		"CREATE TABLE files (file TEXT NOT NULL, stamp TEXT, revision INTEGER, "
		"member TEXT, digest TEXT);"
		"CREATE INDEX \"files by file\" ON files (file, member);"
		"CREATE TABLE replaced (location TEXT NOT NULL, size INTEGER, modified_ns INTEGER, "
		"UNIQUE (location, size, modified_ns));"
		"PRAGMA user_version = %d",
		RS_RESULTS_VERSION);
}

static void create_schema(RsDatabase *store)
{
	rs_db_run(store, "PRAGMA application_id = %d", APPLICATION_ID);
	create_traces(store);
	rs_db_run(store,
		  "CREATE TABLE labels (trace TEXT NOT NULL, key TEXT NOT NULL, value TEXT, "
		  "PRIMARY KEY (trace, key));"
		  "CREATE TABLE runs (trace TEXT NOT NULL, name TEXT NOT NULL, options TEXT, "
		  "answered INTEGER, " REVISION_COLUMN ", PRIMARY KEY (trace, name))");
	rs_db_provide_table(store, &rs_buckets_table, true);
	rs_db_run(store, FLEET("fleet", "kind, name"));
	rs_db_run(store, FLEET("fleet_totals", "kind"));
}

/* `location` was unique, and only a new table can drop that. What a user has added stays. */
static void upgrade_version_1(RsDatabase *store)
{
	g_autoptr(GPtrArray) additions =
		rs_db_texts(store, "SELECT sql FROM sqlite_master WHERE tbl_name = 'traces' "
				   "AND type IN ('index', 'trigger')");
	g_autoptr(GPtrArray) columns = NULL;
	g_autofree char *all = rs_db_text(
		store,
		"SELECT group_concat(printf('\"%%w\"', name)) FROM pragma_table_info('traces')");

	rs_db_run(store, "CREATE TEMP TABLE version_1 AS SELECT * FROM traces; DROP TABLE traces");
	create_traces(store);
	columns = rs_db_texts(store, "SELECT printf('\"%%w\" %%s', name, type) FROM "
				     "pragma_table_info('version_1') WHERE name NOT IN "
				     "(SELECT name FROM pragma_table_info('traces'))");
	for (unsigned int i = 0; i < columns->len; i++)
		rs_db_run(store, "ALTER TABLE traces ADD COLUMN %s",
			  (const char *)columns->pdata[i]);
	rs_db_run(store,
		  "INSERT INTO traces (%s) SELECT * FROM version_1; DROP TABLE version_1;"
		  "ALTER TABLE runs ADD COLUMN " REVISION_COLUMN,
		  all);
	/* Only the first statement of a text is prepared, so a forged schema can run no other. */
	for (unsigned int i = 0; i < additions->len; i++)
		g_ptr_array_unref(rs_db_texts(store, "%s", (const char *)additions->pdata[i]));
}

int64_t rs_results_version(RsDatabase *store)
{
	return rs_db_number(store, "PRAGMA user_version");
}

/* The schema is checked under the write lock, since another run may be creating it too. */
static void prepare_to_write(RsDatabase *store)
{
	rs_db_run(store, "BEGIN IMMEDIATE");
	if (is_blank(store))
		create_schema(store);
	else if (rs_db_number(store, "PRAGMA application_id") == APPLICATION_ID &&
		 rs_results_version(store) == 1)
		upgrade_version_1(store);
	rs_db_run(store, "COMMIT");
}

static bool check_file(const char *path, bool to_write, GError **error)
{
	g_autoptr(RsFile) file = rs_file_open(path, error);

	return file &&
	       ((to_write && !file->size) || rs_is_database(path) ||
		rs_fail(error, to_write ? RS_ERROR_USAGE : RS_ERROR_INPUT, "%s is no store%s", path,
			to_write ? ", and will not be overwritten" : "; batch makes them"));
}

static bool check_version(RsDatabase *store, GError **error)
{
	int64_t application = rs_db_number(store, "PRAGMA application_id");
	int64_t version = rs_results_version(store);

	if (!rs_db_is_sound(store, error))
		return false;
	if (application != APPLICATION_ID || version < 1)
		return rs_fail(error, store->blame, "%s is a database, but no store of Ringside's",
			       store->name);
	return version <= RS_RESULTS_VERSION ||
	       rs_fail(error, store->blame,
		       "%s is a store of version %" G_GINT64_FORMAT
		       ", from a newer release of Ringside; this one reads up to version %d",
		       store->name, version, RS_RESULTS_VERSION);
}

/* Two first runs may race. The loser must use the winner's file, and not replace it. */
static bool publish(RsAtomicFile *destination, GError **error)
{
	if (destination->temporary && !fsync(destination->fd) &&
	    (!renameat2(AT_FDCWD, destination->temporary, AT_FDCWD, destination->target,
			RENAME_NOREPLACE) ||
	     errno == EEXIST || !link(destination->temporary, destination->target) ||
	     errno == EEXIST))
		return true;
	return rs_atomic_file_commit(destination, error);
}

/* SQLite would first make an empty file, which a kill could leave behind. */
static bool create_file(const char *path, GError **error)
{
	g_autoptr(RsDatabase) blank = rs_db_open(NULL, true);
	g_autoptr(RsAtomicFile) destination = NULL;
	sqlite3_int64 size = 0;
	unsigned char *bytes;
	bool done;

	create_schema(blank);
	destination = rs_db_is_sound(blank, error) ? rs_atomic_file_open(path, error) : NULL;
	if (!destination)
		return false;
	bytes = sqlite3_serialize(blank->sqlite, "main", &size, 0);
	done = (bytes && rs_write_all(destination->fd, bytes, (size_t)size)) ||
	       rs_fail(error, RS_ERROR_OUTPUT, "cannot write %s: %s", path, g_strerror(errno));
	sqlite3_free(bytes);
	return done && publish(destination, error);
}

RsDatabase *rs_results_open(const char *path, bool to_write, GError **error)
{
	g_autoptr(RsDatabase) store = NULL;

	if (path && to_write && !g_file_test(path, G_FILE_TEST_EXISTS) && !create_file(path, error))
		return NULL;
	if (path && !check_file(path, to_write, error))
		return NULL;
	store = rs_db_open(path, to_write);
	if (to_write)
		prepare_to_write(store);
	return check_version(store, error) ? g_steal_pointer(&store) : NULL;
}

int64_t rs_results_count_outdated(RsDatabase *store)
{
	return rs_db_number(store,
			    "SELECT count(DISTINCT trace) FROM runs WHERE answered AND %s < %d",
			    rs_results_version(store) == 1 ? "0" : "revision", RS_FIGURES_REVISION);
}

/* Whether `name`, from another directory, also leads to its holder. If not, that one has moved. */
static bool leads_elsewhere(const char *name, const char *location, const char *holder)
{
	while (g_str_has_prefix(name, "../"))
		name += strlen("../");
	return !g_str_equal(holder, location) && g_str_has_suffix(holder, name);
}

char *rs_results_name(RsDatabase *store, const char *name, const char *location)
{
	g_autofree char *holder =
		rs_db_text(store, "SELECT location FROM traces WHERE path = %Q", name);
	g_autofree char *stem =
		g_strdup(holder && leads_elsewhere(name, location, holder) ? location : name);
	char *number = strrchr(stem, '#'), *path = g_strdup(stem);
	int64_t earlier;

	if (!holder)
		return path;
	/* A name from another store may have a number already. */
	if (number && !g_str_has_suffix(location, number) &&
	    !number[1 + strspn(number + 1, G_CSET_DIGITS)])
		*number = '\0';
	earlier = rs_db_number(store, "SELECT count(*) FROM traces WHERE location = %Q", location);
	for (int64_t next = MAX(earlier, 1) + 1;
	     rs_db_number(store, "SELECT 1 FROM traces WHERE path = %Q", path); next++) {
		g_free(path);
		path = g_strdup_printf("%s#%" G_GINT64_FORMAT, stem, next);
	}
	return path;
}

void rs_results_label(RsDatabase *store, const char *trace, const char *key, const char *value)
{
	rs_db_run(store, "INSERT OR IGNORE INTO labels VALUES (%Q, %Q, %Q)", trace, key, value);
}

void rs_results_forget(RsDatabase *store, const char *trace, const char *table)
{
	g_autoptr(RsStatement) runs = rs_db_select(
		store,
		"SELECT name FROM runs WHERE trace = %Q AND answered AND coalesce(name = %Q, 1)",
		trace, table);

	while (rs_db_next(store, runs))
		if (rs_db_has_table(store, rs_db_column(runs, 0)))
			rs_db_run(store, "DELETE FROM \"%w\" WHERE trace = %Q",
				  rs_db_column(runs, 0), trace);
	rs_db_run(store, "DELETE FROM runs WHERE trace = %Q AND coalesce(name = %Q, 1)", trace,
		  table);
	if (!table)
		rs_db_run(store,
			  "DELETE FROM traces WHERE path = %Q; DELETE FROM labels WHERE trace = %Q",
			  trace, trace);
}

void rs_results_emit(RsDatabase *store, const RsTable *table, bool for_people, RsSink *sink)
{
	g_autoptr(RsStatement) traces = rs_db_select(
		store, "SELECT path, status, events, dur_ns, error FROM traces ORDER BY path");

	if (table == &rs_traces_table)
		rs_db_emit_rows(store, traces, table, sink);
	else
		rs_db_emit_table(store, table, for_people, sink);
}
