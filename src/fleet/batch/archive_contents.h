// SPDX-License-Identifier: GPL-2.0-or-later
/* Divides an unpacked archive into traces, and says which flaws in it affect each one. */
#pragma once

#include "import/search.h"
#include "import/unpack/unpack.h"

/* Call this first. It sorts the members, and renames any that a later namesake would hide. */
void rs_contents_order(RsUnpacked *unpacked);

/*
 * Returns an RsHit for each trace, and for each flaw that may have cost one. The capture must have
 * entered the archive.
 */
GPtrArray *rs_contents_list(const RsCapture *capture, const RsUnpacked *unpacked, const char *root);

/* RsMember pointers: all that the trace at `path` may need, or with NULL all. */
GPtrArray *rs_contents_members(const RsUnpacked *unpacked, const char *path);

bool rs_contents_flaw_reaches(const RsCapture *capture, const RsUnpackFlaw *flaw, const char *path);

/* Whether a file that was unpacked only in part, and starts like no trace, may yet hold one. */
bool rs_contents_may_hide_trace(const RsUnpackFlaw *flaw, uint64_t size);
