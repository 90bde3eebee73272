// SPDX-License-Identifier: GPL-2.0-or-later
/* Whatever order the keys 0 to COUNT - 1 come in, they must come back counting down. */
#include "base/sorted_spill.h"
#include "support/suite.h"

#define COUNT 100000 /* enough for a temporary file */

typedef struct {
	int64_t negated, key, padding[6];
} Item;

static void expect_sorted(const int64_t *keys)
{
	g_autoptr(RsSortedSpill) spill = rs_sorted_spill_new(sizeof(Item), offsetof(Item, key));

	for (int i = 0; i < COUNT; i++)
		rs_sorted_spill_add(spill, &(Item){ .negated = -keys[i], .key = keys[i] });
	for (int key = COUNT; key-- > 0;) {
		const Item *item = rs_sorted_spill_take(spill);

		g_assert_cmpint(item->key, ==, key);
		g_assert_cmpint(item->negated, ==, -key);
	}
	g_assert_null(rs_sorted_spill_take(spill));
	g_assert_true(rs_sorted_spill_is_whole(spill, NULL));
}

static void any_depth_of_disorder_is_sorted(void)
{
	static const int reaches[] = { 1, 10, 20000, COUNT };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autofree int64_t *keys = g_new(int64_t, COUNT);

	for (size_t round = 0; round < G_N_ELEMENTS(reaches); round++) {
		for (int i = 0; i < COUNT; i++) {
			int other = g_rand_int_range(random, MAX(i + 1 - reaches[round], 0), i + 1);

			keys[i] = other < i ? keys[other] : i;
			keys[other] = i;
		}
		expect_sorted(keys);
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(any_depth_of_disorder_is_sorted),
	};

	return RUN_TESTS(argc, argv, "sorted_spill", tests);
}
