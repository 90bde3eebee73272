#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""bench.py RINGSIDE DIRECTORY: times Ringside beside trace-cmd and, if it is installed, perf,
on samples made long; and beside itself, on larger machines and in `batch`.

The inputs take about 2.4 GB in DIRECTORY, and are made once.
"""
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

sys.dont_write_bytecode = True

from bench_inputs import SAMPLES, input_named  # noqa: E402

RUNS, PEER_RUNS = 5, 2
TRACES = 1000


class Peer(NamedTuple):
    command: str
    answer: bytes  # a run counts only if its output holds this


class Case(NamedTuple):
    arguments: str
    input: str
    answer: bytes
    peer: Peer


class Cost(NamedTuple):
    seconds: float
    megabytes: float


PROFILE = Peer("trace-cmd report --profile -i", b"task:")
REPORT = Peer("trace-cmd report -i", b"-1")
QUERIES = {
    "FILTER": "select next_comm, count(*) from sched_switch where next_comm = 'rt-hog'",
    "GROUP": "select next_comm, count(*) from sched_switch group by 1",
    "SPANS": "select comm, sum(dur_ns) from spans where cpu = 1 group by 1",
    "LATE": "select next_comm from sched_switch where time_ns > 70000000000 limit 1",
}
WINDOW = "--time +60s,+60.01s"
LOOKS = [f"events {WINDOW}", f"sched {WINDOW}", f"sched --table spans {WINDOW}",
         f"latency {WINDOW}", f"why {WINDOW}", "why --at +60s", "query LATE"]
CASES = [
    Case("latency", "hog-10.dat", b"rt-victim", PROFILE),
    Case("latency", "hog-10.zstd.dat", b"rt-victim", PROFILE),
    Case("latency", "cpus-64.dat", b"task-", PROFILE),
    Case("latency", "cpus-256.dat", b"task-", PROFILE),
    Case("callgraph -f folded", "calls-10.dat", b";ext4_da_write_begin", PROFILE),
    Case("callgraph -f folded", "calls-10.zstd.dat", b";ext4_da_write_begin", PROFILE),
    Case("report", "hog-10.dat", b"rt-victim", PROFILE),
    Case("report", "hog-1.dat", b"rt-victim", PROFILE),
    Case("report", "hog.zstd.dat", b"rt-victim", PROFILE),
    Case("why --task rt-victim", "hog-10.dat", b"rt-hog", PROFILE),
    Case("latency --kind all", "hog-10.dat", b"local_timer", PROFILE),
    Case("why --summary --over 0", "hog-10.dat", b"rt-hog", PROFILE),
    Case("report -f html", "hog-10.dat", b"</html>", PROFILE),
    Case("query FILTER", "hog-10.dat", b"rt-hog", PROFILE),
    Case("query GROUP", "hog-10.dat", b"rt-hog", PROFILE),
    Case("query SPANS", "hog-10.dat", b"rt-hog", PROFILE),
    Case("events --top 0", "hog-1.dat", b"==> rt-hog", REPORT),
    Case("events --top 0", "calls-1.dat", b"getname() {", REPORT),
    Case("events -f json", "hog-1.dat", b"==> rt-hog", REPORT),
    Case("sched --table spans -f csv", "hog-1.dat", b"rt-hog", REPORT),
    Case("export -f perfetto", "hog-1.dat", b"rt-hog", REPORT),
    Case("export -f chrome", "hog-1.dat", b"rt-hog", REPORT),
    Case("latency", "sched-1.data", b"rt-victim",
         Peer("perf sched timehist -s -f -i", b"rt-victim")),
    Case("callgraph -f folded", "burn-1.data", b"burn;",
         Peer("perf report -f --stdio --no-children -g folded -i", b"burn")),
]


def run(command: list[str], output: Path, answer: bytes, status: int = 0,
        keeps_cache: bool = False) -> Cost:
    cache = output.with_name("cache").absolute()
    if not keeps_cache:
        shutil.rmtree(cache, ignore_errors=True)
    # GNU time starts the command, because a child of this script would inherit its peak memory.
    memory = output.with_name("memory")
    with output.open("wb") as out:
        start = time.perf_counter()
        done = subprocess.run(["time", "-f", "%M", "-o", str(memory), *command], stdout=out,
                              stderr=subprocess.DEVNULL,
                              env={**os.environ, "XDG_CACHE_HOME": str(cache)})
        seconds = time.perf_counter() - start
    if done.returncode != status or answer not in output.read_bytes():
        sys.exit(f"failed, or gave no answer: {' '.join(command)}")
    return Cost(seconds, int(memory.read_text().split()[-1]) / 1024)


def best_of(runs: int, command: list[str], output: Path, answer: bytes) -> Cost:
    costs = [run(command, output, answer) for _ in range(runs)]
    return Cost(min(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def make_archive(directory: Path, size: int) -> list[Path]:
    """The small samples in turn, each with a tail of its own, since a store counts copies once."""
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    samples = [SAMPLES / f"{name}.dat" for name in ("hog", "storm", "wrapped", "s390x")]
    paths = [directory / f"{index:05}.dat" for index in range(size)]
    for index, path in enumerate(paths):
        path.write_bytes(samples[index % len(samples)].read_bytes() + path.name.encode())
    return paths


def time_batch(ringside: str, directory: Path) -> None:
    """The single runs compute the same tables as `batch` does, and throw them away."""
    archive, store, output = (directory / name for name in ("archive", "store.sqlite", "output"))
    cores = len(os.sched_getaffinity(0))
    print(f"\n{'Traces':>6} {'batch':>15} {'Single runs':>12} batch / (single runs / {cores})")
    for size in TRACES // 10, TRACES:
        paths = make_archive(archive, size)
        singles, batch = float("inf"), Cost(float("inf"), 0)
        for _ in range(PEER_RUNS):
            start = time.perf_counter()
            for path in paths:
                subprocess.run([ringside, "latency", "--kind", "all", "-f", "json", "--table",
                                "latency,totals,histogram,worst,buckets", str(path)],
                               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
            singles = min(singles, time.perf_counter() - start)
            store.unlink(missing_ok=True)
            batch = min(batch, run([ringside, "batch", "--run", "latency", str(archive),
                                    "-o", str(store)], output, b""))
        run([ringside, "query", "select count(distinct trace) from latency", str(store)],
            output, f" {size}\n".encode())
        print(f"{size:6} {batch.seconds:6.2f} s {batch.megabytes:3.0f} MB {singles:10.2f} s "
              f"{batch.seconds * cores / singles:.2f}", flush=True)


def time_cases(ringside: str, directory: Path) -> None:
    output = directory / "output"
    peer_costs: dict[tuple[str, ...], Cost] = {}
    print(f"{'Command':26} {'Input':17} {'Ringside':>16} {'Output':>9} {'Peer':>17} Speed-up")
    for case in CASES:
        path = input_named(case.input, directory)
        arguments = [QUERIES.get(word, word) for word in case.arguments.split()]
        ours = best_of(RUNS, [ringside, *arguments, str(path)], output, case.answer)
        line = (f"{case.arguments:26} {case.input:17} {ours.seconds:7.3f} s "
                f"{ours.megabytes:3.0f} MB {output.stat().st_size / 1e6:6.1f} MB")
        command = (*case.peer.command.split(), str(path))
        if shutil.which(command[0]):
            if command not in peer_costs:
                peer_costs[command] = best_of(PEER_RUNS, list(command), output, case.peer.answer)
            peer = peer_costs[command]
            line += (f" {peer.seconds:7.3f} s {peer.megabytes:4.0f} MB"
                     f" {peer.seconds / ours.seconds:7.1f}x")
        print(line, flush=True)


def look_after_report(ringside: str, path: str, command: list[str], output: Path,
                      answer: bytes) -> float:
    """Only the report's checkpoints are in the cache, and none from an earlier look."""
    run([ringside, "report", path], output, b"rt-victim")
    return run(command, output, answer, keeps_cache=True).seconds


