# SPDX-License-Identifier: GPL-2.0-or-later
"""The rarer forms of text, and what is said of a text that is not read."""
import json
import quopri
import re
import textwrap

from harness import COMMANDS, ROOT, column, keyed, pick, run, start, table, tables
from importers.test_text import TextCase, folded, notes, switch
from samples import RAW_TEXT

HEADER = "# tracer: nop\n#\n"
UI, RENDER = ("ui", 900), ("render", 901)
MS = 10**6


def event(ms, text, task=UI, flags="d..2."):
    return f"{task[0]:>16}-{task[1]:<7} [000] {flags} {1 + ms / 1000:.6f}: {text}\n"


WAKE = (switch("1.000000", RENDER, UI)
        + event(1, "sched_waking: comm=render pid=901 prio=120 target_cpu=000")
        + switch("1.003000", UI, RENDER))


class FormCase(TextCase):
    def longest(self, text, kind):
        path = self.saved(text)
        found = tables("latency", path, "--kind", kind)
        self.assertAllUnderstood(path)
        self.assertEqual(notes(found["health"], "lost_events"), [])
        return {row["key"]: (row["count"], row["max_ns"]) for row in found["latency"]}


class Blk(FormCase):
    # The time, the action's two names, and what kernel/trace/blktrace.c prints after them.
    ACTIONS = [(0, "A", "remap", " WS 4096 + 8 <- (8,17) 2048"),
               (0, "Q", "queue", " WS 4096 + 8 [ui]"), (0, "P", "plug", "  N [ui]"),
               (0, "X", "split", " WS 4096 / 4100 [ui]"), (0, "m", "message", "  N bfq1 insert"),
               (0, "UT", "unplug_timer", "  N [ui] 1"),
               (1, "D", "issue", " WS 4096 + 8 [ui]"), (2, "R", "requeue", " WS 4096 + 8 [0]"),
               (3, "D", "issue", " WS 4096 + 8 [a] b]"), (4, "D", "issue", " RA 64 + 16 [ui]"),
               (7, "C", "complete", " WS 4096 + 8 [0]"),
               (9, "C", "complete", " RA 64 + 16 [65531]"),
               (10, "D", "issue", " FN [ui]"),
               (12, "C", "complete", " FN 18446744073709551615 [0]"),
               (12, "C", "complete", " WS 4096 [0]"),
               (13, "D", "issue", "  N 0 (1b 00 ..) [ui]"),
               (14, "C", "complete", "  N (1b ..) [0]")]
    WANTED = {"8,16 write": (1, 6 * MS), "8,16 read": (1, 5 * MS), "8,16 flush": (1, 2 * MS),
              "8,16 other": (1, MS)}

    def text(self, lead="  8,16 ", is_verbose=False):
        return "".join(event(ms, f"{lead} {word if is_verbose else letters:>2} {rest}")
                       for ms, letters, word, rest in self.ACTIONS)

    def test_with_each_option(self):
        classic = "".join(f"  8,16   0     1.{ms:03}000000   900 {letters:>2} {rest}\n"
                          for ms, letters, _, rest in self.ACTIONS)
        for text in (self.text(), self.text(is_verbose=True), self.text("  8,16  1a2f,0"),
                     self.text("  8,16  /user.slice"), self.text("blktrace:   8,16 "), classic):
            self.assertEqual(self.longest(text, "block"), self.WANTED, text)

    def test_fields(self):
        rows = table("events", "events", self.saved(self.text()), "--filter", "error == -5")
        self.assertEqual([(row["fields"]["sector"], row["fields"]["nr_sector"]) for row in rows],
                         [(64, 16)])

    def test_a_request_that_its_tracepoints_show_too_counts_once(self):
        text = (event(1, "  8,16   D   W 8 + 8 [ui]")
                + event(1, "block_rq_issue: 8,16 W 4096 () 8 + 8 [ui]")
                + event(3, "  8,16   C   W 8 + 8 [0]")
                + event(3, "block_rq_complete: 8,16 W () 8 + 8 [0]"))
        self.assertEqual(self.longest(text, "block"), {"8,16 write": (1, 2 * MS)})

    def test_a_cut_line_is_a_gap(self):
        whole = "  8,16   C  WS 4096 + 8 [0]"
        for length in range(7, len(whole)):
            path = self.saved(self.text() + event(20, whole[:length]))
            self.assertTrue(notes(table("health", "info", path), "lost_events"), whole[:length])

    def test_a_recording_agrees_with_the_tracepoints_beside_it(self):
        wanted, got = (keyed(table("latency", "latency", ROOT / f"tests/data/{name}.txt.xz",
                                   "--kind", "block"), "key", "count")
                       for name in ("blk-events", "blk"))
        self.assertEqual(got, wanted)
        self.assertEqual(sum(got.values()), 35)


