// SPDX-License-Identifier: GPL-2.0-or-later
/* `why`, on schedules whose causes follow from the definitions. */
#include "support/analyse.h"
#include "support/kernel_events.h"

#define TABLES "delays causes chain notes timeline"
#define WHY(kind, ...) \
	QUERY(TABLES, .request.question = { .latency.kinds = (kind), .why.delays = 1, __VA_ARGS__ })
#define CAUSES "cause tid detail dur_ns"

enum {
	VICTIM = 1,
	WAKER,
	OTHER
};

static Trace *started(unsigned int cpus)
{
	Trace *trace = KERNEL_TRACE(.cpus = cpus);

	emit_switch(trace, 0, 10, IDLE, RUNNABLE, VICTIM);
	for (unsigned int cpu = 1; cpu < cpus; cpu++)
		emit_switch(trace, cpu, 10, IDLE, RUNNABLE, WAKER + (int)cpu - 1);
	return trace;
}

static void the_holder_decides_the_finding(void)
{
	static const struct {
		int prio;
		bool is_waker;
		const char *finding;
	} cases[] = {
		{ 10, false, "preempted" },
		{ 50, false, "cpu_contention" },
		/* The victim waited for no task, and no longer than a switch takes. */
		{ 90, false, "cpu_contention" },
		{ 90, true, "cpu_contention" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Trace) trace = started(2);
		g_autoptr(Result) result = NULL;

		set_case("prio %d", cases[i].prio);
		trace_set_prio(trace, VICTIM, 50);
		trace_set_prio(trace, OTHER, cases[i].prio);
		emit_switch(trace, 0, 20, VICTIM, ASLEEP, OTHER);
		wake_for(trace, !cases[i].is_waker, 100, VICTIM, 0);
		emit_switch(trace, 0, 200, OTHER, PREEMPTED, VICTIM);
		result = analyse(trace, WHY("wakeup"));
		expect_rows(result, "delays tid=1 prio=50 dur_ns=100", "finding", cases[i].finding);
		expect_rows(result, "causes", CAUSES, "task 3 - 100");
	}
}

static void the_innermost_interrupt_counts(void)
{
	g_autoptr(Trace) trace = started(1);
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, VICTIM, PREEMPTED, OTHER);
	enter_softirq(trace, 0, 140, NET_RX);
	enter_irq(trace, 0, 150, 5, "eth0");
	leave_irq(trace, 0, 180, 5);
	leave_softirq(trace, 0, 200, NET_RX);
	emit_switch(trace, 0, 210, OTHER, ASLEEP, VICTIM);
	result = analyse(trace, WHY("preempt"));
	expect_rows(result, "causes", CAUSES,
		    "task 3 - 50; softirq - NET_RX 30; hardirq - eth0 30");
	expect_rows(result, "delays", "finding", "irq_storm");
}

static void a_preempted_softirq_goes_with_its_task(void)
{
	g_autoptr(Trace) trace = started(1);
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, VICTIM, PREEMPTED, OTHER);
	enter_softirq(trace, 0, 110, NET_RX);
	emit_switch(trace, 0, 120, OTHER, PREEMPTED, WAKER);
	trace->flags = 0;
	emit_switch(trace, 0, 150, WAKER, ASLEEP, OTHER);
	trace->flags = IN_SOFTIRQ;
	leave_softirq(trace, 0, 155, NET_RX);
	emit_switch(trace, 0, 160, OTHER, ASLEEP, VICTIM);
	result = analyse(trace, WHY("preempt"));
	expect_rows(result, "causes", CAUSES, "task 3 - 15; task 2 - 30; softirq - NET_RX 15");
}

static Trace *moved_while_waiting(bool is_recorded)
{
	Trace *trace = started(2);

	emit_switch(trace, 1, 50, WAKER, ASLEEP, IDLE);
	emit_switch(trace, 0, 100, VICTIM, PREEMPTED, OTHER);
	emit_switch(trace, 1, 130, IDLE, RUNNABLE, 4);
	if (is_recorded)
		emit_migration(trace, 1, 170, VICTIM, 0, 1);
	emit_switch(trace, 1, 200, 4, ASLEEP, VICTIM);
	return trace;
}