def time_looks(ringside: str, directory: Path) -> None:
    path, output = str(input_named("hog-10.dat", directory)), directory / "output"
    whole = best_of(RUNS, [ringside, "latency", path], output, b"rt-victim").seconds
    print(f"\n{'A look, beside latency':42} {'Empty cache':>11} {'After report':>12}")
    for arguments in LOOKS:
        command = [ringside, *(QUERIES.get(word, word) for word in arguments.split()),
                   "-f", "json", path]
        first = best_of(RUNS, command, output, b"tables").seconds
        answer = output.read_bytes()
        again = min(look_after_report(ringside, path, command, output, answer)
                    for _ in range(RUNS))
        print(f"{arguments:42} {first / whole:11.2f} {again / whole:12.2f}", flush=True)


def time_perfetto(ringside: str, directory: Path) -> None:
    """The goal, on the largest scheduler trace, is twice the trace.dat's time and 100 MB."""
    source, output = input_named("hog-10.dat", directory), directory / "output"
    export = directory / "hog-10.pftrace"
    subprocess.run([ringside, "export", str(source), "-o", str(export)], check=True,
                   stderr=subprocess.DEVNULL)
    original, ours = (best_of(RUNS, [ringside, "latency", str(path)], output, b"rt-victim")
                      for path in (source, export))
    export.unlink()
    print(f"\n{'latency':22} {export.name:17} {ours.seconds:7.3f} s {ours.megabytes:3.0f} MB "
          f"{ours.seconds / original.seconds:.2f} times that of {source.name}", flush=True)


