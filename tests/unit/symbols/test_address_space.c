// SPDX-License-Identifier: GPL-2.0-or-later
/* Address spaces, against an array with an entry for each address. */
#include "support/suite.h"
#include "symbols/address_space.h"

#define ADDRESSES 64
#define PROCESSES 3
#define STEPS 60

typedef struct {
	RsSpace *space;
	struct {
		void *module;
		uint64_t offset;
	} model[ADDRESSES];
} Process;

static void map_at_random(Process *process, GRand *random, uint64_t base, void *module)
{
	int first = g_rand_int_range(random, 0, ADDRESSES);
	int reach = g_rand_int_range(random, 0, 4) ? 6 : ADDRESSES;
	int last = g_rand_int_range(random, first, MIN(first + reach, ADDRESSES));
	RsMappedRange range = { base + first, base + last, g_rand_int(random), module };

	process->space = rs_space_map(process->space, &range);
	for (int i = first; i <= last; i++) {
		process->model[i].module = module;
		process->model[i].offset = range.offset + (i - first);
	}
}

static void expect_model(const Process *process, uint64_t base)
{
	for (int i = 0; i < ADDRESSES; i++) {
		const RsMappedRange *range = rs_space_find(process->space, base + i);

		expect((range ? range->module : NULL) == process->model[i].module);
		if (range)
			expect_int(range->offset + (base + i - range->start),
				   process->model[i].offset);
	}
	expect(!rs_space_find(process->space, base - 1));
	expect(!rs_space_find(process->space, base + ADDRESSES));
}

static void maps_and_forks_match_the_model(void)
{
	static const uint64_t bases[] = { 0, 0x7f0000000000, UINT64_MAX - ADDRESSES + 1 };
	char modules[STEPS];

	for (int seed = 0; seed < 150; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		Process processes[PROCESSES] = { 0 };
		uint64_t base = bases[seed % G_N_ELEMENTS(bases)];

		for (int step = 0; step < STEPS; step++) {
			Process *process = &processes[g_rand_int_range(random, 0, PROCESSES)];
			RsSpace *old = process->space;

			set_case("seed %d, step %d", seed, step);
			if (g_rand_int_range(random, 0, 5)) {
				map_at_random(process, random, base, &modules[step]);
			} else {
				*process = processes[g_rand_int_range(random, 0, PROCESSES)];
				process->space = rs_space_ref(process->space);
				rs_space_unref(old);
			}
			for (int i = 0; i < PROCESSES; i++)
				expect_model(&processes[i], base);
		}
		for (int i = 0; i < PROCESSES; i++)
			rs_space_unref(processes[i].space);
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = { TEST(maps_and_forks_match_the_model) };

	return RUN_TESTS(argc, argv, "space", tests);
}
