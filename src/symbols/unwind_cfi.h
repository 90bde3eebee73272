// SPDX-License-Identifier: GPL-2.0-or-later
/* How to get from the registers at an address to the caller's. */
#pragma once

#include "symbols/binary.h"
#include "symbols/unwind_registers.h"

/* An expression, or else a register plus an offset. Rules are compared as bytes. */
typedef struct {
	const Dwarf_Op *ops;
	uint64_t offset;
	uint8_t n_ops;
	uint8_t base, target;
	bool is_address; /* the value is on the stack there */
} RsCfiRule;

typedef struct {
	bool is_last; /* there is no caller, or no way to it */
	bool is_signal; /* the "caller" was interrupted, and made no call */
	bool loses_sp; /* the CFA is only a lower bound */
	uint8_t n_saved;
	uint64_t unchanged; /* a bit for each register */
	RsCfiRule cfa, return_address;
	RsCfiRule saved[RS_MOST_REGISTERS];
} RsFrameRules;

typedef struct RsFrameTable RsFrameTable;

void rs_frame_table_free(RsFrameTable *table);

/*
 * NULL where only the frame pointer can help. `was_interrupted` says that the address may be any
 * instruction, and not just a call. The binary owns the result, and one thread at a time may ask.
 */
const RsFrameRules *rs_frame_rules_at(RsBinary *binary, uint64_t address, bool was_interrupted);

/* Fills in zeroed rules if the function has yet to make its frame, or has taken it down. */
bool rs_frameless_rules(const RsBinary *binary, uint64_t address, RsFrameRules *rules);
