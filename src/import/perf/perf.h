// SPDX-License-Identifier: GPL-2.0-or-later
/* perf.data: the file, pipe and directory forms. */
#pragma once

#include "import/common/importer.h"

extern const RsImporterClass rs_perf_importer;
