// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * base/ holds the helpers that know nothing about traces: files and bounded readers (file.h,
 * reader.h, inflate.h), containers (map.h, heap.h, names.h, histogram.h, spill.h), text and numbers
 * (text.h, scan.h, digits.h, numbers.h), errors (fail.h) and the limits on input (limits.h). Use
 * GLib first. Each container that has a GLib counterpart says why it is here.
 *
 * An RsFile is an input file, read with pread(). With mmap() its pages would count as our memory,
 * and a file that shrank would raise SIGBUS.
 */
#pragma once

#include <glib.h>
#include <ringside/cancel.h>
#include <stdint.h>
#include <sys/stat.h>

typedef struct {
	char *path;
	int fd;
	uint64_t size;
	dev_t device;
	ino_t inode;
	bool is_slice;
	bool is_derived; /* a slice, or a temporary file that is not the copy of a pipe */
	uint64_t start; /* of a slice, in the file that `fd` reads */
} RsFile;

/* Opens a regular file. Anything else is refused, since reading it could block for ever. */
RsFile *rs_file_open(const char *path, GError **error);

/* Also takes "-" and pipes, which it copies to a temporary file that has no name. */
RsFile *rs_file_open_or_spool(const char *path, const RsCancel *cancel, GError **error);

/* Like rs_file_open_or_spool(), but fails if no writer opens a FIFO in time. */
RsFile *rs_file_open_unattended(const char *path, gint64 patience_us, GError **error);

/* An empty file that has no name. `name` is for messages. */
RsFile *rs_file_new_temporary(const char *name, GError **error);

/* Writes to a temporary file and adds to its size. After a failure the file is of no use. */
bool rs_file_append(RsFile *file, const void *data, size_t size, GError **error);

/* Returns part of a file as a file of its own, clamped to the size of the whole. */
RsFile *rs_file_slice(const RsFile *whole, uint64_t start, uint64_t size, const char *name,
		      GError **error);

void rs_file_free(RsFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsFile, rs_file_free)

/* Returns the bytes read: fewer than asked at the end of the file or on an error. Thread-safe. */
size_t rs_file_read(const RsFile *file, uint64_t offset, void *into, size_t size);

/* Reads the whole file, whatever size it claims, and adds a NUL. NULL if it exceeds `limit`. */
char *rs_file_read_text(const RsFile *file, size_t limit, size_t *size);

/* False, with errno set, if the file system is nearly full: other programs need it too. */
bool rs_file_may_grow(const RsFile *file);

/* False, with errno set, if not everything was written. */
bool rs_write_all(int fd, const void *data, size_t size);
