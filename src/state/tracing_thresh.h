// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * With tracing_thresh, function_graph writes no entries, and only the exits of the longer calls.
 * Each exit has its call's duration. One read collects them, and later reads get an entry for each
 * in its place in time, so that every pass sees ordinary calls.
 */
#pragma once

#include "model/scan.h"

/*
 * Set on the entry and the exit of such a call, which no gap can spoil. The entry has no record of
 * its own, and takes the exit's CPU. The bit is shared with a flag that only spans have.
 */
#define RS_EVENT_THRESH RS_EVENT_SWITCHED

typedef struct RsThresh RsThresh;

/* After a whole read. NULL unless a buffer has function exits and not one entry. */
RsThresh *rs_thresh_new(const RsReading *reading);
void rs_thresh_free(RsThresh *thresh);

/* Takes the merged batches of one read. The last call has a NULL batch. */
void rs_thresh_collect(RsThresh *thresh, const RsBatch *batch);

/* Call it before each later read. */
void rs_thresh_rewind(RsThresh *thresh);

/* Hands on a merged batch, as one or more, with the entries that belong in it. */
void rs_thresh_restore(RsThresh *thresh, const RsBatch *batch, RsBatchFunc *deliver, void *data);

void rs_thresh_add_health(const RsThresh *thresh, RsHealth *health);
