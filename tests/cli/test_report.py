# SPDX-License-Identifier: GPL-2.0-or-later
"""`report` against trace-cmd."""
from harness import TestCase, keyed, run, tables
from samples import CALLS, HOG, oracle, tid_of


class Overview(TestCase):
    def test_scheduler_trace(self):
        found, expected = tables("report", HOG), oracle(HOG)
        worst = max(expected.waits(), key=lambda wait: wait.duration)
        self.assertEqual(keyed(found["cpus"], "cpu", "switches"), expected.switches())
        self.assertEqual(found["totals"][0]["count"], len(expected.waits()))
        self.assertEqual((found["worst"][0]["tid"], found["worst"][0]["dur_ns"]),
                         (tid_of("rt-victim"), worst.duration))
        self.assertFalse(found.get("functions"))

    def test_call_trace(self):
        found = tables("report", CALLS)
        self.assertEqual(keyed(found["functions"], "function", "total")["vfs_read"],
                         oracle(CALLS).functions()["vfs_read"].total)
        self.assertFalse(found.get("cpus"))

    def test_text_names_the_worst_wait_in_human_units(self):
        worst = max(wait.duration for wait in oracle(HOG).waits())
        self.assertRegex(run("report", HOG).stdout, rf"rt-victim .* {worst / 1e6:.1f} ms")

    def test_report_is_the_default_command(self):
        self.assertEqual(run(HOG).stdout, run("report", HOG).stdout)

    def test_trace_dat_is_the_default_input(self):
        directory = self.file_with(HOG.read_bytes(), "trace.dat").parent
        self.assertEqual(run(cwd=directory).stdout,
                         run("report", "trace.dat", cwd=directory).stdout)
