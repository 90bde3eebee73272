# SPDX-License-Identifier: GPL-2.0-or-later
"""What pages and pictures must tell (loss, options, cut intervals) and must not (addresses)."""
import gzip
import html
import json
import re
from xml.etree import ElementTree

from archives import batch
from harness import ROOT, TestCase, column, pick, run, table
from oracle import trace_cmd
from samples import CALLS, CONTEND, HOG, S390X, WRAPPED, oracle, tid_of, uncompressed
from output.test_page import page_of, segments

NAPS = ROOT / "tests/data/naps.dat"
MS = 10**6


def marker(ms, text, cpu=0):
    return f"ui-7 [{cpu:03}] {1 + ms / 1000:.6f}: tracing_mark_write: {text}\n"


def suspend(ms, edge):
    return marker(ms, f"machine_suspend[3] {edge}").replace("tracing_mark_write", "suspend_resume")


def switch(ms, before, after):
    return (f"t-{before} [000] {1 + ms / 1000:.6f}: sched_switch: prev_comm=t prev_pid={before} "
            f"prev_prio=120 prev_state=S ==> next_comm=t next_pid={after} next_prio=120\n")


def function_text(*functions, lost=0):
    """The function tracer's text: each function is called once more than the one before."""
    lines = [f"ui-7 [000] 1.00{rank}{i}00: {name} <-main\n"
             for rank, name in enumerate(functions) for i in range(rank + 1)]
    lines.insert(1, f"CPU:0 [LOST {lost} EVENTS]\n" if lost else "")
    return "".join(lines)


def words_of(picture):
    root = ElementTree.fromstring(picture)
    return "".join(root.find("*[@id='header']").itertext())


def title_of(*args):
    return html.unescape(re.search("<title>(.*)</title>", run(*args, "-f", "html").stdout)[1])


class TextCase(TestCase):
    def trace(self, *lines):
        return self.file_with("".join(lines).encode(), "trace.txt")


class Addresses(TextCase):
    def test_functions_stay_apart_in_every_page_and_picture(self):
        for addresses in (("ffffffff9a212340", "ffffffff9a612340"), ("c1a12340", "c1b12340"),
                          ("1a12340", "3ff80012340")):
            path = self.trace(function_text(*(f"0x{address}" for address in addresses)))
            with self.subTest(addresses):
                self.assertIn(addresses[0], run("callgraph", path).stdout)
                page = page_of("callgraph", path)
                self.assertEqual(sorted(row["total"] for row in page["tree"]
                                        if row["function"].startswith("address#")), [1, 2])
                for text in (json.dumps(page), json.dumps(page_of("diff", path, path)),
                             json.dumps(page_of("batch", path, "--run", "callgraph")),
                             run("callgraph", path, "-f", "dot").stdout,
                             run("callgraph", path, "-f", "svg").stdout,
                             run("diff", path, path, "-f", "svg").stdout):
                    self.assertIn("address#2", text)
                    self.assertNotIn("12340", text)

    def test_locks_in_keys_sentences_and_the_title(self):
        # A 32-bit trace-cmd prints only the lower half of an address, which tells these apart too.
        locks = set(re.findall(r"contention_begin: +0x(\w+)", trace_cmd("report", CONTEND)))
        whole = min(column(table("latency", "latency", CONTEND, "--kind", "lock"), "key"))
        self.assertRegex(whole, r" 0xffff\w{12}$")
        keys = set(column(page_of("latency", CONTEND, "--kind", "lock")["latency"], "key"))
        self.assertEqual(len({key.split()[1] for key in keys}), len(locks))
        for args in (("report",), ("events",), ("why", "--kind", "lock"),
                     ("latency", "--kind", "lock", "--key", f"* {whole.split()[1]}")):
            text = json.dumps(page_of(*args, CONTEND)) + title_of(*args, CONTEND)
            self.assertIn("address#1", text)
            self.assertNotRegex(text, "ffff[89a-e][0-9a-f]{11}|ffffffff[89a-e][0-9a-f]{7}")

    def test_a_mark_that_is_shortened_keeps_no_part_of_one(self):
        path = self.trace(marker(0, "x" * 79 + " 0xffffffff9a212340"), marker(1, "end"))
        self.assertNotIn("ffff9a", json.dumps(page_of("report", path)))

    def test_pointers_that_sql_gives_as_numbers(self):
        rows = page_of("query", "select distinct function, -5 as small from hrtimer_expire_entry",
                       HOG)["result"]
        self.assertSameItems(rows, [{"function": f"address#{i + 1}", "small": -5}
                                    for i in range(len(rows))])

    def test_low_pointers_in_sql_under_any_name_and_spelling(self):
        sql = ("select function as a, hrtimer as b, printf('%x', function) as c, "
               "json_array(hrtimer) as d, now from hrtimer_expire_entry")
        rows = page_of("query", sql, S390X)["result"]
        for row in rows:
            self.assertRegex(" ".join(row[name] for name in "abcd"),
                             r"^(address#\d+) (address#\d+) \1 \[\2\]$")
        self.assertSameItems(column(rows, "now"), map(int, re.findall(
            r"hrtimer_expire_entry:.* now=(\d+)", trace_cmd("report", S390X))))


