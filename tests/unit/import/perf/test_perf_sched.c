// SPDX-License-Identifier: GPL-2.0-or-later
/* Scheduler analysis from perf's tracepoint samples and switch records, and what perf loses. */
#include "support/perf_machine.h"

#define OUT PERF_RECORD_MISC_SWITCH_OUT
#define OUT_PREEMPTED (OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)

static Result *analyse_sched(const Recording *perf, const char *tables)
{
	return analyse_files(PATHS(perf_save(perf, "perf.data")), QUERY(tables));
}

static void exiting_thread_has_pid_minus_one(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;
	const Ring *ring = trace_ring(trace, 0);
	const WrittenRecord *last;

	emit_switch(trace, 0, 1000, IDLE, RUNNABLE, 101);
	emit_switch(trace, 0, 1700, 101, DEAD, IDLE);
	perf_take_trace(perf, trace, 0, 1001);
	perf_comm(perf, AT(0, 100, .tid = 101), "task101", false);
	perf_exit(perf, AT(1600, 100, .tid = 101));
	last = &g_array_index(ring->records, WrittenRecord, 1);
	perf_sample_with(perf, AT(1700, -1),
			 &(SampleContent){ .period = 1,
					   .raw = ring->pages.array->data + last->offset,
					   .raw_size = last->size });
	result = analyse_sched(perf, "spans tasks tree");
	expect_rows(result, "spans partial=0", "start_ns dur_ns tid", "1000 700 101");
	expect_rows(result, "tasks tid=101", "pid comm run_ns", "100 task101 700");
	expect_int(result_count(result, "tasks tid=-1"), 0);
	expect_rows(result, "tree depth=1", "comm total", "swapper 1; task101 1");
	expect_rows(result, "health kind=inconsistent", "detail", "");
}

static void switch_cpu_wide(Recording *perf, uint64_t time, int prev, uint16_t misc, int next)
{
	perf_switch(perf, AT(time, prev), misc, next);
	perf_switch(perf, AT(time, next), 0, prev);
}

static void cpu_wide_switch_records(void)
{
	for (int big_endian = 0; big_endian <= 1; big_endian++) {
		g_autoptr(Recording) perf = RECORDING(.big_endian = big_endian);
		g_autoptr(Result) result = NULL;

		set_case("big-endian %d", big_endian);
		perf_comm(perf, AT(0, 10), "ten", false);
		switch_cpu_wide(perf, 1000, IDLE, OUT, 10);
		switch_cpu_wide(perf, 1100, 10, OUT_PREEMPTED, 20);
		switch_cpu_wide(perf, 1400, 20, OUT, 10);
		switch_cpu_wide(perf, 1450, 10, OUT, IDLE);
		switch_cpu_wide(perf, 2000, IDLE, OUT, 20);
		result = analyse_sched(perf, "spans cpus tasks");
		expect_rows(result, "spans partial=0", "start_ns dur_ns tid prio",
			    "1000 100 10 -; 1100 300 20 -; 1400 50 10 -; 1450 550 0 -");
		expect_rows(result, "cpus cpu=0", "switches busy_ns idle_ns unknown_ns",
			    "5 450 550 0");
		expect_rows(result, "tasks tid=10", "comm run_ns runnable_ns switches preemptions",
			    "ten 150 300 2 1");
		expect_rows(result, "health kind=inconsistent", "detail", "");
	}
}

static void switch_records_of_one_task(void)
{
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;

	perf_switch(perf, AT(1000, 10), 0, -1);
	perf_switch(perf, AT(1100, 10), OUT_PREEMPTED, -1);
	perf_switch(perf, AT(1400, 10, 1), 0, -1);
	perf_switch(perf, AT(1450, 10, 1), OUT, -1);
	perf_switch(perf, AT(1800, 10), 0, -1);
	perf_switch(perf, AT(2000, 10), OUT, -1);
	result = analyse_sched(perf, "spans cpus tasks");
	expect_rows(result, "spans partial=0", "cpu start_ns dur_ns tid",
		    "0 1000 100 10; 1 1400 50 10; 0 1800 200 10");
	/* Nothing says what ran in between, so it is not idle time. */
	expect_rows(result, "cpus", "cpu busy_ns idle_ns unknown_ns", "0 300 0 700; 1 50 0 950");
	expect_rows(result, "tasks", "tid run_ns runnable_ns preemptions migrations",
		    "10 350 300 1 2");
	expect_rows(result, "health kind=inconsistent", "detail", "");
}

/* The second half of a CPU-wide switch is counted, but puts nothing on the timeline. */
static void trace_without_a_timeline_lasts_no_time(void)
{
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;

	perf_switch(perf, AT(1000, 10), 0, IDLE);
	result = analyse_sched(perf, "cpus");
	expect_rows(result, "cpus cpu=0", "switches busy_ns idle_ns unknown_ns", "0 0 0 0");
}

static void switch_seen_both_ways_counts_once(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 1000, IDLE, RUNNABLE, 10);
	emit_switch(trace, 0, 1700, 10, BLOCKED, IDLE);
	perf_take_trace(perf, trace, 0, UINT64_MAX);
	switch_cpu_wide(perf, 1001, IDLE, OUT, 10);
	switch_cpu_wide(perf, 1701, 10, OUT, IDLE);
	result = analyse_sched(perf, "spans cpus");
	expect_rows(result, "spans partial=0", "start_ns dur_ns tid end_state", "1000 700 10 D");
	expect_rows(result, "cpus cpu=0", "switches", "2");
}

