// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads all of a capture's streams as one, in time order. Ties go to the earlier stream. */
#pragma once

#include "engine/pipeline.h"

typedef struct RsMerge RsMerge;

typedef struct {
	RsPipeline *pipeline; /* whose stage ahead this is */
	RsBatchFunc *consume;
	/* After each block, with the size of the input that it used up. False stops the merge. */
	bool (*advance)(void *data, uint64_t stored_size);
	void *data;

	bool keeps_places; /* so that it can be saved; the streams must have `visit` */
	unsigned int largest_batch; /* 0 for RS_BATCH_SIZE */
} RsMergeOptions;

/* Finds the reading's start. Here and below, NULL or false means that it was stopped. */
RsMerge *rs_merge_begin(const RsMergeOptions *options);

/* Only after this may the reading's statistics be read. */
void rs_merge_free(RsMerge *merge);

/* Lets the decoders work ahead as far as this time. Until it is called they do not. */
void rs_merge_set_horizon(RsMerge *merge, int64_t horizon);

/* Runs the pipeline until that cut, or with RS_AFTER_ALL_TIME to the end. */
bool rs_merge_run(RsMerge *merge, int64_t cut);

bool rs_merge_is_over(const RsMerge *merge);

/* Delivers at most one batch. */
bool rs_merge_step(RsMerge *merge);

/*
 * A cut is a time that is later than every event so far. Going on until one leaves each stream at
 * its first event from that time on, whichever records the read decodes.
 */
int64_t rs_merge_next_cut(const RsMerge *merge);
bool rs_merge_until(RsMerge *merge, int64_t cut);

/* The furthest that a stream's clock has gone back so far. */
int64_t rs_merge_step_back(const RsMerge *merge);

/* Saves the streams' places at a cut, or jumps ahead to those that any read saved. */
void rs_merge_visit(RsMerge *merge, RsSnapshot *snapshot);
