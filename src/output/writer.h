// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * output/ prints tables. A writer is a sink: it receives rows, and knows nothing of the pass that
 * made them. Each format is one RsWriterClass.
 *
 *   table/     formats for any table: text, CSV, JSON; and JUnit
 *   profile/   formats for call trees: flame graphs, folded stacks, pprof, speedscope, dot
 *   timeline/  formats for the timeline: Perfetto and Chrome
 *   html.c     the HTML report, which the scripts in web/page draw
 *
 * write_behind.c runs any of them on a thread of its own.
 */
#pragma once

#include "model/table.h"
#include "output/addresses.h"
#include "output/buffered_fd.h"

typedef enum {
	RS_FORMAT_TEXT,
	RS_FORMAT_JSON,
	RS_FORMAT_CSV, /* one table */
	RS_FORMAT_FOLDED, /* the table `tree` */
	RS_FORMAT_JUNIT, /* the table `rules` */
	RS_FORMAT_JSON_LINES, /* one table */
	RS_FORMAT_HTML,
	RS_FORMAT_SVG, /* the table `tree`, or `tree_changes` */
	RS_FORMAT_PPROF, /* these three: the table `tree` */
	RS_FORMAT_SPEEDSCOPE,
	RS_FORMAT_DOT,
	RS_FORMAT_PERFETTO, /* these two: the table `activity` */
	RS_FORMAT_CHROME,
} RsFormat;

typedef struct {
	unsigned int width; /* of a line of text */
	bool colour, unicode;
	bool is_terminal;
	const char *title; /* of a page; may be NULL */
	const RsHealth *health; /* complete by the end of the last table; may be NULL */
	bool kernel_in_top_half; /* so that lower numbers need not be taken for its addresses */
	const RsMap *pointers; /* values that events held as addresses; may be NULL */
	bool tree_is_inverted; /* its rows lead from functions to their callers */
	const char *causes; /* JSON: the words and colour of each cause of delay; may be NULL */
} RsStyle;

typedef struct RsWriter RsWriter;

/* What each format does. Only `size` and `row` are required. */
typedef struct {
	size_t size; /* of the format's own struct, which starts with an RsWriter */
	bool hides_addresses; /* kernel addresses are masked in its rows and title */
	void (*begin)(RsWriter *writer);
	void (*row)(RsWriter *writer, const RsCell *cells);
	void (*end)(RsWriter *writer, uint64_t rows_left_out);
	void (*finish)(RsWriter *writer); /* after the last table */
	bool (*reads)(const RsTable *table, size_t column); /* false if `row` ignores its cells */
} RsWriterClass;

struct RsWriter {
	RsSink sink;
	RsOut out;
	RsStyle style;
	const RsTable *table; /* the open one */
	unsigned int tables; /* counted after `begin` */
	uint64_t rows; /* of the open table, counted after `row` */
	const RsWriterClass *class;
	RsAddressMask *mask; /* NULL unless the class hides addresses */
	RsPool *pool; /* owns the writer, and whatever its format allocates */
	GString *scratch;
};

extern const RsWriterClass rs_text_writer, rs_json_writer, rs_csv_writer, rs_folded_writer;
extern const RsWriterClass rs_junit_writer, rs_json_lines_writer, rs_html_writer, rs_svg_writer;
extern const RsWriterClass rs_pprof_writer, rs_speedscope_writer, rs_dot_writer;
extern const RsWriterClass rs_perfetto_writer, rs_chrome_writer;

/* rs_describe_losses(), without addresses if the class hides them. For g_strfreev(). */
char **rs_writer_losses(RsWriter *writer);

/* Nothing is written before the first table begins. */
RsWriter *rs_writer_new(RsFormat format, const RsStyle *style, int fd);

/* Writes what remains. Returns 0, or the errno of the first failure. */
int rs_writer_finish(RsWriter *writer);

void rs_writer_free(RsWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsWriter, rs_writer_free)
