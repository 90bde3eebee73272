// SPDX-License-Identifier: GPL-2.0-or-later
/* Divides an unpacked archive into its traces, and says which of its flaws each must bear. */
#pragma once

#include "import/search.h"
#include "import/unpack/unpack.h"

/* Sorts the members, and renames each that a later one of its name would hide. It comes first. */
void rs_contents_order(RsUnpacked *unpacked);

/* RsHit pointers, also for each flaw that may have cost a trace. The capture has entered it. */
GPtrArray *rs_contents_list(const RsCapture *capture, const RsUnpacked *unpacked, const char *root);

/* RsMember pointers: all that the trace at `path` may need, or with NULL all. */
GPtrArray *rs_contents_members(const RsUnpacked *unpacked, const char *path);

bool rs_contents_flaw_reaches(const RsCapture *capture, const RsUnpackFlaw *flaw, const char *path);

/* Of a file that could not be unpacked whole, and whose first `size` bytes are no trace's. */
bool rs_contents_may_hide_trace(const RsUnpackFlaw *flaw, uint64_t size);
