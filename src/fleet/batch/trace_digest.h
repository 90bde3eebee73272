// SPDX-License-Identifier: GPL-2.0-or-later
/* The digest that identifies a trace. Stores hold these, so the method must not change. */
#pragma once

#include "model/capture.h"

/* These are for g_free(). */
char *rs_digest_file(const RsFile *file);

/* Takes a file, a directory, or the leftovers of a killed recording. NULL if none is there. */
char *rs_digest_trace(const RsCapture *capture, const char *path);