class Loss(TextCase):
    def captions(self, path, status=0):
        """The text that each format's viewer shows."""
        profile = self.scratch() / "profile.pprof"
        run("callgraph", path, "-o", profile, status=status)
        svg, dot, speedscope = (run("callgraph", path, "-f", name, status=status).stdout
                                for name in ("svg", "dot", "speedscope"))
        return [words_of(svg), re.search('^  label="(.*)"', dot, re.M)[1],
                json.loads(speedscope)["profiles"][0]["name"],
                gzip.decompress(profile.read_bytes()).decode(errors="replace"),
                words_of(run("diff", CALLS if status else self.trace(function_text("f")), path,
                             "-f", "svg", status=status).stdout)]

    def test_lost_events_are_counted(self):
        for caption in self.captions(self.trace(function_text("f", "g", lost=12345))):
            self.assertIn("lost 12,345 events", caption)

    def test_a_cut_file_is_told(self):
        path = self.file_with(uncompressed(CALLS, 6).read_bytes()[:-6000])
        for caption in self.captions(path, status=4):
            self.assertIn("Part of the recording is missing", caption)

    def test_a_whole_trace_has_no_such_words(self):
        for caption in self.captions(self.trace(function_text("f", "g"))):
            self.assertNotIn("missing", caption)


class Counters(TextCase):
    LOST = "CPU:0 [LOST 3 EVENTS]\n"

    def levels(self, lines, *args):
        return pick(page_of("report", self.trace(*lines), *args)["levels"], "last", "known_ns")

    def test_a_value_holds_until_a_gap(self):
        lines = [marker(0, "C|7|queue|1"), marker(10, "C|7|queue|2"), marker(15, "tick"),
                 self.LOST, marker(50, "tick"), marker(60, "C|7|queue|3"), marker(70, "tick")]
        [first, second, third] = self.levels(lines)
        self.assertEqual((first, third), ((1, None), (3, None)))
        self.assertAlmostEqual(second[1], 5 * MS, delta=1)
        self.assertEqual(self.levels(lines, "--time", "1.055,"), [(3, None)])

    def test_a_gap_on_another_cpu_hides_it_too(self):
        lines = [marker(0, "tick"), marker(10, "C|7|queue|1", 1), self.LOST, marker(50, "tick"),
                 marker(60, "C|7|queue|2", 1), marker(70, "tick")]
        self.assertEqual(self.levels(lines, "--cpu", "1"), [(1, 0), (2, None)])

    def test_a_suspend_loses_nothing(self):
        page = page_of("report", self.trace(marker(0, "C|7|queue|1"), suspend(10, "begin"),
                                            suspend(90, "end"), marker(100, "tick")))
        self.assertEqual(pick(page["levels"], "last", "known_ns"), [(1, None)])
        self.assertNotIn("lost", column(page["lanes"], "kind"))


class Suspends(TextCase):
    def lanes(self, *lines, options=()):
        """(kind, from, to) of what the CPU's lane has in place of spans."""
        page = page_of("sched", self.trace(switch(0, 8, 7), *lines, switch(100, 7, 8)), *options)
        return [(kind, row["start_ns"] // MS - 1000, (row["start_ns"] + row["dur_ns"]) // MS - 1000,
                 row["cut_start"], row["cut_end"])
                for kind in ("suspended", "unknown") for _, row in segments(page, kind)]

    def test_each_has_its_place_in_the_lane(self):
        steps = (suspend(10, "begin"), suspend(30, "end"), switch(35, 7, 8), switch(45, 8, 7),
                 suspend(50, "begin"), suspend(90, "end"))
        self.assertEqual(self.lanes(*steps),
                         [("suspended", 10, 30, None, None), ("suspended", 50, 90, None, None)])
        self.assertEqual(self.lanes(*steps, options=("--time", "1.06,1.070000001")),
                         [("suspended", 60, 70, "window", "window")])

    def test_a_gap_may_hide_the_resume(self):
        self.assertEqual(self.lanes(suspend(10, "begin"), Counters.LOST),
                         [("unknown", 10, 100, None, None)])


