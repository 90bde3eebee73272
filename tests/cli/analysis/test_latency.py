# SPDX-License-Identifier: GPL-2.0-or-later
"""`latency` against trace-cmd."""
import math

from harness import TestCase, column, pick, table, tables
from samples import S390X, WHOLE_SCHEDULER_TRACES, WRAPPED, oracle

PERCENTILES = {"p50_ns": 0.5, "p90_ns": 0.9, "p99_ns": 0.99, "p999_ns": 0.999}


def all_waits(*args):
    return table("worst", "latency", *args, "--top", 0)


class Latency(TestCase):
    def assertDescribes(self, row, waits):
        durations = sorted(wait.duration for wait in waits)
        worst = max(waits, key=lambda wait: wait.duration)
        self.assertEqual(pick([row], "kind", "count", "min_ns", "max_ns", "max_at_ns", "sum_ns"),
                         [("wakeup", len(waits), durations[0], worst.duration, worst.start,
                           sum(durations))])
        self.assertAlmostEqual(row["mean_ns"], sum(durations) / len(durations), delta=1)
        for name, share in PERCENTILES.items():
            exact = durations[math.ceil(share * len(durations)) - 1]
            self.assertAlmostEqual(row[name], exact, delta=exact / 100, msg=name)

    def test_every_wait(self):
        for path in WHOLE_SCHEDULER_TRACES:
            with self.subTest(path.name):
                self.assertSameItems(pick(all_waits(path), "tid", "start_ns", "dur_ns"),
                                     map(tuple, oracle(path).waits()))

    def test_statistics_of_each_task_and_of_all(self):
        for path in WHOLE_SCHEDULER_TRACES:
            with self.subTest(path.name):
                found, waits = tables("latency", path), oracle(path).waits()
                [totals] = found["totals"]
                self.assertDescribes(totals, waits)
                self.assertSameItems(column(found["latency"], "tid"), {wait.tid for wait in waits})
                for row in found["latency"]:
                    self.assertDescribes(row, [wait for wait in waits if wait.tid == row["tid"]])

    def test_histogram(self):
        buckets, waits = table("histogram", "latency", S390X), oracle(S390X).waits()
        self.assertEqual(sum(column(buckets, "count")), len(waits))
        for low, high, count in pick(buckets, "from_ns", "to_ns", "count"):
            self.assertEqual(count, sum(low <= wait.duration < high for wait in waits))

    def test_worst_cases_are_the_longest_first(self):
        self.assertEqual(column(table("worst", "latency", S390X, "--top", 7), "dur_ns"),
                         sorted((wait.duration for wait in oracle(S390X).waits()))[:-8:-1])

    def test_from_wakeup_is_what_trace_cmd_measures(self):
        for path in WHOLE_SCHEDULER_TRACES:
            with self.subTest(path.name):
                self.assertSameItems(pick(all_waits(path, "--from", "wakeup"), "tid", "dur_ns"),
                                     oracle(path).waits_by_trace_cmd())

    def test_no_wait_touches_lost_events(self):
        resumed = next(event.time for event in oracle(WRAPPED).events if event.cpu == 1)
        starts = [wait["start_ns"] for wait in all_waits(WRAPPED) if wait["cpu"] == 1]
        self.assertGreaterEqual(min(starts), resumed)
        self.assertGreater(table("totals", "latency", WRAPPED)[0]["excluded"], 0)
