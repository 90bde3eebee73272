// SPDX-License-Identifier: GPL-2.0-or-later
/* The records of a perf.data come out in time order, however perf has laid them down. */
#include <signal.h>
#include <sys/resource.h>

#include "import/perf/chunk_queue.h"
#include "support/perf_machine.h"
#include "support/schedule.h"

#define SAMPLES UINT64_C(1000) /* of 32 KB each, which is more than is ever held in memory */
#define STACK_COPIES (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)
#define STEPS 6000
#define SPAN_COLUMNS "cpu start_ns dur_ns tid prio end_state partial"
#define LATENCY_COLUMNS "kind tid count excluded min_ns max_ns max_at_ns"

static const uint64_t stack[4096];
static const SampleContent large_sample = { .period = 1,
					    .sp = 0x7ff000,
					    .ip = APP_MAIN,
					    .stack = stack,
					    .stack_words = G_N_ELEMENTS(stack) };

static void expect_alike(Result *got, Result *wanted, const char *selector, const char *columns)
{
	expect_rows(got, selector, columns, result_rows(wanted, selector, columns));
}

/* The map that the first sample needs comes a round later, from another CPU. */
static void records_cross_a_round(void)
{
	machine_install();
	for (int rounds = 0; rounds <= 1; rounds++) {
		g_autoptr(Recording) perf = RECORDING();
		g_autoptr(Result) result = NULL;

		set_case("rounds %d", rounds);
		for (uint64_t time = 1000; time <= 50000; time += 1000) {
			perf_sample(perf, AT(time + 500, 10), 1, USER(APP_MAIN));
			if (rounds)
				perf_round(perf);
			map_code(perf, AT(time, 10, 1), APP_START,
				 time % 5000 ? APP_PATH : LIB_PATH, NULL);
		}
		result = analyse_perf(perf, QUERY("functions"));
		expect_rows(result, "functions", "function self", "main 40; pack 10");
		expect_healthy(result);
	}
}

/* All of one CPU's samples, and only then the maps that another made between them. */
static Recording *record_large_round(PerfConfig config, uint64_t count, uint64_t rounds_between)
{
	Recording *perf;

	config.more_fields = STACK_COPIES;
	perf = recording_new(&config);
	for (uint64_t i = 1; i <= count; i++) {
		perf_sample_with(perf, AT(10 * i + 5, 10), &large_sample);
		if (rounds_between && i % rounds_between == 0)
			perf_round(perf);
	}
	for (uint64_t i = 1; i <= count; i++)
		map_code(perf, AT(10 * i, 10, 1), APP_START, i % 5 ? APP_PATH : LIB_PATH, NULL);
	perf_sample(perf, AT(20, 10, 1), 7, KERNEL(KERNEL_READ));
	perf_round(perf);
	return perf;
}

static void round_larger_than_memory(void)
{
	machine_install();
	for (unsigned int i = 0; i < 6; i++) {
		g_autoptr(Recording) perf = record_large_round(
			(PerfConfig){ .form = i % 3, .compression = i / 3 ? RECORD_COMPRESSED : 0 },
			SAMPLES, 0);
		g_autoptr(Result) result =
			analyse_perf(perf, QUERY("functions", .request.jobs = 1 + i % 2));

		set_case("form %u, compressed %u", i % 3, i / 3);
		expect_rows(result, "functions", "function self", "main 800; pack 200; read 7");
		expect_healthy(result);
	}
}

static void expect_all_kept_and_one_late(Result *result, const char *total)
{
	expect_rows(result, "tree depth=0", "total", total);
	expect_rows(result, "health kind=inconsistent", "count", "1");
	expect_contains(result_rows(result, "health kind=inconsistent", "detail"), "order");
}

static void record_many_rounds_late_is_counted(void)
{
	g_autoptr(Recording) perf = record_large_round((PerfConfig){ 0 }, SAMPLES, 10);
	g_autoptr(Result) result = NULL;

	machine_install();
	result = analyse_perf(perf, QUERY("tree", .request.jobs = 2));
	expect_all_kept_and_one_late(result, "1007");
}

static Result *analyse_without_temporary_room(const Recording *perf)
{
	const char *path = perf_save(perf, "perf.data");
	struct rlimit usual;
	Result *result;

	machine_install();
	expect(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
	expect(!getrlimit(RLIMIT_FSIZE, &usual));
	expect(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 100000, usual.rlim_max }));
	result = analyse_on_machine(PATHS(path), QUERY("tree"));
	expect(!setrlimit(RLIMIT_FSIZE, &usual));
	return result;
}

