// SPDX-License-Identifier: GPL-2.0-or-later
/* Call graphs from samples and from ftrace's stack records: their shape, weights and views. */
#include "support/perf_machine.h"

static Result *analyse_profile(const Query *query)
{
	g_autoptr(Recording) perf = RECORDING();

	machine_install();
	start_process(perf, 10, "app");
	perf_comm(perf, AT(0, 2), "kworker", false);
	perf_sample(perf, AT(1000, 10), 1, USER(APP_F, APP_MAIN));
	/* Another place in the same function. */
	perf_sample(perf, AT(2000, 10), 2, USER(APP_F + 8, APP_MAIN + 8));
	perf_sample(perf, AT(3000, 10, 1), 4, USER(LIB_CRC, APP_G, APP_MAIN));
	perf_sample(perf, AT(4000, 10), 8,
		    KERNEL(KERNEL_READ, KERNEL_ENTRY, PERF_CONTEXT_USER, APP_F, APP_MAIN));
	perf_sample(perf, AT(5000, 2, 1), 16, KERNEL(KERNEL_READ));
	return analyse_perf(perf, query);
}

static void shape_of_the_tree(void)
{
	g_autoptr(Result) result = analyse_profile(QUERY(CALL_TABLES));

	expect_healthy(result);
	expect_rows(result, "tree depth=0", "function unit event total",
		    "[Everything] ns cpu-clock 31");
	expect_rows(result, "tree", "depth function total self",
		    "0 [Everything] 31 0; 1 [app] 15 0; 2 main 15 0; 3 f 11 3; 4 [kernel] 8 0; "
		    "5 entry 8 0; 6 read 8 8; 3 g 4 0; 4 crc 4 4; "
		    "1 [kworker] 16 0; 2 [kernel] 16 0; 3 read 16 16");
	expect_rows(result, "tree function=read", "path",
		    "app/main/f/[kernel]/entry/read; kworker/[kernel]/read");
	expect_rows(result, "functions", "function module total self calls",
		    "main app 15 0 -; f app 11 3 -; g app 4 0 -; crc libz.so 4 4 -; "
		    "entry [kernel] 8 0 -; read [kernel] 24 24 -");
	expect_rows(result, "edges", "caller callee total",
		    "main f 11; main g 4; g crc 4; f entry 8; entry read 8");
}

static void inverted(void)
{
	g_autoptr(Result) result =
		analyse_profile(QUERY("tree", .request.question.callgraph.inverted = true));

	expect_rows(result, "tree depth=1", "path total", "f 3; crc 4; read 24");
	expect_rows(result, "tree comm=app", "path total",
		    "f/main/app 3; crc/g/main/app 4; read/entry/[kernel]/f/main/app 8");
}

static void by_module(void)
{
	g_autoptr(Result) result =
		analyse_profile(QUERY(CALL_TABLES, .request.question.callgraph.by_module = true));

	expect_rows(result, "functions", "function total self",
		    "app 15 3; libz.so 4 4; [kernel] 24 24");
	expect_rows(result, "tree depth=3", "path total", "app/app/libz.so 4; app/app/[kernel] 8");
	expect_rows(result, "edges", "caller callee total", "app libz.so 4; app [kernel] 8");
}

static void callers_and_callees(void)
{
	g_autoptr(Result) callers =
		analyse_profile(QUERY("edges", .request.question.callgraph.callers = "f"));
	g_autoptr(Result) callees =
		analyse_profile(QUERY("tree", .request.question.callgraph.callees = "g"));

	expect_rows(callers, "edges", "caller callee total", "main f 11");
	expect_rows(callees, "tree depth=2", "path total", "g/crc 4");
}

static void filters(void)
{
	static const struct {
		Query query;
		const char *total;
	} cases[] = {
		{ { "tree", .times = "0.000002,0.000004" }, "6" },
		{ { "tree", .times = ",+500ns +3us," }, "25" },
		{ { "tree", .times = "+1us,+2500ns +2us,+3500ns" }, "14" },
		{ { "tree", .cpus = "1" }, "20" },
		{ { "tree", .task = "kw*" }, "16" },
		{ { "tree", .pids = "10" }, "15" },
		{ { "tree", .request.question.callgraph.weigh_samples = true }, "5" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Result) result = analyse_profile(&cases[i].query);

		set_case("case %zu", i);
		expect_rows(result, "tree depth=0", "total", cases[i].total);
		expect_healthy(result);
	}
}

