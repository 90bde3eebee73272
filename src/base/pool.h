// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Owns objects that share a lifetime, such as that of a capture, an analysis or a writer. It frees
 * them together, newest first, as the kernel's devm_*() functions do for a device. Their users then
 * need no destructors.
 */
#pragma once

#include "base/map.h"
#include "base/names.h"

typedef GHookList RsPool;

RsPool *rs_pool_new(void);
void rs_pool_free(RsPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsPool, rs_pool_free)

/* Returns the object, on which the pool will call `destroy`. */
void *rs_pool_add(RsPool *pool, void *object, GDestroyNotify destroy);
#define RS_POOL_ADD(pool, object, destroy) rs_pool_add(pool, object, (GDestroyNotify)(destroy))

/* These are all zeroed or empty. An array zeroes its new items too. */
#define RS_POOL_NEW(pool, type, count) ((type *)rs_pool_add(pool, g_new0(type, count), g_free))
#define RS_POOL_ARRAY(pool, type) \
	((GArray *)RS_POOL_ADD(pool, g_array_new(FALSE, TRUE, sizeof(type)), g_array_unref))
GPtrArray *rs_pool_pointers(RsPool *pool, GDestroyNotify free_item);
GHashTable *rs_pool_table(RsPool *pool, GHashFunc hash, GEqualFunc equal, GDestroyNotify free_key,
			  GDestroyNotify free_value);
GString *rs_pool_string(RsPool *pool);
GStringChunk *rs_pool_chunk(RsPool *pool);
RsNames *rs_pool_names(RsPool *pool);
void rs_pool_init_map(RsPool *pool, RsMap *map);

/* Takes the address of an array, paged or not, that is set or grown later, and frees the last. */
void rs_pool_add_growing(RsPool *pool, void *items);
