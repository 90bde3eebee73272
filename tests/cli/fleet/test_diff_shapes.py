# SPDX-License-Identifier: GPL-2.0-or-later
"""diff's tables tree_changes and histogram_changes, and the frames of its flame graph."""
import base64
import gzip
import json
import re
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

from archives import ArchiveCase, batch, select
from harness import column, pick, run, sums, table, tables
from samples import CALLS, HOG, oracle
from fleet.test_diff import CALM, HOGGED, waits_of
from output.test_page import page_of
from importers.test_perf import PerfCase

SVG = "{http://www.w3.org/2000/svg}"


def by_path(rows):
    """{the names from below the root: (before, after)}. Parents must come first."""
    paths = {}
    for row in rows:
        paths[row["id"]] = (*paths[row["parent"]], row["function"]) if row["depth"] else ()
    assert len(set(paths.values())) == len(rows)
    return {paths[row["id"]]: (row["before"], row["after"]) for row in rows}


def merged(*args):
    return by_path(table("tree_changes", "diff", *args))


def drawn_frames(*args):
    """The picture, and {name: (x, width)}."""
    picture = ElementTree.fromstring(run("diff", *args, "-f", "svg").stdout)
    return picture, {frame.findtext(SVG + "title").split("\n")[0]:
                     tuple(float(frame.find(SVG + "rect").get(name)) for name in ("x", "width"))
                     for frame in picture.find("*[@id='frames']")}


class Histograms(ArchiveCase):
    def buckets(self, *sides):
        return table("histogram_changes", "diff", *sides, "--kind", "wakeup", "--key", "cyclictest")

    def test_cases_against_trace_cmd(self):
        rows = self.buckets(CALM, HOGGED)
        self.assertEqual(set(column(rows, "kind")), {"wakeup"})
        self.assertEqual(column(rows, "from_ns")[1:], column(rows, "to_ns")[:-1])
        for path, side in (CALM, "before"), (HOGGED, "after"):
            waits, below = waits_of(path, "cyclictest"), 0
            for row in rows:
                below += row[side]
                # Stored lengths are within 1%.
                self.assertGreaterEqual(below, sum(wait < 0.99 * row["to_ns"] for wait in waits))
                self.assertLessEqual(below, sum(wait < 1.01 * row["to_ns"] for wait in waits))
            self.assertEqual(below, len(waits))

    def test_the_runs_of_a_store_add_up(self):
        self.add_unique("1.dat", CALM), self.add_unique("2.dat", CALM)
        batch(self.store, self.root)
        self.assertSameItems(pick(self.buckets(self.store, HOGGED), "before", "after"),
                             [(2 * row["before"], row["after"])
                              for row in self.buckets(CALM, HOGGED)])

    def test_neither_table_comes_unasked(self):
        self.assertEqual(list(tables("diff", CALLS, CALLS)), ["changes", "health"])


