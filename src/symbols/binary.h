// SPDX-License-Identifier: GPL-2.0-or-later
/* One ELF binary that was traced: where to find it, and what its functions are called. */
#pragma once

#include <glib.h>

#include "base/audience.h"
#include "model/sample.h"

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

typedef struct RsBinary RsBinary;

/*
 * Finds and loads what the trace calls `path`, which may be "[vdso]". A file under the user's paths
 * is taken unless its build id differs; one of the host's own only if its build id is the same.
 */
RsBinary *rs_binary_find(const RsSearchPaths *paths, const char *path, const RsBuildId *build_id,
			 RsBinaryProblem *problem);

/* A copy without the " (deleted)" that the kernel adds to a removed file's path. For g_free(). */
char *rs_binary_plain_path(const char *path);

/* A file that the user names, such as vmlinux. */
RsBinary *rs_binary_open(const RsSearchPaths *paths, const char *path, GError **error);

void rs_binary_free(RsBinary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsBinary, rs_binary_free)

const RsBuildId *rs_binary_build_id(const RsBinary *binary);

/* By the files that its names come from. */
void rs_binary_narrow_audience(const RsBinary *binary, RsAudience *audience);

/* From an offset in the file to the address that the binary's own tables use. */
bool rs_binary_address_at(const RsBinary *binary, uint64_t offset, uint64_t *address);

/* The function that surely holds the address, demangled, for g_free(). NULL if there is none. */
char *rs_binary_function_at(RsBinary *binary, uint64_t address);

/* Any symbol, by its exact name: vmlinux's _text, say. */
bool rs_binary_find_symbol(RsBinary *binary, const char *name, uint64_t *address);
