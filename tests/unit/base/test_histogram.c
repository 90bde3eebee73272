// SPDX-License-Identifier: GPL-2.0-or-later
/* Histograms, against a sorted list of the same values. */
#include <stdlib.h>

#include "base/histogram.h"
#include "support/suite.h"

/* On both sides of the change from a list to counters. */
static const size_t counts[] = { 1, 2, 3, 12, 13, 50, 700, 20000 };

static int compare_values(const void *a, const void *b)
{
	int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;

	return (first > second) - (first < second);
}

static void expect_describes(const RsHistogram *histogram, int64_t *values, size_t count)
{
	static const unsigned int thousandths[] = { 1, 500, 900, 990, 999, 1000 };
	int64_t sum = 0;
	int64_t all[G_N_ELEMENTS(thousandths)];

	rs_histogram_percentiles(histogram, thousandths, all, G_N_ELEMENTS(all));
	qsort(values, count, sizeof(*values), compare_values);
	for (size_t i = 0; i < count; i++)
		sum += values[i];
	expect_int(histogram->count, count);
	expect_int(histogram->sum, sum);
	expect_int(histogram->min, values[0]);
	expect_int(histogram->max, values[count - 1]);
	for (size_t i = 0; i < G_N_ELEMENTS(thousandths); i++) {
		int64_t exact = values[(count * thousandths[i] + 999) / 1000 - 1];
		int64_t found = all[i];

		expect(llabs(found - exact) <= exact / 100);
		expect(found >= values[0] && found <= values[count - 1]);
	}
}

static void fill(RsHistogram *histogram, int64_t *values, size_t count, unsigned int seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);

	for (size_t i = 0; i < count; i++) {
		values[i] = (int64_t)g_rand_int(random) << 12 >> g_rand_int_range(random, 0, 45);
		rs_histogram_add(histogram, values[i]);
	}
}

static void percentiles_are_within_one_percent(void)
{
	for (unsigned int seed = 0; seed < 5 * G_N_ELEMENTS(counts); seed++) {
		size_t count = counts[seed % G_N_ELEMENTS(counts)];
		g_autofree int64_t *values = g_new(int64_t, count);
		RsHistogram histogram = { 0 };

		set_case("seed %u", seed);
		fill(&histogram, values, count, seed);
		expect_describes(&histogram, values, count);
		rs_histogram_clear(&histogram);
	}
}

static void check_merge(size_t first_count, size_t second_count)
{
	g_autofree int64_t *values = g_new(int64_t, first_count + second_count);
	RsHistogram first = { 0 }, second = { 0 };

	set_case("%zu and %zu values", first_count, second_count);
	fill(&first, values, first_count, 1);
	fill(&second, values + first_count, second_count, 2);
	rs_histogram_merge(&first, &second);
	expect_describes(&first, values, first_count + second_count);
	rs_histogram_clear(&first);
	rs_histogram_clear(&second);
}

static void merging_gives_what_one_would_hold(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
		check_merge(counts[i], 0);
		check_merge(0, counts[i]);
		for (size_t j = 0; j < G_N_ELEMENTS(counts); j++)
			check_merge(counts[i], counts[j]);
	}
}

static void extreme_values(void)
{
	int64_t values[] = { 0, INT64_MAX };
	RsHistogram histogram = { 0 };

	for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
		rs_histogram_add(&histogram, values[i]);
	expect_describes(&histogram, values, G_N_ELEMENTS(values));
	rs_histogram_clear(&histogram);
}

static void a_moved_list_goes_on(void)
{
	for (unsigned int seed = 0; seed < G_N_ELEMENTS(counts); seed++) {
		size_t count = counts[seed];
		g_autofree int64_t *values = g_new(int64_t, 2 * count);
		g_autofree uint16_t *room = NULL;
		RsHistogram histogram = { 0 };

		set_case("seed %u", seed);
		fill(&histogram, values, count, seed);
		room = g_new(uint16_t, rs_histogram_heap_items(&histogram));
		rs_histogram_move(&histogram, room);
		expect_int(rs_histogram_heap_items(&histogram), 0);
		expect_describes(&histogram, values, count);
		fill(&histogram, values + count, count, seed + 100);
		expect_describes(&histogram, values, 2 * count);
		rs_histogram_clear(&histogram);
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(percentiles_are_within_one_percent),
		TEST(merging_gives_what_one_would_hold),
		TEST(extreme_values),
		TEST(a_moved_list_goes_on),
	};

	return RUN_TESTS(argc, argv, "histogram", tests);
}
