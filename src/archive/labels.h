// SPDX-License-Identifier: GPL-2.0-or-later
/* The labels that traces get in a store: the same for all, or taken from their paths. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Start it zeroed. */
typedef struct {
	GPtrArray *fixed; /* keys and values in turn */
	GRegex *pattern;
	GPtrArray *pattern_keys;
} RsLabels;

/* The values of --label and --label-from. Either may be NULL. Clear it even on failure. */
bool rs_labels_init(RsLabels *labels, char **fixed, const char *pattern, GError **error);
void rs_labels_clear(RsLabels *labels);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RsLabels, rs_labels_clear)

typedef void RsLabelFunc(void *data, const char *key, const char *value);

/* False if there is a pattern and the path does not match it. */
bool rs_labels_list(const RsLabels *labels, const char *path, RsLabelFunc *take, void *data);