static void compressed_round_without_temporary_room(void)
{
	g_autoptr(Recording) perf = record_large_round(
		(PerfConfig){ .compression = RECORD_COMPRESSED }, 2 * SAMPLES, 0);
	g_autoptr(Result) result = analyse_without_temporary_room(perf);

	expect_all_kept_and_one_late(result, "2007");
}

/* One CPU is all but idle, so a single look at its file reaches the end of the trace. */
static void sorted_directory_is_not_put_on_disk(void)
{
	g_autoptr(Recording) perf =
		RECORDING(.form = PERF_AS_DIRECTORY, .compression = RECORD_COMPRESSED,
			  .more_fields = STACK_COPIES);
	g_autoptr(RsCapture) capture = NULL;
	PerfChunkQueue *queue;
	uint64_t size = 0;
	int64_t settled;

	for (uint64_t i = 1; i <= 2 * SAMPLES; i++)
		perf_sample_with(perf, AT(10 * i, 10, i % 200 == 1), &large_sample);
	capture = import_file(perf_save(perf, "perf.data"));
	queue = rs_perf_queue_new(capture->pool, rs_capture_source(capture, 0)->importer_data,
				  false);
	for (PerfChunk *chunk;; rs_perf_chunk_free(chunk)) {
		while (!rs_perf_queue_prepare(queue))
			continue;
		chunk = rs_perf_queue_take(queue, &settled);
		if (!chunk)
			break;
		size += chunk->unpacked ? perf_chunk_size(chunk) : 0;
	}
	expect(size > 2 * SAMPLES * sizeof(stack));
}

/* perf record --overwrite. There are more records than there may be chunks. */
static void cpus_written_backwards(void)
{
	g_autoptr(Recording) perf = RECORDING(.fewer_fields = PERF_SAMPLE_CALLCHAIN);
	g_autoptr(Result) result = NULL;

	for (unsigned int cpu = 0; cpu < PERF_CPUS; cpu++)
		for (uint64_t time = 150000; time > 0; time--)
			perf_sample(perf, AT(time, 10, cpu), 1, NULL);
	result = analyse_files(PATHS(perf_save(perf, "perf.data")), QUERY("tree sources"));
	expect_rows(result, "sources", "samples start_ns end_ns", "300000 1 150000");
	expect_rows(result, "health kind=inconsistent", "detail", "");
}

static uint64_t end_of(const Trace *trace)
{
	uint64_t end = 0;

	for (unsigned int cpu = 0; cpu < trace->config.cpus; cpu++) {
		const GArray *records = trace_ring(trace, cpu)->records;

		end = MAX(end, g_array_index(records, WrittenRecord, records->len - 1).time);
	}
	return end;
}

static Recording *record_in_rounds(const Trace *trace, PerfConfig config, GRand *random)
{
	Recording *perf = recording_new(&config);
	uint64_t end = end_of(trace);

	for (uint64_t from = 0, to; from <= end; from = to) {
		to = from + 1 + (end >> g_rand_int_range(random, 1, 12));
		perf_take_trace(perf, trace, from, to);
		perf_round(perf);
	}
	return perf;
}

static void any_rounds_give_what_trace_dat_does(void)
{
	for (unsigned int seed = 0; seed < 24; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		PerfConfig config = { .form = seed % 3,
				      .big_endian = seed % 8 == 7,
				      .compression = seed % 4 == 2 ? RECORD_COMPRESSED2 : 0,
				      .fewer_fields = seed % 2 ? PERF_SAMPLE_CALLCHAIN : 0 };
		g_autoptr(Trace) trace = TRACE(.cpus = 2, .layout.big_endian = config.big_endian);
		g_autoptr(Schedule) schedule = schedule_play(trace, seed, STEPS, false);
		g_autoptr(Recording) perf = record_in_rounds(trace, config, random);
		g_autoptr(Result) wanted = analyse(trace, QUERY(SCHED_TABLES));
		g_autoptr(Result) got =
			analyse_files(PATHS(perf_save(perf, "perf.data")), QUERY(SCHED_TABLES));

		set_case("seed %u", seed);
		expect(schedule->spans->len > 1000);
		expect_alike(got, wanted, "spans partial=0", SPAN_COLUMNS);
		expect_alike(got, wanted, "latency", LATENCY_COLUMNS);
		expect_rows(got, "health kind=inconsistent", "detail", "");
	}
}

