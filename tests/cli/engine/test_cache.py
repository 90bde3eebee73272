# SPDX-License-Identifier: GPL-2.0-or-later
"""The checkpoints that the command keeps between runs. The unit tests try their exactness."""
import gzip
import os
import shutil
import struct
import tarfile
import tempfile
import time
from pathlib import Path

from harness import ROOT, TestCase, finish, run, start
from samples import HOG, RAW

PAGE, SWITCH_ID = 8192, 310  # as in the sample's formats
PAGES = 2100  # for each of two CPUs, just over the 32 MiB from which a trace has checkpoints
WINDOW = "--time", "+1500s,+1501s"


def switch(prev, following):
    """It comes 8 ms after the record before."""
    return struct.pack("<IHxxi16siiq16sii", 8_000_000 << 5 | 16, SWITCH_ID, prev, b"spin", prev,
                       120, 0, b"spin", following, 120)


def pages(tid):
    """Two tasks take turns, and each page holds a second."""
    body = (switch(tid, tid + 1) + switch(tid + 1, tid)) * 60
    return b"".join((struct.pack("<QQ", second * 10**9, len(body)) + body).ljust(PAGE, b"\0")
                    for second in range(1, PAGES + 1))


def text(count):
    """Each CPU switches every millisecond, and the lines of CPU 1 come 50 ms late. A task that is
    new every time writes a record that `sched` does not decode."""
    for step in range(count):
        for cpu in 0, 1:
            prev, following = 100 + 10 * cpu + step % 2, 101 + 10 * cpu - step % 2
            stamp = f"[{cpu:03}] d..2. {10 + (step - 50 * cpu) / 1000:.6f}"
            if step % 500 == 0:
                yield f"other-{1000 + step} {stamp}: irq_handler_exit: irq=1 ret=handled\n"
            yield (f"spin-{prev} {stamp}: sched_switch: prev_comm=spin prev_pid={prev} "
                   f"prev_prio=120 prev_state=R ==> next_comm=spin next_pid={following} "
                   "next_prio=120\n")


def let_age(path):
    """A file that has only just been written is not cached."""
    time.sleep(0.03 if path.stat().st_ctime_ns % 10**9 else 3)
    return path


