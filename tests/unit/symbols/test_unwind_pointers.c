// SPDX-License-Identifier: GPL-2.0-or-later
/* Unwinding without call-frame information. */
#include "support/elf_stack.h"
#include "support/suite.h"

#define SP UINT64_C(0x7fff0000)
#define LEAF (STACK_BIAS + IMAGE_TEXT)
#define CALLER (LEAF + 0x108)
#define OUTER (LEAF + 0x208)

static void chains_are_followed_without_binaries(void)
{
	for (RsArch arch = RS_ARCH_X86_64; arch <= RS_ARCH_ARM64; arch++) {
		size_t word = arch == RS_ARCH_I386 ? 4 : 8;
		Thread thread = { arch, LEAF, SP, SP + 2 * word,
				  .words = { [2] = SP + 6 * word, CALLER, [7] = OUTER } };

		set_case("architecture %d", arch);
		expect_callers(&thread, NULL, CALLER, OUTER);
		thread.size = 8 * word - 1;
		expect_callers(&thread, NULL, CALLER);
	}
}

static void doubtful_frames_are_left_out(void)
{
	static const struct {
		const char *name;
		uint64_t fp, next, return_address, wanted;
	} cases[] = {
		{ "sound", SP, 0, CALLER, CALLER },
		{ "below the stack pointer", SP - 8, 0, CALLER, 0 },
		{ "misaligned", SP + 1, 0, (uint64_t)CALLER << 8, 0 },
		{ "a loop", SP, SP, CALLER, CALLER },
		{ "a small number", SP, 0, 42, 0 },
		{ "a negative number", SP, 0, -4096, 0 },
		{ "a pointer to the stack", SP, 0, SP + 64, 0 },
		{ "a pointer to data", SP, 0, STACK_BIAS + IMAGE_BASE + 8, 0 },
		{ "unknown code with a bad link", SP, 12345, 0x50000000, 0 },
		{ "unknown code with a good link", SP, SP + 32, 0x50000000, 0x50000000 },
	};
	g_autoptr(Image) image = image_new(EM_X86_64, 8, false);
	g_autoptr(RsBinary) binary = image_load(image, "app");

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		Thread thread = { RS_ARCH_X86_64, LEAF, SP, cases[i].fp,
				  .words = { cases[i].next, cases[i].return_address } };

		set_case("%s", cases[i].name);
		expect_callers(&thread, binary, cases[i].wanted);
	}
}

static void links_may_not_reach_far(void)
{
	Thread thread = { RS_ARCH_X86_64, LEAF, SP, SP, .words = { SP + 16 + 32768, CALLER },
			  .size = 65000 };

	expect_callers(&thread, NULL, CALLER);
	thread.words[0] += 8;
	expect_callers(&thread, NULL, 0);
}

static RsBinary *load_leaf(uint16_t machine, const char *name, const char *code, size_t size)
{
	g_autoptr(Image) image = image_new(machine, machine == EM_386 ? 4 : 8, false);

	image_code(image, IMAGE_TEXT, code, size);
	if (name)
		image_function(image, name, IMAGE_TEXT, size);
	return image_load(image, "app");
}

/* Stops at each instruction of: endbr; push fp; mov sp, fp; nop; pop fp; ret. */
static void step_through_x86(RsArch arch, RsBinary *binary)
{
	size_t word = arch == RS_ARCH_I386 ? 4 : 8, body = arch == RS_ARCH_I386 ? 7 : 8;
	uint64_t callers_fp = SP + 4 * word;
	const Thread threads[] = {
		{ arch, LEAF, SP, callers_fp, .words = { CALLER, [5] = OUTER } },
		{ arch, LEAF + 4, SP, callers_fp, .words = { CALLER, [5] = OUTER } },
		{ arch, LEAF + 5, SP - word, callers_fp,
		  .words = { callers_fp, CALLER, [6] = OUTER } },
		{ arch, LEAF + body, SP - word, SP - word,
		  .words = { callers_fp, CALLER, [6] = OUTER } },
		{ arch, LEAF + body + 1, SP - word, SP - word,
		  .words = { callers_fp, CALLER, [6] = OUTER } },
		{ arch, LEAF + body + 2, SP, callers_fp, .words = { CALLER, [5] = OUTER } },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
		set_case("architecture %d, instruction %zu", arch, i);
		expect_callers(&threads[i], binary, CALLER, OUTER);
	}
}

