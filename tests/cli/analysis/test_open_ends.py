# SPDX-License-Identifier: GPL-2.0-or-later
"""Cases whose end is not in the trace: the unfinished, the excluded, and those of dead tasks."""
import random

from harness import pick, run, table, tables
from simulation import AUDIO, HOG, Lost, Record
from state.test_sched_rules import MS, US, RecordsCase, calm, switch, tick, waking

DISK = 101
BOUNDS = "count", "excluded", "unfinished", "max_ns", "excluded_max_ns", "unfinished_max_ns"


def mark(time, text, cpu=0, tid=AUDIO):
    return Record(time, cpu, tid, "tracing_mark_write", text)


def call(time, name, tid=AUDIO):
    return Record(time, 0, tid, "sys_enter", f"NR {name} (0, 0, 0, 0, 0, 0)")


def back(time, name, tid=AUDIO):
    return Record(time, 0, tid, "sys_exit", f"NR {name} = 0")


def suspend(time):
    return [Record(time + step, 0, HOG, "suspend_resume", f"machine_suspend[3] {edge}")
            for step, edge in enumerate(("begin", "end"))]


READ, WRITE, EXECVE, EXIT, EXIT_GROUP = 0, 1, 59, 60, 231
# How a case of each kind begins and ends. The times are filled in.
EDGES = dict(
    marker=(("tracing_mark_write", "B|100|frame"), ("tracing_mark_write", "E|100")),
    syscall=(("sys_enter", "NR 0 (0, 0, 0, 0, 0, 0)"), ("sys_exit", "NR 0 = 0")),
    lock=(("contention_begin", "00000000aabbcc00 (flags=MUTEX)"),
          ("contention_end", "00000000aabbcc00 (ret=0)")),
    block=(("block_rq_issue", "8,0 R 4096 () 1000 + 8 [dd]"),
           ("block_rq_complete", "8,0 R () 1000 + 8 [0]")),
    softirq=(("softirq_entry", "vec=3 [action=NET_RX]"), ("softirq_exit", "vec=3 [action=NET_RX]")))


def edge(kind, is_end, time):
    return Record(time, 0, AUDIO, *EDGES[kind][is_end])


def one_and_a_half(kind):
    """A case of 10 us, and one that begins at 1 ms."""
    return edge(kind, False, 100), edge(kind, True, 110), edge(kind, False, 1000)


