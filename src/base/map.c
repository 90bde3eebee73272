// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/map.h"

#define FIRST_SIZE 256
#define SLOTS_PER_KEY 4 /* sparse, because every collision is a mispredicted branch */

void rs_map_init(RsMap *map)
{
	*map = (RsMap){ .slots = g_new0(RsMapSlot, FIRST_SIZE), .mask = FIRST_SIZE - 1 };
}

void rs_map_clear(RsMap *map)
{
	g_clear_pointer(&map->slots, g_free);
}

void rs_map_add(RsMap *map, uint64_t key, uint32_t id)
{
	if (++map->count > map->mask / SLOTS_PER_KEY) {
		RsMap old = *map;

		map->mask = 2 * old.mask + 1;
		map->slots = g_new0(RsMapSlot, (size_t)map->mask + 1);
		for (uint32_t i = 0; i <= old.mask; i++)
			if (old.slots[i].id)
				*rs_map_slot(map, old.slots[i].key) = old.slots[i];
		rs_map_clear(&old);
	}
	*rs_map_slot(map, key) = (RsMapSlot){ key, id };
}

uint32_t rs_map_visit(RsMap *map, RsSnapshot *snapshot)
{
	uint32_t size = map->mask + 1, count = 0, highest = 0;

	map->slots =
		rs_snapshot_growing(snapshot, map->slots, &size, sizeof(RsMapSlot), UINT32_MAX);
	for (uint32_t i = 0; i < size; i++) {
		count += map->slots[i].id != 0;
		highest = MAX(highest, map->slots[i].id);
	}
	if (rs_snapshot_restores(snapshot)) {
		map->mask = size - 1;
		map->count = count;
	}
	rs_snapshot_expect(snapshot, count < size && !(size & (size - 1)));
	return highest;
}
