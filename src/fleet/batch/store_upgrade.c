// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/batch/store_upgrade.h"

#include "fleet/batch/table_spool.h"
#include "fleet/sql/table_sink.h"
#include "import/search.h"
#include "import/unpack/unpack.h"

#define UNKNOWN_SIZE (-1)

/* What tells one trace from another, short of a digest. */
typedef struct {
	char *path, *location;
	int64_t size, plain_size, modified_ns;
	int64_t n_sources, events, start_ns, dur_ns;
} Marks;

static void marks_clear(Marks *marks)
{
	g_free(marks->path);
	g_free(marks->location);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Marks, marks_clear)

static bool is_in_packed_file(const char *location)
{
	g_auto(GStrv) names = g_strsplit(location, "/", 0);

	for (char **name = names; *name; name++) {
		size_t length = strlen(*name);

		rs_drop_compression_suffix(*name);
		if (strlen(*name) < length || rs_is_named_like_archive(*name))
			return true;
	}
	return false;
}

static void read_sources(Marks *marks, RsDatabase *db, const char *trace)
{
	g_autoptr(RsStatement) row =
		rs_db_has_table(db, "sources") ?
			rs_db_select(db,
				     "SELECT count(DISTINCT path), sum(events), min(start_ns), "
				     "max(end_ns) - min(start_ns) FROM sources WHERE trace = %Q",
				     trace) :
			NULL;

	if (!rs_db_next(db, row))
		return;
	marks->n_sources = sqlite3_column_int64(row, 0);
	marks->events = sqlite3_column_int64(row, 1);
	marks->start_ns = sqlite3_column_int64(row, 2);
	marks->dur_ns = sqlite3_column_int64(row, 3);
}

static void read_marks(Marks *marks, RsDatabase *store, const char *trace)
{
	g_autoptr(RsStatement) row = rs_db_select(
		store, "SELECT location, size, modified_ns FROM traces WHERE path = %Q", trace);
	const char *location = rs_db_next(store, row) ? rs_db_column(row, 0) : NULL;

	*marks = (Marks){ .path = g_strdup(trace), .location = g_strdup(location ? location : "") };
	if (!location)
		return;
	marks->size = sqlite3_column_int64(row, 1);
	marks->plain_size = is_in_packed_file(location) ? UNKNOWN_SIZE : marks->size;
	marks->modified_ns = sqlite3_column_int64(row, 2);
	read_sources(marks, store, trace);
}

static bool are_same_trace(const Marks *a, const Marks *b)
{
	bool same_place = g_str_equal(a->location, b->location) || g_str_equal(a->path, b->path);
	bool same_size = a->size == b->size ||
			 (a->plain_size == b->plain_size && a->plain_size != UNKNOWN_SIZE);
	bool same_events = a->events == b->events, same_length = a->dur_ns == b->dur_ns;
	/* With --relative it is 0. */
	bool same_start = a->start_ns == b->start_ns || !a->start_ns || !b->start_ns;

	if (a->n_sources != b->n_sources)
		return false;
	/* A later release may find another start or another length, but hardly both. */
	if (same_place && a->size == b->size && a->modified_ns == b->modified_ns)
		return same_length || same_start;
	if (!same_start || !same_length)
		return false;
	if (!a->dur_ns)
		return same_place && same_size && same_events;
	return same_size ||
	       (same_events && (a->plain_size == UNKNOWN_SIZE || b->plain_size == UNKNOWN_SIZE));
}

static char *find_twin(RsDatabase *store, const Marks *marks, bool has_digest, bool is_only_here,
		       GHashTable *others)
{
	g_autoptr(RsStatement) rows = rs_db_select(
		store,
		"SELECT path FROM traces WHERE (location = %Q OR path = %Q OR dur_ns = %lld) AND "
		"status != 'failed' AND (+digest IS NULL OR NOT %d) AND (location = %Q OR NOT %d) "
		"ORDER BY location = %Q DESC, rowid",
		marks->location, marks->path, (long long)marks->dur_ns, has_digest, marks->location,
		is_only_here, marks->location);

	while (rs_db_next(store, rows)) {
		g_auto(Marks) known = { 0 };

		if (others && g_hash_table_contains(others, rs_db_column(rows, 0)))
			continue;
		read_marks(&known, store, rs_db_column(rows, 0));
		if (are_same_trace(&known, marks))
			return g_steal_pointer(&known.path);
	}
	return NULL;
}

