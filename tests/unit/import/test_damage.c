// SPDX-License-Identifier: GPL-2.0-or-later
/* Bad input gives a message or what can be read: never a crash, a hang or an invented number. */
#include <string.h>

#include "support/scenario.h"

#define TICKS 200
#define PAGE_SIZE 128
#define ANY_ANSWER QUERY(SCENARIO_TABLES, .request.skip_unanswerable = true)

static const TraceConfig containers[] = {
	{ .container = AS_DAT_V6, .cpus = 2, .layout.page_size = PAGE_SIZE },
	{ .container = AS_DAT_V7, .cpus = 2, .layout.page_size = PAGE_SIZE },
	{ .container = AS_DAT_V7,
	  .compression = "zlib",
	  .cpus = 2,
	  .layout = { PAGE_SIZE, 4, true, false } },
	{ .container = AS_DAT_V7, .compression = "zstd", .cpus = 2, .layout.page_size = PAGE_SIZE },
};

static bool admits_damage(Result *result)
{
	return result_count(result, "health kind=truncated") ||
	       result_count(result, "health kind=damaged");
}

/* Each CPU ticks every 10 ns from a start of its own, so a count implies the last time. */
static Trace *ticking_trace(const TraceConfig *config)
{
	Trace *trace = trace_new(config);

	for (unsigned int cpu = 0; cpu < config->cpus; cpu++)
		for (uint64_t i = 0; i < TICKS; i++)
			emit_tick(trace, cpu, 1000 + cpu + 10 * i);
	return trace;
}

/* Returns how many events were read. */
static int64_t expect_first_ticks(Result *result, unsigned int cpu)
{
	g_autofree char *selector = g_strdup_printf("buffers cpu=%u", cpu);
	int64_t events = result_sum(result, selector, "events");

	if (events) {
		expect_int(result_sum(result, selector, "start_ns"), 1000 + cpu);
		expect_int(result_sum(result, selector, "end_ns"), 1000 + cpu + 10 * (events - 1));
	}
	return events;
}

static void check_cuts(const TraceConfig *config)
{
	g_autoptr(Trace) trace = ticking_trace(config);
	g_auto(Bytes) file = trace_as_dat(trace);
	unsigned int partial_results = 0;
	int64_t most_events = 0;

	for (size_t size = 0; size < file.array->len;
	     size += size < 64 ? 1 : file.array->len / 250) {
		g_autoptr(Result) result = analyse_bytes(file.array->data, size, QUERY("buffers"));
		int64_t events = 0;

		set_case("version %d, %s, cut at %zu of %u", 6 + config->container,
			 trace->config.compression, size, file.array->len);
		if (result->error)
			expect_error(result, RS_ERROR_INPUT, scratch_path("input"));
		else
			events = expect_first_ticks(result, 0) + expect_first_ticks(result, 1);
		if (!result->error && events < 2 * TICKS)
			expect(admits_damage(result));
		/* More of the file never gives less. */
		expect(events >= most_events);
		most_events = MAX(most_events, events);
		partial_results += events && events < 2 * TICKS;
	}
	expect(partial_results > 0);
}

static void cut_files_give_what_they_have(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(containers); i++)
		check_cuts(&containers[i]);
}

static void cut_raw_page_keeps_its_whole_records(void)
{
	g_autoptr(Trace) trace =
		ticking_trace(&(TraceConfig){ .container = AS_DIRECTORY, .cpus = 2 });
	Ring *ring = trace_ring(trace, 1);
	g_autoptr(Result) result = NULL;

	g_byte_array_set_size(ring->pages.array,
			      g_array_index(ring->records, WrittenRecord, 30).offset + 2);
	result = analyse(trace, QUERY("buffers"));
	expect_int(expect_first_ticks(result, 0), TICKS);
	expect_int(expect_first_ticks(result, 1), 30);
	expect_rows(result, "health", "kind cpu", "truncated 1");
}

static void damaged_page_is_a_gap(void)
{
	g_autoptr(Trace) trace = TRACE();
	Ring *ring = trace_ring(trace, 0);
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, IDLE, RUNNABLE, 10);
	emit_waking(trace, 0, 200, 20);
	ring_open_page(ring, 300);
	emit_tick(trace, 0, 300);
	store_number(&ring->pages, ring->page + 8, 8, 5000);
	ring_open_page(ring, 700);
	emit_switch(trace, 0, 700, 10, ASLEEP, 20);
	emit_tick(trace, 0, 750);
	result = analyse(trace, QUERY(SCHED_TABLES));
	expect_rows(result, "health", "kind cpu", "damaged 0");
	expect_rows(result, "cpus", "busy_ns unknown_ns", "150 500");
	expect_rows(result, "totals", "count excluded", "0 1");
}

