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
	mode_t mode; /* that it gets in the end: the replaced file's, or a new file's */
} RsAtomicFile;

/* Until it is committed, only its owner can open it. */
RsAtomicFile *rs_atomic_file_open(const char *path, GError **error);

/*
 * Marks the finished file as a result, which can be made again, where the file system has extended
 * attributes. Any change to the file voids the mark.
 */
void rs_atomic_file_mark(const RsAtomicFile *destination);
bool rs_atomic_file_is_marked(int fd);

/* Puts the file on the disk, and then in its place. */
bool rs_atomic_file_commit(RsAtomicFile *destination, GError **error);

/* Removes the file unless it was committed. */
void rs_atomic_file_free(RsAtomicFile *destination);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsAtomicFile, rs_atomic_file_free)

/* Makes a new name outlast a crash, as far as the directory allows. */
void rs_sync_directory_of(const char *path);
