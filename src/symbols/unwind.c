// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/unwind.h"

#include "symbols/unwind_cfi.h"

/* A frame pointer further than this above the stack pointer is taken for ordinary data. */
#define LARGEST_FRAME (32 << 10)
#define LOWEST_CODE 4096
#define USER_ADDRESS_BITS 56

typedef struct {
	RsRegisters registers;
	uint64_t pc;
	uint64_t floor; /* the stack pointer, or a lower bound where that is not known */
	bool was_interrupted; /* so `pc` is no return address */
	bool is_doubtful; /* `pc` is trusted only if a binary has code there */
	RsBinary *binary;
	uint64_t in_binary;
} Frame;

typedef struct {
	RsArch arch;
	const RsAbi *abi;
	RsStackCopy stack;
	uint64_t address_mask;
	RsLocateFunc *locate;
	void *data;
} Walk;

static void read_registers(const RsSample *sample, const Walk *walk, RsRegisters *registers)
{
	const uint64_t *words = rs_sample_registers(sample);
	uint8_t places[64];
	unsigned int count = 0;

	for (uint64_t left = sample->register_mask; left; left &= left - 1)
		places[__builtin_ctzll(left)] = count++;
	registers->known = 0;
	for (unsigned int number = 0; number < walk->abi->n_registers; number++) {
		unsigned int in_perf = walk->abi->perf_numbers[number];

		if (sample->register_mask & RS_BIT(in_perf))
			rs_registers_set(registers, number,
					 rs_stack_wrap(&walk->stack, words[places[in_perf]]));
	}
}

/*
 * arm64 signs a return address in the bits that addresses do not use. No record says how many
 * those are, but the stack or the code is nearly always at the top of the address space.
 */
static uint64_t arm64_address_mask(uint64_t pc, uint64_t sp)
{
	static const unsigned int widths[] = { 39, 42, 47, 48 };
	uint64_t used = (pc | sp) & (RS_BIT(USER_ADDRESS_BITS) - 1);

	for (size_t i = 0; i < G_N_ELEMENTS(widths); i++)
		if (used < RS_BIT(widths[i]))
			return RS_BIT(widths[i]) - 1;
	return RS_BIT(52) - 1;
}

static void locate_frame(const Walk *walk, Frame *frame)
{
	/* A call may be its function's last instruction. */
	frame->binary =
		walk->locate(walk->data, frame->pc - !frame->was_interrupted, &frame->in_binary);
	if (frame->binary && frame->binary->arch != walk->arch)
		frame->binary = NULL;
}

RS_HOT_INLINE bool compute(const Walk *walk, const RsCfiRule *rule, const Frame *frame,
			   uint64_t *value)
{
	if (rule->ops)
		return rs_evaluate(rule->ops, rule->n_ops, &frame->registers, &walk->stack, value);
	if (!rs_registers_get(&frame->registers, rule->base, value))
		return false;
	*value = rs_stack_wrap(&walk->stack, *value + rule->offset);
	return true;
}

RS_HOT_INLINE bool apply(const Walk *walk, const RsCfiRule *rule, const Frame *frame,
			 uint64_t *value)
{
	return compute(walk, rule, frame, value) &&
	       (!rule->is_address || rs_stack_read(&walk->stack, *value, value));
}

static bool restore(const Walk *walk, const RsCfiRule *rule, const Frame *frame, uint64_t *value)
{
	if (apply(walk, rule, frame, value))
		return true;
	/* In an epilogue, compilers leave the rule in force after the register has been popped. */
	return frame->was_interrupted && rule->is_address && compute(walk, rule, frame, value) &&
	       *value < walk->stack.start &&
	       rs_registers_get(&frame->registers, rule->target, value);
}

static bool step_by_rules(const Walk *walk, const RsFrameRules *rules, Frame *frame, Frame *caller)
{
	RsRegisters *registers = &caller->registers;
	uint64_t cfa, value;

	if (!apply(walk, &rules->cfa, frame, &cfa))
		return false;
	rs_registers_set(&frame->registers, RS_CFA, cfa);
	if (!apply(walk, &rules->return_address, frame, &caller->pc))
		return false;

	registers->known = 0;
	for (uint64_t left = rules->unchanged & frame->registers.known; left; left &= left - 1)
		rs_registers_set(registers, __builtin_ctzll(left),
				 frame->registers.values[__builtin_ctzll(left)]);
	caller->floor = cfa;
	for (const RsCfiRule *rule = rules->saved; rule < rules->saved + rules->n_saved; rule++) {
		if (!restore(walk, rule, frame, &value))
			continue;
		if (rule->target == walk->abi->sp)
			caller->floor = value;
		else
			rs_registers_set(registers, rule->target, value);
	}
	if (!rules->loses_sp)
		rs_registers_set(registers, walk->abi->sp, caller->floor);
	caller->was_interrupted = rules->is_signal;
	caller->is_doubtful = false;

	/* The stack pointer must rise, except in a leaf, so the walk cannot loop. */
	return caller->floor > frame->floor ||
	       (caller->floor == frame->floor && frame->was_interrupted && !rules->is_signal);
}

