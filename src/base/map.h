// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A hash table from 64-bit keys to ids, whose look-up is inlined on the per-event path. With
 * GHashTable instead, `callgraph` runs 1.10 times the instructions on a CPU profile, and 1.05 times
 * on a function_graph trace.
 */
#pragma once

#include "base/numbers.h"
#include "base/snapshot.h"

typedef struct {
	uint64_t key;
	uint32_t id; /* 0 in an empty slot */
} RsMapSlot;

typedef struct {
	RsMapSlot *slots;
	uint32_t mask, count;
} RsMap;

void rs_map_init(RsMap *map);
void rs_map_clear(RsMap *map);

/* The key must be new and the id not 0. */
void rs_map_add(RsMap *map, uint64_t key, uint32_t id);

/* Returns the highest id, for the caller to bound. */
uint32_t rs_map_visit(RsMap *map, RsSnapshot *snapshot);

RS_HOT_INLINE uint32_t rs_hash64(uint64_t key)
{
	return (uint32_t)((key ^ key >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

/* A digest makes one key of several values. Two that differ share it once in 2^64 times. */
RS_HOT_INLINE uint64_t rs_digest_add(uint64_t digest, uint64_t value)
{
	digest = (digest ^ digest >> 31) * UINT64_C(0xd6e8feb86659fd93) + value + 1;
	return (digest ^ digest >> 32) * UINT64_C(0x9e3779b97f4a7c15);
}

static inline uint64_t rs_digest_add_text(uint64_t digest, const char *text, size_t length)
{
	uint64_t rest = 0;
	size_t at = 0;

	for (; at + 8 <= length; at += 8)
		digest = rs_digest_add(digest,
				       rs_load64((const uint8_t *)text + at, RS_HOST_IS_BIG));
	for (; at < length; at++)
		rest = rest << 8 | (uint8_t)text[at];
	return rs_digest_add(rs_digest_add(digest, rest), length);
}

RS_HOT_INLINE RsMapSlot *rs_map_slot(const RsMap *map, uint64_t key)
{
	uint32_t index = rs_hash64(key) & map->mask;

	while (G_UNLIKELY(map->slots[index].key != key) && map->slots[index].id)
		index = (index + 1) & map->mask;
	return &map->slots[index];
}

/* 0 if the key is absent. */
RS_HOT_INLINE uint32_t rs_map_find(const RsMap *map, uint64_t key)
{
	return rs_map_slot(map, key)->id;
}

/* Numbers the keys from 1, in the order first seen. */
static inline uint32_t rs_map_number(RsMap *map, uint64_t key)
{
	uint32_t id = rs_map_find(map, key);

	if (G_LIKELY(id))
		return id;
	rs_map_add(map, key, map->count + 1);
	return map->count;
}

/* Uses the map as a set. True if the key was not in it yet. */
static inline bool rs_map_insert(RsMap *map, uint64_t key)
{
	uint32_t before = map->count;

	return rs_map_number(map, key) > before;
}
