// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/cache.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#define SUFFIX ".checkpoints"

/* A second change within one tick of a file system's clock would leave the same times. */
#define FINE_TICK_US 20000
#define COARSE_TICK_US (2 * G_USEC_PER_SEC)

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
	struct stat program;

	if (stat("/proc/self/exe", &program))
		return false;
	add_status(key, &program);
	for (unsigned int i = 0; i < capture->file_ids->len; i++) {
		const struct stat *status = rs_capture_file_status(capture, i);
		int64_t tick = status->st_ctim.tv_nsec ? FINE_TICK_US : COARSE_TICK_US;

		if (!status->st_nlink || now - microseconds(status->st_ctim) < tick)
			return false;
		add_status(key, status);
	}
	return capture->file_ids->len > 0;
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

static char *path_of(const char *directory, const char *key)
{
	return g_strconcat(directory, "/", key, SUFFIX, NULL);
}

/* A file is a snapshot of the checkpoints, and then the checksum of that. */
static uint64_t checksum_of(const void *bytes, size_t size)
{
	return rs_digest_add_text(0, bytes, size);
}

RsCheckpoints *rs_cache_load(const char *directory, const char *key)
{
	g_autofree char *path = path_of(directory, key);
	g_autoptr(RsFile) file = is_private_directory(directory) ? rs_file_open(path, NULL) : NULL;
	g_autoptr(RsCheckpoints) checkpoints = rs_checkpoints_new(key);
	g_autofree char *bytes = NULL;
	RsSnapshot snapshot;
	struct stat status;
	uint64_t checksum;
	size_t size = 0;

	if (file && !fstat(file->fd, &status) && is_private(&status))
		bytes = rs_file_read_text(file, RS_LARGEST_SNAPSHOT + sizeof(checksum), &size);
	if (!bytes || size < sizeof(checksum))
		return NULL;
	size -= sizeof(checksum);
	memcpy(&checksum, bytes + size, sizeof(checksum));
	if (checksum != checksum_of(bytes, size))
		return NULL;
	snapshot = rs_snapshot_from(bytes, size);
	rs_checkpoints_visit(checkpoints, &snapshot);
	if (snapshot.has_failed)
		return NULL;
	futimens(file->fd, NULL);
	return g_steal_pointer(&checkpoints);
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

/* There is no fsync(), because the checksum shows what a crash has cut short. */
static void write_atomically(const char *path, const GByteArray *bytes)
{
	g_autofree char *temporary = g_strconcat(path, ".XXXXXX", NULL);
	int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0600);
	bool is_written;

	if (fd < 0)
		return;
	is_written = rs_file_may_grow(&(RsFile){ .fd = fd }) &&
		     rs_write_all(fd, bytes->data, bytes->len);
	if (close(fd) || !is_written || g_rename(temporary, path))
		g_unlink(temporary);
}

void rs_cache_store(const char *directory, uint64_t most_bytes, RsCheckpoints *checkpoints)
{
	g_autofree char *path = path_of(directory, checkpoints->key);
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	RsSnapshot snapshot = rs_snapshot_to(bytes);
	uint64_t checksum;

	rs_checkpoints_visit(checkpoints, &snapshot);
	checksum = checksum_of(bytes->data, bytes->len);
	RS_SNAPSHOT_VALUE(&snapshot, checksum);
	if (snapshot.has_failed || bytes->len > most_bytes || !make_directory(directory))
		return;
	shrink_to(directory, most_bytes - bytes->len);
	write_atomically(path, bytes);
}

void rs_cache_remove(const char *directory, const char *key)
{
	g_autofree char *path = path_of(directory, key);

	g_unlink(path);
}
