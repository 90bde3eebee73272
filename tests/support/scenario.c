// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/scenario.h"

/* It ends after a pause that needs a time extend, and past 2^32 ns. */
#define END (5 * SECONDS + 1000)

void emit_scenario(Trace *trace)
{
	emit_switch(trace, 0, 1000, IDLE, RUNNABLE, 10);
	emit_switch(trace, 1, 1000, IDLE, RUNNABLE, 20);
	emit_entry(trace, 0, 1010, "read", 0);
	emit_call(trace, 0, 1020, 1050, "copy", 1);
	emit_switch(trace, 0, 1100, 10, BLOCKED, IDLE);
	emit_waking(trace, 1, 1300, 10);
	emit_wakeup(trace, 1, 1310, 10);
	emit_switch(trace, 1, 1340, 20, PREEMPTED, 10);
	emit_return(trace, 1, 1400, "read", 0);
	emit_switch(trace, 0, 1500, IDLE, RUNNABLE, 20);
	emit_switch(trace, 1, 1600, 10, ASLEEP, IDLE);
	emit_rename(trace, 0, 1700, "renamed");
	emit_switch(trace, 0, 2000, 20, ASLEEP, IDLE);
	emit_tick(trace, 1, END);
}

void expect_scenario(Result *result)
{
	expect_healthy(result);
	expect_rows(result, "sources", "cpus events start_ns end_ns", "2 15 1000 5000001000");
	expect_rows(
		result, "event_counts", "system name count",
		"sched sched_switch 7; sched sched_waking 1; sched sched_wakeup 1; test tick 1; "
		"task task_rename 1; ftrace funcgraph_entry 2; ftrace funcgraph_exit 2");
	expect_rows(result, "cpus", "cpu switches busy_ns idle_ns unknown_ns",
		    "0 4 600 4999999400 0; 1 3 600 4999999400 0");
	expect_rows(result, "spans partial=0", "cpu start_ns dur_ns tid prio",
		    "0 1000 100 10 120; 0 1100 400 0 120; 0 1500 500 20 120; "
		    "1 1000 340 20 120; 1 1340 260 10 120");
	expect_rows(result, "tasks tid=10", "comm run_ns runnable_ns sleep_ns blocked_ns",
		    "task10 360 40 4999999400 200");
	expect_rows(result, "tasks tid=20", "comm run_ns runnable_ns sleep_ns blocked_ns",
		    "renamed 840 160 4999999000 0");
	expect_rows(result, "tasks tid=10", "switches preemptions migrations", "2 0 1");
	expect_rows(result, "tasks tid=20", "switches preemptions migrations", "2 1 1");
	expect_rows(result, "latency", "kind tid count excluded max_ns", "wakeup 10 1 0 40");
	expect_rows(result, "functions", "function unit calls total self",
		    "read ns 1 390 360; copy ns 1 30 30");
	expect_rows(result, "edges", "caller callee calls total", "read copy 1 30");
}