class Cache(TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.trace = shutil.copytree(RAW, scratch / "raw", ignore=shutil.ignore_patterns("stats"))
        for cpu in 0, 1:
            path = cls.trace / f"per_cpu/cpu{cpu}/trace_pipe_raw"
            path.write_bytes(pages(100 + 10 * cpu))
        let_age(path)

    def setUp(self):
        self.home = self.scratch()
        self.env = {"XDG_CACHE_HOME": str(self.home), "G_MESSAGES_DEBUG": "ringside"}

    def look(self, *args):
        """The output, and the number of whole reads."""
        done = run(*args, self.trace, "-f", "json", env=self.env)
        return done.stdout, done.stderr.count("reading the capture")

    def test_after_a_report_any_command_skips_to_its_window(self):
        self.look("report")
        for command in ["sched"], ["latency", "--kind", "preempt"], ["events"]:
            with self.subTest(command):
                straight, _ = self.look(*command, *WINDOW, "--no-cache")
                self.assertIn("spin", straight)
                self.assertEqual(self.look(*command, *WINDOW), (straight, 0))

    def test_a_query_that_stops_early_serves_the_next(self):
        sql = "select time_ns from sched_switch where time_ns > 1800000000000 limit 1"
        first, reads = self.look("query", sql)
        self.assertIn("1800008000000", first)
        self.assertEqual((reads, self.look("query", sql)), (1, (first, 0)))

    def test_a_later_run_knows_the_tasks_names(self):
        straight, reads = self.look("why", "--task", "spin", "--no-cache")
        self.assertGreater(reads, 0)
        self.look("why", "--task", "nobody")
        self.assertEqual(self.look("why", "--task", "spin"), (straight, 0))

    def test_no_cache_neither_reads_nor_writes(self):
        self.look("sched", "--no-cache")
        self.assertEqual(list(self.home.iterdir()), [])
        self.look("sched")
        self.assertEqual(self.look("sched", *WINDOW, "--no-cache")[1], 1)

    def test_small_traces_pipes_and_batch_leave_nothing(self):
        run("sched", HOG, env=self.env)
        run("sched", "-", feed=HOG.read_bytes(), env=self.env)
        run("batch", "--run", "sched", self.trace, env=self.env)
        self.assertEqual(list(self.home.iterdir()), [])

    def test_runs_that_write_at_once_leave_one_sound_file(self):
        straight, _ = self.look("sched", *WINDOW, "--no-cache")
        runs = [start("sched", *WINDOW, self.trace, "-f", "json", env=self.env) for _ in range(3)]
        self.assertEqual({finish(process).stdout for process in runs}, {straight})
        self.assertEqual(len(list((self.home / "ringside").iterdir())), 1)
        self.assertEqual(self.look("sched", *WINDOW), (straight, 0))


class OtherInputs(TestCase):
    """These are small, and have checkpoints only because the environment asks for them."""

    def setUp(self):
        self.home, self.inputs = self.scratch(), self.scratch()
        self.env = {"XDG_CACHE_HOME": str(self.home), "G_MESSAGES_DEBUG": "ringside",
                    "RINGSIDE_CHECKPOINT_SPACING": "300"}

    def look(self, *args, **options):
        done = run("sched", "--time", "+20ms,+40ms", "-f", "json", *args, env=self.env, **options)
        return done.stdout, done.stderr.count("reading the capture")

    def assert_is_cached(self, *args):
        straight, _ = self.look(*args, "--no-cache")
        self.assertEqual([self.look(*args), self.look(*args)], [(straight, 1), (straight, 0)])
        return straight

    def test_an_archive_is_cached_until_it_changes(self):
        path, plain = self.inputs / "raw.tar.gz", self.inputs / "raw.tar"
        with tarfile.open(plain, "w") as archive:
            archive.add(RAW, "raw")
        path.write_bytes(gzip.compress(plain.read_bytes(), 0))
        first = self.assert_is_cached(let_age(path))
        before = path.stat()
        renamed = plain.read_bytes().replace(b"rcu_preempt", b"rcu_renamed")
        path.write_bytes(gzip.compress(renamed, 0))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertEqual(path.stat().st_size, before.st_size)
        self.assertNotEqual(self.assert_is_cached(let_age(path)), first)

    def test_a_compressed_trace_and_a_stored_capture_are_cached(self):
        (self.inputs / "hog.dat.gz").write_bytes(gzip.compress(HOG.read_bytes()))
        run("import", HOG, "-o", self.inputs / "hog.syscap")
        self.assert_is_cached(let_age(self.inputs / "hog.dat.gz"))
        self.assert_is_cached(let_age(self.inputs / "hog.syscap"))

    def assert_report_serves(self, path, windows):
        run("report", path, env=self.env)
        for window in windows:
            for command in "sched", "events":
                args = command, "--time", window, "-f", "json", path
                done = run(*args, env=self.env)
                self.assertEqual(done.stdout, run(*args, "--no-cache").stdout)
                self.assertNotIn("reading the capture", done.stderr)

    def test_a_report_on_a_text_serves_other_commands(self):
        path = self.inputs / "trace.txt"
        path.write_text("".join(text(10000)))
        self.assert_report_serves(let_age(path), ["+1.4s,+1.5s", "+5s,+7s", "+9.9s,+11s"])

    def test_a_report_on_a_perf_data_serves_other_commands(self):
        self.assert_report_serves(ROOT / "tests/data/sched.data.xz", ["+1ms,+9ms", "+50ms,+90ms"])

    def test_a_text_too_unsorted_for_some_reads_has_no_checkpoints(self):
        path = self.inputs / "trace.txt"
        path.write_text("".join(sorted(text(30000), key=lambda line: "[001]" in line)))
        self.env["RINGSIDE_CHECKPOINT_SPACING"] = "10000"
        self.assertEqual([self.look(let_age(path))[1] for _ in range(2)], [1, 1])

    def test_a_pipe_is_never_cached(self):
        for feed in HOG.read_bytes(), gzip.compress(HOG.read_bytes()):
            self.look("-", feed=feed)
        self.look("-", "--formats", RAW, feed=(RAW / "per_cpu/cpu0/trace_pipe_raw").read_bytes())
        self.assertEqual(list(self.home.iterdir()), [])

    def test_a_side_file_that_changes_unseen_is_noticed(self):
        """Like a file of tracefs, this one keeps its size and times while its text changes."""
        trace = shutil.copytree(RAW, self.inputs / "raw")
        (trace / "saved_cmdlines").unlink()
        (trace / "saved_cmdlines").symlink_to("/proc/uptime")
        with open("/proc/uptime", encoding="ascii"):
            for _ in range(2):
                let_age(trace / "saved_cmdlines")
                self.assertEqual(self.look(trace)[1], 1)
        self.assertEqual(len(list(self.home.glob("ringside/*"))), 2)