static void a_wait_follows_its_queue(void)
{
	g_autoptr(Trace) recorded = moved_while_waiting(true);
	g_autoptr(Trace) unrecorded = moved_while_waiting(false);
	g_autoptr(Result) sure = analyse(recorded, WHY("preempt"));
	g_autoptr(Result) doubtful = analyse(unrecorded, WHY("preempt"));

	expect_rows(sure, "causes", CAUSES, "task 3 - 70; task 4 - 30");
	expect_rows(doubtful, "causes", CAUSES,
		    "task 3 - 30; task 4 or a task on the CPU that it came from 70");
	expect_contains(result_rows(doubtful, "notes note=record", "text"), "sched_migrate_task");
}

static void the_wakers_choice_of_cpu_is_no_move(void)
{
	g_autoptr(Trace) trace = started(2);
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 20, VICTIM, ASLEEP, OTHER);
	emit_waking(trace, 0, 100, VICTIM);
	emit_migration(trace, 0, 110, VICTIM, 0, 1);
	emit_switch(trace, 1, 150, WAKER, ASLEEP, VICTIM);
	result = analyse(trace, WHY("wakeup"));
	expect_rows(result, "causes", CAUSES, "task 2 - 50");
}

static void an_interrupts_wake_up_is_not_its_hosts(void)
{
	static const struct {
		uint64_t state;
		bool by_timer;
		const char *cause, *finding;
	} cases[] = {
		{ BLOCKED, false, "io 1 eth0 80", "io_wait" },
		{ ASLEEP, false, "unknown 1 woken by an interrupt: eth0 80", "unknown" },
		{ BLOCKED, true, "timer 1 watchdog_fn 80", "timer" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Trace) trace = started(1);
		g_autoptr(Result) result = NULL;

		set_case("%s", cases[i].finding);
		emit_switch(trace, 0, 20, VICTIM, cases[i].state, OTHER);
		if (cases[i].by_timer)
			enter_timer(trace, 0, 90, 1, 0, "watchdog_fn");
		else
			enter_irq(trace, 0, 90, 5, "eth0");
		wake_for(trace, 0, 100, VICTIM, 0);
		leave_timer(trace, 0, 110, 1);
		leave_irq(trace, 0, 110, 5);
		result = analyse(trace, WHY("sleep"));
		expect_rows(result, "causes", CAUSES, cases[i].cause);
		expect_rows(result, "delays", "finding", cases[i].finding);
	}
}

static void an_interrupt_thread_passes_io_on(void)
{
	static const char *const cases[][2] = { { "irq/26-nvme", "io 1 disk 254,16 70" },
						{ "server",
						  "unknown 2 woken by an interrupt: nvme 70" } };

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Trace) trace = started(2);
		g_autoptr(Result) result = NULL;

		trace_set_name(trace, WAKER, cases[i][0]);
		emit_switch(trace, 1, 15, WAKER, ASLEEP, IDLE);
		emit_switch(trace, 0, 20, VICTIM, BLOCKED, IDLE);
		enter_irq(trace, 1, 90, 26, "nvme");
		wake_for(trace, 1, 90, WAKER, 1);
		leave_irq(trace, 1, 90, 26);
		emit_switch(trace, 1, 90, IDLE, RUNNABLE, WAKER);
		emit_request(trace, 1, 95, "complete", "R", 8, 8);
		wake_for(trace, 1, 100, VICTIM, 0);
		result = analyse(trace, WHY("sleep", .latency.keys = PATHS("1")));
		expect_rows(result, "causes dur_ns=70", CAUSES, cases[i][1]);
		expect_rows(result, "causes dur_ns=10", CAUSES, "running 2 - 10");
	}
}

