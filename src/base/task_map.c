// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/task_map.h"

#include "base/paged.h"

void rs_task_map_init(RsTaskMap *map)
{
	*map = (RsTaskMap){ 0 };
	rs_map_init(&map->further);
}

void rs_task_map_clear(RsTaskMap *map)
{
	g_clear_pointer(&map->tasks, rs_paged_free);
	rs_map_clear(&map->further);
}

void rs_task_map_add(RsTaskMap *map, uint32_t task, uint32_t key, uint32_t id)
{
	RsTaskKeys *own;

	RS_RESERVE_PAGED(map->tasks, map->capacity, task + 1);
	own = &map->tasks[task];
	for (unsigned int i = 0; i < RS_KEYS_WITH_TASK; i++) {
		if (!own->ids[i]) {
			own->keys[i] = key;
			own->ids[i] = id;
			return;
		}
	}
	rs_map_add(&map->further, (uint64_t)task << 32 | key, id);
}

uint32_t rs_task_map_visit(RsTaskMap *map, RsSnapshot *snapshot)
{
	uint32_t highest = rs_map_visit(&map->further, snapshot);

	RS_SNAPSHOT_GROWING(snapshot, map->tasks, map->capacity);
	for (uint32_t task = 0; task < map->capacity && !snapshot->has_failed; task++)
		for (unsigned int i = 0; i < RS_KEYS_WITH_TASK; i++)
			highest = MAX(highest, map->tasks[task].ids[i]);
	return highest;
}
