// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs `import` in the library. */
#pragma once

#include "engine/bundle/write.h"
#include "support/analyse.h"

/* It must succeed. `times` is as in a Query, or NULL. Returns the path of the scratch file. */
const char *store_files(const char *const *paths, const RsSymbolOptions *symbols,
			const char *times);

/* Analyses a file, and expects the same tables, but for `health`, from its stored copy. */
Result *analyse_and_store(const char *path, const Query *query);
