# SPDX-License-Identifier: GPL-2.0-or-later
"""A filter selects results; the state behind them still comes from the whole trace."""
from collections import Counter

from harness import TestCase, column, keyed, pick, table, tables
from samples import CALLS, HOG, oracle, tid_of

MS = 1_000_000
FOR_EVER = 2**63


def seconds(time):
    return f"{time // 10**9}.{time % 10**9:09}"


def waits(*options):
    return pick(table("worst", "latency", HOG, "--top", 0, *options), "tid", "start_ns", "dur_ns")


def expected_waits(keep):
    return [tuple(wait) for wait in oracle(HOG).waits() if keep(wait)]


def event_counts(*options):
    return pick(table("event_counts", "info", HOG, *options), "name", "count")


def expected_counts(keep):
    return Counter(event.name for event in oracle(HOG).events if keep(event)).items()


class Time(TestCase):
    def test_forms(self):
        start = oracle(HOG).first()
        early, late = start + 100 * MS, start + 300 * MS
        for options, windows in (
                ([f"{seconds(early)},{seconds(late)}"], [(early, late)]),
                (["+0.1s,+300ms"], [(early, late)]),
                ([f"+100000us,{seconds(late)}"], [(early, late)]),
                ([",+100ms"], [(0, early)]),
                ([f"{seconds(late)},"], [(late, FOR_EVER)]),
                (["+300ms,", ",+100ms"], [(0, early), (late, FOR_EVER)]),
                (["+100ms,+250ms", "+200ms,+300ms"], [(early, late)])):
            with self.subTest(options):
                self.assertSameItems(
                    event_counts(*(f"--time={option}" for option in options)),
                    expected_counts(lambda event: any(low <= event.time < high
                                                      for low, high in windows)))

    def test_a_window_inside_a_span_cuts_it_and_still_knows_the_task(self):
        span = max((span for span in oracle(HOG).spans() if span.tid == tid_of("rt-hog")),
                   key=lambda span: span.duration)
        start = span.start + MS + 1
        found = tables("sched", HOG, "--table", "spans,cpus", "--cpu", span.cpu,
                       "--time", f"{seconds(start)},{seconds(start + MS)}")
        self.assertEqual(pick(found["spans"], "tid", "start_ns", "dur_ns", "partial"),
                         [(span.tid, start, MS, True)])
        self.assertEqual(pick(found["cpus"], "switches", "busy_ns", "idle_ns", "unknown_ns"),
                         [(0, MS, 0, 0)])

    def test_waits(self):
        start = oracle(HOG).first() + 100 * MS
        self.assertSameItems(waits("--time", "+100ms,+300ms"),
                             expected_waits(lambda wait: start <= wait.start < start + 200 * MS))

    def test_calls(self):
        outermost = [call for call in oracle(CALLS).calls() if call.stack == ("vfs_read",)]
        chosen = max(outermost, key=lambda call: call.duration)
        window = f"{seconds(chosen.start - 1)},{seconds(chosen.start + chosen.duration + 1)}"
        rows = table("functions", "callgraph", CALLS, "--time", window, "--task", chosen.tid)
        self.assertIn(("vfs_read", 1, chosen.duration), pick(rows, "function", "calls", "total"))


class Cpu(TestCase):
    def test_lists_and_ranges(self):
        for option, cpus in ("0", {0}), ("1", {1}), ("1,0", {0, 1}), ("1-3", {1}):
            with self.subTest(option):
                self.assertSameItems(event_counts("--cpu", option),
                                     expected_counts(lambda event: event.cpu in cpus))

    def test_sched(self):
        found = tables("sched", HOG, "--table", "cpus,spans", "--cpu", 1)
        self.assertEqual(keyed(found["cpus"], "cpu", "switches"), {1: oracle(HOG).switches()[1]})
        self.assertEqual(set(column(found["spans"], "cpu")), {1})

    def test_a_wait_belongs_to_the_cpu_that_ends_it(self):
        switches = {event.time for event in oracle(HOG).events
                    if event.name == "sched_switch" and event.cpu == 0}
        self.assertSameItems(waits("--cpu", 0),
                             expected_waits(lambda wait: wait.start + wait.duration in switches))


class Task(TestCase):
    def test_names_globs_tids_and_processes(self):
        for options, names in (
                (["--task", "rt-victim"], ["rt-victim"]),
                (["--task", "rt-*"], ["rt-victim", "rt-hog"]),
                (["--task", tid_of("rt-hog")], ["rt-hog"]),
                (["--task", "rt-hog", "--task", "rcu_preempt"], ["rt-hog", "rcu_preempt"]),
                (["--pid", tid_of("scenario")], ["scenario", "rt-victim", "rt-hog"])):
            with self.subTest(options):
                tids = [tid_of(name) for name in names]
                self.assertSameItems(column(table("tasks", "sched", HOG, *options), "tid"), tids)
                self.assertSameItems(waits(*options), expected_waits(lambda wait: wait.tid in tids))

    def test_part_of_a_name_selects_nothing_and_health_says_so(self):
        found = tables("sched", HOG, "--task", "victim")
        self.assertEqual(found["tasks"], [])
        self.assertTrue(found["health"])

    def test_calls(self):
        tid = Counter(call.tid for call in oracle(CALLS).calls()).most_common(1)[0][0]
        rows = table("functions", "callgraph", CALLS, "--task", tid)
        self.assertSameItems(
            pick(rows, "function", "calls", "total", "self"),
            [(name, *figures) for name, figures
             in oracle(CALLS).functions(lambda call: call.tid == tid).items()])

    def test_filters_combine(self):
        start, victim = oracle(HOG).first() + 300 * MS, tid_of("rt-victim")
        self.assertSameItems(
            waits("--task", "rt-victim", "--time", "+300ms,"),
            expected_waits(lambda wait: wait.tid == victim and wait.start >= start))


class Instance(TestCase):
    def test_the_main_one_is_top(self):
        self.assertSameItems(event_counts("--instance", "top"), oracle(HOG).counts().items())

    def test_an_unknown_one_is_refused_with_those_there_are(self):
        self.assertFails(3, ["absent", "top"], "sched", HOG, "--instance", "absent")
