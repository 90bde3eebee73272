// SPDX-License-Identifier: GPL-2.0-or-later
/* Unwinding by call-frame information. */
#include "support/elf_stack.h"
#include "support/suite.h"
#include "symbols/unwind.h"

#define SP UINT64_C(0x7fff0000)
/* Functions, as the process sees them. */
#define LEAF (STACK_BIAS + IMAGE_TEXT)
#define MIDDLE (LEAF + 0x100)
#define START (LEAF + 0x200)
#define BARE (LEAF + 0x300) /* has no call-frame information */

static void add_frame(Image *image, const char *section, uint64_t function, const char *program,
		      size_t size)
{
	image_frame(image, section, function - STACK_BIAS, 0x100, false, program, size);
}

/* LEAF saves the spare register and keeps 4 words; MIDDLE's frame hangs on that register. */
static void add_chain(Image *image, const char *section)
{
	if (image->machine == EM_X86_64) {
		/* advance 4; CFA offset 32; rbx at CFA - 16 */
		add_frame(image, section, LEAF, LITERAL("\x44\x0e\x20\x83\x02"));
		add_frame(image, section, MIDDLE, LITERAL("\x0c\x03\x10")); /* CFA = rbx + 16 */
		add_frame(image, section, START, LITERAL("\x07\x10")); /* rip is undefined */
	} else if (image->machine == EM_386) {
		add_frame(image, section, LEAF, LITERAL("\x44\x0e\x10\x83\x02"));
		add_frame(image, section, MIDDLE, LITERAL("\x0c\x03\x08"));
		add_frame(image, section, START, LITERAL("\x07\x08"));
	} else {
		/* The same, but it signs x30 and saves it at CFA - 8. */
		add_frame(image, section, LEAF, LITERAL("\x44\x2d\x0e\x20\x93\x02\x9e\x01"));
		add_frame(image, section, MIDDLE, LITERAL("\x0c\x13\x10\x9e\x01"));
		add_frame(image, section, START, LITERAL("\x07\x1e"));
	}
}

static void every_architecture_and_section(void)
{
	static const struct {
		RsArch arch;
		uint16_t machine, word;
		bool big_endian;
	} kinds[] = {
		{ RS_ARCH_X86_64, EM_X86_64, 8, false },
		{ RS_ARCH_I386, EM_386, 4, false },
		{ RS_ARCH_ARM64, EM_AARCH64, 8, false },
		{ RS_ARCH_ARM64, EM_AARCH64, 8, true },
	};

	for (size_t i = 0; i < 3 * G_N_ELEMENTS(kinds); i++) {
		size_t word = kinds[i / 3].word;
		bool big_endian = kinds[i / 3].big_endian;
		g_autoptr(Image) image = image_new(kinds[i / 3].machine, word, big_endian);
		g_autoptr(Image) debug = image_new(kinds[i / 3].machine, word, big_endian);
		g_autoptr(RsBinary) binary = NULL;
		/* MIDDLE's call is its last instruction. The frame pointer is a lure. */
		Thread thread = { kinds[i / 3].arch,
				  LEAF + 4,
				  SP,
				  SP + 12 * word,
				  .big_endian = big_endian,
				  .words = { [2] = SP + 8 * word,
					     MIDDLE + 0x100,
					     [9] = START + 5,
					     [13] = BARE } };

		set_case("kind %zu, source %zu", i / 3, i % 3);
		image_function(image, "leaf", IMAGE_TEXT, 0x100);
		add_chain(i % 3 == 2 ? debug : image, i % 3 ? ".debug_frame" : ".eh_frame");
		debug->is_debug_only = true;
		image_write(debug, "app.dbg");
		image_debug_link(image, "app.dbg", debug, 0);
		binary = image_load(image, "app");
		expect_callers(&thread, binary, MIDDLE + 0x100, START + 5);

		thread.size = 10 * word - 1;
		expect_callers(&thread, binary, MIDDLE + 0x100);

		thread.size = 0;
		thread.pc = LEAF;
		thread.spare = SP + 8 * word;
		*(thread.arch == RS_ARCH_ARM64 ? &thread.link : thread.words) = MIDDLE + 9;
		expect_callers(&thread, binary, MIDDLE + 9, START + 5);
	}
}

static RsBinary *load_chain(uint16_t machine)
{
	g_autoptr(Image) image = image_new(machine, 8, false);

	add_chain(image, ".eh_frame");
	return image_load(image, "app");
}

/* An x86-64 binary in which BARE has a program of its own. */
static RsBinary *load_with(bool is_signal, const char *program, size_t size)
{
	g_autoptr(Image) image = image_new(EM_X86_64, 8, false);

	add_chain(image, ".eh_frame");
	image_frame(image, ".eh_frame", BARE - STACK_BIAS, 0x100, is_signal, program, size);
	return image_load(image, "app");
}

static void signatures_are_stripped(void)
{
	g_autoptr(RsBinary) binary = load_chain(EM_AARCH64);
	Thread narrow = { RS_ARCH_ARM64, LEAF + 4, 0x7fffff0000,
			  .words = { [3] = 0x005a5a8000000000 | (START + 4) } };
	Thread wide = { RS_ARCH_ARM64, LEAF + 4, 0xffffffff0000,
			.words = { [3] = 0x005affff80001000 } };

	expect_callers(&narrow, binary, START + 4);
	expect_callers(&wide, binary, 0xffff80001000);
}

static void plt_expressions_are_evaluated(void)
{
	/* CFA = rsp + 8 + (((rip & 15) >= 11) << 3), as the linker writes it. */
	g_autoptr(RsBinary) binary =
		load_with(false, LITERAL("\x0f\x0b\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22"));
	Thread thread = { RS_ARCH_X86_64, BARE + 10, SP, .words = { START + 1, START + 2 } };

	expect_callers(&thread, binary, START + 1);
	thread.pc++;
	expect_callers(&thread, binary, START + 2);
}

