# SPDX-License-Identifier: GPL-2.0-or-later
"""The kind `process`, and the critical path of a command."""
import re

from harness import ROOT, TestCase, column, keyed, pick, run, sums, table, tables
from samples import oracle

MAKE = ROOT / "samples/make.dat"
MS, START_NS = 1_000_000, 1_000_000_000
CLONE_THREAD = 0x10000
SHELL = 100


class Machine:
    """ftrace's text, with a free CPU for each task that can run. Times are in milliseconds."""

    def __init__(self, without=(), group_dead=False):
        self.without, self.group_dead = without, group_dead
        self.now, self.lines = 0, ["# tracer: nop\n"]
        self.names, self.cpus = {0: "idle"}, {}
        self.exists(SHELL, "sh")

    def event(self, tid, name, fields, cpu=None):
        if name not in self.without:
            self.lines.append(
                f"{self.names[tid]}-{tid} [{self.cpus[tid] if cpu is None else cpu:03}] ..... "
                f"{1 + self.now / 1000:.6f}: {name}: {fields}\n")

    def switch(self, cpu, prev, state, following):
        self.event(prev, "sched_switch",
                   f"prev_comm={self.names[prev]} prev_pid={prev} prev_prio=120 prev_state={state} "
                   f"==> next_comm={self.names[following]} next_pid={following} next_prio=120", cpu)

    def arrive(self, tid):
        self.cpus[tid] = min(set(range(len(self.cpus) + 1)) - set(self.cpus.values()))
        self.switch(self.cpus[tid], 0, "R", tid)

    def exists(self, tid, name):
        self.names[tid] = name
        self.arrive(tid)
        return self

    def at(self, now):
        self.now = now
        return self

    def sleep(self, tid, state="S"):
        self.switch(self.cpus.pop(tid), tid, state, 0)
        return self

    def wake(self, waker, tid, event="sched_waking"):
        self.event(waker, event, f"comm={self.names[tid]} pid={tid} prio=120 target_cpu=000")
        self.arrive(tid)
        return self

    def fork(self, parent, tid, flags=0):
        name = self.names[tid] = self.names[parent]
        self.event(parent, "task_newtask",
                   f"pid={tid} comm={name} clone_flags={flags:x} oom_score_adj=0")
        self.event(parent, "sched_process_fork",
                   f"comm={name} pid={parent} child_comm={name} child_pid={tid}")
        return self.wake(parent, tid, "sched_wakeup_new")

    def exec(self, tid, name, old_tid=None):
        self.event(tid, "task_rename",
                   f"pid={tid} oldcomm={self.names[tid]} newcomm={name} oom_score_adj=0")
        self.names[tid] = name
        self.event(tid, "sched_process_exec",
                   f"filename=/bin/{name} pid={tid} old_pid={old_tid or tid}")
        return self

    def spawn(self, parent, tid, name):
        return self.fork(parent, tid).exec(tid, name)

    def exit(self, tid, wakes=None, is_last=True):
        fate = f" group_dead={str(is_last).lower()}" if self.group_dead else ""
        self.event(tid, "sched_process_exit", f"comm={self.names[tid]} pid={tid} prio=120{fate}")
        if wakes:
            self.wake(tid, wakes)
        return self.sleep(tid, "Z")

    def lose(self):
        self.lines.append("CPU:0 [LOST 9 EVENTS]\n")
        return self

    def text(self):
        self.event(SHELL, "tracing_mark_write", "end", 0)
        return "".join(self.lines).encode()

    def ask(self, command, *options):
        return tables(command, "-", "--kind", "process", *options, feed=self.text())

    def cases(self):
        """(name, start, length), in the order of their starts."""
        return [(row["key"], (row["start_ns"] - START_NS) / MS, row["dur_ns"] / MS)
                for row in sorted(self.ask("latency")["worst"], key=lambda row: row["start_ns"])]

    def notes(self):
        return " ".join(run("latency", "-", "--kind", "process", feed=self.text()).stdout.split())

    def steps(self, key="make"):
        return self.ask("why", "--key", key, "--top", 1, "--table", "path")["path"]

    def path(self, key="make"):
        return [(row["comm"], row["dur_ns"] / MS) for row in self.steps(key)]

    def told(self):
        screen = run("why", "-", "--kind", "process", "--key", "make", feed=self.text()).stdout
        return " ".join(re.search(r"Path (.*?)\n\n", screen, re.DOTALL)[1].split())


