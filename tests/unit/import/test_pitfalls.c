// SPDX-License-Identifier: GPL-2.0-or-later
/* Inputs that other trace tools got wrong. */
#include <fcntl.h>
#include <unistd.h>

#include "output/writer.h"
#include "support/scenario.h"

#define FROM_STACKS .request.question.callgraph.source = RS_STACKS_FROM_RECORDS

static void unknown_option_between_known_ones(void)
{
	for (Container container = AS_DAT_V6; container <= AS_DAT_V7; container++) {
		g_autoptr(Trace) trace = TRACE(.container = container, .cpus = 2);
		g_autoptr(Result) result = NULL;

		/* The offsets cancel out only if both are read. */
		trace_add_text_option(trace, OPTION_OFFSET, "700");
		trace_add_option(trace, 999, "\0\0\3\0\0\0\7", 7);
		trace_add_text_option(trace, OPTION_OFFSET, "-700");
		emit_scenario(trace);
		result = analyse(trace, QUERY(SCENARIO_TABLES));
		expect_scenario(result);
	}
}

static void real_time_common_header(void)
{
	g_autoptr(Trace) trace =
		TRACE(.cpus = 2, .more_common_fields =
					 "unsigned char common_migrate_disable; unsigned char "
					 "common_preempt_lazy_count; char gap[2]");
	g_autoptr(Result) result = NULL;

	expect_contains(trace_format(trace, "sched_switch")->text->str,
			"prev_comm[16];\toffset:12;");
	emit_scenario(trace);
	result = analyse(trace, QUERY(SCENARIO_TABLES));
	expect_scenario(result);
}

static void wrapped_buffers_start_at_different_times(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 2);
	g_autoptr(Result) result = NULL;

	ring_lose(trace_ring(trace, 0), UNCOUNTED);
	ring_lose(trace_ring(trace, 1), UNCOUNTED);
	emit_switch(trace, 0, 1 * SECONDS, IDLE, RUNNABLE, 10);
	emit_switch(trace, 0, 2 * SECONDS, 10, ASLEEP, IDLE);
	emit_waking(trace, 0, 3 * SECONDS, 10);
	trace->running[1] = 10;
	emit_tick(trace, 1, 5 * SECONDS);
	emit_switch(trace, 1, 6 * SECONDS, 10, ASLEEP, IDLE);
	result = analyse(trace, QUERY(SCHED_TABLES));
	expect_rows(result, "cpus cpu=1", "busy_ns idle_ns unknown_ns", "1000000000 0 4000000000");
	expect_rows(result, "totals", "count excluded", "0 1");
	expect_rows(result, "tasks tid=10", "run_ns runnable_ns", "2000000000 0");
	expect_rows(result, "health kind=lost_events", "cpu", "0; 1");
}

static void kallsyms_of_zero_addresses(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	emit_call(trace, 0, 100, 200, "f", 0);
	g_string_assign(trace->kallsyms, "0000000000000000 T f\n0000000000000000 T g\n");
	result = analyse(trace, QUERY(CALL_TABLES));
	expect_rows(result, "functions", "function total", "0xffffffff81000000 100");
	expect_rows(result, "health", "kind", "unresolved");
}

static void waking_names_a_running_task(void)
{
	for (int with_wakeup = 0; with_wakeup < 2; with_wakeup++) {
		g_autoptr(Trace) trace = TRACE(.cpus = 2);
		g_autoptr(Result) result = NULL;

		emit_switch(trace, 0, 1 * US, IDLE, RUNNABLE, 10);
		emit_waking(trace, 1, 10 * US, 10);
		emit_switch(trace, 0, 12 * US, 10, ASLEEP, IDLE);
		if (with_wakeup)
			emit_wakeup(trace, 0, 14 * US, 10);
		emit_switch(trace, 0, 20 * US, IDLE, RUNNABLE, 10);
		result = analyse(trace, QUERY(SCHED_TABLES));
		expect_rows(result, "latency", "tid count excluded max_ns",
			    with_wakeup ? "10 1 0 6000" : "10 1 0 8000");
	}
}

static void woken_twice_with_no_switch_between(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	emit_waking(trace, 0, 1 * MS, 10);
	emit_waking(trace, 0, 881 * MS, 10);
	emit_switch(trace, 0, 881 * MS + 20 * US, IDLE, RUNNABLE, 10);
	result = analyse(trace, QUERY(SCHED_TABLES));
	expect_rows(result, "latency", "tid count excluded max_ns", "10 1 1 20000");
}

static void thread_takes_its_leaders_tid_by_exec(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, IDLE, RUNNABLE, 101);
	emit_exec(trace, 0, 200, 100);
	emit_switch(trace, 0, 500, 100, ASLEEP, IDLE);
	result = analyse(trace, QUERY("spans cpus tasks"));
	expect_rows(result, "cpus", "busy_ns idle_ns unknown_ns", "400 0 0");
	expect_rows(result, "tasks run_ns=400", "tid", "100");
	expect_rows(result, "health kind=inconsistent", "detail", "");
}

