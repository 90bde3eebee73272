// SPDX-License-Identifier: GPL-2.0-or-later
/* Where perf's records meet another input's, or leave something unsaid. */
#include "support/perf_machine.h"

static Result *analyse_both(const Trace *trace, const Recording *perf, const Query *query)
{
	return analyse_files(PATHS(trace_save(trace, "trace.dat"), perf_save(perf, "perf.data")),
			     query);
}

static void fork_before_the_first_sample_is_the_same_task(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 1000, IDLE, RUNNABLE, 10);
	emit_fork(trace, 0, 1100, 20);
	emit_switch(trace, 0, 1200, 10, ASLEEP, 20);
	emit_switch(trace, 0, 1300, 20, PREEMPTED, IDLE);
	emit_switch(trace, 0, 3000, IDLE, RUNNABLE, 20);
	emit_switch(trace, 0, 3100, 20, ASLEEP, IDLE);
	perf_fork(perf, AT(1090, 10), 20, 20);
	perf_sample(perf, AT(2000, 10), 1, KERNEL(KERNEL_READ));
	result = analyse_both(trace, perf, QUERY("tasks"));
	expect_rows(result, "tasks tid=20", "pid run_ns runnable_ns", "20 200 1700");
}

static void another_boots_list_is_not_borrowed(void)
{
	for (uint64_t slide = 0; slide <= 0x200000; slide += 0x200000) {
		g_autoptr(Trace) trace = TRACE();
		g_autoptr(Recording) perf = RECORDING();
		g_autoptr(Result) result = NULL;
		uint64_t text = trace_address(trace, "_text") + slide;

		emit_tick(trace, 0, 1000);
		perf_map(perf, AT(0, -1), text, 0x10000, text, "[kernel.kallsyms]_text", NULL);
		perf_sample(perf, AT(1000, 10), 1, KERNEL(inside(trace, "work") + slide));
		trace_address(trace, "_etext");
		result = analyse_both(trace, perf, QUERY("functions"));
		expect_int(result_count(result, "functions function=work"), !slide);
	}
}

static void same_samples_twice_are_noted(void)
{
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;
	const char *path;

	for (uint64_t time = 1000; time < 1005; time++)
		perf_sample(perf, AT(time, 10), 1, KERNEL(KERNEL_READ));
	path = perf_save(perf, "perf.data");
	result = analyse_files(PATHS(path, path), QUERY("functions"));
	expect_int(result_count(result, "health kind=duplicate"), 1);
}

static void exit_ends_a_tasks_last_run(void)
{
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;

	machine_install();
	perf_switch(perf, AT(1000, 10), 0, -1);
	perf_exit(perf, AT(1700, 10));
	perf_switch(perf, AT(2000, 20), 0, -1);
	perf_exit(perf, AT(2050, 20));
	result = analyse_perf(perf, QUERY("spans"));
	expect_rows(result, "spans", "tid dur_ns end_state", "10 700 X; 20 50 X");
	expect_rows(result, "health kind=inconsistent", "count", "");
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(fork_before_the_first_sample_is_the_same_task),
		TEST(another_boots_list_is_not_borrowed),
		TEST(same_samples_twice_are_noted),
		TEST(exit_ends_a_tasks_last_run),
	};

	return RUN_TESTS(argc, argv, "perf_together", tests);
}
