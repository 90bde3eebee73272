// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes a sequence of items on a thread of its own, ahead of whoever takes them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct RsReadAhead RsReadAhead;

/* The next item, or NULL after the last. */
typedef void *RsMakeItemFunc(void *data);

/* If `has_thread` is false or no thread can be started, each item is made on demand. */
RsReadAhead *rs_read_ahead_new(RsMakeItemFunc *make, void *data, bool has_thread);

/* Also frees the items that were not taken. */
void rs_read_ahead_free(RsReadAhead *ahead, GDestroyNotify free_item);

/* The caller owns the item. NULL after the last. */
void *rs_read_ahead_next(RsReadAhead *ahead);
