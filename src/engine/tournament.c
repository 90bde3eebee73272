// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/tournament.h"

/* Times can step back, so the base lies this far before the earliest. */
#define ROOM_BEHIND ((int64_t)(RS_LATEST_OFFSET / 2))

void rs_tournament_init(RsTournament *tournament, size_t count)
{
	size_t n_leaves = 1;

	g_assert(count <= 1 << RS_INDEX_BITS);
	while (n_leaves < count)
		n_leaves *= 2;
	*tournament = (RsTournament){ g_new0(uint64_t, 2 * n_leaves), g_new(int64_t, n_leaves),
				      n_leaves, 0 };
	for (size_t i = 0; i < n_leaves; i++)
		tournament->times[i] = RS_AFTER_ALL_TIME;
	tournament->base = rs_tournament_rebase(*tournament);
}

void rs_tournament_clear(RsTournament *tournament)
{
	g_free(tournament->keys);
	g_free(tournament->times);
}

int64_t rs_tournament_rebase(RsTournament tournament)
{
	uint64_t *keys = tournament.keys;
	size_t n_leaves = tournament.n_leaves;
	int64_t earliest = RS_AFTER_ALL_TIME, base;

	for (size_t i = 0; i < n_leaves; i++)
		earliest = MIN(earliest, tournament.times[i]);
	/* The earliest time is never below the base, so its key is exact even if it is 0. */
	base = MAX(earliest, RS_BEFORE_ALL_TIME + ROOM_BEHIND) - ROOM_BEHIND;
	for (size_t i = 0; i < n_leaves; i++)
		keys[n_leaves + i] = rs_tournament_key(base, i, tournament.times[i]);
	for (size_t node = n_leaves - 1; node; node--)
		keys[node] = MIN(keys[2 * node], keys[2 * node + 1]);
	return base;
}

int64_t rs_tournament_lead(const RsTournament *tournament)
{
	uint64_t key = UINT64_MAX;
	int64_t time;

	for (size_t node = tournament->n_leaves + rs_tournament_winner(tournament); node > 1;
	     node /= 2)
		key = MIN(key, tournament->keys[node ^ 1]);
	/* A clamped key understates its time, which only makes the lead shorter. */
	if (__builtin_add_overflow(tournament->base, (int64_t)(key >> RS_INDEX_BITS), &time))
		return RS_AFTER_ALL_TIME;
	return time;
}
