// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Opens inputs of any format as one capture.
 *
 * import.c takes each path in turn. A compressed file or an archive first goes through unpack/, and
 * nested_archive.c imports what it holds. detect.c then finds the importer whose probe accepts the
 * content; common/importer.h says what an importer does. If none accepts it, unsupported.c may know
 * what it is, and what to do instead.
 *
 * A bundle, which `ringside import` writes, holds the original files. nested_bundle.c imports those
 * again. search.c finds traces for `batch`, which reads each one separately.
 */
#pragma once

#include "import/common/importer.h"
#include "import/unpack/unpack.h"

/* The paths end with NULL. "-" is standard input. */
RsCapture *rs_import(const char *const *paths, const RsImportOptions *options, GError **error);

/* Does the same for a capture that may have sources already. */
bool rs_import_into(RsCapture *capture, const char *const *paths, const RsImportOptions *options,
		    GError **error);

/* Imports what the file `root` unpacked to: the trace at `wanted`, or all if that is NULL. */
bool rs_import_unpacked(RsCapture *capture, const RsUnpacked *unpacked, const char *root,
			const char *wanted, const RsImportOptions *options, GError **error);

/* Whether a path starts like a trace, or is compressed, an archive or unreadable. */
bool rs_import_may_be_trace(const char *path);
