// SPDX-License-Identifier: GPL-2.0-or-later
/* One ELF binary that was traced: where to find it, and what its functions are called. */
#pragma once

#include "base/audience.h"
#include "symbols/elf_search.h"
#include "symbols/elf_symbols.h"

typedef struct {
	RsPool *pool;
	char *path; /* as the trace has it */
	RsElfOrigin origin;
	char *debug_path; /* the separate debug file that gave its symbols, or NULL */
	RsBuildId build_id;
	RsArch arch;
	bool is_big_endian, is_debug_only;
	GArray *segments;
	RsElfSymbols symbols;
	GArray *plt;
	/* Copied, because a debug file may be needed only when unwinding begins. */
	char *symfs;
	char **debug_dirs;
	/* The unwinder caches its rules here, so that they last as long as the binary. */
	void *unwind_cache;
} RsBinary;

/*
 * Finds and loads the file that the trace calls `path`, which may be "[vdso]". A file under the
 * user's paths is accepted unless its build id differs. One of the host's needs a matching id.
 */
RsBinary *rs_binary_find(const RsSearchPaths *paths, const char *path, const RsBuildId *build_id,
			 RsBinaryProblem *problem);

/* Opens a file that the user names, such as vmlinux. */
RsBinary *rs_binary_open(const RsSearchPaths *paths, const char *path, GError **error);

void rs_binary_free(RsBinary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsBinary, rs_binary_free)

/* Narrows the audience by the files that the binary's symbols come from. */
void rs_binary_narrow_audience(const RsBinary *binary, RsAudience *audience);

/* Converts a file offset to the address that the binary's own tables use. */
bool rs_binary_address_at(const RsBinary *binary, uint64_t offset, uint64_t *address);

/* The function that surely holds the address, demangled, for g_free(). NULL if there is none. */
char *rs_binary_function_at(RsBinary *binary, uint64_t address);

/* NULL if there is no debug file that is `useful`. `elf` is the binary itself, opened. */
RsElf *rs_binary_open_debug_file(const RsBinary *binary, const RsElf *elf,
				 bool (*useful)(const RsElf *debug));

bool rs_binary_is_code(const RsBinary *binary, uint64_t address);

/* Returns the bytes read: none if there is only a debug file. */
size_t rs_binary_read_code(const RsBinary *binary, uint64_t address, uint8_t *into, size_t size);

/* Where callers enter the function or the PLT entry that holds an address. */
bool rs_binary_entry_of(const RsBinary *binary, uint64_t address, uint64_t *entry);
