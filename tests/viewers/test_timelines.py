# SPDX-License-Identifier: GPL-2.0-or-later
"""export -f perfetto, decoded by protoc, against trace-cmd's and perf's reading of the input."""
import random
import re
from collections import Counter

import expected_timeline as expected
import simulation
from importers import test_perf
from expected_timeline import switch, waking
from harness import TestCase, pick, run, table
from oracle import INTERRUPT, SWITCH, field
from perfetto import Timeline
from samples import (CALLS, CONTEND, DISK, HOG, RAW, RAW_TEXT, STORM, WHOLE_SCHEDULER_TRACES,
                     WRAPPED, oracle, tid_of)

# prev_state as the samples' kernels write it.
LETTERS = {0: "R", 1: "S", 2: "D", 16: "X", 32: "Z", 128: "I", 256: "R+"}


def export(case, *args, **options):
    path = case.scratch() / "out.pftrace"
    run("export", *args, "-o", path)
    return Timeline(path, **options)


def seconds(time):
    return f"{time // 10**9}.{time % 10**9:09}"


def windows(*pairs):
    return [f"--time={seconds(start)},{seconds(end)}" for start, end in pairs]


def cut(start, duration, pairs):
    """[(start, duration)] of an interval's pieces."""
    pieces = [(max(start, low), min(start + duration, high)) for low, high in pairs]
    return [(low, high - low) for low, high in pieces if low < high]


def coarse(time):
    return time - time % 100


def whole_waits(timeline):
    return [state for state in timeline.states
            if state.waker is not None and state.duration is not None]


class Scheduler(TestCase):
    def test_cpu_tracks(self):
        for path in *WHOLE_SCHEDULER_TRACES, DISK:
            with self.subTest(path.name):
                self.assertSameItems(
                    [span for span in export(self, path).spans if expected.is_inner(path, span)],
                    expected.busy_spans(path))

    def test_thread_names(self):
        names = {tid: name for _, _, tid, name in export(self, HOG).threads}
        self.assertSameItems(names.items(), oracle(HOG).names().items())

    def test_states_after_a_switch(self):
        for path in HOG, DISK:
            states = {(state.tid, state.start): state.state for state in export(self, path).states}
            woken_as_it_left = {(wait.tid, wait.start) for wait in oracle(path).waits()}
            ends = {(span.tid, span.start + span.duration) for span in expected.busy_spans(path)}
            wanted = {}
            for event in oracle(path).events:
                if event.name == "sched_switch" and (event.tid, event.time) in ends:
                    key, bits = (event.tid, event.time), int(SWITCH.search(event.text)[2], 0)
                    wanted[key] = "R" if key in woken_as_it_left else LETTERS[bits]
            self.assertSameItems([(key, states[key]) for key in wanted], wanted.items())

    def test_runnable_time(self):
        for path in WHOLE_SCHEDULER_TRACES:
            with self.subTest(path.name):
                self.assertSameItems([state[:3] for state in whole_waits(export(self, path))],
                                     oracle(path).waits())

    def test_waits_keep_their_lengths_where_the_clock_stands_still(self):
        for seed in range(12):
            machine = simulation.Run(random.Random(seed))
            machine.calm(300)
            trace = expected.as_file(self, [record._replace(time=coarse(record.time))
                                            for record in machine.records])
            waits = table("result", "query", "select tid, dur_ns from activity "
                          "where kind = 'wait' and not partial", trace)
            for cpu_order in 1, -1:
                with self.subTest(seed=seed, cpu_order=cpu_order):
                    self.assertSameItems(
                        [(state.tid, state.duration)
                         for state in whole_waits(export(self, trace, cpu_order=cpu_order))],
                        pick(waits, "tid", "dur_ns"))

    def waits(self, *records):
        trace = expected.as_file(self, records)
        one, other = ([state[:3] for state in whole_waits(export(self, trace, cpu_order=order))]
                      for order in (1, -1))
        self.assertEqual(one, other)
        return one

    def test_a_wait_that_ends_at_a_span_of_no_length(self):
        self.assertEqual(
            self.waits(switch(10, 0, 0, "R", 200), waking(20, 0, 200, 100),
                       switch(50, 0, 200, "R+", 100), switch(50, 0, 100, "S", 200),
                       switch(90, 0, 200, "S", 0)),
            [(100, 20_000, 30_000)])

    def test_a_wait_whose_span_has_no_end(self):
        self.assertEqual(
            self.waits(switch(10, 0, 0, "R", 200), waking(20, 0, 200, 100),
                       switch(50, 0, 200, "R+", 100), switch(90, 0, 200, "S", 0)),
            [(100, 20_000, 30_000)])

    def test_a_wait_whose_span_ends_after_the_task_s_next(self):
        self.assertEqual(
            self.waits(switch(10, 1, 0, "R", 200), waking(20, 1, 200, 100),
                       switch(50, 1, 200, "R+", 100), switch(70, 0, 0, "R", 100),
                       switch(70, 0, 100, "S", 0), switch(70, 1, 100, "S", 0)),
            [(100, 20_000, 30_000)])

    def test_a_wait_that_starts_as_the_task_leaves(self):
        self.assertEqual(
            self.waits(switch(5, 1, 0, "R", 200), switch(10, 0, 0, "R", 100),
                       waking(19, 1, 200, 100), switch(20, 0, 100, "S", 0),
                       switch(50, 0, 0, "R", 100), switch(90, 0, 100, "S", 0)),
            [(100, 20_000, 30_000)])

    def test_an_unfinished_wait_stays_open(self):
        trace = expected.as_file(self, [switch(10, 0, 0, "R", 200), waking(20, 0, 200, 100),
                                        expected.marker(90, 0, 200, "tick")])
        self.assertEqual([state for state in export(self, trace).states if state.tid == 100],
                         [(100, 20_000, None, "R", 200)])

    def test_wakers_are_tasks_unless_an_interrupt_is_on(self):
        depth, wakers = Counter(), {}
        for event in oracle(STORM).events:
            depth[event.cpu] += event.name.endswith("_entry") - event.name.endswith("_exit")
            if event.name == "sched_waking":
                wakers[int(field(event, "pid")), event.time] = 0 if depth[event.cpu] else event.tid
        got = {wait[:2]: wait.waker for wait in whole_waits(export(self, STORM))}
        shared = got.keys() & wakers.keys()
        self.assertEqual({bool(wakers[key]) for key in shared}, {False, True})
        self.assertSameItems([(key, got[key]) for key in shared],
                             [(key, wakers[key]) for key in shared])

    def test_a_raw_directory(self):
        switches = re.findall(r"\[(\d+)\] .* sched_switch: .* next_pid=([1-9]\d*)",
                              RAW_TEXT.read_text())
        timeline = export(self, RAW)
        first = min(span.start for span in timeline.spans)
        self.assertSameItems(
            [(span.cpu, span.tid) for span in timeline.spans if span.start > first],
            [(int(cpu), int(tid)) for cpu, tid in switches])


