// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes ELF files byte by byte, so that nothing in them comes from the library that reads them. */
#pragma once

#include <elf.h>

#include "support/bytes.h"
#include "symbols/binary.h"

/* A read-only segment at IMAGE_BASE, then one of code. Addresses are IMAGE_BASE above offsets. */
#define IMAGE_BASE 0x10000
#define IMAGE_TEXT 0x11000
#define IMAGE_TEXT_SIZE 0x800
#define IMAGE_PLT 0x11800
#define IMAGE_CODE_END 0x12000

/* A string literal as bytes and a size. */
#define LITERAL(text) text, sizeof(text) - 1

typedef struct {
	const char *name;
	uint32_t type, flags, link, index;
	uint64_t address;
	Bytes content;
} ImageSection;

typedef struct {
	uint16_t machine;
	size_t word_size;
	bool big_endian;
	bool is_debug_only; /* as objcopy --only-keep-debug leaves it */
	bool lacks_segments;
	GPtrArray *sections;
} Image;

Image *image_new(uint16_t machine, size_t word_size, bool big_endian);
void image_free(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_free)

/* These make the section if there is none of that name. */
ImageSection *image_section(Image *image, const char *name, uint32_t type);
ImageSection *image_code_section(Image *image, const char *name, uint64_t address);

/* Overwrites part of .text, which is otherwise full of 0x90. */
void image_code(Image *image, uint64_t address, const void *code, size_t size);

/* `table` is SHT_SYMTAB or SHT_DYNSYM. Address 0 is undefined. Returns the symbol's index. */
uint32_t image_symbol(Image *image, uint32_t table, const char *name, uint64_t address,
		      uint64_t size, unsigned int binding, unsigned int type);
void image_function(Image *image, const char *name, uint64_t address, uint64_t size);

/* The section's name says whether there is an addend. `symbol` may be NULL. */
void image_relocation(Image *image, const char *section, uint64_t slot, const char *symbol,
		      uint64_t addend);

void image_build_id(Image *image, const RsBuildId *id);
void image_debug_link(Image *image, const char *name, const Image *debug, uint32_t crc_error);
void image_mini_debug_info(Image *image, const void *plain, size_t size);

/* Adds call-frame instructions to .eh_frame or .debug_frame. They start from a call's state. */
void image_frame(Image *image, const char *section, uint64_t address, uint64_t size, bool is_signal,
		 const void *program, size_t program_size);

Bytes image_bytes(const Image *image);

/* Into the scratch directory. Returns the path. */
const char *image_write(const Image *image, const char *name);
RsBinary *image_load(const Image *image, const char *name);

/* Points the variables that name the user's caches into the scratch directory, at "home". */
void isolate_caches(void);

#define expect_function(binary, address, wanted) \
	expect_function_at(G_STRLOC, binary, address, wanted)
void expect_function_at(const char *where, RsBinary *binary, uint64_t address, const char *wanted);
