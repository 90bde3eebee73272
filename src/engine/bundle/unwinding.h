// SPDX-License-Identifier: GPL-2.0-or-later
/* The read in which `import` unwinds samples, so that their stack memory need not be stored. */
#pragma once

#include "engine/driver.h"

/*
 * Adds the stacks to the options' symbol cache. Notes the missing binaries in `health`, since the
 * samples cannot be unwound again without their stack memory.
 */
bool rs_unwind_capture(RsDriver *driver, const RsSymbolOptions *options, RsHealth *health,
		       GError **error);
