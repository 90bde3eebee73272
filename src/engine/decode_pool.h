// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps a few decoded blocks ready for each stream. Worker threads fill them, most urgent first,
 * and so do the stages of the pipeline when they would otherwise wait. A stream's blocks are the
 * same whichever thread fills them, so results do not depend on the number of threads.
 */
#pragma once

#include "model/scan.h"

typedef struct RsDecodePool RsDecodePool;

/*
 * `jobs` includes the threads of the stages, which the caller has. With `keeps_places`, each block
 * has its `place`.
 */
RsDecodePool *rs_decode_pool_new(RsReading *reading, RsDecoder decoder, unsigned int jobs,
				 unsigned int n_stages, bool keeps_places);

/* Stops the workers. Only then may the reading's statistics be read. */
void rs_decode_pool_free(RsDecodePool *pool);

/* A stream that has passed this time is decoded only on demand. At first that is so for all. */
void rs_decode_pool_set_horizon(RsDecodePool *pool, int64_t horizon);

/* Drops all blocks, and restores a place for each stream. If that fails, it may only be freed. */
bool rs_decode_pool_jump(RsDecodePool *pool, RsSnapshot *snapshot);

/* The block before must not have been the stream's last. Each thread has its own workspace. */
RsBlock *rs_decode_pool_next(RsDecodePool *pool, RsWorkspace *workspace, unsigned int stream);

/* Follows each rs_decode_pool_next(), once the block before that one is no longer in use. */
void rs_decode_pool_move_on(RsDecodePool *pool, unsigned int stream);

/* A count that one thread raises, and another waits for. It starts at 0. */
typedef uint64_t RsTally;

/* Adds one. Whoever awaits the new count sees all that this thread has written so far. */
void rs_decode_pool_count(RsDecodePool *pool, RsTally *tally);

/*
 * Decodes until the tally is at least `needed`. If it has to sleep, it is woken when the tally
 * reaches `ample`, when blocks run low, or when another thread waits too.
 */
void rs_decode_pool_await(RsDecodePool *pool, RsWorkspace *workspace, const RsTally *tally,
			  uint64_t needed, uint64_t ample);

/* The CPU time of decoding so far (stage_time.h). It is measured only with one job. */
double rs_decode_pool_seconds(const RsDecodePool *pool);
