# SPDX-License-Identifier: GPL-2.0-or-later
"""diff: figures against trace-cmd's, causes, and the test on runs with a planted change."""
import random
import shutil
import sqlite3
from contextlib import closing

from archives import ArchiveCase, batch
from harness import ROOT, run, table
from samples import CALLS, HOG, S390X, oracle, tid_of
from importers.test_perf import PerfCase

CALM, HOGGED = (ROOT / f"tests/data/{name}.dat" for name in ("calm", "hogged"))


def changes(*args, **options):
    return {(row["metric"], row["key"]): row for row in table("changes", "diff", *args, **options)}


def significant(*args, **options):
    return {name for name, row in changes(*args, **options).items() if row["significant"]}


def waits_of(path, name):
    names = oracle(path).names()
    return [wait.duration for wait in oracle(path).waits() if names[wait.tid] == name]


class Traces(ArchiveCase):
    def test_nothing_differs_from_itself(self):
        for path in HOG, CALLS:
            found = changes(path, path, "--fail-above", "0%").values()
            self.assertEqual({(row["ratio"], row["significant"]) for row in found}, {(1, False)})

    def test_figures(self):
        found = changes(CALM, HOGGED)
        for path, side in (CALM, "before"), (HOGGED, "after"):
            waits = waits_of(path, "cyclictest")
            self.assertEqual(found["wakeup_max", "cyclictest"][side], max(waits))
            self.assertAlmostEqual(found["wakeup_mean", "cyclictest"][side] * len(waits)
                                   / sum(waits), 1, delta=0.01)
        ran = sum(span.duration for span in oracle(HOG).spans() if span.tid == tid_of("rt-hog"))
        row = changes(CALM, HOG)["cpu_time", "rt-hog"]
        self.assertEqual((row["before"], row["after"], row["ratio"]), (0, ran, None))

    def test_a_regression_fails_and_names_the_cause_that_grew(self):
        row = changes(CALM, HOGGED, "--fail-above", "20%", status=1)["wakeup_mean", "cyclictest"]
        self.assertRegex(row["summary"], "grew most is waiting for the CPU behind stress-ng")
        self.assertAlmostEqual(row["ratio"], row["after"] / row["before"], places=3)
        self.assertIn("stress-ng", run("diff", CALM, HOGGED).stdout)

    def test_a_fall_or_a_rise_below_the_limit_passes(self):
        for args in (HOGGED, CALM, "--fail-above", "20%"), (CALM, HOGGED, "--fail-above", "99999%"):
            self.assertIn(("wakeup_mean", "cyclictest"), significant(*args, "--kind", "wakeup"))

    def test_significant_changes_come_first_and_by_effect(self):
        order = [(row["significant"], abs(row["effect_ns"]))
                 for row in table("changes", "diff", CALM, HOGGED)]
        self.assertEqual(order, sorted(order, reverse=True))

    def test_stores_and_directories_give_the_same(self):
        stores = [self.scratch() / "store.sqlite" for _ in range(2)]
        sides = [self.add(f"{index}/run.dat", path).parent
                 for index, path in enumerate((CALM, HOGGED))]
        for store, side in zip(stores, sides):
            batch(store, side, "--kind", "wakeup", "--task", "cyclictest")
        options = "--kind", "wakeup", "--task", "cyclictest"
        expected = changes(CALM, HOGGED, *options)
        self.assertEqual(changes(*sides, *options), expected)
        self.assertEqual(changes(*stores, "--kind", "wakeup"), expected)
        for side in sides:
            shutil.rmtree(side)
        self.assertIn("behind stress-ng", changes(*stores)["wakeup_mean", "cyclictest"]["summary"])

    def test_a_share_is_of_the_selected_time(self):
        found = changes(HOG, HOG, "--time", "+100ms,+300ms")
        self.assertAlmostEqual(found["cpu_share", "rt-hog"]["before"],
                               found["cpu_time", "rt-hog"]["before"] / 200_000_000)

    def test_a_store_for_another_purpose_is_noted(self):
        batch(self.store, HOG, "--run", "sched", "--cpu", 1)
        notes = str(table("health", "diff", self.store, HOG))
        self.assertIn("latency: not compared", notes)
        self.assertIn("--cpu 1", notes)

    def test_what_cannot_be_compared(self):
        cut, broken = self.add_bad()
        self.assertFails(3, ["in common"], "diff", CALLS, S390X)
        self.assertFails(3, [broken], "diff", HOG, broken)
        self.assertFails(2, ["BEFORE"], "diff", HOG)
        self.assertFails(2, ["20%"], "diff", HOG, HOG, "--fail-above", "20")
        self.assertIn("left out", run("diff", HOG, self.root, status=4).stderr)
        run("diff", HOG, cut, status=4)


class Samples(PerfCase):
    def test_shares(self):
        paths = self.data / "burn.data", self.data / "pipe.data"
        found = changes(*paths, *self.symfs)
        for path, side in zip(paths, ("before", "after")):
            functions = table("functions", "callgraph", path, *self.symfs)
            top = functions[0]
            self.assertAlmostEqual(found["sample_self_share", top["function"]][side],
                                   top["self"] / sum(row["self"] for row in functions))


class Noise(ArchiveCase):
    def runs(self, dice, count, spread, factor=1, cases=20):
        """A store whose runs differ by `spread`, with `factor` on one of their 20 functions."""
        store = self.scratch() / "runs.sqlite"
        batch(store, HOG, "--run", "buckets")
        with closing(sqlite3.connect(store)) as database, database:
            database.execute("delete from buckets")
            for index in range(count * 20):
                scale = 1e6 * dice.lognormvariate(0, spread) * (factor if index % 20 == 0 else 1)
                database.executemany("insert into buckets values (?, 'function', ?, ?, ?)", [
                    (index // 20, f"f{index % 20}", int(scale * dice.lognormvariate(0, 0.1)),
                     1 if cases == 1 else 10) for _ in range(cases)])
        return store

    def found(self, seed, count, spread, factor):
        dice = random.Random(seed)
        return {key for _, key in significant(self.runs(dice, count, spread),
                                              self.runs(dice, count, spread, factor))}

    def test_the_noise_is_that_between_runs(self):
        self.assertEqual(self.found(1, 8, 0.03, 1.4), {"f0"})
        self.assertEqual(self.found(1, 8, 0.5, 1.4), set())

    def test_runs_show_a_change_in_what_happens_once_in_each(self):
        dice = random.Random(1)
        self.assertIn(("function_mean", "f0"), significant(self.runs(dice, 5, 0, 1, cases=1),
                                                           self.runs(dice, 5, 0, 3, cases=1)))

    def test_a_sure_change_must_also_be_large(self):
        self.assertEqual(self.found(1, 60, 0.01, 1.05), set())

    def test_false_alarms_are_rare(self):
        self.assertLessEqual(sum(bool(self.found(seed, 5, 0.1, 1)) for seed in range(20)), 1)