class Xenomai(FormCase):
    def test_flags(self):
        for flags in "*..2", "#.~1.", "d.~2", "*N.1.":
            text = re.sub(r"d\.\.2\.", flags, WAKE)
            for form in text, re.sub(r"\[000\] (\S+) 1\.0*(\d+):", r"0\1 \2us :", text):
                self.assertEqual(column(table("totals", "latency", self.saved(form)), "max_ns"),
                                 [2 * MS], form)

    def test_function_graph(self):
        text = (" 0)  *.~1. |               |  f() {\n 0)  #.~1. | # 1500.000 us |    g();\n"
                " 0)  *.~1. | * 12000.00 us |  }\n")
        self.assertEqual(self.longest(text, "function"), {"f": (1, 12 * MS), "g": (1, 1500_000)})

    def test_its_own_switches_are_not_passed_over_in_silence(self):
        path = self.saved(WAKE + event(4, "cobalt_switch_context: prev_name=ROOT/0 next_pid=7"))
        [note] = notes(table("health", "sched", path), "unsupported")
        self.assertIn("Xenomai", note["detail"])


class Simpleperf(FormCase):
    FRAMES = (0xffffff8008001000, "schedule", "[kernel.kallsyms]"), (0xb300, "f(int)", "/a/b.so")

    def test_each_version_of_report_sample(self):
        for head, frame, tail in (
                ("A b\t31 [002] 8.{}:\t\t5 cpu-cycles:\n", "{:16x}\t{} ({})\n", "\n"),
                ("A b\t31 [002] 8.{:06}:\t\t5 cpu-cycles:\n", "{:16x}\t{} ({})\n", "\n"),
                ("A b\t30/31 [002] 8.{:06}: 5 sched:sched_switch:\n", "\t{:16x} {} ({})\n",
                 "\ttracing data:\n" + "\t\tfd : 3\n" * 5 + "\n")):
            path = self.saved("".join(head.format(us) + "".join(
                frame.format(*one) for one in self.FRAMES) + tail for us in (7, 40, 100_000)))
            self.assertEqual(folded(path), {"A b;f(int);[kernel];schedule": 15})
            self.assertAllUnderstood(path)
            self.assertEqual(pick(table("buffers", "info", path), "events", "start_ns", "end_ns"),
                             [(3, 8_000_007_000, 8_100_000_000)])


class Markers(FormCase):
    def test_of_drivers_and_trace_printk(self):
        for lead in ("vpu_mark: ", "decode.isra.0: ", "decode+0x4/0x80 [vpu]: ",
                     "bprint:      decode: ", "bputs: decode: "):
            for end in "E", "E|900", "E|900|frame":
                text = "".join(event(ms, lead + words) for ms, words in (
                    (0, "B|900|frame"), (1, "S|900|job|7"), (4, end), (6, "F|900|job|7")))
                self.assertEqual(self.longest(text, "marker"),
                                 {"frame": (1, 4 * MS), "job": (1, 5 * MS)}, text)

    def test_in_perf_script(self):
        text = "ui 900 [000] 1.000000: vpu:mark: B|900|a\nui 900 [000] 1.002000: vpu:mark: E|900\n"
        self.assertEqual(self.longest(text, "marker"), {"a": (1, 2 * MS)})

    def test_other_events_keep_their_names(self):
        path = self.saved(event(0, "grade: E") + event(1, "mode: S|W") + event(2, "x: B|1"))
        self.assertCountEqual(column(table("event_counts", "info", path), "name"),
                              ["grade", "mode", "x"])

    def test_a_cut_one_is_a_gap(self):
        path = self.saved("".join(event(ms, "mark: " + words) for ms, words in enumerate(
            ("B|900|outer", "B|90", "E|900", "E|900"))))
        self.assertTrue(notes(table("health", "info", path), "lost_events"))


DUMP = """PROCESS DUMP
USER       PID  PPID     VSZ  RSS WCHAN  PC S NAME         COMM
u0_a1      900     1 2100000 4000 0       0 S org.example  app_process64
USER       PID   TID CMD
u0_a1      900   900 ui
root       300   300 flush-254:
u0_a1      900   901 render
u0_a1      900   902 pool 1
"""
OLD_ROWS = ["u0_a1  900  1    5000 40 ffffffff 00000000 S org.example\n",
            "u0_a1  901  900  5000 40 ffffffff 00000000 S render\n",
            "u0_a1  902  900  7000 12 ffffffff 00000000 R a-child\n"]
