// SPDX-License-Identifier: GPL-2.0-or-later
/* Paged arrays keep their items and leave memory, and the map of tasks that is built on them. */
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/paged.h"
#include "base/task_map.h"
#include "support/suite.h"

#define MANY (8 * RS_MOST_UNPAGED)

typedef struct {
	uint32_t value;
	char padding[60];
} Item;

/* The third figure counts the mapped pages of files. */
static uint64_t mapped_bytes(void)
{
	g_autofree char *text = NULL;
	g_auto(GStrv) figures = NULL;

	g_assert_true(g_file_get_contents("/proc/self/statm", &text, NULL, NULL));
	figures = g_strsplit(text, " ", 0);
	return g_ascii_strtoull(figures[2], NULL, 10) * (uint64_t)getpagesize();
}

/* Returns the most that was mapped meanwhile. */
static uint64_t fill_and_read(void)
{
	uint32_t capacity = 0, wrong = 0;
	Item *items = NULL;
	uint64_t most = 0;

	for (uint32_t i = 0; i < MANY; i++) {
		RS_RESERVE_PAGED(items, capacity, i + 1);
		rs_page_out_at(i);
		wrong += items[i].value != 0;
		items[i].value = 3 * i + 1;
		items[0].value++;
		if (i % 5000 == 0) {
			uint64_t now = mapped_bytes();

			most = MAX(most, now);
		}
	}
	for (uint32_t i = 1; i < MANY; i++)
		wrong += items[i].value != 3 * i + 1;
	expect_int(wrong, 0);
	expect_int(items[0].value, MANY + 1);
	rs_paged_free(items);
	return most;
}

static void items_survive_although_few_are_mapped(void)
{
	uint64_t before = mapped_bytes();

	expect(fill_and_read() < before + MANY * sizeof(Item) / 2);
}

/* The limits refuse the first file, and then only a later growth. */
static void items_survive_a_lack_of_room(void)
{
	static const rlim_t limits[] = { 1 << 20, 3 * RS_MOST_UNPAGED * sizeof(Item) };
	struct rlimit usual;

	g_assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
	getrlimit(RLIMIT_FSIZE, &usual);
	for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
		set_case("limit %zu", i);
		expect_int(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ limits[i], usual.rlim_max }),
			   0);
		fill_and_read();
	}
	setrlimit(RLIMIT_FSIZE, &usual);
}

static void a_new_array_is_zeroed(void)
{
	for (uint32_t count = RS_MOST_UNPAGED; count <= RS_MOST_UNPAGED + 1; count++) {
		uint32_t *items = RS_PAGED_NEW(uint32_t, count), any = 0;

		for (uint32_t i = 0; i < count; i++)
			any |= items[i];
		expect_int(any, 0);
		rs_paged_free(items);
	}
}

static void a_task_map_holds_any_number_of_keys(void)
{
	static const uint32_t tasks[] = { 0, 7, MANY };
	RsTaskMap map;

	rs_task_map_init(&map);
	for (uint32_t key = 0; key < 3 * RS_KEYS_WITH_TASK; key++) {
		for (size_t i = 0; i < G_N_ELEMENTS(tasks); i++) {
			set_case("task %u, key %u", tasks[i], key);
			expect_int(rs_task_map_find(&map, tasks[i], key), 0);
			rs_task_map_add(&map, tasks[i], key, 100 * tasks[i] + key + 1);
			for (uint32_t old = 0; old <= key; old++)
				expect_int(rs_task_map_find(&map, tasks[i], old),
					   100 * tasks[i] + old + 1);
		}
	}
	expect_int(rs_task_map_find(&map, 8, 0), 0);
	rs_task_map_clear(&map);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(items_survive_although_few_are_mapped),
		TEST(items_survive_a_lack_of_room),
		TEST(a_new_array_is_zeroed),
		TEST(a_task_map_holds_any_number_of_keys),
	};

	return RUN_TESTS(argc, argv, "paged", tests);
}
