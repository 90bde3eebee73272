// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/pool.h"

#include "base/paged.h"

RsPool *rs_pool_new(void)
{
	RsPool *pool = g_new(RsPool, 1);

	g_hook_list_init(pool, sizeof(GHook));
	return pool;
}

void rs_pool_free(RsPool *pool)
{
	g_hook_list_clear(pool);
	g_free(pool);
}

void *rs_pool_add(RsPool *pool, void *object, GDestroyNotify destroy)
{
	GHook *hook = g_hook_alloc(pool);

	hook->data = object;
	hook->destroy = destroy;
	g_hook_prepend(pool, hook);
	return object;
}

GPtrArray *rs_pool_pointers(RsPool *pool, GDestroyNotify free_item)
{
	return RS_POOL_ADD(pool, g_ptr_array_new_with_free_func(free_item), g_ptr_array_unref);
}

GHashTable *rs_pool_table(RsPool *pool, GHashFunc hash, GEqualFunc equal, GDestroyNotify free_key,
			  GDestroyNotify free_value)
{
	return RS_POOL_ADD(pool, g_hash_table_new_full(hash, equal, free_key, free_value),
			   g_hash_table_unref);
}

static void free_string(void *string)
{
	g_string_free(string, TRUE);
}

GString *rs_pool_string(RsPool *pool)
{
	return rs_pool_add(pool, g_string_new(NULL), free_string);
}

GStringChunk *rs_pool_chunk(RsPool *pool)
{
	return RS_POOL_ADD(pool, g_string_chunk_new(1024), g_string_chunk_free);
}

RsNames *rs_pool_names(RsPool *pool)
{
	return RS_POOL_ADD(pool, rs_names_new(), rs_names_free);
}

void rs_pool_init_map(RsPool *pool, RsMap *map)
{
	rs_map_init(RS_POOL_ADD(pool, map, rs_map_clear));
}

static void free_pointee(void *items)
{
	rs_paged_free(*(void **)items);
}

void rs_pool_add_growing(RsPool *pool, void *items)
{
	rs_pool_add(pool, items, free_pointee);
}
