// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where importers look for files: on the disk, or among the members of a stored capture. A member's
 * path is only a name to look up, and never reaches the file system.
 */
#pragma once

#include "model/capture.h"

/* Until rs_place_leave(), the capture's importers see only these members. */
void rs_place_enter(RsCapture *capture, const GArray *members);
void rs_place_leave(RsCapture *capture);

bool rs_place_has(const RsCapture *capture, const char *path);
bool rs_place_has_directory(const RsCapture *capture, const char *path);
RsFile *rs_place_open(const RsCapture *capture, const char *path, GError **error);

/* The names in a directory, in no order. Empty if it is none. */
GPtrArray *rs_place_list(const RsCapture *capture, const char *path);
