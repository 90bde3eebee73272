// SPDX-License-Identifier: GPL-2.0-or-later
/* Sysprof captures, in both byte orders. */
#include <zlib.h>

#include "support/perf_machine.h"
#include "support/store.h"
#include "support/syscap.h"

#define KALLSYMS "ffffffff81000100 T entry\nffffffff81000200 t read\nffffffff81000300 T _etext\n"
#define SAMPLE_COLUMNS "function module self total"
#define MUTATIONS 300

static Result *analyse_syscap(const Bytes *file, const Query *query)
{
	return analyse_bytes(file->array->data, file->array->len, query);
}

static void put_gzipped(Bytes *file, const char *path, const char *text)
{
	uint8_t packed[512];
	z_stream stream = { .next_in = (Bytef *)text,
			    .avail_in = (uInt)strlen(text),
			    .next_out = packed,
			    .avail_out = sizeof(packed) };

	deflateInit2(&stream, 6, Z_DEFLATED, 31, 8, Z_DEFAULT_STRATEGY);
	g_assert_cmpint(deflate(&stream, Z_FINISH), ==, Z_STREAM_END);
	frame_chunk(file, path, packed, 20, false);
	frame_chunk(file, "/etc/between", "abc", 3, true);
	frame_chunk(file, path, packed + 20, stream.total_out - 20, true);
	deflateEnd(&stream);
}

static void put_symbol(Bytes *file, int pid, uint64_t start, const char *name)
{
	g_auto(Bytes) table = bytes_new(file->big_endian);

	put_number(&table, 8, start);
	put_number(&table, 8, start + 0x100);
	put_number(&table, 4, (uint64_t)pid);
	put_number(&table, 4, 65);
	put_fill(&table, 0, 8 + 32 + 1);
	put_string(&table, name);
	frame_chunk(file, "__symbols__", table.array->data, table.array->len, true);
}

/* What explains a frame comes after it, as far as the format allows. */
static Bytes of_every_type(bool big_endian)
{
	Bytes file = syscap_new(big_endian);

	set_case("big-endian %d", big_endian);

	frame_bare(&file, 1, NOWHERE);
	frame_sample(&file, ON(1, 10, 3000), 11,
		     STACK(IN_KERNEL, KERNEL_READ, KERNEL_ENTRY, IN_USER, JIT_ADDRESS(1), 0x5010));
	frame_map(&file, ON(-1, 10, 500), 0x5000, 0x1000, "/no/such/app", "c0ffee");
	frame_process(&file, ON(-1, 10, 500), "/no/such/app --flag /tmp/x");
	frame_fork(&file, ON(0, 10, 3500), 20);
	frame_sample(&file, ON(0, 20, 4000), 20, STACK(0x5800));
	frame_bare(&file, 6, ON(0, 20, 4500));
	frame_jit_name(&file, JIT_ADDRESS(1), "compiled");
	frame_value(&file, ON(-1, -1, 2000), 7, 0x10203, (uint64_t)-9007199254740993);
	frame_value(&file, ON(-1, -1, 1000), 0, 2, 0x3ff8000000000000);
	frame_counter(&file, 0x10203, false, "Memory", "Used");
	frame_counter(&file, 2, true, "CPU", "Load");
	frame_mark(&file, ON(-1, 10, 1500), 7500, "a group of all 24 bytes!", "paint", "frame 1");
	frame_metadata(&file, "n-cpu", "4");
	frame_log(&file, ON(1, 10, 2500), 1 << 4, "Gtk", "careful");
	put_gzipped(&file, "/proc/kallsyms.gz", KALLSYMS);
	put_symbol(&file, 10, 0x5000, "recorded");
	frame_allocation(&file, ON(0, 10, 5000), 0xa0, 100, STACK(0x5010));
	frame_allocation(&file, ON(0, 10, 5100), 0xb0, 30, STACK(0x5010));
	frame_allocation(&file, ON(0, 10, 5200), 0xa0, 0, STACK(0));
	frame_overlay(&file, ON(-1, 30, 500), "/layer", "/");
	frame_bare(&file, 16, ON(0, 10, 6000));
	frame_bare(&file, 200, NOWHERE);
	frame_mark(&file, ON(1, 10, 7000), 100, "Scheduler", "CPU 1", "worker");
	return file;
}

static void frames_are_counted_by_type(void)
{
	for (int big = 0; big < 2; big++) {
		g_auto(Bytes) file = of_every_type(big);

		for (int filtered = 0; filtered < 2; filtered++) {
			g_autoptr(Result) result =
				analyse_syscap(&file, QUERY("sources event_counts",
							    .times = filtered ? "0," : NULL));

			expect_rows(result, "sources", "format clock cpus start_ns end_ns samples",
				    "syscap mono 4 1000 9000 2");
			expect_rows(result, "event_counts", "name count",
				    "timestamp 1; sample 2; map 1; process 1; fork 1; exit 1; "
				    "jit_map 1; "
				    "counter_definition 2; counter_values 2; mark 2; metadata 1; "
				    "log 1; "
				    "file_chunk 4; allocation 3; overlay 1; trace 1; unknown 1");
			expect_healthy(result);
		}
	}
}

