# SPDX-License-Identifier: GPL-2.0-or-later
"""`why`, `latency` and `report` do without the whole reads that they can spare."""
import re

from harness import ROOT, TestCase, run, table

HOG, MAKE = ROOT / "samples/hog.dat", ROOT / "samples/make.dat"
PERIODIC = ROOT / "tests/data/periodic.dat"
DEBUG = {"G_MESSAGES_DEBUG": "ringside"}
# A time filter makes `why` survey the tasks, and this one leaves nothing out.
ALL_TIME = "--time", "0,1000000"


def reads(*args, **env):
    """Gives the share of the trace that each read takes."""
    said = run(*args, env=DEBUG | env).stderr
    return [int(some) / int(total) if some else 1 for some, total in
            re.findall(r"reading the capture|resuming, for (\d+) of (\d+)", said)]


def waits(*cases):
    """A text trace in which tasks wait behind a hog. A case is (name, tid, seconds, length)."""
    lines = ["# tracer: nop"]
    for name, tid, start, length in cases:
        lines += [f"hog-5 [000] d..2. {start:.6f}: sched_waking: comm={name} pid={tid} prio=9 "
                  "target_cpu=000",
                  f"hog-5 [000] d..2. {start + length:.6f}: sched_switch: prev_comm=hog "
                  f"prev_pid=5 prev_prio=5 prev_state=R ==> next_comm={name} next_pid={tid} "
                  "next_prio=9",
                  f"{name}-{tid} [000] d..2. {start + length + 0.00001:.6f}: sched_switch: "
                  f"prev_comm={name} prev_pid={tid} prev_prio=9 prev_state=S ==> next_comm=hog "
                  "next_pid=5 next_prio=5"]
    return "\n".join(lines + [""]).encode()


class AfterAReport(TestCase):
    def test_its_checkpoints_serve_other_questions(self):
        cache = {"XDG_CACHE_HOME": str(self.scratch()), "RINGSIDE_CHECKPOINT_SPACING": "100"}
        run("report", HOG, env=cache)
        at, time = ("--at", "+0.05s"), ("--time", "+0.05s,+0.051s")
        for args, main in ((("why", *at), 0), (("why", *at, "--task", "rt-victim"), 1),
                           (("why", *time), 0), (("latency", *time), 0), (("report", *time), 0),
                           (("latency", "--kind", "preempt,sleep", *time), 0)):
            with self.subTest(args):
                self.assertLess(max(reads(*args, HOG, **cache)[:main + 1]), 0.5)


class LateCases(TestCase):
    def test_cases_that_end_stretches_later_are_found(self):
        cache = {"XDG_CACHE_HOME": str(self.scratch()), "RINGSIDE_CHECKPOINT_SPACING": "10"}
        for kind in "timer", "response", "period", "process":
            args = "latency", MAKE if kind == "process" else PERIODIC, "--kind", kind
            for case in table("worst", *args, "--top", 3):
                start = case["start_ns"]
                time = "--time", ",".join(f"{ns // 10**9}.{ns % 10**9:09}"
                                          for ns in (start, start + 1))
                with self.subTest(kind=kind, start=start):
                    table("worst", *args, *time, env=cache)
                    self.assertIn(case, table("worst", *args, *time, env=cache))


class GuessedTasks(TestCase):
    # The tracker runs a batch ahead of the passes, so this keeps a later name out of their sight.
    FILLER = [("other", 9, 3 + i / 1000, 0.00002) for i in range(2000)]

    def longest(self, cases, task):
        args = "why", self.file_with(waits(*cases), "trace.txt"), "--task", task
        args += "--kind", "wakeup", "--top", "2"
        return [row["dur_ns"] // 1000000 for row in table("delays", *args)], len(reads(*args))

    def test_delays_under_an_earlier_name_count(self):
        cases = [("sh", 7, 1, 0.03), *self.FILLER, ("app", 7, 6, 0.01), ("app", 7, 7, 0.02)]
        self.assertEqual(self.longest(cases, "app"), ([30, 20], 2))

    def test_many_such_delays_cost_a_read(self):
        cases = [("sh", 7, 1 + i / 20, (i + 1) / 1000) for i in range(30)]
        self.assertEqual(self.longest([*cases, *self.FILLER, ("app", 7, 6, 0.01)], "app"),
                         ([30, 29], 3))

    def test_a_task_that_gives_up_the_name_does_not_count(self):
        cases = [("sh", 7, 1, 0.03), ("sh", 8, 2, 0.02), *self.FILLER, ("app", 7, 6, 0.01)]
        self.assertEqual(self.longest(cases, "sh"), ([20], 3))

    def test_the_output_is_that_of_a_survey(self):
        for name in sorted({row["comm"] for row in table("tasks", "sched", MAKE)})[:12] + ["none"]:
            with self.subTest(name):
                args = "why", MAKE, "--task", name, "--top", "3", "-f", "json"
                self.assertEqual(run(*args).stdout, run(*args, *ALL_TIME).stdout)


class Recurrences(TestCase):
    def test_those_long_after_the_worst_count(self):
        trace = waits(*[("app", 7, 1 + 10 * i, 0.05 - i / 1000) for i in range(6)])
        findings = table("findings", "report", self.file_with(trace, "trace.txt"))
        self.assertEqual([row["count"] for row in findings if row["comm"] == "app"], [6])
