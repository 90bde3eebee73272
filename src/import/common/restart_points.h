// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The places of a stream that sorts (reorder.h). The sorter can hold megabytes, among them copies
 * of stacks, so a place has no events. It is the reader's state at an earlier point of the input,
 * before which every record has gone out. The merge passes over what then comes a second time.
 *
 * That is exact only if the sort is perfect, whichever records are wanted. Otherwise the order
 * depends on when events happen to be released, and `order_may_vary` stays set in the statistics.
 */
#pragma once

#include "model/carry.h"

typedef struct RsRestartPoints RsRestartPoints;

/* `visit` is for the reader between two pieces of input, without its statistics. */
RsRestartPoints *rs_restart_points_new(const RsStream *stream, RsStreamStats *stats,
				       RsVisitFunc *visit, void *reader);
void rs_restart_points_free(RsRestartPoints *points);

/*
 * Notes a piece of input that has been read, and may make a point after it. Returns false if so
 * much lies after `settled` that some read may be unable to hold it.
 */
bool rs_restart_points_pass(RsRestartPoints *points, int64_t latest, size_t size, int64_t settled);

/* Saves the last point with no record after `sent_up_to` before it, or restores the reader. */
void rs_restart_points_visit(RsRestartPoints *points, int64_t sent_up_to, RsSnapshot *snapshot);
