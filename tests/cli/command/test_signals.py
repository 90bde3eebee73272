# SPDX-License-Identifier: GPL-2.0-or-later
"""Closed pipes and Ctrl-C."""
import fcntl
import os
import signal
import subprocess

from harness import TestCase, finish, run, start
from samples import HOG


def with_action(number, action):
    """For preexec_fn: the tests may themselves be run with the signal ignored or blocked."""
    def prepare():
        signal.signal(number, action)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    return prepare


class ClosedPipe(TestCase):
    def test_is_quiet(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for action, status in (signal.SIG_DFL, -signal.SIGPIPE), (signal.SIG_IGN, 0):
            for name in "text", "json", "csv":
                with self.subTest(action=action, format=name):
                    done = run("sched", HOG, "--table", "spans", "-f", name, stdout=writer,
                               status=status, preexec_fn=with_action(signal.SIGPIPE, action))
                    self.assertEqual(done.stderr, "")


class Interrupt(TestCase):
    def setUp(self):
        self.directory = self.scratch()

    def start_on_pipe(self, number, action=signal.SIG_DFL):
        """The command can finish only when its input is closed."""
        process = start("sched", "-", "-o", self.directory / "out.json", stdin=subprocess.PIPE,
                        env={"TMPDIR": str(self.directory)}, preexec_fn=with_action(number, action))
        self.addCleanup(process.kill)
        # This is more than a pipe holds, so when it has been written the command is reading.
        process.stdin.write(HOG.read_bytes())
        process.stdin.flush()
        return process

    def test_while_reading(self):
        process = self.start_on_pipe(signal.SIGINT)
        process.send_signal(signal.SIGINT)
        finish(process, -signal.SIGINT)
        self.assertEqual(list(self.directory.iterdir()), [])

    def test_while_the_output_is_half_written(self):
        for number in signal.SIGINT, signal.SIGTERM:
            with self.subTest(number.name):
                output = self.scratch()
                process = start("sched", "-", "-o", output / "out.json", stdin=subprocess.PIPE,
                                preexec_fn=with_action(number, signal.SIG_DFL))
                self.enterContext(process)
                self.addCleanup(process.kill)
                self.signal_on_write(output, process, number)
                finish(process, -number, feed=HOG.read_bytes())
                self.assertEqual(list(output.iterdir()), [])

    def test_an_ignored_signal_stays_ignored(self):
        process = self.start_on_pipe(signal.SIGHUP, signal.SIG_IGN)
        process.send_signal(signal.SIGHUP)
        finish(process, 0)
        self.assertEqual(os.listdir(self.directory), ["out.json"])

    def signal_on_write(self, directory, process, number):
        """Has the kernel signal the process inside its first write there, which leaves no race."""
        watch = os.open(directory, os.O_RDONLY)
        self.addCleanup(os.close, watch)
        try:
            fcntl.fcntl(watch, fcntl.F_NOTIFY, fcntl.DN_MODIFY)
        except OSError:
            self.skipTest("this kernel has no directory notification")
        fcntl.fcntl(watch, fcntl.F_SETSIG, number)
        fcntl.fcntl(watch, fcntl.F_SETOWN, process.pid)
