// SPDX-License-Identifier: GPL-2.0-or-later
/* One recording in each of perf's forms, and files that are not whole. */
#include <string.h>

#include "support/perf_machine.h"
#include "support/scenario.h"

#define EVERY_FIELD \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ADDR | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_READ | \
	 PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | \
	 PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC)
#define ALL_TABLES SCENARIO_TABLES " missing_binaries"
#define FORMS (3 * 2 * 3 * 3)

static PerfConfig form(unsigned int number)
{
	static const unsigned int compressions[] = { 0, RECORD_COMPRESSED, RECORD_COMPRESSED2 };
	PerfConfig config = { .form = number % 3,
			      .big_endian = number / 3 % 2,
			      .compression = compressions[number / 6 % 3] };

	if (number / 18 == 1) {
		config.attr_size = 200;
		config.more_fields = EVERY_FIELD;
	} else if (number / 18 == 2) {
		config.attr_size = PERF_ATTR_SIZE_VER3;
		config.has_short_longs = true;
		config.more_fields = PERF_SAMPLE_IDENTIFIER;
		config.fewer_fields = PERF_SAMPLE_ID;
	}
	set_case("form %d, big-endian %d, compression %u, attrs of %zu", config.form,
		 config.big_endian, config.compression, config.attr_size);
	return config;
}

static Recording *record_profile(PerfConfig config)
{
	Recording *perf = recording_new(&config);

	perf_add_event(perf, (SampledEvent){ .name = "cycles" });
	/* With IDENTIFIER, the events need not agree on where anything else is. */
	perf_add_event(perf,
		       (SampledEvent){ .name = "instructions",
				       .config = PERF_COUNT_HW_INSTRUCTIONS,
				       .fields = config.more_fields ?
							 PERF_SAMPLE_ADDR | PERF_SAMPLE_STREAM_ID :
							 0 });
	perf_list_build_id(perf, "/traced/lib/gone.so", &lib_id);
	start_process(perf, 10, "app");
	perf_sample(perf, AT(1000, 10), 1, USER(APP_F, APP_MAIN));
	perf_sample(perf, AT(1400, 11), 20, KERNEL(KERNEL_READ, PERF_CONTEXT_USER, APP_MAIN));
	perf_sample(perf, AT(1500, 10, .event = 1), 7, USER(APP_G));
	perf_round(perf);
	perf_fork(perf, AT(1100, 10, 1), 11, 11);
	perf_comm(perf, AT(1200, 11, 1, .event = 1), "child", false);
	map_code(perf, AT(1300, 11, 1), LIB_START, "/traced/lib/gone.so", NULL);
	perf_sample(perf, AT(1600, 10, 1), 300, USER(LIB_CRC, APP_MAIN));
	perf_round(perf);
	perf_sample(perf, AT(1700, 11, 1), 4000, USER(LIB_CRC));
	return perf;
}

static void samples_in_every_form(void)
{
	machine_install();
	for (unsigned int i = 0; i < FORMS; i++) {
		g_autoptr(Recording) perf = record_profile(form(i));
		g_autoptr(Result) result =
			analyse_perf(perf, QUERY("tree sources event_counts missing_binaries"));

		expect_rows(result, "sources", "format clock cpus samples start_ns end_ns",
			    "perf.data perf 2 5 1000 1700");
		expect_rows(result, "event_counts name=cycles", "count", "4");
		expect_rows(result, "event_counts name=instructions", "count", "1");
		expect_rows(result, "tree depth=0", "event total", "cycles 4321");
		expect_rows(result, "tree pruned=0 depth=1", "path total", "app 301; child 4020");
		expect_rows(result, "tree depth=3", "path total",
			    "app/main/f 1; app/main/crc 300; child/main/[kernel] 20");
		expect_rows(result, "missing_binaries", "path build_id samples",
			    "/traced/lib/gone.so b1b20000000000bf 1");
		expect_rows(result, "health", "kind", "unresolved; filter");
	}
}

static void tracepoints_in_every_form(void)
{
	for (unsigned int i = 0; i < FORMS; i++) {
		PerfConfig config = form(i);
		g_autoptr(Trace) trace = TRACE(.cpus = 2, .layout.big_endian = config.big_endian,
					       .layout.long_size = config.has_short_longs ? 4 : 8);
		g_autoptr(Recording) perf = recording_new(&config);
		g_autoptr(Result) ours = NULL, theirs = NULL;
		static const char *const compared[][2] = {
			{ "spans", "cpu start_ns dur_ns tid comm prio end_state partial" },
			{ "cpus", "cpu switches busy_ns idle_ns unknown_ns" },
			{ "tasks", "tid comm run_ns runnable_ns sleep_ns blocked_ns switches "
				   "preemptions migrations" },
			{ "latency", "kind tid comm prio count excluded min_ns max_ns max_at_ns" },
		};

		emit_scenario(trace);
		perf_take_trace(perf, trace, 0, UINT64_MAX);
		ours = analyse_files(PATHS(perf_save(perf, "perf.data")), QUERY(SCHED_TABLES));
		theirs = analyse(trace, QUERY(SCENARIO_TABLES));
		expect_scenario(theirs);
		expect_healthy(ours);
		for (size_t j = 0; j < G_N_ELEMENTS(compared); j++)
			expect_rows(ours, compared[j][0], compared[j][1],
				    result_rows(theirs, compared[j][0], compared[j][1]));
	}
}

