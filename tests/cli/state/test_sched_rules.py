# SPDX-License-Identifier: GPL-2.0-or-later
"""Which records are joined, and what a frozen task, a suspend, a lone task and two runs give."""
import struct

from harness import TestCase, keyed, pick, run, table, tables
from simulation import AUDIO, HOG, Lost, Record, as_pages, as_text, write_raw

US, MS = 1000, 1_000_000


def switch(time, cpu, prev, state, to):
    return Record(time, cpu, prev, "sched_switch", (state, to))


def waking(time, cpu, waker, tid, target):
    return Record(time, cpu, waker, "sched_waking", (tid, target))


def wakeup(time, cpu, waker, tid, target):
    return Record(time, cpu, waker, "sched_wakeup", (tid, target))


def tick(time, cpu, tid):
    return Record(time, cpu, tid, "tracing_mark_write", "tick")


def calm(start, count):
    """audio wakes every 10 ms, waits for 10 us and runs for 100."""
    return [record for at in range(start, start + 10_000 * count, 10_000) for record in (
        waking(at, 0, 0, AUDIO, 0), switch(at + 10, 0, 0, "R", AUDIO),
        switch(at + 110, 0, AUDIO, "S", 0))]


class RecordsCase(TestCase):
    def trace(self, *records):
        return self.file_with(as_text(records).encode(), "trace.txt")

    def raw(self, *records):
        path = self.scratch() / "raw"
        write_raw(path, records, 2)
        return path

    def audio(self, *records):
        [row] = table("tasks", "sched", self.trace(*records), "--task", "audio")
        return row

    def waits(self, *records):
        """audio's lengths, and how many are excluded."""
        found = tables("latency", self.trace(*records), "--task", "audio")
        return [row["dur_ns"] for row in found["worst"]], found["totals"][0]["excluded"]


class Joins(RecordsCase):
    def during_a_gap_on_cpu_1(self, *records):
        return self.waits(switch(10, 1, 0, "R", 101), *records, Lost(1, 9),
                          switch(20_000, 1, 101, "S", 0))

    def test_a_waking_for_a_cpu_in_a_gap_is_not_joined_to_a_later_wakeup(self):
        for target, wanted in (0, ([110 * US], 0)), (1, ([], 1)):
            self.assertEqual(self.during_a_gap_on_cpu_1(
                waking(100, 0, 0, AUDIO, target), wakeup(200, 0, 0, AUDIO, 0),
                switch(210, 0, 0, "R", AUDIO)), wanted)

    def test_a_wakeup_that_does_not_follow_at_once_may_be_another(self):
        for between, at in ((), 8100), ((waking(150, 0, 0, 102, 1),), 200):
            self.assertEqual(self.during_a_gap_on_cpu_1(
                waking(100, 0, 0, AUDIO, 0), *between, wakeup(at, 0, 0, AUDIO, 0),
                switch(at + 10, 0, 0, "R", AUDIO)), ([], 1))

    def test_a_wait_whose_waking_may_be_lost_is_not_cut_short(self):
        self.assertEqual(self.during_a_gap_on_cpu_1(
            waking(50, 0, 0, 102, 1), wakeup(8100, 0, 0, AUDIO, 0),
            switch(8110, 0, 0, "R", AUDIO)), ([], 1))

    def test_a_task_behind_another_may_have_run_in_the_gap(self):
        self.assertEqual(self.during_a_gap_on_cpu_1(
            switch(50, 0, 0, "R", HOG), waking(100, 0, HOG, AUDIO, 0),
            wakeup(102, 0, HOG, AUDIO, 0), switch(8110, 0, HOG, "S", AUDIO)), ([], 1))

    def test_a_cut_last_line_hides_nothing_of_the_wait_so_far(self):
        records = (*calm(10_000, 3), switch(50_000, 0, 0, "R", HOG),
                   waking(60_000, 0, HOG, AUDIO, 0), tick(95_000, 0, HOG),
                   switch(99_000, 0, HOG, "S", AUDIO))
        path = self.file_with(as_text(records)[:-60].encode())
        [row] = table("latency", "latency", path, "--task", "audio")
        self.assertEqual(row["unfinished_max_ns"], 35 * MS)

    def test_a_finished_wake_ends_no_later_sleep(self):
        for wakes, leaves_at, wanted in (
                ([waking(100, 1, 0, AUDIO, 0)], 102, ([(900_000 - 102) * US], 0)),
                ([waking(100, 1, 0, AUDIO, 0)], 300_000, ([], 1)),
                ([waking(100, 1, 0, AUDIO, 0), wakeup(101, 1, 0, AUDIO, 0)], 102, ([], 1)),
                ([wakeup(100, 1, 0, AUDIO, 0)], 102, ([], 1))):
            with self.subTest(wakes=wakes, leaves_at=leaves_at):
                self.assertEqual(self.waits(
                    switch(10, 0, 0, "R", AUDIO), *wakes, switch(leaves_at, 0, AUDIO, "S", 0),
                    switch(900_000, 0, 0, "R", AUDIO)), wanted)


