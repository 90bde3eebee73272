# SPDX-License-Identifier: GPL-2.0-or-later
"""The kinds of latency on real recordings, against trace-cmd, cyclictest and the tracers."""
import re
from collections import Counter

from harness import TestCase, column, keyed, pick, run, table
from oracle import field
from samples import CALLS, CONTEND, CYCLICTEST, DISK, HOG, OSNOISE, TIMERLAT, oracle


def cases(path, *options):
    return table("worst", "latency", path, "--top", 0, *options)


def intervals(pairs):
    return [(start.time, duration) for start, duration in pairs]


class StandingClock(TestCase):
    def test_a_stamp_in_a_text_is_put_right(self):
        def expiry(now, function):
            return f"hrtimer_expire_entry: hrtimer=0x10 function={function} now={now * 10**6}"

        def switch(prev, state, to):
            return (f"sched_switch: prev_comm=t prev_pid={prev} prev_prio=120 prev_state={state} "
                    f"==> next_comm=t next_pid={to} next_prio=120")

        done = "hrtimer_expire_exit: hrtimer=0x10"
        ticks = [(ms, 0, text) for ms in range(1, 21) for text in (expiry(ms, "tick"), done)]
        # Due at 28 ms, it fires at 33 ms while the clock stands at 29 ms. The task runs at 34 ms.
        late = [(21, 0, switch(0, "R", 7)),
                (21, 7, "hrtimer_start: hrtimer=0x10 function=hrtimer_wakeup expires=28000000 "
                        "softexpires=28000000 mode=ABS"),
                (21, 7, switch(7, "S", 0)), (29, 0, expiry(33, "hrtimer_wakeup")),
                (29, 0, "sched_waking: comm=t pid=7 prio=120 target_cpu=000"),
                (34, 0, done), (34, 0, switch(0, "R", 7))]
        path = self.file_with("".join(f"t-{tid} [000] 1.{ms:03}000: {text}\n"
                                      for ms, tid, text in ticks + late).encode(), "trace.txt")
        self.assertEqual(column(cases(path, "--kind", "timer"), "dur_ns"), [6_000_000])


class Pairs(TestCase):
    def test_every_case_is_trace_cmds(self):
        for kind, path, *pairing in (("softirq", HOG, "softirq_entry", "softirq_exit"),
                                     ("irq", HOG, "local_timer_entry", "local_timer_exit"),
                                     ("syscall", CONTEND, "sys_enter", "sys_exit"),
                                     ("lock", CONTEND, "contention_begin", "contention_end",
                                      "lock_addr")):
            with self.subTest(kind):
                found, expected = cases(path, "--kind", kind), oracle(path).pairs(*pairing)
                if kind == "syscall":  # each is recorded twice, and timed by its first records
                    self.assertEqual(len(found), len(expected))
                else:
                    self.assertSameItems(pick(found, "start_ns", "dur_ns"), intervals(expected))

    def test_arm64_numbers_give_the_names_that_its_kernel_does(self):
        names = Counter(event.name.removeprefix("sys_exit_") for event in oracle(CONTEND).events)
        found = keyed(table("latency", "latency", CONTEND, "--kind", "syscall"), "key", "count")
        for name in "mmap", "munmap", "clock_nanosleep", "futex":
            self.assertEqual(found[name], names[name])

    def test_block_requests(self):
        pairs = oracle(DISK).pairs("block_rq_issue", "block_rq_complete", "sector", "nr_sector",
                                   by_task=False)
        self.assertSameItems(
            pick(cases(DISK, "--kind", "block", "--key", "write"), "start_ns", "dur_ns"),
            intervals(pair for pair in pairs if field(pair[0], "rwbs").startswith("W")))
        self.assertEqual(len(cases(DISK, "--kind", "block", "--key", "flush")), 12)

    def test_functions(self):
        self.assertSameItems(pick(cases(CALLS, "--kind", "function"), "key", "dur_ns"),
                             [(call.stack[-1], call.duration) for call in oracle(CALLS).calls()])

    def test_a_pair_of_ones_own(self):
        events = "hrtimer_expire_entry", "hrtimer_expire_exit"
        found = cases(HOG, "--pair", ",".join(events), "--by", "hrtimer,cpu")
        self.assertSameItems(pick(found, "start_ns", "dur_ns"),
                             intervals(oracle(HOG).pairs(*events, "hrtimer")))

    def test_asynchronous_markers(self):
        self.assertEqual(column(cases(CONTEND, "--kind", "marker"), "key"), ["mapping"] * 2)


