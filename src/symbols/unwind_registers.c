// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/unwind_registers.h"

#include <dwarf.h>

#define MOST_OPERANDS 16

typedef struct {
	uint64_t items[MOST_OPERANDS];
	size_t count;
	bool failed;
} Operands;

static const RsAbi x86_64 = {
	.word_size = 8,
	.n_registers = 17,
	.sp = 7,
	.fp = 6,
	.pc = 16,
	.callee_saved = RS_BIT(3) | RS_BIT(6) | (RS_BIT(16) - RS_BIT(12)),
	/* ax, dx, cx, bx, si, di, bp, sp, r8 to r15, ip */
	.perf_numbers = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
};

static const RsAbi x86_32 = {
	.word_size = 4,
	.n_registers = 9,
	.sp = 4,
	.fp = 5,
	.pc = 8,
	.callee_saved = RS_BIT(3) | RS_BIT(5) | RS_BIT(6) | RS_BIT(7),
	/* ax, cx, dx, bx, sp, bp, si, di, ip */
	.perf_numbers = { 0, 2, 3, 1, 7, 6, 4, 5, 8 },
};

static const RsAbi arm64 = {
	.word_size = 8,
	.n_registers = 33,
	.sp = 31,
	.fp = 29,
	.pc = 32,
	.callee_saved = RS_BIT(30) - RS_BIT(19),
	.perf_numbers = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
			  17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 },
};

const RsAbi *rs_abi_of(RsArch arch)
{
	if (arch == RS_ARCH_X86_64)
		return &x86_64;
	if (arch == RS_ARCH_I386)
		return &x86_32;
	return arch == RS_ARCH_ARM64 ? &arm64 : NULL;
}

static void push(Operands *operands, uint64_t value)
{
	if (operands->count < MOST_OPERANDS)
		operands->items[operands->count++] = value;
	else
		operands->failed = true;
}

static uint64_t peek(Operands *operands, uint64_t depth)
{
	if (depth < operands->count)
		return operands->items[operands->count - 1 - depth];
	operands->failed = true;
	return 0;
}

static uint64_t pop(Operands *operands)
{
	uint64_t value = peek(operands, 0);

	operands->count -= operands->count > 0;
	return value;
}

static void push_register(Operands *operands, const RsRegisters *registers, uint64_t number,
			  uint64_t offset)
{
	uint64_t value = 0;

	operands->failed |= !rs_registers_get(registers, number, &value);
	push(operands, value + offset);
}

static uint64_t combine(Operands *operands, uint8_t atom)
{
	uint64_t right = pop(operands), left = pop(operands);

	switch (atom) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_xor:
		return left ^ right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_eq:
		return left == right;
	case DW_OP_ne:
		return left != right;
	case DW_OP_ge:
		return (int64_t)left >= (int64_t)right;
	case DW_OP_gt:
		return (int64_t)left > (int64_t)right;
	case DW_OP_le:
		return (int64_t)left <= (int64_t)right;
	case DW_OP_lt:
		return (int64_t)left < (int64_t)right;
	case DW_OP_swap:
		push(operands, right);
		return left;
	default:
		operands->failed = true;
		return 0;
	}
}

static void execute(Operands *operands, const Dwarf_Op *op, const RsRegisters *registers,
		    const RsStackCopy *stack)
{
	uint64_t value = 0;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(operands, op->atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(operands, op->number);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(operands, registers, op->atom - DW_OP_breg0, op->number);
		break;
	case DW_OP_bregx:
		operands->failed |= op->number == RS_CFA;
		push_register(operands, registers, op->number, op->number2);
		break;
	case DW_OP_call_frame_cfa:
		push_register(operands, registers, RS_CFA, 0);
		break;
	case DW_OP_plus_uconst:
		push(operands, pop(operands) + op->number);
		break;
	case DW_OP_neg:
		push(operands, -pop(operands));
		break;
	case DW_OP_not:
		push(operands, ~pop(operands));
		break;
	case DW_OP_deref:
		operands->failed |=
			!rs_stack_read(stack, rs_stack_wrap(stack, pop(operands)), &value);
		push(operands, value);
		break;
	case DW_OP_dup:
	case DW_OP_over:
		push(operands, peek(operands, op->atom == DW_OP_over));
		break;
	case DW_OP_pick:
		push(operands, peek(operands, op->number));
		break;
	case DW_OP_drop:
		pop(operands);
		break;
	case DW_OP_nop:
		break;
	default:
		push(operands, combine(operands, op->atom));
	}
}

bool rs_evaluate(const Dwarf_Op *ops, size_t n_ops, const RsRegisters *registers,
		 const RsStackCopy *stack, uint64_t *result)
{
	Operands operands = { 0 };

	for (size_t i = 0; i < n_ops && !operands.failed; i++)
		execute(&operands, &ops[i], registers, stack);
	*result = rs_stack_wrap(stack, pop(&operands));
	return !operands.failed;
}
