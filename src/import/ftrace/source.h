// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kernel's ring-buffer pages and event formats, for every importer that meets them.
 *
 * An importer makes an RsFtrace, adds the formats to its schema, adds each CPU's extent of pages,
 * and calls rs_ftrace_finish(). That binds a decoder (decoders.c) to each event that analysis
 * needs. While a trace is read, page_reader.c fetches and decompresses pages, page.c checks each
 * one and splits it into records, and page_stream.c turns those into events and gaps. perf.data and
 * text have no pages, but use the same schema and decoders.
 */
#pragma once

#include "import/common/trim.h"
#include "import/ftrace/page_stream.h"

#define RS_CLOCK_NAME_SIZE 64

typedef struct {
	RsCapture *capture;
	RsSource *source;
	RsPageLayout layout;
	RsSchema schema;
	RsTimebase timebase;
} RsFtrace;

RsFtrace *rs_ftrace_new(RsCapture *capture, const char *path, const char *format);

/* Adds a remark to the capture's health, after the source's path. */
#define rs_ftrace_note(ftrace, kind, format, ...) \
	rs_health_remark((ftrace)->capture->health, kind, "%s: " format, (ftrace)->source->path, \
			 ##__VA_ARGS__)

/* Sets the long size and page size from header_page. False if it does not give them. */
bool rs_ftrace_read_header_page(RsPageLayout *layout, const char *text);

bool rs_page_size_is_possible(uint64_t size);

/* Copies the bracketed name out of trace_clock. Leaves `clock` alone if there is none. */
void rs_ftrace_read_clock(const char *text, char clock[RS_CLOCK_NAME_SIZE]);

/* last_boot.c. NULL if the buffer is this boot's. */
RsLastBoot *rs_ftrace_read_last_boot(RsPool *pool, const char *text);
void rs_ftrace_read_cmdlines(RsFtrace *ftrace, char *text);
void rs_ftrace_read_tgids(RsFtrace *ftrace, char *text);

bool rs_ftrace_add_cpu(RsFtrace *ftrace, const RsBuffer *buffer, uint64_t cpu, uint32_t page_size,
		       const RsPageExtent *extent, RsCpuStats stats, GError **error);

/* Call it last, when the formats, the layout and every CPU are known. */
bool rs_ftrace_finish(RsFtrace *ftrace, const char *variant, GError **error);

/* The `trim` of every importer whose files hold ring-buffer pages. */
bool rs_trim_pages(RsTrimmer *trimmer, const RsStream *first);
