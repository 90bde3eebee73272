#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Prints each trace's longest wake-up delay and its cause, the longest first."""
import argparse
import json
import os
import subprocess
import sys
from typing import Any

Tables = dict[str, list[dict[str, Any]]]
DAMAGED = 4  # the results cover what could be read


def ringside(command: str, *args: str) -> Tables:
    """Runs $RINGSIDE, or else the command on the PATH. Its messages go to standard error."""
    done = subprocess.run([os.environ.get("RINGSIDE", "ringside"), command, "-f", "json", *args],
                          stdout=subprocess.PIPE)
    if done.returncode != DAMAGED:
        done.check_returncode()
    tables: Tables = json.loads(done.stdout)["tables"]
    return tables


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", nargs="+", metavar="TRACE")
    status = 0
    lines: list[tuple[int, str]] = []
    for path in parser.parse_args().traces:
        try:
            tables = ringside("why", "--kind", "wakeup", "--top", "1", "--", path)
        except subprocess.CalledProcessError:
            status = 1
            continue
        gaps = any(row["kind"] in ("truncated", "damaged", "lost_events")
                   for row in tables["health"])
        for delay in tables["delays"]:
            if delay["dur_ns"] is not None:  # null if the trace's clock does not count time
                lines.append((delay["dur_ns"], f"{path}: {delay['comm']!r}, {delay['finding']}"
                              + (" (the trace has gaps)" if gaps else "")))
    for duration, line in sorted(lines, reverse=True):
        print(f"{duration / 1e6:10.3f} ms  {line}")
    return status


if __name__ == "__main__":
    sys.exit(main())
