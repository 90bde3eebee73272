# SPDX-License-Identifier: GPL-2.0-or-later
"""Traces as text. The binary form of the same buffer, or perf's, gives the expected values."""
import atexit
import gzip
import re
import shutil
import tarfile
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

from importers import test_perf
from harness import ROOT, TestCase, column, keyed, pick, run, sums, table, tables
from oracle import is_32_bit, trace_cmd
from samples import (CALLS, CONTEND, DISK, HOG, OSNOISE, RAW, RAW_TEXT, S390X, STORM, TIMERLAT,
                     WRAPPED, uncompressed)

DATA = ROOT / "tests/data"
KERNELS = "6.1", "7.3"
SWITCH = ("{task:>16}-{tid:<7} [{cpu:03}] d..2. {time}: sched_switch: prev_comm={comm} "
          "prev_pid={tid} prev_prio=120 prev_state={state} ==> next_comm={next_comm} "
          "next_pid={next_tid} next_prio=120\n")


@cache
def printed(kernel):
    """What tests/recording/texts made on that kernel."""
    directory = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, directory)
    with tarfile.open(DATA / "texts.tar.xz") as archive:
        for member in archive:
            if member.isfile() and member.name.startswith(kernel):
                Path(directory, Path(member.name).name).write_bytes(
                    archive.extractfile(member).read())
    return Path(directory)


def switch(time, old, new, state="S", cpu=0, task=None):
    return SWITCH.format(task=task or old[0], comm=old[0], tid=old[1], cpu=cpu, time=time,
                         state=state, next_comm=new[0], next_tid=new[1])


def notes(rows, kind):
    return [row for row in rows if row["kind"] == kind]


def folded(*args):
    lines = run("callgraph", *args, "-f", "folded").stdout.splitlines()
    return {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}


class TextCase(TestCase):
    def saved(self, text, name="trace.txt"):
        return self.file_with(text if isinstance(text, bytes) else text.encode(), name)

    def report_of(self, path, *options):
        return self.saved(trace_cmd("report", *options, "-i", path))

    def assertAllUnderstood(self, path):
        self.assertEqual(notes(table("health", "info", path), "unknown_events"), [])


