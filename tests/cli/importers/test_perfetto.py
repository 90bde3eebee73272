# SPDX-License-Identifier: GPL-2.0-or-later
"""Perfetto's protobuf traces: two real ones, synthetic ones, and what `export` writes."""
import gzip
import random
import struct
import subprocess
import zipfile
import zlib

from engine import test_resuming
from harness import ROOT, TestCase, column, keyed, pick, run, table, tables
from perfetto_packets import (BEGIN, END, bundle, compact, event, field, generic, kernel, marker,
                              packet, rare_events, sampled_trace, sdk_trace, snapshot, split,
                              switch, track, track_event, waking)
from samples import CALLS, DISK, HOG, RAW, STORM, WRAPPED

REAL_HOG, REAL_CHAIN = ROOT / "tests/data/hog.pftrace", ROOT / "tests/data/chain.pftrace"
NAPS = ROOT / "tests/data/naps.dat"
US, MS = 1000, 1_000_000
ASLEEP = 1
DRIVERS_FORMAT = b"""name: tracing_mark_write
ID: 900
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;

\tfield:int pid;\toffset:8;\tsize:4;\tsigned:1;
\tfield:int value;\toffset:12;\tsize:4;\tsigned:1;
\tfield:char type;\toffset:16;\tsize:1;\tsigned:0;
\tfield:char name[15];\toffset:17;\tsize:15;\tsigned:0;

print fmt: "%c|%d|%s|%d", REC->type, REC->pid, REC->name, REC->value
"""


class Perfetto(TestCase):
    def saved(self, *packets):
        path = self.scratch() / "trace"
        path.write_bytes(b"".join(packets))
        return path

    def cases(self, path, kind, *columns, **options):
        rows = table("worst", "latency", path, "--kind", kind, "--top", 100, **options)
        return sorted(pick(rows, *columns or ("start_ns", "dur_ns")))


