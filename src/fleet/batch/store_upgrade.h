// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Rows from a store of version 1 have no digest, and count an archive as one trace. They are
 * recognised by what they do have: the file's size and time, and the number and span of its events.
 */
#pragma once

#include <stdio.h>

#include "fleet/batch/survey.h"
#include "fleet/sql/store.h"

/* Whether a row at the recording's place has yet to be told from it, which takes its tables. */
bool rs_upgrade_is_pending(RsDatabase *store, const RsRecording *recording);

/* These give the `path` of the same trace in `store`, for g_free(); or NULL. */

/* Among the rows without a digest. It reads the spooled tables, and rewinds them. */
char *rs_upgrade_find_recording(RsDatabase *store, const RsRecording *recording, FILE *tables,
				bool is_only_here);
/* Of a row of another store. `others` is a set of paths that are known to be other traces. */
char *rs_upgrade_find_row(RsDatabase *store, RsDatabase *from, const char *row, bool has_digest,
			  GHashTable *others);

/* An archive's row gives its labels to its traces and goes, once each has a row of its own. */
void rs_upgrade_split_archives(RsDatabase *store);