class TraceCmdReport(TextCase):
    def test_raw_functions_with_their_addresses(self):
        path = self.saved("cpus=1\n" + "".join(
            f"  a-1 [000]-0x9  5.00000{i}: {event}\n" for i, event in enumerate((
                "hrtimer_start: hrtimer=0x10 function= (0xffffffffa7bb9250) expires=9",
                "hrtimer_start: hrtimer=0x10 function=tick (0xffffffffa7bb9250) expires=9",
                "function: ip=inner (0xffffffffa7bb9250) parent_ip=outer (0xffffffffa7bb9350)"))))
        self.assertAllUnderstood(path)

    def test_gives_the_tables_of_the_file_itself(self):
        for path in HOG, DISK, STORM, S390X, CONTEND, TIMERLAT, OSNOISE:
            wanted = tables("latency", path, "--kind", "all", "--table", "totals")["totals"]
            arch = ("--arch", "arm64") if path == CONTEND else ()
            # timerlat.dat has no interrupt events, so only the flags tell who woke its threads.
            flags = ("-l",) if path == TIMERLAT else ()
            for options in ("-t", *flags), ("-t", "-R", *flags), ("-t", "-l", "--ts-diff"):
                with self.subTest(path=path.name, options=options):
                    text = self.report_of(path, *options)
                    self.assertAllUnderstood(text)
                    self.assertEqual(*(sums(pick(table("event_counts", "info", each), "name",
                                                 "count")) for each in (text, path)))
                    # The plugin prints R+ as R, which is a preemption too.
                    self.assertEqual(table("totals", "latency", text, "--kind", "all", *arch),
                                     wanted)

    def test_explains_a_delay_alike(self):
        for path, *options in (HOG,), (DISK,), (DISK, "-l"):
            with self.subTest(path=path.name, options=options):
                if path == HOG and is_32_bit("trace-cmd"):
                    self.skipTest("this trace-cmd cuts the timers' addresses short")
                text = self.report_of(path, "-t", *options)
                self.assertSameItems(*(pick(table("causes", "why", each), "delay", "cause", "tid",
                                            "detail", "dur_ns", "stack") for each in (text, path)))

    def test_calls_have_their_printed_durations(self):
        wanted = keyed(table("functions", "callgraph", CALLS), "function", "calls")
        for options in (), ("-t",), ("-R",), ("-O", "fgraph:tailprint", "-O", "fgraph:depth"):
            with self.subTest(options):
                text = self.report_of(CALLS, *options)
                self.assertAllUnderstood(text)
                self.assertEqual(keyed(table("functions", "callgraph", text), "function", "calls"),
                                 wanted)
        text = self.report_of(CALLS)
        leaves = re.findall(r"([\d.]+) us +\| +__cond_resched\(\);", text.read_text())
        [row] = [row for row in table("functions", "callgraph", text)
                 if row["function"] == "__cond_resched"]
        self.assertEqual(row["min_ns"], min(round(float(leaf) * 1000) for leaf in leaves))

    def test_dropped_events_are_a_gap(self):
        text = self.report_of(WRAPPED, "-t")
        [lost] = notes(table("health", "sched", text), "lost_events")
        self.assertEqual(lost["cpu"], 1)
        self.assertEqual(table("cpus", "sched", text), table("cpus", "sched", WRAPPED))

    def test_instances_are_buffers(self):
        one, two = ("a", 1), ("b", 2)
        text = self.saved(" " * 6 + switch("1.000000", one, two)
                          + f"irqs: {'b':>16}-2     [000] 1.000001: softirq_entry: vec=7\n")
        self.assertSameItems(pick(table("buffers", "info", text), "instance", "events"),
                             [("top", 1), ("irqs", 1)])

    def test_of_several_files(self):
        text = self.report_of(HOG, "-i", DISK)
        self.assertAllUnderstood(text)
        self.assertEqual(column(table("events", "events", text), "name").count("sched_switch"),
                         text.read_text().count(" sched_switch: "))

    def test_events_keep_their_text_and_have_fields(self):
        text = self.report_of(HOG, "-t")
        got, wanted = (table("events", "events", each) for each in (text, HOG))
        self.assertEqual(*(pick(rows, "time_ns", "cpu", "tid", "name", "text")
                           for rows in (got, wanted)))
        sql = "select next_pid, next_comm, count(*) from sched_switch group by 1, 2"
        self.assertEqual(table("result", "query", sql, text), table("result", "query", sql, HOG))


