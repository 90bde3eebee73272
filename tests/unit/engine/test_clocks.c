// SPDX-License-Identifier: GPL-2.0-or-later
/* Timestamp conversions, and which instances and inputs may share a timeline. */
#include "support/analyse.h"

#define SAMPLES 3

/* The times at which a CPU's first and last events come out. */
static void expect_times(Trace *trace, unsigned int cpu, uint64_t first, uint64_t last,
			 const char *wanted)
{
	g_autofree char *selector = g_strdup_printf("buffers cpu=%u", cpu);

	emit_tick(trace, cpu, first);
	emit_tick(trace, cpu, last);
	for (Container container = AS_DAT_V6; container <= AS_DAT_V7; container++) {
		g_autoptr(Result) result = NULL;

		trace->config.container = container;
		result = analyse(trace, QUERY("buffers"));
		expect_rows(result, selector, "start_ns end_ns", wanted);
	}
}

static void add_tsc_conversion(Trace *trace, uint32_t multiplier, uint32_t shift)
{
	g_auto(Bytes) option = bytes_new(trace->config.layout.big_endian);

	put_number(&option, 4, multiplier);
	put_number(&option, 4, shift);
	put_number(&option, 8, 12345); /* an offset, which readers do not apply */
	trace_add_option(trace, OPTION_TSC2NSEC, option.array->data, option.array->len);
}

typedef struct {
	unsigned int count;
	int64_t times[SAMPLES], offsets[SAMPLES], scalings[SAMPLES], fractions[SAMPLES];
} Shifts;

static void put_samples(Bytes *option, const int64_t *samples, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		put_number(option, 8, samples[i]);
}

/* One set of shifts for each of the trace's CPUs. */
static void add_time_shift(Trace *trace, bool interpolate, const Shifts *cpus)
{
	g_auto(Bytes) option = bytes_new(trace->config.layout.big_endian);

	put_number(&option, 8, 0xabcd);
	put_number(&option, 4, interpolate);
	put_number(&option, 4, trace->config.cpus);
	for (const Shifts *cpu = cpus; cpu < cpus + trace->config.cpus; cpu++) {
		put_number(&option, 4, cpu->count);
		put_samples(&option, cpu->times, cpu->count);
		put_samples(&option, cpu->offsets, cpu->count);
		put_samples(&option, cpu->scalings, cpu->count);
	}
	for (const Shifts *cpu = cpus; cpu < cpus + trace->config.cpus; cpu++)
		put_samples(&option, cpu->fractions, cpu->count);
	trace_add_option(trace, OPTION_TIME_SHIFT, option.array->data, option.array->len);
}

static void date_and_offset_accumulate(void)
{
	g_autoptr(Trace) trace = TRACE();

	trace_add_text_option(trace, OPTION_DATE, "0x10");
	trace_add_text_option(trace, OPTION_DATE, "1700000000000000");
	trace_add_text_option(trace, OPTION_OFFSET, "-30");
	trace_add_text_option(trace, OPTION_OFFSET, "7");
	expect_times(trace, 0, 100, 200, "1700000000000016077 1700000000000016177");
}

static void tsc_product_passes_64_bits(void)
{
	g_autoptr(Trace) trace = TRACE(.clock = "x86-tsc", .layout.big_endian = true);

	/* Three quarters, with a product of 82 bits. */
	add_tsc_conversion(trace, 3U << 30, 32);
	expect_times(trace, 0, 1000000000000000, 1000000000000400,
		     "750000000000000 750000000000300");
}

