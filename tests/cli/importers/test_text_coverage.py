# SPDX-License-Identifier: GPL-2.0-or-later
"""A text knows only the CPUs, the tasks and the time that were recorded."""
from harness import column, keyed, pick, run, tables
from importers.test_text import TextCase, folded, notes, switch

MS = 10**6
IDLE, A, B, C = ("swapper", 0), ("naps", 10), ("dd", 20), ("child", 30)


def perf_line(task, ms, text, cpu=0):
    return f"{task[0]:>16} {task[1]:5} [{cpu:03}] {1 + ms / 1000:12.6f}: {text}\n"


def leaves(task, ms, state, to, cpu=0):
    return perf_line(task, ms, f"sched:sched_switch: prev_comm={task[0]} prev_pid={task[1]} "
                     f"prev_prio=120 prev_state={state} ==> next_comm={to[0]} next_pid={to[1]} "
                     "next_prio=120", cpu) + "\tffffffff81000010 nap+0x10 ([kernel.kallsyms])\n\n"


def wakes(task, ms, other, target=0):
    return perf_line(task, ms, f"sched:sched_waking: comm={other[0]} pid={other[1]} prio=120 "
                     f"target_cpu={target:03}")


def own(task, ms, what, cpu=0):
    return perf_line(task, ms, f"PERF_RECORD_SWITCH {what}", cpu)


class CoverageCase(TextCase):
    def sched(self, text):
        """The same must come from its stored copy."""
        path, stored = self.saved(text), self.scratch() / "stored.syscap"
        run("import", path, "-o", stored)
        found, again = tables("sched", path), tables("sched", stored)
        self.assertEqual((found["cpus"], found["tasks"]), (again["cpus"], again["tasks"]))
        return found


class FollowedTasks(CoverageCase):
    def test_other_tasks_neither_run_nor_starve(self):
        found = self.sched(leaves(A, 2, "R+", B) + wakes(A, 10, B) + leaves(A, 13, "S", IDLE)
                           + leaves(A, 50, "S", IDLE, cpu=1))
        self.assertEqual(pick(found["cpus"], "busy_ns", "idle_ns"), [(0, 0), (0, 0)])
        self.assertEqual(keyed(found["tasks"], "tid", "runnable_ns"), {10: 0, 20: 0})
        self.assertIn("--show-switch-events", str(notes(found["health"], "not_recorded")))

    def test_own_records_give_the_arrivals(self):
        text = (own(A, 0, "IN") + leaves(A, 2, "R+", B) + own(A, 2, "OUT preempt")
                + own(A, 10, "IN") + wakes(A, 11, B) + leaves(A, 13, "S", IDLE) + own(A, 13, "OUT")
                + own(A, 50, "IN", cpu=1) + leaves(A, 51, "S", IDLE, cpu=1))
        found = self.sched(text)
        self.assertEqual(keyed(found["tasks"], "tid", "run_ns"), {10: 6 * MS, 20: 0})
        self.assertEqual(keyed(found["tasks"], "tid", "runnable_ns"), {10: 8 * MS, 20: 0})
        self.assertEqual(sum(folded(self.saved(text), "--source", "offcpu").values()), 45 * MS)

    def test_a_task_that_exits_unseen_does_not_run_on(self):
        found = self.sched(own(C, 0, "IN", cpu=1) + own(A, 1, "IN") + own(A, 4, "OUT")
                           + own(A, 90, "IN") + own(A, 91, "OUT"))
        self.assertEqual(keyed(found["tasks"], "tid", "run_ns"), {10: 4 * MS})

    def test_a_repeated_sample_does_not_make_whole_cpus_unknown(self):
        found = self.sched(leaves(A, 0, "R+", B) * 2 + leaves(B, 5, "R+", A) + leaves(A, 7, "S", C)
                           + wakes(C, 9, A))
        self.assertEqual(keyed(found["tasks"], "tid", "run_ns")[30], 2 * MS)

    def test_a_task_woken_for_a_cpu_without_lines_does_not_starve(self):
        for header in "", "# tracer: nop\n# entries-in-buffer/entries-written: 3/3   #P:2\n":
            found = self.sched(
                header + switch("1.000000", IDLE, A, "R")
                + "naps-10 [000] d..2. 1.001000: sched_waking: comm=dd pid=20 prio=120 "
                "target_cpu=001\n" + switch("2.000000", A, IDLE))
            self.assertEqual(keyed(found["tasks"], "tid", "runnable_ns")[20], 0)

    def test_a_request_that_another_task_completes_is_not_unfinished(self):
        issue = perf_line(A, 1, "block:block_rq_issue: 8,0 W 4096 () 64 + 8 [naps]")
        done = perf_line(A, 2, "block:block_rq_complete: 8,0 W () 64 + 8 [0]")
        text = (own(A, 0, "IN") + issue + done + issue.replace("1.001", "1.003")
                + own(A, 900, "OUT"))
        self.assertEqual(pick(tables("latency", self.saved(text), "--kind", "block")["totals"],
                              "count", "unfinished", "excluded"), [(1, 0, 1)])


class OffCpu(TextCase):
    def test_the_sums_at_the_end_are_samples(self):
        text = "".join(f"naps 10 [000] 18446744069.41458{i}: {weight} offcpu-time:\n"
                       "\t            4010 nap+0x10 (/bin/naps)\n\n"
                       for i, weight in enumerate((700, 200)))
        self.assertEqual(pick(tables("callgraph", "--strict", self.saved(text))["functions"],
                              "function", "unit", "total"), [("nap", "ns", 900)])


class Statistics(CoverageCase):
    EVENTS = (switch("1.000000", IDLE, A, "R") + switch("1.003000", IDLE, B, "R", cpu=1)
              + switch("1.004000", B, IDLE, cpu=1) + switch("1.006000", A, IDLE))

    def test_what_they_say_of_a_cpu(self):
        for stats, unknown, lost in (
                ("entries: 9\nread events: 2", 0, []),
                ("entries: 0\nread events: 9", 3, []),
                ("overrun: 5\nread events: 0", 3, [5]),
                ("dropped events: 7\nread events: 0", 2, [7]),
                ("dropped events: 7\nread events: 2", 6, [7])):
            block = f"CPU: 1\n{stats}\nnow ts:     1.500000\n\n"
            for text in block + self.EVENTS, self.EVENTS + block:
                with self.subTest(text):
                    found = self.sched(text)
                    self.assertEqual(keyed(found["cpus"], "cpu", "unknown_ns"),
                                     {0: 0, 1: unknown * MS})
                    self.assertEqual(column(notes(found["health"], "lost_events"), "count"), lost)
                    self.assertEqual(notes(found["health"], "unknown_events"), [])
