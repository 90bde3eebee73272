// SPDX-License-Identifier: GPL-2.0-or-later
#include "fleet/batch/store_identity.h"

/* Matches a file or its members, and takes its location three times. In ASCII '0' follows '/'. */
#define IN_FILE "(location = %Q OR (location > %Q || '/' AND location < %Q || '0'))"
#define LOOKS_THE_SAME "(size = %lld AND modified_ns = %lld)"

GPtrArray *rs_store_identity_recall(RsDatabase *store, const RsFound *found)
{
	g_autoptr(RsStatement) rows =
		rs_db_select(store,
			     "SELECT member, digest FROM files WHERE file = %Q AND stamp = %Q AND "
			     "revision >= %d ORDER BY rowid",
			     found->location, found->stamp, RS_FIGURES_REVISION);
	GPtrArray *recordings;

	if (found->is_stream || found->is_missing || !rs_db_next(store, rows) ||
	    (found->is_expected && !rs_db_column(rows, 0)))
		return NULL;
	recordings = g_ptr_array_new_with_free_func(rs_recording_free);
	do {
		if (rs_db_column(rows, 0))
			g_ptr_array_add(recordings, rs_recording_new(found, rs_db_column(rows, 0),
								     rs_db_column(rows, 1), NULL));
	} while (rs_db_next(store, rows));
	return recordings;
}

void rs_store_identity_note(RsDatabase *store, const RsFound *found, const GPtrArray *recordings)
{
	rs_db_run(store, "DELETE FROM files WHERE file = %Q", found->location);
	for (unsigned int i = 0; i < MAX(recordings->len, 1); i++) {
		const RsRecording *recording = recordings->len ? recordings->pdata[i] : NULL;

		rs_db_run(store, "INSERT INTO files VALUES (%Q, %Q, %d, %Q, %Q)", found->location,
			  found->stamp, RS_FIGURES_REVISION, recording ? recording->member : NULL,
			  recording ? recording->digest : NULL);
	}
}

/* Removes the rows that the statement lists, and notes them in `replaced` for `merge`. */
static void forget_all(RsDatabase *store, RsStatement *taken)
{
	g_autoptr(GPtrArray) paths = rs_db_take_texts(store, taken);

	for (unsigned int i = 0; i < paths->len; i++) {
		rs_db_run(store,
			  "INSERT OR IGNORE INTO replaced SELECT location, size, modified_ns "
			  "FROM traces WHERE path = %Q",
			  (const char *)paths->pdata[i]);
		rs_results_forget(store, paths->pdata[i], NULL);
	}
}

void rs_store_identity_prune(RsDatabase *store, const RsFound *found)
{
	const char *file = found->location;

	forget_all(store,
		   rs_db_select(store,
				"SELECT path FROM traces WHERE " IN_FILE " AND CASE status "
				"WHEN 'damaged' THEN digest NOT IN (SELECT coalesce(digest, '') "
				"FROM files WHERE file = %Q) "
				"WHEN 'failed' THEN location NOT IN (SELECT file || "
				"coalesce(member, '/') FROM files WHERE file = %Q) END",
				file, file, file, file, file));
}

char *rs_store_identity_find(RsDatabase *store, const RsRecording *recording)
{
	return rs_db_text(store,
			  "SELECT path FROM traces WHERE digest = %Q AND status != 'failed' "
			  "ORDER BY location = %Q DESC, rowid",
			  recording->digest, recording->location);
}

char *rs_store_identity_find_failure(RsDatabase *store, const RsRecording *recording)
{
	const RsFound *found = recording->found;

	return rs_db_text(store,
			  "SELECT path FROM traces WHERE location = %Q AND status = 'failed' AND "
			  "coalesce(digest = %Q, " LOOKS_THE_SAME ")",
			  recording->location, recording->digest, (long long)found->size,
			  (long long)found->modified_ns);
}

bool rs_store_identity_has_read(RsDatabase *store, const RsRecording *recording)
{
	const RsFound *found = recording->found;
	const char *place = recording->location;

	return rs_db_number(store,
			    "SELECT 1 FROM traces WHERE " IN_FILE " AND status != 'failed' AND "
			    "(digest IS NULL OR %d) AND (%d OR " LOOKS_THE_SAME ")",
			    place, place, place, !recording->digest, found->is_missing,
			    (long long)found->size, (long long)found->modified_ns);
}

/* A damaged row that has a digest is left to rs_store_identity_prune(). */
void rs_store_identity_make_way(RsDatabase *store, const RsRecording *recording, const char *own)
{
	const RsFound *found = recording->found;

	forget_all(store,
		   rs_db_select(
			   store,
			   "SELECT path FROM traces WHERE location IN (%Q, %Q) AND path IS NOT %Q "
			   "AND CASE status WHEN 'failed' THEN location = %Q "
			   "WHEN 'damaged' THEN digest IS NULL AND NOT " LOOKS_THE_SAME " END",
			   recording->location, found->location, own, recording->location,
			   (long long)found->size, (long long)found->modified_ns));
}

/* The file or directory at a location, or the archive that it leads into. For g_free(). */
static char *find_file(const char *location)
{
	g_autofree char *path = g_strdup(location);

	if (g_file_test(path, G_FILE_TEST_EXISTS))
		return g_steal_pointer(&path);
	while (!g_file_test(path, G_FILE_TEST_EXISTS) && strrchr(path, '/'))
		*strrchr(path, '/') = '\0';
	return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

static bool is_still_at(RsDatabase *store, const char *location, const char *digest)
{
	g_autofree char *file = find_file(location);

	return file &&
	       rs_db_number(store,
			    "SELECT 1 FROM files WHERE file = %Q AND member = %Q AND digest = %Q",
			    file, location + strlen(file), digest);
}

void rs_store_identity_follow(RsDatabase *store, const RsRecording *recording, const char *row)
{
	const RsFound *found = recording->found;
	g_autofree char *old = rs_db_text(store,
					  "SELECT location FROM traces WHERE path = %Q AND NOT "
					  "(location = %Q AND " LOOKS_THE_SAME ")",
					  row, recording->location, (long long)found->size,
					  (long long)found->modified_ns);

	if (old &&
	    (g_str_equal(old, recording->location) || !is_still_at(store, old, recording->digest)))
		rs_db_run(store,
			  "UPDATE traces SET location = %Q, size = %lld, modified_ns = %lld "
			  "WHERE path = %Q",
			  recording->location, (long long)found->size,
			  (long long)found->modified_ns, row);
}

RsFound *rs_store_identity_find_again(RsDatabase *store, const char *row, RsFinder *finder,
				      GHashTable *locations)
{
	g_autofree char *location =
		rs_db_text(store, "SELECT location FROM traces WHERE path = %Q", row);
	g_autofree char *file = location ? find_file(location) : NULL;
	RsFound *found;

	if (!file)
		return NULL;
	rs_finder_add(finder, file);
	found = g_hash_table_lookup(finder->locations, file);
	if (!found || found->is_stream ||
	    !rs_db_number(store, "SELECT " LOOKS_THE_SAME " FROM traces WHERE path = %Q",
			  (long long)found->size, (long long)found->modified_ns, row))
		return NULL;
	g_hash_table_add(locations, g_steal_pointer(&location));
	return found;
}
