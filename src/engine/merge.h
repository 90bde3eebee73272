// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads all of a capture's streams as one, in time order. Ties go to the earlier stream. */
#pragma once

#include "model/scan.h"

typedef struct RsMerge RsMerge;

typedef struct {
	RsDecoder decoder;
	unsigned int jobs;
	void (*start)(void *data); /* the reading's start is known; batches follow */
	RsBatchFunc *consume;
	/* After each block, with the size of the input that it used up. False stops the merge. */
	bool (*advance)(void *data, uint64_t stored_size);
	void *data;

	/* These are for checkpoints, and need streams that can be visited. Each may be zero. */
	bool (*after_step)(void *data, RsMerge *merge, bool is_over); /* false stops the merge */
	bool keeps_places; /* `after_step` may call rs_merge_save() */
	RsSnapshot *from; /* it resumes there; `start` may restore what follows in the snapshot */
} RsMergeOptions;

/* Completes the reading. Returns false if it was stopped. */
bool rs_merge(RsReading *reading, const RsMergeOptions *options);

/* Saves the streams' places and its own. The steps that follow are the same for any `jobs`. */
void rs_merge_save(RsMerge *merge, RsSnapshot *snapshot);