class Kernel(TextCase):
    def test_its_text_agrees_with_its_pages(self):
        got, wanted = (table("spans", "sched", each) for each in (RAW_TEXT, RAW))
        self.assertEqual(*(Counter(pick(rows, "cpu", "tid", "comm", "end_state"))
                           for rows in (got, wanted)))

    def test_every_set_of_columns_gives_the_same(self):
        def summary(path):
            return (keyed(table("totals", "latency", path, "--kind",
                                "wakeup,sleep,irq,softirq,block"), "kind", "count"),
                    sorted(pick(table("tasks", "sched", path), "tid", "comm", "switches")))

        for kernel in KERNELS:
            wanted = summary(printed(kernel) / "events.dat")
            worst = table("totals", "latency", printed(kernel) / "events.dat")[0]["max_ns"]
            for path in printed(kernel).glob("events-*.txt"):
                with self.subTest(kernel=kernel, form=path.stem):
                    self.assertEqual(summary(path), wanted)
                    self.assertAlmostEqual(table("totals", "latency", path)[0]["max_ns"], worst,
                                           delta=1000)

    def test_markers_stacks_system_calls_and_processes(self):
        for kernel in KERNELS:
            for form in "tgid", "latency", "verbose", "offsets":
                with self.subTest(kernel=kernel, form=form):
                    path = printed(kernel) / f"events-{form}.txt"
                    keys = column(table("latency", "latency", path, "--kind", "marker,syscall"),
                                  "key")
                    self.assertCountEqual(keys, ["nap", "write"])
                    stacks = folded(path, "--source", "stacks")
                    self.assertEqual(sum(stacks.values()), path.read_text().count("<stack trace>"))
                    self.assertTrue(any("io_schedule" in stack for stack in stacks))
            path = printed(kernel) / "events-tgid.txt"
            tid, pid = re.search(r"sh-(\d+) +\( *(\d+)\)", path.read_text()).groups()
            self.assertEqual(keyed(table("tasks", "sched", path), "tid", "pid")[int(tid)], int(pid))

    def test_function_graph_with_any_options(self):
        for kernel in KERNELS:
            # With funcgraph-tail, each call's last line has its name and its duration.
            ends = re.findall(r"([\d.]+) us +\| +(?:(\w+)\(.*\);|\} /\* (\w+))",
                              (printed(kernel) / "graph-all.txt").read_text())
            lengths = [round(float(us) * 1000) for us, leaf, whole in ends
                       if "submit_bio_wait" in (leaf, whole) or "do_nanosleep" in (leaf, whole)]
            self.assertTrue(lengths)
            for form in "default", "all", "abstime", "proc", "no-duration":
                with self.subTest(kernel=kernel, form=form):
                    path = printed(kernel) / f"graph-{form}.txt"
                    self.assertAllUnderstood(path)
                    rows = [row for row in table("functions", "callgraph", path)
                            if row["function"] in ("submit_bio_wait", "do_nanosleep")]
                    self.assertEqual(sum(column(rows, "calls")), len(lengths))
                    # Timestamps and durations are taken a little apart.
                    self.assertAlmostEqual(sum(column(rows, "total")), sum(lengths),
                                           delta=sum(lengths) / 50 if form == "no-duration" else 0)
                    self.assertIn("sleep;hrtimer_nanosleep;do_nanosleep;schedule", folded(path))

    def test_made_up_times_give_no_latencies(self):
        path = printed("6.1") / "graph-default.txt"
        self.assertIn("no timestamps", notes(table("health", "info", path), "clock")[0]["detail"])
        self.assertFails(3, ["sched_switch"], "latency", path)
        self.assertTrue(table("latency", "latency", printed("6.1") / "graph-abstime.txt"))

    def test_calls_on_a_cpu_that_names_no_task(self):
        path = self.saved(" 1)               |  outer() {\n 1)   0.250 us    |    inner [ext4]();\n"
                          " 1)   ==========> |\n 1)   1.000 us    |    tick();\n"
                          " 1)   <========== |\n 1) + 12.500 us   |  }\n")
        self.assertEqual(folded(path), {"unknown;outer": 11250, "unknown;outer;inner": 250,
                                        "unknown;outer;[interrupt];tick": 1000})
        self.assertIn(("inner", "ext4"),
                      pick(table("functions", "callgraph", path), "function", "module"))

    def test_the_function_tracer(self):
        for kernel in KERNELS:
            text = (printed(kernel) / "function-default.txt").read_text()
            wanted = Counter(re.findall(r": (\w+)(?:\(.*\))? <-", text))
            for path in printed(kernel).glob("function-*.txt"):
                with self.subTest(kernel=kernel, form=path.stem):
                    self.assertAllUnderstood(path)
                    calls = keyed(table("functions", "callgraph", path), "function", "calls")
                    self.assertEqual({name: calls[name] for name in wanted}, wanted)

    def test_a_dump_in_dmesg(self):
        for kernel in KERNELS:
            with self.subTest(kernel):
                self.assertSameItems(*(pick(table("tasks", "sched", printed(kernel) / name), "tid",
                                            "comm", "switches", "preemptions")
                                       for name in ("dump.txt", "dump-before.txt")))

    def test_a_latency_tracer_inside_a_trace_dat(self):
        path = DATA / "wakeup.dat"
        text = trace_cmd("report", "-i", path)
        woken, tid = re.search(r"(\d+)us.: +\d+: *\d+:R +\+ \[\d+\] +(\d+):", text).groups()
        lines = text.splitlines(True)
        alone = self.saved("".join(line for line in lines if ": sched_" not in line))
        for each in path, uncompressed(path, 6), uncompressed(path, 7), self.saved(text), alone:
            ran = re.search(rf"(\d+)us.: .*==> (\[\d+\] +{tid}:|.*next_pid={tid} )",
                            each.read_text() if each == alone else text)[1]
            self.assertEqual(keyed(table("latency", "latency", each), "tid", "max_ns")[int(tid)],
                             (int(ran) - int(woken)) * 1000)

    def test_loss_is_not_bridged(self):
        a, b = ("a", 1), ("b", 2)
        path = self.saved(switch("1.000000", a, b) + switch("2.000000", b, a)
                          + "CPU:0 [LOST 17 EVENTS]\n" + switch("5.000000", a, b)
                          + switch("5.500000", b, a))
        found = tables("sched", path)
        self.assertEqual(pick(found["cpus"], "busy_ns", "unknown_ns"), [(15 * 10**8, 3 * 10**9)])
        self.assertEqual(pick(notes(found["health"], "lost_events"), "cpu", "count"), [(0, 17)])
        run("sched", path, "--strict", status=4)

    def test_a_cpu_that_wrapped_is_unknown_before_its_first_event(self):
        a, b, c = ("a", 1), ("b", 2), ("c", 3)
        for header in "", "# entries-in-buffer/entries-written: 3/10   #P:2\n":
            path = self.saved(header + switch("1.000000", a, b)
                              + "##### CPU 1 buffer started ####\n"
                              + switch("3.000000", c, a, cpu=1) + switch("4.000000", b, c))
            found = tables("sched", path)
            self.assertEqual(keyed(found["cpus"], "cpu", "unknown_ns")[1], 2 * 10**9)
            self.assertEqual(column(notes(found["health"], "lost_events"), "count"),
                             [7 if header else None])

    def test_states_of_old_kernels_and_raw_numbers(self):
        states = {"R+": "R+", "D|K": "D", "D|N": "I", "x": "X", "W": "I", "0": "R", "1": "S",
                  "130": "D", "1026": "I", "64": "X", "128": "I", "256": "R+", "4096": "R+"}
        lines = [switch(f"1.{tid:06}", ("t", tid), ("t", tid + 1), state)
                 for tid, state in enumerate(["S", *states], 1)]
        spans = table("spans", "sched", self.saved("".join(lines)))
        ends = keyed(spans, "tid", "end_state")
        self.assertEqual([ends[tid] for tid in range(2, len(states) + 2)], list(states.values()))

    def test_a_soft_interrupt_that_moves_to_a_silent_cpu_has_no_start_there(self):
        path = self.saved("a-1 [000] ..s.. 1.0: softirq_entry: vec=3\n"
                          "a-1 [000] ..s.. 1.1: softirq_exit: vec=3\n"
                          "a-1 [000] ..s.. 1.2: softirq_entry: vec=3\n"
                          "b-2 [000] d.h.. 1.3: irq_handler_entry: irq=1 name=x\n"
                          "a-1 [001] ..s.. 1.4: softirq_exit: vec=3\n"
                          + switch("1.500000", ("a", 1), ("c", 3), cpu=1))
        found = tables("sched", path, "--table", "lanes,segments")
        soft = {lane["id"]: lane["cpu"] for lane in found["lanes"] if lane["kind"] == "softirq"}
        self.assertEqual([(soft[row["lane"]], row["dur_ns"]) for row in found["segments"]
                          if row["lane"] in soft], [(0, 10**8)])

    def test_a_clock_that_only_counts(self):
        path = self.saved(switch("100", ("a", 1), ("b", 2)) + switch("105", ("b", 2), ("a", 1)))
        self.assertEqual(column(table("sources", "info", path), "clock"), ["counter"])
        self.assertFails(3, ["nanoseconds"], "why", path)


