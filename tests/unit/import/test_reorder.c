// SPDX-License-Identifier: GPL-2.0-or-later
/* The reordering of events, against a stable sort. */
#include <string.h>

#include "import/common/reorder.h"
#include "support/suite.h"

#define MOST_HELD (32 << 20) /* of payload */

typedef struct {
	int64_t time;
	int32_t number;
	uint32_t size;
	int64_t promise; /* made after this record, unless it is 0 */
} Record;

typedef struct {
	GArray *records;
	unsigned int n_read;
	RsStreamStats stats;
	RsReorder *reorder;
	size_t held, most_held;
} File;

static Record *record_at(const GArray *records, unsigned int index)
{
	return &g_array_index(records, Record, index);
}

static bool read_more(void *data)
{
	File *file = data;
	const Record *record;
	RsEvent event = { .kind = RS_EVENT_SAMPLE };

	if (file->n_read == file->records->len)
		return false;
	record = record_at(file->records, file->n_read++);
	event.time = record->time;
	event.tid = record->number;
	event.size = record->size;
	if (record->time != RS_BEFORE_ALL_TIME)
		rs_reorder_note_time(file->reorder, record->time);
	memset(rs_reorder_add(file->reorder, &event), record->number, record->size);
	if (record->promise)
		rs_reorder_settle(file->reorder, record->promise);
	file->held += record->size;
	file->most_held = MAX(file->most_held, file->held);
	return true;
}

static bool payload_is_whole(const RsEvent *event)
{
	return (uintptr_t)event->payload % 8 == 0 &&
	       (!event->size || (event->payload[0] == (uint8_t)event->tid &&
				 !memcmp(event->payload, event->payload + 1, event->size - 1)));
}

/* Returns the records as they came out. */
static GArray *reorder_all(File *file, size_t block_size)
{
	GArray *out = g_array_new(FALSE, FALSE, sizeof(Record));
	RsBlock block = { 0 };

	file->stats.first_time = RS_AFTER_ALL_TIME;
	file->stats.last_time = RS_BEFORE_ALL_TIME;
	file->reorder = rs_reorder_new(&file->stats, read_more, file);
	while (!block.is_last) {
		rs_reorder_fill(file->reorder, &block, block_size);
		for (size_t i = 0; i < block.count; i++) {
			const RsEvent *event = &rs_block_events(&block)[i];
			Record record = { event->time, event->tid, event->size, 0 };

			expect(payload_is_whole(event));
			expect(event->time <= block.last_time);
			file->held -= event->size;
			g_array_append_val(out, record);
		}
	}
	rs_block_clear(&block);
	rs_reorder_free(file->reorder);
	return out;
}

static int by_time_then_number(const void *a, const void *b)
{
	const Record *first = a, *second = b;

	if (first->time != second->time)
		return first->time < second->time ? -1 : 1;
	return first->number - second->number;
}

static void expect_sorted(File *file, size_t block_size)
{
	g_autoptr(GArray) got = reorder_all(file, block_size);
	GArray *wanted = file->records;

	g_array_sort(wanted, by_time_then_number);
	expect_int(got->len, wanted->len);
	for (unsigned int i = 0; i < MIN(got->len, wanted->len); i++) {
		expect_int(record_at(got, i)->number, record_at(wanted, i)->number);
		expect_int(record_at(got, i)->time, record_at(wanted, i)->time);
		expect_int(record_at(got, i)->size, record_at(wanted, i)->size);
	}
	expect_int(file->stats.late_records, 0);
	if (wanted->len) {
		expect_int(file->stats.first_time, record_at(wanted, 0)->time);
		expect_int(file->stats.last_time, record_at(wanted, wanted->len - 1)->time);
	}
}

/* Times rise by about one in four records, so many are equal. */
static GArray *make_records(GRand *random, int count, int disorder, int least_size)
{
	GArray *records = g_array_new(FALSE, FALSE, sizeof(Record));

	for (int i = 0; i < count; i++) {
		Record record = { 1 + i / 4 + g_rand_int_range(random, 0, disorder), i,
				  least_size + g_rand_int_range(random, 0, 40), 0 };

		g_array_append_val(records, record);
	}
	return records;
}

/* Each is the strongest that is true. */
static void add_promises(GArray *records, GRand *random, int rarity)
{
	int64_t earliest = 0;

	for (unsigned int i = records->len; i-- > 0;) {
		Record *record = record_at(records, i);

		if (!g_rand_int_range(random, 0, rarity))
			record->promise = earliest;
		earliest = earliest ? MIN(earliest, record->time) : record->time;
	}
}

static void equals_a_stable_sort(void)
{
	for (int seed = 0; seed < 400; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autoptr(GArray) records = make_records(random, seed, 1 << seed % 9, 0);

		set_case("seed %d", seed);
		if (seed % 5)
			add_promises(records, random, 1 << seed % 7);
		expect_sorted(&(File){ .records = records }, (size_t)1 << seed % 16);
	}
}

static void promises_keep_little_in_memory(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(GArray) records = make_records(random, 20000, 10, 60);
	File file = { .records = records };

	add_promises(records, random, 10);
	expect_sorted(&file, 4096);
	expect(file.most_held < 500 * 100);
}

static void memory_is_bounded_without_promises(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	g_autoptr(GArray) records = make_records(random, 8000, 200, 8000);
	File file = { .records = records };

	expect_sorted(&file, 65536);
	expect(file.most_held < MOST_HELD);
}

static void record_too_late_for_the_cap_is_kept_and_counted(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	g_autoptr(GArray) records = make_records(random, 5000, 1, 8000);
	File file = { .records = records };
	g_autoptr(GArray) got = NULL;

	record_at(records, 4990)->time = 2;
	got = reorder_all(&file, 65536);
	expect_int(got->len, 5000);
	expect_int(file.stats.late_records, 1);
}

static void timeless_record_moves_to_the_start(void)
{
	static const Record all[] = { { .time = 700, .number = 1 },
				      { .time = RS_BEFORE_ALL_TIME, .number = 2 },
				      { .time = 500, .number = 3 } };
	g_autoptr(GArray) records =
		g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Record)), all, 3);
	g_autoptr(GArray) got = reorder_all(&(File){ .records = records }, 4096);

	g_assert_cmpuint(got->len, ==, 3);
	expect_int(record_at(got, 0)->number, 2);
	expect_int(record_at(got, 0)->time, 500);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(equals_a_stable_sort),
		TEST(promises_keep_little_in_memory),
		TEST(memory_is_bounded_without_promises),
		TEST(record_too_late_for_the_cap_is_kept_and_counted),
		TEST(timeless_record_moves_to_the_start),
	};

	return RUN_TESTS(argc, argv, "reorder", tests);
}
