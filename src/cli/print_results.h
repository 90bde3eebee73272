// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes a command's tables to the output, and warns of loss and damage. */
#pragma once

#include "cli/job.h"
#include "output/atomic_file.h"

typedef bool EmitFunc(Job *job, RsSink *sink, void *data, GError **error);

/* A signal that ends the program removes the unfinished file. */
RsAtomicFile *open_output(const char *path, GError **error);

/* Writes tables. EPIPE is not a failure; it sets `pipe_closed`. */
bool present(Job *job, EmitFunc *emit, void *data, GError **error);

/* The same, but applies --sort and --top, for tables that do not come from an analysis. */
bool present_in_order(Job *job, EmitFunc *emit, void *data, GError **error);

/* These fail if the output would replace an input. `input` may be NULL. */
bool check_output_is_not(const Job *job, const char *input, GError **error);
bool check_output_is_no_input(const Job *job, const RsCapture *capture, GError **error);

/* Returns the exit status. Prints the notes that decide it, and those that no table shows. */
int warn_of_health(const Job *job, bool strict);

#define MOST_WARNINGS 5
