// SPDX-License-Identifier: GPL-2.0-or-later
/* Where binaries and debug files are looked for. Documentation/symbols.md gives the order. */
#pragma once

#include "symbols/binary.h"
#include "symbols/elf_file.h"

/* The binary, or failing that its debug file. */
RsElf *rs_search_binary(const RsSearchPaths *paths, const char *path, const RsBuildId *build_id,
			RsBinaryProblem *problem);

/* The first debug file of a binary that is `useful`. `path` is the binary's name in the trace. */
RsElf *rs_search_debug_file(const RsSearchPaths *paths, const char *path, const RsElf *binary,
			    bool (*useful)(const RsElf *debug));
