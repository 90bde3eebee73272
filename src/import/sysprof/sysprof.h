// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sysprof's captures. A bundle has the same format, but is opened by import/nested_bundle.c.
 *
 * A capture is a header and then frames, which are only roughly in time order. frames.c walks them
 * and steps over damage. Opening makes one pass to build an index (index.c), and unpacks the
 * embedded symbols (embedded_files.c). stream.c then reads the frames a run at a time, and decode.c
 * turns them into events.
 */
#pragma once

#include "import/common/trim.h"
#include "import/sysprof/index.h"

bool rs_syscap_probe(const RsFile *file);

/* The index must be in the capture's pool. */
bool rs_syscap_import(RsCapture *capture, RsSyscapIndex *index, const RsCancel *cancel,
		      GError **error);

bool rs_trim_syscap(RsTrimmer *trimmer, const RsStream *stream);

/* The one stream of a capture. Its source's importer data is an RsSyscapIndex. */
extern const RsStreamClass rs_syscap_stream_class;
