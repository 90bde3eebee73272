// SPDX-License-Identifier: GPL-2.0-or-later
/* Splits the command line into the command, its options and its operands. */
#pragma once

#include "cli/job.h"

/* Initialises the job, even on failure. For --help it prints and exits. */
bool parse_arguments(Job *job, char **argv, GError **error);
