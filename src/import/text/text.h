// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Traces as text: the kernel's, trace-cmd report's, perf script's, and systrace's HTML and JSON.
 *
 * Text is slow to parse, so it is parsed once, when it is opened. lines.c strips what logs and mail
 * have added, and text.c offers each line to ftrace.c, funcgraph.c, perf_script.c and headers.c.
 * fields.c finds an event's values by the patterns in event_patterns.c, and records.c writes them
 * to the event spool as a binary record. synthetic_formats.c describes those records as a kernel
 * would, so the decoders in ftrace/ serve text too. broken_lines.c decides whether any other line
 * was an event, and if it was, gaps.c records a gap. looks.c and mail.c say what such lines look
 * like.
 */
#pragma once

#include "import/common/importer.h"

extern const RsImporterClass rs_text_importer;

/* Whether a file starts with text of any kind. */
bool rs_text_is_text(const RsFile *file);

/* Reads text that another format holds. The source must have no buffer; its types are replaced. */
bool rs_text_import_into(RsCapture *capture, RsSource *source, const RsFile *file,
			 const RsCancel *cancel, GError **error);