class Variants(TextCase):
    def test_the_process_on_either_side_of_the_cpu(self):
        for columns in "(   40) [003]", "[003] (   40)":
            path = self.saved(f"a-41 {columns} d..2 1.0: sched_switch: a:41 [1] S ==> b:7 [1]\n")
            self.assertIn((41, 40), pick(table("tasks", "sched", path), "tid", "pid"))
            self.assertEqual(column(table("events", "events", path), "cpu"), [3])

    def test_markers_under_other_names(self):
        for writer in "tracing_mark_write.llvm.42", "print", "0", "print: tracing_mark_write":
            with self.subTest(writer):
                path = self.saved(f"a-1 [000] 1.0: {writer}: B|1|draw: all\n"
                                  f"a-1 [000] 1.5: {writer}: E\n")
                self.assertEqual(pick(table("latency", "latency", path, "--kind", "marker"), "key",
                                      "max_ns"), [("draw: all", 500_000_000)])

    def test_lines_that_look_like_the_function_tracers(self):
        path = self.saved("a-1 [000] 1.0: probe+0x1/0x20 [mod]: n=1\n"
                          'a-1 [000] 2.0: sys_write(fd: 1, buf: 0x10 "x <-y", count: 5)\n'
                          "a-1 [000] 3.0: sys_write(fd=1) <-do_syscall_64\n")
        self.assertEqual(column(table("events", "events", path), "name"),
                         ["probe", "sys_enter_write", "function"])

    def test_perfetto_makes_up_the_flags_and_the_header(self):
        lines = ((7, "sched_switch: a:7 [120] D ==> b:8 [120]"),
                 (8, "irq_handler_entry: irq=5 name=disk"),
                 (8, "sched_waking: comm=a pid=7 prio=120 target_cpu=000"),
                 (8, "irq_handler_exit: irq=5 ret=handled"),
                 (8, "sched_switch: b:8 [120] S ==> a:7 [120]"), (9, "tick: n=1"))
        path = self.saved("TRACE:\n# entries-in-buffer/entries-written: 30624/30624   #P:4\n"
                          + "".join(f"       <unknown>-{tid}     (-----) [000] .... 1.{i}: {text}\n"
                                    for i, (tid, text) in enumerate(lines)))
        self.assertEqual(column(table("sources", "info", path), "cpus"), [1])
        self.assertEqual(table("events", "events", path)[-1]["comm"], None)
        delays = table("delays", "why", path, "--kind", "sleep", "--task", 7)
        self.assertEqual(column(delays, "finding"), ["io_wait"])


