// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/timeline/slice_limits.h"

#include "base/map.h"

#define HIGHEST_PILE 25

int64_t rs_piles_place(RsPiles *piles, uint64_t track, int64_t time)
{
	uint64_t key = rs_digest_add(track, (uint64_t)time);
	uint32_t slot = rs_hash64(key) % RS_PILE_SLOTS;

	if (piles->keys[slot] != key) {
		piles->keys[slot] = key;
		piles->counts[slot] = 0;
	}
	return time + piles->counts[slot]++ / HIGHEST_PILE;
}
