// SPDX-License-Identifier: GPL-2.0-or-later
/* The directory that `uftrace record` leaves: each task's calls, and perhaps the kernel's. */
#pragma once

#include "import/common/importer.h"

extern const RsImporterClass rs_uftrace_importer;