class Names(TextCase):
    def test_may_hold_anything(self):
        for name in "io: worker", "a [1] b", "pool-1-2", "a-1 (2) b", "x prev_pid=3", "two\nlines":
            with self.subTest(name):
                path = self.saved(switch("1.000000", ("sh", 7), (name, 42), cpu=3)
                                  + f"{name:>16}-42      [003] ..... 1.250000: tick: n=1\n"
                                  + switch("1.500000", (name, 42), ("sh", 7), cpu=3))
                self.assertAllUnderstood(path)
                events = table("events", "events", path)
                self.assertIn((42, name, 3, 1_250_000_000),
                              pick(events, "tid", "comm", "cpu", "time_ns"))
                self.assertIn((42, name, 5 * 10**8),
                              pick(table("tasks", "sched", path), "tid", "comm", "run_ns"))

    def test_the_plugin_form_equals_the_kernels(self):
        worker, shell = ("kworker/0:1", 42), ("sh", 7)
        pairs = self.saved(switch("1.000000", worker, shell) + switch("2.000000", shell, worker))
        plugin = self.saved(
            "kworker/0:1-42 [000] 1.000000: sched_switch: kworker/0:1:42 [120] S ==> sh:7 [120]\n"
            "sh-7 [000] 2.000000: sched_switch: sh:7 [120] S ==> kworker/0:1:42 [120]\n")
        self.assertEqual(tables("sched", plugin), tables("sched", pairs))
        self.assertEqual(table("events", "events", plugin)[0]["fields"]["prev_pid"], 42)

    def test_the_placeholder_is_no_name(self):
        path = self.saved(switch("1.000000", ("sh", 7), ("db", 42))
                          + "           <...>-42      [000] ..... 1.500000: tick: n=1\n"
                          + switch("2.000000", ("db", 42), ("sh", 7), task="<...>")
                          + "           <...>-43      [001] ..... 2.500000: tick: n=1\n")
        self.assertEqual(pick(table("events", "events", path), "tid", "comm"),
                         [(7, "sh"), (42, "db"), (42, "db"), (43, None)])


class Fields(TextCase):
    def test_are_numbers_only_if_they_always_are(self):
        path = self.saved("a-1 [000] 1.0: thing: size=0x10 mode=3 who=a b time=5 [ns]\n"
                          "a-1 [000] 2.0: thing: size=-2 mode=auto time=6 [ns]\n")
        self.assertEqual(column(table("events", "events", path), "fields"),
                         [dict(size=16, mode="3", who="a b", time=5),
                          dict(size=-2, mode="auto", who=None, time=6)])

    def test_pair_events_of_ones_own(self):
        path = self.saved("a-1 [000] 1.0: ask: id=4\na-1 [000] 1.5: ask: id=5\n"
                          "a-1 [000] 1.75: answer: id=4\n")
        [row] = table("totals", "latency", path, "--pair", "ask,answer", "--by", "id")
        self.assertEqual((row["count"], row["max_ns"]), (1, 750_000_000))


