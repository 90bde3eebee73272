// SPDX-License-Identifier: GPL-2.0-or-later
/* Fields are found through each file's own formats, whichever kernel wrote them. */
#include "support/scenario.h"

#define STATES_2_6 \
	"{ 1, \"S\"} , { 2, \"D\" }, { 4, \"T\" }, { 8, \"t\" }, { 16, \"Z\" }, { 32, \"X\" }, { " \
	"64, \"x\" }"
#define STATES_3_2 STATES_2_6 ", { 128, \"W\" }"
#define STATES_3_9 STATES_2_6 ", { 128, \"K\" }, { 256, \"W\" }, { 512, \"P\" }"
#define STATES_4_2 STATES_3_9 ", { 1024, \"N\" }"

/* Which of run_ns, runnable_ns, sleep_ns and blocked_ns the 100 ns after a switch-out go to. */
#define WAITS "100 0 0"
#define SLEEPS "0 100 0"
#define BLOCKS "0 0 100"
#define IS_GONE "0 0 0"

static void unknown_ids_are_counted_and_stepped_over(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, IDLE, RUNNABLE, 10);
	trace_record(trace, 0, 110, 10, "tick", VALUES(NUMBER("common_type", 9)));
	trace_record(trace, 0, 120, 10, "tick", VALUES(NUMBER("common_type", 0xffff)));
	emit_switch(trace, 0, 200, 10, ASLEEP, IDLE);
	emit_waking(trace, 0, 200, 10);
	result = analyse(trace, QUERY("spans"));
	expect_rows(result, "spans", "tid dur_ns partial", "10 100 0");
	expect_rows(result, "health", "kind count", "unknown_events 2");
}

static void unusable_fields_are_named(void)
{
	static const struct {
		const char *event, *from, *to, *table, *named;
	} cases[] = {
		{ "sched_switch", "next_pid;", "other;", "cpus", "next_pid" },
		{ "sched_switch", "prev_state;", "other;", "cpus", "prev_state" },
		{ "sched_switch", "offset:24;\tsize:4", "offset:24;\tsize:3", "cpus", "prev_pid" },
		{ "sched_switch", "offset:24;\tsize:4", "offset:24;\tsize:0", "cpus", "prev_pid" },
		{ "sched_switch", "offset:56;", "offset:4000000;", "cpus", "next_pid" },
		{ "funcgraph_entry", "depth;", "other;", "functions", "depth" },
		{ "funcgraph_exit", "offset:8;\tsize:8", "offset:8;\tsize:16", "functions",
		  "func" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Trace) trace = TRACE(.cpus = 2);
		g_autoptr(Result) result = NULL;
		g_autoptr(Result) info = NULL;

		set_case("%s with %s", cases[i].event, cases[i].to);
		emit_scenario(trace);
		trace_edit_format(trace, cases[i].event, cases[i].from, cases[i].to);
		result = analyse(trace, QUERY(cases[i].table));
		expect_contains(result->error ? result->error->message : NULL, cases[i].named);
		expect_contains(result->error ? result->error->message : NULL, cases[i].event);
		info = analyse(trace, QUERY("sources"));
		expect_int(result_sum(info, "sources", "events"), SCENARIO_EVENTS);
	}
}