class Wakers(TextCase):
    def test_a_waking_that_races_with_the_switch_out_is_the_waker(self):
        waking = "w-9 [001] 1.009999: sched_waking: comm=t pid=7 prio=120 target_cpu=000\n"
        page = page_of("sched", self.trace(switch(0, 8, 7), waking, switch(10, 7, 8),
                                           switch(20, 8, 7), switch(30, 7, 8)))
        self.assertEqual([(row["dur_ns"], row["tid"], row["cpu"])
                          for lane, row in segments(page, "runnable") if lane["tid"] == 7],
                         [(10 * MS, 9, 1)])


class Cuts(TextCase):
    def test_a_window_cuts_the_long_wait(self):
        victim = tid_of("rt-victim")
        wait = max((wait for wait in oracle(HOG).waits() if wait.tid == victim),
                   key=lambda wait: wait.duration)
        for first, last, wanted in ((-1, 10, (None, "window")), (10, 20, ("window", "window")),
                                    (10, 40, ("window", None)), (-1, 40, (None, None))):
            page = page_of("sched", HOG, "--time",
                           f"{wait.start + first * MS}ns,{wait.start + last * MS}ns")
            self.assertEqual([(row["cut_start"], row["cut_end"])
                              for lane, row in segments(page, "runnable")
                              if lane["tid"] == victim and row["dur_ns"] > 5 * MS], [wanted])

    def test_only_what_meets_an_edge_or_a_gap_is_cut(self):
        for path in HOG, WRAPPED:
            whole = {(span.cpu, span.start, span.duration) for span in oracle(path).spans()}
            for lane, row in segments(page_of("sched", path), "busy"):
                self.assertEqual((lane["cpu"], row["start_ns"], row["dur_ns"]) not in whole,
                                 "unseen" in (row["cut_start"], row["cut_end"]))

    def test_an_open_marker_lasts_until_the_end_or_a_gap(self):
        for gap, length in ("", 30 * MS), (Counters.LOST, 10 * MS):
            path = self.trace(marker(0, "B|7|stuck"), marker(10, "C|7|n|1"), gap,
                              marker(30, "C|7|n|2"))
            self.assertEqual([(row["name"], row["dur_ns"], row["cut_end"])
                              for _, row in segments(page_of("report", path), "marks")],
                             [("stuck", length, "unseen")])


class Options(TestCase):
    def test_those_that_shape_the_figures_are_in_the_title(self):
        for command, path, options in (
                ("why", HOG, "--over 1ms --from wakeup --at 11.69"),
                ("events", HOG, "--event sched_switch --top 3 --offset 1s"),
                ("callgraph", CALLS, "--source calls --invert --min 1% --depth 3")):
            self.assertEqual(title_of(command, path, *options.split(), "--jobs", 1),
                             f"ringside {command} {path} {options}")

    def test_a_long_path_does_not_push_them_off_a_picture(self):
        path = self.file_with(CALLS.read_bytes(), "long" * 50)
        self.assertRegex(words_of(run("callgraph", path, "--depth", 3, "-f", "svg").stdout),
                         "--depth 3")

    def test_a_store_names_those_that_it_was_made_with(self):
        plain, shaped = self.scratch() / "plain.sqlite", self.scratch() / "shaped.sqlite"
        batch(plain, HOG)
        batch(shaped, HOG, "--over", "1ms")
        self.assertEqual(title_of("diff", plain, shaped),
                         f"ringside diff {plain} \u2192 {shaped} (stored with --over 1ms)")


class TreeParts(TestCase):
    PARTS = "runnable_ns", "sleep_ns", "blocked_ns", "irq_ns", "unknown_ns"

    def test_what_is_pruned_keeps_its_states(self):
        whole = table("tree", "callgraph", NAPS)
        for part in self.PARTS:
            self.assertEqual(
                sum(column(table("tree", "callgraph", NAPS, "--depth", 1), f"pruned_{part}")),
                sum(row[part] for row in whole if row["depth"] == 3))
        self.assertTrue(any(row["sleep_ns"] for row in whole if row["depth"] == 3))

    def test_dot_does_not_count_it_as_self(self):
        def weights(*options):
            [node] = [line for line in run("callgraph", CALLS, "--callees", "ext4_file_write_iter",
                                           "-f", "dot", *options).stdout.splitlines()
                      if '[label="ext4_file_write_iter' in line]
            return {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", node)}

        wanted = oracle(CALLS).functions()["ext4_file_write_iter"]
        found = weights("--min", "100%")
        self.assertEqual((found["self"], found["left_out"]),
                         (wanted.self, wanted.total - wanted.self))
        self.assertNotIn("left_out", weights())
