// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Numbers the pairs of a task and a key. A hash table would scatter the dead tasks among the
 * living, so each task's first keys lie together in a paged array, and only further ones are
 * hashed.
 */
#pragma once

#include "base/map.h"

#define RS_KEYS_WITH_TASK 8

typedef struct {
	uint32_t keys[RS_KEYS_WITH_TASK];
	uint32_t ids[RS_KEYS_WITH_TASK]; /* 0 in an empty slot */
} RsTaskKeys;

typedef struct {
	RsTaskKeys *tasks;
	uint32_t capacity;
	RsMap further;
} RsTaskMap;

void rs_task_map_init(RsTaskMap *map);
void rs_task_map_clear(RsTaskMap *map);

/* The pair must be new and the id not 0. */
void rs_task_map_add(RsTaskMap *map, uint32_t task, uint32_t key, uint32_t id);

/* Returns the highest id, for the caller to bound. */
uint32_t rs_task_map_visit(RsTaskMap *map, RsSnapshot *snapshot);

/* 0 if the pair is absent. */
RS_HOT_INLINE uint32_t rs_task_map_find(const RsTaskMap *map, uint32_t task, uint32_t key)
{
	const RsTaskKeys *own;
	uint32_t id = 0;

	if (G_UNLIKELY(task >= map->capacity))
		return 0;
	own = &map->tasks[task];
	/* Without a branch, this loop becomes a few vector instructions. */
	for (unsigned int i = 0; i < RS_KEYS_WITH_TASK; i++)
		id |= own->ids[i] & -(uint32_t)(own->keys[i] == key);
	return G_LIKELY(id) ? id : rs_map_find(&map->further, (uint64_t)task << 32 | key);
}