static void fields_of_other_kernels(void)
{
	static const struct {
		const char *system, *event, *fields;
	} cases[] = {
		{ "ftrace", "funcgraph_entry",
		  "unsigned long func; int depth; unsigned long args[]" },
		{ "ftrace", "funcgraph_entry",
		  "unsigned long func; unsigned long depth; unsigned long args[]" },
		{ "ftrace", "fgraph_retaddr_entry",
		  "unsigned long func; int depth; unsigned long retaddr" },
		{ "ftrace", "funcgraph_exit",
		  "unsigned long func; unsigned long retval; unsigned int depth; unsigned int "
		  "overrun" },
		{ "ftrace", "funcgraph_exit",
		  "unsigned long func; unsigned long long calltime; unsigned long long rettime; "
		  "unsigned long overrun; int depth" },
		{ "sched", "sched_waking",
		  "__data_loc char[] comm; pid_t pid; int prio; int target_cpu" },
		{ "sched", "sched_wakeup",
		  "char comm[16]; pid_t pid; int prio; int success; int target_cpu" },
		{ "task", "task_rename", "char oldcomm[16]; char newcomm[16]" },
	};

	for (size_t i = 0; i < 4 * G_N_ELEMENTS(cases); i++) {
		g_autoptr(Trace) trace = TRACE(.cpus = 2, .layout = { .long_size = i & 1 ? 4 : 8,
								      .big_endian = i & 2 });
		g_autoptr(Result) result = NULL;

		set_case("%s, layout %zu", cases[i / 4].fields, i % 4);
		trace_define(trace, cases[i / 4].system, cases[i / 4].event, cases[i / 4].fields,
			     NULL);
		emit_scenario(trace);
		result = analyse(trace, QUERY(SCENARIO_TABLES));
		expect_healthy(result);
		expect_rows(result, "tree depth=2", "path total", "task10/read 390");
		expect_rows(result, "tree depth=3", "path total", "task10/read/copy 30");
		expect_rows(result, "latency", "comm max_ns", "task10 40");
		expect_rows(result, "tasks tid=20", "comm", "renamed");
	}
}

static void names_stored_out_of_line(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	trace_define(trace, "sched", "sched_switch",
		     "__data_loc char[] prev_comm; pid_t prev_pid; long prev_state; __data_loc "
		     "char[] next_comm; pid_t next_pid",
		     NULL);
	trace_set_name(trace, 10, "a name of over sixteen bytes");
	trace_set_name(trace, 20, "b");
	emit_switch(trace, 0, 100, IDLE, RUNNABLE, 10);
	emit_switch(trace, 0, 200, 10, ASLEEP, 20);
	emit_tick(trace, 0, 300);
	result = analyse(trace, QUERY("tasks"));
	expect_rows(result, "tasks run_ns=100", "tid comm",
		    "10 a name of over sixteen bytes; 20 b");
}

static void names_are_valid_utf8(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;
	const char *name;

	trace_set_name(trace, 10, "caf\xc3");
	emit_switch(trace, 0, 100, 10, ASLEEP, IDLE);
	result = analyse(trace, QUERY("tasks"));
	name = result_rows(result, "tasks tid=10", "comm");
	expect(g_str_has_prefix(name, "caf") && g_utf8_validate(name, -1, NULL));
}

static void failed_wakeups_are_ignored(void)
{
	g_autoptr(Trace) trace = TRACE();
	g_autoptr(Result) result = NULL;

	trace_define(trace, "sched", "sched_wakeup",
		     "char comm[16]; pid_t pid; int success; int target_cpu", NULL);
	emit_switch(trace, 0, 100, 10, ASLEEP, IDLE);
	trace_record(trace, 0, 200, IDLE, "sched_wakeup",
		     VALUES(TEXT("comm", "task10"), NUMBER("pid", 10), NUMBER("success", 0),
			    NUMBER("target_cpu", 0)));
	emit_wakeup(trace, 0, 300, 10);
	emit_switch(trace, 0, 340, IDLE, RUNNABLE, 10);
	result = analyse(trace, QUERY("latency"));
	expect_rows(result, "latency", "count excluded max_ns", "1 0 40");
}

static void expect_state(Trace *trace, uint64_t idle_state, uint64_t state, const char *wanted)
{
	g_autoptr(Result) result = NULL;

	emit_switch(trace, 0, 100, IDLE, idle_state, 10);
	emit_switch(trace, 0, 200, 10, state, 20);
	emit_waking(trace, 0, 300, 30);
	result = analyse(trace, QUERY("tasks"));
	expect_rows(result, "tasks tid=10", "runnable_ns sleep_ns blocked_ns", wanted);
	expect_int(result_sum(result, "tasks tid=10", "preemptions"), g_str_equal(wanted, WAITS));
}

