# SPDX-License-Identifier: GPL-2.0-or-later
"""Block requests, locks and atrace's markers pair as the kernel and Android write them."""
import json

from harness import TestCase, pick, run, table
from output.test_page import page_of

MS = 1_000_000
NO_SECTOR = 2**64 - 1


class TextCase(TestCase):
    def trace(self, *lines):
        """Each line is (milliseconds, text), and may go on with a tid and the flags."""
        def write(time, text, tid=100, flags="....."):
            return f"{f'task{tid}':>16}-{tid:<7} [000] {flags} {10 + time / 1000:.6f}: {text}\n"
        return self.file_with(("# tracer: nop\n#\n" + "".join(write(*line) for line in lines))
                              .encode(), "trace.txt")

    def cases(self, kind, *lines):
        """(key, start, length) in milliseconds. None may be left over."""
        path = self.trace(*lines)
        self.assertEqual(pick(table("totals", "latency", path, "--kind", kind), "excluded",
                              "unfinished"), [(0, 0)])
        return sorted((row["key"], row["start_ns"] // MS - 10_000, row["dur_ns"] // MS)
                      for row in table("worst", "latency", path, "--kind", kind))


def issue(time, sector, count, letters="R"):
    return time, f"block_rq_issue: 8,0 {letters} {512 * count} () {sector} + {count} [dd]"


def complete(time, sector, count, letters="R", event="complete"):
    return time, f"block_rq_{event}: 8,0 {letters} () {sector} + {count} [0]"


def requeue(time, sector, count):
    return complete(time, sector, count, event="requeue")


class Requests(TextCase):
    def test_passthrough_commands_complete_without_a_sector(self):
        self.assertEqual(
            self.cases("block", issue(0, 0, 0, "N"), complete(400, NO_SECTOR, 1, "N"),
                       issue(500, 0, 0, "N"), complete(501, NO_SECTOR, 0, "N")),
            [("8,0 other", 0, 400), ("8,0 other", 500, 1)])

    def test_a_request_ends_with_its_last_part(self):
        for between in (), (requeue(2, 1008, 120), issue(4, 1008, 120)), (issue(4, 1008, 120),):
            self.assertEqual(
                self.cases("block", issue(0, 1000, 128), complete(1, 1000, 8), *between,
                           complete(6, 1008, 20), complete(9, 1028, 100)), [("8,0 read", 0, 9)])

    def test_a_requeued_request_can_be_merged(self):
        for sector in 992, 1000:
            self.assertEqual(
                self.cases("block", issue(0, 1000, 8), requeue(1, 1000, 8), issue(4, sector, 16),
                           complete(9, sector, 16)), [("8,0 read", 0, 9)])

    def test_a_read_and_a_write_of_one_sector_are_told_apart(self):
        self.assertEqual(
            self.cases("block", issue(0, 8, 8), issue(1, 8, 8, "FWS"), complete(3, 8, 8, "WS"),
                       complete(9, 8, 8)), [("8,0 read", 0, 9), ("8,0 write", 1, 2)])

    def test_requests_that_cannot_be_told_apart_are_bounded(self):
        path = self.trace(issue(0, 8, 8), issue(1, 8, 8), complete(2, 8, 8), issue(3, 8, 8),
                          complete(50, 8, 8), complete(60, 8, 8))
        self.assertEqual(pick(table("latency", "latency", path, "--kind", "block"), "count",
                              "excluded", "excluded_max_ns"), [(0, 3, 60 * MS)])


def begin(time, flags, *more):
    return time, f"contention_begin: 00000000aabbcc00 (flags={flags})", *more


def end(time, *more):
    return time, "contention_end: 00000000aabbcc00 (ret=0)", *more


class Locks(TextCase):
    def test_the_spinlock_inside_a_lock_has_its_address(self):
        for flags, name in ("RT", "rt-mutex"), ("", "semaphore"):
            self.assertEqual(
                self.cases("lock", begin(0, flags), begin(1, "SPIN"), end(2), begin(20, "SPIN"),
                           end(23), end(30)),
                [(f"{name} 0xaabbcc00", 0, 30), ("spinlock 0xaabbcc00", 1, 1),
                 ("spinlock 0xaabbcc00", 20, 3)])

    def test_an_interrupt_waits_for_the_lock_that_its_task_waits_for(self):
        self.assertEqual(
            self.cases("lock", begin(0, "SPIN|READ"), begin(1, "SPIN|READ", 100, "d.h1."),
                       end(2, 100, "d.h1."), end(30)),
            [("rwlock 0xaabbcc00", 0, 30), ("rwlock 0xaabbcc00", 1, 1)])


def mark(time, text, tid=100):
    return time, f"tracing_mark_write: {text}", tid


class Atrace(TextCase):
    def test_a_repeated_start_goes_on(self):
        self.assertEqual(
            self.cases("marker", mark(0, "S|100|lock|7"), mark(10, "S|100|lock|7"),
                       mark(50, "F|100|lock|7"), mark(60, "F|100|lock|7")), [("lock", 0, 50)])

    def test_markers_on_a_track_nest(self):
        self.assertEqual(
            self.cases("marker", mark(0, "G|100|Lane|outer|1"), mark(10, "G|100|Lane|inner|1"),
                       mark(20, "H|100|Lane|1", 101), mark(90, "H|100|Lane|outer|1")),
            [("inner", 10, 10), ("outer", 0, 90)])

    def test_instants_have_names(self):
        path = self.trace(mark(0, "I|100|tap"), mark(1, "N|300|Input|swipe"), mark(2, "N|1|x"))
        self.assertEqual(pick(table("marks", "events", path), "name", "message", "dur_ns", "pid"),
                         [("tap", "", 0, 100), ("swipe", "Input", 0, 300),
                          ("print", "N|1|x", 0, 100)])

    def test_a_thread_is_in_the_process_that_its_marker_names(self):
        path = self.trace(mark(0, "B|100|draw", 102), mark(5, "E", 102),
                          mark(6, "B|200|other", 201), mark(7, "E", 201))
        self.assertEqual(pick(table("worst", "latency", path, "--kind", "marker", "--pid", 100),
                              "key", "tid", "pid"), [("draw", 102, 100)])

    def test_a_counter_is_that_of_the_process_it_names(self):
        path = self.trace(mark(0, "C|100|queued|1", 101), mark(1, "C|100|queued|2", 102),
                          mark(2, "C|300|queued|7", 102), mark(3, "S|300|load|1", 102),
                          mark(4, "F|300|load|1", 101))
        self.assertEqual(pick(table("counters", "events", path), "tid", "pid", "value"),
                         [(101, 100, 1), (102, 100, 2), (102, 300, 7)])
        events = json.loads(run("export", path, "-f", "chrome").stdout)["traceEvents"]
        self.assertEqual([(event["ph"], event["pid"]) for event in events if event["ph"] in "Cb"],
                         [("C", 100), ("C", 100), ("C", 300), ("b", 300)])
        self.assertEqual([row["name"] for row in page_of("report", path)["lanes"]
                          if row["kind"] == "counter"],
                         ["Markers: queued (pid 100)", "Markers: queued (pid 300)"])


def switch(time, prev, state, to):
    return (time, f"sched_switch: prev_comm=task{prev} prev_pid={prev} prev_prio=120 prev_state="
            f"{state} ==> next_comm=task{to} next_pid={to} next_prio=120", prev, "d..2")


class BottomHalves(TextCase):
    def waker(self, *softirqs):
        events = [(time, f"softirq_{edge}: vec=3 [action=NET_RX]", 60, "..s1")
                  for time, edge in softirqs]
        wake = 51, "sched_waking: comm=task50 pid=50 prio=120 target_cpu=000", 60, "d.s4"
        path = self.trace(*sorted([switch(0, 70, "S", 50), switch(1, 50, "D", 60), wake, *events,
                                   switch(53, 60, "S", 50)]))
        return table("delays", "why", path, "--kind", "sleep", "--task", 50)[0]["finding"]

    def test_softirq_events_outrank_the_flag(self):
        self.assertEqual(self.waker((2, "entry"), (3, "exit")), "slow_waker")
        self.assertEqual(self.waker((50, "entry"), (52, "exit")), "io_wait")
        self.assertEqual(self.waker(), "io_wait")
