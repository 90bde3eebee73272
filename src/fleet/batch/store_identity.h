// SPDX-License-Identifier: GPL-2.0-or-later
/* Matches recordings to the rows of a store. A row is named by its `path`, for g_free(). */
#pragma once

#include "fleet/batch/survey.h"
#include "fleet/sql/store.h"

/* The RsRecording pointers from the file's last survey. NULL if it may have changed. */
GPtrArray *rs_store_identity_recall(RsDatabase *store, const RsFound *found);

/* Records which traces the file holds now. */
void rs_store_identity_note(RsDatabase *store, const RsFound *found, const GPtrArray *recordings);

/* Removes the file's damaged and failed rows that match none of the traces it holds now. */
void rs_store_identity_prune(RsDatabase *store, const RsFound *found);

/* The row of a trace with this content, or NULL. */
char *rs_store_identity_find(RsDatabase *store, const RsRecording *recording);

/* The row from an earlier failure to read this recording, or NULL. */
char *rs_store_identity_find_failure(RsDatabase *store, const RsRecording *recording);

/*
 * Whether the recording has rows already, judged without a digest: its file is gone, or has the
 * same size and time.
 */
bool rs_store_identity_has_read(RsDatabase *store, const RsRecording *recording);

/* Removes the rows that the recording replaces, other than `own`, which may be NULL. */
void rs_store_identity_make_way(RsDatabase *store, const RsRecording *recording, const char *own);

/* Records the trace's new location, unless it is still at the old one too. */
void rs_store_identity_follow(RsDatabase *store, const RsRecording *recording, const char *row);

/*
 * Adds the file that holds a row's trace to the finder, and the trace's location to the set.
 * NULL if the file is gone or has changed.
 */
RsFound *rs_store_identity_find_again(RsDatabase *store, const char *row, RsFinder *finder,
				      GHashTable *locations);
