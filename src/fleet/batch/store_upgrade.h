// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Rows from a store of version 1 have no digest, and count an archive as one trace. They are
 * recognised by what they do have: the file's size and time, and the number and span of its events.
 */
#pragma once

#include <stdio.h>

#include "fleet/batch/survey.h"
#include "fleet/sql/store.h"

/* Whether an old row has the recording's location. Only its tables can show if it is the same. */
bool rs_upgrade_is_pending(RsDatabase *store, const RsRecording *recording);

/* These give the `path` of the same trace in `store`, for g_free(); or NULL. */

/* Among the rows without a digest. It reads the spooled tables, and rewinds them. */
char *rs_upgrade_find_recording(RsDatabase *store, const RsRecording *recording, FILE *tables,
				bool is_only_here);
/* Of a row of another store. `others` is a set of paths that are known to be other traces. */
char *rs_upgrade_find_row(RsDatabase *store, RsDatabase *from, const char *row, bool has_digest,
			  GHashTable *others);

/* Once each trace in an archive has a row, moves the labels there and drops the archive's row. */
void rs_upgrade_split_archives(RsDatabase *store);
