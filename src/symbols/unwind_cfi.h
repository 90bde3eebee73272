// SPDX-License-Identifier: GPL-2.0-or-later
/* How to get from the registers at an address to the caller's. */
#pragma once

#include "symbols/binary.h"
#include "symbols/unwind_registers.h"

/*
 * NULL where only the frame pointer can help. `was_interrupted` says that the address may be any
 * instruction, and not just a call. The binary owns the result, and one thread at a time may ask.
 */
const RsFrameRules *rs_frame_rules_at(RsBinary *binary, uint64_t address, bool was_interrupted);