static void x86_callers_are_never_lost(void)
{
	for (int has_symbol = 0; has_symbol < 2; has_symbol++) {
		const char *name = has_symbol ? "leaf" : NULL;
		RsBinary *binary = load_leaf(
			EM_X86_64, name, LITERAL("\xf3\x0f\x1e\xfa\x55\x48\x89\xe5\x90\x5d\xc3"));

		step_through_x86(RS_ARCH_X86_64, binary);
		rs_binary_free(binary);
		binary = load_leaf(EM_386, name,
				   LITERAL("\xf3\x0f\x1e\xfb\x55\x89\xe5\x90\x5d\xc3"));
		step_through_x86(RS_ARCH_I386, binary);
		rs_binary_free(binary);
	}
}

static void only_real_entries_trust_the_top_of_the_stack(void)
{
	Thread thread = { RS_ARCH_X86_64, LEAF, SP, SP + 32, .words = { CALLER, [5] = OUTER } };
	g_autoptr(RsBinary) binary = load_leaf(EM_X86_64, "leaf", LITERAL("\x53\x90"));
	g_autoptr(RsBinary) cold = NULL;

	expect_callers(&thread, binary, CALLER, OUTER);
	thread.pc++;
	expect_callers(&thread, binary, OUTER);
	thread.pc--;
	cold = load_leaf(EM_X86_64, "leaf.cold", LITERAL("\x53\x90"));
	expect_callers(&thread, cold, OUTER);
}

static void arm64_callers_are_never_lost(void)
{
	/*
	 * paciasp; stp x29, x30, [sp, -16]!; mov x29, sp; bl;
	 * ldp x29, x30, [sp], 16; autiasp; ret
	 */
	g_autoptr(RsBinary) binary =
		load_leaf(EM_AARCH64, "leaf",
			  LITERAL("\x3f\x23\x03\xd5\xfd\x7b\xbf\xa9\xfd\x03\x00\x91\x10\x00\x00\x94"
				  "\xfd\x7b\xc1\xa8\xbf\x23\x03\xd5\xc0\x03\x5f\xd6"));
	const uint64_t signed_caller = UINT64_C(0x0055000000000000) | CALLER, callers_fp = SP + 32;
	const Thread threads[] = {
		{ RS_ARCH_ARM64, LEAF, SP, callers_fp, 0, CALLER, .words = { [5] = OUTER } },
		{ RS_ARCH_ARM64, LEAF + 4, SP, callers_fp, 0, signed_caller,
		  .words = { [5] = OUTER } },
		{ RS_ARCH_ARM64, LEAF + 8, SP - 16, callers_fp, 0, signed_caller,
		  .words = { callers_fp, signed_caller, [7] = OUTER } },
		{ RS_ARCH_ARM64, LEAF + 12, SP - 16, SP - 16, 0, signed_caller,
		  .words = { callers_fp, signed_caller, [7] = OUTER } },
		{ RS_ARCH_ARM64, LEAF + 16, SP - 16, SP - 16, 0, LEAF + 16,
		  .words = { callers_fp, signed_caller, [7] = OUTER } },
		{ RS_ARCH_ARM64, LEAF + 20, SP, callers_fp, 0, signed_caller,
		  .words = { [5] = OUTER } },
		{ RS_ARCH_ARM64, LEAF + 24, SP, callers_fp, 0, CALLER, .words = { [5] = OUTER } },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
		set_case("instruction %zu", i);
		expect_callers(&threads[i], binary, CALLER, OUTER);
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(chains_are_followed_without_binaries),
		TEST(doubtful_frames_are_left_out),
		TEST(links_may_not_reach_far),
		TEST(x86_callers_are_never_lost),
		TEST(only_real_entries_trust_the_top_of_the_stack),
		TEST(arm64_callers_are_never_lost),
	};

	return RUN_TESTS(argc, argv, "unwind_pointers", tests);
}