static void unknown_records_are_stepped_over(void)
{
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;
	Bytes *out = perf->lanes;
	size_t start;

	machine_install();
	start_process(perf, 10, "app");
	perf_numbers(perf, AT(900, 10), 60, CHAIN(1, 2), 2);
	perf_numbers(perf, AT(900, 10), 200, CHAIN(1, 2), 2);
	start = perf_begin_record(out, RECORD_AUXTRACE, 0);
	put_number(out, 8, 24);
	put_fill(out, 0, 32);
	perf_end_record(out, start);
	put_fill(out, 0xff, 24);
	perf_sample(perf, AT(1000, 10), 5, USER(APP_F));
	result = analyse_perf(perf, QUERY("functions"));
	expect_rows(result, "functions", "function self", "f 5");
	expect_rows(result, "health", "kind", "unknown_events");
}

static void jobs_change_nothing(void)
{
	static const uint64_t places[] = { APP_F, APP_G, LIB_PACK, LIB_CRC };
	g_autoptr(Trace) trace = TRACE(.cpus = 2, .clock = "perf");
	g_autoptr(Recording) perf = RECORDING(.form = PERF_AS_DIRECTORY);
	g_autofree char *first = NULL;
	const char *const *paths;

	machine_install();
	start_process(perf, 10, "task10");
	for (unsigned int i = 0; i < 20000; i++) {
		perf_sample(perf, AT(1000 + i / 3, 10, i % 2), 1 + i % 4,
			    USER(places[i % 4], places[i / 4 % 4], APP_MAIN));
		if (i % 10 == 0)
			emit_switch(trace, 0, 1000 + i, trace->running[0], ASLEEP,
				    i % 20 ? IDLE : 10);
	}
	paths = PATHS(perf_save(perf, "perf.data"), trace_save(trace, "trace.dat"));
	for (unsigned int jobs = 1; jobs <= 8; jobs *= 2) {
		g_autoptr(Result) result = analyse_on_machine(
			paths, QUERY(CALL_TABLES " spans tasks sources", .request.jobs = jobs));
		g_autofree char *dump = result_dump(result);

		set_case("%u jobs", jobs);
		expect_rows(result, "functions", "function self",
			    "main 0; f 5000; g 10000; pack 15000; crc 20000");
		first = first ?: g_strdup(dump);
		expect(g_str_equal(dump, first));
	}
}

static void header_of_zeros_is_refused(void)
{
	uint8_t file[104] = "PERFILE2\x68";
	g_autoptr(Result) result = analyse_bytes(file, sizeof(file), QUERY("sources"));

	expect_error(result, RS_ERROR_INPUT, "no events");
}

static void unfinished_file_gives_what_it_has(void)
{
	machine_install();
	for (int zstd = 0; zstd <= 1; zstd++) {
		g_autoptr(Recording) perf = record_profile((PerfConfig){
			.is_unfinished = true, .compression = zstd ? RECORD_COMPRESSED : 0 });
		g_autoptr(Result) result = analyse_perf(perf, QUERY("tree sources"));

		set_case("zstd %d", zstd);
		expect_rows(result, "sources", "cpus samples", "2 5");
		expect_rows(result, "tree depth=1", "path event total",
			    "app cycles 301; child cycles 4020");
		expect(result_count(result, "health kind=truncated") > 0);
		expect_rows(result, "health kind=damaged", "detail", "");
	}
}

static void cut_file_keeps_its_whole_records(void)
{
	enum {
		SAMPLES = 3,
		SAMPLE_SIZE = 80
	};

	machine_install();
	for (PerfForm kind = PERF_AS_FILE; kind <= PERF_AS_PIPE; kind++) {
		g_autoptr(Recording) perf = RECORDING(.form = kind);
		g_auto(Bytes) file = { 0 };
		const GByteArray *data = perf->lanes[0].array;
		size_t start;

		for (int i = 0; i < SAMPLES; i++)
			perf_sample(perf, AT(1000 + i, 10), 1, KERNEL(KERNEL_READ));
		g_assert_cmpuint(data->len, ==, SAMPLES * SAMPLE_SIZE);
		file = perf_bytes(perf);
		start = (uint8_t *)memmem(file.array->data, file.array->len, data->data,
					  data->len) -
			file.array->data;
		for (size_t size = start + SAMPLE_SIZE; size < file.array->len; size += 5) {
			g_autoptr(Result) result =
				analyse_bytes(file.array->data, size, QUERY("sources"));
			/* A pipe that ends between two records looks whole. */
			bool shows = kind == PERF_AS_FILE || (size - start) % SAMPLE_SIZE;

			set_case("form %d, %zu bytes of data", kind, size - start);
			expect_int(result_sum(result, "sources", "samples"),
				   MIN(SAMPLES, (size - start) / SAMPLE_SIZE));
			expect_int(result_count(result, "health kind=truncated") > 0, shows);
		}
	}
}

