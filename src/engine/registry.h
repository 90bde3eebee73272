// SPDX-License-Identifier: GPL-2.0-or-later
/* The passes and kinds of latency that there are: the built-in ones, and those of plugins. */
#pragma once

#include "analysis/pass.h"

#define RS_MAX_PASSES 64

typedef struct {
	GPtrArray *passes; /* of the plugins alone */
	GPtrArray *kinds; /* RsMadeKind pointers, each of which starts with its RsLatencyKind */
	GPtrArray *loaded; /* RsPlugin pointers */
} RsPlugins;

RsPlugins *rs_plugins_new(void);
void rs_plugins_free(RsPlugins *plugins);

/* A name with a slash is a file. Any other is NAME.so in RINGSIDE_PLUGIN_PATH, or one of ours. */
bool rs_plugins_load(RsPlugins *plugins, const char *name, GError **error);

/* In the rest, `plugins` may be NULL. NULL after the last. */
const RsPassClass *rs_pass_at(const RsPlugins *plugins, size_t index);

/* NULL if there is no such table. `pass` may be NULL; `health` has none, and gets SIZE_MAX. */
const RsTable *rs_find_table(const RsPlugins *plugins, const char *name, size_t *pass);

/* RsTable pointers: all of them, or the plugins' alone. */
GPtrArray *rs_list_tables(const RsPlugins *plugins, bool with_built_in);
