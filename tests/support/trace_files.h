// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes a synthetic recording as a trace.dat or as a copy of tracefs. */
#pragma once

#include "support/trace.h"

enum {
	OPTION_DONE = 0,
	OPTION_DATE = 1,
	OPTION_CPUSTAT = 2,
	OPTION_BUFFER = 3,
	OPTION_TRACECLOCK = 4,
	OPTION_UNAME = 5,
	OPTION_OFFSET = 7,
	OPTION_CPUCOUNT = 8,
	OPTION_TIME_SHIFT = 12,
	OPTION_TSC2NSEC = 14,
};

Bytes trace_as_dat(const Trace *trace);

/* In the trace's own container. Returns the path, which lasts as long as the test program. */
const char *trace_save(const Trace *trace, const char *name);

/* The kernel's own texts, for g_free(). */
char *header_page_text(const Layout *layout);
char *trace_clock_text(const Instance *instance);