class Cases(TestCase):
    def test_from_the_last_exec_or_else_the_fork(self):
        machine = Machine().at(1).fork(SHELL, 101).at(2).fork(SHELL, 102)
        machine.at(3).exec(101, "env").at(5).exec(101, "cc").at(9).exit(102).at(25).exit(101)
        self.assertEqual(machine.cases(), [("sh", 2, 7), ("cc", 5, 20)])

    def test_a_process_lasts_until_its_last_thread_exits(self):
        for machine in Machine(), Machine(without=["task_newtask"], group_dead=True):
            machine.at(1).spawn(SHELL, 101, "jvm").fork(101, 102, CLONE_THREAD)
            machine.fork(102, 103, CLONE_THREAD).at(4).exit(102, is_last=False)
            machine.at(6).exit(101, is_last=False).at(11).exit(103)
            self.assertEqual(machine.cases(), [("jvm", 1, 10)])

    def test_what_may_be_a_thread_is_no_case(self):
        machine = Machine(without=["task_newtask"]).at(1).spawn(SHELL, 101, "jvm")
        machine.fork(101, 102, CLONE_THREAD).at(4).exit(102).at(6).exit(101)
        self.assertEqual(machine.cases(), [("jvm", 1, 5)])
        self.assertIn("-e task", machine.notes())

    def test_the_end_of_a_group_shows_that_a_child_was_a_process(self):
        machine = Machine(without=["task_newtask"], group_dead=True)
        self.assertEqual(machine.at(1).fork(SHELL, 101).at(4).exit(101).cases(), [("sh", 1, 3)])

    def test_a_thread_that_calls_exec_takes_its_leaders_place(self):
        machine = Machine().at(1).spawn(SHELL, 101, "go").fork(101, 102, CLONE_THREAD)
        machine.at(5).exit(101).at(6)
        machine.cpus[101] = machine.cpus.pop(102)
        machine.exec(101, "next", old_tid=102).at(9).exit(101)
        self.assertEqual(machine.cases(), [("next", 6, 3)])
        self.assertEqual(column(machine.ask("latency")["totals"], "unfinished"), [0])

    def test_a_tid_that_is_used_again(self):
        machine = Machine().at(1).spawn(SHELL, 101, "cc").at(3).exit(101)
        machine.at(10).spawn(SHELL, 101, "ld").at(17).exit(101)
        self.assertEqual(machine.cases(), [("cc", 1, 2), ("ld", 10, 7)])

    def test_a_tid_that_is_used_again_after_a_missing_exit(self):
        machine = Machine(without=["sched_switch"]).at(1).spawn(SHELL, 101, "cc")
        machine.at(10).spawn(SHELL, 101, "ld").at(17).exit(101)
        self.assertSameItems(
            pick(machine.ask("latency")["latency"], "key", "count", "excluded", "unfinished"),
            [("cc", 0, 1, 0), ("ld", 1, 0, 0)])

    def test_a_process_from_before_the_trace_is_no_case(self):
        machine = Machine().exists(50, "old").at(1).spawn(SHELL, 101, "cc").at(3).exit(101)
        self.assertEqual(machine.at(8).exit(50).cases(), [("cc", 1, 2)])
        self.assertIn("whose start is not in the trace", machine.notes())

    def test_one_that_outlives_the_trace_is_unfinished(self):
        for without in [], ["task_rename", "sched_switch"]:
            machine = Machine(without).at(1).spawn(SHELL, 101, "daemon").spawn(SHELL, 102, "cc")
            rows = machine.at(2).exit(102).at(31).ask("latency", "--key", "daemon")["latency"]
            self.assertEqual(pick(rows, "count", "unfinished", "unfinished_max_ns"),
                             [(0, 1, 30 * MS)])

    def test_a_gap_excludes_only_the_processes_that_it_touches(self):
        machine = Machine().at(1).spawn(SHELL, 101, "long").at(5).lose()
        machine.at(6).fork(SHELL, 102).at(7).exec(102, "short").at(9).exit(102).at(12).exit(101)
        self.assertSameItems(pick(machine.ask("latency")["latency"], "key", "count", "excluded"),
                             [("long", 0, 1), ("short", 1, 0)])

    def test_a_kernel_thread_is_no_case(self):
        machine = Machine().exists(2, "kthreadd").at(1).fork(2, 101).spawn(101, 102, "modprobe")
        self.assertEqual(machine.at(4).exit(102).at(9).exit(101).cases(), [("modprobe", 1, 3)])

    def test_a_report_without_switches_opens_with_them(self):
        machine = Machine(without=["sched_switch"]).at(1).spawn(SHELL, 101, "cc").at(8).exit(101)
        rows = table("longest", "report", "-", feed=machine.text())
        self.assertEqual(pick(rows, "key", "dur_ns"), [("cc", 7 * MS)])

    def test_a_budget(self):
        trace = self.file_with(Machine().at(1).spawn(SHELL, 101, "cc").at(21).exit(101).text())
        for limit, status in (19, 1), (21, 0):
            budget = self.file_with(f"[cc]\nkind=process\nkey=cc\nmax={limit}ms\n".encode())
            run("check", "--budget", budget, trace, status=status)


