// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a symbol list or a vmlinux is that of the traced kernel, and where it lay. */
#pragma once

#include "symbols/binary.h"
#include "symbols/kallsyms.h"

/* Where perf recorded that the kernel's text was loaded. */
typedef struct {
	const char *anchor; /* the symbol that it starts with, or NULL if nothing is known */
	uint64_t start, size;
} RsKernelText;

/* False if the symbols cannot be that kernel's. `slide` leads from their addresses to its own. */
bool rs_fit_list(const RsKernelText *text, const RsKallsyms *list, uint64_t *slide);
bool rs_fit_vmlinux(const RsKernelText *text, RsBinary *vmlinux, uint64_t *slide);

/* Whether vmlinux has its functions where the list has them, once `slide` is added. */
bool rs_vmlinux_agrees(RsBinary *vmlinux, const RsKallsyms *list, uint64_t slide);
