// SPDX-License-Identifier: GPL-2.0-or-later
/* Imports the traces that a compressed file or an archive holds. */
#pragma once

#include "import/common/importer.h"
#include "import/unpack/unpack.h"

/*
 * Every flaw counts: a member that is too broken to be recognised may have been a trace. If the
 * import has failed, the first is put before its error.
 */
void rs_packed_report_flaws(RsCapture *capture, const RsUnpacked *unpacked, GError **error);

/* The trace at `wanted`, or with NULL all of them. */
bool rs_packed_import_archive(const RsImport *import, const RsUnpacked *unpacked, const char *root,
			      const char *wanted, GError **error);