static void marks_counters_logs_and_files(void)
{
	for (int big = 0; big < 2; big++) {
		g_auto(Bytes) file = of_every_type(big);
		g_autoptr(Result) marks = analyse_syscap(&file, QUERY("marks files"));
		g_autoptr(Result) counters = analyse_syscap(&file, QUERY("counters"));
		g_autoptr(Result) logs = analyse_syscap(&file, QUERY("logs"));

		expect_rows(marks, "marks", "start_ns dur_ns cpu tid group name message",
			    "1500 7500 - 10 a group of all 24 bytes! paint frame 1; "
			    "7000 100 1 10 Scheduler CPU 1 worker");
		expect_rows(marks, "files", "path", "/proc/kallsyms.gz; /etc/between; __symbols__");
		expect_rows(marks, "files path=__symbols__", "size complete", "74 1");
		expect_rows(counters, "counters", "time_ns group name integer description",
			    "1000 CPU Load - about; 2000 Memory Used -9007199254740993 about");
		expect_rows(counters, "counters name=Load", "value", "1.5");
		expect_rows(logs, "logs", "time_ns cpu severity domain message",
			    "2500 1 warning Gtk careful");
	}
}

static void stacks_are_named_from_the_capture(void)
{
	for (int big = 0; big < 2; big++) {
		g_auto(Bytes) file = of_every_type(big);
		g_autoptr(Result) result =
			analyse_syscap(&file, QUERY("functions tree missing_binaries"));

		expect_rows(result, "functions", SAMPLE_COLUMNS,
			    "read [kernel] 1 1; entry [kernel] 0 1; compiled [jit] 0 1; "
			    "recorded app 0 1; 0x800 app 1 1");
		expect_int(result_count(result, "tree path=app/0x800"), 1);
		expect_rows(result, "missing_binaries", "path build_id", "/no/such/app c0ffee");
	}
}

static void allocations_weigh_their_bytes(void)
{
	for (int big = 0; big < 2; big++) {
		g_auto(Bytes) file = of_every_type(big);

		for (int unfreed = 0; unfreed < 2; unfreed++) {
			g_autoptr(Result) result = analyse_syscap(
				&file, QUERY("functions",
					     .request.question = {
						     .callgraph.source = RS_STACKS_FROM_ALLOCATIONS,
						     .callgraph.unfreed = unfreed }));

			expect_rows(result, "functions", "function unit total",
				    unfreed ? "recorded bytes 30" : "recorded bytes 130");
		}
	}
}

static void overlays_lead_to_a_containers_binaries(void)
{
	machine_install();
	for (int big = 0; big < 2; big++) {
		g_auto(Bytes) file = syscap_new(big);
		g_autoptr(Result) result = NULL;

		frame_overlay(&file, ON(-1, 10, 1), "/traced/bin", "/app");
		frame_map(&file, ON(-1, 10, 1), APP_START, 0x2000, "/app/app", NULL);
		frame_sample(&file, ON(0, 10, 5), 10, STACK(IN_USER, APP_F + 0x1000));
		result = analyse_on_machine(
			PATHS(scratch_write("c", file.array->data, file.array->len)),
			QUERY("functions"));
		expect_rows(result, "functions", SAMPLE_COLUMNS, "f app 1 1");
	}
}

static void scheduler_marks_are_spans_and_no_more(void)
{
	g_auto(Bytes) file = syscap_new(false);
	g_autoptr(Result) result = NULL;

	frame_mark(&file, ON(-1, 10, 600), 400, "Scheduler", "CPU 1", "second");
	frame_mark(&file, ON(-1, 10, 100), 200, "Scheduler", "CPU 1", "first");
	frame_mark(&file, ON(-1, 20, 150), 50, "Scheduler", "CPU 0", "other");
	frame_mark(&file, ON(-1, 20, 150), 50, "Scheduler", "CPU 0", "other");
	frame_mark(&file, ON(-1, 20, 300), 50, "Scheduler", "CPU x", "no span");
	result = analyse_syscap(&file, QUERY("spans cpus tasks"));
	expect_rows(result, "spans", "cpu start_ns dur_ns tid comm prio end_state partial",
		    "1 100 200 10 first - - 0; 1 600 400 10 second - - 0; 0 150 50 20 other - - 0");
	expect_rows(result, "cpus", "cpu switches busy_ns idle_ns unknown_ns",
		    "0 - 50 0 850; 1 - 600 0 300");
	expect_rows(result, "tasks", "tid run_ns runnable_ns sleep_ns switches preemptions",
		    "10 600 - - - -; 20 50 - - - -");
	expect_rows(result, "health kind=duplicate", "count", "1");
}

