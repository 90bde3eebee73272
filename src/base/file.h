// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An input file, read with pread(). Mapping it would count its pages as our memory, and a file
 * that shrank would raise SIGBUS.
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
	uint64_t start; /* of a slice, in the file that `fd` reads */
} RsFile;

/* Opens a regular file. Anything else is refused, since reading it could block for ever. */
RsFile *rs_file_open(const char *path, GError **error);

/* Also takes "-" and pipes, which it copies to a temporary file that has no name. */
RsFile *rs_file_open_or_spool(const char *path, const RsCancel *cancel, GError **error);

/* The same, but a FIFO fails unless a writer opens it in time. A slow writer is waited for. */
RsFile *rs_file_open_unattended(const char *path, gint64 patience_us, GError **error);

/* An empty file that has no name. Whoever writes to it sets its size. `name` is for messages. */
RsFile *rs_file_new_temporary(const char *name, GError **error);

/* A part of a file, as a file of its own. It is cut to what the whole has. */
RsFile *rs_file_slice(const RsFile *whole, uint64_t start, uint64_t size, const char *name,
		      GError **error);

void rs_file_free(RsFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsFile, rs_file_free)

/* Returns the bytes read: fewer than asked at the end of the file or on an error. Thread-safe. */
size_t rs_file_read(const RsFile *file, uint64_t offset, void *into, size_t size);

/* The whole content with a NUL after it, whatever size the file claims. NULL past the limit. */
char *rs_file_read_text(const RsFile *file, size_t limit, size_t *size);

/* Other programs need the file system too, so its last part is left to them. Sets errno. */
bool rs_file_may_grow(const RsFile *file);

/* False, with errno set, if not everything was written. */
bool rs_write_all(int fd, const void *data, size_t size);
