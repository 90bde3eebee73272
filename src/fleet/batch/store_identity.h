// SPDX-License-Identifier: GPL-2.0-or-later
/* Which row of a store is which recording's. Rows go by their `path`, which is for g_free(). */
#pragma once

#include "fleet/batch/survey.h"
#include "fleet/sql/store.h"

/* What the file held when it was last read, as RsRecording pointers. NULL if it may have changed.
 */
GPtrArray *rs_store_identity_recall(RsDatabase *store, const RsFound *found);

/* Notes what it holds now. */
void rs_store_identity_note(RsDatabase *store, const RsFound *found, const GPtrArray *recordings);

/* Removes the file's damaged and failed rows that are of nothing that has been noted in it. */
void rs_store_identity_prune(RsDatabase *store, const RsFound *found);

/* The row of a trace with this content, or NULL. */
char *rs_store_identity_find(RsDatabase *store, const RsRecording *recording);

/* The row that this very recording has from failing, or NULL. */
char *rs_store_identity_find_failure(RsDatabase *store, const RsRecording *recording);

/* Whether it has given rows before, as far as can be told without digests: its file is gone or
 * looks as it did. */
bool rs_store_identity_has_read(RsDatabase *store, const RsRecording *recording);

/* Removes the rows that the recording replaces, other than `own`, which may be NULL. */
void rs_store_identity_make_way(RsDatabase *store, const RsRecording *recording, const char *own);

/* Records where the row's trace is, unless the place that the row has still holds it. */
void rs_store_identity_follow(RsDatabase *store, const RsRecording *recording, const char *row);

/*
 * Adds the file that holds a row's trace to the finder, and the trace's location to the set.
 * NULL if the file is gone or has changed.
 */
RsFound *rs_store_identity_find_again(RsDatabase *store, const char *row, RsFinder *finder,
				      GHashTable *locations);