OLD_HEADING = "USER   PID  PPID VSIZE RSS WCHAN PC NAME\n"
POOL = switch("1.004000", RENDER, ("pool 1", 902)) + switch("1.005000", ("pool 1", 902), UI)


def page(*parts):
    return "<!DOCTYPE html>\n<html>\n" + "".join(
        f'  <script class="trace-data" type="application/text">\n{part}  </script>\n'
        for part in parts) + "</html>\n"


class Systrace(FormCase):
    def tasks(self, text):
        path = self.saved(text)
        self.assertAllUnderstood(path)
        return {row["tid"]: (row["pid"], row["comm"]) for row in table("tasks", "sched", path)
                if row["tid"]}

    def test_the_process_dump(self):
        trace = HEADER + WAKE + POOL
        others = "CGROUP DUMP\n# /proc/cgroups\ncpu 1 2 1\n", '{"traceEvents": [], "a": 1}'
        for text in (page(DUMP + DUMP[13:], trace, *others), page(trace, DUMP), DUMP + trace,
                     trace + DUMP,
                     json.dumps(dict(androidProcessDump=DUMP, systemTraceEvents=trace))):
            self.assertEqual(self.tasks(text),
                             {900: (900, "ui"), 901: (900, "render"), 902: (900, "pool 1")})

    def test_that_of_old_devices(self):
        dump = "PROCESS DUMP\n" + (OLD_HEADING + OLD_ROWS[0] + OLD_HEADING + "".join(OLD_ROWS)) * 2
        found = self.tasks(page(dump, HEADER + WAKE + POOL))
        self.assertEqual([found[tid][0] for tid in (900, 901, 902)], [900, 900, None])

    def test_the_kernels_column_counts_for_more(self):
        trace = HEADER + WAKE.replace("-901     [", "-901 (  77) [")
        for text in page(DUMP, trace), page(trace, DUMP):
            self.assertEqual(self.tasks(text)[901][0], 77)


class Json(FormCase):
    def test_gives_the_result_of_its_text(self):
        wanted = table("tasks", "sched", RAW_TEXT)
        trace = dict(traceEvents=[dict(ph="X", name="\0", id=2**70)] * 9000,
                     systemTraceEvents=RAW_TEXT.read_text())
        plain = json.dumps(trace)
        for content in (plain, json.dumps(trace, indent=1, sort_keys=True), plain.encode("utf-16"),
                        plain.encode("utf-8-sig"), plain.encode().replace(b'"X"', b'"\xe4"')):
            path = self.saved(content)
            self.assertEqual(table("tasks", "sched", path), wanted)
            self.assertEqual(column(notes(table("health", "info", path), "unsupported"), "count"),
                             [9000])

    def test_traceconvs_made_up_marker_and_pids(self):
        text = ("# tracer: nop\n# entries-in-buffer/entries-written: 30624/30624   #P:4\n" + WAKE
                + "\n<...>-12345 (-----) [000] ...1 0.000000: tracing_mark_write: "
                "trace_event_clock_sync: parent_ts=0\n")
        path = self.saved(json.dumps(dict(systemTraceEvents=text, androidProcessDump=DUMP)))
        self.assertEqual(len(table("events", "events", path)), 3)
        self.assertIsNone(keyed(table("tasks", "sched", path), "tid", "pid")[901])

    def test_refusals(self):
        whole = json.dumps(dict(systemTraceEvents=HEADER + WAKE))
        for text, words in ((whole[:-30], ["JSON", "cut short", "line 1"]),
                            ('{"a": ' + whole + "}", ["outermost"]),
                            (whole[:-1] + ', "a": [' + "0," * (4 << 20) + "0]}", ["limit", "jq"]),
                            ('{"traceEvents": [], "systemTraceEvents": "none"}', ["Chrome"]),
                            (json.dumps(dict(log=HEADER + WAKE)), ["looks like JSON"])):
            self.assertFails(3, words, "info", self.saved(text))
        path = self.saved(whole)
        with path.open("ab") as file:
            file.write(b" " * 4096)
            file.truncate(257 << 20)
        self.assertFails(3, ["limit of 256 MiB", "jq"], "info", path)


