# SPDX-License-Identifier: GPL-2.0-or-later
"""What a page holds. tests/viewers opens it in a browser."""
import base64
import gzip
import json
import re
import sys
from itertools import accumulate

from archives import batch
from harness import ROOT, TestCase, column, finish, pick, run, start, sums, table, tables
from oracle import trace_cmd
from samples import CALLS, CONTEND, DISK, HOG, WRAPPED, oracle, tid_of, uncompressed

sys.path.append(str(ROOT / "scripts"))
from lengthen import lengthen  # noqa: E402


def stored_in(page):
    [packed] = re.findall(r'id="data">([A-Za-z0-9+/=]*)</script>', page)
    return json.loads(gzip.decompress(base64.b64decode(packed)))


def unpack(page):
    """{name: rows}, with times on the trace's clock."""
    stored = stored_in(page)

    def values(item):
        if item["type"] != "time":
            return item["values"]
        times = accumulate((step or 0 for step in item["values"]), initial=int(stored["origin"]))
        return [None if step is None else time
                for step, time in zip(item["values"], list(times)[1:])]

    return {part["name"]: [dict(zip(column(part["columns"], "name"), row))
                           for row in zip(*map(values, part["columns"]))]
            for part in stored["tables"]}


def page_of(*args):
    return unpack(run(*args, "-f", "html").stdout)


def segments(page, kind):
    """Each with its lane."""
    lanes = {lane["id"]: lane for lane in page["lanes"] if lane["kind"] == kind}
    return [(lanes[row["lane"]], row) for row in page["segments"] if row["lane"] in lanes]


def busy_spans(page):
    return {(lane["cpu"], row["start_ns"], row["dur_ns"], row["tid"])
            for lane, row in segments(page, "busy") if row["count"] == 1}


def filled(row):
    return row["dur_ns"] if row["count"] == 1 else row["filled_ns"]


class Page(TestCase):
    def test_holds_the_same_tables_as_json(self):
        for command, path in ("latency", HOG), ("why", DISK), ("callgraph", CALLS), ("info", HOG):
            with self.subTest(command):
                page, wanted = page_of(command, path), tables(command, path)
                self.assertEqual({name: page[name] for name in wanted}, wanted)

    def test_times_beyond_a_double_stay_exact(self):
        page = page_of("why", HOG, "--offset", "1700000000s")
        self.assertEqual(column(page["delays"], "start_ns"),
                         [start + 17 * 10**17
                          for start in column(table("delays", "why", HOG), "start_ns")])

    def test_a_path_cannot_become_markup(self):
        path = self.file_with(HOG.read_bytes(), "<script>&.dat")
        page = run("report", path, "-f", "html").stdout
        self.assertIn("&lt;script&gt;&amp;.dat</title>", page)
        self.assertEqual(page.count("<script"), 2)

    def test_a_small_trace_has_every_span_and_wait(self):
        page = page_of("report", HOG)
        self.assertLessEqual({tuple(span) for span in oracle(HOG).spans() if span.tid},
                             busy_spans(page))
        victim = tid_of("rt-victim")
        self.assertSameItems(
            [(row["start_ns"], row["dur_ns"]) for lane, row in segments(page, "runnable")
             if lane["tid"] == victim and row["cpu"] is not None],
            [(wait.start, wait.duration) for wait in oracle(HOG).waits() if wait.tid == victim])

    def test_what_a_wrapped_buffer_lacks_is_marked(self):
        page = page_of("report", WRAPPED)
        first = min(event.time for event in oracle(WRAPPED).events if event.cpu == 1)
        self.assertEqual([(lane["cpu"], row["start_ns"], row["start_ns"] + row["dur_ns"])
                          for lane, row in segments(page, "lost")],
                         [(1, oracle(WRAPPED).first(), first)])
        self.assertEqual(
            sums((lane["cpu"], filled(row)) for lane, row in segments(page, "unknown")),
            {cpu: time for cpu, time in pick(page["cpus"], "cpu", "unknown_ns") if time})

    def test_filters_cut_the_timeline(self):
        page = page_of("report", HOG, "--time", "11.68,11.69", "--cpu", "1", "--task", "rt-victim")
        self.assertEqual(busy_spans(page), {(1, 11_680_000_000, 9_999_999, tid_of("rt-hog"))})
        self.assertEqual(set(column(page["lanes"], "comm")), {None, "rt-victim"})

    def test_a_counter_enters_a_window_with_its_last_value_alone(self):
        # So many values in the window that the one carried into it is merged with them.
        values = [(1.0, 900), (1.1, -900), (1.2, 5)]
        values += [(2 + step / 10**6, 5 + step % 2) for step in range(1, 50_000)]
        path = self.file_with("".join(
            f"ui-7 [000] {time:.6f}: tracing_mark_write: C|7|queue|{value}\n"
            for time, value in values).encode())
        first = page_of("report", path, "--time", "2,")["levels"][0]
        self.assertEqual(pick([first], "start_ns", "low", "high"), [(2 * 10**9, 5, 6)])

    def test_a_long_trace_is_summarised_but_not_in_its_worst_delays(self):
        path = self.scratch() / "long.dat"
        lengthen(uncompressed(HOG, 6), path, 1_500_000)
        page = page_of("report", path)
        self.assertGreater(max(column(page["segments"], "count")), 1)
        self.assertLess(len(page["segments"]), 460_000)
        self.assertEqual(sums((lane["cpu"], filled(row)) for lane, row in segments(page, "busy")),
                         dict(pick(table("cpus", "sched", path), "cpu", "busy_ns")))
        kept = busy_spans(page)
        for delay in page["delays"][:3]:
            start, end = delay["start_ns"] - 10**6, delay["start_ns"] + delay["dur_ns"] + 10**6
            spans = table("spans", "sched", path, "--time", f"{start}ns,{end}ns",
                          "--cpu", delay["cpu"])
            whole = {row[:4] for row in pick(spans, "cpu", "start_ns", "dur_ns", "tid", "partial")
                     if row[3] and not row[4]}
            self.assertTrue(whole)
            self.assertLessEqual(whole, kept)

    def test_an_overview_has_each_span_once_and_all_detail_near_a_delay(self):
        """Two tasks take turns of 10 us, and once one of them waits for 5 ms."""
        turns, slow, now, lines, spans = 320_000, 200_000, 10**6, [], []
        for turn in range(turns + 1):
            old, new = (8, 7) if turn % 2 else (7, 8)
            lines.append(f"t-{old} [000] {now // 10**6}.{now % 10**6:06}: sched_switch: "
                         f"prev_comm=t prev_pid={old} prev_prio=120 prev_state=R ==> "
                         f"next_comm=t next_pid={new} next_prio=120\n")
            spans.append((0, now * 1000, 5_000_000 if turn == slow else 10_000, new))
            now += spans[-1][2] // 1000
        args = ["why", "--kind", "preempt", "--top", "1", self.file_with("".join(lines).encode())]
        page = page_of(*args)
        for kind in "busy", "running":
            rows = [row for _, row in segments(page, kind)]
            self.assertLess(len(rows), turns)
            # Before the first switch and after the last lies a span of no length.
            self.assertEqual(sum(column(rows, "count")), turns + 2)
            self.assertEqual(sum(map(filled, rows)), sum(span[2] for span in spans[:turns]))
        self.assertLessEqual(set(spans[slow - 90:slow + 90]), busy_spans(page))


