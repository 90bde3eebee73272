// SPDX-License-Identifier: GPL-2.0-or-later
/* The stream of one CPU's ring buffer: pages in, events and loss out. */
#pragma once

#include "import/page.h"
#include "import/page_input.h"
#include "import/schema.h"
#include "import/timebase.h"

typedef struct {
	RsStream stream;
	const RsSchema *schema;
	const RsTimebase *timebase;
	RsPageLayout layout;
	RsPageExtent extent;
	int64_t overrun; /* events that the kernel's statistics say were overwritten */
	int64_t dropped; /* events that they say did not fit */
} RsPageStream;

extern const RsStreamClass rs_page_stream_class;
