// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The checkpoints of one read. Each is a snapshot of the streams, the merge and the tracker
 * between two steps of the merge, so a read that resumes there gets the very same batches.
 *
 * They cut the read into stretches, and each notes which times the events of the stretch before it
 * touch. A later read leaves out the stretches that do not touch its windows. It then goes on from
 * the last checkpoint. After a whole read that lies at the end, with the final counts and names.
 */
#pragma once

#include "base/snapshot.h"
#include "engine/request.h"

#define RS_MOST_CHECKPOINT_BYTES (12 << 20) /* of one read, compressed */

typedef struct {
	int64_t first, last; /* inclusive; `first` is the greater if there is no event */
} RsTimeRange;

typedef struct {
	uint64_t step; /* how many the merge had taken */
	uint64_t bytes_left; /* of the input, roughly */
	RsTimeRange records, intervals;
	uint32_t plain_size, packed_size;
	void *packed;
} RsCheckpoint;

typedef struct {
	char *key; /* stands for all that decides the course of the read */
	int64_t start; /* of the trace */
	RsCheckpoint *items;
	uint32_t count, capacity;
} RsCheckpoints;

RsCheckpoints *rs_checkpoints_new(const char *key);
void rs_checkpoints_free(RsCheckpoints *checkpoints);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RsCheckpoints, rs_checkpoints_free)

/* Restores only into a new one, and fails if that has another key. */
void rs_checkpoints_visit(RsCheckpoints *checkpoints, RsSnapshot *snapshot);

/* Says for each checkpoint whether the stretch before it must be read. For g_free(). */
bool *rs_checkpoints_choose(const RsCheckpoints *checkpoints, RsWindow wanted);

/* Returns `plain_size` bytes for g_free(), or NULL if they are damaged. */
void *rs_checkpoint_unpack(const RsCheckpoint *checkpoint);

/* Adds checkpoints during a read that starts at the last of them. */
typedef struct {
	RsCheckpoints *checkpoints; /* not its own; NULL once it has given up */
	RsKindSet kinds; /* whose times it notes; with none, only the end is worth a checkpoint */
	unsigned int spacing; /* as in RsSeekOptions */
	bool is_sparse;
	size_t room;
	RsCheckpoint last, next;
	uint64_t events, bytes; /* since the last */
	GByteArray *plain;
	struct ZSTD_CCtx_s *packer;
} RsCheckpointer;

void rs_checkpointer_init(RsCheckpointer *taker, RsCheckpoints *checkpoints, RsKindSet kinds,
			  const RsRequest *request, uint64_t input_size);
void rs_checkpointer_clear(RsCheckpointer *taker);

void rs_checkpointer_advance(RsCheckpointer *taker, uint64_t bytes);

/* Takes a batch from the tracker. */
void rs_checkpointer_note(RsCheckpointer *taker, const RsBatch *batch);

bool rs_checkpointer_is_due(const RsCheckpointer *taker, uint64_t step);

/* The snapshot was saved to `plain`. If it has failed or there is no room, this gives up. */
void rs_checkpointer_add(RsCheckpointer *taker, uint64_t step, const RsSnapshot *snapshot);
