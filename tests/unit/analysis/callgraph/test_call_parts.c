// SPDX-License-Identifier: GPL-2.0-or-later
/* Call graphs with the scheduler: the parts of a call's time, interrupts, off-CPU stacks. */
#include "support/analyse.h"
#include "support/kernel_events.h"

#define PARTS "total run_ns irq_ns runnable_ns sleep_ns blocked_ns"
#define OFF_CPU(...) \
	QUERY("tree", .request.question.callgraph.source = RS_STACKS_OFF_CPU, __VA_ARGS__)

static Trace *running(void)
{
	Trace *trace = KERNEL_TRACE(.cpus = 1);

	emit_switch(trace, 0, 10, IDLE, RUNNABLE, 1);
	return trace;
}

static void stop(Trace *trace, uint64_t state, uint64_t from, uint64_t woken, uint64_t back)
{
	emit_switch(trace, 0, from, 1, state, 2);
	if (woken)
		wake_for(trace, 0, woken, 1, 0);
	emit_switch(trace, 0, back, 2, PREEMPTED, 1);
}

static void interrupt(Trace *trace, uint64_t from, uint64_t to, const char *function, int depth)
{
	trace->flags |= IN_HARDIRQ;
	emit_call(trace, 0, from, to, function, depth);
	trace->flags &= ~IN_HARDIRQ;
}

static void the_five_parts(void)
{
	g_autoptr(Trace) trace = running();
	g_autoptr(Result) result = NULL;

	emit_entry(trace, 0, 100, "fsync", 0);
	interrupt(trace, 110, 120, "tick", 1);
	emit_entry(trace, 0, 130, "wait", 1);
	stop(trace, BLOCKED, 140, 160, 163);
	stop(trace, ASLEEP, 170, 175, 175);
	emit_return(trace, 0, 180, "wait", 1);
	stop(trace, PREEMPTED, 190, 0, 194);
	emit_return(trace, 0, 200, "fsync", 0);
	result = analyse(trace, QUERY(CALL_TABLES));
	expect_rows(result, "functions", "function " PARTS " self_run_ns",
		    "fsync 100 58 10 7 5 20 36; wait 50 22 0 3 5 20 22; tick 10 10 0 0 0 0 10");
	expect_rows(result, "tree path=task1/fsync/[interrupt]/tick", "total", "10");
	expect_rows(result, "edges", "caller callee",
		    "fsync wait; fsync [interrupt]; [interrupt] tick");
}

static void recursion_through_an_interrupt_counts_once(void)
{
	g_autoptr(Trace) trace = running();
	g_autoptr(Result) result = NULL;

	emit_entry(trace, 0, 100, "lock", 0);
	interrupt(trace, 110, 130, "lock", 1);
	emit_entry(trace, 0, 140, "lock", 1);
	stop(trace, ASLEEP, 150, 160, 160);
	emit_return(trace, 0, 170, "lock", 1);
	emit_return(trace, 0, 200, "lock", 0);
	result = analyse(trace, QUERY(CALL_TABLES));
	expect_rows(result, "functions", PARTS, "100 70 20 0 10 0");
}

static void interrupts_nest_and_can_be_preempted(void)
{
	g_autoptr(Trace) trace = running();
	g_autoptr(Result) result = NULL;

	emit_entry(trace, 0, 100, "send", 0);
	trace->flags = IN_SOFTIRQ;
	emit_entry(trace, 0, 110, "poll", 1);
	interrupt(trace, 120, 125, "tick", 2);
	stop(trace, PREEMPTED, 130, 0, 160);
	emit_return(trace, 0, 170, "poll", 1);
	trace->flags = 0;
	emit_return(trace, 0, 200, "send", 0);
	result = analyse(trace, QUERY(CALL_TABLES));
	expect_rows(result, "functions", "function " PARTS,
		    "send 100 40 30 30 0 0; poll 60 25 5 30 0 0; tick 5 5 0 0 0 0");
	expect_int(result_count(result, "tree path=task1/send/[interrupt]/poll/[interrupt]/tick"),
		   1);
}

