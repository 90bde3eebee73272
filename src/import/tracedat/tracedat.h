// SPDX-License-Identifier: GPL-2.0-or-later
/* trace-cmd's trace.dat, versions 6 and 7. */
#pragma once

#include "import/common/importer.h"
#include "import/ftrace/source.h"

extern const RsImporterClass rs_tracedat_importer;

/* For pages that lie elsewhere: the formats, tables and clock of a file that may have no more. */
bool rs_tracedat_read_formats(RsFtrace *ftrace, const RsFile *file, char clock[RS_CLOCK_NAME_SIZE],
			      GError **error);

/* The start of a version 6 file, as perf.data holds it for the sake of its formats. */
bool rs_tracedat_read_embedded(RsFtrace *ftrace, RsReader *reader, GError **error);
