// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"

#define MOST_LINKS 40

static bool fail(const RsDestination *destination, GError **error)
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

static bool open_beside(RsDestination *destination, const struct stat *existing)
{
	g_autofree char *directory = NULL;

	if (existing && access(destination->path, W_OK))
		return false;
	destination->target = follow_links(destination->path);
	directory = g_path_get_dirname(destination->target);
	destination->temporary = g_build_filename(directory, ".ringside-XXXXXX", NULL);
	destination->fd = g_mkstemp_full(destination->temporary, O_WRONLY | O_CLOEXEC, 0666);
	return destination->fd >= 0 &&
	       (!existing || !fchmod(destination->fd, existing->st_mode & 0777) || errno == EPERM);
}

/* A name such as /dev/stdout can stand for a file that the shell has opened, and must keep. */
static bool names_a_descriptor(const char *path)
{
	return g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
	       g_str_has_prefix(path, "/proc/self/fd/");
}

RsDestination *rs_destination_open(const char *path, GError **error)
{
	RsDestination *destination = g_new0(RsDestination, 1);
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
	rs_destination_free(destination);
	return NULL;
}

bool rs_destination_commit(RsDestination *destination, GError **error)
{
	int fd = destination->fd;

	destination->fd = -1;
	if (close(fd) ||
	    (destination->temporary && rename(destination->temporary, destination->target)))
		return fail(destination, error);
	g_clear_pointer(&destination->temporary, g_free);
	return true;
}

void rs_destination_free(RsDestination *destination)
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
