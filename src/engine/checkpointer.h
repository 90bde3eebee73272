// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds checkpoints during a read that has come to the last of them, and decides when one is due. */
#pragma once

#include "engine/checkpoints.h"

/* The merge's section and the tasks' come first. Without them, no read can use a checkpoint. */
#define RS_ESSENTIAL_SECTIONS 2

typedef struct {
	RsCheckpoints *checkpoints;
	struct RsSavedSection *saved; /* for each of its sections */
	GByteArray *plain;
	GArray *reaches; /* of the stretch under way */
	unsigned int spacing; /* as in RsSeekOptions */
	bool is_sparse;
	uint64_t events, bytes; /* since the last checkpoint */
	uint64_t bytes_left; /* of the input */
	uint64_t cost; /* of the last checkpoint, as a number of events that would dwarf it */
	uint32_t growth; /* of the file, by the last checkpoint */
} RsCheckpointer;

/* `sections` must be those that the checkpoints were made for. */
void rs_checkpointer_init(RsCheckpointer *taker, RsCheckpoints *checkpoints, const GArray *sections,
			  uint64_t input_size);
void rs_checkpointer_clear(RsCheckpointer *taker);

void rs_checkpointer_advance(RsCheckpointer *taker, uint64_t bytes);

bool rs_checkpointer_is_due(const RsCheckpointer *taker);

/* Returns false if there can be no more checkpoints. */
bool rs_checkpointer_add(RsCheckpointer *taker, int64_t cut);
