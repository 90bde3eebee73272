// SPDX-License-Identifier: GPL-2.0-or-later
/* The small containers behind `why`, against plain arrays. */
#include "base/heap.h"
#include "base/spill.h"
#include "model/interval_set.h"
#include "state/open_intervals.h"
#include "support/suite.h"

static void a_heap_gives_the_least_first(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	RsHeapItem items[1000];
	RsHeap heap = { 0 };
	int64_t sum = 0, last = INT64_MIN;

	for (size_t i = 0; i < G_N_ELEMENTS(items); i++) {
		sum += items[i].key = g_rand_int_range(random, -300, 300);
		rs_heap_add(&heap, &items[i]);
	}
	while (heap.count) {
		const RsHeapItem *item = rs_heap_take(&heap);

		expect(item->key >= last);
		sum -= last = item->key;
	}
	expect_int(sum, 0);
	rs_heap_clear(&heap);
}

static void openings_survive_each_others_removal(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	RsOpenIntervals openings = { 0 };
	int64_t kept[600] = { 0 };

	for (int64_t step = 1; step < 50000; step++) {
		uint64_t id = g_rand_int_range(random, 0, G_N_ELEMENTS(kept));
		RsOpenInterval *found = rs_open_intervals_find(&openings, id);

		expect_int(found ? found->start : 0, kept[id]);
		if (found)
			rs_open_intervals_remove(&openings, found);
		else
			rs_open_intervals_add(&openings, id)->start = step;
		kept[id] = found ? 0 : step;
	}
	rs_open_intervals_clear(&openings);
}

static void windows_stay_few_and_lose_none(void)
{
	RsWindows windows = { 0 };
	int64_t missed = 0;

	for (int64_t i = 0; i < 200000; i++)
		rs_windows_add(&windows, i * i, i * i + 1);
	expect(windows.count < 70000);
	for (int64_t i = 0; i < 200000; i++)
		missed += !rs_windows_touch(&windows, i * i, i * i);
	expect_int(missed, 0);
	expect(!rs_windows_touch(&windows, INT64_C(1) << 40, INT64_C(1) << 41));
	rs_windows_clear(&windows);
}

static void a_spill_reads_back_twice(void)
{
	const int64_t count = 700000;
	RsSpill spill;

	rs_spill_init(&spill, sizeof(int64_t));
	for (int64_t i = 0; i < count; i++)
		*(int64_t *)rs_spill_add(&spill) = i;
	expect(spill.n_chunks > 1);
	for (int round = 0; round < 2; round++) {
		g_auto(RsSpillCursor) cursor = { 0 };
		int64_t next = count, wrong = 0;

		rs_spill_open(&cursor, &spill);
		for (const int64_t *item; (item = rs_spill_previous(&cursor));)
			wrong += *item != --next;
		expect_int(wrong, 0);
		expect_int(next, 0);
	}
	expect(rs_spill_is_whole(&spill, NULL));
	rs_spill_clear(&spill);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(a_heap_gives_the_least_first),
		TEST(openings_survive_each_others_removal),
		TEST(windows_stay_few_and_lose_none),
		TEST(a_spill_reads_back_twice),
	};

	return RUN_TESTS(argc, argv, "containers", tests);
}
