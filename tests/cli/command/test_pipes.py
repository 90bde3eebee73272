# SPDX-License-Identifier: GPL-2.0-or-later
"""Text for a pipe or a file lists everything, and the commands that it prints can be run."""
import contextlib
import json
import os
import pty
import shutil
import subprocess

from harness import RINGSIDE, TestCase, column, environment, run, start
from samples import HOG, RAW, STORM, oracle
from sysprof_frames import mark, syscap


def on_terminal(*args):
    ours, theirs = pty.openpty()
    text = b""
    with start(*args, stdout=theirs), open(ours, "rb", buffering=0) as terminal:
        os.close(theirs)
        with contextlib.suppress(OSError):
            while piece := terminal.read(65536):
                text += piece
    return text.decode()


class Listings(TestCase):
    def test_a_pipe_and_a_file_get_every_event(self):
        switches = sum(event.name == "sched_switch" for event in oracle(HOG).events)
        path = self.scratch() / "events.txt"
        run("events", HOG, "-o", path)
        for text in run("events", HOG).stdout, path.read_text():
            self.assertEqual(text.count(" sched_switch: "), switches)

    def test_a_pipe_gets_every_span(self):
        whole = run("sched", HOG, "--table", "spans", "--top", 0).stdout
        self.assertGreater(whole.count("\n"), len(oracle(HOG).spans()))
        self.assertEqual(run("sched", HOG, "--table", "spans").stdout, whole)
        self.assertGreater(run("batch", HOG, "--table", "spans").stdout.count("\n"),
                           len(oracle(HOG).spans()))

    def test_late_rows_are_whole(self):
        marks = [mark(0, time, 1, b"g", b"early", b"") for time in range(1, 5001)]
        capture = self.file_with(syscap(*marks, mark(0, 6000, 1, b"g", b"a-late-long-name", b"")))
        text = run("events", capture, "--table", "marks").stdout
        self.assertEqual((text.count("early"), text.count("a-late-long-name")), (5000, 1))
        text = run("query", "select case when start_ns = 6000 then 'yes' end as late from marks",
                   capture).stdout
        self.assertEqual(text.count("yes"), 1)

    def test_a_terminal_and_top_get_the_first_rows(self):
        self.assertIn(f"(40 of {len(oracle(HOG).events):,};", on_terminal("events", HOG))
        self.assertIn("(20 of ", on_terminal("sched", HOG, "--table", "spans"))
        self.assertIn("(3 of ", run("events", HOG, "--top", 3).stdout)

    def test_rankings_stay_short(self):
        self.assertIn("(top 5 of ", run("report", HOG).stdout)


class NextCommands(TestCase):
    def assertTheyRun(self, directory, *args):
        found = run("report", "--table", "next", "-f", "json", *args, cwd=directory).stdout
        rows = column(json.loads(found)["tables"]["next"], "command")
        text = run("report", "--table", "next", *args, cwd=directory).stdout
        printed = text.replace("\\\n", "").splitlines()[1:]
        expected = run("latency", "--kind", "all", *args, cwd=directory).stdout
        for commands in rows, printed:
            results = [subprocess.run(["sh", "-c", f'ringside() {{ "$0" "$@"; }}; {command}',
                                       RINGSIDE], cwd=directory, env=environment(), check=True,
                                      capture_output=True, text=True).stdout
                       for command in commands if command.split()[0] == "ringside"]
            self.assertIn(expected, results)

    def test_odd_names(self):
        for name in "-x.txt", "--top", "it's a $x", "a\n\x1b[2J%s", os.fsdecode(b"-\xff"):
            with self.subTest(name):
                directory = self.file_with(STORM.read_bytes(), name).parent
                self.assertTheyRun(directory, "--", name)

    def test_loose_page_files(self):
        directory = self.scratch()
        for cpu in RAW.glob("per_cpu/*"):
            shutil.copyfile(cpu / "trace_pipe_raw", directory / cpu.name)
        self.assertTheyRun(directory, "--formats", RAW, "--", *sorted(os.listdir(directory)))
