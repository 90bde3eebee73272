// SPDX-License-Identifier: GPL-2.0-or-later
/* One run of the command: what it was given, what that asks for, and what comes of it. */
#pragma once

#include "cli/formats.h"

enum {
	EXIT_DONE = 0,
	EXIT_FAILED = 1,
	EXIT_USAGE = 2,
	EXIT_UNUSABLE = 3,
	EXIT_DAMAGED = 4
};

typedef enum {
	COLOUR_AUTO,
	COLOUR_ALWAYS,
	COLOUR_NEVER
} ColourChoice;

struct Job {
	/* The command line. Its words are borrowed. */
	const Command *command;
	bool command_is_implied;
	GPtrArray *options; /* those that the command takes */
	GHashTable *values; /* from the name of each that was given to a GPtrArray of words */
	GPtrArray *operands;

	/* What it asks for. */
	const char *const *inputs; /* the operands, or else the default */
	const char *output; /* NULL for standard output */
	bool stores; /* a capture or a store is written, not tables */
	const Format *format; /* NULL if it stores */
	ColourChoice colour;
	RsOptions *taken; /* it owns what the request points to */
	RsRequest request;
	GPtrArray *tables;
	GPtrArray *usual_tables; /* those that are written unless --table names others */
	GPtrArray *computed; /* by `batch`, whether they are printed or not */
	char *sort_column, *input_options, *shaping_options, *title;
	char **event_names;

	/* What comes of it. */
	RsHealth *health;
	bool kernel_in_top_half;
	const RsMap *pointers;
	bool pipe_closed;
	int status;
};

extern const char *const default_inputs[];

void job_init(Job *job, const Command *command);
void job_clear(Job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

/* An option's values, or its first. NULL if it was not given; a flag's value is empty. */
char **job_values(const Job *job, const char *name);
const char *job_value(const Job *job, const char *name);

/* The words between the commas of all its values, or else of `usual`. */
GStrv job_list(const Job *job, const char *name, const char *usual);

/* The given options that are named, or the others, for a shell, each after a space. For g_free().
 */
char *job_spell(const Job *job, const char *const *names, bool are_wanted);

/* In arguments.c. It initialises the job, even on failure. For --help it prints and exits. */
bool parse_arguments(Job *job, char **argv, GError **error);

/* In request.c. Every error is one of usage. */
bool prepare_job(Job *job, GError **error);

/* In overwrite.c. It refuses a recording, a store, and binary data that no command here wrote. */
bool check_output_may_be_replaced(const Job *job, GError **error);

/* In title.c. For g_free(). */
char *make_title(const Job *job);

static inline bool job_writes(const Job *job, RsFormat format)
{
	return job->format && job->format->id == format;
}