static Trace *timed_sleep(void)
{
	Trace *trace = started(1);

	arm_timer(trace, 0, 15, 1, 5900);
	emit_switch(trace, 0, 20, VICTIM, ASLEEP, IDLE);
	EMIT(trace, 0, 30, "cpu_idle", NUMBER("state", 3), NUMBER("cpu_id", 0));
	enter_timer(trace, 0, 1000, 1, 6000, "hrtimer_wakeup");
	wake_for(trace, 0, 1010, VICTIM, 0);
	leave_timer(trace, 0, 1020, 1);
	emit_switch(trace, 0, 1300, IDLE, RUNNABLE, VICTIM);
	return trace;
}

static void a_late_timer_stands_for_its_wake_up_and_its_sleep(void)
{
	g_autoptr(Trace) trace = timed_sleep();
	g_autoptr(Result) result = analyse(trace, QUERY(TABLES, .task = "task1"));

	expect_rows(result, "delays", "kind start_ns dur_ns finding", "timer 900 400 idle_exit");
	expect_rows(result, "causes", CAUSES,
		    "timer - fired late: idle state 3 100; hardirq - local_timer 20; idle - idle "
		    "state 3 280");
	expect_rows(result, "notes", "note cpu text",
		    "idle_state 0 CPU 0 had to leave idle state 3.");
}

static void an_idle_cpu_is_allowed_only_on_evidence(void)
{
	for (int comes_back = 0; comes_back < 2; comes_back++) {
		g_autoptr(Trace) trace = KERNEL_TRACE(.cpus = 2);
		g_autoptr(Result) result = NULL;

		emit_switch(trace, 1, 10, VICTIM, ASLEEP, IDLE);
		emit_switch(trace, 0, 10, IDLE, RUNNABLE, OTHER);
		wake_for(trace, 0, 100, VICTIM, 0);
		emit_switch(trace, 1, 180, IDLE, RUNNABLE, WAKER);
		emit_switch(trace, 0, 200, OTHER, ASLEEP, VICTIM);
		emit_switch(trace, 0, 210, VICTIM, ASLEEP, IDLE);
		wake_for(trace, 1, 300, VICTIM, comes_back);
		emit_switch(trace, comes_back, 301, trace->running[comes_back], RUNNABLE, VICTIM);
		result = analyse(trace, WHY("wakeup"));
		expect_rows(result, "notes", "note cpu tid dur_ns",
			    comes_back ? "idle_cpu 1 1 80" : "other_idle_cpu 1 1 80");
		expect_rows(result, "timeline", "cpu letters lane",
			    "0 a=3 aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa; "
			    "1 a=3 ................................................++++++++++++");
	}
}

static void missing_events_are_unknown_and_named(void)
{
	g_autoptr(Trace) trace = started(1);
	g_autoptr(Trace) bare = KERNEL_TRACE(.cpus = 1);
	g_autoptr(Result) no_wakes = NULL;
	g_autoptr(Result) no_switches = NULL;

	emit_marker(trace, 0, 100, "B|1|job");
	emit_switch(trace, 0, 110, VICTIM, ASLEEP, IDLE);
	emit_switch(trace, 0, 190, IDLE, RUNNABLE, VICTIM);
	emit_marker(trace, 0, 200, "E");
	no_wakes = analyse(trace, WHY(NULL));
	expect_rows(no_wakes, "causes", CAUSES,
		    "running 1 - 20; unknown 1 its wake-up is not recorded 80");
	expect_contains(result_rows(no_wakes, "notes note=record dur_ns=80", "text"),
			"trace-cmd record -i -e sched");

	bare->running[0] = VICTIM;
	emit_marker(bare, 0, 100, "B|1|job");
	emit_marker(bare, 0, 200, "E");
	no_switches = analyse(bare, WHY(NULL));
	expect_rows(no_switches, "causes", "cause dur_ns", "unknown 100");
	expect_contains(result_rows(no_switches, "health", "detail"), "trace-cmd record");
}

