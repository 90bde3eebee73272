// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the importer for an input, and finds the traces in an archive. */
#pragma once

#include "import/common/importer.h"

/* These return the importer that accepts the input, or NULL. None accepts loose page files. */
const RsImporterClass *rs_detect_file(const RsFile *file);
const RsImporterClass *rs_detect_directory(const RsCapture *capture, const char *path);

/* Whether a file has the magic number of a trace, or starts with a trace's lines. */
bool rs_detect_trace(const RsFile *file);

typedef struct {
	GPtrArray *traces; /* paths; ends with NULL */
	GPtrArray *copies; /* skipped, since they seem to repeat a trace */
	GPtrArray *pages; /* loose page files; ends with NULL */
	char *nearest; /* if there is no trace, the input whose error helps most; or NULL */
} RsContents;

void rs_contents_find(RsContents *contents, const RsCapture *capture, const char *root);
void rs_contents_clear(RsContents *contents);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RsContents, rs_contents_clear)
