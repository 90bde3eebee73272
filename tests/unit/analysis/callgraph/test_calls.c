// SPDX-License-Identifier: GPL-2.0-or-later
/* What a traced call means, when it is whole and when an end is missing. */
#include "support/analyse.h"

#define TOTALS "function calls partial_calls total self"

/* Task 10 runs on CPU 0. */
static Trace *new_trace(void)
{
	Trace *trace = TRACE(.cpus = 2);

	trace->running[0] = 10;
	return trace;
}

static Trace *nested_calls(void)
{
	Trace *trace = new_trace();

	emit_entry(trace, 0, 1000, "a", 0);
	emit_entry(trace, 0, 1100, "b", 1);
	emit_call(trace, 0, 1200, 1205, "leaf", 2);
	emit_return(trace, 0, 1400, "b", 1);
	emit_call(trace, 0, 1500, 1700, "leaf", 1);
	emit_return(trace, 0, 2000, "a", 0);
	return trace;
}

static void flat_tree_and_edges(void)
{
	g_autoptr(Trace) trace = nested_calls();
	g_autoptr(Result) result = analyse(trace, QUERY(CALL_TABLES));

	expect_rows(result, "functions", TOTALS, "a 1 0 1000 500; b 1 0 300 295; leaf 2 0 205 205");
	expect_rows(result, "functions function=leaf", "min_ns max_ns", "5 200");
	expect_rows(result, "tree calls=1", "path total",
		    "task10/a 1000; task10/a/b 300; task10/a/b/leaf 5; task10/a/leaf 200");
	expect_rows(result, "edges", "caller callee total", "a b 300; a leaf 200; b leaf 5");
}

static void views_of_the_tree(void)
{
	static const struct {
		RsQuestion question;
		const char *wanted;
	} cases[] = {
		{ { .callgraph.max_depth = 1 }, "task10 1000; task10/a 1000" },
		{ { .callgraph.has_min = true, .callgraph.min_share = 0.25 },
		  "task10 1000; task10/a 1000; task10/a/b 300" },
		{ { .callgraph.callees = "b" }, "b 300; b/leaf 5" },
		{ { .callgraph.callers = "leaf", .callgraph.max_depth = 1 },
		  "leaf 205; leaf/a 200; leaf/b 5" },
	};
	g_autoptr(Trace) trace = nested_calls();

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Result) result =
			analyse(trace, QUERY("tree", .request.question = cases[i].question));
		g_autofree char *wanted = g_strdup_printf(
			"[Everything] %s; %s", result_rows(result, "tree depth=1", "total"),
			cases[i].wanted);

		set_case("row %zu", i);
		expect_rows(result, "tree", "path total", wanted);
	}
}

static void time_window_makes_cut_calls_partial(void)
{
	g_autoptr(Trace) trace = nested_calls();
	g_autoptr(Result) result = analyse(trace, QUERY(CALL_TABLES, .times = "+450ns,+800ns"));

	expect_rows(result, "functions", "function calls partial_calls", "a 0 1; leaf 1 0");
	expect_rows(result, "tree path=task10/a", "total self", "350 150");
}

static void recursion_counts_once(void)
{
	g_autoptr(Trace) trace = new_trace();
	g_autoptr(Result) result = NULL;

	emit_entry(trace, 0, 100, "f", 0);
	emit_entry(trace, 0, 110, "g", 1);
	emit_call(trace, 0, 130, 160, "f", 2);
	emit_return(trace, 0, 170, "g", 1);
	emit_return(trace, 0, 200, "f", 0);
	result = analyse(trace, QUERY(CALL_TABLES));
	expect_rows(result, "functions", TOTALS, "f 2 0 100 70; g 1 0 60 30");
}

static void call_follows_its_task_across_cpus(void)
{
	g_autoptr(Trace) trace = new_trace();
	g_autoptr(Result) result = NULL;

	emit_entry(trace, 0, 100, "f", 0);
	trace->running[0] = 20;
	emit_call(trace, 0, 150, 400, "f", 0);
	trace->running[1] = 10;
	emit_return(trace, 1, 300, "f", 0);
	result = analyse(trace, QUERY(CALL_TABLES));
	expect_rows(result, "tree function=f", "path calls total",
		    "task10/f 1 200; task20/f 1 250");
}

static void idle_tasks_have_a_stack_for_each_cpu(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 2);
	g_autoptr(Result) result = NULL;

	emit_call(trace, 0, 100, 300, "f", 0);
	emit_call(trace, 1, 200, 700, "f", 0);
	result = analyse(trace, QUERY(CALL_TABLES));
	expect_rows(result, "functions", "calls partial_calls min_ns max_ns", "2 0 200 500");
}

