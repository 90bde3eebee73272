# SPDX-License-Identifier: GPL-2.0-or-later
"""The kind `suspend`: devices' callbacks, and the phases round them."""
import re

from harness import ROOT, TestCase, column, keyed, pick, run, table
from oracle import report_text

RECORDING = ROOT / "tests/data/suspend.dat"
MS = 1_000_000


def text(*records):
    """Each record is (milliseconds, tid, text), or a line."""
    return "".join(["# tracer: nop\n"] + [
        record if isinstance(record, str) else
        f"task-{record[1]} [000] ..... {1 + record[0] / 1000:.6f}: {record[2]}\n"
        for record in records]).encode()


def start(time, tid, device, how="bus [suspend]"):
    return time, tid, f"device_pm_callback_start: {device}, parent: pci0000:00, {how}"


def end(time, tid, device):
    return time, tid, f"device_pm_callback_end: {device}, err=0"


def phase(time, words, tid=10):
    return time, tid, f"suspend_resume: {words}"


def measure(*records):
    rows = table("latency", "latency", "-", "--kind", "suspend", feed=text(*records))
    return {row["key"]: (row["count"], (row["sum_ns"] or 0) / MS, row["excluded"],
                         row["unfinished"]) for row in rows}


class Devices(TestCase):
    def test_asynchronous_callbacks_overlap(self):
        self.assertEqual(
            measure(start(0, 11, "sd 0:0:0:0"), start(1, 12, "usb 1-1"), end(5, 11, "sd 0:0:0:0"),
                    start(6, 11, "scsi 0:0:0:0"), end(8, 11, "scsi 0:0:0:0"),
                    end(31, 12, "usb 1-1"),
                    start(40, 13, "usb 1-1", "noirq type [resume]"), end(47, 13, "usb 1-1")),
            {"sd 0:0:0:0": (1, 5, 0, 0), "scsi 0:0:0:0": (1, 2, 0, 0), "usb 1-1": (2, 37, 0, 0)})

    def test_names_without_a_driver_or_with_spaces(self):
        for device in " ata2", "Generic PHY r8169-0-200:00", "platform Fixed MDIO bus.0":
            for how in "[suspend]", "none [resume]", "late power domain [freeze]":
                self.assertEqual(measure(start(0, 11, device, how), end(3, 11, device)),
                                 {device.strip(): (1, 3, 0, 0)})

    def test_a_callback_that_hangs_is_unfinished(self):
        self.assertEqual(
            measure(start(0, 11, "nvme 0"), start(1, 12, "usb 1"), end(9, 12, "usb 1")),
            {"nvme 0": (0, 0, 0, 1), "usb 1": (1, 8, 0, 0)})

    def test_a_key_selects_by_the_driver_or_the_device(self):
        trace = text(start(0, 11, "sd 0:0"), end(1, 11, "sd 0:0"),
                     start(2, 11, "usb 1"), end(3, 11, "usb 1"))
        for key in "sd", "0:0":
            rows = table("latency", "latency", "-", "--kind", "suspend", "--key", key, feed=trace)
            self.assertEqual(column(rows, "key"), ["sd 0:0"])

    def test_a_report_opens_with_the_slowest_although_phases_are_longer(self):
        phases = "dpm_suspend", "dpm_suspend_late", "dpm_resume", "dpm_complete"
        records = [record for i, name in enumerate(phases) for record in (
            phase(i * 100, f"{name}[2] begin"), start(i * 100 + 1, 11, f"usb {i}"),
            end(i * 100 + 11 + i, 11, f"usb {i}"), phase(i * 100 + 90, f"{name}[2] end"))]
        screen = run("report", "-", feed=text(*records)).stdout.split("\nTrace\n")[0]
        self.assertEqual(re.findall(r"usb \d", screen), ["usb 3", "usb 2", "usb 1", "usb 0"])


class Phases(TestCase):
    def test_they_nest_and_hold_the_sleep(self):
        self.assertEqual(
            measure(phase(0, "CPU_OFF[1] begin"), phase(2, "CPU_OFF[1] end"),
                    phase(2, "CPU_OFF[2] begin"), phase(5, "CPU_OFF[2] end"),
                    phase(6, "machine_suspend[1] begin"),
                    phase(7, "timekeeping_freeze[3] begin", 0),
                    phase(907, "timekeeping_freeze[0] end", 0),
                    phase(909, "machine_suspend[1] end")),
            {"CPU_OFF": (2, 5, 0, 0), "machine_suspend": (1, 903, 0, 0),
             "timekeeping_freeze": (1, 900, 0, 0)})

    def test_one_that_failed_does_not_last_until_the_trace_ends(self):
        attempt = ("suspend_enter[3] begin", "freeze_processes[0] begin", "freeze_processes[0] end")
        self.assertEqual(measure(*(phase(i, words) for i, words in enumerate(attempt * 2)),
                                 (5000, 10, "tracing_mark_write: later")),
                         {"suspend_enter": (0, 0, 2, 0), "freeze_processes": (2, 2, 0, 0)})

    def test_one_that_hangs_is_unfinished(self):
        self.assertEqual(measure(phase(0, "dpm_resume[16] begin"), start(4, 11, "usb 1")),
                         {"dpm_resume": (0, 0, 0, 1), "usb 1": (0, 0, 0, 1)})

    def test_a_gap_excludes_it(self):
        self.assertEqual(measure(phase(0, "dpm_resume[16] begin"), "CPU:0 [LOST 9 EVENTS]\n",
                                 phase(9, "dpm_resume[16] end")),
                         {"dpm_resume": (0, 0, 1, 0)})


class Recording(TestCase):
    def test_each_callback_and_phase(self):
        expected, began = [], {}
        for tid, seconds, event, name, rest in re.findall(
                r"-(\d+) +\[\d+\] +([\d.]+): (\w+): +([^,\[]*)(.*)", report_text("-t", RECORDING)):
            time = int(seconds.replace(".", ""))
            if event == "device_pm_callback_start" or rest.endswith("begin"):
                began[tid, name] = time
            else:
                expected.append((name, time - began.pop((tid, name))))
        self.assertGreater(len(expected), 100)
        rows = table("worst", "latency", RECORDING, "--kind", "suspend", "--top", 0)
        self.assertSameItems(pick(rows, "key", "dur_ns"), expected)

    def test_its_text_gives_the_same(self):
        printed = report_text("-t", RECORDING)
        from_text, from_file = (
            keyed(table("latency", "latency", path, "--kind", "suspend"), "key", "sum_ns")
            for path in (self.file_with(printed.encode(), "trace.txt"), RECORDING))
        self.assertEqual(from_text, from_file)
