// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * `import` writes a capture as one self-contained Sysprof file. A first read finds the trace's
 * extent, and trim.c cuts it to the windows of --time. If samples carry stack memory, a second read
 * unwinds them (unwinding.c). The sources are then embedded, compressed; Ringside reads only those.
 * A last read writes ordinary frames for Sysprof to show (sysprof_frames.c), and caches the name of
 * every address, so that the file needs no binaries.
 */
#pragma once

#include "engine/run.h"

/*
 * Of the request it takes the windows of time, the symbols, the offsets and the ways of working.
 * The windows and offsets become the capture's own. `name` is the output's, for messages.
 */
bool rs_store(RsCapture *capture, const RsRequest *request, int fd, const char *name,
	      RsHealth *health, GError **error);
