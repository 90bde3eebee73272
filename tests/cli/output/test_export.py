# SPDX-License-Identifier: GPL-2.0-or-later
"""export: Chrome's JSON against trace-cmd's and perf's text, and what both formats refuse."""
import json
import os
import pty
import re
import shutil
from collections import Counter
from decimal import Decimal

import expected_timeline as expected
from importers import test_perf
from harness import TestCase, run
from oracle import Span
from samples import CALLS, CONTEND, DISK, HOG, RAW, S390X, WRAPPED, oracle, tid_of, uncompressed
from simulation import Lost, Record
from sysprof_frames import mark, syscap

MADE_UP = 10_000_000


def nanoseconds(text):
    return int(Decimal(text) * 1000)


class Chrome:
    def __init__(self, *args):
        content = json.loads(run("export", *args, "-f", "chrome").stdout, parse_float=nanoseconds)
        self.frames = content["stackFrames"]
        names = {(event["pid"], event["tid"]): event["args"]["name"]
                 for event in content["traceEvents"] if event["name"] == "thread_name"}
        self.events = [{**event, "lane": names.get((event["pid"], event["tid"]))}
                       for event in content["traceEvents"] if event["ph"] != "M"]

    def of(self, category):
        return [event for event in self.events if event["cat"] == category]

    def spans(self):
        return [Span(int(event["lane"].removeprefix("CPU ")), event["ts"], event["dur"],
                     event["args"]["tid"])
                for event in self.of("span") if "partial" not in event["args"]]


class Content(TestCase):
    def test_spans_to_the_nanosecond(self):
        for path in HOG, S390X:
            self.assertSameItems(Chrome(path).spans(), expected.busy_spans(path))

    def test_times_beyond_a_double(self):
        offset = 1_700_000_000 * 10**9
        self.assertSameItems(
            Chrome(HOG, "--offset", f"{HOG}={offset}ns").spans(),
            [span._replace(start=span.start + offset) for span in expected.busy_spans(HOG)])

    def test_arrows_lead_from_wake_ups_to_spans(self):
        chrome = Chrome(HOG)
        starts = {event["bind_id"]: event["ts"] for event in chrome.events if "flow_out" in event}
        self.assertSameItems(
            [(event["args"]["tid"], starts[event["bind_id"]],
              event["ts"] - starts[event["bind_id"]])
             for event in chrome.of("span") if "flow_in" in event], oracle(HOG).waits())

    def test_filters_and_the_lane_of_states(self):
        tid, first = tid_of("rt-victim"), oracle(HOG).first()
        states = Chrome(HOG, "--task", tid, "--relative").of("state")
        self.assertEqual({event["lane"] for event in states}, {"rt-victim state"})
        self.assertSameItems(
            [(tid, event["ts"] + first, event["dur"]) for event in states
             if event["name"] == "Runnable"],
            [wait for wait in oracle(HOG).waits() if wait.tid == tid])

    def test_a_process_on_two_cpus_leaves_its_lane_nested(self):
        runs = [(0, 1000, 3000), (1, 2000, 3000), (0, 6000, 1000)]
        capture = syscap(*(mark(cpu, start, length, b"Scheduler", b"CPU %d" % cpu, b"app")
                           for cpu, start, length in runs))
        states = Chrome(self.file_with(capture)).of("state")
        self.assertEqual([(event["ph"], event["ts"], event.get("dur")) for event in states],
                         [("X", 1000, 3000), ("b", 2000, None), ("e", 5000, None),
                          ("X", 6000, 1000)])

    def test_interrupts(self):
        self.assertSameItems(
            [(event["lane"], event["ts"], event["dur"], event["name"])
             for event in Chrome(DISK).of("hardirq") if event["name"] != "local_timer"],
            [(f"CPU {cpu} hardirq", *rest) for cpu, *rest in expected.handlers(DISK)])

    def test_calls(self):
        self.assertSameItems(
            [(event["tid"], event["ts"], event["dur"], event["name"])
             for event in Chrome(CALLS).of("call") if "args" not in event],
            [(call.tid, call.start, call.duration, call.stack[-1])
             for call in oracle(CALLS).calls()])

    def test_markers(self):
        self.assertSameItems([(event["tid"] % MADE_UP, event["ts"], event["dur"], event["name"])
                              for event in Chrome(DISK).of("marker")], expected.markers(DISK))

    def test_markers_that_overlap(self):
        events = Chrome(CONTEND).of("Markers")
        ends = {event["id"]: event["ts"] for event in events if event["ph"] == "e"}
        self.assertSameItems([(event["ts"], ends[event["id"]] - event["ts"], event["name"])
                              for event in events if event["ph"] == "b"],
                             expected.asynchronous_markers(CONTEND))

    def test_counters_and_loss(self):
        chrome = Chrome(WRAPPED)
        self.assertSameItems([(event["name"], event["ts"], event["args"]["value"])
                              for event in chrome.of("counter")], expected.counts(WRAPPED))
        resumed = min(event.time for event in oracle(WRAPPED).events if event.cpu == 1)
        self.assertSameItems(
            [(event["lane"], event["name"], event["ts"] + event["dur"])
             for event in chrome.of("gap")],
            [("CPU 1", "unknown", resumed), ("CPU 1 lost events", "lost events", resumed)])

    def test_any_name(self):
        name = b'"\\\n\x1b</x>\xff\xc3\xa9'
        capture = self.file_with(expected.sysprof_capture([
            (0, 7, 100, 200, b"Scheduler", b"CPU 0", name), (0, 7, 150, 0, name, name, name)]))
        shown, chrome = name.decode(errors="replace"), Chrome(capture)
        self.assertEqual([event["name"] for event in chrome.of("span")], [shown])
        self.assertEqual([(event["lane"], event["name"], event["args"]["message"])
                          for event in chrome.of(shown)], [(f"{shown} markers", shown, shown)])


