// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/audience.h"

#include <glib.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include "base/text.h"

/* With an ACL, the bits of the mode do not say who is let in and who is kept out. */
#define ACL_ATTRIBUTE "system.posix_acl_access"

/* `right` is S_IROTH or S_IXOTH. */
static void narrow(RsAudience *audience, const char *path, mode_t right)
{
	struct stat status;
	bool admits_group = !stat(path, &status) && status.st_mode & right << 3 &&
			    getxattr(path, ACL_ATTRIBUTE, NULL, 0) <= 0;

	if (admits_group && status.st_mode & right)
		return;
	if (admits_group && audience->kind == RS_AUDIENCE_ALL) {
		audience->kind = RS_AUDIENCE_GROUP;
		audience->group = status.st_gid;
	} else if (!admits_group || audience->group != status.st_gid) {
		audience->kind = RS_AUDIENCE_OWNER;
	}
}

/* A pipe may come from anywhere, and /proc/kallsyms shows each reader something else. */
static bool mode_tells(const char *path)
{
	struct statfs system;
	struct stat status;

	return !stat(path, &status) && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) &&
	       !statfs(path, &system) && system.f_type != PROC_SUPER_MAGIC;
}

static bool is_above_home(const RsAudience *audience, const char *directory)
{
	const char *rest = audience->home ? rs_after_prefix(audience->home, directory) : NULL;

	return rest && (!*rest || *rest == '/');
}

void rs_audience_narrow(RsAudience *audience, const char *path)
{
	g_autofree char *real = NULL;

	if (!audience || !path)
		return;
	real = realpath(g_str_equal(path, "-") ? "/proc/self/fd/0" : path, NULL);
	if (!real || !mode_tells(real)) {
		audience->kind = RS_AUDIENCE_OWNER;
		return;
	}
	narrow(audience, real, S_IROTH);
	for (char *slash; (slash = strrchr(real, '/')) != real;) {
		*slash = '\0';
		if (is_above_home(audience, real))
			break;
		narrow(audience, real, S_IXOTH);
	}
}

mode_t rs_audience_limit(const RsAudience *audience, int fd, mode_t mode)
{
	struct stat status;

	if (audience->kind == RS_AUDIENCE_ALL)
		return mode;
	if (audience->kind == RS_AUDIENCE_GROUP && !fstat(fd, &status) &&
	    status.st_gid == audience->group && fgetxattr(fd, ACL_ATTRIBUTE, NULL, 0) <= 0)
		return mode & (S_IRWXU | S_IRWXG);
	return mode & S_IRWXU;
}
