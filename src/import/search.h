// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides which files are traces, for a search of a directory or an archive. */
#pragma once

#include "model/capture.h"

/* A trace, or what a recording left when it failed. */
typedef struct {
	char *path; /* for .cpuN files, the output that trace-cmd did not write */
	char *problem; /* why it cannot be read, or NULL if it is worth trying */
} RsHit;

RsHit *rs_hit_new(const char *path, const char *problem);
void rs_hit_free(void *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsHit, rs_hit_free)

/* The file must be unpacked already. Returns NULL if it has nothing to do with a trace. */
RsHit *rs_search_file(const RsCapture *capture, const RsFile *file);

/* Adds the hits among the members of the archive that the capture has entered. */
void rs_search_archive(const RsCapture *capture, const char *root, GPtrArray *hits);

/* These go by the name alone, with or without a compressor's suffix. */
bool rs_is_named_like_trace(const char *path);
bool rs_is_named_like_archive(const char *path);

/* Whether a file in a copy of tracefs may be a separate trace, such as a perf.data. */
bool rs_may_be_trace_of_its_own(const char *path);
