// SPDX-License-Identifier: GPL-2.0-or-later
/* The labels that traces get in a store: the same for all, or taken from their paths. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
	GPtrArray *fixed; /* keys and values in turn */
	GRegex *pattern;
	GPtrArray *pattern_keys;
} RsLabeller;

/* The values of --label and --label-from. Either may be NULL. Clear it even on failure. */
bool rs_labeller_init(RsLabeller *labeller, char **fixed, const char *pattern, GError **error);
void rs_labeller_clear(RsLabeller *labeller);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RsLabeller, rs_labeller_clear)

typedef void RsLabelFunc(void *data, const char *key, const char *value);

/* False if there is a pattern and the path does not match it. */
bool rs_labeller_list(const RsLabeller *labeller, const char *path, RsLabelFunc *take, void *data);
