// SPDX-License-Identifier: GPL-2.0-or-later
/* The tracks that track events lie on, and whose they are. */
#pragma once

#include "import/perfetto/index.h"

typedef struct {
	uint64_t parent;
	int64_t multiplier;
	int32_t pid, tid; /* if it is a process's or a thread's own track, or else 0 */
	int32_t writer; /* the kernel's pid for the process that described it, or 0 */
	uint32_t name; /* in the index's `texts` */
	bool is_incremental, has_description;
	bool lacks_pid; /* `export` made it up */
} RsTrack;

void rs_tracks_describe(RsIndex *index, const RsPacket *packet);

/* NULL if it is never described. */
RsTrack *rs_tracks_find(const RsIndex *index, uint64_t uuid);

/* Never NULL. */
const char *rs_track_name(const RsIndex *index, const RsTrack *track);

typedef struct {
	int32_t pid, tid; /* the kernel's, or 0 */
} RsTrackOwner;

/* That of the track or its nearest ancestor. The track may be NULL. */
RsTrackOwner rs_track_owner(const RsIndex *index, const RsTrack *track);

/* Once all processes are known, gives the source the names of the threads that have tracks. */
void rs_tracks_name_tasks(RsIndex *index);