def stacks(events):
    """The names around each of one lane's slices, as Perfetto nests them.

    It sorts them by their starts alone, and one of no length holds all that follow at its time.
    """
    stack = []
    for event in sorted(events, key=lambda event: event["ts"]):
        while stack and stack[-1]["ts"] + max(stack[-1].get("dur", 0), 1) <= event["ts"]:
            stack.pop()
        stack.append(event)
        yield tuple(one["name"] for one in stack)


class Nesting(TestCase):
    def test_calls_of_no_length_at_one_time_stay_side_by_side(self):
        trace = expected.graph_file(self, [
            (10, 0, "outer() {"), (10, 1, "inner() {"), *[(10, 2, "leaf();")] * 600, (10, 1, "}"),
            (10, 1, "last();"), (20, 0, "}")])
        calls = Chrome(trace).of("call")
        self.assertEqual(Counter(stacks(calls)), {("outer",): 1, ("outer", "inner"): 1,
                                                  ("outer", "inner", "leaf"): 600,
                                                  ("outer", "last"): 1})
        self.assertEqual([(event["ts"], event["dur"]) for event in calls
                          if event["name"] == "outer"], [(10_000, 10_000)])

    def test_durations_survive_truncation_of_their_doubles(self):
        events = json.loads(run("export", CALLS, "-f", "chrome").stdout)["traceEvents"]
        self.assertSameItems([int(event["dur"] * 1000) for event in events
                              if event.get("cat") == "call" and "args" not in event],
                             [call.duration for call in oracle(CALLS).calls()])

    def test_deep_slices_go_on_to_further_threads(self):
        for category, trace, lanes in (
                ("call", expected.deep_calls(self),
                 ["job", "job calls from depth 200", "job calls from depth 400"]),
                ("marker", expected.as_file(self, expected.DEEP_MARKERS),
                 ["audio markers", "audio markers from depth 200",
                  "audio markers from depth 400"])):
            self.assertSameItems(
                [(event["name"], event["ts"], event["dur"], event["lane"])
                 for event in Chrome(trace).of(category)],
                [(*one, lanes[depth // 200]) for depth, one in enumerate(expected.DEEP_SLICES)])

    def test_many_instants_at_one_time(self):
        events = Chrome(expected.as_file(self, [expected.marker(10, 0, 100, "tick")] * 600)).events
        self.assertEqual([event["ts"] // 1000 for event in events], [10] * 600)
        self.assertLess(max(map(len, stacks(events))), 255)


class Unknown(TestCase):
    def slices(self, records, *args):
        return [(event["cat"], event["name"], event["ts"] // 1000, event["dur"] // 1000,
                 "partial" in event.get("args", {}))
                for event in Chrome(expected.as_file(self, records), *args).events
                if event["ph"] == "X" and event["cat"] != "wakeup"]

    def test_a_suspend_is_neither_a_run_nor_a_loss(self):
        self.assertSameItems(self.slices(expected.SUSPEND),
                             [("span", "audio", 10, 10, True), ("state", "Running", 10, 10, True),
                              ("gap", "unknown", 20, 780, False), ("span", "audio", 800, 100, True),
                              ("state", "Running", 800, 100, True)])

    def test_what_the_end_cuts_off_is_partial(self):
        self.assertSameItems(
            self.slices([expected.switch(10, 0, 0, "R", 200), expected.waking(20, 0, 200, 100),
                         expected.marker(30, 0, 200, "B|200|frame"),
                         Record(40, 0, 200, "irq_handler_entry", "irq=9 name=disk"),
                         Record(50, 0, 200, "irq_handler_exit", "irq=9 ret=handled"),
                         Record(60, 0, 200, "irq_handler_entry", "irq=9 name=disk"),
                         expected.marker(90, 0, 200, "tick")]),
            [("span", "hog", 10, 80, True), ("state", "Running", 10, 80, True),
             ("state", "Runnable", 20, 70, True), ("marker", "frame", 30, 60, True),
             ("hardirq", "disk", 40, 10, False), ("hardirq", "disk", 60, 30, True)])

    def test_no_value_is_carried_across_a_gap_into_a_window(self):
        count, tick = expected.marker(10, 0, 100, "C|100|queue|7"), expected.marker(90, 0, 100, "x")
        for records, values in ([count, tick], [7]), ([count, Lost(0, 3), tick], []):
            chrome = Chrome(expected.as_file(self, [*records, tick._replace(time=200)]),
                            "--time", "0.000100,0.000300")
            self.assertEqual([event["args"]["value"] for event in chrome.of("counter")], values)


class Samples(test_perf.PerfCase):
    def test_times_and_stacks(self):
        chrome = Chrome(self.data / "burn.data", *self.symfs)

        def own_frames(number):
            frame = chrome.frames[str(number)]
            own = (frame["name"],) if frame["category"] in test_perf.OWN_MODULES else ()
            return own + (own_frames(frame["parent"]) if "parent" in frame else ())

        script = self.perf("script", "burn.data", "--ns", "--no-inline", "-F", "time,ip,sym,dso")
        self.assertSameItems(
            [(event["ts"], own_frames(event["sf"])) for event in chrome.of("sample")],
            [(test_perf.nanoseconds(sample.split(":")[0]),
              tuple(re.findall(r"^\s+\w+ (.*) \(.*/opt/app/", sample, re.M)))
             for sample in script.strip().split("\n\n")])

    def test_each_stack_is_also_an_instant_for_perfetto(self):
        chrome = Chrome(self.data / "burn.data", *self.symfs)

        def names(number):
            frame = chrome.frames[str(number)]
            return [frame["name"], *(names(frame["parent"]) if "parent" in frame else ())]

        self.assertSameItems(
            [(event["ph"], event["ts"], event["tid"] % MADE_UP, event["name"],
              event["args"]["stack"]) for event in chrome.of("stack")],
            [("i", event["ts"], event["tid"], names(event["sf"])[0], " < ".join(names(event["sf"])))
             for event in chrome.of("sample")])


class Command(TestCase):
    def written(self, name, *args, **options):
        path = self.scratch() / name
        run("export", *args, "-o", path, **options)
        return path.read_bytes()

    def test_the_same_bytes_for_any_jobs_and_from_a_stored_capture(self):
        stored = self.scratch() / "disk.syscap"
        run("import", DISK, "-o", stored)
        for name in "out.pftrace", "out.json":
            with self.subTest(name):
                self.assertEqual(len({self.written(name, DISK, "-j", 1), self.written(name, stored),
                                      self.written(name, DISK, "-j", 4)}), 1)

    def test_no_binary_on_a_terminal(self):
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, terminal)
        self.assertFails(2, ["perfetto", "-o"], "export", HOG, stdout=terminal)

    def test_nothing_to_draw(self):
        self.assertFails(3, ["sched_switch", "trace-cmd record"], "export", "-f", "chrome",
                         self.file_with(expected.sysprof_capture([])))

    def test_a_clock_that_is_not_time(self):
        copy = shutil.copytree(RAW, self.scratch() / "raw")
        (copy / "trace_clock").write_text("local global [counter]\n")
        self.assertFails(3, ["counter", "nanoseconds"], "export", "-f", "chrome", copy)

    def test_loss_warns_and_damage_still_gives_a_whole_file(self):
        self.assertIn("402 events", run("export", WRAPPED, "-f", "chrome").stderr)
        run("export", WRAPPED, "-f", "chrome", "--strict", status=4)
        cut = self.file_with(uncompressed(HOG, 6).read_bytes()[:-6000])
        self.assertTrue(json.loads(self.written("out.json", cut, status=4))["traceEvents"])