class States(RecordsCase):
    def test_a_frozen_task_slept(self):
        for state, holder, wanted in (("R", 0, (5000 * MS, 20 * US, 0)),
                                      ("R+", 0, (0, 5000 * MS + 20 * US, 1)),
                                      ("R", HOG, (0, 5000 * MS + 20 * US, 1))):
            with self.subTest(state=state, holder=holder):
                row = self.audio(switch(10, 0, 0, "R", AUDIO),
                                 switch(1000, 0, AUDIO, state, holder),
                                 waking(5_001_000, 1, 101, AUDIO, 0),
                                 switch(5_001_020, 0, holder, "R", AUDIO))
                self.assertEqual(pick([row], "sleep_ns", "runnable_ns", "preemptions"), [wanted])

    def test_time_in_suspend_is_no_run_wait_or_marker(self):
        for step, is_asleep in ("machine_suspend[3]", True), ("dpm_suspend[2]", False):
            path = self.trace(
                switch(1000, 0, 0, "R", AUDIO), waking(1500, 0, AUDIO, 101, 0),
                Record(1600, 0, AUDIO, "tracing_mark_write", "B|100|frame"),
                Record(2000, 0, AUDIO, "suspend_resume", f"{step} begin"),
                Record(60_002_000, 0, AUDIO, "suspend_resume", f"{step} end"),
                Record(60_002_500, 0, AUDIO, "tracing_mark_write", "E|100"),
                switch(60_003_000, 0, AUDIO, "S", 101))
            with self.subTest(step):
                self.assertEqual(any("only the kind suspend" in row["detail"]
                                     for row in table("health", "sched", path)), is_asleep)
                self.assertEqual(keyed(table("tasks", "sched", path), "tid", "run_ns")[AUDIO],
                                 2 * MS if is_asleep else 60_002 * MS)
                counts = keyed(table("totals", "latency", path, "--kind", "wakeup,marker"),
                               "kind", "count")
                self.assertEqual(counts, dict.fromkeys(("wakeup", "marker"), 1 - is_asleep))
                run("sched", path, "--strict")

    def test_a_suspend_in_raw_pages(self):
        path = self.raw(switch(1000, 0, 0, "R", AUDIO))
        (path / "printk_formats").write_text('0xffffffff82000000 : "machine_suspend"\n')
        (path / "events/power/suspend_resume").mkdir(parents=True)
        common = (path / "events/ftrace/print/format").read_text().split("\n")[2:8]
        (path / "events/power/suspend_resume/format").write_text("\n".join((
            "name: suspend_resume", "ID: 900", *common,
            "\tfield:const char * action;\toffset:8;\tsize:8;\tsigned:0;",
            "\tfield:int val;\toffset:16;\tsize:4;\tsigned:1;",
            "\tfield:bool start;\toffset:20;\tsize:1;\tsigned:0;", "", 'print fmt: ""', "")))
        with open(path / "per_cpu/cpu0/trace_pipe_raw", "ab") as pages:
            for time, start in (2 * MS, 1), (60_002 * MS, 0):
                pages.write(struct.pack("<QQIHHiQii", time, 28, 6, 900, 0, AUDIO,
                                        0xffffffff82000000, 3, start).ljust(8192, b"\0"))
            pages.write(*as_pages([switch(60_003_000, 0, AUDIO, "S", 0)], 0))
        self.assertEqual(keyed(table("tasks", "sched", path), "tid", "run_ns")[AUDIO], 2 * MS)

    def test_a_cpu_that_never_switches_is_its_one_writers(self):
        length = 90_110 * US
        for records, wanted in (
                ([tick(20_000, 1, HOG), tick(30_000, 1, HOG)], (length, 0, 0)),
                ([tick(20_000, 1, 0), tick(30_000, 1, 0)], (0, length, 0)),
                ([tick(20_000, 1, HOG), tick(30_000, 1, 101)], (0, 0, length)),
                ([waking(20_000, 1, HOG, 101, 0)], (0, 0, length))):
            for write in self.trace, self.raw:
                with self.subTest(records=records, form=write.__name__):
                    cpus = table("cpus", "sched", write(*sorted(calm(10_000, 10) + records)))
                    self.assertEqual(pick(cpus, "busy_ns", "idle_ns", "unknown_ns")[1], wanted)


class Runs(RecordsCase):
    def test_two_runs_are_refused(self):
        first = self.trace(*calm(10_000, 50))
        for records in (calm(15_000, 50),
                        [switch(100_000, 0, 0, "R", HOG), switch(300_000, 0, HOG, "S", 0)]):
            second = self.trace(*records)
            for command in ("report",), ("import", "-o", self.scratch() / "both.syscap"):
                with self.subTest(command[0], switches=len(records)):
                    self.assertFails(3, [first, second, "not one run", "each alone"], *command,
                                     first, second)

    def test_one_run_twice_or_in_parts_is_one_capture(self):
        guest = [switch(105_000, 0, 0, "R", 101), switch(105_100, 0, 101, "S", 0)]
        for name, records, wakeups in (
                ("echo", calm(10_003, 50), 50), ("sequel", calm(600_000, 5), 55),
                ("overlap", calm(400_002, 20), 59), ("filtered", calm(10_003, 50)[:90], 50)):
            with self.subTest(name):
                found = table("totals", "latency", self.trace(*sorted(calm(10_000, 50) + guest)),
                              self.trace(*records))
                self.assertEqual(found[0]["count"], wakeups)
