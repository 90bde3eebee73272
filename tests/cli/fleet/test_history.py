# SPDX-License-Identifier: GPL-2.0-or-later
"""A store knows a trace by its content, and takes over the rows of older releases."""
import gzip
import lzma
import os
import shutil

from archives import ArchiveCase, batch, dump, select
from harness import ROOT, finish, run, start
from samples import HOG, RAW, S390X, STORM, oracle, uncompressed
from importers.test_packed import files_in, tar_of, zip_of
from fleet.test_search import GOOD, LATE, run_with_wait


def events(path):
    return len(oracle(path).events)


class HistoryCase(ArchiveCase):
    def night(self, number, *args, **options):
        return batch(self.store, self.root, "--label", f"night={number}", *args, **options)

    def put(self, name, content):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(content)
        return self.root / name

    def rows(self, store=None):
        """(path, status, night)"""
        return select(store or self.store,
                      "select replace(path, ?, ''), status, cast(value as int) "
                      "from traces left join labels on trace = path and key = 'night' order by 1",
                      f"{self.root}/")

    def worst_waits(self):
        return select(self.store, "select max_ns from totals where kind = 'wakeup' order by trace")


class Content(HistoryCase):
    def test_a_new_recording_at_an_old_path_is_a_new_trace(self):
        for night, wait in enumerate((300, 400, 500, 400)):
            path = self.put("trace.txt", run_with_wait(wait))
            os.utime(path, (1, 1))  # neither its size nor its time tells
            self.night(night)
        self.assertEqual(self.rows(), [("trace.txt", "ok", 0), ("trace.txt#2", "ok", 1),
                                       ("trace.txt#3", "ok", 2)])
        self.assertEqual(self.worst_waits(), [(300_000,), (400_000,), (500_000,)])

    def test_its_name_is_numbered_also_when_the_earlier_one_was_put_away(self):
        for night, wait in enumerate((300, 400, 500)):
            path = self.put("trace.txt", run_with_wait(wait))
            batch(self.store, ".", "--label", f"night={night}", cwd=self.root)
            path.rename(self.root / f"night-{night}.txt")
        self.assertEqual(select(self.store, "select trace, value from labels order by 2"),
                         [("trace.txt", "0"), ("trace.txt#2", "1"), ("trace.txt#3", "2")])

    def test_touched_moved_or_packed_it_is_the_same(self):
        plain = HOG.read_bytes()
        path = self.put("trace.dat", plain)
        self.night(0)
        for name, content in (("trace.dat", plain), ("old/1.dat", plain),
                              ("1.dat.gz", gzip.compress(plain, 1)),
                              ("1.dat.xz", lzma.compress(plain, preset=0)),
                              ("1.zip", zip_of({"a/b.gz": gzip.compress(plain, 1)}))):
            path.unlink()
            path = self.put(name, content)
            self.assertIn("0 analysed, 1 unchanged", self.night(1))
            self.assertEqual(self.rows(), [("trace.dat", "ok", 0)])
            self.assertEqual(select(self.store, "select location from traces"), [(str(path),)])

    def test_a_directory_is_known_by_its_records(self):
        raw = self.add("raw", RAW)
        self.night(0)
        (raw / "notes.txt").write_text("hello")
        self.put("raw.tar", tar_of(files_in(RAW, "copy")))
        self.night(1)
        pages = raw / "per_cpu/cpu1/trace_pipe_raw"
        pages.write_bytes(pages.read_bytes()[:4096])
        self.night(2, status=4)
        self.assertEqual([(path, night) for path, _, night in self.rows()],
                         [("raw", 0), ("raw#2", 2)])

    def test_copies_count_once_under_the_first_name(self):
        self.put("a.gz", gzip.compress(GOOD))
        for name in "bcdefg":
            self.put(name, GOOD)
        for night in range(2):
            self.assertRegex(self.night(night, "-j", 8), "1 trace: 1 ok.*6 copies")
        self.assertEqual(self.rows(), [("a.gz", "ok", 0)])

    def test_copies_that_fail_each_have_a_row(self):
        for name in "ab":
            self.add(name, HOG, 40)
        self.night(0, status=4)
        self.assertIn("0 analysed", self.night(1, status=4))
        self.assertEqual(self.rows(), [("a", "failed", 0), ("b", "failed", 0)])

    def test_damaged_and_failed_rows_are_replaced(self):
        whole = uncompressed(HOG, 6).read_bytes()
        for night, (content, status) in enumerate(((b"", "failed"), (whole[:40], "failed"),
                                                   (whole[:-9000], "damaged"),
                                                   (whole[:-5000], "damaged"), (whole, "ok"))):
            self.put("trace.dat", content)
            self.night(night, status=0 if status == "ok" else 4)
            self.assertEqual(self.rows(), [("trace.dat", status, night)])
        self.put("trace.dat", bytes(100))
        self.night(5, status=4)
        self.assertEqual(self.rows(), [("trace.dat", "ok", 4), ("trace.dat#2", "failed", 5)])
        self.put("trace.dat", whole)
        self.night(6)
        self.assertEqual(self.rows(), [("trace.dat", "ok", 4)])

    def test_a_download_that_ends_later(self):
        whole = tar_of({"1": GOOD, "2": LATE})
        self.put("runs.tar", whole[:len(whole.rstrip(b"\0")) - 1000])
        self.night(0, status=4)
        self.put("runs.tar", whole)
        self.night(1)
        self.assertEqual(self.rows(), [("runs.tar/1", "ok", 0), ("runs.tar/2", "ok", 1)])

    def test_a_lost_checksum_that_comes_back(self):
        for night, keep in enumerate((-4, None)):
            self.put("1.gz", gzip.compress(GOOD)[:keep])
            self.night(night, status=4 if keep else 0)
        self.assertEqual(self.rows(), [("1.gz", "ok", 0)])

    def test_an_unchanged_archive_is_not_unpacked_again(self):
        self.put("runs.zip", zip_of({"1": GOOD, "2": LATE}))
        self.put("log.gz", gzip.compress(b"hello\n"))
        self.night(0)
        self.assertIn("0 analysed, 2 unchanged; 1 other file",
                      self.night(1, env={"TMPDIR": "/nowhere"}))

    def test_first_runs_at_once(self):
        for index in range(12):
            self.put(f"{index}.txt", run_with_wait(100 + index))
        self.night(0)
        for _ in range(5):
            store = self.scratch() / "store.sqlite"
            for process in [start("batch", self.root, "--label", "night=0", "-o", store)
                            for _ in range(3)]:
                finish(process)
            self.assertEqual(dump(store), dump(self.store))
            self.assertEqual(list(store.parent.iterdir()), [store])

    def test_a_shard_that_is_merged_again_brings_its_replacements(self):
        merged, first = self.scratch() / "merged.sqlite", self.scratch() / "first.sqlite"
        self.put("a.dat", b"")
        self.add("b.dat", uncompressed(HOG, 6), -5000)
        self.night(0, status=4)
        shutil.copy(self.store, first)
        run("merge", "-o", merged, self.store)
        self.add("a.dat", S390X)
        self.add("b.dat", HOG)
        self.night(1)
        run("merge", "-o", merged, self.store, first)
        self.assertEqual(self.rows(merged), [("a.dat", "ok", 1), ("b.dat", "ok", 1)])

    def test_another_hosts_failure_stays(self):
        merged, other = self.scratch() / "merged.sqlite", self.scratch() / "other.sqlite"
        batch(other, self.put("trace.dat", b""), status=4)
        self.add("trace.dat", HOG)
        self.night(0)
        run("merge", "-o", merged, other, self.store, other)
        self.assertEqual(self.rows(merged),
                         [("trace.dat", "failed", None), ("trace.dat#2", "ok", 0)])


