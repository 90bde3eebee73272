// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/common/per_task.h"

void rs_followed_init(RsFollowed *followed, bool has_arrivals)
{
	rs_map_init(&followed->tids);
	followed->has_arrivals = has_arrivals;
}

void rs_followed_clear(RsFollowed *followed)
{
	rs_map_clear(&followed->tids);
}

void rs_followed_trim(RsFollowed *followed, RsEvent *change)
{
	uint32_t prev = (uint32_t)change->change.prev_tid;

	if (!rs_map_find(&followed->tids, prev))
		rs_map_add(&followed->tids, prev, 1);
	if (followed->has_arrivals ||
	    !rs_map_find(&followed->tids, (uint32_t)change->change.next_tid))
		change->change.next_tid = RS_NO_TID;
}