static void signal_frames_are_crossed(void)
{
	/* CFA = *(rsp + 8); rip at rsp + 16; rbx at rsp + 24 */
	g_autoptr(RsBinary) binary = load_with(
		true, LITERAL("\x0f\x03\x77\x08\x06\x10\x10\x02\x77\x10\x10\x03\x02\x77\x18"));
	Thread thread = { RS_ARCH_X86_64, LEAF, SP,
			  .words = { BARE + 1, 0, SP + 64, MIDDLE, SP + 80, [11] = START + 5 } };

	/* One is added to the interrupted address, which is the first of its function. */
	expect_callers(&thread, binary, BARE + 1, MIDDLE + 1, START + 5);
}

static void popped_registers_keep_their_values(void)
{
	/* After the pop: rbx is still said to be at CFA - 16, below the stack pointer. */
	g_autoptr(RsBinary) binary = load_with(false, LITERAL("\x83\x02"));
	Thread thread = { RS_ARCH_X86_64, BARE, SP, .spare = SP + 16,
			  .words = { MIDDLE + 1, [3] = START + 1 } };

	expect_callers(&thread, binary, MIDDLE + 1, START + 1);
}

static void methods_take_turns(void)
{
	g_autoptr(RsBinary) x86 = load_chain(EM_X86_64);
	Thread thread = { RS_ARCH_X86_64, LEAF + 4, SP, SP + 48,
			  .words = { [3] = BARE + 9, [7] = LEAF + 9, [11] = START + 1 } };
	g_autoptr(RsBinary) arm = NULL;

	expect_callers(&thread, x86, BARE + 9, LEAF + 9, START + 1);

	/* A frame record does not tell arm64's stack pointer, so the next rules cannot be used. */
	arm = load_chain(EM_AARCH64);
	thread.arch = RS_ARCH_ARM64;
	thread.words[6] = SP + 128;
	thread.words[17] = START + 8;
	expect_callers(&thread, arm, BARE + 9, LEAF + 9, START + 8);
}

static void bad_rules_end_the_walk(void)
{
	static const struct {
		const char *program;
		size_t size;
	} cases[] = {
		{ LITERAL("\x08\x10") }, /* rip stays the same */
		{ LITERAL("\x0e\x80\x80\x04") }, /* the CFA is beyond the copy */
		{ LITERAL("\x0f\x02\x77\x78\x10\x10\x02\x77\x00") }, /* the CFA is below the stack
									pointer */
		{ LITERAL("\x0f\x03\x2f\xfd\xff") }, /* an expression that jumps to itself */
		{ LITERAL("\x0f\x01\x22") }, /* an addition of nothing */
		{ LITERAL("\x0f\x02\x30\x06") }, /* a load from address 0 */
		{ LITERAL("\x0c\x63\x08") }, /* a register that does not exist */
	};
	Thread thread = { RS_ARCH_X86_64, BARE, SP, SP, .words = { START + 1, START + 2 } };

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(RsBinary) binary = load_with(false, cases[i].program, cases[i].size);

		set_case("row %zu", i);
		expect_callers(&thread, binary, 0);
	}
}

static void rules_that_stand_still_do_not_loop(void)
{
	/* CFA = rsp; rip at rsp */
	g_autoptr(RsBinary) binary = load_with(false, LITERAL("\x0e\x00\x90\x00"));

	expect_callers((&(Thread){ RS_ARCH_X86_64, BARE, SP, .words = { BARE + 1 } }), binary,
		       BARE + 1);
}

static int count_descriptors(void)
{
	g_autoptr(GDir) directory = g_dir_open("/proc/self/fd", 0, NULL);
	int count = 0;

	while (directory && g_dir_read_name(directory))
		count++;
	return count;
}

static void no_file_stays_open(void)
{
	int before = count_descriptors();
	g_autoptr(Image) image = image_new(EM_X86_64, 8, false);
	g_autoptr(RsBinary) binary = NULL;

	add_frame(image, ".eh_frame", LEAF, LITERAL(""));
	add_frame(image, ".debug_frame", MIDDLE, LITERAL(""));
	binary = image_load(image, "app");
	expect_callers((&(Thread){ RS_ARCH_X86_64, LEAF, SP, .words = { MIDDLE + 1, BARE + 1 } }),
		       binary, MIDDLE + 1, BARE + 1);
	expect_int(count_descriptors(), before);
}

static void samples_may_lack_registers(void)
{
	g_autofree RsSample *sample = g_malloc0(sizeof(RsSample) + 8);
	uint64_t frame = 0;

	sample->arch = RS_ARCH_X86_64;
	expect_int(rs_unwind(sample, NULL, NULL, &frame, 1), 0);
	sample->register_mask = 1 << 8;
	sample->words[0] = LEAF;
	expect_int(rs_unwind(sample, NULL, NULL, &frame, 0), 0);
	expect_int(rs_unwind(sample, NULL, NULL, &frame, 1), 1);
	expect_int(frame, LEAF);
	sample->arch = RS_ARCH_OTHER;
	expect_int(rs_unwind(sample, NULL, NULL, &frame, 1), 0);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(every_architecture_and_section),
		TEST(signatures_are_stripped),
		TEST(plt_expressions_are_evaluated),
		TEST(signal_frames_are_crossed),
		TEST(popped_registers_keep_their_values),
		TEST(methods_take_turns),
		TEST(bad_rules_end_the_walk),
		TEST(rules_that_stand_still_do_not_loop),
		TEST(no_file_stays_open),
		TEST(samples_may_lack_registers),
	};

	return RUN_TESTS(argc, argv, "unwind", tests);
}