static void time_shift(void)
{
	static const struct {
		const char *name;
		bool interpolate;
		Shifts shifts;
		const char *wanted; /* for events at 1500 and 2500 */
	} cases[] = {
		{ "one sample", true, { 1, { 9000 }, { -400 }, { 1 }, { 0 } }, "1100 2100" },
		{ "steps",
		  false,
		  { 3, { 1000, 2000, 3000 }, { 10, 30, 90 }, { 1, 1, 1 }, { 0 } },
		  "1510 2530" },
		{ "slopes",
		  true,
		  { 3, { 1000, 2000, 3000 }, { 10, 30, 90 }, { 1, 1, 1 }, { 0 } },
		  "1520 2560" },
		{ "unsorted",
		  true,
		  { 3, { 3000, 1000, 2000 }, { 90, 10, 30 }, { 1, 1, 1 }, { 0 } },
		  "1520 2560" },
		{ "past the end",
		  true,
		  { 2, { 0, 1000 }, { 0, 100 }, { 1, 1 }, { 0 } },
		  "1650 2750" },
		{ "equal times",
		  true,
		  { 3, { 1000, 1000, 3000 }, { 0, 0, 200 }, { 1, 1, 1 }, { 0 } },
		  "1550 2650" },
		{ "scaled", false, { 2, { 0, 9000 }, { 5, 5 }, { 3, 3 }, { 1, 1 } }, "2255 3755" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Trace) trace = TRACE(.cpus = 2);
		Shifts cpus[] = { { 1, { 0 }, { 77 }, { 1 }, { 0 } }, cases[i].shifts };

		set_case("%s", cases[i].name);
		add_time_shift(trace, cases[i].interpolate, cpus);
		expect_times(trace, 0, 100, 200, "177 277");
		expect_times(trace, 1, 1500, 2500, cases[i].wanted);
	}
}

static void conversions_apply_in_a_fixed_order(void)
{
	g_autoptr(Trace) trace = TRACE(.clock = "x86-tsc");

	trace_add_text_option(trace, OPTION_OFFSET, "7");
	add_tsc_conversion(trace, 1, 1);
	add_time_shift(trace, false, &(Shifts){ 1, { 0 }, { 1000 }, { 1 }, { 0 } });
	expect_times(trace, 0, 100, 200, "557 607");
}

static void emit_run(Trace *trace, unsigned int cpu, uint64_t from, uint64_t to, int tid)
{
	emit_switch(trace, cpu, from, IDLE, RUNNABLE, tid);
	emit_switch(trace, cpu, to, tid, ASLEEP, IDLE);
}

static void clock_that_is_not_time_gives_only_counts(void)
{
	static const char *const clocks[] = { "counter", "x86-tsc", "uptime" };

	for (size_t i = 0; i < G_N_ELEMENTS(clocks); i++) {
		g_autoptr(Trace) trace = TRACE(.clock = clocks[i]);
		g_autoptr(Result) result = NULL;

		set_case("%s", clocks[i]);
		emit_run(trace, 0, 100, 200, 10);
		result = analyse(trace, QUERY("cpus"));
		expect_rows(result, "cpus", "switches busy_ns idle_ns", "2 - -");
		expect_int(result_count(result, "health kind=clock"), 1);
	}
}

static void clock_stands_still(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	emit_waking(trace, 0, 100, 10);
	for (int tid = 20; tid < 25; tid++)
		emit_run(trace, 0, 200, 200, tid);
	emit_run(trace, 0, 300, 400, 10);
	result = analyse(trace, QUERY(SCHED_TABLES));
	expect_rows(result, "health", "kind cpu", "clock 0");
	expect_rows(result, "latency tid=10", "count max_ns", "1 200");
}

static void instances_share_one_timeline(void)
{
	for (Container container = AS_DAT_V6; container <= AS_DIRECTORY; container++) {
		g_autoptr(Trace) trace = TRACE(.container = container, .cpus = 2);
		g_autoptr(Result) all = NULL;
		g_autoptr(Result) one = NULL;

		set_case("container %d", container);
		emit_run(trace, 0, 100, 200, 10);
		emit_run(trace, 0, 500, 600, 10);
		trace_add_instance(trace, "wakes", "local");
		emit_waking(trace, 0, 470, 10);
		emit_tick(trace, 1, 480);
		all = analyse(trace, QUERY("buffers latency"));
		expect_rows(all, "buffers instance=wakes", "cpu events", "0 1; 1 1");
		expect_rows(all, "latency", "tid count max_ns", "10 1 30");
		one = analyse(trace, QUERY("event_counts", .instance = "wakes"));
		expect_rows(one, "event_counts", "name count", "sched_waking 1; tick 1");
	}
}