class Gaps(TestCase):
    def test_loss_is_shown_and_nothing_crosses_it(self):
        timeline = export(self, WRAPPED)
        resumed = min(event.time for event in oracle(WRAPPED).events if event.cpu == 1)
        [loss] = [one for one in timeline.on("CPU 1 gaps") if one.stack == ("lost events",)]
        self.assertEqual((loss.start, loss.start + loss.duration),
                         (oracle(WRAPPED).first(), resumed))
        self.assertEqual(timeline.lossy_cpus, {1})
        self.assertGreaterEqual(min(span.start for span in timeline.spans if span.cpu), resumed)
        self.assertEqual([span[:3] for span in timeline.unknown], [(1, loss.start, loss.duration)])
        # Any task that was off CPU 0 may have been running on CPU 1.
        early = {state.state for state in timeline.states if state.start < resumed}
        self.assertLessEqual({"Running", "N"}, early)
        self.assertFalse(early & {"S", "D", "I"})

    def test_a_suspend_is_unknown_and_no_loss(self):
        timeline = export(self, expected.as_file(self, expected.SUSPEND))
        self.assertEqual(timeline.spans, [(0, 10_000, 10_000, 100), (0, 800_000, 100_000, 100)])
        self.assertEqual([span[:3] for span in timeline.unknown], [(0, 20_000, 780_000)])
        self.assertEqual([one.stack for one in timeline.slices], [("unknown",)])
        self.assertFalse(timeline.lossy_cpus)

    def test_no_state_reaches_from_one_window_to_the_next(self):
        start = oracle(HOG).first()
        pairs = [(start + 100_000_000, start + 150_000_000),
                 (start + 250_000_000, start + 300_000_000)]
        timeline = export(self, HOG, *windows(*pairs))
        self.assertSameItems(timeline.spans,
                             [(span.cpu, *piece, span.tid) for span in expected.busy_spans(HOG)
                              for piece in cut(span.start, span.duration, pairs)])
        self.assertEqual({state.state for state in timeline.states if state.duration
                          and state.start <= pairs[0][1] < state.start + state.duration}, {"N"})


