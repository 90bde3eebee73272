// SPDX-License-Identifier: GPL-2.0-or-later
/* A perf.data and a trace.dat on one timeline, or the refusal to put them there. */
#include <time.h>

#include "support/perf_machine.h"

#define DATE_US "1700000000000000"
#define DATE_NS UINT64_C(1700000000000000000)
#define ON(id) .has_clock = true, .clock = (id)

typedef struct {
	const char *trace_clock;
	PerfConfig perf;
	bool is_dated, perf_comes_first;
	uint64_t perf_start; /* on perf's clock, the moment at which the trace starts */
	RsOffset offset;
} Pair;

/*
 * Task 10 runs from 1000 to 3000 on the trace's clock. Only the sample of weight 2 lies in the
 * window, and only the trace has the names of the task and the function.
 */
static Result *analyse_pair(const Pair *pair)
{
	g_autoptr(Trace) trace = TRACE(.clock = pair->trace_clock);
	g_autoptr(Recording) perf = recording_new(&pair->perf);
	uint64_t start = pair->perf_start ?: 1000;
	const char *paths[3] = { NULL };

	if (pair->is_dated)
		trace_add_text_option(trace, OPTION_DATE, DATE_US);
	emit_switch(trace, 0, 1000, IDLE, RUNNABLE, 10);
	emit_switch(trace, 0, 3000, 10, ASLEEP, IDLE);
	for (unsigned int i = 0; i < 3; i++)
		perf_sample(perf, AT(start + 499 + i, 10), 1 << i, KERNEL(inside(trace, "work")));
	trace_address(trace, "_etext");
	paths[pair->perf_comes_first] = trace_save(trace, "trace.dat");
	paths[!pair->perf_comes_first] = perf_save(perf, "perf.data");
	return analyse_files(paths, QUERY("tree", .times = "+500ns,+501ns",
					  .request.offsets = &pair->offset,
					  .request.n_offsets = pair->offset.ns != 0));
}

static void expect_merged(const Pair *pair, const char *health)
{
	g_autoptr(Result) result = analyse_pair(pair);

	expect_rows(result, "tree function=work", "path total", "task10/[kernel]/work 2");
	expect_rows(result, "health", "kind", health);
}

static void clocks_that_merge(void)
{
	static const struct {
		Pair pair;
		const char *health;
	} cases[] = {
		{ { "mono", .perf = { ON(CLOCK_MONOTONIC) } }, "" },
		{ { "mono", .perf = { ON(CLOCK_MONOTONIC), .big_endian = true } }, "" },
		{ { "mono", .perf = { ON(CLOCK_MONOTONIC), .wall_ns = DATE_NS } }, "" },
		{ { "mono_raw", .perf = { ON(CLOCK_MONOTONIC_RAW) } }, "" },
		{ { "boot", .perf = { ON(CLOCK_BOOTTIME) } }, "" },
		{ { "tai", .perf = { ON(CLOCK_TAI) } }, "" },
		{ { .trace_clock = "local" }, "clock" },
		{ { .trace_clock = "perf" }, "clock" },
		{ { "local",
		    { ON(CLOCK_MONOTONIC), .wall_ns = DATE_NS + 400, .clock_ns = 70400 },
		    .is_dated = true,
		    .perf_start = 71000 },
		  "clock" },
		{ { "local",
		    { ON(CLOCK_REALTIME) },
		    .is_dated = true,
		    .perf_start = DATE_NS + 1000 },
		  "" },
	};

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
		Pair pair = cases[i / 2].pair;

		set_case("case %zu, order %zu", i / 2, i % 2);
		pair.perf_comes_first = i % 2;
		expect_merged(&pair, cases[i / 2].health);
	}
}

static void clocks_that_are_refused(void)
{
	static const Pair pairs[] = {
		{ .trace_clock = "mono" },
		{ .trace_clock = "global" },
		{ "local", .is_dated = true },
		{ "local", .perf = { ON(CLOCK_MONOTONIC) } },
		{ "boot", .perf = { ON(CLOCK_MONOTONIC) } },
		{ "mono", .perf = { ON(CLOCK_MONOTONIC) }, .is_dated = true },
		{ "local", .perf = { ON(CLOCK_MONOTONIC), .wall_ns = DATE_NS } },
		{ "counter", .offset.ns = 5 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
		g_autoptr(Result) result = analyse_pair(&pairs[i]);

		set_case("case %zu", i);
		expect_error(result, RS_ERROR_INPUT, "trace-cmd record -C mono");
		expect_error(result, RS_ERROR_INPUT, "perf record -k mono");
	}
}

static void offset_moves_either_input(void)
{
	Pair pair = { "mono", .perf_start = 9000, .offset.ns = -8000 };
	g_autoptr(Result) stranger = NULL;

	set_case("the last input");
	expect_merged(&pair, "clock");

	set_case("the trace, by name");
	pair.offset = (RsOffset){ scratch_path("trace.dat"), 8000 };
	expect_merged(&pair, "clock");

	set_case("on equal clocks");
	pair.perf = (PerfConfig){ ON(CLOCK_MONOTONIC) };
	expect_merged(&pair, "clock");

	pair.offset.path = "stranger.dat";
	stranger = analyse_pair(&pair);
	expect_error(stranger, RS_ERROR_USAGE, "stranger.dat");
}

static void switches_in_both_inputs_count_once(void)
{
	g_autoptr(Trace) trace = TRACE(.clock = "mono");
	g_autoptr(Recording) perf = RECORDING(ON(CLOCK_MONOTONIC));
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 1000, IDLE, RUNNABLE, 10);
	emit_switch(trace, 0, 3000, 10, ASLEEP, IDLE);
	perf_take_trace(perf, trace, 0, UINT64_MAX);
	result = analyse_files(PATHS(trace_save(trace, "trace.dat"), perf_save(perf, "perf.data")),
			       QUERY("cpus"));
	expect_rows(result, "cpus cpu=0", "switches busy_ns", "2 2000");
	expect_int(result_count(result, "health kind=duplicate"), 1);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(clocks_that_merge),
		TEST(clocks_that_are_refused),
		TEST(offset_moves_either_input),
		TEST(switches_in_both_inputs_count_once),
	};

	return RUN_TESTS(argc, argv, "perf_clocks", tests);
}
