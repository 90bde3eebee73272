// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's symbol list. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct RsKallsyms RsKallsyms;

/* Takes the text, of at most RS_MAX_SECTION_SIZE. Lines that make no sense are passed over. */
RsKallsyms *rs_kallsyms_new(char *text);
void rs_kallsyms_free(RsKallsyms *kallsyms);

size_t rs_kallsyms_count(const RsKallsyms *kallsyms);

/* Whether it lists symbols but every address is zero, as kptr_restrict makes them. */
bool rs_kallsyms_is_hidden(const RsKallsyms *kallsyms);

/* 0 if it is not listed. */
uint64_t rs_kallsyms_address_of(const RsKallsyms *kallsyms, const char *name);

/* False unless the symbol with this index is a function, and in no module. */
bool rs_kallsyms_kernel_function(const RsKallsyms *kallsyms, size_t index, uint64_t *address);

/*
 * Whether the lists have names in common, and all of them at the same address once `slide` is added
 * to the second's. Modules move on their own, so they count only without a slide.
 */
bool rs_kallsyms_agree(const RsKallsyms *first, const RsKallsyms *second, uint64_t slide);

/* Where the last symbol at or below an address starts; 0 if there is none. */
uint64_t rs_kallsyms_start_of(const RsKallsyms *kallsyms, uint64_t address);

/* The function that surely holds the address. `module` is NULL for the kernel itself. */
bool rs_kallsyms_find(const RsKallsyms *kallsyms, uint64_t address, const char **name,
		      const char **module);
