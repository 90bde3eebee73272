// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The directory that `uftrace record` leaves: each task's calls, and perhaps the kernel's.
 *
 * Opening it reads `info`, then task.txt and the maps (tasks.c), and scans each task's records once
 * (records.c) to name every address (symbols.c). arg_specs.c knows the sizes of recorded arguments,
 * which must be stepped over. One stream (stream.c) merges the tasks' files with the kernel's pages
 * (kernel.c) and perf's scheduler records (perf_events.c).
 */
#pragma once

#include "import/common/importer.h"

extern const RsImporterClass rs_uftrace_importer;