static void states_come_from_the_print_format(void)
{
	static const struct {
		const char *table; /* NULL: a recent kernel's */
		unsigned int preempted, state;
		const char *wanted;
	} cases[] = {
		{ STATES_3_2, 0, 0, WAITS },
		{ STATES_3_2, 0, 1, SLEEPS },
		{ STATES_3_2, 0, 2, BLOCKS },
		{ STATES_3_2, 0, 64, IS_GONE },
		{ STATES_3_2, 512, 512, WAITS },
		{ STATES_3_9, 1024, 1024, WAITS },
		{ STATES_3_9, 1024, 512, SLEEPS },
		{ STATES_3_9, 1024, 130, BLOCKS },
		{ STATES_4_2, 2048, 1026, SLEEPS },
		{ STATES_4_2, 2048, 2048, WAITS },
		{ STATES_4_2, 4096, 4096, WAITS },
		{ NULL, 0, 0, WAITS },
		{ NULL, 0, 256, WAITS },
		{ NULL, 0, 2, BLOCKS },
		{ NULL, 0, 4, SLEEPS },
		{ NULL, 0, 16, IS_GONE },
		{ NULL, 0, 64, SLEEPS },
		{ NULL, 0, 128, SLEEPS },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Trace) trace = TRACE();

		set_case("row %zu, state %u", i, cases[i].state);
		if (cases[i].table)
			trace_define_states(trace, cases[i].table, cases[i].preempted);
		expect_state(trace, RUNNABLE, cases[i].state, cases[i].wanted);
	}
}

static void linux_4_15_writes_states_one_bit_too_high(void)
{
	static const struct {
		unsigned int state;
		const char *wanted;
	} cases[] = { { 1, WAITS }, { 2, SLEEPS }, { 4, BLOCKS }, { 256, WAITS } };

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Trace) trace = TRACE();

		set_case("state %u", cases[i].state);
		trace_add_text_option(trace, OPTION_UNAME, "Linux host 4.15.0 x86_64");
		expect_state(trace, 1, cases[i].state, cases[i].wanted);
	}
}

static void linux_4_14_writes_an_index(void)
{
	static const char *const wanted[] = { WAITS,   SLEEPS,	BLOCKS, SLEEPS, SLEEPS,
					      IS_GONE, IS_GONE, SLEEPS, SLEEPS };

	for (size_t index = 0; index < G_N_ELEMENTS(wanted); index++) {
		g_autoptr(Trace) trace = TRACE();

		set_case("index %zu", index);
		trace_add_text_option(trace, OPTION_UNAME, "Linux host 4.14.3 x86_64");
		/* A zombie's index is no single bit, which gives the encoding away. */
		emit_switch(trace, 0, 50, 40, 6, IDLE);
		expect_state(trace, RUNNABLE, index, wanted[index]);
	}
}

static void stack_records_end_at_their_size_or_a_terminator(void)
{
	g_autoptr(Trace) trace = TRACE(.layout.long_size = 4);
	uint64_t frames[] = { inside(trace, "a"), inside(trace, "b"), UINT32_MAX,
			      inside(trace, "c") };
	g_autoptr(Result) result = NULL;

	emit_stack(trace, 0, 100, frames, 1);
	emit_stack(trace, 0, 200, frames, 4);
	result = analyse(trace, QUERY("functions"));
	expect_rows(result, "functions", "function total self", "a 2 2; b 1 0");
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(unknown_ids_are_counted_and_stepped_over),
		TEST(unusable_fields_are_named),
		TEST(fields_of_other_kernels),
		TEST(names_stored_out_of_line),
		TEST(names_are_valid_utf8),
		TEST(failed_wakeups_are_ignored),
		TEST(states_come_from_the_print_format),
		TEST(linux_4_15_writes_states_one_bit_too_high),
		TEST(linux_4_14_writes_an_index),
		TEST(stack_records_end_at_their_size_or_a_terminator),
	};

	return RUN_TESTS(argc, argv, "records", tests);
}
