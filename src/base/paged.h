// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Arrays with an item for every task, of which only the part in use stays in memory.
 *
 * A task keeps its id for good, because tables list dead tasks too. Ids are given out in order, so
 * the items of dead tasks lie together, and are not touched again until a table is written. A long
 * array is therefore a shared mapping of a temporary file. Its pages are unmapped now and then, and
 * the kernel writes them back and reclaims them as it sees fit. A page that is still in use just
 * faults in again, so items are reached by plain indexing, and paging out changes no result.
 *
 * An array stays on the heap while it is short, or if there is no room for its file.
 */
#pragma once

#include "base/numbers.h"

#define RS_MOST_UNPAGED 65536U /* items */
#define RS_PAGING_STEP 8192U

/* As rs_grow() and RS_RESERVE(), but for rs_paged_free(). */
void *rs_paged_grow(void *items, uint32_t *capacity, uint32_t count, size_t item_size);
#define RS_RESERVE_PAGED(items, capacity, count) \
	do { \
		if (G_UNLIKELY(!(items) || (count) > (capacity))) \
			(items) = rs_paged_grow(items, &(capacity), count, sizeof(*(items))); \
	} while (0)

/* A zeroed array that will not grow. */
void *rs_paged_new(uint32_t count, size_t item_size);
#define RS_PAGED_NEW(type, count) ((type *)rs_paged_new(count, sizeof(type)))

/* It also takes NULL, and anything that g_free() takes. */
void rs_paged_free(void *items);

/* Unmaps the pages of all long arrays. Pointers into them stay valid, on every thread. */
void rs_page_out(void);

/* A loop over all tasks calls this with each id, so that it does not bring them all into memory. */
static inline void rs_page_out_at(uint32_t index)
{
	if (G_UNLIKELY(index % RS_PAGING_STEP == RS_PAGING_STEP - 1))
		rs_page_out();
}
