# SPDX-License-Identifier: GPL-2.0-or-later
"""`info` against trace-cmd."""
from collections import Counter

from harness import TestCase, keyed, pick, table
from samples import CALLS, HOG, S390X, WRAPPED, oracle

TRACES = (HOG, CALLS, WRAPPED, S390X)


class Info(TestCase):
    def test_event_counts(self):
        for path in TRACES:
            with self.subTest(path.name):
                rows = table("event_counts", "info", path)
                self.assertSameItems(pick(rows, "name", "count"), oracle(path).counts().items())

    def test_events_have_their_system(self):
        systems = keyed(table("event_counts", "info", HOG), "name", "system")
        self.assertEqual((systems["sched_switch"], systems["softirq_entry"]), ("sched", "irq"))

    def test_source(self):
        for path in TRACES:
            with self.subTest(path.name):
                expected = oracle(path)
                self.assertEqual(
                    pick(table("sources", "info", path),
                         "path", "cpus", "events", "start_ns", "end_ns"),
                    [(str(path), len({event.cpu for event in expected.events}),
                      len(expected.events), expected.first(), expected.last())])

    def test_events_of_each_cpu(self):
        self.assertSameItems(pick(table("buffers", "info", S390X), "cpu", "events"),
                             Counter(event.cpu for event in oracle(S390X).events).items())

    def test_health_shows_loss_where_trace_cmd_does(self):
        for path in TRACES:
            with self.subTest(path.name):
                kinds = {note["kind"] for note in table("health", "info", path)}
                self.assertEqual(kinds, {"lost_events"} if oracle(path).lost else set())

    def test_says_which_commands_work(self):
        for path, works in (HOG, {"sched", "latency", "why"}), (CALLS, {"latency", "callgraph"}):
            with self.subTest(path.name):
                rows = table("commands", "info", path)
                self.assertEqual({row["command"] for row in rows if row["available"]}, works)
