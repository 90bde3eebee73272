// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the earliest of many times, again after each change of one. Ties go to the lower index.
 *
 * A key holds a time and its index in one word, so that each match is a single minimum. That leaves
 * room only for the times within a day or so of `base`; any others are clamped. If a clamped key
 * wins, all keys are made again around the earliest time, so the answer is always exact.
 */
#pragma once

#include "model/stream.h"

#define RS_INDEX_BITS 16
#define RS_LATEST_OFFSET (UINT64_MAX >> RS_INDEX_BITS)

typedef struct {
	uint64_t *keys; /* node 1 is the root, and the leaves start at `n_leaves` */
	int64_t *times;
	size_t n_leaves;
	int64_t base;
} RsTournament;

/* All times start as RS_AFTER_ALL_TIME. `count` is at most 1 << RS_INDEX_BITS. */
void rs_tournament_init(RsTournament *tournament, size_t count);
void rs_tournament_clear(RsTournament *tournament);

/* Makes all keys again, and returns their new base. */
int64_t rs_tournament_rebase(RsTournament tournament);

RS_HOT_INLINE uint64_t rs_tournament_key(int64_t base, size_t index, int64_t time)
{
	uint64_t offset = (uint64_t)time - (uint64_t)base;

	if (G_UNLIKELY(time < base || offset > RS_LATEST_OFFSET))
		offset = time < base ? 0 : RS_LATEST_OFFSET;
	return offset << RS_INDEX_BITS | index;
}

RS_HOT_INLINE size_t rs_tournament_winner(const RsTournament *tournament)
{
	return (uint16_t)tournament->keys[1];
}

/* Returns the new winner. No branch depends on who wins, so none is mispredicted. */
RS_HOT_INLINE size_t rs_tournament_set(RsTournament *tournament, size_t index, int64_t time)
{
	uint64_t *keys = tournament->keys, key = rs_tournament_key(tournament->base, index, time);
	size_t node = tournament->n_leaves + index;

	tournament->times[index] = time;
	for (; node > 1; node /= 2) {
		keys[node] = key;
		key = MIN(key, keys[node ^ 1]);
	}
	keys[1] = key;
	if (G_LIKELY((key >> RS_INDEX_BITS) - 1 < RS_LATEST_OFFSET - 1))
		return (uint16_t)key;
	tournament->base = rs_tournament_rebase(*tournament);
	return rs_tournament_winner(tournament);
}

/* The winner stays the winner while its time is below this. */
int64_t rs_tournament_lead(const RsTournament *tournament);
