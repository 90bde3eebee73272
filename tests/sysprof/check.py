# SPDX-License-Identifier: GPL-2.0-or-later
"""What `import` writes, read by Sysprof's own library and held against trace-cmd's text."""
import os
import re
import subprocess
import unittest
from collections import Counter, defaultdict

from harness import TestCase, run
from samples import CALLS, HOG, RAW, RAW_TEXT, oracle


class Frames(TestCase):
    def frames_of(self, *args):
        """{kind of frame: [its fields]}"""
        path = self.scratch() / "out.syscap"
        run("import", *args, "-o", path)
        text = subprocess.run([os.environ["LIST_FRAMES"], path], check=True, capture_output=True,
                              text=True).stdout
        frames = defaultdict(list)
        for line in text.splitlines():
            kind, *fields = line.split("\t")
            frames[kind].append(fields)
        # The library stops silently at what it does not know, and this is the last frame.
        self.assertTrue(text.endswith("file\t/ringside/findings.zst\n"))
        return frames

    def test_spans_are_marks(self):
        marks = self.frames_of(HOG)["mark"]
        self.assertSameItems(
            [(name, int(start), int(length))
             for group, name, _, start, length in marks if group == "Scheduler"],
            [(f"CPU {span.cpu}", span.start, span.duration)
             for span in oracle(HOG).spans() if span.tid])
        self.assertIn(["Scheduler", "CPU 1", "rt-hog"], [mark[:3] for mark in marks])

    def test_markers_are_marks_and_counters(self):
        frames, text = self.frames_of(RAW), RAW_TEXT.read_text()
        names = dict(frames["counter"])
        self.assertSameItems([mark[1] for mark in frames["mark"] if mark[0] == "Markers"],
                             re.findall(r"write: B\|\d+\|(.*)", text))
        self.assertSameItems([(names[number], value) for number, value in frames["value"]],
                             re.findall(r"write: C\|\d+\|(.*)\|(\d+)", text))

    def test_calls_are_samples_with_names(self):
        frames = self.frames_of(CALLS)
        names = dict(frames["name"])
        stacks = [{names[address] for address in sample[2:]} for sample in frames["sample"]]
        samples = Counter(name for stack in stacks for name in stack)
        self.assertLessEqual({sample[0] for sample in frames["sample"]},
                             set(dict(frames["process"])))
        functions = oracle(CALLS).functions()
        whole = sum(function.self for function in functions.values())
        for name, function in functions.items():
            self.assertAlmostEqual(samples[name] / len(stacks), function.total / whole,
                                   delta=0.03, msg=name)


if __name__ == "__main__":
    unittest.main()
