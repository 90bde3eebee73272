// SPDX-License-Identifier: GPL-2.0-or-later
/* The symbols of one binary, copied out of its files. */
#pragma once

#include "base/pool.h"
#include "symbols/elf_file.h"
#include "symbols/ranges.h"

typedef struct {
	GArray *symbols;
	RsPool *pool; /* also has the string tables */
	GArray *functions; /* of RsRange; filled by rs_elf_symbols_finish() */
} RsElfSymbols;

void rs_elf_symbols_init(RsPool *pool, RsElfSymbols *symbols);

/* Adds the file's SHT_SYMTAB or SHT_DYNSYM. False if that names no function. */
bool rs_elf_symbols_add(RsElfSymbols *symbols, const RsElf *elf, uint32_t type);
void rs_elf_symbols_finish(RsElfSymbols *symbols);

/* The names of a symbol table, without versions. They last as long as `symbols`. May be NULL. */
const char *rs_elf_symbols_keep_names(RsElfSymbols *symbols, const RsElf *elf,
				      const RsElfSection *table, size_t *size);

/* The address of any symbol by its exact name, such as vmlinux's _text. 0 if there is none. */
uint64_t rs_elf_symbols_find(const RsElfSymbols *symbols, const char *name);

/* Where the function that holds an address begins, if callers enter it there. */
bool rs_elf_symbols_entry(const RsElfSymbols *symbols, uint64_t address, uint64_t *entry);
