// SPDX-License-Identifier: GPL-2.0-or-later
/* An output file that appears whole or not at all. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
	int fd;
	char *path;
	char *temporary; /* what is being written; NULL for a device or a pipe */
	char *target; /* what that will replace: the path, with symbolic links followed */
	mode_t mode; /* the final mode: the replaced file's, or a new file's */
} RsAtomicFile;

/* Until it is committed, only its owner can open it. */
RsAtomicFile *rs_atomic_file_open(const char *path, GError **error);

/*
 * Marks the finished file as Ringside's output, and so safe to overwrite, if the file system has
 * extended attributes. Any change to the file invalidates the mark.
 */
void rs_atomic_file_mark(const RsAtomicFile *destination);
bool rs_atomic_file_is_marked(int fd);

/* Syncs the file, and renames it to its path. */
bool rs_atomic_file_commit(RsAtomicFile *destination, GError **error);

/* Removes the file unless it was committed. */
void rs_atomic_file_free(RsAtomicFile *destination);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsAtomicFile, rs_atomic_file_free)

/* Syncs the directory, where possible, so that a new name survives a crash. */
void rs_sync_directory_of(const char *path);
