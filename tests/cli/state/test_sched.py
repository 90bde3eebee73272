# SPDX-License-Identifier: GPL-2.0-or-later
"""`sched` against trace-cmd."""
from collections import Counter

from harness import TestCase, keyed, pick, sums, table, tables
from samples import HOG, WHOLE_SCHEDULER_TRACES, WRAPPED, oracle, tid_of


def spans_of(path):
    return table("spans", "sched", path)


def tasks_of(path):
    return [task for task in table("tasks", "sched", path) if task["tid"]]


class Sched(TestCase):
    def test_whole_spans(self):
        for path in (*WHOLE_SCHEDULER_TRACES, WRAPPED):
            with self.subTest(path.name):
                whole = [span for span in spans_of(path) if not span["partial"]]
                self.assertSameItems(pick(whole, "cpu", "start_ns", "dur_ns", "tid"),
                                     map(tuple, oracle(path).spans()))

    def test_spans_tile_each_cpu(self):
        spans = sorted(pick(spans_of(HOG), "cpu", "start_ns", "dur_ns"))
        reached = dict.fromkeys(oracle(HOG).switches(), oracle(HOG).first())
        for cpu, start, duration in spans:
            self.assertEqual(start, reached[cpu])
            reached[cpu] += duration
        self.assertEqual(set(reached.values()), {oracle(HOG).last()})

    def test_cpus_count_switches_and_add_up_to_the_trace(self):
        for path in (*WHOLE_SCHEDULER_TRACES, WRAPPED):
            with self.subTest(path.name):
                cpus, expected = table("cpus", "sched", path), oracle(path)
                self.assertEqual(keyed(cpus, "cpu", "switches"), expected.switches())
                self.assertEqual(set(map(sum, pick(cpus, "busy_ns", "idle_ns", "unknown_ns"))),
                                 {expected.last() - expected.first()})

    def test_busy_and_running_time_are_the_sums_of_spans(self):
        for path in WHOLE_SCHEDULER_TRACES:
            with self.subTest(path.name):
                busy = [span for span in spans_of(path) if span["tid"]]
                self.assertEqual(keyed(table("cpus", "sched", path), "cpu", "busy_ns"),
                                 sums(pick(busy, "cpu", "dur_ns")))
                # The task that the last event switches to has no time, and so no span.
                ran = [task for task in tasks_of(path) if task["run_ns"]]
                self.assertEqual(keyed(ran, "tid", "run_ns"), sums(pick(busy, "tid", "dur_ns")))

    def test_tasks_have_their_last_name_switches_and_preemptions(self):
        for path in WHOLE_SCHEDULER_TRACES:
            with self.subTest(path.name):
                outs = oracle(path).switch_outs()
                switches, preemptions = Counter(tid for tid, _ in outs), Counter(sums(outs))
                self.assertSameItems(
                    pick(tasks_of(path), "tid", "comm", "switches", "preemptions"),
                    [(tid, name, switches[tid], preemptions[tid])
                     for tid, name in oracle(path).names().items()])

    def test_a_task_that_is_never_preempted_is_runnable_only_after_wake_ups(self):
        victim = tid_of("rt-victim")
        self.assertNotIn((victim, True), oracle(HOG).switch_outs())
        self.assertEqual(keyed(tasks_of(HOG), "tid", "runnable_ns")[victim],
                         sum(wait.duration for wait in oracle(HOG).waits() if wait.tid == victim))

    def test_idle_tasks_never_wait(self):
        idle = [task for task in table("tasks", "sched", HOG) if not task["tid"]]
        self.assertSameItems(pick(idle, "runnable_ns", "preemptions"),
                             [(0, 0) for _ in oracle(HOG).switches()])

    def test_a_wrapped_cpu_is_unknown_before_its_first_event(self):
        found, expected = tables("sched", WRAPPED), oracle(WRAPPED)
        resumed = next(event.time for event in expected.events if event.cpu == 1)
        self.assertEqual(pick(found["health"], "kind", "cpu"), [("lost_events", 1)])
        self.assertEqual(keyed(found["cpus"], "cpu", "unknown_ns"),
                         {0: 0, 1: resumed - expected.first()})
