#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""bench_serial.py RINGSIDE DIRECTORY: measures each stage's share of the CPU time, and models the
speed-up that the slowest allows on many cores. DIRECTORY is that of bench.py.
"""
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

sys.dont_write_bytecode = True

from bench_inputs import input_named  # noqa: E402

RUNS = 3
CORES = 16
CASES = [
    ("latency", "hog-10.dat"),
    ("latency", "hog-10.zstd.dat"),
    ("latency", "cpus-64.dat"),
    ("latency", "cpus-256.dat"),
    ("callgraph -f folded", "calls-10.dat"),
    ("report", "hog-10.dat"),
    ("events --top 0", "hog-1.dat"),
]


class Times(NamedTuple):
    """CPU seconds."""
    whole: float
    shared: float  # what any number of threads can share
    tracking: float  # the merge and the tracker, which have one thread
    passes: float  # these have another

    def outside(self) -> float:
        """Before, between and after the reads, where nothing overlaps."""
        return self.whole - self.shared - self.tracking - self.passes

    def serial(self) -> float:
        return self.outside() + max(self.tracking, self.passes)

    def speed_up(self, cores: int) -> float:
        spread = self.outside() + (self.whole - self.outside()) / cores
        return self.whole / max(self.serial(), spread)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str]) -> Times:
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile() as out:
        before = children_seconds()
        done = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, check=True, env={
            **os.environ, "G_MESSAGES_DEBUG": "ringside-time", "XDG_CACHE_HOME": cache})
        seconds = children_seconds() - before
    decoding, rows, tracking, passes = (
        sum(map(int, re.findall(words + rb" (\d+) us", done.stderr))) / 1e6
        for words in (b"decoding took", b"making rows took", b"tracking", b"the passes"))
    if not decoding:
        sys.exit(f"gave no time for decoding: {' '.join(command)}")
    return Times(seconds, decoding + rows, tracking, passes - rows)


def main(ringside: str, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    print(f"\n{'On one thread':22} {'Input':17} {'CPU time':>9} {'Tracker':>7} {'Passes':>7}"
          f" {'Serial':>7}  Model: most speed-up on {CORES} cores")
    for arguments, name in CASES:
        command = [ringside, *arguments.split(), "-j1", str(input_named(name, directory))]
        times = min(measure(command) for _ in range(RUNS))
        shares = " ".join(f"{part / times.whole:7.0%}"
                          for part in (times.tracking, times.passes, times.serial()))
        print(f"{arguments:22} {name:17} {times.whole:7.3f} s {shares}"
              f"  {times.speed_up(CORES):.1f}x", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
