// SPDX-License-Identifier: GPL-2.0-or-later
/* The library's main entry: reads a capture, and emits the tables that are asked for. */
#pragma once

#include "analysis/pass.h"
#include "engine/clock_plan.h"
#include "engine/registry.h"
#include "engine/sort_limit.h"

#define RS_MAX_JOBS 1024

typedef struct {
	const char *const *tables; /* in the order wanted; ends with NULL */
	bool skip_unanswerable; /* leave out the tables that the trace lacks events for */
	bool skip_plugins_unanswerable; /* the same for plugins' tables alone, with a note */
	const char *fallback; /* a table that is left out unless all of those are; may be NULL */
	const RsPlugins *plugins; /* or NULL */
	RsQuestion question;
	RsFilter filter;
	RsViewOptions view;
	RsSymbolOptions symbols;
	const RsOffset *offsets;
	size_t n_offsets;
	bool all_frames; /* storing gives Sysprof every span and sample, whatever the size */
	bool keeps_stack_memory; /* storing keeps the registers and stack copies of samples */
	RsDecoder decoder;
	unsigned int jobs; /* 0: as many as help */
	const RsCancel *cancel;
	/* Called often on the caller's thread, and with 1 when reading is over. May be NULL. */
	void (*progress)(void *data, double fraction);
	void *progress_data;
} RsRequest;

/* How many threads it comes to. */
unsigned int rs_request_jobs(const RsRequest *request);

/*
 * Loss and damage are no error: they are added to `health`, even on failure. A table that flows
 * comes first, whatever the order asked for; nothing else reaches the sink before success is sure.
 * A sink that fails ends the work early with RS_ERROR_OUTPUT.
 */
bool rs_analyse(const RsCapture *capture, const RsRequest *request, RsSink *sink, RsHealth *health,
		GError **error);

/* The same for any tables: each after the first that flows costs a read of its own. */
bool rs_analyse_each(const RsCapture *capture, const RsRequest *request, RsSink *sink,
		     RsHealth *health, GError **error);