class OtherCommands(TestCase):
    def test_a_query_tells_of_loss(self):
        self.assertIn("EVENTS DROPPED", trace_cmd("report", WRAPPED))
        page = page_of("query", "select count(*) from spans", WRAPPED)
        self.assertIn("lost_events", column(page["health"], "kind"))

    def test_a_store_has_a_page_when_its_traces_are_gone(self):
        trace, store = self.file_with(HOG.read_bytes()), self.scratch() / "store.sqlite"
        batch(store, trace, DISK)
        expected = page_of("batch", trace, DISK)
        trace.unlink()
        page = page_of("batch", store)
        self.assertEqual(page, expected)
        self.assertIn((str(trace), "wakeup", 38.4), [
            (row["trace"], row["kind"], round(row["max_ns"] / 1e6, 1))
            for row in page["totals"] if row["count"]])
        for more in ("--task", "ui"), ("--run", "spans"), (HOG,):
            self.assertFails(2, ["store"], "batch", store, *more, "-f", "html")

    def test_a_failed_trace_of_a_store_sets_the_status(self):
        store = self.scratch() / "store.sqlite"
        batch(store, self.file_with(HOG.read_bytes()[:40]), status=4)
        self.assertIn("failed or are damaged",
                      finish(start("batch", store, "-f", "html"), 4).stderr)


class Course(TestCase):
    def test_each_cause_has_words_and_a_colour_that_the_style_defines(self):
        page = run("why", DISK, "-f", "html").stdout
        causes = stored_in(page)["causes"]
        self.assertLessEqual(set(column(unpack(page)["causes"], "cause")),
                             set(column(causes, "name")))
        for cause in causes:
            self.assertNotIn(cause["meaning"], ("", "(null)"))
            self.assertRegex(page, rf"\.paint-{cause['colour']} ?{{")

    def test_its_pieces_fill_each_delay_and_add_up_to_its_causes(self):
        for path in HOG, DISK, CONTEND:
            with self.subTest(path.name):
                found = tables("why", path, "--table", "delays,causes,course")
                for delay in found["delays"]:
                    pieces = [row for row in found["course"] if row["delay"] == delay["id"]]
                    edges = list(accumulate(column(pieces, "dur_ns"), initial=delay["start_ns"]))
                    self.assertEqual(edges, [*column(pieces, "start_ns"),
                                             delay["start_ns"] + delay["dur_ns"]])
                course, causes = (sums((row[:4], row[4]) for row in pick(
                    found[name], "delay", "cause", "tid", "detail", "dur_ns"))
                    for name in ("course", "causes"))
                self.assertEqual(course, causes)


class TreeStates(TestCase):
    def test_nodes_add_up_to_their_functions(self):
        found = tables("callgraph", ROOT / "tests/data/naps.dat", "--table", "functions,tree")
        whole = [row for row in found["functions"] if not row["partial_calls"]]
        for state in "runnable_ns", "sleep_ns", "blocked_ns":
            by_node = sums(pick(found["tree"], "function", state))
            self.assertSameItems([(row["function"], by_node[row["function"]]) for row in whole],
                                 pick(whole, "function", state))
        self.assertTrue(any(row["runnable_ns"] or row["sleep_ns"] or row["blocked_ns"]
                            for row in whole))
