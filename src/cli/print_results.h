// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes a command's results where the user wants them, and says what they are worth. */
#pragma once

#include "cli/job.h"
#include "output/atomic_file.h"

typedef bool EmitFunc(Job *job, RsSink *sink, void *data, GError **error);

/* A signal that ends the program removes the unfinished file. */
RsAtomicFile *open_output(const char *path, GError **error);

/* Writes tables. A reader that has seen enough is no failure, and sets `pipe_closed`. */
bool present(Job *job, EmitFunc *emit, void *data, GError **error);

/* With --sort and --top applied here, for tables that no analysis has put in order. */
bool present_in_order(Job *job, EmitFunc *emit, void *data, GError **error);

/* These fail if the output would replace an input. `input` may be NULL. */
bool check_output_is_not(const Job *job, const char *input, GError **error);
bool check_output_is_no_input(const Job *job, const RsCapture *capture, GError **error);

/* Says what decides the exit status, and whatever else the person would not otherwise see. */
int warn_of_health(const Job *job, bool strict);

#define MOST_WARNINGS 5