class Timers(TestCase):
    def test_each_cycle_agrees_with_cyclictest(self):
        printed = CYCLICTEST.with_suffix(".out").read_text()
        theirs = re.findall(r"^ +0: +\d+: +(\d+)$", printed, re.M)
        ours = sorted((case["start_ns"], case["dur_ns"])
                      for case in cases(CYCLICTEST, "--kind", "timer", "--task", "cyclictest")
                      if case["prio"] == 9)
        self.assertEqual((len(ours), len(theirs)), (100, 100))
        # cyclictest reads its clock only once the task is back in user space.
        gaps = sorted(int(seen) - duration for seen, (_, duration) in zip(theirs, ours))
        self.assertGreater(gaps[0], 0)
        self.assertLess(gaps[50], 150_000)

    def test_timerlat_records(self):
        self.assertSameItems(
            pick(cases(TIMERLAT, "--kind", "timerlat"), "key", "dur_ns"),
            [(f"{('irq', 'thread')[int(field(event, 'context'), 0)]}:{event.cpu}",
              int(field(event, "timer_latency"), 0))
             for event in oracle(TIMERLAT).events if event.name == "timerlat"])

    def test_timerlat_gives_timer_latency_without_timer_events(self):
        ours = table("totals", "latency", TIMERLAT, "--kind", "timer")[0]
        for key, sign in ("irq", 1), ("thread", -1):
            theirs = table("totals", "latency", TIMERLAT, "--kind", "timerlat", "--key", key)[0]
            self.assertGreater(sign * (ours["p50_ns"] - theirs["p50_ns"]), 0, key)

    def test_osnoise_counts_microseconds_and_its_events_nanoseconds(self):
        events = oracle(OSNOISE).events
        self.assertSameItems(
            column(cases(OSNOISE, "--kind", "osnoise", "--key", "period"), "dur_ns"),
            [1000 * int(field(event, "noise"), 0) for event in events if event.name == "osnoise"])
        self.assertSameItems(
            column(cases(OSNOISE, "--kind", "noise"), "dur_ns"),
            [int(field(event, "duration"), 0) for event in events if event.name.endswith("_noise")])


class Options(TestCase):
    def test_all_is_what_the_trace_has(self):
        self.assertEqual(column(table("totals", "latency", DISK, "--kind", "all"), "kind"),
                         "wakeup preempt sleep timer response period irq softirq block marker"
                         .split())

    def test_over(self):
        self.assertSameItems(column(table("worst", "latency", HOG, "--over", "1ms"), "dur_ns"),
                             [wait.duration for wait in oracle(HOG).waits() if wait.duration > 1e6])

    def test_over_time(self):
        periods = table("over_time", "latency", HOG, "--over-time")
        self.assertEqual(column(periods, "count"), [
            sum(row["from_ns"] <= wait.start < row["to_ns"] for wait in oracle(HOG).waits())
            for row in periods])
        self.assertEqual(sum(column(periods, "count")), len(oracle(HOG).waits()))
        self.assertIn("over time", run("latency", HOG, "--over-time").stdout)

    def test_wrong_use(self):
        for words, *options in ((["softirq"], "--kind", "nap"), (["500us"], "--over", "5"),
                                (["START,END"], "--pair", "one"), (["--pair"], "--by", "cpu"),
                                (["arm64"], "--arch", "vax")):
            with self.subTest(options):
                self.assertFails(2, words, "latency", HOG, *options)

    def test_a_missing_kind_says_what_to_record_and_what_there_is(self):
        self.assertFails(3, ["trace-cmd record -e block", "softirq"],
                         "latency", HOG, "--kind", "block")
