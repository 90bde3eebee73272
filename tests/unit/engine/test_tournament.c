// SPDX-License-Identifier: GPL-2.0-or-later
/* The merge's tournament, beside a plain search for the earliest time. */
#include "engine/tournament.h"
#include "support/suite.h"

#define MOST_STREAMS 70

/* Mostly small steps and ties; sometimes a jump to either side of what a key can hold. */
static int64_t next_time(GRand *random, int64_t time)
{
	static const int64_t edges[] = { RS_BEFORE_ALL_TIME, 1 - RS_MAX_TIME, 0, RS_MAX_TIME - 1,
					 RS_AFTER_ALL_TIME };
	int64_t step = g_rand_int_range(random, -1, 3), next;

	if (!g_rand_int_range(random, 0, 200))
		return edges[g_rand_int_range(random, 0, G_N_ELEMENTS(edges))];
	if (!g_rand_int_range(random, 0, 10))
		step += g_rand_int_range(random, -2, 5) * (int64_t)(RS_LATEST_OFFSET / 2);
	return __builtin_add_overflow(time, step, &next) ? 0 : next;
}

static void the_earliest_wins_and_ties_go_to_the_first(void)
{
	for (unsigned int count = 1; count <= MOST_STREAMS; count++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(count);
		int64_t times[MOST_STREAMS];
		RsTournament tournament;
		size_t winner = 0;

		set_case("%u streams", count);
		rs_tournament_init(&tournament, count);
		for (size_t i = 0; i < count; i++)
			times[i] = RS_AFTER_ALL_TIME;
		for (unsigned int turn = 0; turn < 2000; turn++) {
			size_t changed = turn < count ? turn : winner;

			times[changed] = next_time(random, turn < count ? 0 : times[changed]);
			winner = 0;
			for (size_t i = 0; i < count; i++)
				winner = times[i] < times[winner] ? i : winner;
			expect_int(rs_tournament_set(&tournament, changed, times[changed]), winner);
			for (size_t i = 0; i < count; i++)
				expect(i == winner || rs_tournament_lead(&tournament) <= times[i]);
		}
		rs_tournament_clear(&tournament);
	}
}

static void the_lead_ends_at_the_runner_up(void)
{
	RsTournament tournament;

	rs_tournament_init(&tournament, RS_MAX_STREAMS);
	rs_tournament_set(&tournament, 7, 300);
	rs_tournament_set(&tournament, 40000, 200);
	expect_int(rs_tournament_set(&tournament, RS_MAX_STREAMS - 1, 100), RS_MAX_STREAMS - 1);
	expect_int(rs_tournament_lead(&tournament), 200);
	rs_tournament_clear(&tournament);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(the_earliest_wins_and_ties_go_to_the_first),
		TEST(the_lead_ends_at_the_runner_up),
	};

	return RUN_TESTS(argc, argv, "tournament", tests);
}
