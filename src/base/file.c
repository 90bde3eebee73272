// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/fail.h"

#define COPY_PAGE_SIZE ((size_t)4096)
#define SLOW_DISTANCE 32
#define COPY_SIZE 65536
#define SPARE_ROOM (64 << 20)
#define CANCEL_POLL_MS 50
#define FOR_EVER G_MAXINT64

static RsFile *adopt(int fd, const char *path, GError **error)
{
	struct stat status;
	RsFile *file;

	if (fd < 0 || fstat(fd, &status)) {
		rs_set_error(error, RS_ERROR_INPUT, "%s: %s", path, g_strerror(errno));
	} else if (!S_ISREG(status.st_mode)) {
		rs_set_error(error, RS_ERROR_INPUT, "%s: not a regular file", path);
	} else {
		file = g_new(RsFile, 1);
		*file = (RsFile){ .path = g_strdup(path),
				  .fd = fd,
				  .size = (uint64_t)status.st_size,
				  .device = status.st_dev,
				  .inode = status.st_ino };
		return file;
	}
	if (fd >= 0)
		close(fd);
	return NULL;
}

RsFile *rs_file_open(const char *path, GError **error)
{
	struct stat status;

	/* Merely opening a FIFO wakes its writer, and a device may act on it. */
	if (!stat(path, &status) && !S_ISREG(status.st_mode)) {
		rs_set_error(error, RS_ERROR_INPUT, "%s: not a regular file", path);
		return NULL;
	}
	return adopt(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY), path, error);
}

bool rs_file_may_grow(const RsFile *file)
{
	struct statvfs status;

	if (fstatvfs(file->fd, &status) || !status.f_blocks ||
	    (uint64_t)status.f_bavail * status.f_frsize >= SPARE_ROOM)
		return true;
	errno = ENOSPC;
	return false;
}

bool rs_write_all(int fd, const void *data, size_t size)
{
	const char *next = data;

	while (size) {
		ssize_t written = write(fd, next, size);

		if (written >= 0) {
			next += written;
			size -= (size_t)written;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return false;
		}
	}
	return true;
}

bool rs_file_append(RsFile *file, const void *data, size_t size, GError **error)
{
	file->size += size;
	return rs_write_all(file->fd, data, size) ||
	       rs_fail(error, RS_ERROR_INPUT, "%s: cannot keep a copy in %s: %s", file->path,
		       g_get_tmp_dir(), g_strerror(errno));
}

/* A FIFO that no writer has opened is never ready, and reads as empty. */
static bool copy_all(int from, RsFile *to, gint64 deadline_us, const RsCancel *cancel,
		     GError **error)
{
	struct pollfd input = { .fd = from, .events = POLLIN };
	char buffer[COPY_SIZE];

	while (!rs_cancel_triggered(cancel)) {
		ssize_t size;

		if (poll(&input, 1, CANCEL_POLL_MS) <= 0 && g_get_monotonic_time() < deadline_us)
			continue;
		size = read(from, buffer, sizeof(buffer));
		if (!size)
			return poll(&input, 1, 0) > 0 || deadline_us == FOR_EVER ||
			       rs_fail(error, RS_ERROR_INPUT, "%s: nothing writes to this FIFO",
				       to->path);
		if (size < 0 && errno != EINTR && errno != EAGAIN)
			return rs_fail(error, RS_ERROR_INPUT, "%s: %s", to->path,
				       g_strerror(errno));
		if (size > 0 && !rs_file_append(to, buffer, (size_t)size, error))
			return false;
	}
	return rs_fail_cancelled(error);
}

RsFile *rs_file_new_temporary(const char *name, GError **error)
{
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), "ringside-XXXXXX", NULL);
	int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
	RsFile *file;

	if (fd < 0) {
		rs_set_error(error, RS_ERROR_INPUT, "%s: cannot keep a copy in %s: %s", name,
			     g_get_tmp_dir(), g_strerror(errno));
		return NULL;
	}
	unlink(path);
	file = adopt(fd, name, error);
	if (file)
		file->is_derived = true;
	return file;
}

