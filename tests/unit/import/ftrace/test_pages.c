// SPDX-License-Identifier: GPL-2.0-or-later
/* The two page decoders: against what was written, against each other, and on kbuffer's traps. */
#include <kbuffer.h>
#include <string.h>

#include "import/ftrace/page.h"
#include "support/analyse.h"

#define PAGE_SIZE 512
#define LOST 0x80000000U
#define LOST_COUNTED 0x40000000U

static RsPageLayout reader_layout(const Layout *layout)
{
	return (RsPageLayout){ layout->page_size, layout->long_size, layout->big_endian,
			       layout->old_format };
}

/* The copy has the exact size, so that the sanitizer sees any step off the page. */
static const char *decode(const Ring *ring, size_t offset, bool with_kbuffer, RsPage *page)
{
	RsPageLayout layout = reader_layout(&ring->layout);
	g_autofree uint8_t *bytes = g_memdup2(ring->pages.array->data + offset, layout.size);
	const char *problem = rs_page_walk(&layout, bytes, layout.size, page);

	if (!problem && with_kbuffer) {
		struct kbuffer *kbuffer = rs_kbuffer_new(&layout);

		/* Otherwise a kbuffer that did nothing would pass on the walk's records. */
		if (!page->beyond_kbuffer)
			memset(page->records, 0, page->count * sizeof(*page->records));
		rs_page_read_with_kbuffer(kbuffer, bytes, page);
		kbuffer_free(kbuffer);
	}
	return problem;
}

static void expect_written_records(const Ring *ring)
{
	RsPageRecord records[PAGE_SIZE / 8];
	RsPage page = { .records = records };

	for (int with_kbuffer = 0; with_kbuffer < 2; with_kbuffer++) {
		size_t count = 0;

		for (size_t offset = 0; offset < ring->pages.array->len; offset += PAGE_SIZE) {
			expect_text(decode(ring, offset, with_kbuffer, &page), NULL);
			for (size_t i = 0; i < page.count && count + i < ring->records->len; i++) {
				const WrittenRecord *written =
					&g_array_index(ring->records, WrittenRecord, count + i);

				expect_int(records[i].time, written->time);
				expect_int(offset + records[i].offset, written->offset);
				expect_int(records[i].size, written->size);
			}
			count += page.count;
		}
		expect_int(count, ring->records->len);
	}
}

static void write_record(Ring *ring, uint64_t time, size_t size)
{
	uint8_t payload[PAGE_SIZE];

	memset(payload, 0xfd, size);
	ring_record(ring, time, payload, size);
}

static void write_something(Ring *ring, GRand *random)
{
	uint64_t time =
		ring->time + ((uint64_t)g_rand_int(random) << 4 >> g_rand_int_range(random, 0, 37));
	int choice = g_rand_int_range(random, ring->layout.old_format ? 3 : 0, 24);

	if (choice == 0)
		ring_discard(ring, 4 * g_rand_int_range(random, 0, 20));
	else if (choice == 1)
		ring_absolute_time(ring, time);
	else if (choice == 2)
		ring_lose(ring, g_rand_boolean(random) ? UNCOUNTED : 42);
	else if (choice == 3)
		ring_pad_page(ring);
	else
		write_record(ring, time, g_rand_int_range(random, 4, choice < 7 ? 300 : 40));
}

static void generated_pages_decode_as_written(void)
{
	for (unsigned int seed = 0; seed < 64; seed++) {
		Layout layout = { PAGE_SIZE, seed & 1 ? 4 : 8, seed & 2, seed & 4 };
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autoptr(Ring) ring = ring_new(&layout);

		set_case("seed %u", seed);
		for (int i = 0; i < 1000; i++)
			write_something(ring, random);
		expect_written_records(ring);
	}
}

static void absolute_time_keeps_and_carries_its_top_bits(void)
{
	g_autoptr(Ring) ring = ring_new(&(Layout){ .page_size = PAGE_SIZE, .long_size = 8 });
	uint64_t boundary = UINT64_C(3) << 59;

	write_record(ring, boundary - 100, 8);
	ring_absolute_time(ring, boundary - 50);
	write_record(ring, boundary - 40, 8);
	ring_absolute_time(ring, boundary + 5);
	write_record(ring, boundary + 10, 8);
	expect_written_records(ring);
}

