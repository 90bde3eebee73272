// SPDX-License-Identifier: GPL-2.0-or-later
/* An ELF executable, library or debug file, in a file or in memory. */
#pragma once

#include <gelf.h>

#include "base/file.h"
#include "model/sample.h"

/* Identifies a file so that it can be reopened, and no descriptor has to stay open. */
typedef struct {
	char *path; /* NULL if it is in memory */
	GBytes *memory;
	dev_t device;
	ino_t inode;
	uint64_t size;
} RsElfOrigin;

typedef struct {
	Elf *handle;
	RsFile *file; /* NULL if it is in memory, or detached */
	RsElfOrigin origin;
	GElf_Ehdr header;
	RsBuildId build_id;
	bool is_debug_only; /* its code has been taken out */
} RsElf;

typedef struct {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
} RsElfSection;

RsElf *rs_elf_open(const char *path, GError **error);
RsElf *rs_elf_reopen(const RsElfOrigin *origin);
RsElf *rs_elf_open_host_vdso(void);

/* The MiniDebugInfo inside a binary, or NULL. */
RsElf *rs_elf_open_embedded(const RsElf *elf);

/* Closes the descriptor. What libelf has read stays valid. */
void rs_elf_detach(RsElf *elf);

void rs_elf_free(RsElf *elf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsElf, rs_elf_free)

RsElfOrigin rs_elf_origin_copy(const RsElfOrigin *origin);
void rs_elf_origin_clear(RsElfOrigin *origin);

/* Returns the bytes read: none if the file has been replaced. */
size_t rs_elf_origin_read(const RsElfOrigin *origin, uint64_t offset, void *into, size_t size);

static inline bool rs_elf_is_big_endian(const RsElf *elf)
{
	return elf->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

/* Start with a zeroed section. */
bool rs_elf_next_section(const RsElf *elf, RsElfSection *section);
bool rs_elf_section_at(const RsElf *elf, size_t index, RsElfSection *section);
bool rs_elf_section_named(const RsElf *elf, const char *name, RsElfSection *section);
bool rs_elf_section_of_type(const RsElf *elf, uint32_t type, RsElfSection *section);

/* NULL if the section is empty, or has no bytes in this file. */
Elf_Data *rs_elf_section_data(const RsElfSection *section);

/* The checksum that a debug link to this file would hold. */
uint32_t rs_elf_crc(const RsElf *elf);
