# SPDX-License-Identifier: GPL-2.0-or-later
"""The table `events`, against trace-cmd's report and the kernel's own text."""
import lzma
import re
import shutil

from harness import ROOT, TestCase, pick, run, table
from oracle import trace_cmd
from samples import CALLS, DISK, HOG, RAW, RAW_TEXT, S390X, STORM, TIMERLAT, uncompressed

HEADING = re.compile(r"(?m)^.*?-(\d+) +\[(\d+)\] +(\d+)\.(\d{9}): (\w+):")


def events(*args):
    return table("events", "events", *args)


def reported(path, *options):
    """(time_ns, cpu, tid, name, text) for each record."""
    parts = HEADING.split(trace_cmd("report", "-t", *options, path))[1:]
    return [(int(seconds + ns), int(cpu), int(tid), name, text.strip())
            for tid, cpu, seconds, ns, name, text in zip(*[iter(parts)] * 6)]


def texts(rows, name):
    return [row["text"] for row in rows if row["name"] == name]


class Events(TestCase):
    def test_rows_are_those_of_trace_cmd(self):
        for path in (HOG, DISK, S390X, STORM, TIMERLAT):
            with self.subTest(path.name):
                self.assertSameItems(pick(events(path), "time_ns", "cpu", "tid", "name", "text"),
                                     reported(path))

    def test_plugins_change_the_text(self):
        without_plugins = [text for *_, name, text in reported(HOG, "-N") if name == "sched_switch"]
        self.assertRegex(without_plugins[0], "^prev_comm=")
        self.assertRegex(texts(events(HOG), "sched_switch")[0], r"^\S+:\d+ \[\d+\] \w ==> ")

    def test_every_record_has_a_row(self):
        perf = self.file_with(lzma.decompress((ROOT / "tests/data/sched.data.xz").read_bytes()))
        for path in (CALLS, RAW, perf):
            with self.subTest(path.name):
                counts = pick(table("event_counts", "info", path), "system", "name", "count")
                rows = pick(events(path), "system", "name")
                self.assertSameItems([(*key, rows.count(key)) for key in set(rows)],
                                     [count for count in counts if count[0] != "perf"])

    def test_raw_pages_read_as_the_kernel_prints_them(self):
        self.assertSameItems(texts(events(RAW), "sched_waking"),
                             re.findall(r" sched_waking: (.*)", RAW_TEXT.read_text()))

    def test_a_stored_capture_gives_the_same(self):
        stored = self.scratch() / "stored.syscap"
        for path in (DISK, RAW):
            run("import", path, "-o", stored)
            self.assertEqual(events(stored), events(path))

    def test_text_for_people_spells_out_repeats(self):
        self.assertNotIn("(the same)", run("events", DISK, "--top", 3000).stdout)

    def test_filters_select_rows(self):
        rows = events(HOG)
        self.assertSameItems(events(HOG, "--cpu", 1), [row for row in rows if row["cpu"] == 1])
        self.assertSameItems(events(HOG, "--task", "rt-hog"),
                             [row for row in rows if row["comm"] == "rt-hog"])
        start = rows[0]["time_ns"]
        self.assertSameItems(events(HOG, "--time", "+10ms,+100ms"),
                             [row for row in rows if 10**7 <= row["time_ns"] - start < 10**8])

    def test_constant_strings_come_from_the_printk_formats(self):
        copy = shutil.copytree(RAW, self.scratch() / "raw")
        path = copy / "events/sched/sched_waking/format"
        path.write_text(re.sub("print fmt:.*", 'print fmt: "%s", REC->prio', path.read_text()))
        (copy / "printk_formats").write_text('0x78 : "usual"\n')
        self.assertIn("usual", texts(events(copy), "sched_waking"))

    def test_an_unsafe_format_gives_raw_fields(self):
        content = uncompressed(HOG, 6).read_bytes()
        safe = b"REC->prio, REC->target_cpu"
        self.assertIn(safe, content)
        path = self.file_with(content.replace(safe, b"1, 1 / REC->target_cpu".ljust(len(safe))))
        shown = texts(events(path), "sched_waking")
        self.assertEqual({text.split()[-1] for text in shown}, {"target_cpu=0", "target_cpu=001"})
        self.assertIn("sched:sched_waking is shown as raw fields", run("events", path).stdout)
