# SPDX-License-Identifier: GPL-2.0-or-later
"""A directory copied from tracefs, against the kernel's own text of the same buffer."""
from harness import TestCase, keyed, pick, table, tables
from kernel_text import RESOLUTION_NS, KernelText
from samples import RAW, RAW_TEXT

PAGE_FILES = sorted(RAW.glob("per_cpu/cpu*/trace_pipe_raw"))


class RawPages(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.kernel = KernelText(RAW_TEXT)

    def assertSameButForRounding(self, got, expected):
        """Of rows that end with a start and a duration."""
        self.assertTrue(expected)
        self.assertEqual(len(got), len(expected))
        for row, printed in zip(sorted(got), sorted(expected)):
            self.assertEqual(row[:-2], printed[:-2])
            for time, rounded in zip(row[-2:], printed[-2:]):
                self.assertAlmostEqual(time, rounded, delta=RESOLUTION_NS)

    def test_event_counts(self):
        found = tables("info", RAW)
        self.assertSameItems(pick(found["event_counts"], "name", "count"),
                             self.kernel.counts().items())
        self.assertEqual(found["health"], [])

    def test_spans(self):
        whole = [span for span in table("spans", "sched", RAW) if not span["partial"]]
        self.assertSameButForRounding(
            pick(whole, "cpu", "tid", "start_ns", "dur_ns"),
            [(span.cpu, span.tid, span.start, span.duration) for span in self.kernel.spans()])

    def test_waits(self):
        waits = table("worst", "latency", RAW, "--top", 0)
        self.assertSameButForRounding(pick(waits, "tid", "start_ns", "dur_ns"), self.kernel.waits())

    def test_names(self):
        tasks = [task for task in table("tasks", "sched", RAW) if task["tid"]]
        self.assertEqual(keyed(tasks, "tid", "comm"), self.kernel.names())

    def test_spans_end_in_the_state_that_the_kernel_prints(self):
        states = [span["end_state"] for span in table("spans", "sched", RAW)]
        for letter in "SDIXZ":
            self.assertEqual(states.count(letter), sum(f" prev_state={letter} " in event.text
                                                       for event in self.kernel.events), letter)

    def test_loose_page_files_give_the_same_tables(self):
        # In reverse, because the CPU must come from a file's name and not from its place.
        loose = [self.file_with(path.read_bytes(), f"{path.parent.name}.raw")
                 for path in reversed(PAGE_FILES)]
        for command in "sched", "latency":
            with self.subTest(command):
                self.assertEqual(tables(command, "--formats", RAW, *loose), tables(command, RAW))

    def test_loose_page_files_need_formats(self):
        self.assertFails(3, [PAGE_FILES[0], "--formats"], "sched", PAGE_FILES[0])
