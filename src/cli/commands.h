// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The command line. A command is one entry of `commands`: its options, its tables, and the
 * function that runs it. main() takes a Job through three steps:
 *
 *   arguments.c  finds the command, and splits the words into options and inputs
 *   request.c    turns the options into an RsRequest, and chooses the format and the tables
 *   run_*.c      runs the command; print_results.c writes its tables
 *
 * The options that fill a request are in engine/options.c, which the library shares.
 */
#pragma once

#include "engine/options.h"

typedef struct Job Job;

typedef bool CommandFunc(Job *job, GError **error);
CommandFunc prepare_report, prepare_events, prepare_latency, prepare_why, prepare_callgraph,
	prepare_import, prepare_batch;
CommandFunc run_capture, run_query, run_batch, run_merge, run_diff, run_check, run_snapshot;

typedef enum {
	TABLES_OF_CAPTURE, /* the passes emit them, and plugins add theirs */
	TABLES_OF_STORE, /* they are read from a store, which can hold any pass's table */
	TABLES_OF_COMMAND, /* the command makes them itself */
} TableSource;

#define MAX_TABLES 16

typedef struct {
	const char *name, *summary, *examples;
	const char *operands; /* NULL for any number of inputs */
	const char *between_inputs; /* in a title; NULL for a space */
	const RsOption
		*options; /* an entry without help names shared options, with spaces between */
	CommandFunc *prepare; /* it may change the job's request and usual tables; may be NULL */
	CommandFunc *run; /* unless it fails, it sets the job's status */

	/* These lists end with NULL. `health` follows them, unless it is listed. */
	const char *tables[MAX_TABLES]; /* the first is what CSV holds */
	const char *text_tables[MAX_TABLES]; /* only a capture's are followed by `health` */
	const char *page_tables[MAX_TABLES]; /* what HTML has besides `tables` */
	const char *on_request[MAX_TABLES];
	TableSource source;
	unsigned int text_rows;
	bool only_lists; /* none of its tables is a ranking */
	bool own_formats_only; /* it writes only the formats that name it in formats.c */
	const char *stores; /* what it can write in place of tables; may be NULL */
} Command;

/* It ends with an entry that has no name. The first is the default. */
extern const Command commands[];

/* NULL if there is none of this name. */
const Command *find_command(const char *name);

/* Its RsOption pointers, in the order of --help. */
GPtrArray *list_options(const Command *command);

static inline bool only_stores(const Command *command)
{
	return command->stores && !*command->tables;
}
