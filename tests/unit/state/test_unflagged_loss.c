// SPDX-License-Identifier: GPL-2.0-or-later
/* Recordings that lack events without any flag that says so. */
#include "support/analyse.h"

static void wait_for_an_untraced_cpu_is_excluded(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 2);
	g_autoptr(Result) result = NULL;
	const char *events[] = { "sched_waking", "sched_wakeup" };

	emit_switch(trace, 0, 100, IDLE, RUNNABLE, 20);
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
		trace_record(trace, 0, 200 + i, 20, events[i],
			     VALUES(NUMBER("pid", 10), NUMBER("target_cpu", 1)));
	emit_switch(trace, 0, 300, 20, ASLEEP, IDLE);
	emit_switch(trace, 0, 400 * MS, IDLE, RUNNABLE, 10);
	result = analyse(trace, QUERY("totals"));
	expect_rows(result, "totals", "count excluded", "0 1");
	expect_rows(result, "health", "kind cpu", "not_recorded 1");
}

/* Only task 20 passes the filter. Task 10 runs unseen while the CPU seems to be idle. */
static void filtered_task_is_not_kept_waiting_by_an_idle_cpu(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, 20, ASLEEP, 30);
	emit_switch(trace, 0, 200, 40, ASLEEP, 20);
	emit_wakeup(trace, 0, 300, 10);
	emit_switch(trace, 0, 400, 20, ASLEEP, IDLE);
	emit_wakeup(trace, 0, 9000, 20);
	emit_switch(trace, 0, 9050, IDLE, RUNNABLE, 20);
	emit_switch(trace, 0, 9900, 20, ASLEEP, 10);
	result = analyse(trace, QUERY("latency"));
	expect_rows(result, "latency", "tid count excluded max_ns", "10 0 1 -; 20 1 0 50");
}

static void spans_end_with_the_instance_that_holds_them(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	emit_tick(trace, 0, 1 * SECONDS);
	emit_tick(trace, 0, 9 * SECONDS);
	trace_add_instance(trace, "short", "local");
	emit_switch(trace, 0, 5 * SECONDS, 10, ASLEEP, 20);
	emit_switch(trace, 0, 5 * SECONDS + 100, 20, ASLEEP, 10);
	result = analyse(trace, QUERY("cpus"));
	expect_rows(result, "cpus", "busy_ns unknown_ns", "100 7999999900");
}

static void wait_that_never_ends_has_its_length_so_far(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	emit_wakeup(trace, 0, 100, 20);
	emit_switch(trace, 0, 200, IDLE, RUNNABLE, 20);
	emit_wakeup(trace, 0, 1 * SECONDS, 10);
	emit_tick(trace, 0, 6 * SECONDS);
	result = analyse(trace, QUERY("latency"));
	expect_rows(result, "latency", "tid count unfinished", "10 0 1; 20 1 0");
	expect_rows(result, "latency tid=10", "unfinished_max_ns", "5000000000");
}

static void commit_overruns_are_lost_events(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	trace_add_text_option(trace, OPTION_CPUSTAT, "CPU: 0\noverrun: 0\ncommit overrun: 500\n");
	emit_tick(trace, 0, 100);
	result = analyse(trace, QUERY("sources"));
	expect_rows(result, "health", "kind count", "lost_events 500");
}

/* Only a switch from idle gives these kernels away, and a loaded machine has none for long. */
static void shifted_states_are_found_after_a_busy_start(void)
{
	enum {
		SHIFTED_RUNNABLE = 1,
		SHIFTED_ASLEEP = 2,
		BUSY_SWITCHES = 4000
	};
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	for (int i = 0; i < BUSY_SWITCHES; i++)
		emit_switch(trace, 0, 100 + i, 10 + i % 2, SHIFTED_RUNNABLE, 11 - i % 2);
	emit_switch(trace, 0, 9000, 10, SHIFTED_ASLEEP, IDLE);
	emit_switch(trace, 0, 9500, IDLE, SHIFTED_RUNNABLE, 11);
	result = analyse(trace, QUERY("tasks"));
	expect_int(result_sum(result, "tasks", "preemptions"), BUSY_SWITCHES);
}

static void stack_declared_without_brackets_is_read(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;
	uint64_t frames[] = { inside(trace, "inner"), inside(trace, "outer") };

	emit_stack(trace, 0, 100, frames, G_N_ELEMENTS(frames));
	trace_edit_format(trace, "kernel_stack", "caller[8];\toffset:16;\tsize:64",
			  "caller;\toffset:16;\tsize:0");
	result = analyse(trace, QUERY("functions"));
	expect_rows(result, "functions", "function self total", "inner 1 1; outer 0 1");
	expect_healthy(result);
}

/* Each page in turn, since the pages at the end of a block have their neighbour in the next. */
static void page_with_a_wrong_time_is_left_out_wherever_it_lies(void)
{
	enum {
		PAGES = 70
	};

	for (unsigned int wrong = 0; wrong < PAGES - 1; wrong++) {
		g_autoptr(Trace) trace = TRACE();
		g_autoptr(Result) result = NULL;

		for (unsigned int page = 0; page < PAGES; page++) {
			uint64_t time =
				100 * (page + UINT64_C(1)) + (page == wrong ? 1000 * SECONDS : 0);

			ring_open_page(trace_ring(trace, 0), time);
			emit_tick(trace, 0, time);
		}
		set_case("page %u", wrong);
		result = analyse(trace, QUERY("sources"));
		expect_rows(result, "sources", "events end_ns", "69 7000");
		expect_rows(result, "health", "kind count", "damaged 1");
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(wait_for_an_untraced_cpu_is_excluded),
		TEST(filtered_task_is_not_kept_waiting_by_an_idle_cpu),
		TEST(spans_end_with_the_instance_that_holds_them),
		TEST(wait_that_never_ends_has_its_length_so_far),
		TEST(commit_overruns_are_lost_events),
		TEST(shifted_states_are_found_after_a_busy_start),
		TEST(stack_declared_without_brackets_is_read),
		TEST(page_with_a_wrong_time_is_left_out_wherever_it_lies),
	};

	return RUN_TESTS(argc, argv, "blind_spots", tests);
}
