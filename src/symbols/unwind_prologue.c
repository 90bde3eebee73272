// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * At a function's first instructions and at its return, the frame pointer is the caller's, and a
 * walk from it would leave the caller out. Without call-frame information, the code tells.
 */
#include "symbols/unwind_prologue.h"

#define LONGEST_PROLOGUE 64
#define ENDBR_SIZE 4
#define X86_PUSH_FP 0x55
#define ARM64_LINK 30

typedef struct {
	uint8_t before[LONGEST_PROLOGUE]; /* from the function's entry, if that is near */
	size_t n_before;
	bool is_near_entry;
	uint8_t previous, here[8]; /* zeros where they cannot be read */
} Code;

static void read_around(const RsBinary *binary, uint64_t address, Code *code)
{
	uint64_t entry;

	*code = (Code){ 0 };
	rs_binary_read_code(binary, address, code->here, sizeof(code->here));
	rs_binary_read_code(binary, address - 1, &code->previous, 1);
	if (!rs_binary_entry_of(binary, address, &entry) || address - entry > LONGEST_PROLOGUE)
		return;
	code->n_before = address - entry;
	code->is_near_entry =
		rs_binary_read_code(binary, entry, code->before, code->n_before) == code->n_before;
}

static size_t endbr_size(const uint8_t *code)
{
	return !memcmp(code, "\xf3\x0f\x1e", 3) && (code[3] | 1) == 0xfb ? ENDBR_SIZE : 0;
}

/* mov %rsp, %rbp or mov %esp, %ebp, in either encoding. */
static bool sets_frame_pointer(const uint8_t *code, RsArch arch)
{
	if (arch == RS_ARCH_X86_64 && *code++ != 0x48)
		return false;
	return !memcmp(code, "\x89\xe5", 2) || !memcmp(code, "\x8b\xec", 2);
}

static bool is_x86_return(const uint8_t *code)
{
	code += *code == 0xf3 || *code == 0xf2; /* rep or bnd */
	return *code == 0xc3 || *code == 0xc2;
}

/* How many words lie on top of the return address, or -1 if that is not sure. */
static int x86_words_pushed(const Code *code, RsArch arch)
{
	const uint8_t *next = code->here + endbr_size(code->here);
	size_t first = endbr_size(code->before);

	if (is_x86_return(code->here) ||
	    (*next == X86_PUSH_FP && sets_frame_pointer(next + 1, arch)))
		return 0;
	if (code->previous == X86_PUSH_FP && sets_frame_pointer(code->here, arch))
		return 1;
	if (!code->is_near_entry)
		return -1;
	if (code->n_before == first)
		return 0;
	return code->n_before == first + 1 && code->before[first] == X86_PUSH_FP ? 1 : -1;
}

static bool x86_rules(const Code *code, RsArch arch, RsFrameRules *rules)
{
	const RsAbi *abi = rs_abi_of(arch);
	int pushed = x86_words_pushed(code, arch);

	if (pushed < 0)
		return false;
	rules->cfa.base = abi->sp;
	rules->cfa.offset = (pushed + 1) * abi->word_size;
	rules->return_address.base = RS_CFA;
	rules->return_address.offset = -(uint64_t)abi->word_size;
	rules->return_address.is_address = true;
	rules->unchanged = abi->callee_saved;
	return true;
}

/* Instructions are little-endian, whatever the data is. */
static uint32_t arm64_instruction(const uint8_t *code)
{
	return rs_load32(code, RS_HOST_IS_BIG);
}

/* nop, bti, and those that sign or check the link register. */
static bool is_arm64_hint(uint32_t instruction)
{
	return (instruction & 0xfffff01f) == 0xd503201f;
}

static bool is_arm64_return(uint32_t instruction)
{
	return instruction == 0xd65f03c0 ||
	       (instruction & ~0x400U) == 0xd65f0bff; /* retaa, retab */
}

/* False for a branch, and for whatever may write x29 or x30. */
static bool keeps_arm64_frame(uint32_t instruction)
{
	bool is_branch = (instruction >> 26 & 7) == 5;
	bool is_pair = (instruction >> 27 & 7) == 5 && !(instruction & 1 << 25);
	unsigned int first = instruction & 31, second = instruction >> 10 & 31;

	if (is_pair && !(instruction & 1 << 22)) /* stp */
		return true;
	return !is_branch && first != 29 && first != ARM64_LINK &&
	       (!is_pair || (second != 29 && second != ARM64_LINK));
}

static bool arm64_rules(const Code *code, RsFrameRules *rules)
{
	const RsAbi *abi = rs_abi_of(RS_ARCH_ARM64);
	uint32_t next = arm64_instruction(code->here);

	if (!is_arm64_return(is_arm64_hint(next) ? arm64_instruction(code->here + 4) : next)) {
		if (!code->is_near_entry)
			return false;
		for (size_t at = 0; at + 4 <= code->n_before; at += 4) {
			uint32_t done = arm64_instruction(code->before + at);

			if (is_arm64_hint(done))
				continue;
			if (!keeps_arm64_frame(done))
				return false;
			rules->loses_sp = true;
		}
	}
	rules->cfa.base = abi->sp;
	rules->return_address.base = ARM64_LINK;
	rules->unchanged = rules->loses_sp ? RS_BIT(abi->fp) : abi->callee_saved;
	return true;
}

bool rs_frameless_rules(const RsBinary *binary, uint64_t address, RsFrameRules *rules)
{
	Code code;

	read_around(binary, address, &code);
	return binary->arch == RS_ARCH_ARM64 ? arm64_rules(&code, rules) :
					       x86_rules(&code, binary->arch, rules);
}
