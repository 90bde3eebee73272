// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * trace-cmd's trace.dat, versions 6 and 7.
 *
 * The file holds event formats, tables and options, and then each CPU's ring-buffer pages. Version
 * 6 (v6.c) has them in a fixed order. In version 7 (v7.c), options point to sections that may be
 * compressed. sections.c and options.c read what the versions share, and tracedat.c then gives each
 * CPU's extent to ftrace/. recover_truncated.c finds the CPUs of a cut file, and latency_text.c
 * hands a latency tracer's text to text/.
 */
#pragma once

#include "import/common/importer.h"
#include "import/ftrace/source.h"

extern const RsImporterClass rs_tracedat_importer;

/* Reads only the formats, tables and clock, for pages that lie in other files. */
bool rs_tracedat_read_formats(RsFtrace *ftrace, const RsFile *file, char clock[RS_CLOCK_NAME_SIZE],
			      GError **error);

/* Reads the start of a version 6 file, which perf.data embeds for its tracepoint formats. */
bool rs_tracedat_read_embedded(RsFtrace *ftrace, RsReader *reader, GError **error);
