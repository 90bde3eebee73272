// SPDX-License-Identifier: GPL-2.0-or-later
/* Imports the traces that a compressed file or an archive holds. */
#pragma once

#include "import/common/importer.h"
#include "import/unpack/unpack.h"

/*
 * Adds the flaws to the capture's health, since a member that is too broken to be recognised may
 * have been a trace. If the import has failed, the first flaw is put before its error.
 */
void rs_packed_report_flaws(RsCapture *capture, const RsUnpacked *unpacked, GError **error);

/* Imports the trace at `wanted`, or all traces if that is NULL. */
bool rs_packed_import_archive(const RsImport *import, const RsUnpacked *unpacked, const char *root,
			      const char *wanted, GError **error);
