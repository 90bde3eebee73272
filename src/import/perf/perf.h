// SPDX-License-Identifier: GPL-2.0-or-later
/* perf.data: the file, pipe and directory forms. */
#pragma once

#include "model/capture.h"

bool rs_perf_has_magic(const void *start, size_t size);

/* `directory` is NULL, or the directory in which `file` is `data`. */
bool rs_perf_import(RsCapture *capture, const RsFile *file, const char *directory, GError **error);