static Result *analyse_chain(int pid, const uint64_t *chain)
{
	g_autoptr(Recording) perf = RECORDING();

	machine_install();
	start_process(perf, 10, "app");
	perf_sample(perf, AT(1000, pid), 5, chain);
	return analyse_perf(perf, QUERY(CALL_TABLES));
}

static void recursion_counts_once(void)
{
	g_autoptr(Result) result =
		analyse_chain(10, USER(APP_F, APP_G, APP_F, APP_G, APP_F, APP_F));

	expect_rows(result, "functions", "function total self", "f 5 5; g 5 0");
	expect_rows(result, "edges", "caller callee total", "f f 5; f g 5; g f 5");
	expect_rows(result, "tree self=5", "path", "app/f/f/g/f/g/f");
}

static void idle_task_keeps_its_softirq(void)
{
	g_autoptr(Result) result = analyse_chain(IDLE, KERNEL(KERNEL_NET_RX, KERNEL_ENTRY));

	expect_rows(result, "tree self=5", "depth function", "4 net_rx");
	expect_rows(result, "functions", "function total", "entry 5; net_rx 5");
}

/* The first user address under a kernel stack is where the task was stopped, like a sampled one. */
static void only_return_addresses_are_looked_up_minus_one(void)
{
	const uint64_t g = APP_START + 0x200, read = KERNEL_START + 0x200;
	g_autoptr(Result) user = analyse_chain(10, USER(g, g));
	g_autoptr(Result) kernel = analyse_chain(10, KERNEL(read, read, PERF_CONTEXT_USER, g, g));

	expect_rows(user, "tree self=5", "path", "app/f/g");
	expect_rows(kernel, "tree self=5", "path", "app/f/g/[kernel]/entry/read");
}

static void cookie_of_a_deferred_stack_is_no_address(void)
{
	const uint64_t deferred = (uint64_t)-640;
	g_autoptr(Result) result = analyse_chain(10, KERNEL(KERNEL_READ, deferred, APP_F));

	expect_rows(result, "tree self=5", "path", "app/[kernel]/read");
}

/* Another CPU's buffer can bring a sample after the frames that belong to it. */
static void deferred_user_frames_join_their_samples(void)
{
	enum {
		DEFERRED_RECORD = 22,
		COOKIE = 77,
		OTHER_COOKIE = 78
	};
	const uint64_t deferred = (uint64_t)-640, chain[] = { COOKIE, 2, APP_G, APP_F };
	g_autoptr(Recording) perf = RECORDING();
	g_autoptr(Result) result = NULL;

	machine_install();
	start_process(perf, 10, "app");
	perf_sample(perf, AT(1000, 10), 5, KERNEL(KERNEL_READ, deferred, COOKIE));
	perf_sample(perf, AT(900, 10), 100, KERNEL(KERNEL_READ, deferred, OTHER_COOKIE));
	perf_numbers(perf, AT(1200, 10), DEFERRED_RECORD, chain, G_N_ELEMENTS(chain));
	perf_sample(perf, AT(1100, 10), 7, KERNEL(KERNEL_READ, deferred, COOKIE));
	result = analyse_perf(perf, QUERY(CALL_TABLES));
	expect_rows(result, "tree function=read", "path self",
		    "app/f/g/[kernel]/read 12; app/[kernel]/read 100");
}

static void events_are_never_added(void)
{
	static const struct {
		const char *pattern, *wanted;
	} cases[] = {
		{ NULL, "main cycles:u 3000" },
		{ "cycles", "main cycles:u 3000" },
		{ "instructions", "main instructions 70000" },
		{ "cache-*", "main cache-misses 9" },
		{ "branches", "" },
	};
	g_autoptr(Recording) perf = RECORDING();

	machine_install();
	perf_add_event(perf, (SampledEvent){ "cycles:u", .config = PERF_COUNT_HW_CPU_CYCLES });
	perf_add_event(perf,
		       (SampledEvent){ "instructions", .config = PERF_COUNT_HW_INSTRUCTIONS });
	perf_add_event(perf,
		       (SampledEvent){ "cache-misses", .config = PERF_COUNT_HW_CACHE_MISSES });
	start_process(perf, 10, "app");
	perf_sample(perf, AT(1000, 10), 1000, USER(APP_MAIN));
	perf_sample(perf, AT(1001, 10, .event = 1), 70000, USER(APP_MAIN));
	perf_sample(perf, AT(1002, 10, 1, .event = 2), 9, USER(APP_MAIN));
	perf_sample(perf, AT(1003, 10, 1), 2000, USER(APP_MAIN));
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Result) result =
			analyse_perf(perf, QUERY("functions", .request.question.callgraph.event =
								      cases[i].pattern));

		set_case("%s", cases[i].pattern ?: "the default");
		expect_rows(result, "functions", "function event total", cases[i].wanted);
		if (!cases[i].pattern || !*cases[i].wanted)
			expect_contains(result_rows(result, "health", "detail"), "cache-misses");
	}
}

