# SPDX-License-Identifier: GPL-2.0-or-later
"""The oracle's figures from the text that the kernel prints in tracefs's `trace` file."""
import re

from oracle import Event, Report

LINE = re.compile(r"-(\d+) +\[(\d+)\] \S+ +(\d+)\.(\d{6}): (\w+): (.*)")
RESOLUTION_NS = 1000


class KernelText(Report):
    """Its times are rounded to RESOLUTION_NS."""

    def __init__(self, path):
        self.path = path
        self.events = [
            Event(int(whole + fraction) * RESOLUTION_NS, int(cpu), int(tid), "",
                  "print" if name == "tracing_mark_write" else name, text)
            for tid, cpu, whole, fraction, name, text in LINE.findall(path.read_text("utf-8"))]

    def _is_sleep(self, prev_state):
        return not prev_state.startswith("R")
