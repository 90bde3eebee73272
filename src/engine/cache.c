// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/cache.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/map.h"

#define SUFFIX ".checkpoints"

/* A second change within one tick of a file system's clock would leave the same times. */
#define FINE_TICK_US 20000
#define COARSE_TICK_US (2 * G_USEC_PER_SEC)

/* A file has the pieces, then a snapshot of the checkpoints as their index, and then this. */
typedef struct {
	uint64_t index_size, index_checksum, pieces_checksum;
} Trailer;

typedef struct {
	int fd;
	Trailer trailer;
} Output;

typedef struct {
	char *path;
	uint64_t size;
	int64_t used;
} Entry;

static int64_t microseconds(struct timespec time)
{
	return CLAMP((int64_t)time.tv_sec, 0, INT64_MAX / G_USEC_PER_SEC - 1) * G_USEC_PER_SEC +
	       time.tv_nsec / 1000;
}

/* No program can set a file's ctime, so a change shows even if the mtime is put back. */
static void add_status(GChecksum *key, const struct stat *status)
{
	const int64_t values[] = { (int64_t)status->st_dev, (int64_t)status->st_ino,
				   status->st_size,	    status->st_mtim.tv_sec,
				   status->st_mtim.tv_nsec, status->st_ctim.tv_sec,
				   status->st_ctim.tv_nsec };

	g_checksum_update(key, (const guchar *)values, sizeof(values));
}

bool rs_cache_identify(const RsCapture *capture, GChecksum *key)
{
	int64_t now = g_get_real_time();
	bool has_file = false;
	struct stat program;

	if (capture->has_nameless_file || stat("/proc/self/exe", &program))
		return false;
	add_status(key, &program);
	g_checksum_update(key, (const guchar *)&capture->digest, sizeof(capture->digest));
	for (unsigned int i = 0; i < capture->file_ids->len; i++) {
		const struct stat *status = rs_capture_file_status(capture, i);
		int64_t tick = status->st_ctim.tv_nsec ? FINE_TICK_US : COARSE_TICK_US;

		/* It was unpacked or cut from one of the others. */
		if (!status->st_nlink)
			continue;
		if (now - microseconds(status->st_ctim) < tick)
			return false;
		add_status(key, status);
		has_file = true;
	}
	return has_file;
}

static bool is_private(const struct stat *status)
{
	return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static bool is_private_directory(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode) && is_private(&status);
}

static char *path_of(const char *directory, const char *key, const RsCheckpoints *checkpoints)
{
	return g_strdup_printf("%s/%s-%016" PRIx64 SUFFIX, directory, key,
			       rs_checkpoints_name(checkpoints));
}

static bool add_to_checksum(void *checksum, const void *bytes, size_t size)
{
	*(uint64_t *)checksum = rs_digest_add_text(*(uint64_t *)checksum, bytes, size);
	return true;
}

/* The pieces are checked later, and only in the file that is chosen. */
static RsCheckpoints *open_checkpoints(const char *path, Trailer *trailer)
{
	g_autoptr(RsCheckpoints) checkpoints = rs_checkpoints_new(0, NULL);
	const RsFile *file = checkpoints->pieces.file = rs_file_open(path, NULL);
	g_autofree char *index = NULL;
	RsSnapshot snapshot;
	struct stat status;
	uint64_t end;

	if (!file || fstat(file->fd, &status) || !is_private(&status) ||
	    file->size < sizeof(*trailer))
		return NULL;
	end = file->size - sizeof(*trailer);
	if (rs_file_read(file, end, trailer, sizeof(*trailer)) != sizeof(*trailer) ||
	    !trailer->index_size || trailer->index_size > MIN(end, RS_LARGEST_SNAPSHOT))
		return NULL;
	index = g_malloc((size_t)trailer->index_size);
	snapshot = rs_snapshot_from(index, rs_file_read(file, end - trailer->index_size, index,
							(size_t)trailer->index_size));
	if (trailer->index_checksum != rs_digest_add_text(0, index, snapshot.left))
		return NULL;
	rs_checkpoints_visit(checkpoints, &snapshot);
	return snapshot.has_failed || checkpoints->pieces.size > RS_MOST_CHECKPOINT_BYTES ?
		       NULL :
		       g_steal_pointer(&checkpoints);
}