static void leaves_idle_and_returns_at_one_timestamp(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	emit_waking(trace, 0, 100, 10);
	emit_switch(trace, 0, 200, IDLE, RUNNABLE, 10);
	emit_switch(trace, 0, 200, 10, ASLEEP, IDLE);
	emit_tick(trace, 0, 300);
	result = analyse(trace, QUERY(SCHED_TABLES));
	expect_rows(result, "spans", "start_ns dur_ns tid", "100 100 0; 200 0 10; 200 100 0");
	expect_rows(result, "cpus", "switches busy_ns idle_ns", "2 0 200");
	expect_healthy(result);
}

static void last_switch_has_pid_minus_one(void)
{
	g_autoptr(Trace) trace = TRACE(.container = AS_DIRECTORY);
	g_autoptr(Result) result = NULL;

	g_string_assign(trace->tgids, "101 100\n");
	emit_switch(trace, 0, 100, IDLE, RUNNABLE, 101);
	emit_exit(trace, 0, 200);
	emit_switch_as(trace, 0, 300, -1, 101, DEAD, IDLE);
	result = analyse(trace, QUERY("spans cpus tasks"));
	expect_rows(result, "spans", "tid dur_ns", "101 200");
	expect_rows(result, "tasks", "tid run_ns", "0 0; 101 200");
	expect_rows(result, "tasks tid=101", "pid", "100");
	expect_rows(result, "health kind=damaged", "detail", "");
}

static void main_never_returns(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	trace->running[0] = 10;
	emit_entry(trace, 0, 1 * MS, "main", 0);
	emit_call(trace, 0, 2 * MS, 6 * MS, "first", 1);
	emit_call(trace, 0, 6 * MS, 11 * MS, "second", 1);
	result = analyse(trace, QUERY(CALL_TABLES));
	expect_rows(result, "functions function=main", "calls partial_calls", "0 1");
	expect_rows(result, "tree path=task10/main", "total", "10000000");
}

static void idle_task_samples_inside_a_softirq(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;
	uint64_t frames[] = { inside(trace, "net_rx_action"), inside(trace, "do_softirq") };

	trace->flags = IN_SOFTIRQ;
	for (uint64_t time = 100; time <= 300; time += 100)
		emit_stack(trace, 0, time, frames, G_N_ELEMENTS(frames));
	result = analyse(trace, QUERY(CALL_TABLES, FROM_STACKS));
	expect_rows(result, "functions", "function unit total self",
		    "net_rx_action samples 3 3; do_softirq samples 3 0");
	expect_rows(result, "tree depth=0", "total", "3");
}

static void return_address_is_the_next_functions_first_byte(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) calls = NULL;
	g_autoptr(Result) stacks = NULL;
	uint64_t frames[2];

	trace_address(trace, "f");
	frames[1] = trace_address(trace, "g");
	frames[0] = inside(trace, "panic");
	emit_function(trace, 0, 100, trace_address(trace, "panic"), frames[1]);
	emit_stack(trace, 0, 200, frames, G_N_ELEMENTS(frames));
	calls = analyse(trace, QUERY(CALL_TABLES));
	stacks = analyse(trace, QUERY(CALL_TABLES, FROM_STACKS));
	expect_rows(calls, "edges", "caller callee unit", "f panic calls");
	expect_rows(stacks, "edges", "caller callee unit", "f panic samples");
}

static void folded_weights_are_time_not_calls(void)
{
	const char *path = scratch_write("folded", "", 0);
	int fd = open(path, O_WRONLY);
	g_autoptr(RsWriter) writer = rs_writer_new(RS_FORMAT_FOLDED, &(RsStyle){ 0 }, fd);
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(RsCapture) capture = NULL;
	g_autofree char *text = NULL;

	trace->running[0] = 10;
	emit_call(trace, 0, 1 * MS, 10 * MS, "a", 0);
	for (uint64_t time = 10 * MS; time < 12 * MS; time += 2 * US)
		emit_call(trace, 0, time, time + US, "b", 0);
	capture = import_file(trace_save(trace, "input"));
	expect(analyse_into(capture, QUERY("tree"), &writer->sink, NULL));
	expect_int(rs_writer_finish(writer), 0);
	close(fd);
	expect(g_file_get_contents(path, &text, NULL, NULL));
	expect_text(text, "task10;a 9000000\ntask10;b 1000000\n");
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(unknown_option_between_known_ones),
		TEST(real_time_common_header),
		TEST(wrapped_buffers_start_at_different_times),
		TEST(kallsyms_of_zero_addresses),
		TEST(waking_names_a_running_task),
		TEST(woken_twice_with_no_switch_between),
		TEST(thread_takes_its_leaders_tid_by_exec),
		TEST(leaves_idle_and_returns_at_one_timestamp),
		TEST(last_switch_has_pid_minus_one),
		TEST(main_never_returns),
		TEST(idle_task_samples_inside_a_softirq),
		TEST(return_address_is_the_next_functions_first_byte),
		TEST(folded_weights_are_time_not_calls),
	};

	return RUN_TESTS(argc, argv, "pitfalls", tests);
}
