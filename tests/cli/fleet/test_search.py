# SPDX-License-Identifier: GPL-2.0-or-later
"""What batch, check and diff find in archives, and that no failed recording goes unseen."""
import bz2
import gzip
import io
import lzma
import os
import random
import socket
import struct
import zipfile
import zlib

from archives import ArchiveCase, batch
from harness import keyed, pick, run, table
from samples import HOG, RAW, RAW_TEXT, S390X, STORM, oracle
from importers.test_packed import CODECS, files_in, tar_of, zip_of

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:aa\nsize 12\n"
PAGES = (RAW / "per_cpu/cpu0/trace_pipe_raw").read_bytes()
PACKERS = {"tar": tar_of, "tgz": lambda members: gzip.compress(tar_of(members), 1), "zip": zip_of}


def run_with_wait(wait_us, start=1):
    """A text trace of 40 events, in which the last of ten wake-ups takes this long."""
    lines = ["# tracer: nop"]
    for index in range(10):
        woken = start + index / 100
        running = woken + (wait_us if index == 9 else 10) / 1e6
        lines += [
            f"<idle>-0 [000] d..3 {woken:.6f}: sched_waking: comm=app pid=7 prio=120 "
            "target_cpu=000",
            f"<idle>-0 [000] d..3 {woken:.6f}: sched_wakeup: comm=app pid=7 prio=120 "
            "target_cpu=000",
            f"<idle>-0 [000] d..3 {running:.6f}: sched_switch: prev_comm=swapper/0 prev_pid=0 "
            "prev_prio=120 prev_state=R ==> next_comm=app next_pid=7 next_prio=120",
            f"app-7 [000] d..3 {running + 0.001:.6f}: sched_switch: prev_comm=app prev_pid=7 "
            "prev_prio=120 prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120"]
    return "\n".join(lines).encode() + b"\n"


GOOD, LATE = run_with_wait(20), run_with_wait(5000)


class SearchCase(ArchiveCase):
    def setUp(self):
        super().setUp()
        self.check = "check", "--budget", self.file_with(b"[a]\nkind=wakeup\nmax=1ms\n", "b.ini")

    def write(self, members):
        root = self.scratch()
        for name, content in members.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
        return root

    def found(self, path, *args, value="status", **options):
        """{the path below this one: a column}"""
        rows = table("traces", "batch", path, "--run", "info", *args, **options)
        return {row["path"].removeprefix(str(path)).lstrip("/"): row[value] for row in rows}

    def everywhere(self, members):
        """The members as a directory, and as each kind of archive."""
        yield self.write(members)
        for kind, pack in PACKERS.items():
            yield self.file_with(pack(members), f"runs.{kind}")


