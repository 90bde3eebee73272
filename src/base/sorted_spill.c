// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/sorted_spill.h"

#include "base/numbers.h"

#define SORTED_AT_ONCE 8192

struct RsSortedSpill {
	size_t key_offset;
	RsSpill ordered;
	int64_t last_key;
	GArray *late; /* the items that were out of order, until they go on to `rest` */
	RsSortedSpill *rest; /* NULL until it is needed */

	bool is_open;
	RsSpillCursor cursor;
	const void *own_next, *rest_next; /* each has been read, but not handed out */
};

RsSortedSpill *rs_sorted_spill_new(size_t item_size, size_t key_offset)
{
	RsSortedSpill *spill = g_new0(RsSortedSpill, 1);

	spill->key_offset = key_offset;
	spill->last_key = INT64_MIN;
	spill->late = g_array_new(FALSE, FALSE, (unsigned int)item_size);
	rs_spill_init(&spill->ordered, item_size);
	return spill;
}

void rs_sorted_spill_free(RsSortedSpill *spill)
{
	g_clear_pointer(&spill->rest, rs_sorted_spill_free);
	rs_spill_close(&spill->cursor);
	rs_spill_clear(&spill->ordered);
	g_array_unref(spill->late);
	g_free(spill);
}

static int64_t key_of(const RsSortedSpill *spill, const void *item)
{
	return G_STRUCT_MEMBER(const int64_t, item, spill->key_offset);
}

static int least_first(const void *a, const void *b, void *spill)
{
	return RS_COMPARE(key_of(spill, a), key_of(spill, b));
}

static void pass_on_least(RsSortedSpill *spill, unsigned int count)
{
	size_t size = spill->ordered.item_size;

	if (!spill->rest)
		spill->rest = rs_sorted_spill_new(size, spill->key_offset);
	g_array_sort_with_data(spill->late, least_first, spill);
	for (unsigned int i = 0; i < count; i++)
		rs_sorted_spill_add(spill->rest, spill->late->data + i * size);
	g_array_remove_range(spill->late, 0, count);
}

void rs_sorted_spill_add(RsSortedSpill *spill, const void *item)
{
	if (G_LIKELY(key_of(spill, item) >= spill->last_key)) {
		spill->last_key = key_of(spill, item);
		memcpy(rs_spill_add(&spill->ordered), item, spill->ordered.item_size);
	} else if (g_array_append_vals(spill->late, item, 1)->len == SORTED_AT_ONCE) {
		/* Those that are still to come may belong among the later half. */
		pass_on_least(spill, SORTED_AT_ONCE / 2);
	}
}

const void *rs_sorted_spill_take(RsSortedSpill *spill)
{
	if (G_UNLIKELY(!spill->is_open)) {
		spill->is_open = true;
		rs_spill_open(&spill->cursor, &spill->ordered);
		if (spill->late->len)
			pass_on_least(spill, spill->late->len);
	}
	if (!spill->own_next)
		spill->own_next = rs_spill_previous(&spill->cursor);
	if (!spill->rest_next && spill->rest)
		spill->rest_next = rs_sorted_spill_take(spill->rest);
	if (!spill->rest_next ||
	    (spill->own_next && key_of(spill, spill->own_next) >= key_of(spill, spill->rest_next)))
		return g_steal_pointer(&spill->own_next);
	return g_steal_pointer(&spill->rest_next);
}

bool rs_sorted_spill_is_whole(const RsSortedSpill *spill, GError **error)
{
	return rs_spill_is_whole(&spill->ordered, error) &&
	       (!spill->rest || rs_sorted_spill_is_whole(spill->rest, error));
}
