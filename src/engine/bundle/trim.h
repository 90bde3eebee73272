// SPDX-License-Identifier: GPL-2.0-or-later
/* Cuts a capture down to some windows of time, before it is stored. */
#pragma once

#include "model/filter.h"
#include "model/scan.h"

/* From now on the capture reads as the cut one. `whole` is a finished reading of it. */
bool rs_cut_capture(RsCapture *capture, const RsReading *whole, const RsFilter *filter,
		    bool *may_shrink, RsHealth *health, GError **error);