static void samples_weigh_their_period_not_the_gap(void)
{
	static const struct {
		uint64_t fixed_period, fewer_fields;
		const char *wanted;
	} cases[] = {
		{ 0, 0, "read ns 40000000" },
		{ 20 * MS, PERF_SAMPLE_PERIOD, "read ns 40000000" },
		{ 0, PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_CPU | PERF_SAMPLE_ID,
		  "read samples 2" },
	};
	const uint64_t uptime = UINT64_C(14958254393007001);

	machine_install();
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Recording) perf = RECORDING(.fewer_fields = cases[i].fewer_fields);
		g_autoptr(Result) result = NULL;

		set_case("case %zu", i);
		perf_add_event(perf, (SampledEvent){ "cpu-clock", PERF_TYPE_SOFTWARE,
						     .period = cases[i].fixed_period });
		perf_sample(perf, AT(uptime, 10), 20 * MS, KERNEL(KERNEL_READ));
		perf_sample(perf, AT(uptime + 5 * SECONDS, 10), 20 * MS, KERNEL(KERNEL_READ));
		result = analyse_perf(perf, QUERY("functions sources"));
		expect_rows(result, "functions", "function unit total", cases[i].wanted);
		expect_rows(result, "sources", "start_ns end_ns",
			    "14958254393007001 14958259393007001");
	}
}

static void emit_user_stack(Trace *trace, uint64_t time, int tid, uint64_t inner, uint64_t outer)
{
	const uint64_t frames[8] = { inner, outer };

	trace_record(trace, 0, time, tid, "user_stack",
		     VALUES(NUMBER("tgid", tid), LONGS("caller", frames, 8)));
}

static void kernel_stack_joins_its_user_stack(void)
{
	g_autoptr(Trace) trace = TRACE(.cpus = 2);
	const uint64_t frames[] = { inside(trace, "schedule"), inside(trace, "entry") };
	g_autoptr(Result) result = NULL;

	trace_address(trace, "_etext");
	trace_define(trace, "ftrace", "user_stack", "unsigned int tgid; unsigned long caller[8]",
		     NULL);
	trace->running[0] = 10;
	trace->running[1] = 20;
	emit_stack(trace, 0, 1000, frames, 2);
	emit_stack(trace, 1, 1001, frames, 2);
	emit_user_stack(trace, 1002, 10, 0x4010, 0x4020);
	/* These two belong to different tasks. */
	emit_stack(trace, 0, 2000, frames, 2);
	emit_user_stack(trace, 2001, 30, 0x4010, 0x4020);
	result = analyse(
		trace, QUERY("tree", .request.question.callgraph.source = RS_STACKS_FROM_RECORDS));
	expect_rows(result, "tree depth=0", "unit total", "samples 4");
	expect_rows(result, "tree self=1", "path",
		    "task10/0x4020/0x4010/[kernel]/entry/schedule; task20/[kernel]/entry/schedule; "
		    "task10/[kernel]/entry/schedule; task30/0x4020/0x4010");
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(shape_of_the_tree),
		TEST(inverted),
		TEST(by_module),
		TEST(callers_and_callees),
		TEST(filters),
		TEST(recursion_counts_once),
		TEST(idle_task_keeps_its_softirq),
		TEST(only_return_addresses_are_looked_up_minus_one),
		TEST(cookie_of_a_deferred_stack_is_no_address),
		TEST(deferred_user_frames_join_their_samples),
		TEST(events_are_never_added),
		TEST(samples_weigh_their_period_not_the_gap),
		TEST(kernel_stack_joins_its_user_stack),
	};

	return RUN_TESTS(argc, argv, "samples", tests);
}
