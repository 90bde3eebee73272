// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/suite.h"
#include "symbols/ranges.h"

static const char *name_at(const GArray *map, uint64_t address)
{
	const RsRange *range = rs_ranges_find(map, address);

	return range ? range->name : NULL;
}

static void lines_name_their_ranges(void)
{
	static const char text[] = "2000 10 LazyCompile:~main app.js:1\r\n"
				   "0x1000 0x20\twith prefix\n"
				   "nonsense\n"
				   "3000 10\n"
				   "4000 0 empty\n"
				   "10000000000005000 10 too long\n"
				   "fffffffffffffff0 100 wraps";
	static const struct {
		uint64_t address;
		const char *name;
	} cases[] = {
		{ 0, NULL },
		{ 0xfff, NULL },
		{ 0x1000, "with prefix" },
		{ 0x101f, "with prefix" },
		{ 0x1020, NULL },
		{ 0x2000, "LazyCompile:~main app.js:1" },
		{ 0x3000, NULL },
		{ 0x4000, NULL },
		{ 0x5000, NULL },
		{ UINT64_MAX - 1, "wraps" },
	};
	g_autofree char *copy = g_strdup(text);
	g_autoptr(GArray) map = rs_ranges_of_jit_map(copy);

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		set_case("row %zu", i);
		expect_text(name_at(map, cases[i].address), cases[i].name);
	}
}

static void later_lines_paint_over_earlier_ones(void)
{
	for (guint32 seed = 0; seed < 200; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autoptr(GString) text = g_string_new(NULL);
		char painted[256][2] = { 0 };
		g_autoptr(GArray) map = NULL;

		set_case("seed %u", seed);
		for (guint32 line = 0; line < seed % 26; line++) {
			int start = g_rand_int_range(random, 0, 128),
			    size = g_rand_int_range(random, 0, 128);

			g_string_append_printf(text, "%x %x %c\n", start, size, 'a' + line);
			for (int i = start; i < start + size; i++)
				painted[i][0] = 'a' + line;
		}
		map = rs_ranges_of_jit_map(text->str);
		for (size_t i = 0; i < G_N_ELEMENTS(painted); i++)
			expect_text(name_at(map, i), *painted[i] ? painted[i] : NULL);
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(lines_name_their_ranges),
		TEST(later_lines_paint_over_earlier_ones),
	};

	return RUN_TESTS(argc, argv, "jit_map", tests);
}
