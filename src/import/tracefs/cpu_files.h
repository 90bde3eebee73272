// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * While it records, trace-cmd keeps each CPU's pages in OUTPUT.cpuN or OUTPUT.INSTANCE.cpuN, and
 * writes OUTPUT only at the end. A run that dies leaves those files.
 */
#pragma once

#include "model/capture.h"

/* The OUTPUT that a file is named after, or NULL if it is not named so. For g_free(). */
char *rs_leftover_output(const char *path);

/* Its instance, or "" for the top one and for any other file. For g_free(). */
char *rs_leftover_instance(const char *path, const char *output);

/* The paths to read in place of an output that trace-cmd did not finish; or NULL. */
GPtrArray *rs_leftovers_find(const RsCapture *capture, const char *output);
