// SPDX-License-Identifier: GPL-2.0-or-later
/* The registers and the stack of a thread while it is unwound. Registers have DWARF's numbers. */
#pragma once

#include <elfutils/libdw.h>

#include "base/numbers.h"
#include "model/sample.h"

#define RS_MOST_REGISTERS 33
/* Not a real register: the stack pointer before the call, DWARF's canonical frame address. */
#define RS_CFA RS_MOST_REGISTERS
#define RS_BIT(number) (UINT64_C(1) << (number))

typedef struct {
	uint8_t word_size, n_registers;
	uint8_t sp, fp, pc;
	uint64_t callee_saved;
	uint8_t perf_numbers[RS_MOST_REGISTERS];
} RsAbi;

typedef struct {
	uint64_t known; /* a bit for each value */
	uint64_t values[RS_MOST_REGISTERS + 1];
} RsRegisters;

typedef struct {
	const uint8_t *bytes;
	uint64_t start, size;
	unsigned int word_size;
	bool swap;
} RsStackCopy;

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

/* NULL for RS_ARCH_OTHER. */
const RsAbi *rs_abi_of(RsArch arch);

RS_HOT_INLINE bool rs_registers_get(const RsRegisters *registers, uint64_t number, uint64_t *value)
{
	if (number > RS_CFA || !(registers->known & RS_BIT(number)))
		return false;
	*value = registers->values[number];
	return true;
}

RS_HOT_INLINE void rs_registers_set(RsRegisters *registers, unsigned int number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= RS_BIT(number);
}

RS_HOT_INLINE uint64_t rs_stack_wrap(const RsStackCopy *stack, uint64_t value)
{
	return stack->word_size == 4 ? (uint32_t)value : value;
}

/* All reads of the stack copy go through this bounds check. */
RS_HOT_INLINE bool rs_stack_read(const RsStackCopy *stack, uint64_t address, uint64_t *value)
{
	uint64_t at = address - stack->start;

	if (at >= stack->size || stack->size - at < stack->word_size)
		return false;
	*value = rs_load(stack->bytes + at, stack->word_size, stack->swap);
	return true;
}

/* False if the DWARF expression branches, or needs something that is not known. */
bool rs_evaluate(const Dwarf_Op *ops, size_t n_ops, const RsRegisters *registers,
		 const RsStackCopy *stack, uint64_t *result);
