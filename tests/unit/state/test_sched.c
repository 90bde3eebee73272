// SPDX-License-Identifier: GPL-2.0-or-later
/* What spans, states and wake-ups mean, and how loss and filters bear on them. */
#include "support/scenario.h"

#define WAITS "tid count excluded max_ns"

static void spans_at_the_edges_are_partial(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	trace->running[0] = 10;
	emit_tick(trace, 0, 100);
	emit_switch(trace, 0, 150, 10, ASLEEP, 20);
	emit_switch(trace, 0, 400, 20, ASLEEP, 30);
	emit_tick(trace, 0, 410);
	result = analyse(trace, QUERY("spans"));
	expect_rows(result, "spans", "start_ns dur_ns tid partial",
		    "100 50 10 1; 150 250 20 0; 400 10 30 1");
	expect_rows(result, "spans tid=30", "end_state", "-");
}

static void time_before_a_stranger_leaves_is_unknown(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, IDLE, RUNNABLE, 10);
	emit_switch(trace, 0, 400, 20, ASLEEP, IDLE);
	emit_tick(trace, 0, 450);
	result = analyse(trace, QUERY("cpus"));
	expect_rows(result, "cpus", "switches busy_ns idle_ns unknown_ns", "2 0 50 300");
	expect_rows(result, "health kind=inconsistent", "cpu count", "0 1");
}

static void each_cpu_has_an_idle_task_that_never_waits(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 2);
	g_autoptr(Result) result = NULL;

	emit_waking(trace, 0, 100, 10);
	emit_switch(trace, 0, 110, IDLE, PREEMPTED, 10);
	emit_tick(trace, 1, 100);
	emit_switch(trace, 1, 130, IDLE, RUNNABLE, 20);
	emit_switch(trace, 0, 200, 10, ASLEEP, IDLE);
	result = analyse(trace, QUERY(SCHED_TABLES));
	expect_rows(result, "tasks tid=0", "run_ns runnable_ns preemptions", "10 0 0; 30 0 0");
	expect_int(result_count(result, "latency tid=0"), 0);
}

static void wait_starts_at_the_first_wake_event(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 2);
	g_autoptr(Result) usual = NULL;
	g_autoptr(Result) from_wakeup = NULL;

	emit_scenario(trace);
	usual = analyse(trace, QUERY(SCHED_TABLES));
	expect_rows(usual, "worst", "tid cpu start_ns dur_ns", "10 1 1300 40");
	from_wakeup = analyse(trace, QUERY(SCHED_TABLES, .request.question.from_wakeup = true));
	expect_rows(from_wakeup, "worst", "tid cpu start_ns dur_ns", "10 1 1310 30");
}

static void new_task_waits_from_its_first_wakeup(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, IDLE, RUNNABLE, 10);
	emit_fork(trace, 0, 200, 11);
	emit_wake(trace, 0, 220, "sched_wakeup_new", 11);
	emit_switch(trace, 0, 290, 10, ASLEEP, 11);
	result = analyse(trace, QUERY(SCHED_TABLES));
	expect_rows(result, "latency", WAITS, "11 1 0 70");
}

static void waking_a_preempted_task_is_no_wakeup(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, 10, PREEMPTED, 20);
	emit_waking(trace, 0, 150, 10);
	emit_switch(trace, 0, 300, 20, ASLEEP, 10);
	result = analyse(trace, QUERY(SCHED_TABLES));
	expect_rows(result, "totals", "count max_ns", "0 -");
	expect_rows(result, "tasks tid=10", "runnable_ns sleep_ns", "200 0");
}

static void wait_before_a_cpus_first_event_counts_unless_it_lost_events(void)
{
	for (int lost = 0; lost < 2; lost++) {
		g_autoptr(Trace) trace = TRACE(.cpus = 2);
		g_autoptr(Result) result = NULL;

		emit_waking(trace, 0, 100, 10);
		if (lost)
			ring_lose(trace_ring(trace, 1), 5);
		emit_switch(trace, 1, 400, IDLE, RUNNABLE, 10);
		result = analyse(trace, QUERY(SCHED_TABLES));
		expect_rows(result, "latency", WAITS, lost ? "10 0 1 -" : "10 1 0 300");
	}
}