class AsPeopleSaveIt(TextCase):
    FORMS = {
        "crlf": lambda text: text.replace("\n", "\r\n").encode(),
        "cr": lambda text: text.replace("\n", "\r").encode(),
        "bom": lambda text: text.encode("utf-8-sig"),
        "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
        "no last newline": lambda text: text.rstrip().encode(),
        "blank lines": lambda text: text.replace("\n", "\n\n").encode(),
        **{name: lambda text, prefix=prefix: re.sub("(?m)^(?=.)", prefix, text).encode()
           for name, prefix in {"mail": "> ", "mail twice": ">> ", "indented": "    ",
                                "dmesg": "[   12.345678] ", "caller": "<4>[12.3][  T42] ",
                                "kmsg": "4,120,5140900,-;", "dmesg in a mail": "> [1.5] ",
                                "mail with a margin": " > ", "delta": "[ 12.3 <  0.1>] ",
                                "level": "kern  :warn  : [ 1.5] ", "rt": "[ 1.5] 003: ",
                                "iso": "2020-01-31T12:00:00,123456+01:00 ",
                                "journal": "[ 1.5] box kernel: ",
                                "colour": "\033[32m[ 1.5] \033[0m",
                                "syslog": "Jan  1 12:00:00 box kernel: "}.items()},
    }

    def test_each_form_gives_the_clean_result(self):
        for clean, command in (RAW_TEXT, "sched"), (printed("7.3") / "graph-proc.txt", "callgraph"):
            text = clean.read_text()
            path = self.saved(text)
            wanted = tables(command, path)
            for name, change in self.FORMS.items():
                with self.subTest(form=name, command=command):
                    path.write_bytes(change(text))
                    self.assertEqual(tables(command, path), wanted)

    def test_utf16_without_a_mark_is_refused(self):
        for encoding in "utf-16-le", "utf-16-be":
            with self.subTest(encoding):
                path = self.file_with(RAW_TEXT.read_text().encode(encoding))
                self.assertFails(3, ["UTF-16", "byte order mark"], "sched", path)

    def test_a_character_that_spans_two_reads_of_utf16(self):
        line = "a-1 [000] 1.000000: note: " + "\U0001f600" * 1000 + "\n"
        for padding in "", "\n":
            text = padding + line * 40
            self.assertEqual(*(table("events", "events", self.file_with(text.encode(encoding)))
                               for encoding in ("utf-8", "utf-16")))

    def test_broken_utf16_ends_the_text(self):
        text = RAW_TEXT.read_text()
        path = self.file_with((text + "\ud800" + text).encode("utf-16", "surrogatepass"))
        [note] = notes(table("health", "sched", path, status=4), "truncated")
        self.assertIn("could not be read to its end", note["detail"])

    def test_lines_that_are_not_understood_are_counted(self):
        lines = RAW_TEXT.read_text().splitlines(True)
        lines.insert(20, "root@box:~# cat trace\n")
        path = self.saved("".join(lines) + "-- \nthanks\n")
        self.assertEqual(table("tasks", "sched", path), table("tasks", "sched", RAW_TEXT))
        [note] = notes(table("health", "sched", path), "unknown_events")[:1]
        self.assertEqual(note["count"], 3)
        self.assertIn('the first is line 21, "root@box:~# cat trace"', note["detail"])

    def test_words_before_it_do_not_pass_for_another_kind_of_trace(self):
        wanted = table("tasks", "sched", RAW_TEXT)
        for words in ("Date: Tue, 3 Mar 2026 09:15:00 +0100", "since build 7 5.10: slow",
                      "  { pid: 12 } hitcount: 3 len: 4096", "see part-2 9000 12: it hangs",
                      "RAX: 0000000000000001 RBX: 00007f0000001000 RCX: 0000000000000002"):
            with self.subTest(words):
                path = self.saved(words + "\n" + RAW_TEXT.read_text())
                self.assertEqual(table("tasks", "sched", path), wanted)
                self.assertFails(3, ["none of its lines"], "info", self.saved(words + "\n"))

    def test_a_line_that_is_cut_changes_nothing(self):
        start = switch("1.000000", ("a", 1), ("b", 2)) + switch("2.000000", ("b", 2), ("a", 1))
        last = switch("3.000000", ("a", 1), ("b", 2))
        wanted = table("tasks", "sched", self.saved(start))
        for length in range(1, len(last) - 1):
            with self.subTest(last[:length]):
                self.assertEqual(table("tasks", "sched", self.saved(start + last[:length])), wanted)

    def test_systrace_pages(self):
        text = RAW_TEXT.read_text()
        viewer = ("<!DOCTYPE html>\n<script>\n// a-1 [000] 1.0: old: x=1\n" + "x;" * 10**6
                  + "\n</script>\n")
        pages = (viewer + '<script class="trace-data" type="application/text">\nPROCESS DUMP\n'
                 "</script>\n" + '<script class="trace-data" type="application/text">\n' + text
                 + "  </script>\n</html>\n",
                 viewer + '<script>\n  var linuxPerfData = "\\\n' + text.replace("\n", "\\n\\\n")
                 + '\\n";\n</script>\n')
        path = self.saved(text)
        wanted = tables("sched", path)
        for page in pages:
            path.write_text(page)
            self.assertEqual(tables("sched", path), wanted)


