// SPDX-License-Identifier: GPL-2.0-or-later
/* A perf.data knows only the tasks and CPUs that it followed, and has conventions of its own. */
#include "support/kernel_events.h"
#include "support/perf_machine.h"
#include "support/store.h"

#define RECORD_THREAD_MAP 73
#define RECORD_CPU_MAP 74
#define MISC_FILTERED (1 << 15)
#define OUT PERF_RECORD_MISC_SWITCH_OUT

static void add_map(Recording *perf, uint32_t type, const char *body, size_t size)
{
	size_t start = perf_begin_record(&perf->lanes[0], type, 0);

	put_data(&perf->lanes[0], body, size);
	perf_end_record(&perf->lanes[0], start);
}

static void follow_task_10(Recording *perf)
{
	add_map(perf, RECORD_THREAD_MAP, LITERAL("\1\0\0\0\0\0\0\0\12\0\0\0\0\0\0\0"));
}

static Result *analyse_recording(const Recording *perf, const Query *query)
{
	return analyse_and_store(perf_save(perf, "perf.data"), query);
}

/* Task 10 runs from 1000 to 1200, 2000 to 2300 and 5000 to 5100. Task 20 is not followed. */
static Trace *two_naps(void)
{
	Trace *trace = TRACE();

	trace->running[0] = 10;
	emit_waking(trace, 0, 1100, 20);
	emit_switch(trace, 0, 1200, 10, PREEMPTED, 20);
	trace->running[0] = 10;
	emit_waking(trace, 0, 2100, 20);
	emit_switch(trace, 0, 2300, 10, BLOCKED, IDLE);
	emit_switch(trace, 0, 5100, 10, ASLEEP, IDLE);
	return trace;
}

static void own_records_give_the_arrivals(void)
{
	static const uint64_t runs[][2] = { { 1000, 1200 }, { 2000, 2300 }, { 5000, 5100 } };
	g_autoptr(Trace) trace = two_naps();
	g_autoptr(Recording) perf = RECORDING(.has_switch_events = true);
	g_autoptr(Result) result = NULL;

	follow_task_10(perf);
	for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
		perf_switch(perf, AT(runs[i][0], 10), 0, -1);
		perf_take_trace(perf, trace, runs[i][0], runs[i][1] + 1);
		perf_switch(perf, AT(runs[i][1] + 1, 10), OUT, -1);
	}
	result = analyse_recording(perf, QUERY("spans cpus tasks"));
	expect_rows(result, "spans partial=0", "start_ns dur_ns tid end_state",
		    "1000 200 10 R+; 2000 300 10 D; 5000 100 10 S");
	expect_rows(result, "cpus cpu=0", "busy_ns idle_ns", "600 0");
	expect_rows(result, "tasks", "tid run_ns runnable_ns", "10 600 800; 20 0 0");
	expect_rows(result, "health kind=inconsistent", "detail", "");
}

static void without_arrivals_nothing_runs_or_waits(void)
{
	g_autoptr(Trace) trace = two_naps();
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 6000, 11, PREEMPTED, 20);
	emit_switch(trace, 0, 9000, 10, ASLEEP, IDLE);
	follow_task_10(perf);
	perf_take_trace(perf, trace, 0, UINT64_MAX);
	result = analyse_recording(perf, QUERY("cpus tasks"));
	expect_rows(result, "cpus cpu=0", "busy_ns idle_ns", "0 0");
	expect_rows(result, "tasks", "tid runnable_ns", "10 0; 11 0; 20 0");
	expect_contains(result_rows(result, "health", "detail"), "--switch-events");
}

