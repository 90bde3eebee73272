// SPDX-License-Identifier: GPL-2.0-or-later
/* trace-cmd's trace.dat, versions 6 and 7. */
#pragma once

#include "model/capture.h"

#define RS_TRACEDAT_MAGIC "\x17\x08\x44tracing"

bool rs_tracedat_import(RsCapture *capture, const RsFile *file, GError **error);
