// SPDX-License-Identifier: GPL-2.0-or-later
/* The commands: each is a set of tables, and the options that shape them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum {
	OPTIONS_LATENCY = 1 << 0,
	OPTIONS_WHY = 1 << 1,
	OPTIONS_CALLGRAPH = 1 << 2,
	OPTIONS_IMPORT = 1 << 3,
	OPTIONS_QUERY = 1 << 4,
	OPTIONS_BATCH = 1 << 5,
	OPTIONS_MERGE = 1 << 6,
	OPTIONS_DIFF = 1 << 7,
	OPTIONS_CHECK = 1 << 8,
	OPTIONS_EVENTS = 1 << 9,
	OPTIONS_EXPORT = 1 << 10,
	OPTIONS_SNAPSHOT = 1 << 11,
} OptionGroup;

typedef struct Arguments Arguments;
typedef struct Job Job;

/* Unless it fails, it sets the job's status. */
typedef bool RunFunc(Job *job, const Arguments *arguments, GError **error);
RunFunc run_capture, run_query, run_batch, run_merge, run_diff, run_check, run_snapshot;

#define MAX_TABLES 16

/* The lists end with NULL. `health` follows them, unless it is listed. */
typedef struct {
	const char *name, *summary, *examples;
	const char *operands; /* NULL for any number of inputs */
	RunFunc *run;
	const char *tables[MAX_TABLES]; /* the first is what CSV holds */
	const char *text_tables[MAX_TABLES];
	const char *page_tables[MAX_TABLES]; /* what HTML has besides `tables` */
	const char *on_request[MAX_TABLES];
	OptionGroup options;
	unsigned int text_rows;
	bool only_lists; /* none of its tables is a ranking */
	bool stores; /* it writes a capture or a store, and no tables */
	bool is_overview; /* it shows whatever the trace can answer */
} Command;

extern const Command commands[];
extern const size_t n_commands;

/* NULL if there is none of this name. */
const Command *find_command(const char *name);