static void record_shorter_than_its_format(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, IDLE, RUNNABLE, 10);
	trace_record(trace, 0, 200, 10, "tick",
		     VALUES(NUMBER("common_type", trace_format(trace, "sched_switch")->id)));
	emit_switch(trace, 0, 300, 10, ASLEEP, IDLE);
	result = analyse(trace, QUERY("tasks"));
	expect_rows(result, "tasks", "tid", "0; 10");
	expect(admits_damage(result));
}

static void option_sections_in_a_cycle(void)
{
	g_autoptr(Trace) trace = ticking_trace(&containers[1]);
	g_auto(Bytes) file = trace_as_dat(trace);
	/* The first link follows "none" and its empty version; the last precedes the strings. */
	size_t first_link = 24, last_link = file.array->len - 16 - sizeof("section") - 8;
	g_autoptr(Result) result = NULL;

	memcpy(file.array->data + last_link, file.array->data + first_link, 8);
	result = analyse_bytes(file.array->data, file.array->len, QUERY("sources"));
	expect(result->error ||
	       (admits_damage(result) && result_sum(result, "sources", "events") == 2 * TICKS));
}

static void damaged_print_formats_spare_the_fields(void)
{
	g_autofree char *deep = g_strnfill(100000, '(');
	const char *const replacements[] = { "1/0",	 "1%0", "sizeof(int)", "1 << 9999",
					     "({ x; })", "\"",	deep };

	for (size_t i = 0; i < G_N_ELEMENTS(replacements); i++) {
		g_autoptr(Trace) trace = TRACE(.cpus = 2);
		g_autoptr(Result) result = NULL;

		set_case("%.20s", replacements[i]);
		emit_scenario(trace);
		trace_edit_format(trace, "sched_switch", "256 ?", replacements[i]);
		trace_edit_format(trace, "sched_switch", "0x04", replacements[i]);
		result = analyse(trace, QUERY("cpus"));
		expect_rows(result, "cpus", "cpu busy_ns", "0 600; 1 600");
	}
}

static void cut_format_text(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 2, .layout.page_size = PAGE_SIZE);
	GString *text = trace_format(trace, "sched_switch")->text;

	emit_scenario(trace);
	for (; text->len > 3; g_string_truncate(text, text->len - 3)) {
		g_autoptr(Result) result = analyse(trace, QUERY("cpus"));

		set_case("cut at %zu", text->len);
		if (!result->error)
			expect_rows(result, "cpus", "cpu busy_ns", "0 600; 1 600");
	}
}

static void mutate(GByteArray *file, GRand *random)
{
	static const uint8_t extremes[] = { 0, 1, 0x7f, 0x80, 0xff, '9', '[', '\n' };
	/* Most of the structure is at the end, after the formats. */
	int from = g_rand_boolean(random) ? 0 : (int)file->len * 3 / 4;
	size_t at = g_rand_int_range(random, from, (int)file->len - 4);

	if (g_rand_boolean(random))
		file->data[at] ^= 1 << g_rand_int_range(random, 0, 8);
	else
		memset(file->data + at, extremes[g_rand_int(random) % sizeof(extremes)],
		       1 + g_rand_int(random) % 4);
}

static void check_mutations(const TraceConfig *config)
{
	g_autoptr(Trace) trace = trace_new(config);
	g_auto(Bytes) file = { 0 };

	emit_scenario(trace);
	trace_add_instance(trace, "second", "local");
	emit_stack(trace, 0, 1500, (uint64_t[]){ inside(trace, "read") }, 1);
	file = trace_as_dat(trace);
	for (unsigned int seed = 0; seed < 200; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_auto(Bytes) copy = bytes_new(false);
		g_autoptr(Result) result = NULL;

		set_case("version %d, %s, seed %u", 6 + config->container,
			 trace->config.compression, seed);
		put_data(&copy, file.array->data, file.array->len);
		for (unsigned int i = 0; i <= seed % 4; i++)
			mutate(copy.array, random);
		result = analyse_bytes(copy.array->data, copy.array->len, ANY_ANSWER);
		if (result->error)
			expect_contains(result->error->message, scratch_path("input"));
	}
}

static void mutated_files_never_crash(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(containers); i++)
		check_mutations(&containers[i]);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(cut_files_give_what_they_have),
		TEST(cut_raw_page_keeps_its_whole_records),
		TEST(damaged_page_is_a_gap),
		TEST(record_shorter_than_its_format),
		TEST(option_sections_in_a_cycle),
		TEST(damaged_print_formats_spare_the_fields),
		TEST(cut_format_text),
		TEST(mutated_files_never_crash),
	};

	return RUN_TESTS(argc, argv, "damage", tests);
}
