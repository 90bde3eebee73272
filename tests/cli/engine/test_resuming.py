# SPDX-License-Identifier: GPL-2.0-or-later
"""A read that resumes from checkpoints prints what a straight read prints."""
import random
import subprocess
import time
import unittest
from unittest import mock

import harness
from analysis import test_sleeps, test_throttling, test_tracers
from harness import HANG_SECONDS, RINGSIDE, ROOT, TestCase, environment, tables

RECORDINGS = sorted([*ROOT.glob("samples/*.dat"), *ROOT.glob("tests/data/*.dat"),
                     *ROOT.glob("tests/data/*.data.xz"), *ROOT.glob("tests/data/*.txt.xz"),
                     ROOT / "samples/raw", ROOT / "samples/raw.txt"])
UNCACHED = {"zstd.data.xz", "dwarf.data.xz"}  # perf compressed their records
CHECKPOINTS = 12  # in each recording, roughly

# Each line is run in turn on one cache. TIME and AT stand for a random window and moment.
LOOKS = """
report -f json
why --top 3 -f json
why AT
why --kind all --summary TIME
events TIME
events --table marks -f csv TIME
events --table counters -f csv TIME
why -f html TIME
export -f chrome TIME
sched -f json TIME
sched --table spans -f csv TIME
latency --kind wakeup,preempt,sleep -f json TIME
latency --kind timer,marker -f json TIME
report -f json TIME
why -f json AT
why --kind all -f json
why --kind all -f json TIME
latency --kind all --table latency,worst,periodic -f json
latency --kind all --table latency,worst,periodic -f json TIME
"""

LOOKS_AT_RARE_EVENTS = """
report -f json
why --kind marker --top 3 -f json TIME
why --kind marker --summary --over 1us TIME
latency --kind marker -f json TIME
events --table marks -f csv --time +360ms,+365ms
latency --kind marker --table latency,worst -f json --time +366ms,+367ms
export -f chrome TIME
"""


def rare_events(seed):
    """A text of several pieces. What its rare events say holds over many checkpoints."""
    chance, running = random.Random(seed), [10, 20]
    for step in range(6000):
        cpu, cookie = chance.randrange(2), chance.randrange(4)
        tid, following = running[cpu], 10 + 10 * cpu + (running[cpu] + chance.randint(1, 2)) % 3
        mark = "tracing_mark_write: "
        if step in (2100, 4400):
            yield f"CPU:{cpu} [LOST 7 EVENTS]\n"
        if step == 5:
            event = f"{mark}C|10|depth|3"
        elif step % 2200 < 2:
            event = f"cpu_frequency: state={(3000000, 800000)[step % 2]} cpu_id=0"
        elif chance.random() < 0.01:
            event = chance.choice([
                f"{mark}S|10|load|{cookie}", f"{mark}F|10|load|{cookie}",
                "mm_vmscan_direct_reclaim_begin: order=0 gfp_flags=GFP_KERNEL",
                "mm_vmscan_direct_reclaim_end: nr_reclaimed=1"])
        elif chance.random() < 0.2:
            event = mark + chance.choice([f"B|{tid}|frame", f"E|{tid}", f"E|{tid}"])
        else:
            following += following == tid
            running[cpu] = following
            event = (f"sched_switch: prev_comm=t{tid} prev_pid={tid} prev_prio=120 prev_state=R "
                     f"==> next_comm=t{following} next_pid={following} next_prio=120")
        yield f"t{tid}-{tid} [{cpu:03}] ..... {1 + step / 10000:.6f}: {event}\n"


def outcome(args, **env):
    done = subprocess.run([RINGSIDE, *map(str, args)], env=environment(**env), check=False,
                          stdin=subprocess.DEVNULL, capture_output=True, timeout=HANG_SECONDS)
    return done.returncode, done.stdout, done.stderr


def differences(recording, cache, seed, looks=LOOKS):
    """Yields the arguments of each look that checkpoints change."""
    sources = tables("info", recording)["sources"]
    length_us = max(source["dur_ns"] or 0 for source in sources) // 1000 + 1
    spacing = sum(source["events"] for source in sources) // CHECKPOINTS + 1
    chance = random.Random(seed)
    for look in looks.strip().splitlines():
        start = chance.randrange(length_us)
        end = start + chance.randrange(length_us // 8 + 1) + 1
        look = look.replace("TIME", f"--time +{start}us,+{end}us").replace("AT", f"--at +{start}us")
        args = [*look.split(), recording]
        if outcome(args) != outcome(args, XDG_CACHE_HOME=str(cache),
                                    RINGSIDE_CHECKPOINT_SPACING=str(spacing)):
            yield f"RINGSIDE_CHECKPOINT_SPACING={spacing} ringside {look} {recording}"


class Resuming(TestCase):
    def test_checkpoints_change_no_byte(self):
        for seed, recording in enumerate(RECORDINGS):
            with self.subTest(recording.name):
                cache = self.scratch()
                self.assertEqual(list(differences(recording, cache, seed)), [])
                self.assertEqual(any(cache.glob("ringside/*")), recording.name not in UNCACHED)

    def test_what_rare_events_said_outlasts_a_skip(self):
        path = self.file_with("".join(rare_events(1)).encode(), "trace.txt")
        # A file that has only just been written is not cached.
        time.sleep(0.03 if path.stat().st_ctime_ns % 10**9 else 3)
        cache = self.scratch()
        self.assertEqual(list(differences(path, cache, 1, LOOKS_AT_RARE_EVENTS.lstrip() * 4)), [])
        self.assertTrue(any(cache.glob("ringside/*")))

    def test_the_causes_are_found_with_a_checkpoint_after_each_event(self):
        """The second look of `why` resumes even without a cache."""
        result = unittest.TestResult()
        with mock.patch.object(harness, "environment", lambda **extra: environment(
                RINGSIDE_CHECKPOINT_SPACING="1", **extra)):
            for module in test_sleeps, test_throttling, test_tracers:
                unittest.defaultTestLoader.loadTestsFromModule(module).run(result)
        self.assertEqual(result.failures + result.errors, [])
        self.assertGreater(result.testsRun, 0)