static void loss_is_never_bridged(void)
{
	for (PerfForm form = PERF_AS_FILE; form <= PERF_AS_DIRECTORY; form++) {
		g_autoptr(Trace) trace = TRACE(.cpus = 2);
		g_autoptr(Recording) perf = RECORDING(.form = form);
		g_autoptr(Result) result = NULL;

		set_case("form %d", form);
		emit_switch(trace, 0, 1000, IDLE, RUNNABLE, 10);
		emit_switch(trace, 1, 1000, IDLE, RUNNABLE, 30);
		emit_waking(trace, 0, 1100, 20);
		emit_tick(trace, 1, 2000);
		emit_tick(trace, 1, 3000);
		emit_tick(trace, 1, 4000);
		emit_switch(trace, 0, 5000, 10, ASLEEP, 20);
		emit_switch(trace, 0, 6000, 20, ASLEEP, IDLE);
		emit_switch(trace, 1, 6000, 30, ASLEEP, IDLE);
		/* The loss comes to light several rounds after it began. */
		for (uint64_t time = 1000; time < 5000; time += 1000) {
			perf_take_trace(perf, trace, time, time + 1000);
			perf_round(perf);
		}
		perf_lost(perf, AT(5000, 10), 42);
		perf_take_trace(perf, trace, 5000, UINT64_MAX);
		/* perf ends with the same loss, as a sum. */
		perf_numbers(perf, AT(0, 0), PERF_RECORD_LOST_SAMPLES, CHAIN(42), 1);
		result = analyse_sched(perf, SCHED_TABLES);
		expect_rows(result, "health", "kind cpu count", "lost_events 0 42");
		expect_rows(result, "cpus", "cpu busy_ns idle_ns unknown_ns",
			    "0 1100 0 3900; 1 5000 0 0");
		expect_rows(result, "spans partial=0", "cpu start_ns dur_ns tid",
			    "0 5000 1000 20; 1 1000 5000 30");
		expect_rows(result, "totals", "count excluded", "0 1");
	}
}

static void lost_samples_and_throttling_are_noted(void)
{
	machine_install();
	for (int throttled = 0; throttled <= 1; throttled++) {
		g_autoptr(Recording) perf = RECORDING();
		g_autoptr(Result) result = NULL;
		uint64_t id = perf_event_id(0, 0);

		set_case("throttled %d", throttled);
		perf_sample(perf, AT(1000, 10), 5, KERNEL(KERNEL_READ));
		for (uint64_t time = 2000; time <= 4000; time += 1000) {
			if (throttled) {
				perf_numbers(perf, AT(time, 10), PERF_RECORD_THROTTLE,
					     CHAIN(time, id, id), 3);
				perf_numbers(perf, AT(time + 9, 10), PERF_RECORD_UNTHROTTLE,
					     CHAIN(time + 9, id, id), 3);
			} else {
				perf_numbers(perf, AT(time, 10), PERF_RECORD_LOST_SAMPLES, CHAIN(7),
					     1);
			}
		}
		perf_sample(perf, AT(5000, 10), 5, KERNEL(KERNEL_READ));
		result = analyse_perf(perf, QUERY("functions"));
		expect_rows(result, "functions", "function total", "read 10");
		expect_rows(result, "health", "count", throttled ? "3" : "21");
		if (throttled)
			expect_contains(result_rows(result, "health", "detail"), "throttled");
		else
			expect_rows(result, "health", "kind", "lost_events");
	}
}

static void reused_pid_is_a_new_task(void)
{
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;

	machine_install();
	start_process(perf, 10, "shell");
	for (uint64_t i = 1; i <= 2; i++) {
		perf_fork(perf, AT(1000 * i, 10), 11, 11);
		perf_comm(perf, AT(1000 * i + 1, 11), i == 1 ? "first" : "second", false);
		perf_sample(perf, AT(1000 * i + 2, 11), i, USER(APP_F));
		perf_exit(perf, AT(1000 * i + 3, 11));
	}
	result = analyse_perf(perf, QUERY("tree"));
	expect_rows(result, "tree depth=2", "path total", "first/f 1; second/f 2");
}

static void samples_alone_cannot_answer_sched(void)
{
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;

	perf_sample(perf, AT(1000, 10), 5, KERNEL(KERNEL_READ));
	result = analyse_sched(perf, "cpus");
	expect_error(result, RS_ERROR_MISSING, "sched_switch");
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(exiting_thread_has_pid_minus_one),
		TEST(cpu_wide_switch_records),
		TEST(switch_records_of_one_task),
		TEST(trace_without_a_timeline_lasts_no_time),
		TEST(switch_seen_both_ways_counts_once),
		TEST(loss_is_never_bridged),
		TEST(lost_samples_and_throttling_are_noted),
		TEST(reused_pid_is_a_new_task),
		TEST(samples_alone_cannot_answer_sched),
	};

	return RUN_TESTS(argc, argv, "perf_sched", tests);
}
