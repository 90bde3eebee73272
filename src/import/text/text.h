// SPDX-License-Identifier: GPL-2.0-or-later
/* Traces as text: the kernel's, trace-cmd report's, perf script's, and systrace's pages. */
#pragma once

#include "import/common/importer.h"

extern const RsImporterClass rs_text_importer;

/* Whether a file starts with text of any kind. */
bool rs_text_is_text(const RsFile *file);

/* For the text inside another format, whose source has no buffer yet. Its types are replaced. */
bool rs_text_import_into(RsCapture *capture, RsSource *source, const RsFile *file,
			 const RsCancel *cancel, GError **error);
