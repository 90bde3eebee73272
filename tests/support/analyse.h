// SPDX-License-Identifier: GPL-2.0-or-later
/* Imports files and runs the library on them. This is all that most tests need to include. */
#pragma once

#include <ringside/error.h>

#include "engine/run.h"
#include "support/events.h"
#include "support/result.h"
#include "support/trace_files.h"

#define SCHED_TABLES "spans cpus tasks latency totals worst"
#define CALL_TABLES "functions tree edges"
#define INFO_TABLES "sources buffers event_counts"

/* Lists are separated by spaces, and filters are written as on the command line. */
typedef struct {
	const char *tables; /* a Result also gets `health` */
	const char *times, *cpus, *task, *pids, *instance;
	const char *formats;
	RsRequest request; /* everything but its tables and its filter */
} Query;

#define QUERY(...) (&(Query){ .tables = __VA_ARGS__ })
#define PATHS(...) ((const char *const[]){ __VA_ARGS__, NULL })

bool analyse_into(const RsCapture *capture, const Query *query, RsSink *sink, GError **error);

/* A failure is kept in the result. */
Result *analyse_capture(const RsCapture *capture, const Query *query);
Result *analyse_files(const char *const *paths, const Query *query);
Result *analyse_bytes(const void *file, size_t size, const Query *query);
Result *analyse(const Trace *trace, const Query *query);

/* The import must succeed. */
RsCapture *import_file(const char *path);
