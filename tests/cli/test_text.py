# SPDX-License-Identifier: GPL-2.0-or-later
"""Text for a person: its width, its character set and its colour."""
import fcntl
import os
import pty
import re
import struct
import termios
from contextlib import suppress

from harness import TestCase, finish, run, start
from samples import CALLS, HOG, INPUT_FOR, RAW, S390X, WRAPPED

COLOUR = re.compile(r"\x1b\[[\d;]*m")


def width(text):
    return max(map(len, COLOUR.sub("", text).splitlines()))


def on_terminal(*args, columns=80, env=None):
    reader, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    process = start(*args, stdout=terminal, env=env)
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # the end of a terminal's output is EIO
        while chunk := os.read(reader, 65536):
            shown += chunk
    os.close(reader)
    finish(process)
    return shown.decode().replace("\r\n", "\n")


class Layout(TestCase):
    def test_fits_80_columns(self):
        for question in (*INPUT_FOR.items(), ("report", CALLS), ("report", WRAPPED),
                         ("info", WRAPPED), ("sched", S390X), ("latency", RAW),
                         ("sched", HOG, "--table", "spans"),
                         ("callgraph", CALLS, "--table", "tree,edges", "--min", "0", "--top", 0)):
            with self.subTest(question):
                text = run(*question).stdout
                self.assertLessEqual(width(text), 80)
                self.assertNotRegex(text, r" \n")

    def test_honours_the_columns_variable(self):
        for command, path in INPUT_FOR.items():
            with self.subTest(command):
                self.assertLessEqual(width(run(command, path, env={"COLUMNS": "64"}).stdout), 64)
        self.assertIn(width(run("sched", S390X, env={"COLUMNS": "132"}).stdout), range(81, 133))

    def test_takes_the_width_of_the_terminal(self):
        self.assertIn(width(on_terminal("sched", S390X, columns=132)), range(81, 133))

    def test_is_ascii_in_the_c_locale(self):
        for command, path in INPUT_FOR.items():
            with self.subTest(command):
                done = run(command, path.name, cwd=path.parent, env={"LC_ALL": "C"})
                self.assertTrue(done.stdout.isascii())

    def test_a_clean_run_says_nothing_on_stderr(self):
        self.assertEqual(run(HOG).stderr, "")


class Colour(TestCase):
    def test_only_on_a_terminal_and_it_changes_no_text(self):
        coloured, plain = on_terminal(HOG), run(HOG).stdout
        self.assertRegex(coloured, COLOUR)
        self.assertEqual(COLOUR.sub("", coloured), plain)

    def test_can_be_turned_off(self):
        for options, env in ((["--color", "never"], {}), ([], {"NO_COLOR": "1"}),
                             ([], {"TERM": "dumb"})):
            with self.subTest(options=options, env=env):
                self.assertEqual(on_terminal(HOG, *options, env=env), run(HOG).stdout)

    def test_an_empty_no_color_does_not_count(self):
        self.assertRegex(on_terminal(HOG, env={"NO_COLOR": ""}), COLOUR)

    def test_always_overrides_a_pipe_and_no_color(self):
        self.assertRegex(run(HOG, "--color", "always", env={"NO_COLOR": "1"}).stdout, COLOUR)

    def test_never_in_machine_formats(self):
        for name in "json", "csv":
            with self.subTest(name):
                self.assertNotIn("\x1b", on_terminal("sched", HOG, "-f", name, "--color", "always"))
