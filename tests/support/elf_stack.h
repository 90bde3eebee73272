// SPDX-License-Identifier: GPL-2.0-or-later
/* Samples with registers and a stack copy, in a process that has mapped one image. */
#pragma once

#include "support/elf_image.h"

#define STACK_BIAS 0x40000000 /* run-time addresses are this far above the image's */
#define STACK_WORDS 32
#define STACK_MOST_FRAMES 64

typedef struct {
	RsArch arch;
	uint64_t pc, sp, fp;
	uint64_t spare; /* bx, or x19 */
	uint64_t link; /* arm64's x30 */
	uint64_t words[STACK_WORDS];
	size_t size; /* of the copy in bytes, with zeros after the words; 0 for just the words */
	bool big_endian;
} Thread;

/* The binary may be NULL. `frames` has room for STACK_MOST_FRAMES. */
size_t unwind_thread(const Thread *thread, RsBinary *binary, uint64_t *frames);

/* The return addresses that should follow the sampled address; 0 for none. */
#define expect_callers(thread, binary, ...) \
	expect_callers_at(G_STRLOC, thread, binary, (const uint64_t[]){ __VA_ARGS__, 0 })
void expect_callers_at(const char *where, const Thread *thread, RsBinary *binary,
		       const uint64_t *wanted);