/* Sysprof appends what a program logged itself, so the whole time comes round a second time. */
static void frames_come_out_in_time_order(void)
{
	g_auto(Bytes) file = syscap_new(false);
	g_autoptr(Result) result = NULL;
	g_autoptr(GArray) starts = NULL;
	unsigned int misplaced = 0;

	for (int half = 1; half >= 0; half--)
		for (int i = 0; i < 5000; i++)
			frame_mark(&file, ON(0, 1, 2 * (i ^ 7) + half), 0, "g", "n", "");
	result = analyse_syscap(&file, QUERY("marks"));
	starts = result_numbers(result, "marks", "start_ns");
	expect_int(starts->len, 10000);
	for (unsigned int i = 0; i < starts->len; i++)
		misplaced += g_array_index(starts, int64_t, i) != i;
	expect_int(misplaced, 0);
	expect_healthy(result);
}

static void damage_costs_only_its_frame(void)
{
	static const struct {
		size_t offset, size; /* in the second of five samples, of 40 bytes each */
		uint64_t value;
	} cases[] = { { 0, 2, 0 },  { 0, 2, 41 },	 { 0, 2, 60000 }, { 2, 2, 30000 },
		      { 16, 1, 0 }, { 8, 8, INT64_MAX }, { 24, 2, 2 } };

	for (size_t i = 0; i <= G_N_ELEMENTS(cases); i++) {
		g_auto(Bytes) file = syscap_new(i % 2);
		g_autoptr(Result) result = NULL;
		bool is_cut = i == G_N_ELEMENTS(cases);

		set_case("case %zu", i);
		for (int time = 1; time <= 5; time++)
			frame_sample(&file, ON(0, 10, time), 10, STACK(0x1234));
		if (is_cut)
			g_byte_array_set_size(file.array, file.array->len - 1);
		else
			store_number(&file, 256 + 40 + cases[i].offset, cases[i].size,
				     cases[i].value);
		result = analyse_syscap(&file, QUERY("sources"));
		expect_rows(result, "sources", "samples", "4");
		expect_rows(result, "health", "kind", is_cut ? "truncated" : "damaged");
	}
}

static void bad_headers_are_refused(void)
{
	g_auto(Bytes) file = syscap_new(false);
	g_autoptr(Result) empty = analyse_syscap(&file, QUERY("sources"));
	g_autoptr(Result) cut = analyse_bytes(file.array->data, 255, QUERY("sources"));
	g_autoptr(Result) newer = NULL;

	store_number(&file, 4, 1, 2);
	newer = analyse_syscap(&file, QUERY("sources"));
	expect_rows(empty, "sources", "events start_ns", "0 -");
	expect_error(cut, RS_ERROR_INPUT, "cut short");
	expect_error(newer, RS_ERROR_INPUT, "version 2");
}

static void stored_and_cut(void)
{
	for (int big = 0; big < 2; big++) {
		g_auto(Bytes) file = of_every_type(big);
		const char *path = scratch_write("c", file.array->data, file.array->len);
		g_autoptr(Result) result = analyse_files(
			PATHS(store_files(PATHS(path), NULL, "2900ns,3100ns 6900ns,7200ns")),
			QUERY("spans functions"));

		expect_rows(result, "functions", "function", "read; entry; compiled; recorded");
		expect_rows(result, "spans", "start_ns dur_ns", "7000 100");
	}
}

/* Whatever comes of it, it is a result or an error, and the sanitizers see nothing. */
static void mutations_are_survived(void)
{
	static const char *const tables[] = { "marks functions files", "spans cpus tasks",
					      "counters sources", "logs missing_binaries" };

	for (unsigned int seed = 0; seed < MUTATIONS; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_auto(Bytes) file = of_every_type(seed % 2);
		g_autoptr(Result) result = NULL;

		set_case("seed %u", seed);
		for (int i = 0; i < 6; i++)
			file.array->data[g_rand_int_range(random, 256, (int)file.array->len)] =
				(uint8_t)(i % 2 ? g_rand_int(random) : 0xff);
		if (seed % 5 == 0)
			g_byte_array_set_size(file.array,
					      g_rand_int_range(random, 256, (int)file.array->len));
		result = analyse_syscap(&file, QUERY(tables[seed / 2 % 4]));
		expect(result->error ? result->error->code == RS_ERROR_MISSING : true);
		if (seed % 4 == 0)
			store_files(PATHS(scratch_write("c", file.array->data, file.array->len)),
				    NULL, NULL);
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(frames_are_counted_by_type),
		TEST(marks_counters_logs_and_files),
		TEST(stacks_are_named_from_the_capture),
		TEST(allocations_weigh_their_bytes),
		TEST(overlays_lead_to_a_containers_binaries),
		TEST(scheduler_marks_are_spans_and_no_more),
		TEST(frames_come_out_in_time_order),
		TEST(damage_costs_only_its_frame),
		TEST(bad_headers_are_refused),
		TEST(stored_and_cut),
		TEST(mutations_are_survived),
	};

	return RUN_TESTS(argc, argv, "syscap", tests);
}