class PerfScript(TextCase, test_perf.PerfCase):
    def script(self, name, *options):
        return self.data / f"{name}.data", self.saved(self.perf("script", f"{name}.data", *options))

    def test_samples_give_the_profile_of_the_file_itself(self):
        def own(*args):
            return {row["function"]: (row["total"], row["self"], row["unit"])
                    for row in table("functions", "callgraph", *args)
                    if row["function"].startswith("stage_")}

        for options in (), ("-F", "+pid,-symoff", "--ns"), ("-F", "comm,tid,period,event,ip,sym"):
            with self.subTest(options):
                data, text = self.script("burn", *options)
                self.assertAllUnderstood(text)
                self.assertSameItems(own(text).items(), own(data, *self.symfs).items())
                self.assertEqual(*(column(table("sources", "info", each), "samples")
                                   for each in (text, data)))

    def test_tracepoints_give_its_schedule(self):
        data, text = self.script("sched", "--ns")
        self.assertAllUnderstood(text)
        self.assertEqual(table("totals", "latency", text), table("totals", "latency", data))
        self.assertEqual(table("cpus", "sched", text), table("cpus", "sched", data))

    def test_a_name_with_a_new_line_in_the_plugins_form(self):
        path = self.saved("".join(
            f"{old:>16} {tid} [000] 5.00000{tid}: sched:sched_switch: "
            f"{old}:{tid} [120] S ==> {new}:{tid + 1} [120]\n"
            for tid, old, new in ((1, "a", "two\nlines"), (2, "two\nlines", "b"), (3, "b", "c"))))
        self.assertAllUnderstood(path)
        self.assertEqual(column(table("cpus", "sched", path), "switches"), [3])

    def test_names_frames_and_events(self):
        path = self.saved(
            "Web Content 2 10/11 [001] 5.000001: 100 cycles:u: \n"
            "\tffffffff81000010 clear_page+0x10 ([kernel.kallsyms])\n"
            "\t            1f20 vec<int>::add(int const&)+0x2 (/a (b)/c.so (deleted))\n"
            "\t             bad [unknown] ([unknown])\n\n"
            "     swapper     0 [000] 5.000002: 7 instructions: ffffffff81000020 idle (vmlinux)\n")
        self.assertEqual(folded(path, "--event", "cycles"),
                         {"Web Content 2;0xbad;vec<int>::add(int const&);[kernel];clear_page": 100})
        self.assertEqual(list(folded(path, "--event", "instructions").values()), [7])

    def test_a_name_that_ends_like_ftraces(self):
        for tid in 12, 54321:
            path = self.saved(f"pool-1-thread-3 {tid} 5.000001: cpu-clock: \n\t  4004 spin (/a)\n")
            self.assertEqual(folded(path), {"pool-1-thread-3;spin": 1})

    def test_a_colon_does_not_make_a_tracepoint(self):
        for event in "cpu_core/cycles:Pu/", "mem:0x4010:w", "cycles:ppp":
            with self.subTest(event):
                path = self.saved(f"a 7 5.000001: 300 {event}: \n\t  4004 spin (/a)\n")
                self.assertEqual(folded(path), {"a;spin": 300})
                self.assertEqual(pick(table("event_counts", "info", path), "system", "name"),
                                 [("perf", event)])

    def test_tracepoints_with_odd_systems_or_none(self):
        path = self.saved("a 7 [000] 5.000001: 9p:9p_client_req: tag 1\n"
                          "a 7 [000] 5.000002: sched_waking: comm=b pid=8 prio=1 target_cpu=0\n")
        self.assertEqual(pick(table("events", "events", path), "system", "name"),
                         [("9p", "9p_client_req"), ("sched", "sched_waking")])

    def test_words_after_a_stack_are_no_frames(self):
        path = self.saved("a 7 5.000001: cycles: \n\t  4004 spin (/a)\n  spin.c:12\n|12 i++;\n"
                          "\t  4008 main (/a)\n\nThe patch:\n 2 files changed\n")
        self.assertEqual(folded(path), {"a;main;spin": 1})
        self.assertEqual(column(notes(table("health", "info", path), "unknown_events"), "count"),
                         [2])

    def test_samples_with_no_time(self):
        for gap in "\n\t", " ":
            path = self.saved(f"a 7 cycles: {gap}{'4004':>16} spin (/a)\n" * 2)
            self.assertEqual(folded(path), {"a;spin": 2})


