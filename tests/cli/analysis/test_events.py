# SPDX-License-Identifier: GPL-2.0-or-later
"""The table `events`, against trace-cmd's report and the kernel's own text."""
import json
import lzma
import re
import shutil

from harness import ROOT, TestCase, column, csv_table, pick, run, table
from oracle import is_32_bit, report_text
from samples import (CALLS, DISK, HOG, RAW, RAW_TEXT, S390X, STORM, TIMERLAT, WRAPPED, tid_of,
                     uncompressed)

HEADING = re.compile(r"(?m)^.*?-(\d+) +\[(\d+)\] +(\d+)\.(\d{9}): (\w+):")


def events(*args):
    return table("events", "events", *args)


def reported(path, *options):
    """(time_ns, cpu, tid, name, text) for each record."""
    parts = HEADING.split(report_text("-t", *options, path))[1:]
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
        self.assertIn("sched:sched_waking is shown as raw fields",
                      run("events", path, "--top", 0).stdout)


def lines(*args):
    return run("events", "--top", 0, "--table", "events", *args).stdout.splitlines()


def without_names(text):
    """trace-cmd has a task's name at the time, where it knows one."""
    return [re.sub(r"^.{16}(?=-\d+ +\[)", "", line).rstrip() for line in text
            if line and not line.startswith("cpus=")]


def keys(rows):
    return pick(rows, "time_ns", "cpu", "name")


def keys_reported(path, *options):
    return [(time, cpu, name) for time, cpu, _, name, _ in reported(path, *options)]


class Lines(TestCase):
    def test_they_are_those_of_trace_cmd(self):
        for path in (HOG, DISK, S390X, STORM, CALLS, WRAPPED):
            with self.subTest(path.name):
                expected = without_names(report_text(path).splitlines())
                self.assertGreater(len(expected), 1000)
                self.assertEqual(without_names(lines(path)), expected)

    def test_the_first_are_shown_and_the_rest_counted(self):
        expected = report_text(CALLS).splitlines()[1:]
        shown = run("events", CALLS, "--table", "events", "--top", "40",
                    env={"COLUMNS": "40"}).stdout.splitlines()
        self.assertEqual(shown[:-1], expected[:40])
        self.assertIn(f"(40 of {len(expected):,}; --top 0", shown[-1])

    def test_a_name_cannot_start_a_line_or_move_the_cursor(self):
        content = uncompressed(HOG, 6).read_bytes().replace(b"rt-hog\0", b"a\nb\x1b[H\0")
        shown = lines(self.file_with(content))
        self.assertEqual(len(shown), len(reported(HOG)))
        self.assertIn(r"==> a\nb\x1b[H:", "".join(shown))
        self.assertNotIn("\x1b", "".join(shown))

    def test_a_call_whose_callees_are_left_out_is_one_line(self):
        whole = report_text(CALLS)
        shown = "\n".join(lines(CALLS, "--filter", "depth == 0"))
        self.assertIn("|  do_sys_openat2() {", whole)
        durations = r"([\d.]+) us +\|  \S"
        self.assertIn("|  do_sys_openat2();", shown)
        self.assertSameItems(re.findall(durations, shown), re.findall(durations, whole))

    def test_an_exit_alone_names_its_function(self):
        self.assertRegex(lines(CALLS, "--event", "funcgraph_exit")[0],
                         r"29\.882 us  \|  \} /\* mutex_unlock \*/$")

    def test_loss_outside_the_time_is_not_shown(self):
        self.assertIn("DROPPED", "".join(lines(WRAPPED)))
        last = reported(WRAPPED)[-1][0]
        self.assertNotIn("DROPPED", "".join(lines(WRAPPED, "--time", f"{last // 1000 - 100}us,")))


