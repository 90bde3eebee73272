// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/fail.h"

#define MOST_LINKS 40
#define MARK_ATTRIBUTE "user.ringside.result"
#define MARK_SIZE 64

static bool fail(const RsAtomicFile *destination, GError **error)
{
	return rs_fail(error, RS_ERROR_OUTPUT, "cannot write %s: %s", destination->path,
		       g_strerror(errno));
}

/* Not realpath(), which fails on a link to a file that does not exist yet. */
static char *follow_links(const char *path)
{
	char *target = g_strdup(path);

	for (int i = 0; i < MOST_LINKS; i++) {
		g_autofree char *link = g_file_read_link(target, NULL);
		g_autofree char *directory = g_path_get_dirname(target);

		if (!link)
			break;
		g_free(target);
		target = g_path_is_absolute(link) ? g_strdup(link) :
						    g_build_filename(directory, link, NULL);
	}
	return target;
}

/*
 * A new file's mode depends on the umask and the default ACL, so create an empty one to learn it.
 */
static bool find_new_mode(const char *pattern, mode_t *mode)
{
	g_autofree char *path = g_strdup(pattern);
	int fd = g_mkstemp_full(path, O_WRONLY | O_CLOEXEC, 0666);
	struct stat status;

	if (fd < 0)
		return false;
	*mode = fstat(fd, &status) ? 0600 : status.st_mode & 0777;
	unlink(path);
	close(fd);
	return true;
}

static bool open_beside(RsAtomicFile *destination, const struct stat *existing)
{
	g_autofree char *directory = NULL;

	if (existing && access(destination->path, W_OK))
		return false;
	destination->target = follow_links(destination->path);
	directory = g_path_get_dirname(destination->target);
	destination->temporary = g_build_filename(directory, ".ringside-XXXXXX", NULL);
	if (existing)
		destination->mode = existing->st_mode & 0777;
	else if (!find_new_mode(destination->temporary, &destination->mode))
		return false;
	destination->fd = g_mkstemp_full(destination->temporary, O_WRONLY | O_CLOEXEC, 0600);
	return destination->fd >= 0;
}

/* A name such as /dev/stdout may be a file that the shell has open, which must not be replaced. */
static bool names_a_descriptor(const char *path)
{
	return g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
	       g_str_has_prefix(path, "/proc/self/fd/");
}

RsAtomicFile *rs_atomic_file_open(const char *path, GError **error)
{
	RsAtomicFile *destination = g_new0(RsAtomicFile, 1);
	struct stat status;
	bool exists = !stat(path, &status), opened;

	destination->fd = -1;
	destination->path = g_strdup(path);
	if (exists && (!S_ISREG(status.st_mode) || names_a_descriptor(path))) {
		destination->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
		opened = destination->fd >= 0;
	} else {
		opened = (exists || errno == ENOENT) &&
			 open_beside(destination, exists ? &status : NULL);
	}
	if (opened)
		return destination;
	fail(destination, error);
	if (destination->fd < 0)
		g_clear_pointer(&destination->temporary, g_free);
	rs_atomic_file_free(destination);
	return NULL;
}

static void spell_mark(int fd, char mark[MARK_SIZE])
{
	struct stat status = { 0 };

	(void)fstat(fd, &status);
	g_snprintf(mark, MARK_SIZE, "%jd %jd.%09ld", (intmax_t)status.st_size,
		   (intmax_t)status.st_mtim.tv_sec, (long)status.st_mtim.tv_nsec);
}

void rs_atomic_file_mark(const RsAtomicFile *destination)
{
	char mark[MARK_SIZE];

	if (!destination->temporary)
		return;
	spell_mark(destination->fd, mark);
	(void)fsetxattr(destination->fd, MARK_ATTRIBUTE, mark, strlen(mark), 0);
}

bool rs_atomic_file_is_marked(int fd)
{
	char mark[MARK_SIZE], found[MARK_SIZE] = { 0 };

	spell_mark(fd, mark);
	return fgetxattr(fd, MARK_ATTRIBUTE, found, sizeof(found) - 1) > 0 &&
	       g_str_equal(found, mark);
}

/* Some file systems support neither fchmod() nor fsync(). */
static bool finish(const RsAtomicFile *destination)
{
	return (!fchmod(destination->fd, destination->mode) || errno == EPERM ||
		errno == ENOTSUP) &&
	       (!fsync(destination->fd) || errno == EINVAL);
}

void rs_sync_directory_of(const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path);
	int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		(void)fsync(fd);
		close(fd);
	}
}

bool rs_atomic_file_commit(RsAtomicFile *destination, GError **error)
{
	int fd = destination->fd;

	if (destination->temporary && !finish(destination))
		return fail(destination, error);
	destination->fd = -1;
	if (close(fd) ||
	    (destination->temporary && rename(destination->temporary, destination->target)))
		return fail(destination, error);
	if (destination->temporary)
		rs_sync_directory_of(destination->target);
	g_clear_pointer(&destination->temporary, g_free);
	return true;
}

void rs_atomic_file_free(RsAtomicFile *destination)
{
	if (!destination)
		return;
	if (destination->fd >= 0)
		close(destination->fd);
	if (destination->temporary)
		unlink(destination->temporary);
	g_free(destination->temporary);
	g_free(destination->target);
	g_free(destination->path);
	g_free(destination);
}
