// SPDX-License-Identifier: GPL-2.0-or-later
/* What unwinding needs from a binary, beyond binary.h. */
#pragma once

#include "symbols/binary.h"
#include "symbols/elf_symbols.h"

struct RsBinary {
	char *path; /* as the trace has it */
	RsElfOrigin origin;
	char *debug_path; /* of the file that gave its symbols, if that is another */
	RsBuildId build_id;
	RsArch arch;
	bool is_big_endian, is_debug_only;
	GArray *segments;
	RsElfSymbols symbols;
	GArray *plt;
	/* Copied, because a debug file may be needed only when unwinding begins. */
	char *symfs;
	char **debug_dirs;
	struct RsFrameTable *frames; /* made on first use */
};

/* NULL if there is no debug file that is `useful`. `elf` is the binary itself, opened. */
RsElf *rs_binary_open_debug_file(const RsBinary *binary, const RsElf *elf,
				 bool (*useful)(const RsElf *debug));

bool rs_binary_is_code(const RsBinary *binary, uint64_t address);

/* Returns the bytes read: none if there is only a debug file. */
size_t rs_binary_read_code(const RsBinary *binary, uint64_t address, uint8_t *into, size_t size);

/* Where callers enter the function or the PLT entry that holds an address. */
bool rs_binary_entry_of(const RsBinary *binary, uint64_t address, uint64_t *entry);
