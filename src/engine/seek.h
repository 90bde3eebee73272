// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs the merge of one read. If an earlier read that took the same course left checkpoints, this
 * skips the stretches that the reader does not need. Otherwise it reads straight, and leaves some.
 *
 * The course depends on which records are decoded: they decide the order in which tasks get their
 * ids, and which records count as damaged. So checkpoints serve only reads with the same plan.
 */
#pragma once

#include "engine/checkpoints.h"
#include "engine/merge.h"
#include "engine/request.h"
#include "state/tracker.h"

uint64_t rs_capture_stored_size(const RsCapture *capture);

/* What a read needs of the trace, as in RsSubscription. With no kinds it needs only the end. */
typedef struct {
	RsKindSet windowed;
	void (*carry)(void *data, RsSnapshot *snapshot); /* may be NULL */
	void *data;
	uint64_t carriers; /* tells apart the states that `carry` can visit; 0 without it */
} RsSkipping;

/* Lasts for an analysis. Start it zeroed but for the first two. */
typedef struct {
	const RsCapture *capture;
	const RsRequest *request;
	RsCheckpoints *checkpoints; /* of the latest read that had any */
	RsCheckpointer taker; /* during a read */
	bool is_damaged; /* a checkpoint could not be restored, which ends the work */
} RsSeeker;

void rs_seeker_clear(RsSeeker *seeker);

/* Whether the capture is one that is worth checkpoints, and whose streams can have them. */
bool rs_seeker_applies(const RsSeeker *seeker);

/* Give it every batch that the tracker delivers. */
static inline void rs_seeker_note(RsSeeker *seeker, const RsBatch *batch)
{
	if (seeker->taker.checkpoints)
		rs_checkpointer_note(&seeker->taker, batch);
}

/*
 * As rs_merge(), whose `consume` must feed the tracker and nothing else. `wanted` is what the
 * tracker was given. With `is_survey`, the read that follows may use the checkpoints.
 */
bool rs_seeker_merge(RsSeeker *seeker, RsReading *reading, const RsMergeOptions *options,
		     RsTracker *tracker, RsKindSet wanted, const RsSkipping *skipping,
		     bool is_survey);
