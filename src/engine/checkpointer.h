// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Adds checkpoints during a read that has come to the last of them, and decides when one is due.
 *
 * Each stage of the pipeline saves its own sections as it comes to the cut. The stage ahead begins
 * a checkpoint, and the stage behind ends it. In between, the stage ahead may only count its work,
 * note reaches, and ask whether the next checkpoint is near.
 */
#pragma once

#include "engine/checkpoints.h"

/* The merge's section and the tasks' come first. Without them, no read can use a checkpoint. */
#define RS_ESSENTIAL_SECTIONS 2

typedef struct {
	RsCheckpoints *checkpoints;
	struct RsSavedSection *saved; /* for each of its sections */
	GByteArray *plain;
	GArray *reaches_ahead, *reaches_behind; /* of the stretch that each stage is in */
	RsCheckpoint begun;
	GArray *begun_reaches;
	uint32_t size_before; /* of the file, before that one */
	unsigned int spacing; /* as in RsSeekOptions */
	bool is_sparse;
	uint64_t events, bytes; /* since the last checkpoint */
	uint64_t bytes_left; /* of the input */
	uint64_t cost; /* of the last checkpoint, as a number of events that would dwarf it */
	uint32_t growth; /* of the file, by the last checkpoint */
} RsCheckpointer;

/* `sections` must be those that the checkpoints were made for. Those of the stage ahead are first.
 */
void rs_checkpointer_init(RsCheckpointer *taker, RsCheckpoints *checkpoints, const GArray *sections,
			  unsigned int n_ahead, uint64_t input_size);
void rs_checkpointer_clear(RsCheckpointer *taker);

void rs_checkpointer_advance(RsCheckpointer *taker, uint64_t bytes);

/* Until one is near, none is due. */
bool rs_checkpointer_is_near(const RsCheckpointer *taker);
bool rs_checkpointer_is_due(const RsCheckpointer *taker);

/* These return false if there can be no more checkpoints. */
bool rs_checkpointer_begin(RsCheckpointer *taker, int64_t cut);
bool rs_checkpointer_end(RsCheckpointer *taker);
