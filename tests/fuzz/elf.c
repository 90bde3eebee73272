// SPDX-License-Identifier: GPL-2.0-or-later
/* Binaries: their symbols, PLTs, debug links and rules for unwinding. */
#include "fuzz/fuzz.h"
#include "support/elf_stack.h"

#define SP UINT64_C(0x7fff0000)
#define STEP 61
#define MOST_PLACES 200

void fuzz_elf(const uint8_t *data, size_t size)
{
	g_autoptr(RsFile) file = file_of(data, size);
	g_autoptr(RsBinary) binary = rs_binary_open(&(RsSearchPaths){ 0 }, file->path, NULL);
	Thread thread = { .sp = SP, .fp = SP + 16 };
	uint64_t address, frames[STACK_MOST_FRAMES];

	if (!binary)
		return;
	rs_elf_symbols_find(&binary->symbols, "_text");
	for (uint64_t i = 0; i < MOST_PLACES; i++) {
		if (!rs_binary_address_at(binary, 0x1000 + i * STEP, &address))
			continue;
		g_free(rs_binary_function_at(binary, address));
		thread.arch = RS_ARCH_X86_64 + i % 3;
		thread.words[i % STACK_WORDS] = i % 2 ? SP + 8 * (i % STACK_WORDS) : thread.pc;
		thread.link = thread.pc;
		thread.pc = STACK_BIAS + address;
		unwind_thread(&thread, binary, frames);
	}
}