static void loss_is_never_bridged(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, IDLE, RUNNABLE, 10);
	emit_waking(trace, 0, 200, 20);
	ring_lose(trace_ring(trace, 0), 7);
	emit_waking(trace, 0, 900, 30);
	emit_switch(trace, 0, 920, 10, ASLEEP, 20);
	emit_switch(trace, 0, 950, 20, ASLEEP, 30);
	ring_lose(trace_ring(trace, 0), 4);
	emit_tick(trace, 0, 1000);
	result = analyse(trace, QUERY(SCHED_TABLES));
	expect_rows(result, "spans", "start_ns dur_ns tid partial",
		    "100 100 10 1; 900 20 10 1; 920 30 20 0");
	expect_rows(result, "cpus", "busy_ns idle_ns unknown_ns", "150 0 750");
	expect_rows(result, "latency", WAITS, "20 0 1 -; 30 1 0 50");
	expect_rows(result, "health", "kind cpu count", "lost_events 0 11");
}

static void sleep_is_not_measured_across_another_cpus_gap(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 2);
	g_autoptr(Result) result = NULL;

	/* The task may have woken, run and slept again on CPU 1. */
	emit_switch(trace, 0, 100, 10, ASLEEP, IDLE);
	emit_switch(trace, 1, 200, IDLE, RUNNABLE, 20);
	ring_lose(trace_ring(trace, 1), 3);
	emit_tick(trace, 1, 800);
	emit_waking(trace, 0, 900, 10);
	emit_switch(trace, 0, 950, IDLE, RUNNABLE, 10);
	result = analyse(trace, QUERY("tasks"));
	expect_rows(result, "tasks tid=10", "sleep_ns runnable_ns", "0 50");
}

/* Old kernels do not flag the first page. */
static void statistics_show_that_a_buffer_wrapped(void)
{
	static const char stats[] = "entries: 0\noverrun: 12\nread events: 1\n";
	g_autoptr(Trace) trace = TRACE(.container = AS_DIRECTORY, .cpus = 2);
	g_autoptr(Result) result = NULL;
	const char *path;

	emit_switch(trace, 0, 100, IDLE, RUNNABLE, 10);
	emit_switch(trace, 1, 400, 20, ASLEEP, IDLE);
	path = trace_save(trace, "input");
	scratch_write("input/per_cpu/cpu1/stats", stats, sizeof(stats) - 1);
	result = analyse_files(PATHS(path), QUERY("cpus"));
	expect_rows(result, "cpus cpu=1", "busy_ns unknown_ns", "0 300");
	expect_rows(result, "health kind=lost_events", "cpu count", "1 12");
}

static void reused_pid_is_a_new_task(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, IDLE, RUNNABLE, 10);
	emit_exit(trace, 0, 150);
	emit_switch(trace, 0, 200, 10, ZOMBIE, 20);
	trace_set_name(trace, 10, "heir");
	emit_fork(trace, 0, 300, 10);
	emit_wake(trace, 0, 310, "sched_wakeup_new", 10);
	emit_switch(trace, 0, 320, 20, ASLEEP, 10);
	emit_switch(trace, 0, 350, 10, ASLEEP, IDLE);
	result = analyse(trace, QUERY(SCHED_TABLES));
	expect_rows(result, "tasks tid=10", "comm run_ns runnable_ns sleep_ns",
		    "task10 100 0 0; heir 30 10 0");
}

static void rename_keeps_the_task_and_spans_keep_the_old_name(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 2);
	g_autoptr(Result) result = NULL;

	emit_scenario(trace);
	result = analyse(trace, QUERY(SCHED_TABLES));
	expect_rows(result, "spans tid=20", "start_ns comm", "1000 task20; 1500 renamed");
	expect_rows(result, "tasks tid=20", "comm", "renamed");
}

