// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Perfetto's protobuf traces. A file is a row of packets, with no header and no index, and in no
 * order of time. So opening one reads it through once (index.c), and notes where each CPU's bundles
 * of ftrace events lie (bundles.c). Each CPU is then a stream (stream.c), which merges its bundles
 * by time (bundle_queue.c) and rebuilds a record for each event (records.c). The records have
 * formats like the kernel's (layouts.c, from event_table.c), so ftrace's decoders serve them too.
 *
 * Perfetto leaves out some of what the kernel wrote. context.c works out the running task and the
 * interrupt flags again, and timers.c which arming belongs to which expiry.
 *
 * Track events and samples refer to earlier packets (sequences.c, clocks.c), so they cannot be
 * decoded out of order. They are converted once, into bundles in a temporary file (user_events.c).
 */
#pragma once

#include "import/common/importer.h"

extern const RsImporterClass rs_perfetto_importer;

/* Whether `ringside export` wrote the file. */
bool rs_perfetto_is_export(const RsFile *file);
