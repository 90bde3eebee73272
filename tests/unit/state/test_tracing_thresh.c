// SPDX-License-Identifier: GPL-2.0-or-later
/* tracing_thresh in the kernel's own pages: exits alone, with their calltime and rettime. */
#include "support/analyse.h"

/* The two times are on the local clock, whatever the trace's is. */
#define LOCAL_CLOCK_LEAD 777000

static void emit_long_call(Trace *trace, unsigned int cpu, uint64_t from, uint64_t to,
			   const char *function, int depth)
{
	trace_record(trace, cpu, to, 10, "funcgraph_exit",
		     VALUES(NUMBER("func", trace_address(trace, function)), NUMBER("depth", depth),
			    NUMBER("calltime", from + LOCAL_CLOCK_LEAD),
			    NUMBER("rettime", to + LOCAL_CLOCK_LEAD)));
}

static void exits_are_whole_calls(void)
{
	for (Container container = AS_DAT_V6; container <= AS_DIRECTORY; container++) {
		g_autoptr(Trace) trace =
			TRACE(.container = container, .compression = "none", .cpus = 2);
		g_autoptr(Result) result = NULL;

		emit_long_call(trace, 0, 1200, 1300, "a", 2);
		emit_long_call(trace, 0, 1100, 1400, "b", 1);
		emit_long_call(trace, 1, 1500, 1700, "b", 1);
		emit_long_call(trace, 1, 1000, 2000, "a", 0);
		result = analyse(trace, QUERY(CALL_TABLES " latency",
					      .request.question.latency.kinds = "function"));
		expect_rows(result, "functions", "function calls partial_calls total self",
			    "a 2 0 1000 600; b 2 0 500 400");
		expect_rows(result, "edges", "caller callee total", "a b 500; b a 100");
		expect_rows(result, "latency", "key count max_ns", "a 2 1000; b 2 300");
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = {
		TEST(exits_are_whole_calls),
	};

	return RUN_TESTS(argc, argv, "thresh", tests);
}
