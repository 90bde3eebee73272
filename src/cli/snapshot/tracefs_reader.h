// SPDX-License-Identifier: GPL-2.0-or-later
/* One ring buffer of a live tracefs, on its way into a directory. Tracefs is only ever read. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct LiveBuffer LiveBuffer;

/*
 * Opens every CPU's pages, and consumes none. `name` is NULL for the top instance. Unless
 * `wants_live`, it takes the snapshot buffer if that holds anything.
 */
LiveBuffer *live_buffer_open(const char *tracefs, const char *name, bool wants_live,
			     GError **error);
void live_buffer_free(void *data);

/* Says what reading it will do. */
void live_buffer_announce(const LiveBuffer *buffer);

/* Between these two, the directory reads as cut short. An instance's is marked by itself. */
bool live_buffer_mark_unfinished(const char *copy, GError **error);
bool live_buffer_mark_finished(const char *copy, GError **error);

/* Copies the formats and tables that all of the instances share. */
bool live_buffer_copy_shared(const char *tracefs, const char *kallsyms, const char *into,
			     GError **error);

/* Writes all of its files but the pages, which stay empty. */
bool live_buffer_prepare(LiveBuffer *buffer, const char *into, GError **error);

/* Moves the pages, and adds their bytes to `moved`. A page is read only once it has room. */
bool live_buffer_drain(LiveBuffer *buffer, uint64_t *moved, GError **error);