RsCheckpoints *rs_cache_load(const char *directory, const char *key, RsServedFunc *served_until,
			     const void *data)
{
	g_autoptr(GDir) listing =
		is_private_directory(directory) ? g_dir_open(directory, 0, NULL) : NULL;
	g_autoptr(RsCheckpoints) best = NULL;
	int64_t best_until = RS_BEFORE_ALL_TIME;
	uint64_t wanted = 0, checksum = 0;

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *path = g_build_filename(directory, name, NULL);
		g_autoptr(RsCheckpoints) found = NULL;
		Trailer trailer;
		int64_t until;

		if (!g_str_has_prefix(name, key) || !g_str_has_suffix(name, SUFFIX) ||
		    !(found = open_checkpoints(path, &trailer)))
			continue;
		until = served_until(data, found);
		if (until < best_until || until == RS_BEFORE_ALL_TIME ||
		    (best && until == best_until && found->items->len <= best->items->len))
			continue;
		rs_checkpoints_free(best);
		best = g_steal_pointer(&found);
		best_until = until;
		wanted = trailer.pieces_checksum;
	}
	if (!best)
		return NULL;
	if (!rs_packed_file_scan(&best->pieces, add_to_checksum, &checksum) || checksum != wanted) {
		rs_cache_remove(directory, key, best);
		return NULL;
	}
	futimens(best->pieces.file->fd, NULL);
	return g_steal_pointer(&best);
}

/* Under sudo the home may be another user's, and nothing is made there. */
static bool make_directory(const char *directory)
{
	g_autofree char *existing = g_strdup(directory);
	struct stat status;

	while (stat(existing, &status)) {
		char *parent = g_path_get_dirname(existing);
		bool is_top = g_str_equal(parent, existing);

		g_free(existing);
		existing = parent;
		if (is_top)
			return false;
	}
	return (status.st_uid == geteuid() || !status.st_uid) &&
	       !g_mkdir_with_parents(directory, 0700) && is_private_directory(directory);
}

static void clear_entry(void *entry)
{
	g_free(((Entry *)entry)->path);
}

static int latest_first(const void *a, const void *b)
{
	return RS_COMPARE(((const Entry *)b)->used, ((const Entry *)a)->used);
}

/* The temporary file of a run that was killed has the suffix in its name too. */
static void shrink_to(const char *directory, uint64_t most_bytes)
{
	g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
	g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
	uint64_t total = 0;

	g_array_set_clear_func(entries, clear_entry);
	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *path = g_build_filename(directory, name, NULL);
		struct stat status;

		if (strstr(name, SUFFIX) && !lstat(path, &status) && S_ISREG(status.st_mode))
			g_array_append_vals(entries,
					    &(Entry){ g_steal_pointer(&path),
						      (uint64_t)status.st_size,
						      microseconds(status.st_mtim) },
					    1);
	}
	g_array_sort(entries, latest_first);
	for (unsigned int i = 0; i < entries->len; i++) {
		const Entry *entry = &g_array_index(entries, Entry, i);

		total += MIN(entry->size, most_bytes + 1);
		if (total > most_bytes)
			g_unlink(entry->path);
	}
}

static bool write_pieces(void *data, const void *bytes, size_t size)
{
	Output *output = data;

	add_to_checksum(&output->trailer.pieces_checksum, bytes, size);
	return rs_write_all(output->fd, bytes, size);
}

/* There is no fsync(), because the checksums show what a crash has cut short. */
static void write_atomically(const char *path, const RsPackedFile *pieces, const GByteArray *index)
{
	g_autofree char *temporary = g_strconcat(path, ".XXXXXX", NULL);
	Output output = { g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0600),
			  { index->len, rs_digest_add_text(0, (char *)index->data, index->len),
			    0 } };
	bool is_written;

	if (output.fd < 0)
		return;
	is_written = rs_file_may_grow(&(RsFile){ .fd = output.fd }) &&
		     rs_packed_file_scan(pieces, write_pieces, &output) &&
		     rs_write_all(output.fd, index->data, index->len) &&
		     rs_write_all(output.fd, &output.trailer, sizeof(output.trailer));
	if (close(output.fd) || !is_written || g_rename(temporary, path))
		g_unlink(temporary);
}

void rs_cache_store(const char *directory, uint64_t most_bytes, const char *key,
		    RsCheckpoints *checkpoints)
{
	g_autofree char *path = path_of(directory, key, checkpoints);
	g_autoptr(GByteArray) index = g_byte_array_new();
	RsSnapshot snapshot = rs_snapshot_to(index);
	uint64_t size;

	rs_checkpoints_visit(checkpoints, &snapshot);
	size = (uint64_t)checkpoints->pieces.size + index->len + sizeof(Trailer);
	if (snapshot.has_failed || size > most_bytes || !make_directory(directory))
		return;
	shrink_to(directory, most_bytes - size);
	write_atomically(path, &checkpoints->pieces, index);
}

void rs_cache_remove(const char *directory, const char *key, const RsCheckpoints *checkpoints)
{
	g_autofree char *path = path_of(directory, key, checkpoints);

	g_unlink(path);
}