static void a_trace_that_starts_inside_an_interrupt(void)
{
	g_autoptr(Trace) trace = running();
	g_autoptr(Result) result = NULL;

	interrupt(trace, 100, 110, "tick", 2);
	trace->flags = IN_HARDIRQ;
	emit_return(trace, 0, 120, "handler", 1);
	trace->flags = 0;
	emit_return(trace, 0, 150, "read", 0);
	result = analyse(trace, QUERY(CALL_TABLES));
	expect_rows(result, "tree function=tick", "path", "task1/read/[interrupt]/handler/tick");
}

static void interrupt_events_count_where_functions_are_not_traced(void)
{
	g_autoptr(Trace) trace = KERNEL_TRACE(.cpus = 1);
	g_autoptr(Result) result = NULL;

	trace->running[0] = 1;
	emit_entry(trace, 0, 100, "read", 0);
	enter_irq(trace, 0, 110, 5, "eth0");
	leave_irq(trace, 0, 117, 5);
	trace->flags = IN_HARDIRQ;
	emit_entry(trace, 0, 150, "handle", 1);
	enter_irq(trace, 0, 152, 5, "eth0");
	leave_irq(trace, 0, 158, 5);
	emit_return(trace, 0, 160, "handle", 1);
	emit_return(trace, 0, 200, "read", 0);
	result = analyse(trace, QUERY(CALL_TABLES));
	expect_rows(result, "functions function=read", PARTS, "100 - 17 - - -");
}

static void a_sleep_without_wake_events_is_still_no_running(void)
{
	g_autoptr(Trace) trace = running();
	g_autoptr(Result) result = NULL;

	emit_entry(trace, 0, 100, "read", 0);
	stop(trace, BLOCKED, 110, 0, 190);
	emit_return(trace, 0, 200, "read", 0);
	result = analyse(trace, QUERY(CALL_TABLES));
	expect_rows(result, "functions", PARTS, "100 20 0 0 0 80");
	expect_rows(result, "health", "kind count", "not_recorded 1");
}

static void leave_in(Trace *trace, uint64_t time, uint64_t state, const char *function)
{
	uint64_t frames[] = { inside(trace, "trace_event_raw_event_sched_switch"),
			      inside(trace, "__traceiter_sched_switch"), inside(trace, function) };

	trace_address(trace, "end_of_text");
	emit_switch(trace, 0, time, 1, state, IDLE);
	trace_record(trace, 0, time + 1, 1, "kernel_stack",
		     VALUES(NUMBER("size", 3), LONGS("caller", frames, 3)));
}

static void off_cpu_stacks_weigh_the_time_until_the_next_run(void)
{
	g_autoptr(Trace) trace = running();
	g_autoptr(Result) whole = NULL;
	g_autoptr(Result) cut = NULL;

	trace_address(trace, "yield");
	trace_address(trace, "never_back");
	leave_in(trace, 100, ASLEEP, "pipe_read");
	wake_for(trace, 0, 150, 1, 0);
	emit_switch(trace, 0, 160, IDLE, RUNNABLE, 1);
	leave_in(trace, 200, PREEMPTED, "yield");
	emit_switch(trace, 0, 207, IDLE, RUNNABLE, 1);
	leave_in(trace, 300, ASLEEP, "never_back");
	emit_tick(trace, 0, 900);
	whole = analyse(trace, OFF_CPU());
	expect_rows(whole, "tree depth=3", "path total",
		    "task1/[kernel]/pipe_read 60; task1/[kernel]/yield 7");
	expect_int(result_count(whole, "tree depth=4"), 0);
	cut = analyse(trace, OFF_CPU(.times = "0.000000140,0.000000202"));
	expect_rows(cut, "tree depth=3", "function total", "pipe_read 20; yield 2");
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(the_five_parts),
		TEST(recursion_through_an_interrupt_counts_once),
		TEST(interrupts_nest_and_can_be_preempted),
		TEST(a_trace_that_starts_inside_an_interrupt),
		TEST(interrupt_events_count_where_functions_are_not_traced),
		TEST(a_sleep_without_wake_events_is_still_no_running),
		TEST(off_cpu_stacks_weigh_the_time_until_the_next_run),
	};

	return RUN_TESTS(argc, argv, "call_parts", tests);
}
