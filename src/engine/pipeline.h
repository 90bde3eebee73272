// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Joins the two stages of a read. The stage ahead is the merge with the tracker. The stage behind
 * is the passes, with the sinks and every callback, and always runs on the caller's thread.
 *
 * During rs_pipeline_run() the stage ahead may have a thread of its own. It then sends messages
 * through a bounded ring, which the stage behind takes in order: a batch, the move to a stream's
 * next block, or a function to call. A stage that would have to wait decodes a block instead. At
 * other times, or without that thread, each message is taken as it is sent. The stage behind sees
 * the same either way, because the stages share nothing that changes:
 *
 * - A batch lies in a room of its own, and its records lie in blocks. Neither is used again until
 *   the stage behind has come past it.
 * - Each stage has its own reading and its own tasks. The messages carry their changes.
 * - Anything else that an event points to must stay as it is until the run is over.
 */
#pragma once

#include "engine/decode_pool.h"
#include "model/tasks.h"
#include "state/batch_builder.h"

typedef struct RsPipeline RsPipeline;

typedef struct {
	RsDecoder decoder;
	unsigned int jobs;
	bool has_thread; /* the stage ahead gets one of the jobs, of which there must be two */

	/* The stage behind. A read without a tracker needs neither `tasks` nor `consume`. */
	RsReading *reading;
	RsTasks *tasks;
	RsBatchFunc *consume;
	/* After each block, with the size of the input that it used up. False stops the read. */
	bool (*advance)(void *data, uint64_t stored_size);
	void *data;
} RsPipelineOptions;

RsPipeline *rs_pipeline_new(const RsPipelineOptions *options);
void rs_pipeline_free(RsPipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsPipeline, rs_pipeline_free)

/* These three are for the stage ahead to fill. */
RsReading *rs_pipeline_reading(RsPipeline *pipeline);
RsTasks *rs_pipeline_tasks(RsPipeline *pipeline);
RsBatchOutlet rs_pipeline_outlet(RsPipeline *pipeline);

/* The threads and the pool last from the one to the other. */
RsDecodePool *rs_pipeline_open(RsPipeline *pipeline, bool keeps_places);
void rs_pipeline_close(RsPipeline *pipeline);

/*
 * Runs `work` as the stage ahead, until it is done and the stage behind has taken all that it sent.
 * Returns false if `work` does, or if the stage behind has stopped the read.
 */
bool rs_pipeline_run(RsPipeline *pipeline, bool (*work)(void *data), void *data);

/* Between runs: copies the reading and all tasks to the stage behind, as is needed after a jump. */
void rs_pipeline_catch_up(RsPipeline *pipeline);

/* The stage ahead calls the rest. False means that the read has been stopped. */

/* Moves on to a stream's next block. The batches with events of the last must have been sent. */
bool rs_pipeline_next_block(RsPipeline *pipeline, unsigned int stream, RsBlock **block);

/* Has the stage behind call a function when it gets here, unless it has stopped by then. */
void rs_pipeline_call(RsPipeline *pipeline, void (*call)(void *data), void *data);

/* Waits until the latest of those calls has returned. */
bool rs_pipeline_await_call(RsPipeline *pipeline);
