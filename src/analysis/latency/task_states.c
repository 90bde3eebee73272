// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/latency/task_states.h"

void *rs_task_states_visit(RsSnapshot *snapshot, void *states, uint32_t *capacity, size_t size,
			   const RsTasks *tasks)
{
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(RsTaskId));
	void **items = states;

	for (RsTaskId id = 0; id < *capacity; id++)
		if (items[id])
			g_array_append_val(ids, id);
	rs_snapshot_array(snapshot, ids);
	for (unsigned int i = 0; i < ids->len; i++) {
		RsTaskId id = g_array_index(ids, RsTaskId, i);

		if (!rs_snapshot_expect(snapshot, id < tasks->count))
			break;
		if (id >= *capacity)
			items = rs_grow(items, capacity, id + 1, sizeof(*items));
		items[id] = items[id] ? items[id] : g_malloc0(size);
		rs_snapshot_bytes(snapshot, items[id], size);
	}
	return items;
}
