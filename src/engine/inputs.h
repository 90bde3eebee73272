// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens the inputs together with the files that name the kernel's addresses. */
#pragma once

#include "model/capture.h"
#include "symbols/symbols.h"

/* The second half of rs_open_inputs(), for a capture that has been imported. */
bool rs_open_kernel_symbols(RsCapture *capture, const char *kallsyms, const char *vmlinux,
			    RsSymbolOptions *symbols, GError **error);

/* The three options may be NULL. The caller frees `symbols->vmlinux`. */
RsCapture *rs_open_inputs(const char *const *paths, const char *formats, const char *kallsyms,
			  const char *vmlinux, RsSymbolOptions *symbols, GError **error);