def make(**options):
    return Machine(**options).at(0).spawn(SHELL, 101, "make")


def serial_build(jobs, length):
    machine = make()
    for job in range(jobs):
        machine.at(job * length).spawn(101, 1000 + job, "cc").sleep(101)
        machine.at((job + 1) * length).exit(1000 + job, wakes=101)
    return machine


class Paths(TestCase):
    def parallel_build(self, **options):
        """Only `gen` and `big` matter, but `side` wakes make while each of them runs."""
        machine = make(**options).at(10).spawn(101, 102, "gen").spawn(101, 103, "side").sleep(101)
        machine.at(100).exit(103, wakes=101).at(101).spawn(101, 104, "side").sleep(101)
        machine.at(110).exit(102, wakes=101).at(115).spawn(101, 105, "big").sleep(101)
        machine.at(300).exit(104, wakes=101).at(301).sleep(101)
        return machine.at(315).exit(105, wakes=101).at(320).exit(101)

    def test_a_job_has_the_path_from_its_fork_to_its_exit(self):
        for without in [], ["sched_wakeup_new"], ["task_newtask", "task_rename"]:
            self.assertEqual(self.parallel_build(without=without).path(),
                             [("make", 10), ("gen", 100), ("make", 5), ("big", 200), ("make", 5)])

    def test_the_causes_are_those_of_the_path(self):
        expected = {"make": 20 * MS, "gen": 100 * MS, "big": 200 * MS}
        for name, options in ("causes", []), ("summary", ["--summary"]):
            rows = self.parallel_build().ask("why", "--key", "make", *options)[name]
            self.assertEqual(sums(pick(rows, "comm", "dur_ns")), expected)

    def test_text_names_the_long_steps(self):
        self.assertEqual(self.parallel_build().told(),
                         "gen 100 ms > big 200 ms; 20.0 ms in shorter hops")

    def test_a_grandchild_hands_the_path_to_its_own_parent(self):
        machine = make().at(5).spawn(101, 102, "gcc").sleep(101).at(8).spawn(102, 103, "cc1")
        machine.sleep(102).at(50).exit(103, wakes=102).at(52).exit(102, wakes=101).at(53).exit(101)
        self.assertEqual(machine.path(),
                         [("make", 5), ("gcc", 3), ("cc1", 42), ("gcc", 2), ("make", 1)])

    def test_a_pipe_or_a_token_hands_the_path_to_a_sibling(self):
        machine = make().at(1).spawn(101, 102, "sort").spawn(101, 103, "uniq").sleep(101)
        machine.at(30).sleep(103).at(40).wake(102, 103).at(45).exit(102)
        machine.at(60).exit(103, wakes=101).at(61).exit(101)
        self.assertEqual(machine.path(), [("make", 1), ("sort", 39), ("uniq", 20), ("make", 1)])

    def test_a_lock_does_not(self):
        machine = make().at(1).spawn(101, 102, "side").spawn(101, 103, "cc").sleep(101)
        machine.at(30).sleep(103, "D").at(40).wake(102, 103).at(45).exit(102)
        machine.at(60).exit(103, wakes=101).at(61).exit(101)
        self.assertEqual(machine.path(), [("make", 1), ("cc", 59), ("make", 1)])
        self.assertEqual(keyed(machine.ask("why", "--key", "make")["causes"], "comm", "dur_ns"),
                         {"make": 2 * MS, "cc": 49 * MS, "side": 10 * MS})

    def test_vfork_does_not_put_a_job_on_the_path(self):
        machine = make().at(5).fork(101, 102).sleep(101, "D").at(7).wake(102, 101).exec(102, "side")
        self.assertEqual(machine.at(9).exit(102).at(20).exit(101).path(), [("make", 20)])

    def test_a_server_is_on_the_path_only_while_it_is_waited_for(self):
        machine = make().exists(50, "server").exists(60, "kworker/0:1")
        machine.at(10).sleep(101).at(30).wake(50, 101).at(40).sleep(101).at(45).wake(60, 101)
        self.assertEqual(machine.at(50).exit(101).path(),
                         [("make", 10), ("server", 20), ("make", 20)])

    def test_the_path_ends_with_the_last_thread(self):
        machine = make().at(10).fork(101, 102, CLONE_THREAD).at(15).exit(101).at(50).exit(102)
        self.assertEqual(pick(machine.steps(), "tid", "dur_ns"), [(101, 10 * MS), (102, 40 * MS)])

    def test_short_hops_join_a_neighbour(self):
        machine = make().at(1000).spawn(101, 102, "true").sleep(101).at(1001).exit(102, wakes=101)
        self.assertEqual(pick(machine.at(2000).exit(101).steps(), "comm", "dur_ns", "own_ns"),
                         [("make", 2000 * MS, 1999 * MS)])

    def test_thousands_of_jobs_share_a_step(self):
        machine = serial_build(3000, 1).spawn(101, 102, "ld").sleep(101)
        machine.at(4000).exit(102, wakes=101).exit(101)
        self.assertEqual(pick(machine.steps(), "comm", "tid", "dur_ns", "hops"),
                         [("cc", None, 3000 * MS, 3000), ("ld", 102, 1000 * MS, 1)])
        self.assertEqual(machine.told(), "3,000 short hops 3.00 s (mostly cc) > ld 1.00 s")

    def test_the_table_has_the_steps_for_which_text_has_no_room(self):
        machine = serial_build(25, 4).exit(101)
        self.assertEqual(column(machine.steps(), "tid"), list(range(1000, 1025)))
        self.assertEqual(machine.told(), "25 short hops 100 ms (mostly cc)")

    def test_other_kinds_have_no_path(self):
        text = self.parallel_build().text()
        self.assertEqual(table("path", "why", "-", "--kind", "sleep", feed=text), [])