/* A stream numbers its first few hundred comms, and each CPU here meets them in another order. */
static void switches_alone_show_every_change_of_name(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 2);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(GString) wanted = g_string_new(NULL);
	g_autoptr(Result) result = NULL;

	for (unsigned int run = 0; run < 3000; run++) {
		unsigned int cpu = g_rand_boolean(random);
		g_autofree char *name =
			g_strdup_printf("name%d", g_rand_int_range(random, 0, run % 2 ? 3 : 900));

		emit_switch(trace, cpu, 100 + 10 * run, IDLE, RUNNABLE, 10);
		trace_set_name(trace, 10, name);
		emit_switch(trace, cpu, 105 + 10 * run, 10, ASLEEP, IDLE);
		g_string_append_printf(wanted, "%s%s", run ? "; " : "", name);
	}
	result = analyse(trace, QUERY("spans"));
	expect_rows(result, "spans tid=10", "comm", wanted->str);
}

static void tasks_of_one_name_have_their_own_rows(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	trace_set_name(trace, 10, "worker");
	trace_set_name(trace, 11, "worker");
	emit_switch(trace, 0, 100, IDLE, RUNNABLE, 10);
	emit_switch(trace, 0, 200, 10, ASLEEP, 11);
	emit_switch(trace, 0, 250, 11, ASLEEP, IDLE);
	result = analyse(trace, QUERY("tasks"));
	expect_rows(result, "tasks comm=worker", "tid pid run_ns", "10 - 100; 11 - 50");
}

static void filters_select_results_but_keep_the_state(void)
{
	static const struct {
		Query query;
		const char *columns, *wanted;
	} cases[] = {
		{ { "spans", .times = "+200ns,+400ns", .cpus = "1" },
		  "start_ns dur_ns tid partial",
		  "1200 140 20 1; 1340 60 10 1" },
		{ { "cpus", .times = "0.00000105,0.0000012" },
		  "cpu busy_ns idle_ns unknown_ns",
		  "0 50 100 0; 1 150 0 0" },
		{ { "cpus", .times = ",+50ns +20ns,+70ns", .cpus = "0" }, "cpu busy_ns", "0 70" },
		{ { "tasks", .task = "renamed" }, "tid run_ns", "20 840" },
		{ { "tasks", .task = "task1*" }, "tid run_ns", "10 360" },
		{ { "tasks", .task = "20", .cpus = "0" }, "tid run_ns", "20 500" },
		{ { "tasks", .task = "task20" }, "tid", "" },
		{ { "tasks", .pids = "5" }, "tid pid", "10 5" },
		{ { "latency", .task = "10" }, "tid max_ns", "10 40" },
		{ { "latency", .cpus = "0" }, "tid", "" },
		{ { "latency", .times = "+400ns," }, "tid", "" },
		{ { "sources", .request.view.relative = true }, "start_ns end_ns", "0 5000000000" },
		{ { "tasks", .times = ",+600ns", .request.view = { .sort = "blocked", .top = 1 } },
		  "tid",
		  "10" },
	};
	g_autoptr(Trace) trace = TRACE(.container = AS_DIRECTORY, .cpus = 2);
	g_autoptr(RsCapture) capture = NULL;

	emit_scenario(trace);
	g_string_assign(trace->tgids, "10 5\n20 20\n");
	capture = import_file(trace_save(trace, "input"));
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Result) result = analyse_capture(capture, &cases[i].query);

		set_case("row %zu", i);
		expect_rows(result, cases[i].query.tables, cases[i].columns, cases[i].wanted);
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(spans_at_the_edges_are_partial),
		TEST(time_before_a_stranger_leaves_is_unknown),
		TEST(each_cpu_has_an_idle_task_that_never_waits),
		TEST(wait_starts_at_the_first_wake_event),
		TEST(new_task_waits_from_its_first_wakeup),
		TEST(waking_a_preempted_task_is_no_wakeup),
		TEST(wait_before_a_cpus_first_event_counts_unless_it_lost_events),
		TEST(loss_is_never_bridged),
		TEST(sleep_is_not_measured_across_another_cpus_gap),
		TEST(statistics_show_that_a_buffer_wrapped),
		TEST(reused_pid_is_a_new_task),
		TEST(rename_keeps_the_task_and_spans_keep_the_old_name),
		TEST(switches_alone_show_every_change_of_name),
		TEST(tasks_of_one_name_have_their_own_rows),
		TEST(filters_select_results_but_keep_the_state),
	};

	return RUN_TESTS(argc, argv, "sched", tests);
}
