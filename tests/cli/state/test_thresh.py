# SPDX-License-Identifier: GPL-2.0-or-later
"""function_graph with tracing_thresh, which writes only the exits of the longer calls."""
import random
from collections import Counter

from harness import TestCase, keyed, pick, run, table

HEADER = "# tracer: function_graph\n#\n"
US = 1000


def line(time, tid, duration, depth, text, cpu=0):
    """Times are in microseconds."""
    stamp = "" if time is None else f"{time // 10**6:5}.{time % 10**6:06} | "
    cell = " " * 13 if duration is None else f"{duration:10.3f} us"
    return f"{stamp}  {cpu})   job-{tid}    | {cell} |  {'  ' * depth}{text}\n"


def leave(time, duration, depth, name, tid=500, cpu=0):
    return line(time, tid, duration, depth, f"}} /* {name} */", cpu)


def random_calls(dice, start, end, depth=0):
    """(start, end, depth, name) of nested calls, in the order of their exits."""
    while end - start > 4 and dice.random() < 0.8 and depth < 5:
        first = dice.randint(start, start + (end - start) // 4)
        start = dice.randint(first + 2, end)
        yield from random_calls(dice, first, start, depth + 1)
        yield first, start, depth, dice.choice("abcd")


NESTED = [(1_003_000, 2000, 1, "wait"), (1_008_000, 4000, 1, "flush"),
          (1_010_000, 10000, 0, "sync"), (1_030_000, 5000, 0, "sync")]


class Thresh(TestCase):
    def trace(self, *lines):
        return self.file_with((HEADER + "".join(lines)).encode(), "trace.txt")

    def nested(self):
        return self.trace(*(leave(*call) for call in NESTED))

    def test_check_judges_only_what_the_shorter_calls_cannot_change(self):
        for limit, verdict, status in (
                ("max=10ms", "pass", 0), ("max=9ms", "fail", 1), ("total=14ms", "fail", 1),
                ("total=1s", "unjudged", 4), ("mean=8ms", "pass", 0), ("mean=1ms", "unjudged", 4),
                ("p90=11ms", "pass", 0), ("p50=1ms", "unjudged", 4)):
            budget = self.file_with(f"[a]\nfunction=sync\n{limit}\n".encode(), "budget.ini")
            [row] = table("rules", "check", "--budget", budget, self.nested(), status=status)
            self.assertEqual(row["verdict"], verdict, limit)

    def assertNested(self, *args):
        self.assertSameItems(
            pick(table("functions", "callgraph", *args), "function", "calls", "partial_calls",
                 "total", "self"),
            [("sync", 2, 0, 15000 * US, 9000 * US), ("wait", 1, 0, 2000 * US, 2000 * US),
             ("flush", 1, 0, 4000 * US, 4000 * US)])
        self.assertSameItems(run("callgraph", *args, "-f", "folded").stdout.splitlines(),
                             ["job;sync 9000000", "job;sync;wait 2000000",
                              "job;sync;flush 4000000"])

    def test_exits_are_whole_calls(self):
        self.assertNested(self.nested())
        self.assertNested(self.nested(), "--task", "job")

    def test_without_timestamps(self):
        self.assertNested(self.trace(*(leave(None, *call[1:]) for call in NESTED)))

    def test_after_import(self):
        stored = self.scratch() / "trace.syscap"
        run("import", self.nested(), "-o", stored)
        self.assertNested(stored)

    def test_a_gap_does_not_spoil_a_duration(self):
        lines = [leave(*call) for call in NESTED]
        trace = self.trace(*lines[:2], "CPU:0 [LOST 3 EVENTS]\n", *lines[2:])
        self.assertNested(trace)
        self.assertEqual(keyed(table("latency", "latency", trace, "--kind", "function"), "key",
                               "max_ns")["sync"], 10000 * US)

    def test_a_call_whose_caller_is_missing_is_not_the_next_one_s(self):
        trace = self.trace(leave(1_003_000, 2000, 1, "wait"), leave(1_030_000, 5000, 0, "sync"))
        self.assertSameItems(run("callgraph", trace, "-f", "folded").stdout.splitlines(),
                             ["job;wait 2000000", "job;sync 5000000"])

    def test_a_rounded_stamp_leaves_a_callee_inside_its_caller(self):
        trace = self.trace(leave(1_003_000, 2000.6, 1, "wait"), leave(1_003_001, 2001, 0, "sync"))
        self.assertIn("job;sync;wait 2000600", run("callgraph", trace, "-f", "folded").stdout)

    def test_beside_entries_a_lone_exit_stays_partial(self):
        trace = self.trace(leave(1_003_000, 2000, 0, "wait"), line(1_004_000, 500, 7, 0, "read();"))
        self.assertSameItems(
            pick(table("functions", "callgraph", trace), "function", "calls", "partial_calls"),
            [("wait", 0, 1), ("read", 1, 0)])
        self.assertEqual(pick(table("latency", "latency", trace, "--kind", "function"), "key"),
                         [("read",)])

    def test_an_exit_without_a_duration_stays_partial(self):
        trace = self.trace(leave(1_003_000, None, 0, "wait"))
        self.assertEqual(pick(table("functions", "callgraph", trace), "calls", "partial_calls"),
                         [(0, 1)])

    def test_a_sleep_is_found_in_its_call(self):
        def switch(time, prev, state, to):
            return line(time, prev, None, 0,
                        f"/* sched_switch: prev_comm=job prev_pid={prev} prev_prio=120 "
                        f"prev_state={state} ==> next_comm=job next_pid={to} next_prio=120 */")
        trace = self.trace(switch(1_000_000, 7, "S", 500), switch(1_002_000, 500, "D", 7),
                           switch(1_005_000, 7, "S", 500), leave(1_006_000, 5000, 0, "sync"))
        self.assertEqual(pick(table("functions", "callgraph", trace), "run_ns", "blocked_ns"),
                         [(2000 * US, 3000 * US)])

    def test_latency_and_check(self):
        self.assertSameItems(
            pick(table("latency", "latency", self.nested(), "--kind", "function"), "key", "count",
                 "max_ns"),
            [("sync", 2, 10000 * US), ("wait", 1, 2000 * US), ("flush", 1, 4000 * US)])
        for limit, status in ("9ms", 1), ("11ms", 0):
            budget = self.file_with(f"[sync]\nkind=function\nmax={limit}\n".encode(), "budget.ini")
            run("check", "--budget", budget, self.nested(), status=status)

    def test_any_calls_are_exported_where_they_were(self):
        for seed in range(5):
            dice = random.Random(seed)
            calls = sorted(((*call, tid) for tid in (500, 501, 502) for second in range(1, 60)
                            for call in random_calls(dice, second * 10**6, second * 10**6 + 300)),
                           key=lambda call: call[1])
            trace = self.trace(*(leave(end, end - start, depth, name, tid, dice.randrange(2))
                                 for start, end, depth, name, tid in calls))
            rows = table("result", "query", "select * from activity where kind = 'call'", trace)
            with self.subTest(seed=seed):
                self.assertSameItems(pick(rows, "start_ns", "dur_ns", "name", "tid", "partial"),
                                     ((start * US, (end - start) * US, name, tid, False)
                                      for start, end, _, name, tid in calls))
                functions = table("functions", "callgraph", trace)
                self.assertEqual(keyed(functions, "function", "calls"),
                                 Counter(call[3] for call in calls))
                self.assertEqual(sum(row["self"] for row in functions),
                                 sum(call[1] - call[0] for call in calls if not call[2]) * US)
