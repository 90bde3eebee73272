// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes one read through a capture. If an earlier read of the same course (course.h) left
 * checkpoints with the sections that this one has, it skips the stretches that it does not need.
 * Otherwise it reads straight through, and may leave checkpoints of its own.
 */
#pragma once

#include "engine/checkpointer.h"
#include "engine/merge.h"
#include "engine/request.h"

uint64_t rs_capture_stored_size(const RsCapture *capture);

/* Lasts for an analysis. Start it zeroed but for the first two. */
typedef struct {
	const RsCapture *capture;
	const RsRequest *request;
	RsCheckpoints *checkpoints; /* of the latest read that had any */
	char *key; /* of their course */
	bool is_damaged; /* a checkpoint could not be restored, which ends the work */
} RsSeeker;

void rs_seeker_clear(RsSeeker *seeker);

/* Whether the capture is one that is worth checkpoints, and whose streams can have them. */
bool rs_seeker_applies(const RsSeeker *seeker);

typedef struct {
	RsCarry *tracker, *passes; /* their sections are complete after `start` */
	void (*start)(void *data); /* the reading's start is known; batches follow */
	RsNeedsFunc *needs; /* NULL if it needs the whole trace */
	void *data;
	bool wants_maps;
	bool leaves_checkpoints;
	bool is_looked_at; /* a later read of this analysis is likely to skip */
} RsJourney;

/* Completes the pipeline's reading. Returns false if it was stopped. */
bool rs_seeker_merge(RsSeeker *seeker, const RsMergeOptions *options, const RsJourney *journey);
