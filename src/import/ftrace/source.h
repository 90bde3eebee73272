// SPDX-License-Identifier: GPL-2.0-or-later
/* What all that read ftrace's formats share: one source's state, and tracefs's small files. */
#pragma once

#include "import/common/trim.h"
#include "import/ftrace/page_stream.h"

#define RS_CLOCK_NAME_SIZE 64

typedef struct {
	RsCapture *capture;
	RsSource *source; /* owns this struct */
	RsPageLayout layout;
	RsSchema schema;
	RsTimebase timebase;
} RsFtrace;

RsFtrace *rs_ftrace_new(RsCapture *capture, const char *path, const char *format);

/* The source calls it, unless an importer replaces the source's `importer_data`. */
void rs_ftrace_free(void *data);

/* Sets the long size and page size from header_page. False if it does not give them. */
bool rs_ftrace_read_header_page(RsPageLayout *layout, const char *text);

bool rs_page_size_is_possible(uint64_t size);

/* Copies the bracketed name out of trace_clock. Leaves `clock` alone if there is none. */
void rs_ftrace_read_clock(const char *text, char clock[RS_CLOCK_NAME_SIZE]);

/* last_boot.c. NULL if the buffer is this boot's. For g_free(). */
RsLastBoot *rs_ftrace_read_last_boot(const char *text);
void rs_ftrace_read_cmdlines(RsFtrace *ftrace, char *text);
void rs_ftrace_read_tgids(RsFtrace *ftrace, char *text);

bool rs_ftrace_add_cpu(RsFtrace *ftrace, const RsBuffer *buffer, uint64_t cpu, uint32_t page_size,
		       const RsPageExtent *extent, RsCpuStats stats, GError **error);

/* Call it last, when the formats, the layout and every CPU are known. */
bool rs_ftrace_finish(RsFtrace *ftrace, const char *variant, GError **error);

/* The `trim` of every importer whose files hold ring-buffer pages. */
bool rs_trim_pages(RsTrimmer *trimmer, const RsStream *first);
