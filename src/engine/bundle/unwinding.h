// SPDX-License-Identifier: GPL-2.0-or-later
/* The read in which `import` unwinds samples, so that their stack memory need not be stored. */
#pragma once

#include "engine/progress.h"

#define RS_KINDS_FOR_UNWINDING (RS_KINDS_SAMPLE | RS_KIND(RS_EVENT_MAP))

/*
 * Adds the stacks to the options' findings. Notes in `health` the binaries that were missed, since
 * without the stack memory they come too late.
 */
void rs_unwind_capture(RsWork *work, RsReading *reading, const RsSymbolOptions *options,
		       RsHealth *health);
