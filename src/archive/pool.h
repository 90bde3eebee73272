// SPDX-License-Identifier: GPL-2.0-or-later
/* Analyses each trace in a process of its own, so that a crash or a hang costs only that trace. */
#pragma once

#include "archive/finder.h"
#include "archive/spool.h"
#include "engine/analysis.h"

typedef enum {
	RS_TRACE_OK,
	RS_TRACE_DAMAGED,
	RS_TRACE_FAILED,
} RsTraceStatus;

typedef struct {
	RsTraceStatus status;
	char message[1024]; /* unless it is OK */
	bool was_stopped; /* from outside, which says nothing about the trace */
} RsOutcome;

typedef bool RsWorkFunc(const RsCapture *capture, const RsRequest *request, RsSink *sink,
			RsHealth *health, void *data, GError **error);

/* How traces are analysed. */
typedef struct {
	const RsRequest *request; /* its `jobs` are shared among the processes */
	const char *formats, *kallsyms, *vmlinux; /* the options of these names */
	int64_t timeout_ns; /* 0 for none */
	RsWorkFunc *work; /* NULL for rs_analyse_each() */
	void *work_data;
	/* Called at least twice a second. May be NULL. */
	void (*progress)(void *data, unsigned int done, unsigned int all);
	void *progress_data;
} RsWorkers;

/* Both are called in the parent, and stop the work if they fail. */
typedef struct {
	/* `tables` is for rs_spool_replay(), and NULL if the trace failed. */
	bool (*take)(void *data, const RsFound *trace, const RsOutcome *outcome, FILE *tables,
		     GError **error);
	bool (*tick)(void *data, GError **error); /* as often as `progress` */
	void *data;
} RsCollector;

/* The caller must have no other threads. */
bool rs_pool_run(const RsWorkers *workers, const GPtrArray *traces, const RsCollector *collector,
		 GError **error);