class Trees(ArchiveCase):
    def store_of(self, *runs):
        """Each run is rows of (depth, function, samples), in place of a real tree's."""
        traces, store = self.scratch(), self.scratch() / "store.sqlite"
        for index in range(len(runs)):
            (traces / f"{index}.dat").write_bytes(CALLS.read_bytes() + bytes([index]))
        batch(store, traces, "--run", "callgraph,latency", "--kind", "function")
        with closing(sqlite3.connect(store)) as database, database:
            database.execute("delete from tree")
            for (trace,), rows in zip(database.execute("select path from traces").fetchall(), runs):
                database.executemany("insert into tree (trace, unit, depth, function, total) "
                                     "values (?, 'samples', ?, ?, ?)",
                                     [(trace, *row) for row in rows])
        return store

    def test_weights_against_trace_cmd(self):
        expected = sums((call.stack, call.duration) for call in oracle(CALLS).calls()
                        if "ext4_file_write_iter" in call.stack)
        found = merged(CALLS, CALLS)
        for side in 0, 1:
            self.assertEqual(sums((path[1:], weights[side]) for path, weights in found.items()
                                  if path[1:] in expected), expected)

    def test_directories_and_stores_weigh_a_mean_run(self):
        for name in "abc":
            self.add_unique(name, CALLS)
        batch(self.store, self.root, "--run", "callgraph")
        self.assertEqual(merged(self.root, CALLS), merged(CALLS, CALLS))
        self.assertEqual(merged(CALLS, self.store), merged(CALLS, CALLS))

    def test_paths_that_only_some_runs_have(self):
        before = self.store_of([(0, "", 5), (1, "a", 5), (2, "old", 3)], [(0, "", 2), (1, "a", 2)])
        after = self.store_of([(0, "", 9), (1, "b", 8), (2, "old", 8), (1, "a", 1)])
        self.assertEqual(list(merged(before, after).items()),
                         [((), (3.5, 9)), (("b",), (0, 8)), (("b", "old"), (0, 8)),
                          (("a",), (3.5, 1)), (("a", "old"), (1.5, 0))])

    def test_a_trace_without_calls_is_no_run(self):
        self.add("calls.dat", CALLS), self.add("hog.dat", HOG)
        found = tables("diff", self.root, CALLS, "--table", "tree_changes")
        self.assertEqual(by_path(found["tree_changes"]), merged(CALLS, CALLS))
        self.assertIn("without a call tree", " ".join(column(found["health"], "detail")))

    def test_sides_that_cannot_be_compared(self):
        batch(self.store, CALLS)
        for side, reason in ((self.store, "lacks the table tree"), (HOG, "has no calls"),
                             (self.store_of([(0, "", 1)]), "weigh different things")):
            found = tables("diff", CALLS, side, "--table", "tree_changes")
            self.assertEqual(found["tree_changes"], [])
            self.assertIn(reason, " ".join(column(found["health"], "detail")))
            self.assertFails(3, [reason], "diff", CALLS, side, "-f", "svg")

    def test_trees_alone_make_a_page(self):
        batch(self.store, CALLS, "--run", "tree")
        sides = "diff", self.store, self.store
        page = page_of(*sides)
        self.assertEqual(page["changes"], [])
        self.assertEqual(sum(row["after"] for row in page["tree_changes"]
                             if row["function"] == "ext4_file_write_iter"),
                         oracle(CALLS).functions()["ext4_file_write_iter"].total)
        self.assertIn("only call trees", " ".join(column(page["health"], "detail")))
        self.assertFails(3, ["in common"], *sides, "-f", "html", "--fail-above", "20%")
        self.assertFails(3, ["in common"], *sides)

    def test_a_store_with_impossible_rows(self):
        store = self.store_of([(1, "early", 1), (0, "", 10), (1, "large", 2 ** 63 - 1),
                               (5, "orphan", 1), (-1, "above", 1), (1, None, -4)])
        self.assertEqual(set(merged(store, store)), {(), ("large",), ("",)})
        _, frames = drawn_frames(store, store)
        self.assertEqual(frames["large"], frames["[Everything]"])

    def test_a_flame_graph_is_as_wide_as_both_sides(self):
        _, frames = drawn_frames(self.store_of([(0, "", 4), (1, "old", 3), (1, "kept", 1)]),
                                 self.store_of([(0, "", 6), (1, "new", 5), (1, "kept", 1)]))
        left, whole = frames["[Everything]"]
        self.assertEqual({name: (round((x - left) / whole, 2), round(width / whole, 2))
                          for name, (x, width) in frames.items()},
                         {"[Everything]": (0, 1), "new": (0, 0.5), "old": (0.5, 0.3),
                          "kept": (0.8, 0.2)})

    def test_a_large_tree_keeps_its_heaviest_frames(self):
        weights = range(1000, 2000)
        rows = [(depth, f"f{weight}-{depth}", weight)
                for weight in weights for depth in range(1, 41)]
        store = self.store_of([(0, "", sum(weights)), *rows])
        picture, frames = drawn_frames(store, store)
        self.assertLessEqual(len(frames), 10_000)
        self.assertIn("f1999-40", frames)
        self.assertIn(f"Not drawn: {len(rows) + 1 - len(frames):,} frames",
                      picture.findtext("*[@id='omission']"))
        packed = re.search(r'id="data">([^<]*)', run("diff", store, store, "-f", "html").stdout)[1]
        [tree] = [each for each in json.loads(gzip.decompress(base64.b64decode(packed)))["tables"]
                  if each["name"] == "tree_changes"]
        names = tree["columns"][-1]["values"]
        self.assertLessEqual(len(names), 30_000)
        self.assertIn("f1999-40", names)

    def test_other_options_are_noted(self):
        batch(self.store, CALLS, "--run", "callgraph", "--task", "dd")
        self.assertTrue(select(self.store, "select 1 from tree"))
        health = tables("diff", self.store, CALLS, "--table", "tree_changes")["health"]
        self.assertIn("--task", " ".join(column(health, "detail")))


class Samples(PerfCase):
    def test_each_side_against_perf(self):
        names = "burn.data", "pipe.data"
        found = merged(*(self.data / name for name in names), *self.symfs, "--weight", "samples")
        for side, name in enumerate(names):
            stacks = self.perf("script", name, "-F", "ip,sym").split("\n\n")
            self.assertEqual(
                sum(weights[side] for path, weights in found.items()
                    if path[-1:] == ("stage_parse",)),
                sum("stage_parse" in stack for stack in stacks))
