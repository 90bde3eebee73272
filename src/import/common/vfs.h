// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Importers open files through these functions, which look on the disk, or among the members of a
 * bundle or an archive. A member's path is only a key, and never reaches the file system.
 */
#pragma once

#include "model/capture.h"

/*
 * Until rs_vfs_leave(), the capture's importers see only these members. An archive's all lie under
 * `root`, and other paths still go to the disk. For a bundle, `root` is NULL.
 */
void rs_vfs_enter(RsCapture *capture, const GArray *members, const char *root);
void rs_vfs_leave(RsCapture *capture);

bool rs_vfs_is_stored(const RsCapture *capture);
bool rs_vfs_is_disk(const RsCapture *capture, const char *path);

/* Returns NULL for a path on the disk. */
const RsMember *rs_vfs_member(const RsCapture *capture, const char *path);

bool rs_vfs_has(const RsCapture *capture, const char *path);
bool rs_vfs_has_directory(const RsCapture *capture, const char *path);
RsFile *rs_vfs_open(const RsCapture *capture, const char *path, GError **error);

bool rs_vfs_has_in(const RsCapture *capture, const char *directory, const char *name);
RsFile *rs_vfs_open_in(const RsCapture *capture, const char *directory, const char *name);

/* Returns the names in a directory in version order, or none if it is no directory. */
GPtrArray *rs_vfs_list(const RsCapture *capture, const char *path);
