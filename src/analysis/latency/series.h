// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the periodic tasks, and measures their jobs.
 *
 * A series is a task's activations that keep a rhythm. An absolute series asks for times that are
 * whole periods apart, to the nanosecond, so each job has a deadline: the next release. A relative
 * series only sleeps for about as long each time, or comes round about as often. Activations wait
 * in a short queue until enough of them agree, so the first jobs are measured too.
 */
#pragma once

#include "analysis/latency/activations.h"
#include "analysis/latency/kinds.h"

/* The job that made later ones late. */
typedef struct {
	RsWindow job; /* from when it was free to run */
	int64_t period;
	bool is_previous; /* no other job lies between it and the late one */
	bool was_idle; /* it slept, so it may have finished and then taken up other work */
	bool is_unfinished;
} RsOverrun;

/* A case of `timer`, `response` or `period`. */
typedef struct {
	RsCaseOrigin origin;
	RsCase found;
	/* These are for a response. */
	int64_t lateness; /* of the job's start; negative if it is not known */
	int64_t period; /* 0 in a relative series */
	int64_t missed; /* releases that passed during the job, and got no job of their own */
} RsJobCase;

typedef void RsJobCaseFunc(void *data, const RsJobCase *job);

typedef struct RsSeriesFinder RsSeriesFinder;

/* Without `keeps_overruns`, each case's `overrun` is 0. It notes its cases for checkpoints. */
RsSeriesFinder *rs_series_finder_new(const RsContext *context, bool keeps_overruns,
				     RsJobCaseFunc *take, void *data);
void rs_series_finder_free(RsSeriesFinder *finder);
RsActivationSink rs_series_finder_sink(RsSeriesFinder *finder);

/* NULL unless the case went mostly to an earlier job of its own task. */
const RsOverrun *rs_series_finder_overrun(const RsSeriesFinder *finder, const RsCase *found);