static void impossible_record_is_damage(void)
{
	static const struct {
		const char *name;
		size_t offset, size;
		uint64_t value;
		const char *wanted;
	} cases[] = {
		{ "a size of 0", 6, 2, 0, "1" },
		{ "a CPU that does not exist", 40, 4, 70000, "101" },
		{ "a chain longer than the record", 56, 8, UINT64_C(1) << 61, "101" },
	};

	machine_install();
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Recording) perf = RECORDING();
		g_autoptr(Result) result = NULL;
		size_t second;

		set_case("%s", cases[i].name);
		perf_sample(perf, AT(1000, 10), 1, KERNEL(KERNEL_READ));
		second = perf->lanes[0].array->len;
		perf_sample(perf, AT(2000, 10), 10, KERNEL(KERNEL_READ));
		perf_sample(perf, AT(3000, 10), 100, KERNEL(KERNEL_READ));
		store_number(perf->lanes, second + cases[i].offset, cases[i].size, cases[i].value);
		result = analyse_perf(perf, QUERY("functions"));
		expect_rows(result, "functions", "total", cases[i].wanted);
		expect_rows(result, "health", "kind", "damaged");
	}
}

static void mutate(GByteArray *file, GRand *random)
{
	static const uint8_t edges[] = { 0, 1, 8, 0x7f, 0x80, 0xff };

	for (int left = g_rand_int_range(random, 1, 5); left--;) {
		size_t at = g_rand_int_range(random, 8, (int)file->len - 8);

		if (g_rand_boolean(random))
			file->data[at] = (uint8_t)g_rand_int(random);
		else
			memset(file->data + at / 4 * 4, edges[g_rand_int_range(random, 0, 6)],
			       1 << g_rand_int_range(random, 0, 4));
	}
}

static void mutation_never_crashes(void)
{
	const uint64_t stack[] = { 0x7ff010, APP_F, 0, APP_MAIN };
	unsigned int refused = 0, damaged = 0;

	machine_install();
	for (unsigned int seed = 0; seed < 1200; seed++) {
		PerfConfig config = form(seed % FORMS);
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autoptr(Trace) trace = TRACE(.cpus = 2, .layout.big_endian = config.big_endian);
		g_autoptr(Recording) perf = NULL;
		g_autoptr(Result) result = NULL;
		g_auto(Bytes) file = { 0 };

		set_case("seed %u", seed);
		config.form = config.form == PERF_AS_PIPE ? PERF_AS_PIPE : PERF_AS_FILE;
		perf = record_profile(config);
		perf_switch(perf, AT(1800, 10), PERF_RECORD_MISC_SWITCH_OUT, 11);
		perf_lost(perf, AT(1900, 10), 3);
		perf_ksymbol(perf, AT(1900, 10), MODULE_START, 64, "bpf_prog");
		if (config.more_fields == EVERY_FIELD)
			perf_sample_with(
				perf, AT(2000, 10),
				&(SampleContent){ 1, .bp = 0x7ff000, 0x7ff000, APP_G, stack, 4 });
		if (seed / FORMS % 4 == 0) {
			emit_switch(trace, 0, 2100, 10, ASLEEP, 11);
			emit_waking(trace, 0, 2200, 10);
			emit_exec(trace, 0, 2300, 11);
			perf_take_trace(perf, trace, 0, UINT64_MAX);
		}
		file = perf_bytes(perf);
		mutate(file.array, random);
		result = analyse_on_machine(
			PATHS(scratch_write("input", file.array->data, file.array->len)),
			QUERY(ALL_TABLES, .request.skip_unanswerable = true));
		refused += result->error != NULL;
		damaged += !result->error && result_count(result, "health kind=damaged");
	}
	expect(refused > 0 && damaged > 0 && refused + damaged < 1200);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(samples_in_every_form),
		TEST(tracepoints_in_every_form),
		TEST(unknown_records_are_stepped_over),
		TEST(jobs_change_nothing),
		TEST(header_of_zeros_is_refused),
		TEST(unfinished_file_gives_what_it_has),
		TEST(cut_file_keeps_its_whole_records),
		TEST(impossible_record_is_damage),
		TEST(mutation_never_crashes),
	};

	return RUN_TESTS(argc, argv, "perf_forms", tests);
}