class Archives(SearchCase):
    def test_a_copy_of_tracefs_hides_no_recording_that_was_put_into_it(self):
        members = files_in(RAW, "raw") | {"raw/other.dat": HOG.read_bytes(), "good": GOOD,
                                          "raw/trace.txt": RAW_TEXT.read_bytes()}
        for path in self.everywhere(members):
            self.assertCountEqual(self.found(path), ["good", "raw", "raw/other.dat"])
        self.assertCountEqual(self.found(self.write(members) / "raw"), ["", "other.dat"])

    def test_they_are_searched_like_directories(self):
        members = files_in(RAW, "a/raw") | {
            "a/trace.dat": HOG.read_bytes(), "a/trace.txt": GOOD, "README": b"hello\n",
            "a/trace.dat.old": S390X.read_bytes(), "inner.zip": zip_of({"1": GOOD, "b/2": LATE})}
        raw_events = sum(line[0] != "#" for line in RAW_TEXT.read_text().splitlines())
        for path in self.everywhere(members):
            self.assertEqual(self.found(path, value="events"), {
                "a/raw": raw_events, "a/trace.dat": len(oracle(HOG).events), "a/trace.txt": 40,
                "a/trace.dat.old": len(oracle(S390X).events), "inner.zip/1": 40,
                "inner.zip/b/2": 40})

    def test_a_late_run_fails_beside_a_good_one(self):
        for path in self.everywhere({"1.txt": GOOD, "2.txt": LATE}):
            for root in {path, path.parent if path.is_file() else path}:
                self.assertEqual(pick(table("violations", *self.check, root, status=1),
                                      "trace", "value_ns"), [(f"{path}/2.txt", 5_000_000)])

    def test_through_a_pipe(self):
        for pack in PACKERS.values():
            rows = table("rules", *self.check, "-", feed=pack({"1": GOOD, "2": LATE}), status=1)
            self.assertEqual(keyed(rows, "trace", "verdict"), {"-/1": "pass", "-/2": "fail"})

    def test_no_member_hides_behind_another(self):
        def without_end(content):
            return tar_of({"run": content})[:512 + -(-len(content) // 512) * 512]

        for content in (without_end(LATE) + tar_of({"run": GOOD}),
                        tar_of({"1": GOOD}) + tar_of({"2": LATE}),
                        tar_of({"run.gz": gzip.compress(LATE), "run": GOOD}),
                        tar_of({"run.gz": gzip.compress(GOOD), "run": LATE})):
            rows = table("rules", *self.check, self.file_with(content), status=1)
            self.assertEqual(sorted(row["verdict"] for row in rows), ["fail", "pass"])

    def test_a_member_whose_name_is_too_deep_is_missed(self):
        path = self.file_with(tar_of({"1": GOOD, "d/" * 60 + "2": LATE}))
        self.assertEqual(self.found(path, status=4), {"1": "ok", "member-1": "failed"})

    def test_one_trace_goes_by_the_archives_name(self):
        self.assertEqual(self.found(self.file_with(zip_of({"a/b": GOOD, "c": b"hello"}))),
                         {"": "ok"})

    def test_loose_pages_are_one_trace(self):
        path = self.file_with(zip_of({path.parent.name: path.read_bytes()
                                      for path in RAW.glob("per_cpu/*/trace_pipe_raw")}))
        self.assertEqual(self.found(path, "--formats", RAW), {"": "ok"})

    def test_a_compressed_file_of_another_kind_is_no_trace(self):
        others = {"log.gz": gzip.compress(b"hello\n"), "plot.dat.gz": gzip.compress(b"1 2\n"),
                  "source.zip": zip_of({"README": b"hello\n"})}
        self.assertFails(3, ["no trace"], *self.check, self.write(others))
        self.assertIn("passed over 3 files",
                      run(*self.check, self.write(others | {"good": GOOD})).stderr)

    def test_diff_takes_each_as_a_run(self):
        sides = [{f"{index}.txt": run_with_wait(wait + index, index + 1) for index in range(5)}
                 for wait in (20, 5000)]
        plain = table("changes", "diff", *map(self.write, sides))
        self.assertTrue(any(row["significant"] for row in plain))
        self.assertEqual(
            table("changes", "diff", *(self.file_with(zip_of(side)) for side in sides)), plain)

    def test_results_do_not_depend_on_jobs(self):
        root = self.write({f"{name}.zip": zip_of({"1": GOOD, "2": path.read_bytes()})
                           for name, path in zip("abc", (HOG, STORM, S390X))})
        self.assertEqual(len({run("batch", root, "-j", jobs, "-f", "json").stdout
                              for jobs in (1, 2, 16)}), 1)


class Failures(SearchCase):
    def test_what_is_named_like_a_trace_and_holds_nothing(self):
        names = ("a.dat", "perf.data", "a.syscap", "a.pftrace", "trace.txt", "threads.data/data",
                 "runs.tar", "runs.tar.gz", "runs.zip", "b.dat.zst")
        blanks = {"empty": b"", "line": b"\n", "zeros": bytes(100_000), "lfs": LFS_POINTER}
        members = {f"{kind}/{name}": blank for kind, blank in blanks.items() for name in names}
        others = {"plot.dat": b"1 2\n", "late.dat": bytes(100_000) + b"1", "notes.txt": b""}
        for path in self.everywhere(members | others | {"good": GOOD}):
            self.assertEqual(self.found(path, status=4),
                             dict.fromkeys(members, "failed") | {"good": "ok"})

    def test_what_has_a_recorders_own_name_and_is_no_recording(self):
        members = {"a/trace.dat": bytes(4096) + HOG.read_bytes()[4096:],
                   "b/perf.data": b"<html>404 Not Found</html>\n"}
        for path in self.everywhere(members | {"good": GOOD}):
            self.assertEqual(self.found(path, status=4),
                             dict.fromkeys(members, "failed") | {"good": "ok"})

    def test_the_same_compressed(self):
        members = {f"{name}-{size}.dat.gz": compress(bytes(size))
                   for name, compress in CODECS.items() for size in (1, 5000)}
        members["empty.dat.gz"] = gzip.compress(b"")
        self.assertEqual(self.found(self.write(members), status=4),
                         dict.fromkeys(members, "failed"))

    def test_check_and_diff_count_it(self):
        for path in self.everywhere({"good": GOOD, "trace.dat": LFS_POINTER}):
            done = self.verdicts(path)
            self.assertEqual(done, {f"{path}/good": "pass", f"{path}/trace.dat": "unjudged"})
            self.assertIn("trace.dat is left out: the file is a Git LFS pointer",
                          run("diff", path, path, "--table", "health", "-f", "csv",
                              status=4).stdout)

    def verdicts(self, path):
        return keyed(table("rules", *self.check, path, status=3), "trace", "verdict")

    def test_leftovers_without_their_output(self):
        members = {"a/trace.dat.cpu0": PAGES, "a/trace.dat.cpu1": PAGES, "b/out.cpu1": PAGES,
                   "c/trace.dat.foo.cpu3": b"", "d/trace.dat": b"", "d/trace.dat.cpu0": PAGES,
                   "e/trace.dat": HOG.read_bytes(), "e/trace.dat.cpu0": PAGES,
                   "stats.cpu0": b"entries: 0\n"}
        for path in self.everywhere(members):
            self.assertEqual(self.found(path, status=4), dict.fromkeys(
                ("a/trace.dat", "b/out", "c/trace.dat", "d/trace.dat"), "failed") | {
                    "e/trace.dat": "ok"})

    def test_a_snapshot_that_did_not_finish(self):
        formats = {name: content for name, content in files_in(RAW, "b.partial-a1B2c3").items()
                   if "per_cpu" not in name}
        members = files_in(RAW, "a.partial-a1B2c3") | formats | {"good": GOOD}
        for path in self.everywhere(members):
            self.assertEqual(self.found(path, status=4), {
                "a.partial-a1B2c3": "damaged", "b.partial-a1B2c3": "failed", "good": "ok"})

    def test_a_link_to_a_trace_that_is_not_there(self):
        root = self.write({"good": GOOD})
        for name in "trace.dat", "latest":
            (root / name).symlink_to("/nowhere/at/all")
        self.assertEqual(self.found(root, status=4), {"good": "ok", "trace.dat": "failed"})

    def test_only_regular_files_are_opened(self):
        root = self.write(files_in(RAW, "raw") | {"good": GOOD})
        for name in "pipe.dat", "trace.dat.cpu0", "data", "info", "raw/kallsyms", "raw/data":
            (root / name).unlink(missing_ok=True)
            os.mkfifo(root / name)
        (root / "zero.dat").symlink_to("/dev/zero")
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(root / "socket.dat"))
            self.assertEqual(self.found(root, status=4), {"good": "ok", "raw": "damaged"})
            self.assertIn("kallsyms: not a regular file", batch(self.store, root, status=4))


class Cuts(SearchCase):
    def assertEveryCutShows(self, whole, cuts, suffix):
        root = self.write({f"{cut}/runs{suffix}": whole[:cut] for cut in cuts})
        rows = table("rules", *self.check, root, status=3)
        doubted = {int(row["trace"].removeprefix(f"{root}/").split("/")[0])
                   for row in rows if row["verdict"] == "unjudged"}
        self.assertEqual(doubted, set(cuts))

    def test_a_tar_wherever_it_is_cut(self):
        members = {"1": GOOD, "long" * 30: b"notes\n" * 200, "2": LATE}
        whole = tar_of(members)
        end = len(whole.rstrip(b"\0"))
        self.assertEveryCutShows(whole, {*range(0, end + 512, 512), *range(1, end, 397), end},
                                 ".tar")

    def test_a_compressed_tar_or_a_zip_wherever_it_is_cut(self):
        members = {"1": GOOD, "2": LATE}
        stored = io.BytesIO()
        with zipfile.ZipFile(stored, "w") as archive:
            archive.writestr("inner.zip", zip_of({"1": GOOD}))
            archive.writestr("2", LATE)
        dice = random.Random(13)
        for suffix, whole in ((".tgz", gzip.compress(tar_of(members))),
                              (".tar.xz", lzma.compress(tar_of(members), preset=0)),
                              (".tar.bz2", bz2.compress(tar_of(members))),
                              (".zip", zip_of(members)), (".zip", stored.getvalue())):
            with self.subTest(suffix):
                marks = {whole.find(b"PK\1\2"), whole.rfind(b"PK\1\2"), whole.rfind(b"PK\3\4"),
                         whole.rfind(b"PK\5\6")} - {-1}
                self.assertEveryCutShows(whole, {2, len(whole) - 1, *marks,
                                                 *dice.sample(range(len(whole)), 15)}, suffix)

    def test_whole_files_before_the_cut_are_ok_and_the_rest_is_not(self):
        whole = tar_of({"1": GOOD} | files_in(RAW, "raw") | {"2": LATE})
        at_a_line = whole.rindex(b"\n", 0, len(whole.rstrip(b"\0")) - 1) + 1
        self.assertEqual(self.found(self.file_with(whole[:at_a_line]), status=4),
                         {"": "failed", "1": "ok", "raw": "damaged", "2": "damaged"})

    def test_an_inner_archive_that_is_cut(self):
        inner = tar_of({"1": GOOD})[:512 + len(GOOD)]
        self.assertEqual(self.found(self.file_with(zip_of({"a.tar": inner, "2": GOOD})), status=4),
                         {"a.tar": "failed", "a.tar/1": "ok", "2": "ok"})

    def test_a_wrong_checksum_spoils_what_it_covers(self):
        members = {"1": GOOD, "2": LATE}
        in_zip = zip_of(members).replace(struct.pack("<I", zlib.crc32(LATE)), b"1234")
        self.assertEqual(self.found(self.file_with(in_zip), status=4), {"1": "ok", "2": "damaged"})
        packed = gzip.compress(tar_of(members))
        self.assertEqual(self.found(self.file_with(packed[:-8] + b"1234" + packed[-4:]), status=4),
                         {"": "failed", "1": "damaged", "2": "damaged"})
