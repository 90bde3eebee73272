// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads each trace in a process of its own, so that a crash or a hang costs only that trace. */
#pragma once

#include <stdio.h>

#include "engine/options.h"

typedef enum {
	RS_TRACE_OK,
	RS_TRACE_DAMAGED,
	RS_TRACE_FAILED,
} RsTraceStatus;

extern const char *const rs_trace_status_names[];

typedef struct {
	RsTraceStatus status;
	char message[1024]; /* unless it is OK */
	bool was_stopped; /* from outside, which says nothing about the trace */
} RsOutcome;

/* What one process does. */
typedef struct {
	const char *name; /* for messages */
	/* In the worker. What it writes to `report` goes to the parent. */
	bool (*run)(void *data, unsigned int threads, FILE *report, RsHealth *health,
		    GError **error);
	/* In the parent. `report` is NULL if it failed. A failure here stops all work. */
	bool (*take)(void *data, const RsOutcome *outcome, FILE *report, GError **error);
	void *data;
	unsigned int company; /* how many there are to share the CPUs, with this one */
} RsChore;

typedef struct {
	const RsRequest *request; /* its `jobs` are shared among the processes */
	int64_t timeout_ns; /* 0 for none */
	/*
	 * Both are called in the parent, and stop the work if they fail. `next` leaves `chore`
	 * blank if none is ready, and the work ends once none is running either.
	 */
	bool (*next)(void *data, RsChore *chore, GError **error);
	bool (*tick)(void *data, GError **error); /* at least twice a second */
	void *data;
} RsWorkers;

/* How many processes run at a time. */
unsigned int rs_pool_size(const RsRequest *request);

/* The caller must have no other threads. */
bool rs_pool_run(const RsWorkers *workers, GError **error);
