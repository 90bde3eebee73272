// SPDX-License-Identifier: GPL-2.0-or-later
/* Sysprof captures, as Sysprof writes them. stored.h has those that `import` writes. */
#pragma once

#include "import/common/trim.h"
#include "import/sysprof/index.h"

bool rs_syscap_probe(const RsFile *file);

/* Takes the index, even when it fails. */
bool rs_syscap_import(RsCapture *capture, RsSyscapIndex *index, const RsCancel *cancel,
		      GError **error);

bool rs_trim_syscap(RsTrimmer *trimmer, const RsStream *stream);