class Revisions(HistoryCase):
    def setUp(self):
        super().setUp()
        self.put("here", GOOD)
        self.put("gone", LATE)
        self.night(0, "--run", "latency,spans")
        (self.root / "gone").unlink()
        select(self.store, "update runs set revision = revision - 1")
        select(self.store, "update totals set max_ns = 1")
        select(self.store, "update spans set dur_ns = 1")

    def test_old_figures_are_computed_again_where_the_trace_is(self):
        self.assertIn("older release's figures for 1 trace", self.night(1, "--run", "latency"))
        self.assertEqual(self.rows(), [("gone", "ok", 0), ("here", "ok", 0)])
        self.assertEqual(self.worst_waits(), [(1,), (20_000,)])
        self.assertEqual(select(self.store, "select max(dur_ns) from spans where tid = 7 "
                                "group by trace order by trace"), [(1,), (1_000_000,)])
        self.assertIn("0 analysed", self.night(2, "--run", "latency"))

    def test_merge_prefers_the_later_figures(self):
        old, new = self.store, self.scratch() / "new.sqlite"
        batch(new, self.root, "--run", "latency")
        for order in (old, new), (new, old):
            self.store = self.scratch() / "merged.sqlite"
            run("merge", "-o", self.store, *order)
            self.assertEqual(self.worst_waits(), [(1,), (20_000,)])


