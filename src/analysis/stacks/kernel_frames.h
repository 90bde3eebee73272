// SPDX-License-Identifier: GPL-2.0-or-later
/* What the names of the kernel's functions show about a resolved stack. */
#pragma once

#include "symbols/symbols.h"

/* The code that the outermost interrupt had struck, or NULL if the stack shows none. */
const RsFunctionId *rs_find_interrupted_frames(const RsSymbols *symbols,
					       const RsFunctionId *frames);

/* Whether it passes through a switch or a wake-up, which have many events but take no time. */
bool rs_frames_are_schedulers(const RsSymbols *symbols, const RsFunctionId *frames);
