// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps a few decoded blocks ready for each stream. Worker threads fill them, most urgent first;
 * the one thread that takes them fills too when it would otherwise wait. A stream's blocks are the
 * same whichever thread fills them, so results do not depend on the number of threads.
 */
#pragma once

#include "model/scan.h"

typedef struct RsDecodePool RsDecodePool;

/* `jobs` counts the calling thread. With `keeps_places`, each block has its `place`. */
RsDecodePool *rs_decode_pool_new(RsReading *reading, RsDecoder decoder, unsigned int jobs,
				 bool keeps_places);

/* Drops all blocks, and restores a place for each stream. If that fails, it may only be freed. */
bool rs_decode_pool_jump(RsDecodePool *pool, RsSnapshot *snapshot);

/* Stops the workers. Only then may the reading's statistics be read. */
void rs_decode_pool_free(RsDecodePool *pool);

/* Gives back the stream's previous block, which must not have been its last, for the next. */
RsBlock *rs_decode_pool_next(RsDecodePool *pool, unsigned int stream);
