// SPDX-License-Identifier: GPL-2.0-or-later
/* What the command line asks for, checked, in the library's terms. */
#pragma once

#include "cli/formats.h"
#include "engine/run.h"

typedef enum {
	COLOUR_AUTO,
	COLOUR_ALWAYS,
	COLOUR_NEVER
} ColourChoice;

/* It borrows from the arguments. */
struct Job {
	const char *const *inputs;
	const char *output; /* NULL for standard output */
	bool stores; /* a capture or a store is written, not tables */
	const Format *format; /* NULL if it stores */
	ColourChoice colour;
	RsRequest request;
	RsPlugins *plugins;
	GPtrArray *tables;
	GPtrArray *computed; /* by `batch`, whether they are printed or not */
	char *sort_column, *kinds, *input_options, *title;
	char **event_names;
	GArray *offsets;

	/* What comes of it. */
	RsHealth *health;
	bool kernel_in_top_half;
	const RsMap *pointers;
	bool pipe_closed;
	int status;
};

extern const char *const default_inputs[];

static inline bool job_writes(const Job *job, RsFormat format)
{
	return job->format && job->format->id == format;
}

/* Every error is one of usage. */
bool job_from_arguments(Job *job, const Arguments *arguments, GError **error);

void job_clear(Job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)
