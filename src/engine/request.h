// SPDX-License-Identifier: GPL-2.0-or-later
/* What a caller asks of the engine. */
#pragma once

#include "engine/clock_plan.h"
#include "engine/registry.h"
#include "engine/sort_limit.h"

#define RS_MAX_JOBS 1024
/* Each stage of the pipeline is one thread's work, and more decoders only wait for them. */
#define RS_MOST_USEFUL_JOBS 8

/* Start it zeroed: every read then goes straight through. */
typedef struct {
	uint64_t least_input; /* bytes, below which a whole read is quick enough; 0 for never */
	const char *directory; /* keeps checkpoints between runs; may be NULL */
	uint64_t most_cached; /* bytes in that directory */
	unsigned int spacing; /* in events; 0 weighs their cost */
} RsSeekOptions;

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
	const char *formats, *kallsyms, *vmlinux; /* paths, for whoever opens the inputs */
	const RsOffset *offsets;
	size_t n_offsets;
	bool all_frames; /* storing gives Sysprof every span and sample, whatever the size */
	bool keeps_stack_memory; /* storing keeps the registers and stack copies of samples */
	RsDecoder decoder;
	RsSeekOptions seek;
	bool avoids_cache; /* for whoever sets `seek` */
	unsigned int jobs; /* 0: as many as help */
	bool always_pipelines; /* with two jobs or more, even an input that is too small to gain */
	const RsCancel *cancel;
	/* Called often on the caller's thread, and with 1 when reading is over. May be NULL. */
	void (*progress)(void *data, double fraction);
	void *progress_data;
} RsRequest;

static inline unsigned int rs_request_jobs(const RsRequest *request)
{
	return request->jobs ? request->jobs : MIN(g_get_num_processors(), RS_MOST_USEFUL_JOBS);
}
