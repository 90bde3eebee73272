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

/* Fails if the output would replace the input, which may be NULL. */
bool check_output_is_not(const Job *job, const char *input, GError **error);

/* Opens the inputs as one capture, unless the output would replace one of them. */
RsCapture *open_capture(Job *job, GError **error);

/* Returns the exit status. Prints the notes that decide it, and those that no table shows. */
int warn_of_health(const Job *job);

#define MOST_WARNINGS 5
