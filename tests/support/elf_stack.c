// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/elf_stack.h"

#include "support/suite.h"
#include "symbols/unwind.h"

static RsBinary *locate(void *binary, uint64_t address, uint64_t *in_binary)
{
	*in_binary = address - STACK_BIAS;
	return *in_binary >= IMAGE_BASE && *in_binary < IMAGE_CODE_END ? binary : NULL;
}

size_t unwind_thread(const Thread *thread, RsBinary *binary, uint64_t *frames)
{
	/* From the kernel's asm/perf_regs.h: x19 and x29 to pc; or bx and bp, sp, ip. */
	bool is_arm = thread->arch == RS_ARCH_ARM64;
	const uint64_t arm[] = { thread->spare, thread->fp, thread->link, thread->sp, thread->pc };
	const uint64_t x86[] = { thread->spare, thread->fp, thread->sp, thread->pc };
	size_t word_size = thread->arch == RS_ARCH_I386 ? 4 : 8;
	size_t size = thread->size ? thread->size : STACK_WORDS * word_size;
	size_t registers_size = is_arm ? sizeof(arm) : sizeof(x86);
	/* Of the exact size, so that the sanitizer sees a read beyond the copy. */
	g_autofree RsSample *sample = g_malloc0(sizeof(RsSample) + 8 + registers_size + size);
	g_auto(Bytes) stack = bytes_new(thread->big_endian);

	*sample = (RsSample){ .register_mask = is_arm ? 0x1e0080000 : 0x1c2,
			      .n_frames = 1,
			      .stack_size = size,
			      .arch = thread->arch };
	for (size_t i = 0; i < STACK_WORDS; i++)
		put_number(&stack, word_size, thread->words[i]);
	memcpy(sample->words + 1, is_arm ? arm : x86, registers_size);
	memcpy((char *)(sample->words + 1) + registers_size, stack.array->data,
	       MIN(size, stack.array->len));
	return rs_unwind(sample, locate, binary, frames, STACK_MOST_FRAMES);
}

void expect_callers_at(const char *where, const Thread *thread, RsBinary *binary,
		       const uint64_t *wanted)
{
	g_autoptr(GString) expected = g_string_new(NULL);
	g_autoptr(GString) got = g_string_new(NULL);
	uint64_t frames[STACK_MOST_FRAMES];

	g_string_printf(expected, " %#" G_GINT64_MODIFIER "x", thread->pc);
	for (; *wanted; wanted++)
		g_string_append_printf(expected, " %#" G_GINT64_MODIFIER "x", *wanted);
	/* The second time, the rules come from the cache. */
	for (int round = 0; round < 2; round++) {
		size_t count = unwind_thread(thread, binary, frames);

		g_string_truncate(got, 0);
		for (size_t i = 0; i < count; i++)
			g_string_append_printf(got, " %#" G_GINT64_MODIFIER "x", frames[i]);
		expect_text_at(where, "the frames", got->str, expected->str);
	}
}
