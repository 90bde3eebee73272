// SPDX-License-Identifier: GPL-2.0-or-later
/* Bundles, which `import` writes. They are read from the files that they hold, not their frames. */
#pragma once

#include "import/common/importer.h"
#include "import/sysprof/index.h"

bool rs_is_stored(const RsSyscapIndex *index);

/* Opens both kinds of .syscap, since only the index tells a bundle from Sysprof's own. */
extern const RsImporterClass rs_syscap_importer;
