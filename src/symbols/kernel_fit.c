// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/kernel_fit.h"

#define LONGEST_HEAD (1 << 20) /* from _text to _stext */
/* A list also has labels inside functions, which vmlinux does not count as functions. */
#define STRAYS_IN_100 5

/*
 * perf ends the map at _etext, or at _edata in later releases. Where it found neither, the map
 * reaches far beyond the kernel, and says nothing. 0 is a symbol that is absent.
 */
static bool has_size(const RsKernelText *text, uint64_t start, uint64_t etext, uint64_t edata)
{
	uint64_t known = MAX(etext, edata) - start;

	return MAX(etext, edata) <= start || text->size == etext - start ||
	       text->size == edata - start || !text->size ||
	       text->size > known + (edata ? known : known / 4);
}

bool rs_fit_list(const RsKernelText *text, const RsKallsyms *list, uint64_t *slide)
{
	uint64_t start = text->anchor ? rs_kallsyms_address_of(list, text->anchor) : 0;

	*slide = start ? text->start - start : 0;
	if (start)
		return has_size(text, start, rs_kallsyms_address_of(list, "_etext"),
				rs_kallsyms_address_of(list, "_edata"));
	/* Without the anchor there is no slide, so the list must fit as it is. */
	start = text->anchor ? rs_kallsyms_address_of(list, "_stext") : 0;
	return !start || start - text->start < LONGEST_HEAD;
}

bool rs_fit_vmlinux(const RsKernelText *text, RsBinary *vmlinux, uint64_t *slide)
{
	uint64_t start = rs_elf_symbols_find(&vmlinux->symbols, text->anchor);

	*slide = text->start - start;
	return start && has_size(text, start, rs_elf_symbols_find(&vmlinux->symbols, "_etext"),
				 rs_elf_symbols_find(&vmlinux->symbols, "_edata"));
}

bool rs_vmlinux_agrees(RsBinary *vmlinux, const RsKallsyms *list, uint64_t slide)
{
	size_t same = 0, strays = 0;

	for (size_t i = 0; i < rs_kallsyms_count(list); i++) {
		uint64_t address, entry;

		if (!rs_kallsyms_kernel_function(list, i, &address) ||
		    !rs_binary_entry_of(vmlinux, address - slide, &entry))
			continue;
		same += entry == address - slide;
		strays += entry != address - slide;
	}
	return 100 * strays <= STRAYS_IN_100 * (same + strays);
}
