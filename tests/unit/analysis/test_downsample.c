// SPDX-License-Identifier: GPL-2.0-or-later
/* Merging must bound a sheet, and yet lose no time and claim nothing false. */
#include "analysis/downsample.h"
#include "support/suite.h"

#define STRIPS 3
#define PER_STRIP 4000
#define BUDGET 600
#define LABELS 4
#define RARE_ZONE 1

typedef struct {
	RsWindow time;
	RsTaskId task;
	RsDetailLevel zone;
} Part;

static void make_parts(GRand *random, Part *parts)
{
	int64_t time = g_rand_int_range(random, -1000000, 1000000);

	for (size_t i = 0; i < PER_STRIP; i++) {
		int64_t length = g_rand_int_range(random, 0, i % 97 ? 5000 : 50000000);

		time += g_rand_int_range(random, 1, 3000);
		parts[i] = (Part){ { time, time + length },
				   (RsTaskId)g_rand_int_range(random, 1, LABELS + 1),
				   i >= 2000 && i < 2030 ? RARE_ZONE : 0 };
		time += length;
	}
}

static void expect_strip_holds(const RsDownsampler *downsampler, const RsTrack *strip,
			       const Part *parts)
{
	const Part *next = parts;

	for (const RsSegment *segment = strip->items; segment < strip->items + strip->count;
	     segment++) {
		int64_t filled = 0, labelled = 0;

		g_assert_cmpint(next + segment->count - parts, <=, PER_STRIP);
		expect_int(segment->start, next->time.from);
		expect_int(segment->end, next[segment->count - 1].time.to);
		for (uint32_t i = 0; i < segment->count; i++, next++) {
			int64_t length = next->time.to - next->time.from;

			filled += length;
			labelled += next->task == segment->label.task ? length : 0;
			expect(segment->count == 1 || length < downsampler->steps[0]);
			expect(segment->count == 1 || next->zone != RARE_ZONE);
		}
		expect_int(segment->filled, filled);
		expect(segment->labelled <= labelled);
	}
	expect_int(next - parts, PER_STRIP);
}

static void check_seed(guint32 seed, bool backwards)
{
	static const uint8_t claims[RS_ZONES] = { 1, 16 };
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	Part *parts = g_new(Part, (size_t)STRIPS * PER_STRIP);
	RsDownsampler downsampler = { .budget = BUDGET, .claims = claims };
	RsTrack *strips[STRIPS];

	set_case("seed %u", seed);
	for (size_t i = 0; i < STRIPS; i++) {
		strips[i] = rs_downsampler_add_strip(&downsampler, false);
		make_parts(random, parts + i * PER_STRIP);
	}
	for (size_t i = 0; i < (size_t)STRIPS * PER_STRIP; i++) {
		size_t place = backwards ? PER_STRIP - 1 - i / STRIPS : i / STRIPS;
		const Part *part = &parts[i % STRIPS * PER_STRIP + place];

		rs_downsampler_add(&downsampler, strips[i % STRIPS], part->zone, part->time,
				   (RsSegmentLabel){ .task = part->task }, (RsCuts){ 0 });
	}
	rs_downsampler_finish(&downsampler);
	expect(strips[0]->count + strips[1]->count + strips[2]->count <= BUDGET);
	for (size_t i = 0; i < STRIPS; i++)
		expect_strip_holds(&downsampler, strips[i], parts + i * PER_STRIP);
	rs_downsampler_clear(&downsampler);
	g_free(parts);
}

static void merged_segments_account_for_their_parts(void)
{
	for (guint32 seed = 1; seed <= 20; seed++)
		check_seed(seed, seed % 2);
}

static void merged_values_keep_their_range_and_the_last(void)
{
	RsDownsampler downsampler = { .budget = 16 };
	RsTrack *strip = rs_downsampler_add_strip(&downsampler, true);
	int64_t first = 0;

	for (int64_t i = 0; i < 1000; i++)
		rs_downsampler_add_value(&downsampler, strip, 0, i * 500, (double)(i % 2 ? -i : i));
	expect(strip->count <= 16);
	for (uint32_t i = 0; i < strip->count; i++) {
		int64_t last = first + strip->items[i].count - 1;

		expect_int(strip->items[i].last, last % 2 ? -last : last);
		expect_int(strip->items[i].high, last - last % 2);
		expect_int(strip->items[i].low, last % 2 ? -last : 1 - last);
		first = last + 1;
	}
	expect_int(first, 1000);
	rs_downsampler_clear(&downsampler);
}

static void more_strips_than_the_budget_all_stay(void)
{
	RsDownsampler downsampler = { .budget = 16 };

	for (int64_t i = 0; i < 100; i++)
		rs_downsampler_add(&downsampler, rs_downsampler_add_strip(&downsampler, false), 0,
				   (RsWindow){ i, i + 1 }, (RsSegmentLabel){ 0 }, (RsCuts){ 0 });
	expect_int(downsampler.count, 100);
	rs_downsampler_clear(&downsampler);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(merged_segments_account_for_their_parts),
		TEST(merged_values_keep_their_range_and_the_last),
		TEST(more_strips_than_the_budget_all_stay),
	};

	return RUN_TESTS(argc, argv, "sheet", tests);
}
