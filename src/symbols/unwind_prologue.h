// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "symbols/binary.h"
#include "symbols/unwind_registers.h"

/* Fills in zeroed rules if the function has yet to make its frame, or has taken it down. */
bool rs_frameless_rules(const RsBinary *binary, uint64_t address, RsFrameRules *rules);