class Version1(HistoryCase):
    """Release 0.1.0 made the store from these files under /srv/nightly, with the label night=0."""

    RUNS = {"1.txt": run_with_wait(100, 11), "2.txt": run_with_wait(200, 12)}
    FILES = {"hog.dat": HOG.read_bytes(), "copy.dat": HOG.read_bytes(), "runs.tar": tar_of(RUNS),
             "one.tar": tar_of({"trace.dat": STORM.read_bytes()}), "trace.txt": GOOD,
             "broken.dat": HOG.read_bytes()[:40]}
    SPLIT = [("broken.dat", "failed", 0), ("copy.dat", "ok", 0), ("hog.dat", "ok", 0),
             ("one.tar", "ok", 0), ("runs.tar/1.txt", "ok", 0), ("runs.tar/2.txt", "ok", 0),
             ("trace.txt", "ok", 0)]

    def setUp(self):
        super().setUp()
        self.store.write_bytes(
            lzma.decompress((ROOT / "tests/stored/version-1-archives.sqlite.xz").read_bytes()))
        select(self.store, "update traces set location = ? || '/' || path", str(self.root))
        for name, content in self.FILES.items():
            os.utime(self.put(name, content), (1e9, 1e9))

    def resume(self):
        return batch(self.store, ".", "--label", "night=1", cwd=self.root, status=4)

    def assertAllComputedAgain(self):
        self.assertEqual(select(self.store,
                                "select trace from runs where answered and not revision"), [])
        self.assertEqual(select(self.store, "select sum(events) from sources"),
                         [(2 * events(HOG) + events(STORM) + 3 * 40,)])

    def test_unchanged(self):
        self.resume()
        self.assertEqual(self.rows(), self.SPLIT)
        self.assertAllComputedAgain()
        self.assertIn("0 analysed, 7 unchanged", self.resume())

    def test_touched(self):
        for name in set(self.FILES) - {"broken.dat"}:
            (self.root / name).touch()
        self.resume()
        self.assertEqual(self.rows(), self.SPLIT)
        self.assertAllComputedAgain()

    def test_compressed_and_moved(self):
        for name in "hog.dat", "runs.tar", "one.tar", "trace.txt":
            self.put(f"z/{name}.gz", gzip.compress(self.FILES[name], 1))
            (self.root / name).unlink()
        self.resume()
        self.assertSameItems(self.rows(), [(path.replace("runs.tar", "z/runs.tar.gz"), *rest)
                                           for path, *rest in self.SPLIT])

    def test_overwritten(self):
        os.utime(self.put("trace.txt", run_with_wait(30, 2)), (1e9, 1e9))
        self.put("hog.dat", S390X.read_bytes())
        self.put("runs.tar", tar_of({"1.txt": LATE, "2.txt": run_with_wait(70, 3)}))
        self.resume()
        self.assertEqual(self.rows(), [
            *self.SPLIT[:3], ("hog.dat#2", "ok", 1), ("one.tar", "ok", 0), ("runs.tar", "ok", 0),
            ("runs.tar/1.txt", "ok", 1), ("runs.tar/2.txt", "ok", 1), ("trace.txt", "ok", 0),
            ("trace.txt#2", "ok", 1)])

    def test_merged_with_itself_or_with_a_new_store_of_the_same_files(self):
        new, twice = self.scratch() / "new.sqlite", self.scratch() / "twice.sqlite"
        run("merge", "-o", twice, self.store, self.store)
        self.assertEqual(self.rows(twice), self.rows())
        batch(new, ".", "--label", "night=0", cwd=self.root, status=4)
        for order in (self.store, new), (new, self.store):
            merged = self.scratch() / "merged.sqlite"
            run("merge", "-o", merged, *order)
            self.assertEqual([row for row in self.rows(merged) if row[0] != "hog.dat"],
                             [row for row in self.SPLIT if row[0] != "hog.dat"])

    def test_what_a_user_has_added_stays(self):
        for sql in ("alter table traces add column note TEXT", "update traces set note = 'mine'",
                    "create index mine on traces (note)",
                    "create view remarks as select note from traces indexed by mine "
                    "where note = 'mine'"):
            select(self.store, sql)
        self.resume()
        self.assertEqual(select(self.store, "select count(*) from remarks"), [(5,)])


class Version2(HistoryCase):
    """The store has samples/hog.dat, raw and s390x.dat, from under /srv/nightly, as night=0."""

    def test_its_digests_still_name_their_traces(self):
        self.store.write_bytes(
            lzma.decompress((ROOT / "tests/stored/version-2.sqlite.xz").read_bytes()))
        self.assertEqual(run("query", "select max(events) as most from traces", self.store,
                             "-f", "csv").stdout.split(), ["most", str(events(S390X))])
        for name, source in ("a", HOG), ("b", RAW), ("c", S390X):
            self.add(name, source)
        self.night(1)
        self.assertEqual(self.rows(),
                         [("hog.dat", "ok", 0), ("raw", "ok", 0), ("s390x.dat", "ok", 0)])
