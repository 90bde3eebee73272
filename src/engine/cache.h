// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps checkpoints between runs, one file for each read that left any. Nothing here fails: a file
 * that cannot be read or written only costs a straight read.
 */
#pragma once

#include "engine/checkpoints.h"
#include "model/capture.h"

/*
 * Adds this build and the state of the capture's files to a key. False if a later run could not
 * recognise them, as with a pipe or a file that has only just been written.
 */
bool rs_cache_identify(const RsCapture *capture, GChecksum *key);

/* How far into the trace some checkpoints are of use, or RS_BEFORE_ALL_TIME. */
typedef int64_t RsServedFunc(const void *data, const RsCheckpoints *checkpoints);

/* Of the sound files for a key, returns the one that is of most use, or NULL. */
RsCheckpoints *rs_cache_load(const char *directory, const char *key, RsServedFunc *served_until,
			     const void *data);

/* Makes room by removing the files that were used longest ago. */
void rs_cache_store(const char *directory, uint64_t most_bytes, const char *key,
		    RsCheckpoints *checkpoints);

void rs_cache_remove(const char *directory, const char *key, const RsCheckpoints *checkpoints);
