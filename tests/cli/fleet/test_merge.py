# SPDX-License-Identifier: GPL-2.0-or-later
"""Shards, merge, the fleet's percentiles, and stores from other releases."""
import hashlib
import shutil

from archives import ArchiveCase, batch, dump, nearest_rank, select
from building import call
from harness import RINGSIDE, ROOT, pick, run, table
from samples import HOG, S390X, STORM, oracle

VERSION_1 = ROOT / "tests/stored/version-1.sqlite"


class Shards(ArchiveCase):
    def setUp(self):
        super().setUp()
        self.paths = [*self.add_good(), *self.add_bad()]
        batch(self.store, self.root, "--label-from", "{name}", status=4)
        self.merged = self.scratch() / "merged.sqlite"

    def test_they_follow_the_path_and_merge_into_the_whole(self):
        parts = []
        for shard in range(1, 8):
            expected = {str(path) for path in self.paths if shard == 1 + int(hashlib.sha256(
                bytes(path.relative_to(self.root))).hexdigest()[:8], 16) % 7}
            parts.append(self.scratch() / "part.sqlite")
            batch(parts[-1], f"{self.root}/", "--shard", f"{shard}/7", "--label-from", "{name}",
                  status=4 if expected & set(map(str, self.paths[-2:])) else 0)
            self.assertEqual({path for path, in select(parts[-1], "select path from traces")},
                             expected)
        run("merge", "-o", self.merged, *parts[:4], *parts[:4])
        run("merge", "-o", self.merged, *parts[2:])
        self.assertEqual(dump(self.merged), dump(self.store))

    def test_with_gnu_parallel(self):
        call(ROOT / "samples/cluster/parallel.sh", self.root, self.merged, 3, "--will-cite",
             RINGSIDE=str(RINGSIDE), HOME=str(self.scratch()))
        self.assertEqual(dump(self.merged), dump(self.store) | {"labels": []})


class Merge(ArchiveCase):
    def part(self, *args, **options):
        path = self.scratch() / "part.sqlite"
        batch(path, *args, **options)
        return path

    def test_percentiles_are_those_of_all_cases(self):
        paths = HOG, S390X, STORM
        run("merge", "-o", self.store, *map(self.part, paths))
        waits = [wait.duration for path in paths for wait in oracle(path).waits()]
        [(traces, count, least, most, *percentiles)] = select(
            self.store, "select traces, count, min_ns, max_ns, p50_ns, p90_ns, p99_ns, p999_ns "
            "from fleet_totals where kind = 'wakeup'")
        self.assertEqual((traces, count, least, most), (3, len(waits), min(waits), max(waits)))
        for found, thousandths in zip(percentiles, (500, 900, 990, 999)):
            self.assertAlmostEqual(found / nearest_rank(waits, thousandths), 1, delta=0.01)

    def test_tables_of_one_trace_come_together(self):
        run("merge", "-o", self.store, self.part(HOG, "--run", "sched"),
            self.part(HOG, "--run", "latency"))
        self.assertEqual(dump(self.store), dump(self.part(HOG, "--run", "sched,latency")))

    def test_one_archive_in_two_places_counts_once(self):
        self.add("here/hog.dat", HOG)
        shutil.copytree(self.root / "here", self.root / "there")
        run("merge", "-o", self.store,
            *(self.part(".", cwd=self.root / place) for place in ("here", "there")))
        self.assertEqual(self.statuses(), {"hog.dat": "ok"})

    def test_two_hosts_that_used_one_path_stay_two(self):
        path = self.root / "trace.dat"
        parts = {host: self.part(self.add("trace.dat", source), "--label", f"host={host}")
                 for host, source in (("a", HOG), ("b", S390X))}
        events = {"a": len(oracle(HOG).events), "b": len(oracle(S390X).events)}
        for order in "aba", "bab":
            merged, again = (self.scratch() / "merged.sqlite" for _ in range(2))
            run("merge", "-o", merged, *map(parts.get, order))
            run("merge", "-o", again, merged, *parts.values(), merged)
            self.assertEqual(dump(again), dump(merged))
            self.assertEqual(
                select(merged, "select path, value, events from traces join labels on trace = path "
                       "order by 1"),
                [(f"{path}{suffix}", host, events[host])
                 for suffix, host in zip(("", "#2"), order)])

    def test_a_bad_input_changes_nothing(self):
        self.assertFails(3, [HOG, "no store"], "merge", "-o", self.store, self.part(HOG), HOG)
        self.assertFalse(self.store.exists())
        batch(self.store, HOG)
        self.assertFails(2, ["is an input"], "merge", "-o", self.store, self.store)


class Versions(ArchiveCase):
    def test_version_1_opens_whole(self):
        old = self.add("old.sqlite", VERSION_1)
        rows = table("result", "query", "select max_ns, value from latency join labels "
                     "using (trace) where comm = 'rt-victim' and kind = 'wakeup' and "
                     "labels.key = 'kernel' and trace like '%hog.dat'", old)
        self.assertEqual(pick(rows, "max_ns", "value"),
                         [(max(wait.duration for wait in oracle(HOG).waits()
                               if oracle(HOG).names()[wait.tid] == "rt-victim"), "6.1")])
        run("merge", "-o", self.store, old)
        for name, rows in dump(VERSION_1).items():
            columns = [row[1] for row in select(VERSION_1, f'pragma table_info("{name}")')]
            listed = ", ".join(f'"{column}"' for column in columns)
            self.assertCountEqual(select(self.store, f'select {listed} from "{name}"'), rows)
        run("diff", old, old, "--fail-above", "20%", status=4)
        batch(old, HOG)
        self.assertEqual(len(select(old, "select * from traces")), 4)

    def test_a_newer_store_is_refused_untouched(self):
        batch(self.store, HOG)
        select(self.store, "pragma user_version = 3")
        before = self.store.read_bytes()
        for args in (("query", "select 1", self.store), ("batch", HOG, "-o", self.store),
                     ("merge", "-o", self.root / "new.sqlite", self.store),
                     ("diff", HOG, self.store)):
            with self.subTest(args[0]):
                self.assertFails(3, ["version 3", "newer release"], *args)
        self.assertEqual(self.store.read_bytes(), before)