class Recording(TestCase):
    def test_each_process_lasts_from_its_exec_to_its_exit(self):
        events = oracle(MAKE).events
        execs = {each.tid: each.time for each in events if each.name == "sched_process_exec"}
        self.assertSameItems(
            pick(table("worst", "latency", MAKE, "--kind", "process"), "tid", "dur_ns"),
            [(each.tid, each.time - execs[each.tid]) for each in events
             if each.name == "sched_process_exit" and each.tid in execs])

    def test_the_path_is_the_makefiles_longest_chain_and_covers_the_delay(self):
        options = "why", MAKE, "--kind", "process", "--key", "make"
        [delay], steps = table("delays", *options), table("path", *options)
        self.assertEqual([name for name in column(steps, "comm") if name != "make"][-3:],
                         ["codegen", "cc-big", "link"])
        self.assertEqual(column(steps, "start_ns") + [delay["start_ns"] + delay["dur_ns"]],
                         [delay["start_ns"]] + [row["start_ns"] + row["dur_ns"] for row in steps])

    def test_perfs_own_records_of_forks_and_exits(self):
        """The times are those that `perf script --ns --show-task-events` prints."""
        rows = table("worst", "latency", ROOT / "tests/data/sched.data.xz", "--kind", "process")
        lengths = keyed(rows, "key", "dur_ns")
        self.assertEqual(lengths["second-owner"], 132_475_180_163 - 132_463_948_721)
        self.assertNotIn("pi-mid", lengths)  # a thread
