// SPDX-License-Identifier: GPL-2.0-or-later
/* The library's entry for `import`: writes a capture as one self-contained Sysprof capture. */
#pragma once

#include "engine/run.h"

/*
 * Of the request it takes the windows of time, the symbols, the offsets and the ways of working.
 * The windows and offsets become the capture's own. `name` is the output's, for messages.
 */
bool rs_store(RsCapture *capture, const RsRequest *request, int fd, const char *name,
	      RsHealth *health, GError **error);
