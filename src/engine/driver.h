// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Every read of a capture goes through the driver. It plans the buffers, runs the merge and the
 * tracker, reports progress, and stops on a cancellation or a failed output.
 */
#pragma once

#include "engine/seek.h"
#include "model/interval_set.h"
#include "state/same_run.h"
#include "state/tracing_thresh.h"

typedef struct {
	const RsCapture *capture;
	const RsRequest *request;
	/* Fails once the output has failed. `error` may be NULL. */
	bool (*can_write)(void *data, GError **error);
	void *data;

	/*
	 * Tasks are numbered as they appear, so reads agree on the ids only if they decode the same
	 * records. Add every look's subscription to this before the first read.
	 */
	RsSubscription subscription;

	/* What rs_driver_learn() has found. */
	RsKindSet selected_kinds; /* the selected instances hold these */
	uint32_t unrecorded; /* as in RsReading */
	RsThresh *thresh; /* NULL unless calls lack their entries */
	RsConflict conflict; /* the inputs are from different runs, which ends the work */

	RsSeeker seeker;
	RsCarry carry; /* of the passes, for the next read or the one under way */

	/* The phase under way is `share` of the whole, and `before` is done already. */
	double before, share;
	uint64_t bytes_done, bytes_in_all;
} RsDriver;

/* What a whole read leaves behind. Start it zeroed. */
typedef struct {
	RsReading *reading;
	RsTasks *tasks;
	RsHealth *health; /* the loss and damage that it met */
} RsRead;

void rs_read_clear(RsRead *read);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RsRead, rs_read_clear)

/* One consumer of a read. */
typedef struct {
	RsKindSet kinds;
	/* NULL for the whole trace. A look may also be given events from outside its windows. */
	const RsWindows *windows;
	void (*start)(void *data); /* called once the trace's start is known; may be NULL */
	RsBatchFunc *consume;
	void *data;
	RsNeedsFunc *needs; /* is given `data`; NULL if nothing may be skipped */
} RsLook;

void rs_driver_init(RsDriver *driver, const RsCapture *capture, const RsRequest *request,
		    bool (*can_write)(void *data, GError **error), void *data);
void rs_driver_clear(RsDriver *driver);

/* Where the looks of the next read add their sections. NULL if reads have no checkpoints. */
RsCarry *rs_driver_carry(RsDriver *driver);

/* Counts the records without following tasks. Those of `kinds` are decoded, to find damage. */
bool rs_driver_count(RsDriver *driver, RsRead *read, RsKindSet kinds, GError **error);

/* Reads the capture to its end, for what that leaves in `read`. Checkpoints may spare it that. */
bool rs_driver_survey(RsDriver *driver, RsRead *read, bool is_looked_at, GError **error);

/*
 * Reads the capture to its end, except for what the look does not need. `is_looked_at` says that a
 * later read of this analysis is likely to skip.
 */
bool rs_driver_read(RsDriver *driver, RsRead *read, const RsLook *look, bool is_looked_at,
		    GError **error);

/*
 * The first read assumes that the selected instances need no scheduler events from the others, that
 * interrupts have their exits, and that calls have their entries. This corrects all three from a
 * finished read, for the reads that follow. It sets `is_stale` if those will differ from that one.
 */
bool rs_driver_learn(RsDriver *driver, const RsRead *read, bool *is_stale, GError **error);

/*
 * Feeds the looks from one read, which ends after the last of their windows. The driver applies
 * each RS_EVENT_MAP to `symbols`, and a look resolves the stacks that it needs.
 */
bool rs_driver_look(RsDriver *driver, RsSymbols *symbols, const RsLook *looks, size_t count,
		    GError **error);

void rs_driver_begin_phase(RsDriver *driver, double before, double share, uint64_t bytes);

/* Reports the progress, and returns whether to go on. */
bool rs_driver_advance(RsDriver *driver, uint64_t bytes);
bool rs_driver_may_go_on(const RsDriver *driver, GError **error);
