// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/inputs.h"

#include "import/import.h"

bool rs_open_kernel_symbols(RsCapture *capture, const char *kallsyms, const char *vmlinux,
			    RsSymbolOptions *symbols, GError **error)
{
	if (kallsyms) {
		symbols->kallsyms =
			rs_capture_keep_file(capture, rs_file_open_or_spool(kallsyms, NULL, error));
		if (!symbols->kallsyms)
			return false;
	}
	if (vmlinux && rs_capture_keep_file(capture, rs_file_open(vmlinux, error)))
		symbols->vmlinux = rs_binary_open(&symbols->paths, vmlinux, error);
	return !vmlinux || symbols->vmlinux;
}

RsCapture *rs_open_inputs(const char *const *paths, const char *formats, const char *kallsyms,
			  const char *vmlinux, RsSymbolOptions *symbols, GError **error)
{
	g_autoptr(RsCapture) capture =
		rs_import(paths, &(RsImportOptions){ .formats = formats }, error);

	return capture && rs_open_kernel_symbols(capture, kallsyms, vmlinux, symbols, error) ?
		       g_steal_pointer(&capture) :
		       NULL;
}
