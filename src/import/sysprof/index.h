// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What one walk over a Sysprof capture finds. Names, counters and files can come after the frames
 * that need them, so this comes before any event is read.
 */
#pragma once

#include "base/pool.h"
#include "import/sysprof/frames.h"
#include "model/capture.h"

/* A run of frames. Reading the runs by their earliest times keeps few events waiting. */
typedef struct {
	uint64_t offset, end;
	int64_t earliest;
} RsSyscapRun;

typedef struct {
	uint64_t offset;
	uint32_t size;
} RsSyscapChunk;

typedef struct {
	char *path;
	uint64_t size;
	GArray *chunks; /* RsSyscapChunk */
	bool is_whole;
} RsSyscapFile;

typedef struct {
	RsPool *pool;
	const RsFile *file;
	bool swap;
	unsigned int n_cpus;
	int64_t first_time, last_time; /* of the timed frames; the first is the later if none is */
	GArray *runs; /* RsSyscapRun, earliest first */
	GPtrArray *files; /* RsSyscapFile, in the order of their first chunks */
	GHashTable *files_by_path; /* the latest of each path */
	GHashTable *counters; /* an id to its RsFrameCounter */
	GHashTable *metadata; /* an id to its value */
	GHashTable *jit_names; /* as in RsSource */
	RsStreamStats flaws; /* only damage and truncation */
} RsSyscapIndex;

RsSyscapIndex *rs_syscap_index_new(RsPool *pool, const RsFile *file, const RsCancel *cancel,
				   GError **error);
