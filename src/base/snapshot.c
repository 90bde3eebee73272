// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/snapshot.h"

#include <string.h>

RsSnapshot rs_snapshot_to(GByteArray *saved)
{
	return (RsSnapshot){ .saved = g_byte_array_set_size(saved, 0) };
}

RsSnapshot rs_snapshot_from(const void *bytes, size_t size)
{
	return (RsSnapshot){ .next = bytes, .left = size };
}

static const void *take(RsSnapshot *snapshot, size_t size)
{
	if (!rs_snapshot_expect(snapshot, size <= snapshot->left))
		return NULL;
	snapshot->next += size;
	snapshot->left -= size;
	return snapshot->next - size;
}

static void append(RsSnapshot *snapshot, const void *bytes, size_t size)
{
	if (rs_snapshot_expect(snapshot, size <= RS_LARGEST_SNAPSHOT - snapshot->saved->len))
		g_byte_array_append(snapshot->saved, bytes, (unsigned int)size);
}

void rs_snapshot_bytes(RsSnapshot *snapshot, void *bytes, size_t size)
{
	const void *stored;

	if (!size)
		return;
	if (!rs_snapshot_restores(snapshot))
		append(snapshot, bytes, size);
	else if ((stored = take(snapshot, size)))
		memcpy(bytes, stored, size);
}

void *rs_snapshot_growing(RsSnapshot *snapshot, void *items, uint32_t *capacity, size_t item_size,
			  uint32_t most)
{
	RS_SNAPSHOT_VALUE(snapshot, *capacity);
	rs_snapshot_expect(snapshot, *capacity <= most);
	if (rs_snapshot_restores(snapshot)) {
		if (!rs_snapshot_expect(snapshot, *capacity <= snapshot->left / item_size))
			*capacity = 0;
		rs_paged_free(items);
		items = g_malloc0_n(*capacity, item_size);
	}
	rs_snapshot_bytes(snapshot, items, *capacity * item_size);
	return items;
}

void rs_snapshot_flag(RsSnapshot *snapshot, bool *flag)
{
	uint8_t byte = *flag;

	RS_SNAPSHOT_VALUE(snapshot, byte);
	*flag = rs_snapshot_expect(snapshot, byte <= 1) ? byte : *flag;
}

void rs_snapshot_array(RsSnapshot *snapshot, GArray *array)
{
	size_t item_size = g_array_get_element_size(array);
	unsigned int count = array->len;

	RS_SNAPSHOT_VALUE(snapshot, count);
	if (rs_snapshot_restores(snapshot))
		g_array_set_size(array,
				 rs_snapshot_expect(snapshot, count <= snapshot->left / item_size) ?
					 count :
					 0);
	rs_snapshot_bytes(snapshot, array->data, array->len * item_size);
}

const char *rs_snapshot_text(RsSnapshot *snapshot, const char *text)
{
	size_t size = text ? strlen(text) + 1 : 0;

	RS_SNAPSHOT_VALUE(snapshot, size);
	if (!size)
		return NULL;
	if (!rs_snapshot_restores(snapshot)) {
		append(snapshot, text, size);
		return text;
	}
	text = take(snapshot, size);
	return rs_snapshot_expect(snapshot, text && !text[size - 1]) ? text : NULL;
}

void rs_snapshot_struct(RsSnapshot *snapshot, void *object, size_t size,
			const RsSnapshotHole *holes)
{
	char *bytes = object;

	for (size_t at = 0; at < size;) {
		size_t stop = size, resume = size;

		for (const RsSnapshotHole *hole = holes; hole->start; hole++) {
			size_t start = (size_t)((const char *)hole->start - bytes);

			if (start >= at && start < stop) {
				stop = start;
				resume = (size_t)((const char *)hole->end - bytes);
			}
		}
		rs_snapshot_bytes(snapshot, bytes + at, stop - at);
		at = resume;
	}
}