static void duplicated_scheduler_events_count_once(void)
{
	for (Container container = AS_DAT_V6; container <= AS_DAT_V7; container++) {
		g_autoptr(Trace) trace = TRACE(.container = container);
		g_autoptr(Result) result = NULL;

		set_case("container %d", container);
		for (uint64_t copy = 0; copy < 2; copy++) {
			if (copy)
				trace_add_instance(trace, "copy", "local");
			emit_waking(trace, 0, 50 + copy, 10);
			emit_run(trace, 0, 100 + copy, 200 + copy, 10);
		}
		result = analyse(trace, QUERY(SCHED_TABLES));
		expect_rows(result, "cpus", "switches busy_ns", "2 100");
		expect_rows(result, "totals", "count excluded max_ns", "1 0 50");
		expect_rows(result, "health", "kind cpu", "duplicate 0");
	}
}

static void instances_on_different_clocks_are_not_mixed(void)
{
	for (Container container = AS_DAT_V6; container <= AS_DIRECTORY; container++) {
		g_autoptr(Trace) trace = TRACE(.container = container, .cpus = 2);
		g_autoptr(Result) top = NULL;
		g_autoptr(Result) other = NULL;

		set_case("container %d", container);
		emit_run(trace, 0, 100, 200, 10);
		trace_add_instance(trace, "other", "mono");
		emit_run(trace, 1, 9000, 9300, 20);
		top = analyse(trace, QUERY("cpus"));
		expect_rows(top, "cpus", "cpu busy_ns idle_ns unknown_ns", "0 100 0 0; 1 0 0 100");
		expect_contains(result_rows(top, "health kind=clock", "detail"), "other");
		other = analyse(trace, QUERY("cpus", .instance = "other"));
		expect_rows(other, "cpus", "cpu busy_ns idle_ns unknown_ns",
			    "0 0 0 300; 1 300 0 0");
	}
}

static Result *analyse_pair(const Trace *first, const Trace *second)
{
	return analyse_files(PATHS(trace_save(first, "first"), trace_save(second, "second")),
			     QUERY(SCHED_TABLES));
}

static void inputs_merge_only_on_equal_clocks(void)
{
	g_autoptr(Trace) first = TRACE(.clock = "mono");
	g_autoptr(Trace) second = TRACE(.clock = "mono", .cpus = 2, .container = AS_DAT_V7);
	g_autoptr(Result) merged = NULL;
	g_autoptr(Result) refused = NULL;

	emit_waking(first, 0, 100, 20);
	emit_run(first, 0, 110, 400, 10);
	emit_run(second, 1, 150, 400, 20);
	merged = analyse_pair(first, second);
	expect_rows(merged, "cpus", "cpu busy_ns", "0 290; 1 250");
	second->instance->clock = "boot";
	refused = analyse_pair(first, second);
	expect_error(refused, RS_ERROR_INPUT, "mono");
	expect_error(refused, RS_ERROR_INPUT, "boot");
	expect_int(refused->rows, 0);
}

static void nothing_is_bridged_between_consecutive_inputs(void)
{
	g_autoptr(Trace) early = TRACE();
	g_autoptr(Trace) late = TRACE();

	emit_switch(early, 0, 100, IDLE, RUNNABLE, 10);
	emit_waking(early, 0, 200, 20);
	late->running[0] = 10;
	emit_tick(late, 0, 9000);
	emit_switch(late, 0, 9050, 10, ASLEEP, 20);
	emit_tick(late, 0, 9060);
	for (int reversed = 0; reversed < 2; reversed++) {
		g_autoptr(Result) result =
			reversed ? analyse_pair(late, early) : analyse_pair(early, late);

		set_case("reversed %d", reversed);
		expect_rows(result, "cpus", "busy_ns idle_ns unknown_ns", "160 0 8800");
		expect_rows(result, "totals", "count excluded", "0 1");
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(date_and_offset_accumulate),
		TEST(tsc_product_passes_64_bits),
		TEST(time_shift),
		TEST(conversions_apply_in_a_fixed_order),
		TEST(clock_that_is_not_time_gives_only_counts),
		TEST(clock_stands_still),
		TEST(instances_share_one_timeline),
		TEST(duplicated_scheduler_events_count_once),
		TEST(instances_on_different_clocks_are_not_mixed),
		TEST(inputs_merge_only_on_equal_clocks),
		TEST(nothing_is_bridged_between_consecutive_inputs),
	};

	return RUN_TESTS(argc, argv, "clocks", tests);
}
