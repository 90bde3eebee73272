// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Moves the ring buffers of a live tracefs into a directory with the same layout, which
 * import/tracefs reads. Nothing is ever written to tracefs.
 *
 * Reading a page consumes it, so everything that can fail is done first: run.c opens each buffer,
 * copies the formats and creates the files, and only then drains the pages. It works in a temporary
 * directory, which it renames at the end, and never removes once that holds a page.
 */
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

/* Warns that reading will consume the pages. */
void live_buffer_announce(const LiveBuffer *buffer);

/* Between these calls the copy imports as truncated. An instance's copy has its own mark. */
bool live_buffer_mark_unfinished(const char *copy, GError **error);
bool live_buffer_mark_finished(const char *copy, GError **error);

/* Copies the formats and tables that all of the instances share. */
bool live_buffer_copy_shared(const char *tracefs, const char *kallsyms, const char *into,
			     GError **error);

/* Copies the buffer's metadata, and creates empty files for its pages. */
bool live_buffer_prepare(LiveBuffer *buffer, const char *into, GError **error);

/* Moves the pages, and adds their bytes to `moved`. Disk space is reserved before each read. */
bool live_buffer_drain(LiveBuffer *buffer, uint64_t *moved, GError **error);
