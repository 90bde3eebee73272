# SPDX-License-Identifier: GPL-2.0-or-later
"""Inputs that cannot be read or that change, a full disk, and a very large machine."""
import gzip
import json
import os
import resource
import shutil
import subprocess
import sys

from harness import (RINGSIDE, ROOT, TestCase, column, environment, finish, pick, run, start, table,
                     tables)
from samples import HOG, RAW, RAW_TEXT, uncompressed

sys.path.append(str(ROOT / "scripts"))
from crowd import FIRST_TID, RUN_NS, WAIT_NS, crowd  # noqa: E402
from lengthen import lengthen  # noqa: E402

NOBODY = 65534


class Unreadable(TestCase):
    def run_without_rights(self, home, *args, status):
        """root may read anything, so another user runs a copy of the command."""
        home.chmod(0o755)
        user = dict(user=NOBODY, group=NOBODY, extra_groups=[]) if os.geteuid() == 0 else {}
        command = [shutil.copy(RINGSIDE, home), *map(str, args)]
        return finish(subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE,
                                       stderr=subprocess.PIPE, cwd=home, **user), status)

    def test_a_file(self):
        path = self.file_with(HOG.read_bytes())
        path.chmod(0)
        done = self.run_without_rights(path.parent, "sched", path, status=3)
        self.assertEqual(done.stderr, f"ringside: {path}: Permission denied\n")

    def test_a_directory_or_a_part_of_one(self):
        for part, status in ("per_cpu/cpu1/trace_pipe_raw", 3), ("saved_cmdlines", 4), (".", 3):
            with self.subTest(part):
                copy = shutil.copytree(RAW, self.scratch() / "raw")
                (copy / part).chmod(0)
                self.addCleanup((copy / part).chmod, 0o700)
                done = self.run_without_rights(copy.parent, "sched", copy, "-f", "json",
                                               status=status)
                self.assertIn("Permission denied", done.stderr)

    def test_one_in_an_archive_of_traces(self):
        path = self.file_with(HOG.read_bytes(), "closed.dat")
        path.chmod(0)
        shutil.copy(HOG, path.with_name("open.dat"))
        done = self.run_without_rights(path.parent, "batch", ".", "-f", "json", status=4)
        self.assertEqual(column(json.loads(done.stdout)["tables"]["traces"], "status"),
                         ["failed", "ok"])


class Shrinking(TestCase):
    def test_while_its_spans_are_written(self):
        path = self.scratch() / "long.dat"
        lengthen(uncompressed(HOG, 6), path, 1_000_000)
        whole = run("sched", path, "--table", "spans", "-f", "csv").stdout
        # It cannot get further than the pipe and its own buffers let it.
        process = start("sched", path, "--table", "spans", "-f", "csv", bufsize=0)
        first = process.stdout.read(1).decode()
        os.truncate(path, path.stat().st_size // 2)
        done = finish(process, 4)
        self.assertIn("cut short", done.stderr)
        self.assertLess(len(done.stdout), len(whole))
        self.assertEqual((first + done.stdout)[:50_000], whole[:50_000])


class FullTemporaryDirectory(TestCase):
    def test_is_named_and_left_empty(self):
        """A limit on the size of files makes each write fail as a full disk would."""
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, 1 << 16))

        stored, spool = self.scratch() / "stored.syscap", self.scratch()
        run("import", HOG, "-o", stored)
        for name, path, feed in (("pipe", "-", HOG.read_bytes()), ("syscap", stored, None),
                                 ("gzip", self.file_with(gzip.compress(HOG.read_bytes())), None),
                                 ("text", self.file_with(RAW_TEXT.read_bytes() * 20), None)):
            with self.subTest(name):
                self.assertFails(3, [spool, "File too large"], "sched", path, feed=feed,
                                 preexec_fn=limit, env={"TMPDIR": str(spool)})
                self.assertEqual(os.listdir(spool), [])


class LargeMachine(TestCase):
    """`make bench` shows how time and memory grow on the way here."""

    CPUS, TASKS = 512, 200_000

    def test_every_cpu_and_task_is_accounted_for(self):
        path = self.scratch() / "crowd.dat"
        crowd(uncompressed(HOG, 6), path, self.CPUS, self.TASKS, rounds=1)
        found = tables("report", path, "--table", "cpus,totals,delays")
        self.assertEqual(
            column(found["cpus"], "busy_ns"),
            [len(range(cpu, self.TASKS, self.CPUS)) * RUN_NS for cpu in range(self.CPUS)])
        self.assertIn(("wakeup", self.TASKS, WAIT_NS, WAIT_NS),
                      pick(found["totals"], "kind", "count", "min_ns", "max_ns"))
        self.assertEqual(set(column(found["delays"], "dur_ns")), {WAIT_NS})
        text = self.scratch() / "crowd.txt"
        # Without plugins: sched_switch's reallocates its list of names for each new task.
        with text.open("wb") as out:
            subprocess.run(["trace-cmd", "report", "-N", "-t", "-i", path], stdout=out, check=True)
        for each in path, text:
            self.assertEqual(
                table("result", "query", "select count(*) as n, min(tid) as first, min(run_ns) as "
                      "least, max(run_ns) as most from tasks where comm = 'task-' || tid", each),
                [dict(n=self.TASKS, first=FIRST_TID, least=RUN_NS, most=RUN_NS)])