/* Asking for the tracepoints' stacks rules the short cut out. */
static void fast_path_changes_nothing_in_a_damaged_file(void)
{
	for (unsigned int seed = 0; seed < 100; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autoptr(Trace) trace = TRACE(.cpus = 2);
		g_autoptr(Schedule) schedule = schedule_play(trace, seed, 300, false);
		g_autoptr(Recording) perf = record_in_rounds(trace, (PerfConfig){ 0 }, random);
		GByteArray *data = perf->lanes[0].array;
		g_autoptr(Result) quick = NULL, general = NULL;
		const char *path;

		set_case("seed %u, %u spans", seed, schedule->spans->len);
		for (int i = 0; i < 8; i++)
			data->data[g_rand_int_range(random, (int)data->len / 4, (int)data->len)] ^=
				1 << g_rand_int_range(random, 0, 8);
		path = perf_save(perf, "perf.data");
		quick = analyse_files(PATHS(path), QUERY(SCHED_TABLES " " INFO_TABLES));
		general = analyse_files(PATHS(path), QUERY(SCHED_TABLES " " INFO_TABLES " tree"));
		expect(!quick->error && !general->error);
		expect_alike(quick, general, "spans", SPAN_COLUMNS);
		expect_alike(quick, general, "latency", LATENCY_COLUMNS);
		expect_alike(quick, general, "event_counts", "name count");
		expect_alike(quick, general, "buffers", "cpu events start_ns end_ns");
		expect_alike(quick, general, "health kind=inconsistent", "cpu count");
		expect_alike(quick, general, "health kind=damaged", "cpu count");
	}
}

/* CPU 1 has run for long by the time that the file tells of CPU 0's loss. */
static void gap_is_in_its_place_in_a_long_round(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 2);
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 1000, IDLE, RUNNABLE, 10);
	emit_switch(trace, 1, 1000, IDLE, RUNNABLE, 30);
	emit_waking(trace, 1, 20000, 20);
	emit_switch(trace, 1, 20010, 30, RUNNABLE, 20);
	for (uint64_t time = 20020; time < 90000; time += 10)
		emit_tick(trace, 1, time);
	emit_switch(trace, 0, 90000, 10, ASLEEP, IDLE);
	perf_take_trace(perf, trace, 0, 90000);
	perf_round(perf);
	perf_lost(perf, AT(90000, 10), 42);
	perf_take_trace(perf, trace, 90000, UINT64_MAX);
	result = analyse_files(PATHS(perf_save(perf, "perf.data")), QUERY(SCHED_TABLES));
	expect_rows(result, "health", "kind cpu count", "lost_events 0 42");
	expect_rows(result, "cpus cpu=0", "busy_ns unknown_ns", "0 89000");
	expect_rows(result, "totals", "count excluded", "0 1");
}

/* The record is in CPU 1's run, which the file has after all of CPU 0's. */
static void impossible_record_costs_only_the_time_around_it(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 2);
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;

	for (uint64_t time = 1000; time <= 401000; time += 100)
		for (unsigned int cpu = 0; cpu < 2; cpu++)
			emit_switch(trace, cpu, time, trace->running[cpu], RUNNABLE,
				    (int)(10 * (cpu + 1) + time / 100 % 2));
	perf_take_cpu(perf, trace, 0, 0, UINT64_MAX);
	perf_take_cpu(perf, trace, 1, 0, 2050);
	perf_numbers(perf, AT(UINT64_C(1) << 62, 20, 1), PERF_RECORD_THROTTLE, CHAIN(1, 1, 1), 3);
	perf_take_cpu(perf, trace, 1, 2050, UINT64_MAX);
	result = analyse_files(PATHS(perf_save(perf, "perf.data")), QUERY("cpus"));
	expect_rows(result, "cpus cpu=1", "busy_ns unknown_ns", "399900 100");
	expect(result_sum(result, "cpus cpu=0", "unknown_ns") <= 100);
	expect_int(result_count(result, "health kind=damaged"), 1);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(records_cross_a_round),
		TEST(round_larger_than_memory),
		TEST(record_many_rounds_late_is_counted),
		TEST(compressed_round_without_temporary_room),
		TEST(sorted_directory_is_not_put_on_disk),
		TEST(cpus_written_backwards),
		TEST(impossible_record_costs_only_the_time_around_it),
		TEST(any_rounds_give_what_trace_dat_does),
		TEST(fast_path_changes_nothing_in_a_damaged_file),
		TEST(gap_is_in_its_place_in_a_long_round),
	};

	return RUN_TESTS(argc, argv, "perf_order", tests);
}
