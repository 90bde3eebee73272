// SPDX-License-Identifier: GPL-2.0-or-later
/* The stream of one CPU's ring buffer: pages in, events and loss out. */
#pragma once

#include "import/ftrace/cpu_stats.h"
#include "import/ftrace/page.h"
#include "import/ftrace/page_reader.h"
#include "import/ftrace/schema.h"
#include "import/ftrace/timestamps.h"

typedef struct {
	RsStream stream;
	const RsSchema *schema;
	const RsTimebase *timebase;
	RsPageLayout layout;
	RsPageExtent extent;
	RsCpuStats counts;
	uint64_t lateness; /* of its first page, after the buffer's first */
} RsPageStream;

extern const RsStreamClass rs_page_stream_class;
