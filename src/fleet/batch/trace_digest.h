// SPDX-License-Identifier: GPL-2.0-or-later
/* What a store knows a trace by. Stores hold digests, so the way to compute one must not change. */
#pragma once

#include "model/capture.h"

/* These are for g_free(). */
char *rs_digest_file(const RsFile *file);

/* Of a file, a directory or a run that died, wherever the capture looks. NULL if none is there. */
char *rs_digest_trace(const RsCapture *capture, const char *path);
