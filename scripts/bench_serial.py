#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""bench_serial.py RINGSIDE DIRECTORY: measures the share of the CPU time that only one thread can
do, and models the speed-up that this allows on many cores. DIRECTORY is that of bench.py.
"""
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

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


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str]) -> tuple[float, float]:
    """The CPU time of one run, and the part of it that any number of threads can share."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile() as out:
        before = children_seconds()
        done = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, check=True, env={
            **os.environ, "G_MESSAGES_DEBUG": "ringside-time", "XDG_CACHE_HOME": cache})
        seconds = children_seconds() - before
    reads = re.findall(rb"(?:decoding|making rows) took (\d+) us", done.stderr)
    if not reads:
        sys.exit(f"gave no time for decoding: {' '.join(command)}")
    return seconds, sum(map(int, reads)) / 1e6


def main(ringside: str, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    print(f"\n{'On one thread':22} {'Input':17} {'CPU time':>9} {'Serial':>7}"
          f"  Model: most speed-up on {CORES} cores")
    for arguments, name in CASES:
        command = [ringside, *arguments.split(), "-j1", str(input_named(name, directory))]
        seconds, shared = min(measure(command) for _ in range(RUNS))
        serial = 1 - shared / seconds
        print(f"{arguments:22} {name:17} {seconds:7.3f} s {serial:7.0%}"
              f"  {1 / max(serial, 1 / CORES):.1f}x", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
