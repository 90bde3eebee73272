// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/why/group_by_comm.h"

static int longest_first(const void *a, const void *b)
{
	int64_t first = ((const RsCommGroup *)a)->length, second = ((const RsCommGroup *)b)->length;

	return RS_COMPARE(second, first);
}

GArray *rs_group_by_comm(const RsExplanation *explanation, const RsTasks *tasks)
{
	GArray *groups = g_array_new(FALSE, FALSE, sizeof(RsCommGroup));
	RsMap index;

	rs_map_init(&index);
	for (unsigned int i = 0; i < explanation->causes->len; i++) {
		const RsCause *cause = rs_explanation_cause(explanation, i);
		RsCauseKey key = cause->key;
		uint32_t name = key.task == explanation->victim ? 0 : tasks->items[key.task].name;
		uint64_t digest = rs_digest_add(
			rs_digest_add(key.detail, (uint64_t)key.kind << 8 | key.remark),
			name ? (uint64_t)name << 32 : key.task);
		uint32_t number = rs_map_find(&index, digest);
		RsCommGroup *group;

		if (!number) {
			number = g_array_append_vals(groups, &(RsCommGroup){ cause, 0, 0 }, 1)->len;
			rs_map_add(&index, digest, number);
		}
		group = &g_array_index(groups, RsCommGroup, number - 1);
		rs_accumulate(&group->length, cause->length);
		group->count++;
	}
	rs_map_clear(&index);
	g_array_sort(groups, longest_first);
	return groups;
}
