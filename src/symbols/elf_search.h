// SPDX-License-Identifier: GPL-2.0-or-later
/* Where binaries and debug files are looked for. Documentation/symbols.md gives the order. */
#pragma once

#include "symbols/elf_file.h"

/* Where the user says to look. Start it zeroed. The lists end with NULL. */
typedef struct {
	const char *symfs;
	const char *const *path_maps; /* "FROM=TO" */
	const char *const *debug_dirs;
} RsSearchPaths;

typedef enum {
	RS_BINARY_NOT_FOUND,
	RS_BINARY_WRONG_BUILD, /* a file of that name has another build id */
	RS_BINARY_UNPROVEN, /* the host has a file of that name, but the trace has no build id */
	RS_BINARY_UNREADABLE,
} RsBinaryProblem;

/* A copy without the " (deleted)" that the kernel adds to a removed file's path. For g_free(). */
char *rs_binary_plain_path(const char *path);

/* The binary, or failing that its debug file. */
RsElf *rs_search_binary(const RsSearchPaths *paths, const char *path, const RsBuildId *build_id,
			RsBinaryProblem *problem);

/* The first debug file of a binary that is `useful`. `path` is the binary's name in the trace. */
RsElf *rs_search_debug_file(const RsSearchPaths *paths, const char *path, const RsElf *binary,
			    bool (*useful)(const RsElf *debug));
