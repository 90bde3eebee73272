// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The checkpoints of one read. Each lies at a cut in time, and has the state of every section
 * (model/carry.h) after all the events before that cut, and the reaches of the stretch that it
 * ends. After a whole read the last one lies at the end, with the final counts and names.
 *
 * A section's state is stored in pieces. One that has not changed since the checkpoint before is
 * stored only once, so dead tasks cost almost nothing.
 */
#pragma once

#include "engine/course.h"
#include "engine/packed_file.h"
#include "model/carry.h"

#define RS_MOST_CHECKPOINT_BYTES (64 << 20) /* of one read, compressed */

typedef struct {
	int64_t cut;
	uint64_t bytes_left; /* of the input, roughly */
	RsPiece reaches;
	RsPiece layout; /* for each section: a count, and that many RsPiece items */
} RsCheckpoint;

typedef struct {
	uint64_t id;
	uint64_t held; /* by this many checkpoints, from the first on */
} RsHeldSection;

typedef struct {
	RsCourse course;
	int64_t step_back; /* no record lies further before the start of its stretch */
	GArray *sections; /* of RsHeldSection */
	GArray *items;
	RsPackedFile pieces;
} RsCheckpoints;

/* `sections` has RsSection items. */
RsCheckpoints *rs_checkpoints_new(uint64_t plan, const GArray *sections);
void rs_checkpoints_free(RsCheckpoints *checkpoints);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsCheckpoints, rs_checkpoints_free)

static inline const RsCheckpoint *rs_checkpoint_at(const RsCheckpoints *checkpoints, uint32_t index)
{
	return &g_array_index(checkpoints->items, RsCheckpoint, index);
}

/* Visits all but the pieces' content. */
void rs_checkpoints_visit(RsCheckpoints *checkpoints, RsSnapshot *snapshot);

/* Stands for its plan and its sections. */
uint64_t rs_checkpoints_name(const RsCheckpoints *checkpoints);

/* How many, from the first on, hold all of these sections. */
uint32_t rs_checkpoints_holding(const RsCheckpoints *checkpoints, const GArray *sections);

/* Whether the stretch that ends at a checkpoint must be read. */
bool rs_checkpoint_is_needed(RsCheckpoints *checkpoints, uint32_t index, RsNeedsFunc *needs,
			     const void *data);

/* After a failure the states may only be freed. */
bool rs_checkpoint_restore(RsCheckpoints *checkpoints, uint32_t index, const RsSection *sections,
			   unsigned int count);