RsFile *rs_file_slice(const RsFile *whole, uint64_t start, uint64_t size, const char *name,
		      GError **error)
{
	RsFile *slice = adopt(fcntl(whole->fd, F_DUPFD_CLOEXEC, 0), name, error);

	if (slice) {
		start = MIN(start, whole->size);
		slice->is_slice = slice->is_derived = true;
		slice->start = whole->start + start;
		slice->size = MIN(size, whole->size - start);
	}
	return slice;
}

static RsFile *spool(int from, const char *name, gint64 deadline_us, const RsCancel *cancel,
		     GError **error)
{
	RsFile *copy = rs_file_new_temporary(name, error);

	if (copy && copy_all(from, copy, deadline_us, cancel, error)) {
		copy->is_derived = false;
		return copy;
	}
	rs_file_free(copy);
	return NULL;
}

static RsFile *open_or_spool(const char *path, gint64 deadline_us, const RsCancel *cancel,
			     GError **error)
{
	struct stat status;
	RsFile *file;
	int fd;

	if (g_str_equal(path, "-")) {
		if (!fstat(STDIN_FILENO, &status) && S_ISREG(status.st_mode) &&
		    !lseek(STDIN_FILENO, 0, SEEK_CUR))
			return adopt(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), path, error);
		return spool(STDIN_FILENO, path, FOR_EVER, cancel, error);
	}
	if (stat(path, &status) || !S_ISFIFO(status.st_mode))
		return rs_file_open(path, error);

	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return adopt(fd, path, error);
	file = spool(fd, path, deadline_us, cancel, error);
	close(fd);
	return file;
}

RsFile *rs_file_open_or_spool(const char *path, const RsCancel *cancel, GError **error)
{
	return open_or_spool(path, FOR_EVER, cancel, error);
}

RsFile *rs_file_open_unattended(const char *path, gint64 patience_us, GError **error)
{
	return open_or_spool(path, g_get_monotonic_time() + patience_us, NULL, error);
}

void rs_file_free(RsFile *file)
{
	if (!file)
		return;
	close(file->fd);
	g_free(file->path);
	g_free(file);
}

static size_t read_at(int fd, uint64_t offset, char *into, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = pread(fd, into + done, size - done, (off_t)(offset + done));

		if (got > 0)
			done += (size_t)got;
		else if (!got || errno != EINTR)
			break;
	}
	return done;
}

/*
 * The kernel copies with `rep movsb`. On AMD's processors that takes four times as long if the
 * target lies just after the source, counted within a page. That is where malloc() puts a large
 * buffer for data that starts on a page, so such a read goes further on and is moved back.
 */
static bool copies_slowly(uint64_t offset, const void *into, size_t size)
{
	uint64_t distance = ((uintptr_t)into - offset) % COPY_PAGE_SIZE;

	return size > 4 * COPY_PAGE_SIZE && distance && distance < SLOW_DISTANCE;
}

size_t rs_file_read(const RsFile *file, uint64_t offset, void *into, size_t size)
{
	char *bytes = into;
	size_t done = 0;

	if (file->is_slice) {
		size = (size_t)MIN(size, file->size - MIN(offset, file->size));
		offset += file->start;
	}
	if (offset > INT64_MAX - (uint64_t)size)
		return 0;
	if (copies_slowly(offset, into, size)) {
		done = read_at(file->fd, offset, bytes + SLOW_DISTANCE, size - SLOW_DISTANCE);
		memmove(bytes, bytes + SLOW_DISTANCE, done);
		/* A short read leaves none of the file's bytes past its end. */
		memset(bytes + done, 0, SLOW_DISTANCE);
	}
	return done + read_at(file->fd, offset + done, bytes + done, size - done);
}

char *rs_file_read_text(const RsFile *file, size_t limit, size_t *size)
{
	size_t capacity, used = 0;
	char *text = NULL;

	if (file->size > limit)
		return NULL;
	/* Files in /proc and tracefs claim to be empty. */
	for (capacity = (size_t)file->size + 1; used <= limit; capacity = 2 * capacity + 4096) {
		text = g_realloc(text, capacity);
		used += rs_file_read(file, used, text + used, capacity - used);
		if (used < capacity) {
			text[used] = '\0';
			if (size)
				*size = used;
			return text;
		}
	}
	g_free(text);
	return NULL;
}