class Pasted(FormCase):
    def test_no_break_spaces_and_colours(self):
        text = RAW_TEXT.read_text()
        wanted = table("events", "events", RAW_TEXT)
        for changed in (text.replace("  ", "\u00a0 "), text.replace(" ", "\u00a0"),
                        text.replace(" ", "\u202f"),
                        re.sub("sched_|pid=9|00", "\033[01;31m\033[K\\g<0>\033[m\033[K", text),
                        re.sub("comm", "\033[0m\033[1m\033[31m\\g<0>\033[0m", text)):
            self.assertEqual(table("events", "events", self.saved(changed)), wanted)

    def said(self, command, text):
        with start(command, self.saved(text)) as process:
            return " ".join(b"".join(process.communicate()).decode().split())

    def test_quoted_printable_is_named(self):
        header = "Content-Transfer-Encoding: Quoted-Printable\n\n"
        for lead, text in (("", WAKE), (header, WAKE), ("", event(0, "a: b=1 c=2")),
                           (header, event(0, "a: b=1")), ("", RAW_TEXT.read_text()),
                           (header, event(0, "tracing_mark_write: B|900|" + "long" * 9))):
            encoded = quopri.encodestring(text.encode()).decode()
            for form in encoded, textwrap.indent(encoded, "> "):
                self.assertFails(3, ["quoted-printable", "Line "], "info", self.saved(lead + form))

    def test_so_is_one_with_no_escape_but_its_line_breaks(self):
        text = event(0, "handle_apic_irq <-generic_pipeline_irq_desc")
        self.assertFails(3, ["quoted-printable", "Line 1: "], "info",
                         self.saved(quopri.encodestring(text.encode())))

    def test_the_rest_of_a_wrapped_call_is_no_cpu(self):
        for number in 4096, 116000:
            path = self.saved(" 0)   1.000 us    |  f();\n"
                              f" 0)               |  /* sys_read(count:\n{number}) */\n"
                              " 0)   1.000 us    |  f();\n")
            self.assertEqual(column(table("sources", "info", path), "cpus"), [1])

    def test_what_only_resembles_it_is_read(self):
        for text in ("Content-Transfer-Encoding: quoted-printable\n\nSee a=3Db or c=3D=\n" + WAKE,
                     WAKE + event(4, "gpu: engine=3D") + event(5, "dma: addr=3D40 len=1000")):
            self.assertEqual(table("totals", "latency", self.saved(text))[0]["max_ns"], 2 * MS)

    def test_wrapping_is_named_and_no_new_recording_advised(self):
        for width in 72, 78, 100:
            text = "".join(textwrap.fill(line, width, break_on_hyphens=False) + "\n"
                           for line in WAKE.splitlines())
            for command in COMMANDS:
                with self.subTest(width=width, command=command):
                    said = self.said(command, text)
                    self.assertIn("wrapped, as by a mail program", said)
                    self.assertNotRegex(said, "(trace-cmd|perf) record")


class Looks(TextCase):
    def test_a_refusal_names_the_kind_and_shows_the_line(self):
        for line, kind in {
                'openat(AT_FDCWD, "a", O_RDONLY) = 3': "strace",
                "8,0    3        1     0.000000000   697  G   W 223490 + 8 [a]": "blkparse",
                "12.50%  a  libc.so  [.] memcpy": "perf report",
                "main;f;g 12": "folded stacks",
                ":|  # func    -12    0.100  f+0x4 (g+0x8)": "I-pipe",
                "(+0.000001000) box sched_switch: { cpu_id = 0 }": "LTTng",
                "time,cpu,task,event": "CSV",
                "It is slow today.": "prose"}.items():
            with self.subTest(kind), start("sched", self.saved(f"\n{line}\n")) as process:
                said = process.communicate()[1].decode()
                self.assertEqual(process.returncode, 3)
                self.assertRegex(said, f"looks like .*{kind}")
                self.assertRegex(said, f'[Ll]ine 2[:,] "{re.escape(line[:60])}')

    def test_a_shown_line_is_short_and_safe(self):
        line = b"see \033]0;title\a this \xff \xe2\x80\xae " + b"word " * 900 + b"\n"
        for text, status in (line, 3), (line + WAKE.encode(), 0):
            path = self.saved(text)
            done = run("info", path, status=status)
            said = done.stdout + done.stderr
            self.assertIn("\\x1b]0;title\\x07", said)
            self.assertNotRegex(said, "[\033\a\u202e]")
            self.assertLess(said.count("word"), 50)

    def test_greps_line_numbers(self):
        [note] = table("health", "info", self.saved(textwrap.indent(WAKE, "12:")))
        self.assertIn("grep's line number", note["detail"])

    def test_a_note_shows_the_first_line_of_its_own_kind(self):
        path = self.saved("$ cat trace\n" + WAKE + "[...]\n" + WAKE.replace(" 1.0", " 2.0"))
        found = dict(pick(table("health", "info", path), "kind", "detail"))
        self.assertIn("""line 1, "$ cat trace", which looks like a shell's""",
                      found["unknown_events"])
        self.assertIn('line 5, "[...]", which looks like a mark for lines', found["lost_events"])
