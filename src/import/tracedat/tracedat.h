// SPDX-License-Identifier: GPL-2.0-or-later
/* trace-cmd's trace.dat, versions 6 and 7. */
#pragma once

#include "import/ftrace/source.h"

#define RS_TRACEDAT_MAGIC "\x17\x08\x44tracing"

bool rs_tracedat_import(RsCapture *capture, const RsFile *file, const RsCancel *cancel,
			GError **error);

/* For pages that lie elsewhere: the formats, tables and clock of a file that may have no more. */
bool rs_tracedat_read_formats(RsFtrace *ftrace, const RsFile *file, char clock[RS_CLOCK_NAME_SIZE],
			      GError **error);

/* The start of a version 6 file, as perf.data holds it for the sake of its formats. */
bool rs_tracedat_read_embedded(RsFtrace *ftrace, RsReader *reader, GError **error);