static void impossible_lengths_are_refused(void)
{
	static const struct {
		const char *name;
		uint32_t commit, header, word;
	} cases[] = {
		{ "commit past the page", PAGE_SIZE - 15, 2, 0 },
		{ "loss flags with a huge commit", LOST | LOST_COUNTED | 0x7ffffff, 2, 0 },
		{ "long record that leads back to itself", 64, 0, 0xfffffffc },
		{ "discarded event that leads back to itself", 64, 1 << 5 | 29, 0xfffffffc },
		{ "long record of length 0", 64, 0, 0 },
		{ "long record shorter than its length word", 8, 0, 1 },
		{ "long record past the page", 64, 0, 1000000 },
		{ "short record past the commit", 16, 28, 0 },
		{ "half a time extend", 4, 30, 0 },
	};
	RsPageRecord records[PAGE_SIZE / 8];

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Ring) ring =
			ring_new(&(Layout){ .page_size = PAGE_SIZE, .long_size = 8 });
		RsPage page = { .records = records };

		set_case("%s", cases[i].name);
		ring_open_page(ring, 100);
		store_number(&ring->pages, 8, 8, cases[i].commit);
		store_number(&ring->pages, 16, 4, cases[i].header);
		store_number(&ring->pages, 20, 4, cases[i].word);
		expect(decode(ring, 0, true, &page) != NULL);
		expect_int(page.count, 0);
	}
}

static void lost_count_has_no_room_on_a_full_page(void)
{
	g_autoptr(Ring) ring = ring_new(&(Layout){ .page_size = PAGE_SIZE, .long_size = 8 });
	RsPageRecord records[PAGE_SIZE / 8];
	RsPage page = { .records = records };

	write_record(ring, 100, PAGE_SIZE - 24);
	store_number(&ring->pages, 8, 8, LOST | LOST_COUNTED | (PAGE_SIZE - 16));
	decode(ring, 0, true, &page);
	expect(page.lost_before);
	expect_int(page.lost_count, 0);
}

static void loss_shows_on_a_page_that_begins_with_a_time_extend(void)
{
	for (unsigned int bits = 0; bits < 8; bits++) {
		g_autoptr(Trace) trace =
			TRACE(.layout = { .long_size = bits & 1 ? 4 : 8, .big_endian = bits & 2 });
		g_autoptr(Result) result = NULL;

		set_case("variant %u", bits);
		emit_tick(trace, 0, 100);
		ring_lose(trace_ring(trace, 0), bits & 4 ? UNCOUNTED : 17);
		ring_open_page(trace_ring(trace, 0), 200);
		emit_tick(trace, 0, 1 * SECONDS);
		result = analyse(trace, QUERY("sources", .request.decoder = RS_DECODER_KBUFFER));
		expect_rows(result, "health", "kind cpu count",
			    bits & 4 ? "lost_events 0 -" : "lost_events 0 17");
		expect_rows(result, "sources", "events end_ns", "2 1000000000");
	}
}

static void expect_decoders_agree(const char *path)
{
	g_autoptr(RsCapture) capture = import_file(path);
	Query query = { .tables = INFO_TABLES " " SCHED_TABLES " " CALL_TABLES,
			.request = { .skip_unanswerable = true, .decoder = RS_DECODER_WALK } };
	g_autoptr(Result) walk = analyse_capture(capture, &query);
	g_autoptr(Result) kbuffer = NULL;
	g_autofree char *from_walk = result_dump(walk);
	g_autofree char *from_kbuffer = NULL;

	query.request.decoder = RS_DECODER_KBUFFER;
	kbuffer = analyse_capture(capture, &query);
	from_kbuffer = result_dump(kbuffer);
	expect(result_sum(walk, "sources", "events") > 0);
	expect(g_str_equal(from_walk, from_kbuffer));
}

static void decoders_agree_on_the_samples(void)
{
	g_autoptr(GDir) samples = g_dir_open("samples", 0, NULL);
	unsigned int count = 0;
	const char *name;

	while (samples && (name = g_dir_read_name(samples))) {
		g_autofree char *path = g_build_filename("samples", name, NULL);

		if (!g_str_has_suffix(name, ".dat") && !g_str_equal(name, "raw"))
			continue;
		set_case("%s", path);
		expect_decoders_agree(path);
		count++;
	}
	expect(count > 0);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(generated_pages_decode_as_written),
		TEST(absolute_time_keeps_and_carries_its_top_bits),
		TEST(impossible_lengths_are_refused),
		TEST(lost_count_has_no_room_on_a_full_page),
		TEST(loss_shows_on_a_page_that_begins_with_a_time_extend),
		TEST(decoders_agree_on_the_samples),
	};

	return RUN_TESTS(argc, argv, "pages", tests);
}
