#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""false_alarms.py RINGSIDE DIRECTORY: how often `diff --fail-above 20%` fails, rightly or not.

DIRECTORY holds the same/ and hogged/ that tests/recording/repeat records.
"""
import random
import subprocess
import sys
import tempfile
from pathlib import Path

COMPARISONS = 200
SIZES = [(1, 1), (3, 1), (3, 3), (6, 6)]


def fails(ringside: str, before: list[Path], after: list[Path]) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        sides = [Path(scratch, "before"), Path(scratch, "after")]
        for side, runs in zip(sides, (before, after)):
            side.mkdir()
            for run in runs:
                (side / run.name).symlink_to(run.resolve())
        done = subprocess.run([ringside, "diff", "--fail-above", "20%", *map(str, sides)],
                              capture_output=True, text=True)
    if done.returncode not in (0, 1):
        sys.exit(done.stderr)
    return done.returncode == 1


def main(ringside: str, directory: Path) -> None:
    same, hogged = (sorted((directory / name).glob("*.dat")) for name in ("same", "hogged"))
    dice = random.Random(1)
    print("Runs before  Runs after  False alarms  Hog found")
    for before, after in SIZES:
        draws = [dice.sample(same, before + after) for _ in range(COMPARISONS)]
        alarms = [fails(ringside, runs[:before], runs[before:]) for runs in draws]
        found = [fails(ringside, runs[:before], dice.sample(hogged, after))
                 for runs in draws[:COMPARISONS // 10]]
        print(f"{before:11} {after:11} {sum(alarms) / len(alarms):13.1%} "
              f"{sum(found) / len(found):10.0%}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
