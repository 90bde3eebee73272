# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs the command under test, in an environment that owes nothing to the caller's."""
import csv
import io
import json
import os
import subprocess
import tempfile
import unittest
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RINGSIDE = Path(os.environ.get("RINGSIDE", ROOT / "build/ringside")).resolve()
COMMANDS = ("report", "info", "sched", "latency", "why", "callgraph")
HANG_SECONDS = 120


def environment(**extra):
    kept = {name: value for name, value in os.environ.items()
            if name in ("PATH", "TMPDIR", "LD_LIBRARY_PATH", "G_SLICE")
            or name.endswith("SAN_OPTIONS")}
    # Without HOME, GLib would find the real one in the password file, and its cache.
    kept["HOME"] = "/dev/null"
    return {**kept, "LC_ALL": "C.UTF-8", "TERM": "xterm", **extra}


def start(*args, env=None, **options):
    defaults = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    return subprocess.Popen([RINGSIDE, *map(str, args)], env=environment(**env or {}),
                            **defaults | options)


def finish(process, status=0, feed=None):
    """Waits for the given exit status. Output that is not UTF-8 fails the test."""
    with process:
        try:
            out, err = process.communicate(feed, timeout=HANG_SECONDS)
        finally:
            process.kill()
    command = " ".join(map(str, process.args))
    if process.returncode != status:
        raise AssertionError(f"{command}: exit status {process.returncode}, not {status}\n"
                             + err.decode(errors="replace"))
    # Otherwise silence would pass every test that compares two runs.
    if status == 0 and out == b"" and "-o" not in process.args:
        raise AssertionError(f"{command}: no output")
    return subprocess.CompletedProcess(process.args, status, (out or b"").decode(), err.decode())


def run(*args, status=0, feed=None, **options):
    if feed is not None:
        options["stdin"] = subprocess.PIPE
    return finish(start(*args, **options), status, feed)


def tables(*args, **options):
    return json.loads(run(*args, "-f", "json", **options).stdout)["tables"]


def table(name, *args, **options):
    return tables(*args, "--table", name, **options)[name]


def csv_table(name, *args):
    text = run(*args, "--table", name, "-f", "csv").stdout
    return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


def column(rows, name):
    return [row[name] for row in rows]


def pick(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def keyed(rows, key, value):
    return dict(pick(rows, key, value))


def sums(pairs):
    """{key: the sum of its values}"""
    totals = Counter()
    for key, value in pairs:
        totals[key] += value
    return dict(totals)


class TestCase(unittest.TestCase):
    def scratch(self):
        """An empty directory that lasts as long as the test."""
        return Path(self.enterContext(tempfile.TemporaryDirectory()))

    def file_with(self, content, name="input.dat"):
        path = self.scratch() / name
        path.write_bytes(content)
        return path

    def assertSameItems(self, got, expected):
        """The same in any order. An empty expectation would prove nothing, so it fails."""
        expected = list(expected)
        self.assertTrue(expected, "nothing is expected")
        self.assertCountEqual(got, expected)

    def assertFails(self, status, words, *args, **options):
        """The command gives no results, and a message with all of these words."""
        done = run(*args, status=status, **options)
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, r"\Aringside: \S")
        for word in words:
            self.assertIn(str(word), done.stderr)
