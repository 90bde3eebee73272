// SPDX-License-Identifier: GPL-2.0-or-later
/* A request under way: how far it has come, whether it may go on, and its reads of the capture. */
#pragma once

#include "engine/run.h"
#include "state/tracing_thresh.h"
#include "state/tracker.h"

typedef struct {
	const RsRequest *request;
	/* False, with the error, once the output has failed. `error` may be NULL. */
	bool (*can_write)(void *data, GError **error);
	void *data;

	/* The part under way is `share` of the whole, and `before` is done already. */
	double before, share;
	uint64_t bytes_done, bytes_in_all;

	RsConflict conflict; /* it ends the work */
} RsWork;

uint64_t rs_capture_stored_size(const RsCapture *capture);

void rs_work_begin_part(RsWork *work, double before, double share, uint64_t bytes);

/* Reports the progress, and returns whether to go on. */
bool rs_work_advance(RsWork *work, uint64_t bytes);
bool rs_work_may_go_on(const RsWork *work, GError **error);

/* Any of these may be NULL. The functions take the work's data. */
typedef struct {
	RsTracker *tracker;
	void (*start)(void *data); /* the reading's start is known; batches follow */
	bool (*has_seen_enough)(void *data);
	RsThresh *thresh; /* gives the tracker its entries; without a tracker, collects them */
} RsWorkRead;

/* Returns whether it got to the end. If not, rs_work_may_go_on() says whether that is a failure. */
bool rs_work_read(RsWork *work, RsReading *reading, RsWorkRead read);
