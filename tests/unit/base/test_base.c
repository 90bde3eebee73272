// SPDX-License-Identifier: GPL-2.0-or-later
/* Arithmetic, the bounded reader and the hash table. */
#include "base/map.h"
#include "base/reader.h"
#include "support/suite.h"

static const uint8_t bytes[] = { 1, 2, 3, 4, 5, 6, 7, 8, 'h', 'i', 0, 'x' };

static void loads_in_both_byte_orders(void)
{
	static const struct {
		unsigned int size;
		uint64_t little, big;
	} cases[] = { { 1, 2, 2 },
		      { 2, 0x0302, 0x0203 },
		      { 4, 0x05040302, 0x02030405 },
		      { 8, 0x6808070605040302, 0x0203040506070868 } };

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		expect_int(rs_load(bytes + 1, cases[i].size, RS_HOST_IS_BIG), cases[i].little);
		expect_int(rs_load(bytes + 1, cases[i].size, !RS_HOST_IS_BIG), cases[i].big);
	}
}

static void products_have_128_bits(void)
{
	/* (2^64 - 1)^2 is 2^128 - 2^65 + 1. */
	expect_int(rs_multiply_shift(UINT64_MAX, UINT64_MAX, 0), 1);
	expect_int(rs_multiply_shift(UINT64_MAX, UINT64_MAX, 64), UINT64_MAX - 1);
	expect_int(rs_multiply_shift(UINT64_MAX, UINT64_MAX, 127), 1);
	expect_int(rs_multiply_shift(UINT64_C(5) << 60, UINT64_C(3) << 40, 42), UINT64_C(15) << 58);
}

static void sums_saturate(void)
{
	int64_t sum = INT64_MAX - 3;

	rs_accumulate(&sum, 2);
	expect_int(sum, INT64_MAX - 1);
	rs_accumulate(&sum, 2);
	expect_int(sum, INT64_MAX);
}

static void arrays_grow_with_zeros(void)
{
	g_autofree int *items = NULL;
	uint32_t capacity = 0;

	RS_RESERVE(items, capacity, 1);
	items[0] = 7;
	RS_RESERVE(items, capacity, 5000);
	expect(capacity >= 5000 && items[0] == 7 && items[4999] == 0);
}

static void check_reader(RsReader reader)
{
	RsReader slice = rs_reader_slice(&reader, 8);
	char text[8];

	expect_int(rs_reader_number(&slice, 4), 0x01020304);
	expect(!slice.overran);
	expect_int(rs_reader_number(&slice, 8), 0);
	expect(slice.overran && !reader.overran);
	/* An overrun sticks, although this would fit. */
	expect_int(rs_reader_number(&slice, 1), 0);

	rs_reader_string(&reader, text, sizeof(text));
	expect_text(text, "hi");
	expect_int(rs_reader_left(&reader), 1);
	rs_reader_string(&reader, text, sizeof(text));
	expect_text(text, "");
	expect(reader.overran);
}

static void reader_keeps_within_memory(void)
{
	check_reader(rs_reader_of_memory(bytes, sizeof(bytes), !RS_HOST_IS_BIG));
}

static void reader_keeps_within_a_file(void)
{
	g_autoptr(RsFile) file = rs_file_open(scratch_write("file", bytes, sizeof(bytes)), NULL);

	check_reader(rs_reader_of_file(file, 0, !RS_HOST_IS_BIG));
}

static void reader_refuses_huge_sizes(void)
{
	RsReader sliced = rs_reader_of_memory(bytes, sizeof(bytes), false), limited = sliced;

	rs_reader_number(&sliced, 2);
	rs_reader_slice(&sliced, UINT64_MAX);
	expect(sliced.overran);
	g_free(rs_reader_text(&limited, 8, 7));
	expect(limited.overran);
}

static void map_finds_what_was_added(void)
{
	const uint32_t count = 5000;
	RsMap map;

	/* The keys start at 0, and differ only in their high bits. */
	rs_map_init(&map);
	for (uint64_t i = 0; i < count; i++)
		rs_map_add(&map, i << 40, i + 1);
	for (uint64_t i = 0; i < count; i++) {
		expect_int(rs_map_find(&map, i << 40), i + 1);
		expect_int(rs_map_find(&map, i << 40 | 1), 0);
	}
	rs_map_clear(&map);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(loads_in_both_byte_orders),
		TEST(products_have_128_bits),
		TEST(sums_saturate),
		TEST(arrays_grow_with_zeros),
		TEST(reader_keeps_within_memory),
		TEST(reader_keeps_within_a_file),
		TEST(reader_refuses_huge_sizes),
		TEST(map_finds_what_was_added),
	};

	return RUN_TESTS(argc, argv, "base", tests);
}