static bool could_be_frame(const Walk *walk, uint64_t fp, uint64_t floor)
{
	return fp >= floor && fp - floor <= LARGEST_FRAME && !(fp & (walk->abi->word_size - 1));
}

static bool step_by_frame_pointer(const Walk *walk, const Frame *frame, Frame *caller)
{
	const RsAbi *abi = walk->abi;
	uint64_t fp, next;

	if (!rs_registers_get(&frame->registers, abi->fp, &fp) ||
	    !could_be_frame(walk, fp, frame->floor) || !rs_stack_read(&walk->stack, fp, &next) ||
	    !rs_stack_read(&walk->stack, fp + abi->word_size, &caller->pc))
		return false;
	caller->floor = fp + 2 * abi->word_size;
	caller->registers.known = 0;
	rs_registers_set(&caller->registers, abi->fp, next);
	/* On arm64, the two words may lie anywhere in the frame. */
	if (walk->arch != RS_ARCH_ARM64)
		rs_registers_set(&caller->registers, abi->sp, caller->floor);
	caller->was_interrupted = false;
	caller->is_doubtful = next && !could_be_frame(walk, next, caller->floor);
	return caller->floor > fp;
}

static bool step(const Walk *walk, Frame *frame, Frame *caller)
{
	const RsFrameRules *rules = NULL;

	if (frame->binary)
		rules = rs_frame_rules_at(frame->binary, frame->in_binary, frame->was_interrupted);
	if (rules && rules->is_last)
		return false;
	/*
	 * The rules cannot be used if an earlier step lost the register that the CFA is based on.
	 */
	if (rules && (rules->cfa.ops || rules->cfa.base > RS_CFA ||
		      frame->registers.known & RS_BIT(rules->cfa.base)))
		return step_by_rules(walk, rules, frame, caller);
	return step_by_frame_pointer(walk, frame, caller);
}

/* Locates the caller's code. False if its address is implausible. */
static bool settle(const Walk *walk, Frame *caller)
{
	locate_frame(walk, caller);
	if (!caller->binary && caller->pc > walk->address_mask) {
		caller->pc &= walk->address_mask;
		locate_frame(walk, caller);
	}
	rs_registers_set(&caller->registers, walk->abi->pc, caller->pc);
	if (caller->pc < LOWEST_CODE || caller->pc >> USER_ADDRESS_BITS)
		return false;
	if (caller->binary)
		return rs_binary_is_code(caller->binary, caller->in_binary);
	return !caller->is_doubtful && caller->pc - walk->stack.start >= walk->stack.size;
}

size_t rs_unwind(const RsSample *sample, RsLocateFunc *locate, void *data, uint64_t *frames,
		 size_t most)
{
	Walk walk = { .arch = sample->arch,
		      .abi = rs_abi_of(sample->arch),
		      .address_mask = UINT64_MAX,
		      .locate = locate,
		      .data = data };
	Frame pair[2], *frame = &pair[0];
	size_t count = 0;

	if (!walk.abi || !most)
		return 0;
	walk.stack = (RsStackCopy){ rs_sample_stack(sample), 0, sample->stack_size,
				    walk.abi->word_size, RS_HOST_IS_BIG };
	read_registers(sample, &walk, &frame->registers);
	if (!rs_registers_get(&frame->registers, walk.abi->pc, &frame->pc))
		return 0;
	frames[count++] = frame->pc;
	if (!rs_registers_get(&frame->registers, walk.abi->sp, &walk.stack.start))
		return count;
	frame->floor = walk.stack.start;
	frame->was_interrupted = true;
	locate_frame(&walk, frame);
	if (frame->binary)
		walk.stack.swap = frame->binary->is_big_endian != RS_HOST_IS_BIG;
	if (walk.arch == RS_ARCH_ARM64)
		walk.address_mask = arm64_address_mask(frame->pc, frame->floor);

	while (count < most) {
		Frame *caller = &pair[count & 1];

		if (!step(&walk, frame, caller) || !settle(&walk, caller))
			break;
		/*
		 * The resolver subtracts one from each caller, so add one where a signal
		 * interrupted.
		 */
		frames[count++] = caller->pc + caller->was_interrupted;
		frame = caller;
	}
	return count;
}
