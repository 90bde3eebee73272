// SPDX-License-Identifier: GPL-2.0-or-later
/* The read in which `import` unwinds samples, so that their stack memory need not be stored. */
#pragma once

#include "engine/driver.h"

/*
 * Adds the stacks to the options' findings. Notes in `health` the binaries that were missed, since
 * without the stack memory they come too late.
 */
bool rs_unwind_capture(RsDriver *driver, const RsSymbolOptions *options, RsHealth *health,
		       GError **error);