static void cpu_that_was_left_out_may_run_any_task(void)
{
	/* As a list, a mask of each width and a range: CPU 0 alone, then both. */
	static const char maps[][16] = {
		"\0\0\1\0\0\0",	    "\1\0\1\0\4\0\1", "\1\0\1\0\10\0\0\0\0\0\1", "\2\0\0\0\0\0\0\0",
		"\0\0\2\0\0\0\1\0", "\1\0\1\0\4\0\3", "\2\0\0\0\0\0\1\0",	 "\0\0\1\0\377\377",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(maps); i++) {
		g_autoptr(Trace) trace = TRACE();
		g_autoptr(Recording) perf = RECORDING();
		g_autoptr(Result) result = NULL;
		size_t start = perf_begin_record(&perf->lanes[0], RECORD_CPU_MAP, 0);

		set_case("map %zu", i);
		put_data(&perf->lanes[0], maps[i], sizeof(maps[i]));
		put_fill(&perf->lanes[0], 0, 8);
		perf_end_record(&perf->lanes[0], start);
		emit_switch(trace, 0, 1000, 10, PREEMPTED, 20);
		emit_switch(trace, 0, 9000, 20, ASLEEP, 10);
		perf_take_trace(perf, trace, 0, UINT64_MAX);
		result = analyse_recording(perf, QUERY("tasks"));
		expect_rows(result, "tasks tid=10", "unknown_ns", i < 4 ? "8000" : "0");
		expect_rows(result, "tasks tid=20", "run_ns", "8000");
		expect_int(result_count(result, "health kind=not_recorded cpu=1"), i < 4);
	}
}

static void off_cpu_samples_give_a_profile(void)
{
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;

	perf_add_event(perf, (SampledEvent){ "offcpu-time", PERF_TYPE_SOFTWARE,
					     PERF_COUNT_SW_BPF_OUTPUT, 1, 0 });
	perf_sample(perf, AT(UINT64_MAX << 32, 10), 700, USER(APP_F));
	perf_sample(perf, AT((UINT64_MAX << 32) + 1, 10), 200, USER(APP_G));
	result = analyse_recording(perf, QUERY("tree"));
	expect_rows(result, "tree depth=1", "unit total", "ns 900");
	expect_rows(result, "health kind=damaged", "detail", "");
}

static void filtered_samples_are_not_lost(void)
{
	for (int is_filtered = 0; is_filtered <= 1; is_filtered++) {
		g_autoptr(Recording) perf = RECORDING();
		g_autoptr(Result) result = NULL;
		size_t start;

		perf_sample(perf, AT(1000, 10), 5, USER(APP_F));
		start = perf->lanes[0].array->len;
		perf_numbers(perf, AT(0, 0), PERF_RECORD_LOST_SAMPLES, CHAIN(42), 1);
		store_number(&perf->lanes[0], start + 4, 2, is_filtered ? MISC_FILTERED : 0);
		result = analyse_recording(perf, QUERY("tree"));
		expect_rows(result, "health kind=lost_events", "count", is_filtered ? "" : "42");
	}
}

/* The kernel writes LOST only before a later record, so a CPU's last loss is just in perf's sum. */
static void loss_at_the_end_is_a_gap(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 2);
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 1000, 10, PREEMPTED, 20);
	emit_switch(trace, 1, 9000, IDLE, RUNNABLE, 30);
	perf_take_trace(perf, trace, 0, UINT64_MAX);
	perf_numbers(perf, AT(0, 0), PERF_RECORD_LOST_SAMPLES, CHAIN(42), 1);
	result = analyse_recording(perf, QUERY("cpus tasks"));
	expect_rows(result, "tasks tid=10", "unknown_ns", "8000");
	expect_rows(result, "cpus cpu=0", "busy_ns unknown_ns", "0 8000");
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(own_records_give_the_arrivals),
		TEST(without_arrivals_nothing_runs_or_waits),
		TEST(cpu_that_was_left_out_may_run_any_task),
		TEST(off_cpu_samples_give_a_profile),
		TEST(filtered_samples_are_not_lost),
		TEST(loss_at_the_end_is_a_gap),
	};

	return RUN_TESTS(argc, argv, "perf_target", tests);
}
