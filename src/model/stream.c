// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/stream.h"

void rs_scratch_grow(RsScratch *scratch, size_t size)
{
	scratch->capacity = MAX(size, scratch->capacity + scratch->capacity / 2);
	scratch->bytes = rs_realloc_large(scratch->bytes, scratch->capacity);
}

void rs_block_clear(RsBlock *block)
{
	g_free(block->data.bytes);
	g_free(block->storage.bytes);
	g_clear_pointer(&block->place, g_byte_array_unref);
}

void rs_workspace_clear(RsWorkspace *workspace)
{
	rs_inflater_clear(&workspace->inflater);
	g_free(workspace->packed.bytes);
	g_free(workspace->records.bytes);
}

RS_SNAPSHOT_KNOWS(sizeof(RsStreamStats), 160);

/* The first type from `type` on that has records. It runs before each block, so it strides. */
static unsigned int next_counted(const uint64_t *counts, unsigned int type, unsigned int n_types)
{
	static const uint64_t zeros[16];

	while (type + G_N_ELEMENTS(zeros) <= n_types &&
	       !memcmp(counts + type, zeros, sizeof(zeros)))
		type += G_N_ELEMENTS(zeros);
	while (type < n_types && !counts[type])
		type++;
	return type;
}

/* A kernel has thousands of types and a trace has few, so only those that occur are listed. */
void rs_stats_visit(RsStreamStats *stats, unsigned int n_types, RsSnapshot *snapshot)
{
	const char *damage;

	RS_SNAPSHOT_STRUCT(snapshot, stats, RS_EXCEPT(stats->type_counts),
			   RS_EXCEPT(stats->shortest), RS_EXCEPT(stats->first_damage));
	damage = rs_snapshot_text(snapshot, stats->first_damage);
	rs_snapshot_expect(snapshot, damage || !stats->damaged_places);
	if (rs_snapshot_restores(snapshot))
		stats->first_damage = g_intern_string(damage);
	for (unsigned int type = 0; rs_snapshot_restores(snapshot) && type < n_types; type++)
		stats->type_counts[type] = stats->shortest[type] = 0;
	for (unsigned int type = 0; !snapshot->has_failed; type++) {
		if (!rs_snapshot_restores(snapshot))
			type = next_counted(stats->type_counts, type, n_types);
		RS_SNAPSHOT_VALUE(snapshot, type);
		if (type >= n_types)
			break;
		RS_SNAPSHOT_VALUE(snapshot, stats->type_counts[type]);
		RS_SNAPSHOT_VALUE(snapshot, stats->shortest[type]);
	}
}
