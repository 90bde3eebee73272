// SPDX-License-Identifier: GPL-2.0-or-later
/* Captures that `import` wrote. They are read from the sources that they hold, not their frames. */
#pragma once

#include "import/sysprof/index.h"

bool rs_is_stored(const RsSyscapIndex *index);

bool rs_stored_import(RsCapture *capture, const RsSyscapIndex *index, const RsCancel *cancel,
		      GError **error);