class RealRecordings(Perfetto):
    """The exact figures are those of Perfetto's trace processor."""

    def test_a_preemption(self):
        found = tables("why", REAL_HOG, "--task", "rt-victim", "--kind", "wakeup", "--top", 1)
        self.assertEqual(pick(found["delays"], "dur_ns", "finding"), [(41_250_778, "preempted")])
        self.assertEqual(found["causes"][0]["comm"], "rt-hog")
        self.assertEqual(found["chain"][0]["woken_by"], "timer")

    def test_timers_agree_with_trace_cmds_recording_of_the_same_run(self):
        """That has 59 periods. Two timers here span a cancel that might have been theirs."""
        [row] = table("totals", "latency", REAL_HOG, "--kind", "period")
        self.assertEqual(row["count"], 59 - 2 * 2)
        self.assertAlmostEqual(row["max_ns"], 46_766_462, delta=50 * US)

    def test_markers_and_generic_events_in_deflated_packets(self):
        self.assertEqual(self.cases(REAL_CHAIN, "marker", "dur_ns")[-1], (66_806_766,))
        counts = keyed(table("event_counts", "info", REAL_CHAIN), "name", "count")
        self.assertEqual(counts["sched_stat_runtime"], 826)

    def test_every_wrapping_gives_the_same(self):
        plain = REAL_HOG.read_bytes()
        packets = list(split(plain))
        middle = b"".join(packets[5:30])
        zstd = subprocess.run(["zstd"], input=middle, stdout=subprocess.PIPE, check=True).stdout
        stored = self.scratch() / "stored.syscap"
        run("import", REAL_HOG, "-o", stored)
        with zipfile.ZipFile(archive := stored.with_name("run.zip"), "w") as members:
            members.writestr("a/b", plain)
        paths = [self.saved(*packets[:5], field(1, {number: data}), *packets[30:])
                 for number, data in ((50, zlib.compress(middle)), (133, zstd))]
        paths += [self.saved(gzip.compress(plain)), archive, stored]
        wanted = table("latency", "latency", REAL_HOG, "--kind", "all", "-j1")
        for path in paths:
            self.assertEqual(table("latency", "latency", path, "--kind", "all"), wanted)

    def test_checkpoints_change_no_byte(self):
        export = self.scratch() / "export.pftrace"
        run("export", HOG, "-o", export)
        for seed, path in enumerate((REAL_HOG, REAL_CHAIN, export)):
            cache = self.scratch()
            self.assertEqual(list(test_resuming.differences(path, cache, seed)), [])
            self.assertTrue(list(cache.glob("ringside/*")))

    def test_a_cut_file_gives_only_true_waits(self):
        for path in REAL_HOG, REAL_CHAIN:
            whole = path.read_bytes()
            query = "select start_ns, dur_ns from activity where kind = 'wait' and not partial"
            wanted = set(run("query", query, path, "-f", "csv").stdout.splitlines())
            got = run("query", query, self.saved(whole[:len(whole) * 2 // 3]), "-f", "csv",
                      status=4).stdout.splitlines()
            self.assertGreater(len(got), 20)
            self.assertLessEqual(set(got), wanted)

    def test_a_damaged_packet_is_a_gap(self):
        packets = list(split(REAL_HOG.read_bytes()))
        largest = packets.index(max(packets, key=len))
        packets[largest] = field(1, b"\x07" * 20)
        health = table("health", "latency", self.saved(*packets), status=4)
        self.assertIn("damaged", column(health, "kind"))
        self.assertNotIn("lost_events", column(health, "kind"))


class Scheduler(Perfetto):
    def test_prev_state_follows_the_kernel(self):
        for release, raw, state in (("6.1.0", 0x100, "R+"), ("6.1.0", 0x80, "I"),
                                    ("4.9.0", 0x1000, "R+"), ("4.9.0", 0x402, "I"),
                                    ("4.4.0", 0x800, "R+"), ("4.4.0", 0x82, "D"),
                                    (None, 0x800, "R+"), (None, 0x100, "R+"), (None, 0x80, "I")):
            path = self.saved(kernel(release),
                              bundle(0, switch(10, 0, 0, 7), switch(20, 7, raw, 0)))
            rows = table("result", "query", "select * from activity where kind = 'span'", path)
            self.assertIn((7, state), pick(rows, "tid", "state"), (release, raw))

    def test_compact_events_get_their_tasks_and_keep_a_new_name(self):
        rename = event(25, 7, 236, 7, "t7", "renamed")
        path = self.saved(bundle(0, rename, more={4: compact(
            [(10, 0, 8), (20, ASLEEP, 7), (50, ASLEEP, 8), (60, ASLEEP, 0)], [(30, 8, 0, 0)])}))
        self.assertEqual(self.cases(path, "wakeup", "tid", "dur_ns"), [(8, 20)])
        query = "select prev_pid, prev_comm from sched_switch"
        self.assertEqual(run("query", query, path, "-f", "csv").stdout.split()[1:],
                         ["-1,<...>", "8,t8", "7,renamed", "8,t8"])
        rows = table("chain", "why", path, "--task", "t8", "--kind", "wakeup")
        self.assertIn("renamed", rows[0].values())

    def test_an_interrupts_wake_up_is_not_the_tasks(self):
        path = self.saved(bundle(
            0, switch(5, 0, 0, 8), switch(10, 8, 2, 7), event(20, 7, 36, 5, "disk"),
            waking(21, 7, 8), event(22, 7, 37, 5, 1), switch(30, 7, 0, 8)))
        rows = table("chain", "why", path, "--kind", "wakeup")
        self.assertEqual(rows[0]["woken_by"], "interrupt")

    def test_a_note_says_when_nothing_shows_interrupts(self):
        events = switch(10, 8, 2, 7), waking(21, 7, 8), switch(30, 7, 0, 8)
        handler = event(12, 7, 36, 5, "disk"), event(13, 7, 37, 5, 1)
        for machine, more, is_noted in (("aarch64", (), True), ("aarch64", handler, False),
                                        ("x86_64", handler, True)):
            path = self.saved(kernel("6.1.0", machine), bundle(0, *events, *more))
            self.assertEqual("lack their flags" in str(table("health", "info", path)), is_noted)

    def test_events_in_any_order(self):
        chance = random.Random(1)
        events = [one for start in range(1000, 2_000_000, 1000) for one in (
            waking(start, 0, 7), switch(start + start // 2000 % 100 + 1, 0, 0, 7),
            switch(start + 500, 7, ASLEEP, 0))]
        chance.shuffle(events)
        bundles = [bundle(0, *events[at:at + 50]) for at in range(0, len(events), 50)]
        waits = [start // 2000 % 100 + 1 for start in range(1000, 2_000_000, 1000)]
        # With many CPUs, each has so little memory that bundles must be read again.
        for cpus in 1, 500:
            [row] = table("totals", "latency", self.saved(packet({45: {8: cpus}}), *bundles))
            self.assertEqual((row["count"], row["sum_ns"]), (len(waits), sum(waits)))

    def test_a_kernel_that_shifts_prev_state(self):
        path = self.saved(kernel("4.19.2"), bundle(0, switch(10, 0, 1, 7), switch(20, 7, 2, 0)))
        rows = table("spans", "sched", path)
        self.assertIn((7, "S"), pick(rows, "tid", "end_state"))


class Loss(Perfetto):
    BEFORE = switch(10, 0, 0, 7), switch(20, 7, 0, 8)
    AFTER = switch(900, 8, 0, 7), switch(950, 7, ASLEEP, 8), switch(960, 8, 0, 7)

    def test_no_wait_is_measured_across_it(self):
        for more, outer, lost in (({10: 20}, {}, False), ({10: 20}, {42: 1}, False),
                                  ({10: 20, 3: 1}, {}, True), ({10: 500}, {}, True),
                                  ({}, {42: 1}, True), ({3: 1}, {}, True)):
            with self.subTest(more=more, outer=outer):
                path = self.saved(bundle(0, *self.BEFORE, outer={87: 1, 42: 1}),
                                  bundle(0, *self.AFTER, more=more, outer=outer))
                self.assertEqual(self.cases(path, "preempt"),
                                 [(900, 50)] if lost else [(20, 880), (900, 50)])
                health = table("health", "latency", path, "--kind", "preempt")
                self.assertEqual("lost_events" in column(health, "kind"), lost)

    def test_the_kernels_count(self):
        stats = [packet({34: {1: phase, 2: {1: 0, 3: count}}}, 2)
                 for phase, count in ((1, 5), (2, 47))]
        path = self.saved(bundle(0, *self.BEFORE), bundle(0, *self.AFTER, more={3: 1}), *stats)
        self.assertIn(("lost_events", 0, 42),
                      pick(table("health", "info", path), "kind", "cpu", "count"))

    def test_a_full_buffer_ends_each_cpu_at_its_last_event(self):
        for discarded, wanted in (0, [(20, 880), (900, 50)]), (3, []):
            path = self.saved(bundle(0, *self.BEFORE, *self.AFTER), bundle(1, switch(15, 0, 0, 9)),
                              packet({35: {1: {18: discarded}}}))
            self.assertEqual(self.cases(path, "preempt"), wanted)

    def test_events_before_the_session_count_only_if_they_were_kept_on_purpose(self):
        for preserved, wanted in (0, [(900, 50)]), (1, [(20, 880), (900, 50)]):
            path = self.saved(packet({8: 500, 69: {2: 1}}), bundle(0, *self.BEFORE, *self.AFTER),
                              packet({34: {1: 1, 8: preserved}}, 2))
            self.assertEqual(self.cases(path, "preempt"), wanted)

    def test_no_task_runs_through_a_suspend(self):
        """After a suspend to RAM, the clock jumps inside syscore_resume."""
        steps = [event(time, 7, 113, step, 0, start) for time, step, start in (
            (20, "machine_suspend", 1), (20, "machine_suspend", 0), (20, "syscore_resume", 1),
            (9000, "syscore_resume", 0))]
        summary = [event(20, 7, 481, 1), event(9000, 7, 481, 0)]
        for events in steps, summary, steps + summary:
            path = self.saved(bundle(0, switch(10, 8, 0, 7), *events, switch(9005, 7, ASLEEP, 8)))
            found = tables("sched", path)
            self.assertIn((7, 15), pick(found["tasks"], "tid", "run_ns"))
            self.assertEqual([row["count"] for row in found["health"]
                              if "suspended" in row["detail"]], [1])

    def test_a_wrapped_buffer_hides_a_cpus_start(self):
        path = self.saved(bundle(0, *self.BEFORE, *self.AFTER, more={10: 5}, outer={42: 1}),
                          bundle(1, switch(700, 0, 0, 9), more={10: 600}))
        self.assertEqual(self.cases(path, "preempt"), [(900, 50)])
        run("latency", path, "--kind", "preempt", "--strict", status=4)


def arming(time, tid, timer, function, expires, mode=0):
    return event(time, tid, 551, timer, function, expires, expires, mode)


def expiry(time, timer, function, woken):
    """Its task runs 30 microseconds later, for 100."""
    return (event(time, 0, 553, timer, time, function), waking(time + US, 0, woken),
            event(time + 2 * US, 0, 554, timer), switch(time + 30 * US, 0, 0, woken),
            switch(time + 130 * US, woken, ASLEEP, 0))


class Pointers(Perfetto):
    """Each bundle is another pass, in which the same indexes mean other things."""

    def two_sleepers(self, *between, first=None, second=None):
        return self.saved(
            kernel("6.1.0"),
            bundle(0, switch(MS, 0, 0, 7), arming(MS + US, 7, 1, 2, 10 * MS),
                   switch(MS + 2 * US, 7, ASLEEP, 8), arming(MS + 3 * US, 8, 3, 2, 5 * MS),
                   switch(MS + 4 * US, 8, ASLEEP, 0), symbols=first), *between,
            bundle(0, *expiry(5 * MS + 7 * US, 1, 2, 8), *expiry(10 * MS + 9 * US, 3, 2, 7),
                   symbols=second))

    def timers(self, path):
        return self.cases(path, "timer", "tid", "dur_ns")

    def test_sleepers_are_paired_by_their_task(self):
        names = {2: "hrtimer_wakeup"}
        self.assertEqual(self.timers(self.two_sleepers(first=names, second=names)),
                         [(7, 39 * US), (8, 37 * US)])

    def test_without_names_any_cancel_or_gap_leaves_a_timer_unpaired(self):
        """A sibling thread may have set the timer anew, on any CPU."""
        both, first = [(7, 39 * US), (8, 37 * US)], [(8, 37 * US)]
        early = bundle(1, event(MS // 2, 9, 552, 1))
        for cpu_1, wanted in (
                (b"", both), (bundle(1, event(2 * MS, 9, 552, 1)), []),
                (bundle(1, event(6 * MS, 9, 552, 1)), first),
                (bundle(1, switch(20 * MS, 0, 0, 9), more={3: 1}), []),
                (bundle(1, event(2 * MS, 9, 552, 1), event(2 * MS, 9, 553, 1, 2 * MS, 2)), both),
                (bundle(1, event(2 * MS, 9, 552, 1), arming(2 * MS, 9, 1, 2, 50 * MS, 10)), both)):
            self.assertEqual(self.timers(self.two_sleepers(early, cpu_1)), wanted)
        self.assertEqual(self.timers(self.two_sleepers()), [])

    def test_a_cancelled_arming_has_no_expiry(self):
        """Another CPU can arm a timer so that it runs on this one."""
        for between, count in ((), 1), ((event(2 * MS, 0, 552, 1),), 0):
            path = self.saved(bundle(
                0, switch(MS, 0, 0, 7), arming(MS + US, 7, 1, 2, 3 * MS),
                switch(MS + 2 * US, 7, ASLEEP, 0), *between, event(5 * MS, 0, 552, 1),
                *expiry(5 * MS, 1, 2, 7)))
            self.assertEqual(len(self.timers(path)), count)

    def test_a_timer_that_another_cpu_may_have_armed_again_is_unpaired(self):
        """CPU 0 arms it for 3 ms, and sees it expire at 5 ms, all in one bundle."""
        def again(time, due, mode=0):
            return arming(time, 9, 4, 2, due, mode)

        cancel, expires = event(2 * MS, 9, 552, 4), event(7 * MS, 0, 553, 4, 7 * MS, 2)
        paired = [(7, 2 * MS + 30 * US)]
        for cpu_1, wanted in (
                ((cancel, again(2 * MS, 5 * MS)), []), ((again(2 * MS, 5 * MS),), []),
                ((cancel, again(2 * MS, 5 * MS), event(6 * MS, 9, 552, 4)), []),
                ((again(2 * MS, 5 * MS), again(6 * MS, 7 * MS), expires), []),
                ((cancel, again(2 * MS, 5 * MS), event(7 * MS, 0, 552, 4), expires), []),
                ((cancel, again(2 * MS, 5 * MS), event(4 * MS, 9, 552, 4)), paired),
                ((again(2 * MS, 5 * MS), expires), paired), ((again(2 * MS, 6 * MS),), paired),
                ((again(MS // 2, 2 * MS),), paired), ((again(6 * MS, 4 * MS),), paired),
                ((again(2 * MS, 5 * MS, 2),), paired)):
            path = self.saved(bundle(
                0, switch(MS, 0, 0, 7), arming(MS + US, 7, 1, 2, 3 * MS),
                switch(MS + 2 * US, 7, ASLEEP, 0), *expiry(5 * MS, 1, 2, 7)), bundle(1, *cpu_1))
            self.assertEqual(self.timers(path), wanted, cpu_1)

    def test_no_period_spans_an_unpaired_timer(self):
        bundles = [[switch(MS // 2, 0, 0, 7)]]
        for job in range(1, 40):
            bundles[-1] += [arming(job * MS - 400 * US, 7, 1, 2, job * MS),
                            switch(job * MS - 399 * US, 7, ASLEEP, 0)]
            bundles += [[]] if job % 10 == 0 else []
            bundles[-1] += expiry(job * MS, 1, 2, 7)[:-1]
        path = self.saved(*(bundle(0, *events) for events in bundles))
        [row] = table("totals", "latency", path, "--kind", "period")
        self.assertEqual((row["min_ns"], row["max_ns"]), (MS, MS))

    def test_work_items_and_their_functions(self):
        path = self.saved(bundle(0, event(10, 7, 58, 1, 2), symbols={2: "flush"}),
                          bundle(0, event(20, 8, 58, 1, 2), event(30, 8, 57, 1),
                                 event(90, 7, 57, 3), symbols={2: "poll"}))
        self.assertEqual(self.cases(path, "workqueue", "key", "dur_ns"),
                         [("flush", 80), ("poll", 10)])
        rows = table("worst", "latency", path, "--by", "work", "--pair",
                     "workqueue_execute_start,workqueue_execute_end")
        self.assertEqual(column(rows, "dur_ns"), [80, 10])

    def test_locks_are_not_paired(self):
        path = self.saved(bundle(0, generic(10, 7, "contention_begin", lock_addr=1, flags=1)),
                          bundle(0, generic(90, 7, "contention_end", lock_addr=1, ret=0)))
        self.assertIn("lock_addr_index=1", run("events", path).stdout)
        run("latency", path, "--kind", "lock", status=3)


class OtherInputs(Perfetto):
    def test_a_drivers_marker_in_raw_pages(self):
        copy = self.scratch() / "tracefs"
        for name, content in {
            "events/header_page": (RAW / "events/header_page").read_bytes(),
            "events/dpu/tracing_mark_write/format": DRIVERS_FORMAT,
            "per_cpu/cpu0/trace_pipe_raw": (struct.pack("<QQ", 1000, 72) + b"".join(
                struct.pack("<IHxxiiiB15s", 8 | delta << 5, 900, 7, 7, 0, ord(phase), b"flush")
                for delta, phase in ((0, "B"), (250, "E")))).ljust(8192, b"\0"),
        }.items():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_bytes(content)
        self.assertEqual(self.cases(copy, "marker", "key", "tid", "dur_ns"), [("flush", 7, 250)])


class OtherEvents(Perfetto):
    def test_generic_and_unknown_events(self):
        path = self.saved(rare_events())
        texts = keyed(table("events", "events", path), "name", "text")
        self.assertEqual((texts["old_event"], texts["my_event"]),
                         ("size=-4 tag=x y", "size=-5 tag=z"))
        self.assertIn("dev=259,258 ", texts["block_rq_issue"])
        self.assertLessEqual({("mine", "my_event"), ("f2fs", "f2fs_sync_file_enter"),
                              ("perfetto", "event_999"), ("perfetto", "process_stats")},
                             set(pick(table("event_counts", "info", path), "system", "name")))
        self.assertEqual(self.cases(path, "reclaim"), [(50, 40)])

    def test_drivers_markers(self):
        b, e, c = map(ord, "BEC")
        for number, begin, end, count in (
                (80, (7, "draw", 1), (7, "", 0), None), (88, None, None, (7, "load", -5)),
                (331, (1, "draw", 7), (2, "", 7), (4, "load", 7, -5)),
                (333, (7, "draw", None, None, 1), (7, "draw", e), (7, "load", c, -5)),
                (348, (7, "draw", 1), (7, None, None, "", e), (7, None, None, "load", c, -5)),
                (349, *((7, None, None, *one) for one in (("draw", b), ("", e), ("load", c, -5)))),
                (350, ("draw", 7, b), ("", 7, e), ("load", 7, c, -5)),
                (467, ("cam", b, 7, "draw"), ("cam", e, 7), ("cam", c, 7, "load", -5)),
                (484, (7, "draw", 1), (7, "", 0), (7, "load", None, c, -5)),
                (490, (7, None, None, "draw", b), (7, "", 0), (7, "load", None, None, c, -5))):
            with self.subTest(number=number):
                path = self.saved(bundle(0, marker(5, 8, "C|8|other|1"), *(
                    event(time, 7, number, *values)
                    for time, values in ((10, begin), (40, end), (50, count)) if values)))
                if begin:
                    self.assertEqual(self.cases(path, "marker", "key", "tid", "dur_ns"),
                                     [("draw", 7, 30)])
                self.assertEqual(pick(table("counters", "events", path), "name", "value")[1:],
                                 [("load", -5)] if count else [])

    def test_a_vendors_generic_marker(self):
        path = self.saved(bundle(0, *(
            generic(time, 7, "tracing_mark_write", pid=7, name="scan", type=ord(phase))
            for time, phase in ((10, "B"), (35, "E")))))
        self.assertEqual(self.cases(path, "marker", "key", "dur_ns"), [("scan", 25)])

    def test_another_machines_events_are_left_out(self):
        path = self.saved(bundle(0, marker(10, 7, "B|7|a"), marker(90, 7, "E|7")),
                          bundle(0, marker(20, 7, "E|7"), outer={98: 5}, sequence=9))
        self.assertEqual(self.cases(path, "marker"), [(10, 80)])

    def test_slices_and_counters(self):
        path = self.saved(sdk_trace())
        self.assertEqual(self.cases(path, "marker", "key", "comm", "start_ns", "dur_ns"),
                         [("draw", "render", 10_110 * US, 30 * US),
                          ("frame", "render", 10_100 * US, 45 * US),
                          ("level|1", "render", 10_160 * US, 70 * US)])
        self.assertEqual(pick(table("counters", "events", path), "name", "value"),
                         [("bytes", 2048), ("bytes", 5120)])

    def test_slices_are_not_paired_across_a_drop(self):
        path = self.saved(track(7, {4: {1: 40, 2: 41}}), track_event(10, 7, BEGIN, "a"),
                          track_event(90, 7, END, outer={42: 1}), track_event(100, 7, BEGIN, "b"),
                          track_event(120, 7, END))
        self.assertEqual(self.cases(path, "marker"), [(100, 20)])

    def test_slices_do_not_nest_with_atrace_and_move_to_its_clock(self):
        path = self.saved(snapshot({3: 0, 6: MS}), track(7, {4: {1: 40, 2: 41}}),
                          track_event(19, 7, BEGIN, "b", outer={58: 3}),
                          track_event(90, 7, END, outer={58: 3}),
                          bundle(0, marker(10, 41, "B|40|a"), marker(20, 41, "E|40"),
                                 more={5: 3, 6: 1000, 7: MS + 1000}))
        self.assertEqual(self.cases(path, "marker", "key", "start_ns", "dur_ns"),
                         [("a", 10, 10), ("b", 19, 71)])

    def test_a_namespaces_tid_is_not_the_kernels(self):
        tree = packet({2: {1: {1: 900, 6: 1}, 2: {1: 905, 3: 900, 4: 7}}})
        rest = (track(7, {4: {1: 1, 2: 7}}, outer={79: 900}), track_event(10, 7, BEGIN, "a"),
                track_event(20, 7, END), bundle(0, switch(5, 0, 0, 7)))
        self.assertEqual(self.cases(self.saved(tree, *rest), "marker", "tid"), [(905,)])
        self.assertEqual(self.cases(self.saved(*rest), "marker", "tid"), [(None,)])

    def test_a_child_that_writes_through_its_parents_socket(self):
        tree = packet({2: {1: {1: 900}, 2: [{1: 905, 3: 900, 4: 7}, {1: 906, 3: 900}]}})
        for written, tid in (7, 905), (906, 906), (8, None):
            path = self.saved(tree, track(7, {4: {1: 900, 2: written}}, outer={79: 800}),
                              track_event(10, 7, BEGIN, "a"), track_event(20, 7, END),
                              bundle(0, switch(5, 0, 0, 7)))
            self.assertEqual(self.cases(path, "marker", "tid"), [(tid,)])

    def test_samples(self):
        symbols = packet({61: {1: "/bin/app", 3: {1: 0x1234, 2: [{1: "inlined"}, {1: "late"}]}}})
        for more, name in (b"", "0x1234"), (symbols, "late"):
            rows = table("functions", "callgraph", self.saved(sampled_trace(), more))
            self.assertLessEqual({("main", "app", 3 * MS), ("vfs_read", "[kernel]", 2 * MS),
                                  (name, "app", MS)},
                                 set(pick(rows, "function", "module", "total")))

    def test_each_command_takes_events_without_a_cpu(self):
        path = self.saved(sdk_trace(), sampled_trace(), bundle(
            0, switch(10 * MS, 0, 0, 41), switch(11 * MS, 41, ASLEEP, 0)))
        for args in (["report"], ["why", "--kind", "marker"], ["events"],
                     ["export", "-f", "chrome"], ["latency", "--kind", "all"]):
            self.assertIn("level|1", run(*args, path).stdout, args)
        self.assertIn("</html>", run("report", "-f", "html", path).stdout)
        self.assertNotIn("level|1", run("events", "--cpu", 0, path).stdout)


class Exports(Perfetto):
    def exported(self, *inputs):
        path = self.scratch() / "out.pftrace"
        run("export", *inputs, "-o", path)
        return path

    def test_the_figures_read_back(self):
        for source, kinds in (HOG, "wakeup,preempt,sleep"), (REAL_CHAIN, "wakeup,sleep,marker"):
            wanted, got = (pick(table("latency", "latency", path, "--kind", kinds), "kind", "tid",
                                "key", "count", "min_ns", "max_ns", "sum_ns")
                           for path in (source, self.exported(source)))
            self.assertCountEqual(got, wanted)

    def test_an_unknown_process_stays_unknown(self):
        wanted, got = (pick(table("tasks", "sched", path), "tid", "pid", "run_ns")
                       for path in (HOG, self.exported(HOG)))
        self.assertIn(None, [pid for _, pid, _ in wanted])
        self.assertCountEqual(got, wanted)

    def coarse_trace(self):
        """Times coincide, wake-ups race with switch-outs, and some events are missing."""
        chance, time, lines = random.Random(3), 10 * MS, [[], []]
        running, asleep, queued = [0, 0], set(range(7, 12)), []
        for _ in range(1500):
            time += chance.choice((0, US, US, 50 * US))
            cpu = chance.randrange(2)
            prev, state = running[cpu], chance.choice((0, ASLEEP, ASLEEP, 2))
            if asleep and chance.random() < 0.45:
                queued.append(chance.choice(sorted(asleep)))
                asleep.remove(queued[-1])
                record = waking(time, prev, queued[-1], cpu)
            elif prev or queued:
                running[cpu] = queued.pop(0) if queued else 0
                if prev and state and chance.random() < 0.1:
                    lines[1 - cpu].append(waking(time, running[1 - cpu], prev, cpu))
                    time += US
                    queued.append(prev)
                elif prev:
                    (asleep.add if state else queued.append)(prev)
                record = switch(time, prev, state if prev else 0, running[cpu])
            else:
                continue
            lines[cpu] += [record] if chance.random() < 0.995 else []
        return self.saved(kernel("6.1.0"), bundle(0, *lines[0]), bundle(1, *lines[1]))

    def test_each_interval_reads_back(self):
        query = ("select kind, tid, start_ns, dur_ns, state from activity "
                 "where kind in ('wait', 'off_cpu', 'span') and tid and dur_ns and not partial")
        for source in STORM, DISK, WRAPPED, REAL_CHAIN, NAPS, self.coarse_trace():
            wanted, got = (set(pick(table("result", "query", query, path),
                                    "kind", "tid", "start_ns", "dur_ns", "state"))
                           for path in (source, self.exported(source)))
            self.assertTrue(wanted)
            self.assertEqual(got, wanted, source)

    def test_no_call_is_measured_from_a_partial_one(self):
        def call(time, depth, function, leaves=False):
            return (event(time, 7, 438, 0, depth, function) if leaves else
                    event(time, 7, 437, depth, function))

        names = {1: "outer", 2: "inner"}
        source = self.saved(
            bundle(0, call(10, 0, 1), call(20, 1, 2), call(25, 1, 2, True), symbols=names),
            bundle(0, call(900, 0, 1), call(950, 0, 1, True), call(960, 0, 1),
                   call(990, 0, 1, True), symbols=names, more={3: 1}))
        self.assertEqual(self.cases(self.exported(source), "function"),
                         [(20, 5), (900, 50), (960, 30)])

    def test_each_idle_task_keeps_its_calls(self):
        source = self.saved(*(
            bundle(cpu, event(start, 0, 437, 0, 1), event(end, 0, 438, 0, 0, 1),
                   symbols={1: "tick"}) for cpu, start, end in ((0, 10, 50), (1, 20, 90))))
        self.assertEqual(self.cases(self.exported(source), "function", "start_ns", "dur_ns", "cpu"),
                         [(10, 40, 0), (20, 70, 1)])

    def test_a_marker_that_a_window_cuts_is_not_unfinished(self):
        source = self.saved(bundle(
            0, switch(5, 0, 0, 7), marker(10, 7, "B|7|cut"), marker(200, 7, "E"),
            marker(300, 7, "B|7|whole"), marker(340, 7, "E"), marker(800, 7, "B|7|open"),
            switch(900, 7, ASLEEP, 0)))
        [row] = table("totals", "latency", self.exported(source, "--time", "+100ns,"), "--kind",
                      "marker")
        self.assertEqual(pick([row], "count", "sum_ns", "unfinished", "unfinished_max_ns"),
                         [(1, 40, 1, 100)])

    def test_loss_reads_back(self):
        """The second has two gaps, and only a total for both."""
        counted = self.saved(
            bundle(0, switch(10, 0, 0, 7)), bundle(0, switch(30, 7, 0, 8), more={3: 1}),
            bundle(0, switch(50, 8, 0, 7), more={3: 1}), packet({34: {1: 2, 2: {1: 0, 3: 1234}}}))
        for source in WRAPPED, counted:
            wanted, got = ([(row["cpu"], row["count"], "at least" in row["detail"])
                            for row in table("health", "info", path)
                            if row["kind"] == "lost_events"]
                           for path in (source, self.exported(source)))
            self.assertTrue(wanted)
            self.assertEqual(got, wanted)
        self.assertEqual(got, [(0, 1234, False)])

    def test_interrupts_read_back(self):
        for source, kinds in ((STORM, "irq,softirq"), (DISK, "irq,softirq"), (WRAPPED, "softirq"),
                              (REAL_HOG, "softirq")):
            wanted, got = (table("latency", "latency", path, "--kind", kinds)
                           for path in (source, self.exported(source)))
            self.assertTrue(wanted)
            self.assertEqual(got, wanted, source)

    def test_interrupts_that_nest_or_lack_an_end(self):
        path = self.exported(self.saved(
            bundle(0, switch(5, 0, 0, 7), event(10, 7, 24, 3), event(20, 7, 36, 9, "eth0"),
                   event(27, 7, 37, 9, 1), event(40, 7, 25, 3),
                   generic(50, 7, "reschedule_entry", vector=253),
                   generic(52, 7, "reschedule_exit", vector=253), event(60, 7, 24, 3)),
            bundle(0, event(500, 7, 25, 3), event(600, 7, 36, 9, "eth0"), event(900, 7, 26, 1),
                   more={3: 1})))
        self.assertCountEqual(
            pick(table("latency", "latency", path, "--kind", "irq,softirq"), "key", "count",
                 "sum_ns", "excluded", "unfinished_max_ns"),
            [("NET_RX", 1, 30, 1, None), ("eth0", 1, 7, 0, 300), ("reschedule", 1, 2, 0, None)])

    def long_export(self):
        """Task 7 waits 10 microseconds 3,000 times. Most of its bundles are listed."""
        return self.exported(self.saved(kernel("6.1.0"), bundle(0, *(
            record for time in range(MS, 3001 * MS, MS)
            for record in (waking(time, 0, 7), switch(time + 10 * US, 0, 0, 7),
                           switch(time + 50 * US, 7, ASLEEP, 0))))))

    def test_an_exports_lists_of_bundles_change_nothing(self):
        packets = list(split(self.long_export().read_bytes()))
        lists = [one for one in packets if b"\x50\x01\x82\xa6\x1d" in one[:9]]
        self.assertEqual(len(lists), 2)
        # Without the closing one, the list is not believed.
        for left_out in (), lists, lists[1:]:
            path = self.saved(*(one for one in packets if one not in left_out))
            self.assertEqual(
                pick(table("totals", "latency", path, "--kind", "wakeup"), "count", "sum_ns"),
                [(3000, 3000 * 10 * US)])

    def test_damage_among_listed_bundles_is_a_gap(self):
        whole = self.long_export().read_bytes()
        half = len(whole) // 2
        for content in whole[:half], whole[:half] + b"\xff" * 200 + whole[half + 200:]:
            [row] = table("totals", "latency", self.saved(content), "--kind", "wakeup", status=4)
            self.assertEqual((row["min_ns"], row["max_ns"]), (10 * US, 10 * US))
            self.assertIn(row["count"], range(1000, 3000))

    def test_the_tables_of_sched_read_back(self):
        for source in HOG, STORM, REAL_CHAIN:
            wanted, got = (tables("sched", path) for path in (source, self.exported(source)))
            self.assertEqual(got["cpus"], wanted["cpus"])
            columns = "tid", "comm", "run_ns", "sleep_ns", "switches"
            self.assertEqual(pick(got["tasks"], *columns), pick(wanted["tasks"], *columns))

    def test_calls_and_samples_read_back(self):
        for source in CALLS, self.saved(sampled_trace()):
            wanted, got = (pick(table("functions", "callgraph", path),
                                "function", "self", "total", "calls")
                           for path in (source, self.exported(source)))
            self.assertCountEqual(got, wanted)

    def test_a_markers_cause_reads_back(self):
        wanted, got = (pick(table("delays", "why", path, "--kind", "marker", "--top", 1),
                            "dur_ns", "finding")
                       for path in (REAL_CHAIN, self.exported(REAL_CHAIN)))
        self.assertEqual(got, wanted)