class Selection(TestCase):
    def test_events_by_name(self):
        wakes = {"sched_waking", "sched_wakeup", "sched_wakeup_new"}
        softirqs = {"softirq_entry", "softirq_exit", "softirq_raise"}
        for patterns, names in ((["sched_switch"], {"sched_switch"}), (["sched:*wak*"], wakes),
                                (["irq:*,sched/sched_wak*"], wakes | softirqs),
                                (["irq", "sched_waki?g"], softirqs | {"sched_waking"})):
            with self.subTest(patterns):
                rows = events(HOG, *(f"--event={pattern}" for pattern in patterns))
                self.assertSameItems(keys(rows),
                                     [key for key in keys_reported(HOG) if key[2] in names])

    def test_a_name_that_matches_nothing_is_said(self):
        self.assertFails(3, ["--event shed:*"], "events", HOG, "--event", "shed:*")
        self.assertFails(2, ["--event"], "events", HOG, "--event", "irq,")
        self.assertIn("--event absent matches no recorded event",
                      run("events", HOG, "--event", "irq,absent", "-f", "csv").stderr)

    def test_filters_select_what_trace_cmd_selects(self):
        hog = tid_of("rt-hog")
        for condition in (f"next_pid == {hog}", f"pid == {hog} || prev_pid == {hog}",
                          "prev_state & 1 && next_prio >= 120", "!(prev_prio < 100) && CPU == 1",
                          "next_comm == 'rt-victim'", 'next_comm =~ "^RT-.*g$"',
                          'comm !~ "victim"', f"common_pid == {hog}"):
            with self.subTest(condition):
                self.assertSameItems(keys(events(HOG, "--event", "sched", "--filter", condition)),
                                     keys_reported(HOG, "-F", f"sched: {condition}"))

    def test_a_zero_divisor_makes_a_comparison_false(self):
        self.assertSameItems(keys(events(HOG, "--filter", "1 / next_pid >= 0")),
                             keys_reported(HOG, "-F", "sched_switch: next_pid != 0"))
        self.assertSameItems(keys(events(HOG, "--filter", "(1 << 63) / -1 && vec == 1")),
                             keys_reported(HOG, "-F", "irq: vec == 1"))

    def test_arithmetic(self):
        """trace-cmd refuses these, or crashes."""
        switches = [(int(fields["prev_prio"]), int(fields["next_prio"]))
                    for fields in raw_fields(HOG, "sched_switch")]
        for condition in ("next_prio - prev_prio * 2 == 22", "next_prio % 7 > 0",
                          "(next_prio >> 1) / 2 == 0x1e", "next_prio - prev_prio < -1",
                          "next_prio | 1 ^ 3 & 6 == 123", "1 << prev_prio % 4 + 1 <= 2"):
            expected = [pair for pair in switches
                        if eval(condition, dict(zip(("prev_prio", "next_prio"), pair)))]
            with self.subTest(condition):
                self.assertSameItems(pick(column(events(HOG, "--filter", condition), "fields"),
                                          "prev_prio", "next_prio"), expected)

    def test_globs_and_functions(self):
        self.assertSameItems(keys(events(HOG, "--filter", "next_comm ~ 'rt-*'")),
                             keys_reported(HOG, "-F", "sched_switch: next_comm =~ '^rt-'"))
        self.assertEqual(len(events(CALLS, "--event", "funcgraph_entry", "--filter",
                                    "func == 'getname'")),
                         report_text(CALLS).count(" getname()"))

    def test_a_wrong_filter_is_explained(self):
        for condition, words in (("nxt_pid == 1", "'nxt_pid'"), ("pid = 1", "before '= 1'"),
                                 ("pid ==", "missing"), ("(pid", ") is missing"), ("", "missing"),
                                 ("comm == 'a", "not closed"), ("next_comm > 1", "no number"),
                                 ("comm =~ '['", "malformed"), ("comm ~ a", "quotes"),
                                 ("pid < 'a'", "text"), ("1 == 'a'", "only a field"),
                                 ("pid == " + "9" * 30, "64 bits"), ("(" * 9999, "deeply"),
                                 ("1+" * 9999 + "1", "too long")):
            with self.subTest(condition[:20]):
                self.assertFails(2, ["--filter", words], "events", HOG, "--filter", condition)
        self.assertFails(2, ["'vec'"], "events", HOG, "--event", "sched", "--filter", "vec == 1")

    def test_a_task_has_the_events_that_name_it(self):
        process = [tid_of(name) for name in ("scenario", "rt-hog", "rt-victim")]
        for option, value, tids in (("--task", "rt-hog", process[1:2]),
                                    ("--task", process[2], process[2:]),
                                    ("--pid", process[0], process)):
            named = re.compile(rf"\b(next_)?pid=({'|'.join(map(str, tids))})\b")
            expected = [(time, cpu, name) for time, cpu, tid, name, text in reported(HOG, "-R")
                        if tid in tids or named.search(text)]
            self.assertIn("sched_waking", [name for *_, name in expected])
            self.assertSameItems(keys(events(HOG, option, value)), expected)

    def test_a_stack_comes_with_its_record(self):
        """Its owner is read from the whole report, since trace-cmd -F lets others' stacks in."""
        owners, expected = {}, []
        for time, cpu, _, name, text in reported(DISK, "-R"):
            if name != "kernel_stack":
                owners[cpu] = name == "sched_switch" and "next_pid=0 " in text
            if owners.get(cpu):
                expected.append((time, cpu, name))
        names = [name for *_, name in expected]
        self.assertIn("kernel_stack", names)
        choice = (DISK, "--filter", "next_pid == 0")
        self.assertSameItems(keys(events(*choice, "--event", "sched_switch,kernel_stack")),
                             expected)
        self.assertNotIn("kernel_stack", column(events(*choice), "name"))
        for more in ((), ("--event", "sched_switch")):
            shown = "\n".join(lines(*choice, *more))
            self.assertEqual(re.findall(r"(?m)^.*\] +[\d.]+: (\w+):", shown), names)
        self.assertNotIn("kernel_stack", "".join(lines(DISK, "--event", "sched_waking")))