def time_text(ringside: str, directory: Path) -> None:
    print(f"\n{'On one thread':22} {'Input':17}")
    for command, name, answer in (("latency", "hog-1.txt", b"rt-victim"),
                                  ("callgraph", "calls-1.txt", b"ext4_da_write_begin")):
        path = input_named(name, directory)
        cost = best_of(RUNS, [ringside, command, "-j1", str(path)], directory / "output", answer)
        print(f"{command:22} {name:17} {cost.seconds:7.3f} s {cost.megabytes:3.0f} MB "
              f"{path.stat().st_size / cost.seconds / 1e6:4.0f} MB/s", flush=True)


def time_growth(ringside: str, directory: Path) -> None:
    print(f"\n{'Command':22} {'128 CPUs, 50,000 tasks':>22} {'Four times both':>18} Time Memory")
    for arguments in ("report", "sched -f json", "latency --kind all -f json",
                      "why --summary --over 0"):
        small, large = (best_of(RUNS, [ringside, *arguments.split(),
                                       str(input_named(f"crowd-{cpus}.dat", directory))],
                                directory / "output", b"task-") for cpus in (128, 512))
        print(f"{arguments:28} {small.seconds:7.3f} s {small.megabytes:3.0f} MB "
              f"{large.seconds:9.3f} s {large.megabytes:3.0f} MB "
              f"{large.seconds / small.seconds:3.1f}x {large.megabytes / small.megabytes:5.1f}x",
              flush=True)


def time_crowds(ringside: str, directory: Path) -> None:
    budget = directory / "herd.ini"
    budget.write_text("[all]\nmax=1ms\n")
    print(f"\n{'Many tasks':22} {'Input':17}")
    for arguments, name, answer, status in (
            (["report"], "build-100.txt", b"100,001", 0),
            (["report"], "build-1000.txt", b"1,000,001", 0),
            (["report", "-f", "html"], "build-1000.txt", b"</html>", 0),
            (["check", "--budget", str(budget)], "herd-10.txt", b"worker:10999", 1)):
        cost = run([ringside, *arguments, str(input_named(name, directory))],
                   directory / "output", answer, status)
        print(f"{' '.join(arguments).partition(' --')[0]:22} {name:17} {cost.seconds:7.3f} s "
              f"{cost.megabytes:3.0f} MB", flush=True)


def main(ringside: str, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for part in (time_cases, time_looks, time_perfetto, time_text, time_growth, time_crowds,
                 time_batch):
        part(ringside, directory)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