class OpenEnds(RecordsCase):
    def bounds(self, kind, *records):
        return pick(table("latency", "latency", self.trace(*records), "--kind", kind, "--arch",
                          "x86_64"), *BOUNDS)

    def test_a_gap_on_any_cpu_may_hide_the_end(self):
        for kind in EDGES:
            with self.subTest(kind):
                self.assertEqual(
                    self.bounds(kind, *one_and_a_half(kind), tick(2000, 1, HOG), Lost(1, 3),
                                tick(3000, 1, HOG), tick(9000, 0, DISK)),
                    [(1, 0, 1, 10 * US, None, 8 * MS) if kind == "softirq" else
                     (1, 1, 0, 10 * US, 8 * MS, None)])

    def test_a_gap_before_the_start_or_after_the_end_hides_nothing(self):
        for kind in EDGES:
            first, second, third = one_and_a_half(kind)
            with self.subTest(kind):
                self.assertEqual(
                    self.bounds(kind, first, second, tick(200, 1, HOG), Lost(1, 3),
                                tick(300, 1, HOG), third, tick(9000, 0, DISK), Lost(0, 5)),
                    [(1, 0, 1, 10 * US, None, 8 * MS)])

    def test_a_suspend_hides_no_end(self):
        for kind in "marker", "syscall":
            with self.subTest(kind):
                start = *one_and_a_half(kind), *suspend(2000)
                self.assertEqual(self.bounds(kind, *start, tick(9000, 0, DISK)),
                                 [(1, 0, 1, 10 * US, None, 8 * MS)])
                self.assertEqual(
                    self.bounds(kind, *start, edge(kind, True, 3000), tick(9000, 0, DISK)),
                    [(1, 1, 0, 10 * US, 2 * MS, None)])

    def test_a_death_ends_what_its_task_had_open(self):
        exits = Record(3000, 0, AUDIO, "sched_process_exit", None)
        for kind, death in (("marker", switch(3000, 0, AUDIO, "Z", 0)),
                            ("lock", switch(3000, 0, AUDIO, "X", 0)),
                            ("marker", exits._replace(fields=(AUDIO, 0)))):
            with self.subTest(kind):
                self.assertEqual(
                    self.bounds(kind, *one_and_a_half(kind), death, tick(4000, 1, HOG), Lost(1, 3),
                                tick(9000, 1, HOG)), [(2, 0, 0, 2 * MS, None, None)])

    def test_a_request_outlives_the_task_that_issued_it(self):
        self.assertEqual(self.bounds("block", *one_and_a_half("block"),
                                     switch(3000, 0, AUDIO, "X", 0), tick(9000, 0, 0)),
                         [(1, 0, 1, 10 * US, None, 8 * MS)])

    def test_an_asynchronous_marker_lasts_as_long_as_its_process(self):
        start = mark(1000, "S|100|load|1", tid=DISK), switch(2000, 0, DISK, "X", AUDIO)
        self.assertEqual(self.bounds("marker", *start, tick(9000, 0, AUDIO)),
                         [(0, 0, 1, None, None, 8 * MS)])
        self.assertEqual(
            self.bounds("marker", *start, switch(3000, 0, AUDIO, "Z", 0), tick(9000, 0, 0)),
            [(1, 0, 0, 2 * MS, None, None)])

    def test_exit_is_no_case(self):
        self.assertEqual(self.bounds("syscall", call(100, READ), back(110, READ), call(200, EXIT),
                                     call(300, EXIT_GROUP, DISK), call(400, READ), back(420, READ),
                                     tick(9000, 0, HOG)), [(2, 0, 0, 20 * US, None, None)])

    def test_nor_is_it_where_calls_have_only_numbers(self):
        path = self.trace(call(100, READ), back(110, READ), call(200, EXIT_GROUP),
                          switch(3000, 0, AUDIO, "Z", DISK), call(4000, WRITE, DISK),
                          tick(9000, 0, DISK))
        self.assertCountEqual(
            pick(table("latency", "latency", path, "--kind", "syscall"), "key", "count",
                 "unfinished"), [("syscall 0", 1, 0), ("syscall 1", 0, 1)])

    def test_a_threads_execve_returns_under_its_leaders_tid(self):
        self.assertEqual(self.bounds("syscall", call(100, EXECVE, DISK), back(600, EXECVE),
                                     tick(9000, 0, HOG)), [(1, 0, 0, 500 * US, None, None)])
        # Here the first return is of a call from before the trace.
        self.assertEqual(self.bounds("syscall", call(100, EXECVE, DISK), back(600, EXECVE),
                                     back(800, EXECVE, DISK)), [(1, 0, 0, 700 * US, None, None)])

    def test_a_call_whose_returns_are_filtered_out_is_not_unfinished(self):
        self.assertEqual(
            self.bounds("syscall", call(100, WRITE), call(200, READ), back(210, READ),
                        call(1000, WRITE), tick(9000, 0, HOG)),
            [(1, 0, 0, 10 * US, None, None), (0, 2, 0, None, 8 * MS, None)])

    def test_the_bounds_hold_whatever_is_lost(self):
        """Markers nest at random. Each is measured, or is within the bounds that check uses."""
        for seed in range(30):
            dice, stack, truth, records = random.Random(seed), [], {}, []
            for time in range(1000, 41_000, 1000):
                if stack and dice.random() < 0.55:
                    start = stack.pop()
                    truth[start] = (time - start) * US
                    records.append(mark(time, "E"))
                else:
                    stack.append(time)
                    records.append(mark(time, f"B|100|{time}"))
            truth |= {start: (50_000 - start) * US for start in stack}
            first = dice.randrange(1, 38)
            records[first:first + dice.randint(1, 3)] = [Lost(0, 0)]
            path = self.trace(*records, tick(50_000, 0, AUDIO))
            rows = table("latency", "latency", path, "--kind", "marker")
            with self.subTest(seed):
                for row in rows:
                    length = truth.pop(int(row["key"]))
                    if row["excluded"]:
                        self.assertGreaterEqual(row["excluded_max_ns"], length)
                    else:
                        self.assertEqual(row["max_ns"] or row["unfinished_max_ns"], length)
                [hidden] = tables("query", "select max_ns from blind_spots", path, "--kind",
                                  "marker")["result"]
                self.assertGreaterEqual(hidden["max_ns"], max(truth.values(), default=0))


