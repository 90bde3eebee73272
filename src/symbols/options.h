// SPDX-License-Identifier: GPL-2.0-or-later
/* What the user gives to name addresses with. Start it zeroed. */
#pragma once

#include "base/audience.h"
#include "base/file.h"
#include "model/symbol_cache.h"
#include "symbols/binary.h"

typedef struct {
	const RsFile *kallsyms; /* this and the next take precedence over the inputs' own lists */
	RsBinary *vmlinux;
	RsSearchPaths paths;
	RsSymbolCache *findings; /* collects what is found, if it is not NULL */
	RsAudience *audience; /* if not NULL, narrowed by each file that gives names */
} RsSymbolOptions;