static void exit_without_entry(void)
{
	g_autoptr(Trace) trace = new_trace();
	g_autoptr(Result) result = NULL;

	emit_call(trace, 0, 100, 140, "child", 1);
	emit_return(trace, 0, 200, "parent", 0);
	result = analyse(trace, QUERY(CALL_TABLES));
	expect_rows(result, "functions", "function calls partial_calls total",
		    "child 1 0 40; parent 0 1 0");
	expect_rows(result, "functions function=parent", "min_ns max_ns", "- -");
	expect_rows(result, "tree path=task10/parent", "total", "100");
	expect_rows(result, "tree function=child", "path", "task10/parent/child");
}

static void entry_without_exit(void)
{
	g_autoptr(Trace) trace = new_trace();
	g_autoptr(Result) result = NULL;

	emit_entry(trace, 0, 100, "outer", 0);
	emit_entry(trace, 0, 110, "unfinished", 1);
	emit_call(trace, 0, 120, 130, "leaf", 2);
	emit_call(trace, 0, 500, 520, "sibling", 1);
	emit_return(trace, 0, 600, "outer", 0);
	result = analyse(trace, QUERY(CALL_TABLES));
	expect_rows(result, "tree depth=3", "function calls partial_calls total",
		    "unfinished 0 1 20; sibling 1 0 20");
	expect_rows(result, "functions function=outer", "calls total", "1 500");
}

/* The kernel lowers the depth before it writes the exit, and an interrupt can come between. */
static void interrupt_at_the_depth_of_an_open_call(void)
{
	g_autoptr(Trace) trace = new_trace();
	g_autoptr(Result) result = NULL;

	emit_entry(trace, 0, 100, "outer", 0);
	emit_entry(trace, 0, 110, "f", 1);
	trace->flags = IN_HARDIRQ;
	emit_call(trace, 0, 120, 150, "handle_irq", 1);
	trace->flags = 0;
	emit_return(trace, 0, 160, "f", 1);
	emit_return(trace, 0, 200, "outer", 0);
	result = analyse(trace, QUERY(CALL_TABLES));
	expect_rows(result, "functions", TOTALS,
		    "outer 1 0 100 50; f 1 0 50 20; handle_irq 1 0 30 30");
}

static void call_across_loss_is_not_complete(void)
{
	g_autoptr(Trace) trace = new_trace();
	g_autoptr(Result) result = NULL;

	emit_entry(trace, 0, 100, "f", 0);
	ring_lose(trace_ring(trace, 0), 2);
	emit_return(trace, 0, 9000, "f", 0);
	emit_call(trace, 0, 9100, 9130, "f", 0);
	result = analyse(trace, QUERY(CALL_TABLES));
	expect_rows(result, "functions", "calls total max_ns", "1 30 30");
	expect_rows(result, "tree function=f", "total", "30");
}

static void plain_function_tracer_gives_counts_and_edges(void)
{
	g_autoptr(Trace) trace = new_trace();
	g_autoptr(Result) result = NULL;
	uint64_t leaf = trace_address(trace, "leaf");

	emit_function(trace, 0, 100, leaf, inside(trace, "a"));
	emit_function(trace, 0, 200, leaf, inside(trace, "a"));
	emit_function(trace, 0, 300, leaf, inside(trace, "b"));
	result = analyse(trace, QUERY(CALL_TABLES));
	expect_rows(result, "functions function=leaf", "calls max_ns", "3 -");
	expect_rows(result, "edges", "caller callee calls", "a leaf 2; b leaf 1");
}

static void missing_source_is_named(void)
{
	g_autoptr(Trace) trace = nested_calls();
	g_autoptr(Result) result = analyse(
		trace, QUERY("tree", .request.question.callgraph.source = RS_STACKS_FROM_RECORDS));

	expect_error(result, RS_ERROR_MISSING, "trace-cmd record");
	expect_int(result->rows, 0);
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(flat_tree_and_edges),
		TEST(views_of_the_tree),
		TEST(time_window_makes_cut_calls_partial),
		TEST(recursion_counts_once),
		TEST(call_follows_its_task_across_cpus),
		TEST(idle_tasks_have_a_stack_for_each_cpu),
		TEST(exit_without_entry),
		TEST(entry_without_exit),
		TEST(interrupt_at_the_depth_of_an_open_call),
		TEST(call_across_loss_is_not_complete),
		TEST(plain_function_tracer_gives_counts_and_edges),
		TEST(missing_source_is_named),
	};

	return RUN_TESTS(argc, argv, "calls", tests);
}
