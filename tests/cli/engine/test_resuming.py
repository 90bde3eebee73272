# SPDX-License-Identifier: GPL-2.0-or-later
"""On real recordings, a read that resumes from checkpoints prints what a straight read prints."""
import random
import subprocess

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
