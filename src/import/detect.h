// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells the kinds of trace apart by their content, and finds the traces in an archive. */
#pragma once

#include "model/capture.h"

typedef enum {
	RS_INPUT_OTHER,
	RS_INPUT_TRACEDAT,
	RS_INPUT_PERF,
	RS_INPUT_SYSCAP,
	RS_INPUT_UFTRACE,
	RS_INPUT_RAW,
} RsInputKind;

/* Text and loose pages have no magic number, and so are RS_INPUT_OTHER. */
RsInputKind rs_detect_file(const RsFile *file);
RsInputKind rs_detect_directory(const RsCapture *capture, const char *path);

/* Whether a file has the magic number of a trace, or starts with a trace's lines. */
bool rs_detect_trace(const RsFile *file);

typedef struct {
	GPtrArray *traces; /* paths; ends with NULL */
	GPtrArray *copies; /* those passed over, since they seem to repeat another */
	GPtrArray *pages; /* loose page files; ends with NULL */
	char *nearest; /* what to try if there are none, for the sake of its error; or NULL */
} RsContents;

void rs_contents_find(RsContents *contents, const RsCapture *capture, const char *root);
void rs_contents_clear(RsContents *contents);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RsContents, rs_contents_clear)
