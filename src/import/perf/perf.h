// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * perf.data in its file, pipe and directory forms, and simpleperf's variant.
 *
 * perf.c and features.c read the header: the attrs, build ids and tracepoint formats. The records
 * are not in time order, so chunk_scan.c cuts them into chunks and chunk_queue.c hands those out
 * earliest first. stream.c reads each chunk through cursor.c, which also decompresses. records.c
 * and sample.c turn records into events, with fast_path.c for runs of tracepoints, and
 * common/reorder.c does the final sort. trim.c and strip_stacks.c serve `import`.
 */
#pragma once

#include "import/common/importer.h"

extern const RsImporterClass rs_perf_importer;