def raw_fields(path, name):
    return [dict(re.findall(r"(\w+)=(\S*)", text))
            for *_, found, text in reported(path, "-R") if found == name]


class Fields(TestCase):
    def test_json_has_them_typed(self):
        for path in (HOG, S390X):
            expected = [{name: value if name.endswith("comm") else int(value, 0)
                         for name, value in fields.items()}
                        for fields in raw_fields(path, "sched_switch")]
            self.assertTrue(expected)
            self.assertEqual([row["fields"] for row in events(path, "--event", "sched_switch")],
                             expected)

    def test_addresses_keep_their_64_bits(self):
        expected = [int(fields["hrtimer"], 16) for fields in raw_fields(HOG, "hrtimer_expire_exit")]
        choice = (HOG, "--event", "hrtimer_expire_exit")
        got = [row["fields"]["hrtimer"] for row in events(*choice)]
        self.assertGreater(min(got), 2**63)
        self.assertEqual([each % 2**32 if is_32_bit("trace-cmd") else each for each in got],
                         expected)
        self.assertEqual([int(row["hrtimer"]) for row in csv_table("events", "events", *choice)],
                         got)

    def test_a_stack_is_an_array(self):
        expected = [[int(address, 16) for address in re.findall(r"\((\w+)\)", text)]
                    for *_, name, text in reported(DISK) if name == "kernel_stack"]
        self.assertSameItems([row["fields"]["caller"][:row["fields"]["size"]]
                              for row in events(DISK, "--event", "kernel_stack")], expected)

    def test_csv_has_a_column_for_each_field_that_was_recorded(self):
        rows = csv_table("events", "events", HOG, "--event", "sched_waking,softirq_entry,block:*")
        self.assertEqual(list(rows[0])[:7],
                         ["time_ns", "cpu", "tid", "comm", "system", "name", "text"])
        self.assertSameItems(list(rows[0])[7:], ["field_comm", "pid", "prio", "target_cpu", "vec"])
        self.assertEqual(
            [row for row in pick(rows, "field_comm", "pid", "vec") if row[1]],
            [(fields["comm"], fields["pid"], "") for fields in raw_fields(HOG, "sched_waking")])

    def test_fields_beyond_the_last_column_share_one(self):
        copy = shutil.copytree(RAW, self.scratch() / "raw")
        for event in ("sched_waking", "sched_wakeup", "sched_wakeup_new"):
            path = copy / "events/sched" / event / "format"
            more = "".join(f"\tfield:int {event}_{index};\toffset:28;\tsize:4;\tsigned:1;\n"
                           for index in range(50))
            path.write_text(path.read_text().replace("\nprint fmt", more + "\nprint fmt"))
        rows = csv_table("events", "events", copy, "--event", "sched_wak*", "--sort", "cpu")
        self.assertEqual(len(rows[0]), 128)
        for row in rows:
            fields = row | json.loads(row["fields"])
            self.assertEqual(int(fields[row["name"] + "_49"]), int(row["prio"]))

    def test_json_lines_are_the_rows_of_json(self):
        for command, name in (("events", "events"), ("sched", "tasks"), ("latency", "latency")):
            with self.subTest(command):
                shown = run(command, HOG, "--table", name, "-f", "jsonl").stdout.splitlines()
                self.assertEqual(list(map(json.loads, shown)), table(name, command, HOG))
