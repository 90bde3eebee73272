// SPDX-License-Identifier: GPL-2.0-or-later
/* The content of the files that a Sysprof capture holds. */
#pragma once

#include "import/sysprof/index.h"

/* The file of this path, or else of this path with ".gz". NULL if there is neither. */
const RsSyscapFile *rs_syscap_find_file(const RsSyscapIndex *index, const char *path);

/*
 * Joins its chunks in a temporary file that has no name, unpacking ".gz" and ".zst". It stops at
 * damage, or after `limit` bytes, and then `is_sound` is false. NULL if that file cannot be
 * written, or if it is cancelled.
 */
RsFile *rs_syscap_unpack(const RsSyscapIndex *index, const RsSyscapFile *embedded, uint64_t limit,
			 const RsCancel *cancel, bool *is_sound, GError **error);