static void traced_calls_and_switch_stacks_say_where(void)
{
	g_autoptr(Trace) trace = started(2);
	uint64_t frames[] = { inside(trace, "trace_event_raw_event_sched_switch"),
			      inside(trace, "schedule"), inside(trace, "pipe_read") };
	Query query = *WHY("sleep");

	trace_address(trace, "end_of_text");
	emit_entry(trace, 1, 15, "serve", 0);
	emit_switch(trace, 0, 20, VICTIM, ASLEEP, IDLE);
	trace_record(trace, 0, 21, VICTIM, "kernel_stack",
		     VALUES(NUMBER("size", 3), LONGS("caller", frames, 3)));
	for (uint64_t time = 22; time < 40; time += 2)
		emit_call(trace, 1, time, time + 1, "often", 1);
	emit_call(trace, 1, 40, 95, "once", 1);
	wake_for(trace, 1, 100, VICTIM, 0);
	emit_return(trace, 1, 120, "serve", 0);
	for (unsigned int resumes = 0; resumes < 2; resumes++) {
		g_autoptr(Result) result = NULL;

		query.request.seek = (RsSeekOptions){ .least_input = resumes, .spacing = 1 };
		result = analyse(trace, &query);
		expect_rows(result, "causes", "cause tid stack", "running 2 serve;once");
		expect_rows(result, "chain", "tid state waker_tid stack",
			    "1 S 2 [kernel];pipe_read;schedule");
	}
}

static void stacks_outlast_the_stretches_that_are_skipped(void)
{
	g_autoptr(Trace) trace = started(2);
	uint64_t frames[] = { inside(trace, "trace_event_raw_event_sched_switch"),
			      inside(trace, "schedule"), inside(trace, "pipe_read") };
	Query query = *WHY("sleep");
	g_autoptr(Result) result = NULL;

	trace_address(trace, "end_of_text");
	emit_entry(trace, 1, 15, "serve", 0);
	emit_switch(trace, 1, 20, WAKER, BLOCKED, OTHER);
	trace_record(trace, 1, 21, WAKER, "kernel_stack",
		     VALUES(NUMBER("size", 3), LONGS("caller", frames, 3)));
	for (uint64_t time = 30; time < 90; time += 10)
		emit_tick(trace, 0, time);
	emit_switch(trace, 0, 100, VICTIM, ASLEEP, IDLE);
	wake_for(trace, 1, 200, WAKER, 1);
	emit_switch(trace, 1, 201, OTHER, RUNNABLE, WAKER);
	emit_call(trace, 1, 210, 390, "once", 1);
	wake_for(trace, 1, 400, VICTIM, 0);
	query.request.seek = (RsSeekOptions){ .least_input = 1, .spacing = 1 };
	result = analyse(trace, &query);
	expect_contains(result_rows(result, "chain tid=2", "stack"), "pipe_read");
	expect_rows(result, "causes cause=running tid=2", "stack", "serve;once");
}

static void a_holder_that_raises_its_priority_is_no_inversion(void)
{
	g_autoptr(Trace) trace = started(2);
	g_autoptr(Result) result = NULL;

	trace_set_prio(trace, VICTIM, 50);
	emit_switch(trace, 0, 20, VICTIM, ASLEEP, OTHER);
	wake_for(trace, 1, 100, VICTIM, 0);
	trace_set_prio(trace, OTHER, 19);
	emit_switch(trace, 0, 200, OTHER, ASLEEP, VICTIM);
	result = analyse(trace, WHY("wakeup"));
	expect_rows(result, "delays", "finding", "preempted");
}

static void a_later_pull_by_the_wakers_cpu_is_a_move(void)
{
	g_autoptr(Trace) trace = started(2);
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 20, VICTIM, ASLEEP, OTHER);
	emit_waking(trace, 1, MS, VICTIM);
	emit_migration(trace, 1, 9 * MS, VICTIM, 0, 1);
	emit_switch(trace, 1, 10 * MS, WAKER, ASLEEP, VICTIM);
	result = analyse(trace, WHY("wakeup"));
	expect_rows(result, "causes", CAUSES, "task 3 - 8000000; task 2 - 1000000");
}