bool rs_upgrade_is_pending(RsDatabase *store, const RsRecording *recording)
{
	return rs_db_number(store,
			    "SELECT 1 FROM traces WHERE location = %Q AND +digest IS NULL AND "
			    "status != 'failed'",
			    recording->location);
}

char *rs_upgrade_find_recording(RsDatabase *store, const RsRecording *recording, FILE *tables,
				bool is_only_here)
{
	g_autoptr(RsDatabase) scratch = NULL;
	g_auto(RsTableSink) loader = { 0 };
	Marks marks = { .path = recording->name,
			.location = recording->location,
			.size = recording->found->size,
			.plain_size = recording->plain_size,
			.modified_ns = recording->found->modified_ns };

	if (!rs_db_number(store,
			  "SELECT 1 FROM traces WHERE digest IS NULL AND status != 'failed'"))
		return NULL;
	scratch = rs_db_open(NULL, true);
	rs_table_sink_init(&loader, scratch, "");
	loader.only = "sources";
	rs_spool_replay(tables, &loader.sink);
	(void)fseek(tables, 0, SEEK_SET);
	read_sources(&marks, scratch, "");
	return find_twin(store, &marks, true, is_only_here, NULL);
}

char *rs_upgrade_find_row(RsDatabase *store, RsDatabase *from, const char *row, bool has_digest,
			  GHashTable *others)
{
	g_auto(Marks) marks = { 0 };

	read_marks(&marks, from, row);
	return find_twin(store, &marks, has_digest, false, others);
}

/* Finds an archive's traces: by location if it is unchanged, or else by their events. */
static GPtrArray *find_heirs(RsDatabase *store, const Marks *archive)
{
	g_autoptr(GPtrArray) heirs =
		rs_db_texts(store,
			    "SELECT path FROM traces WHERE location > %Q || '/' AND location "
			    "< %Q || '0' AND size = %lld AND modified_ns = %lld AND "
			    "status != 'failed'",
			    archive->location, archive->location, (long long)archive->size,
			    (long long)archive->modified_ns);
	g_autofree char *name = g_path_get_basename(archive->location);
	g_autoptr(RsStatement) members = NULL;

	if (heirs->len >= archive->n_sources)
		return g_steal_pointer(&heirs);
	g_ptr_array_set_size(heirs, 0);
	/* The sources of a stored capture are not named after it, and it stays one trace. */
	members =
		rs_db_select(store,
			     "SELECT max(end_ns) - min(start_ns), min(start_ns), sum(events) FROM "
			     "sources WHERE trace = %Q AND instr(path, %Q || '/') GROUP BY path",
			     archive->path, name);
	while (archive->n_sources > 1 && rs_db_next(store, members)) {
		char *heir = rs_db_text(
			store,
			"SELECT path FROM traces WHERE dur_ns = %lld AND +digest NOT NULL AND "
			"(events = "
			"%lld OR %lld IN (SELECT start_ns FROM sources WHERE trace = traces.path))",
			sqlite3_column_int64(members, 0), sqlite3_column_int64(members, 2),
			sqlite3_column_int64(members, 1));

		if (!heir)
			return NULL;
		g_ptr_array_add(heirs, heir);
	}
	return g_steal_pointer(&heirs);
}

void rs_upgrade_split_archives(RsDatabase *store)
{
	g_autoptr(GPtrArray) rows = rs_db_texts(
		store, "SELECT path FROM traces WHERE digest IS NULL AND status != 'failed'");

	for (unsigned int i = 0; i < rows->len; i++) {
		g_autoptr(GPtrArray) heirs = NULL;
		g_auto(Marks) archive = { 0 };

		read_marks(&archive, store, rows->pdata[i]);
		heirs = archive.n_sources ? find_heirs(store, &archive) : NULL;
		if (!heirs || heirs->len < archive.n_sources)
			continue;
		for (unsigned int j = 0; j < heirs->len; j++)
			rs_db_run(store,
				  "INSERT OR REPLACE INTO labels SELECT %Q, key, value FROM labels "
				  "WHERE trace = %Q",
				  (const char *)heirs->pdata[j], archive.path);
		rs_results_forget(store, archive.path, NULL);
	}
}