class EveryCommand(TextCase):
    def test_import_keeps_it(self):
        for path, command in (RAW_TEXT, "why"), (printed("7.3") / "graph-all.txt", "callgraph"):
            stored = self.scratch() / "stored.syscap"
            run("import", path, "-o", stored)
            self.assertEqual(tables(command, stored), tables(command, path))
        run("import", RAW_TEXT, "--time", "+0.1s,+0.2s", "-o", stored)
        self.assertAlmostEqual(table("sources", "info", stored)[0]["dur_ns"], 10**8, delta=10**7)

    def test_batch_finds_traces_among_other_texts(self):
        archive = self.scratch()
        shutil.copy(RAW_TEXT, archive / "a.log")
        shutil.copy(ROOT / "README.md", archive)
        shutil.copy(ROOT / "src/import/text/text.c", archive)
        line, prose = switch("1.000000", ("a", 1), ("b", 2)), "Some words.\n" * 50
        (archive / "b.log").write_text(prose + line * 8 + prose)
        (archive / "c.log").write_text("$ cat trace\n" + line)
        (archive / "notes.txt").write_text(prose + line + prose)
        self.assertEqual(pick(table("traces", "batch", archive), "path", "status"),
                         [(str(archive / f"{name}.log"), "ok") for name in "abc"])

    def test_batch_does_not_ask_for_unpacking(self):
        archive = self.scratch()
        (archive / "notes.gz").write_bytes(gzip.compress(b"Some words.\n"))
        self.assertFails(3, ["no trace in it, of a kind that can be read\n"], "batch", archive)
        (archive / "trace.gz").write_bytes(gzip.compress(RAW_TEXT.read_bytes()))
        self.assertEqual(column(table("traces", "batch", archive), "status"), ["ok"])

    def test_a_long_one_goes_through_a_temporary_file(self):
        tasks = ("a", 1), ("b", 2)
        path = self.saved("".join(switch(f"1.{i:06}", tasks[i % 2], tasks[1 - i % 2], "R")
                                  for i in range(30_001)))
        for jobs in 1, 3:
            self.assertEqual(column(table("tasks", "sched", path, "-j", jobs), "run_ns"),
                             [15_000_000] * 2)
        self.assertFails(3, ["cannot keep a copy", "TMPDIR"], "sched", path,
                         env={"TMPDIR": "/nonexistent"})


class Refusals(TextCase):
    def test_name_their_cause(self):
        line = switch("1.000000", ("a", 1), ("b", 2))
        for text, words in (("Dear all,\nit is slow.\n", ["none of its lines"]),
                            ("int main(void) {\n  f();\n}\n", ["none of its lines"]),
                            ("x = a\n    | f(b);\n", ["none of its lines"]),
                            ("<html><body>\n", ["web page"]),
                            (line + "x" * (2 << 20) + "\n", ["line 2", "limit of 1048576 bytes"]),
                            (line.replace("[000]", "[8192]"), ["line 1", "limit of 8192 CPUs"]),
                            ("".join(f"a-1 [000] 1.0: e{i}: x\n" for i in range(9000)),
                             ["line 8193", "kinds of event"])):
            with self.subTest(words):
                self.assertFails(3, words, "info", self.saved(text))

    def test_an_empty_buffer_is_a_trace(self):
        self.assertEqual(table("event_counts", "info", self.saved("# tracer: nop\n#\n")), [])
