// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Holds the inputs of a capture to being one run of one machine.
 *
 * Two recorders stamp one switch within microseconds of each other. A switch that only one of them
 * has, while both were recording that CPU, is missed by the other. A filter explains that, unless
 * each input misses switches of the other, or one misses a switch of a task that it follows.
 */
#pragma once

#include "model/capture.h"
#include "model/carry.h"

typedef struct {
	const RsSource *one, *other; /* NULL if there is no conflict */
	unsigned int cpu;
	int64_t time;
} RsConflict;

/* Sets the error, which says how to read each input alone, and returns false. */
bool rs_conflict_fail(const RsConflict *conflict, GError **error);

typedef struct RsSameRun RsSameRun;

RsSameRun *rs_same_run_new(RsPool *pool, const RsCapture *capture, RsCarry *carry);

/* Takes the importers' events, before the tracker drops those that are there twice. */
void rs_same_run_consume(RsSameRun *same_run, const RsBatch *batch);

RsConflict rs_same_run_conflict(const RsSameRun *same_run);
