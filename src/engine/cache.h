// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps checkpoints between runs, one file for each key. Nothing here fails: a file that cannot be
 * read or written only costs a straight read.
 */
#pragma once

#include "engine/checkpoints.h"
#include "model/capture.h"

/*
 * Adds this build and the state of the capture's files to a key. False if a later run could not
 * recognise them, as with a pipe or a file that has only just been written.
 */
bool rs_cache_identify(const RsCapture *capture, GChecksum *key);

/* NULL unless it has a sound file for the key. */
RsCheckpoints *rs_cache_load(const char *directory, const char *key);

/* Makes room by removing the files that were used longest ago. */
void rs_cache_store(const char *directory, uint64_t most_bytes, RsCheckpoints *checkpoints);

void rs_cache_remove(const char *directory, const char *key);