class Tracks(TestCase):
    def test_interrupts(self):
        timeline = export(self, DISK)
        self.assertSameItems(
            [(cpu, one.start, one.duration, *one.stack) for cpu in (0, 1)
             for one in timeline.on(f"CPU {cpu} hardirq") if one.stack != ("local_timer",)],
            expected.handlers(DISK))
        softirqs = oracle(DISK).pairs("softirq_entry", "softirq_exit", "vec")
        pieces = timeline.on("CPU 0 softirq") + timeline.on("CPU 1 softirq")
        self.assertLessEqual({event.time for event, _ in softirqs}, {one.start for one in pieces})
        self.assertLessEqual({event.time + duration for event, duration in softirqs},
                             {one.start + one.duration for one in pieces})

    def calls(self):
        return [(call.tid, call.start, call.duration,
                 tuple(name for name in call.stack if name != INTERRUPT))
                for call in oracle(CALLS).calls()]

    def exported_calls(self, *options):
        """All the slices but those of the interrupts that the calls' flags show."""
        return [one for one in export(self, CALLS, *options).slices
                if not re.fullmatch(r"CPU \d+ (hard|soft)irq", one.track or "")]

    def test_calls_nest_on_their_thread(self):
        self.assertSameItems(
            [one[1:5] for one in self.exported_calls() if "partial" not in one.args],
            self.calls())

    def test_calls_that_windows_cut_still_nest(self):
        _, start, duration, _ = max(self.calls(), key=lambda call: (len(call[3]), call[2]))
        step = duration // 5
        pairs = [(start + step, start + 2 * step), (start + 3 * step, start + 40 * step)]
        self.assertSameItems(
            [(*one[1:5], "partial" in one.args)
             for one in self.exported_calls(*windows(*pairs))],
            [(tid, *piece, stack, piece[1] != duration) for tid, start, duration, stack
             in self.calls() for piece in cut(start, duration, pairs)])

    def test_deep_markers_go_on_to_further_tracks(self):
        slices = export(self, expected.as_file(self, expected.DEEP_MARKERS)).slices
        self.assertSameItems([(one.stack[-1], one.start, one.duration) for one in slices],
                             expected.DEEP_SLICES)
        self.assertEqual(Counter(one.track for one in slices),
                         {"Markers": 200, "Markers from depth 200": 200,
                          "Markers from depth 400": 200})

    def test_deep_calls_go_on_to_further_tracks(self):
        slices = export(self, expected.deep_calls(self)).slices
        self.assertSameItems([(one.stack[-1], one.start, one.duration) for one in slices],
                             expected.DEEP_SLICES)
        self.assertEqual({one.track for one in slices},
                         {None, "Calls from depth 200", "Calls from depth 400"})

    def test_many_instants_at_one_time(self):
        trace = expected.as_file(self, [expected.marker(10, 0, 100, "tick")] * 600)
        self.assertEqual([one.start // 1000 for one in export(self, trace).slices], [10] * 600)

    def test_markers(self):
        self.assertSameItems([(*one[1:4], *one.stack) for one in export(self, DISK).on("Markers")],
                             expected.markers(DISK))

    def test_markers_that_overlap(self):
        self.assertSameItems(
            [(*one[2:4], *one.stack) for one in export(self, CONTEND).on("Markers")],
            expected.asynchronous_markers(CONTEND))

    def test_counters(self):
        counts = expected.counts(WRAPPED)
        self.assertSameItems(export(self, WRAPPED).values, counts)
        name, time, value = counts[3]
        self.assertEqual(export(self, WRAPPED, *windows((time + 5, time + 9))).values,
                         [(name, time + 5, value)])

    def test_idle_states(self):
        self.assertSameItems(
            export(self, STORM).values,
            [(("cpu_idle", int(field(event, "cpu_id"))), event.time, int(field(event, "state")))
             for event in oracle(STORM).events if event.name == "cpu_idle"])

    def test_sysprof(self):
        marks = [(-1, 7, 1000 + index, 500, b"GTK", b"layout", b"") for index in range(100)]
        timeline = export(self, self.file_with(expected.sysprof_capture([
            (0, 7, 100, 200, b"Scheduler", b"CPU 0", b"editor"),
            (0, 8, 300, 100, b"Scheduler", b"CPU 0", b"shell"),
            (0, 7, 600, 100, b"Scheduler", b"CPU 0", b"editor"),
            (-1, 8, 900, 0, b"GLib", b"bad \xff", b"why"), *marks])))
        self.assertEqual(timeline.spans, [(0, 100, 200, 7), (0, 300, 100, 8), (0, 600, 100, 7)])
        self.assertEqual([span[:3] for span in timeline.unknown], [(0, 400, 200), (0, 700, 899)])
        self.assertEqual({state.state for state in timeline.states}, {"Running", "N"})
        self.assertEqual(timeline.on("GLib"),
                         [("GLib", 8, 900, 0, ("bad \ufffd",), {"message": "why"})])
        self.assertSameItems([one[1:5] for one in timeline.on("GTK")],
                             [(*mark[1:4], ("layout",)) for mark in marks])


class Filters(TestCase):
    def test_task(self):
        timeline, tid = export(self, HOG, "--task", "rt-victim"), tid_of("rt-victim")
        self.assertSameItems(timeline.spans,
                             [span for span in oracle(HOG).spans() if span.tid == tid])
        self.assertSameItems([state[:3] for state in whole_waits(timeline)],
                             [wait for wait in oracle(HOG).waits() if wait.tid == tid])

    def test_cpu_and_relative(self):
        timeline, first = export(self, HOG, "--cpu", 1, "--relative"), oracle(HOG).first()
        spans = [span._replace(start=span.start + first) for span in timeline.spans]
        self.assertSameItems([span for span in spans if expected.is_inner(HOG, span)],
                             [span for span in expected.busy_spans(HOG) if span.cpu == 1])
        self.assertEqual({one.track[:5] for one in timeline.slices}, {"CPU 1"})


class Perf(test_perf.PerfCase):
    def test_samples(self):
        script = self.perf("script", "burn.data", "--ns", "--no-inline",
                           "-F", "pid,tid,time,period,event,ip,sym,dso")
        wanted = []
        for sample in script.strip().split("\n\n"):
            pid, tid, time, period, event = re.match(
                r"\s*(\d+)/(\d+) +([\d.]+): +(\d+) +(\S+):", sample).groups()
            wanted.append((event, test_perf.nanoseconds(time), int(pid), int(tid), int(period),
                           tuple(re.findall(r"^\s+\w+ (.*) \(.*/opt/app/", sample, re.M)[::-1])))
        self.assertSameItems(
            [(*sample[:5], tuple(name for name, module in sample.stack
                                 if module in test_perf.OWN_MODULES))
             for sample in export(self, self.data / "burn.data", *self.symfs).samples], wanted)

    def test_switches(self):
        script = self.perf("script", "sched.data", "--ns", "-F", "cpu,time,event,trace")
        wanted, running = set(), {}
        for cpu, time, prev, following in re.findall(
                r"\[(\d+)\] +([\d.]+): +sched:sched_switch: .*? prev_pid=(\d+) .*? next_pid=(\d+)",
                script, re.S):
            since, tid = running.get(cpu, (None, None))
            if tid == prev != "0":
                wanted.add((int(cpu), since, test_perf.nanoseconds(time) - since, int(tid)))
            running[cpu] = test_perf.nanoseconds(time), following
        self.assertTrue(wanted)
        self.assertLessEqual(wanted, set(export(self, self.data / "sched.data").spans))

    def test_a_reused_tid_is_a_new_thread(self):
        script = self.perf("script", "sched.data", "--ns", "-F", "time,event,trace")
        arrivals = re.findall(r"([\d.]+): +sched:sched_switch: .* next_comm=(\w+)-owner", script)
        times = {owner: [test_perf.nanoseconds(time) for time, name in arrivals if name == owner]
                 for owner in ("first", "second")}
        first, second = [thread for thread in export(self, self.data / "sched.data").threads
                         if str(thread[3]).endswith("-owner")]
        self.assertEqual(first[2], second[2])
        self.assertTrue(first[0] <= max(times["first"]) < second[0] <= min(times["second"]))

    def test_a_profile_beside_a_trace(self):
        profile = self.data / "burn.data"
        both = export(self, HOG, profile, "--offset", f"{profile}=0s", *self.symfs)
        self.assertLessEqual(set(expected.busy_spans(HOG)), set(both.spans))
        self.assertEqual(len(both.samples),
                         len(self.perf("script", "burn.data", "-G", "-F", "time").split()))
