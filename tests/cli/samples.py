# SPDX-License-Identifier: GPL-2.0-or-later
"""The sample traces, their oracles, and the copies that trace-cmd makes of them."""
import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

from harness import ROOT
from oracle import Report, trace_cmd

HOG, CALLS, WRAPPED, S390X, RAW, RAW_TEXT = (
    ROOT / "samples" / name
    for name in ("hog.dat", "calls.dat", "wrapped.dat", "s390x.dat", "raw", "raw.txt"))
STORM, DISK = ROOT / "samples/storm.dat", ROOT / "samples/disk.dat"
CONTEND, CYCLICTEST, OSNOISE, TIMERLAT = (
    ROOT / f"tests/data/{name}.dat" for name in ("contend", "cyclictest", "osnoise", "timerlat"))
WHOLE_SCHEDULER_TRACES = (HOG, S390X)
# A trace that each command can answer from.
INPUT_FOR = {"report": HOG, "info": HOG, "sched": HOG, "latency": HOG, "why": HOG,
             "callgraph": CALLS}

oracle = cache(Report)


def tid_of(name):
    """Of a task in hog.dat."""
    [tid] = [tid for tid, comm in oracle(HOG).names().items() if comm == name]
    return tid


@cache
def uncompressed(path, version):
    directory = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, directory)
    copy = Path(directory, f"v{version}-{path.name}")
    trace_cmd("convert", "-i", path, "-o", copy, "--file-version", version, "--compression", "none")
    return copy