static void a_timer_without_exits_claims_no_later_wake_up(void)
{
	g_autoptr(Trace) trace = started(1);
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 20, VICTIM, ASLEEP, OTHER);
	arm_timer(trace, 0, 30, 1, 5000);
	enter_timer(trace, 0, 100, 1, 5000, "tick");
	wake_for(trace, 0, 3000, VICTIM, 0);
	trace->flags = 0;
	emit_switch(trace, 0, 3005, OTHER, ASLEEP, VICTIM);
	result = analyse(trace, WHY(NULL));
	expect_rows(result, "delays", "kind dur_ns", "wakeup 5");
}

static void a_brief_call_does_not_stand_for_a_long_run(void)
{
	g_autoptr(Trace) trace = started(1);
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, VICTIM, PREEMPTED, OTHER);
	emit_call(trace, 0, 101, 110, "futex_wait", 0);
	emit_switch(trace, 0, 1000, OTHER, ASLEEP, VICTIM);
	result = analyse(trace, WHY("preempt"));
	expect_rows(result, "causes", "tid stack", "3 -");
}

static void an_events_stack_tells_what_its_interrupt_struck(void)
{
	g_autoptr(Trace) trace = started(1);
	uint64_t tick[] = { inside(trace, "update_se"),
			    inside(trace, "asm_sysvec_apic_timer_interrupt"),
			    inside(trace, "spin") };
	uint64_t wake[] = { inside(trace, "try_to_wake_up"), inside(trace, "pipe_write") };
	g_autoptr(Result) result = NULL;

	trace_address(trace, "end_of_text");
	emit_switch(trace, 0, 100, VICTIM, PREEMPTED, OTHER);
	for (uint64_t time = 110; time < 150; time += 10)
		emit_stack(trace, 0, time, wake, 2);
	trace->flags = IN_HARDIRQ;
	emit_stack(trace, 0, 500, tick, 3);
	trace->flags = 0;
	emit_switch(trace, 0, 1000, OTHER, ASLEEP, VICTIM);
	result = analyse(trace, WHY("preempt"));
	expect_rows(result, "causes", "tid stack", "3 [kernel];spin");
}

static void a_victim_that_sleeps_past_its_delay_is_still_followed(void)
{
	g_autoptr(Trace) trace = started(1);
	g_autoptr(Result) result = NULL;

	emit_request(trace, 0, 100, "issue", "R", 8, 8);
	emit_switch(trace, 0, 100, VICTIM, BLOCKED, OTHER);
	trace->flags = IN_HARDIRQ;
	emit_request(trace, 0, 200, "complete", "R", 8, 8);
	trace->flags = 0;
	for (uint64_t time = 300; time < 60300; time++)
		emit_switch(trace, 0, time, trace->running[0], ASLEEP, time % 2 ? OTHER : WAKER);
	enter_irq(trace, 0, MS, 5, "nvme");
	wake_for(trace, 0, MS, VICTIM, 0);
	leave_irq(trace, 0, MS, 5);
	result = analyse(trace, WHY("block"));
	expect_rows(result, "causes", "cause dur_ns", "io 100");
}

static void interrupts_in_another_instance_still_count(void)
{
	g_autoptr(Trace) trace = started(1);
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, VICTIM, PREEMPTED, OTHER);
	emit_switch(trace, 0, 200, OTHER, ASLEEP, VICTIM);
	trace_add_instance(trace, "irqs", "local");
	trace->running[0] = OTHER;
	enter_irq(trace, 0, 110, 5, "eth0");
	leave_irq(trace, 0, 190, 5);
	result = analyse(trace, QUERY("causes", .instance = "top"));
	expect_rows(result, "causes", "cause dur_ns", "hardirq 80; task 20");
}

static void starving_until_the_end_is_a_delay(void)
{
	g_autoptr(Trace) trace = started(1);
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, VICTIM, PREEMPTED, OTHER);
	emit_tick(trace, 0, 2 * SECONDS);
	result = analyse(trace, WHY(NULL));
	expect_rows(result, "delays", "tid start_ns dur_ns unfinished", "1 100 1999999900 1");
	expect_rows(result, "causes", "cause tid dur_ns", "task 3 1999999900");
}

