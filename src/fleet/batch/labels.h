// SPDX-License-Identifier: GPL-2.0-or-later
/* The labels that traces get in a store: the same for all, or taken from their paths. */
#pragma once

#include "fleet/batch/survey.h"
#include "fleet/sql/store.h"

typedef struct {
	char **fixed; /* each KEY=VALUE; borrowed, and may be NULL */
	GRegex *pattern;
	GPtrArray *pattern_keys;
} RsLabeller;

/* The values of --label and --label-from. Either may be NULL. Clear it even on failure. */
bool rs_labeller_init(RsLabeller *labeller, char **fixed, const char *pattern, GError **error);
void rs_labeller_clear(RsLabeller *labeller);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RsLabeller, rs_labeller_clear)

/* False if there is a pattern and the recording's path does not match it. */
bool rs_labeller_apply(const RsLabeller *labeller, RsDatabase *store, const char *row,
		       const RsRecording *recording);
