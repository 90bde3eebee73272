// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens inputs of any kind, told apart by their content, as one capture. */
#pragma once

#include "import/common/importer.h"
#include "import/unpack/unpack.h"

/* The paths end with NULL. "-" is standard input. */
RsCapture *rs_import(const char *const *paths, const RsImportOptions *options, GError **error);

/* The same, into a capture that may have sources already. */
bool rs_import_into(RsCapture *capture, const char *const *paths, const RsImportOptions *options,
		    GError **error);

/* The same, from what the file `root` unpacked to: the trace at `wanted`, or with NULL all. */
bool rs_import_unpacked(RsCapture *capture, const RsUnpacked *unpacked, const char *root,
			const char *wanted, const RsImportOptions *options, GError **error);

/* Whether a path starts like a trace, or is compressed, an archive or unreadable. */
bool rs_import_may_be_trace(const char *path);