static Trace *three_waits(void)
{
	Trace *trace = started(1);

	for (uint64_t i = 1; i <= 3; i++) {
		emit_switch(trace, 0, 10 * i * MS, VICTIM, PREEMPTED, OTHER);
		emit_switch(trace, 0, 10 * i * MS + i * MS, OTHER, ASLEEP, VICTIM);
	}
	return trace;
}

static void at_picks_the_delay_under_way(void)
{
	g_autoptr(Trace) trace = three_waits();
	g_autoptr(Result) inside_one =
		analyse(trace, WHY(NULL, .why.has_at = true, .why.at = 21 * MS));
	g_autoptr(Result) between =
		analyse(trace, WHY(NULL, .why.has_at = true, .why.at = 25 * MS));

	expect_rows(inside_one, "delays", "start_ns", "20000000");
	expect_rows(between, "delays", "start_ns", "");
}

static void the_summary_adds_up_what_is_over(void)
{
	g_autoptr(Trace) trace = three_waits();
	g_autoptr(Result) result = analyse(trace, QUERY("summary summary_totals"));

	expect_rows(result, "summary", "kind " CAUSES, "preempt task 3 - 5000000");
	expect_rows(result, "summary_totals", "kind delays cause dur_ns", "preempt 2 task 5000000");
}

static void a_boost_hides_no_longer_delay_from_a_report(void)
{
	g_autoptr(Trace) trace = three_waits();
	g_autoptr(Result) result = NULL;

	trace_set_prio(trace, VICTIM, 49);
	emit_switch(trace, 0, 50 * MS, VICTIM, PREEMPTED, OTHER);
	emit_switch(trace, 0, 50 * MS + 5, OTHER, ASLEEP, VICTIM);
	result = analyse(trace, QUERY("delays", .request.question = { .why.triages = true,
								      .why.delays = 3 }));
	expect_rows(result, "delays", "prio dur_ns", "120 3000000");
}

static void a_report_puts_real_time_first(void)
{
	g_autoptr(Trace) trace = three_waits();
	g_autoptr(Result) result = NULL;

	trace_set_prio(trace, WAKER, 9);
	wake_for(trace, 0, 50 * MS, WAKER, 0);
	emit_switch(trace, 0, 51 * MS, VICTIM, ASLEEP, WAKER);
	result = analyse(trace, QUERY("delays", .request.question = { .why.triages = true,
								      .why.delays = 3 }));
	expect_rows(result, "delays", "id tid dur_ns", "1 2 1000000; 2 1 3000000");
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(the_holder_decides_the_finding),
		TEST(the_innermost_interrupt_counts),
		TEST(a_preempted_softirq_goes_with_its_task),
		TEST(a_wait_follows_its_queue),
		TEST(the_wakers_choice_of_cpu_is_no_move),
		TEST(an_interrupts_wake_up_is_not_its_hosts),
		TEST(an_interrupt_thread_passes_io_on),
		TEST(a_late_timer_stands_for_its_wake_up_and_its_sleep),
		TEST(an_idle_cpu_is_allowed_only_on_evidence),
		TEST(missing_events_are_unknown_and_named),
		TEST(traced_calls_and_switch_stacks_say_where),
		TEST(stacks_outlast_the_stretches_that_are_skipped),
		TEST(a_holder_that_raises_its_priority_is_no_inversion),
		TEST(a_later_pull_by_the_wakers_cpu_is_a_move),
		TEST(a_timer_without_exits_claims_no_later_wake_up),
		TEST(a_brief_call_does_not_stand_for_a_long_run),
		TEST(an_events_stack_tells_what_its_interrupt_struck),
		TEST(a_victim_that_sleeps_past_its_delay_is_still_followed),
		TEST(interrupts_in_another_instance_still_count),
		TEST(starving_until_the_end_is_a_delay),
		TEST(at_picks_the_delay_under_way),
		TEST(the_summary_adds_up_what_is_over),
		TEST(a_boost_hides_no_longer_delay_from_a_report),
		TEST(a_report_puts_real_time_first),
	};

	return RUN_TESTS(argc, argv, "why", tests);
}
