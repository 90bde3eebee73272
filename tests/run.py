#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs GLib test programs and the command-line tests, and prints only failures and a count."""
import argparse
import re
import subprocess
import sys
import unittest
from pathlib import Path

CLI_TESTS = Path(__file__).resolve().parent / "cli"
HANG_SECONDS = 600


def run_program(program):
    """(passed, failed) of one program that speaks TAP."""
    try:
        done = subprocess.run([Path(program).absolute(), "--tap", "--keep-going"],
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, timeout=HANG_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        print(f"FAIL: {program}: {error}")
        return 0, 1
    output = done.stdout.decode(errors="replace")
    good = re.findall(r"^ok\b.*", output, re.M)
    failed = len(re.findall(r"^not ok\b", output, re.M))
    plan = re.search(r"^1\.\.(\d+)", output, re.M)
    ran = len(good) + failed
    if failed or done.returncode or not plan or int(plan[1]) != ran:
        print(f"FAIL: {program}: exit status {done.returncode}, "
              f"{ran} of {plan[1] if plan else 'an unknown number of'} tests ran\n{output}")
        failed = max(failed, 1)
    return sum("# SKIP" not in line for line in good), failed


class Tally(unittest.TestResult):
    """Counts passes itself: testsRun includes skips, and leaves out a failed setUpClass."""

    passed = 0

    def addSuccess(self, test):
        self.passed += 1


def run_cli_tests():
    """(passed, failed) of tests/cli/test_*.py."""
    sys.dont_write_bytecode = True
    result = Tally()
    unittest.defaultTestLoader.discover(str(CLI_TESTS)).run(result)
    problems = result.failures + result.errors
    for test, traceback in problems:
        print(f"FAIL: {test}\n{traceback}")
    # A test counts once, however many of its subtests failed.
    return result.passed, len({getattr(test, "test_case", test).id() for test, _ in problems})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cli", action="store_true",
                        help="also test the command at $RINGSIDE (default: build/ringside)")
    parser.add_argument("programs", nargs="*", metavar="PROGRAM")
    arguments = parser.parse_args()
    sys.stdout.reconfigure(errors="backslashreplace")  # failures quote hostile task names
    results = [run_program(program) for program in arguments.programs]
    if arguments.cli:
        results.append(run_cli_tests())
    passed = sum(count for count, _ in results)
    failed = sum(count for _, count in results)
    print(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