class Delays(RecordsCase):
    STUCK = (*calm(10_000, 5), waking(90_000, 0, 0, AUDIO, 0), switch(90_010, 0, 0, "R", AUDIO),
             mark(100_000, "B|100|request"), switch(101_000, 0, AUDIO, "S", 0),
             tick(5_100_000, 1, HOG))

    def test_an_open_marker_is_named(self):
        path = self.trace(*self.STUCK)
        for command in "report", "why":
            self.assertEqual(
                pick(table("delays", command, path), "kind", "key", "dur_ns", "unfinished")[0],
                ("marker", "request", 5000 * MS, True))
            self.assertIn('"request"', run(command, path).stdout)
        budget = self.file_with(b"[a]\nkind=marker\nmax=1s\n", "budget.ini")
        [row] = table("violations", "check", "--budget", budget, path, status=1)
        self.assertEqual(pick([row], "key", "value_ns"), [("request", 5000 * MS)])

    def test_an_exit_after_a_cut_ends_nothing_before_it(self):
        exits = Record(5_200_000, 0, AUDIO, "sched_process_exit", (AUDIO, 0))
        cut = self.scratch() / "cut.syscap"
        run("import", self.trace(*self.STUCK, exits), "--time", "0,3.1", "-o", cut)
        self.assertEqual(pick(table("delays", "why", cut), "key", "dur_ns", "unfinished")[0],
                         ("request", 3000 * MS, True))

    def last_sleeps(self, records, *options):
        return [row["dur_ns"] for row in table("delays", "why", self.trace(*records), "--task",
                                               "audio", *options)
                if row["kind"] == "sleep" and row["unfinished"]]

    def test_which_last_sleeps_count(self):
        *start, marker, sleep, end = self.STUCK
        counted = [4999 * MS]
        self.assertEqual(self.last_sleeps(self.STUCK), counted)
        self.assertEqual(self.last_sleeps((*start, sleep, end)), [])
        self.assertEqual(self.last_sleeps((*start, sleep, end), "--kind", "sleep"), counted)
        self.assertEqual(self.last_sleeps((*start, sleep._replace(fields=("D", 0)), end)), counted)
        # The marker may have ended in the gap.
        self.assertEqual(self.last_sleeps(
            (*start, marker, Lost(0, 1), tick(100_500, 0, AUDIO), sleep, end)), [])


class Diff(RecordsCase):
    STALL = (*calm(10_000, 120), switch(1_250_000, 0, 0, "R", HOG),
             waking(1_300_000, 0, HOG, AUDIO, 0))
    RELEASE = switch(6_300_000, 0, HOG, "S", AUDIO), switch(6_301_000, 0, AUDIO, "S", 0)

    def changes(self, before, after, status=0):
        rows = tables("diff", self.trace(*before), self.trace(*after), "--fail-above", "20%",
                      status=status)["changes"]
        return {row["metric"]: row for row in rows if row["key"] == "audio"}

    def test_a_starvation_that_the_end_cuts_off_is_a_regression(self):
        found = self.changes(calm(10_000, 120), (*self.STALL, tick(6_300_000, 0, HOG)), status=1)
        self.assertEqual(pick([found["wakeup_max"]], "before", "after", "significant"),
                         [(10 * US, 5000 * MS, True)])
        self.assertRegex(found["wakeup_max"]["summary"], "rose .* behind hog")

    def test_a_task_that_never_ran_again_is_compared(self):
        found = self.changes(calm(10_000, 120), (*self.STALL[-2:], tick(6_300_000, 0, HOG)), 1)
        self.assertEqual(found["wakeup_max"]["after"], 5000 * MS)

    def test_only_what_was_measured_can_improve(self):
        bad = *self.STALL, *self.RELEASE
        self.assertIn(" fell ", self.changes(bad, calm(10_000, 120))["wakeup_max"]["summary"])
        for name, after in dict(
                excluded=(*self.STALL, Lost(0, 3), self.RELEASE[1]),
                hidden=(*self.STALL[:-1], Lost(0, 3), self.RELEASE[1]),
                unfinished=(*self.STALL, tick(1_301_000, 0, HOG))).items():
            rows = tables("diff", self.trace(*bad), self.trace(*after), "--kind", "wakeup")
            with self.subTest(name):
                self.assertEqual([row for row in rows["changes"] if row["significant"]], [])
