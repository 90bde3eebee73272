# SPDX-License-Identifier: GPL-2.0-or-later
"""What `report` opens with, on schedules that are written here."""
import re

from analysis.test_throttling import CFS, Machine
from harness import TestCase, column, pick, run, table, tables

FIFO_90, FIFO_50, FIFO_10, NORMAL = 9, 49, 89, 120
US, MS = 1000, 1_000_000


class Cpu:
    """ftrace's text of one CPU. Times are in microseconds, and the clock only runs forwards."""

    def __init__(self, prios):
        self.prios = {"idle": NORMAL, **prios}
        self.current, self.now, self.text = "idle", 0, bytearray(b"# tracer: nop\n")

    def tid(self, task):
        return list(self.prios).index(task)

    def event(self, name, fields, flags="d..2."):
        self.text += (f"{self.current}-{self.tid(self.current)} [000] {flags} "
                      f"{1 + self.now / 1e6:.6f}: {name}: {fields}\n").encode()

    def switch(self, state, task):
        self.event("sched_switch",
                   f"prev_comm={self.current} prev_pid={self.tid(self.current)} "
                   f"prev_prio={self.prios[self.current]} prev_state={state} ==> "
                   f"next_comm={task} next_pid={self.tid(task)} next_prio={self.prios[task]}")
        self.current = task

    def wake(self, task, flags="d.h2."):
        """From an interrupt, unless the flags say otherwise."""
        self.event("sched_waking",
                   f"comm={task} pid={self.tid(task)} prio={self.prios[task]} target_cpu=000",
                   flags)

    def runs(self, length):
        self.now += length

    def burst(self, holder, length, *victims):
        """The victims are woken just after the holder starts, and run once it has ended."""
        self.runs(1000)
        self.wake(holder)
        self.runs(5)
        self.switch("R", holder)
        for victim in victims:
            self.wake(victim)
        self.runs(length)
        for task in *victims, "idle":
            self.switch("S", task)
            self.runs(10)
        return self

    def findings(self, *options):
        return table("findings", "report", "-", *options, feed=self.text)

    def screen(self):
        return run("report", "-", feed=self.text).stdout.split("\nTrace\n")[0]


class Ranking(TestCase):
    def test_one_fault_is_one_row(self):
        cpu = Cpu({"hog": FIFO_90, "audio": FIFO_50, "shell": NORMAL, "kworker/0:1": NORMAL})
        for length in 30_000, 40_000, 20_000:
            cpu.burst("hog", length, "audio", "shell", "kworker/0:1")
        rows = [row for row in cpu.findings("--top", 10) if row["max_ns"] > MS]
        self.assertEqual(
            pick(rows, "comm", "kind", "finding", "cause", "count", "sum_ns", "max_ns"),
            [("audio", "wakeup", "preempted", "task", 3, 90 * MS, 40 * MS)])
        self.assertIn("at least 3 times, for 90.0 ms in all. It also delayed shell:3.",
                      rows[0]["summary"])

    def test_each_row_names_its_delay(self):
        cpu = Cpu({"hog": FIFO_90, "gpu": FIFO_90, "audio": FIFO_50})
        cpu.burst("gpu", 9000, "audio").burst("hog", 30_000, "audio")
        found = tables("report", "-", feed=cpu.text)
        delays = {row["id"]: row["dur_ns"] for row in found["delays"]}
        self.assertEqual([delays[row["delay"]] for row in found["findings"][:2]], [30 * MS, 9 * MS])

    def test_the_recorder_and_housekeeping_rank_below_the_workload(self):
        for other, prio in ("trace-cmd", NORMAL), ("rcuc/0", FIFO_10), ("watchdogd", FIFO_50):
            cpu = Cpu({"hog": FIFO_90, "gpu": FIFO_90, "shell": NORMAL, other: prio})
            cpu.burst("hog", 30_000, other).burst("gpu", 20_000, "shell")
            self.assertEqual(column(cpu.findings()[:2], "comm"), ["shell", other])
            self.assertNotIn(other, cpu.screen())

    def test_a_real_time_task_outranks_a_longer_delay(self):
        cpu = Cpu({"hog": FIFO_90, "gpu": FIFO_90, "audio": FIFO_50, "shell": NORMAL})
        cpu.burst("hog", 20_000, "shell").burst("gpu", 5000, "audio")
        self.assertEqual(column(cpu.findings()[:2], "comm"), ["audio", "shell"])

    def test_batch_and_query_rank_as_a_report_does(self):
        cpu = Cpu({"hog": FIFO_90, "gpu": FIFO_90, "audio": FIFO_50, "shell": NORMAL})
        for _ in range(12):
            cpu.burst("hog", 20_000, "shell")
        path = self.file_with(cpu.burst("gpu", 9000, "audio").text, "trace.txt")
        found = tables("batch", path, "--run", "findings,delays")
        self.assertEqual(set(column(found["delays"], "comm")), {"shell"})
        for rows in found["findings"], tables("query", "select * from findings", path)["result"]:
            self.assertEqual(pick(rows[:2], "comm", "count", "delay"),
                             [("audio", 1, None), ("shell", 12, None)])

    def test_an_unusual_delay_outranks_a_longer_one_that_is_usual(self):
        cpu = Cpu({"hog": FIFO_90, "gpu": FIFO_90, "batch": NORMAL, "shell": NORMAL})
        for _ in range(8):
            cpu.burst("hog", 30_000, "batch").burst("gpu", 50, "shell")
        cpu.burst("gpu", 15_000, "shell")
        self.assertEqual(pick(cpu.findings()[:2], "comm", "count"), [("shell", 1), ("batch", 8)])

    def test_a_delay_that_recurs_outranks_a_single_one(self):
        cpu = Cpu({"hog": FIFO_90, "gpu": FIFO_90, "once": NORMAL, "often": NORMAL})
        cpu.burst("hog", 22_000, "once").burst("gpu", 20_000, "often").burst("gpu", 20_000, "often")
        self.assertEqual(column(cpu.findings()[:2], "comm"), ["often", "once"])

    def test_a_quiet_trace_says_so(self):
        cpu = Cpu({"hog": FIFO_90, "watchdogd": FIFO_50}).burst("hog", 27, "watchdogd")
        self.assertIn("No delay stands out.", cpu.screen())
        self.assertNotIn("What to do", cpu.screen())

    def test_housekeeping_that_waits_its_turn_does_not_stand_out(self):
        for length, stands_out in (30_000, False), (90_000, True):
            cpu = Cpu({"sleep": NORMAL, "rcu_preempt": NORMAL})
            cpu.burst("sleep", length, "rcu_preempt")
            self.assertEqual("What to do" in cpu.screen(), stands_out)

    def test_stalls_of_the_machine_take_one_row_below_a_cause_that_is_shown(self):
        cpu = Cpu({"hog": FIFO_90, "shell": NORMAL, "web": NORMAL, "mail": NORMAL, "cron": NORMAL})
        for task, length in ("web", 60_000), ("mail", 50_000):
            cpu.wake(task)
            cpu.runs(length)
            cpu.switch("R", task)
            cpu.runs(10)
            cpu.switch("S", "idle")
        cpu.burst("hog", 30_000, "shell").burst("hog", 11_000, "cron")
        self.assertEqual(re.findall(r"(?m)^\d\. (.*),", cpu.screen()),
                         ["shell: preempted", "web: likely idle_exit"])

    def test_the_recorder_s_start_up_does_not_speak_for_later_contention(self):
        cpu = Cpu({"trace-cmd": NORMAL, "rival": NORMAL, "worker": NORMAL})
        cpu.burst("trace-cmd", 40_000, "worker").burst("rival", 30_000, "worker")
        self.assertIn("rival:2", cpu.findings()[0]["summary"])

    def test_a_crowd_does_not_push_out_a_quiet_task(self):
        crowd = {f"worker{i}": NORMAL for i in range(500)}
        cpu = Cpu({"hog": FIFO_90, "gpu": FIFO_90, "audio": FIFO_50, **crowd})
        cpu.burst("gpu", 3000, "audio")
        for turn in range(20):
            cpu.burst("hog", 5000 + turn, *crowd)
        self.assertEqual(pick(cpu.findings()[:1], "comm", "max_ns"), [("audio", 3 * MS)])

    def test_advice_follows_the_findings(self):
        cpu = Cpu({"hog": FIFO_90, "audio": FIFO_50}).burst("hog", 30_000, "audio")
        self.assertRegex(cpu.screen(),
                         r"(?s)\A1\. audio: preempted, 30.0 ms\n.*\nWhat to do\n.*hog")


class RealTimeSleeps(TestCase):
    def sleeper(self):
        cpu = Cpu({"high": FIFO_90, "mid": FIFO_50, "low": FIFO_10})
        cpu.wake("low")
        cpu.switch("R", "low")
        cpu.runs(100)
        cpu.wake("high")
        cpu.switch("R+", "high")
        cpu.runs(100)
        cpu.switch("S", "low")
        cpu.runs(100)
        return cpu

    def hand_back(self, cpu):
        cpu.runs(100)
        cpu.wake("high", "d..2.")
        cpu.switch("R+", "high")
        cpu.runs(100)
        cpu.switch("S", "low")
        return cpu.findings()

    def test_an_inversion_is_the_sleeper_s_fault(self):
        cpu = self.sleeper()
        cpu.wake("mid")
        cpu.switch("R+", "mid")
        cpu.runs(80_000)
        cpu.switch("S", "low")
        rows = [row for row in self.hand_back(cpu) if row["max_ns"] > MS]
        self.assertEqual(pick(rows, "comm", "kind", "finding", "max_ns"),
                         [("high", "sleep", "priority_inversion", 80_200 * US)])

    def test_an_inversion_outranks_the_preemption_by_its_victim_that_follows(self):
        cpu = self.sleeper()
        cpu.wake("mid")
        cpu.switch("R+", "mid")
        cpu.runs(50_000)
        cpu.switch("S", "low")
        cpu.wake("high", "d..2.")
        cpu.switch("R+", "high")
        cpu.runs(400_000)
        cpu.switch("S", "low")
        self.assertRegex(cpu.screen(), r"\A1\. high: priority_inversion")
        self.assertNotIn("low: preempted", cpu.screen())

    def test_waiting_for_work_is_no_fault(self):
        cpu = self.sleeper()
        cpu.switch("S", "idle")
        cpu.runs(500_000)
        cpu.wake("low")
        cpu.switch("R", "low")
        self.assertEqual([row for row in self.hand_back(cpu) if row["max_ns"] > MS], [])


class Wakers(TestCase):
    def woken_by(self, thread, after):
        cpu = Cpu({"shell": NORMAL, thread: FIFO_10})
        cpu.switch("R", thread)
        cpu.runs(10)
        cpu.switch("S", "shell")
        cpu.runs(5000)
        cpu.event("local_timer_entry", "vector=236", "d.h1.")
        cpu.event("local_timer_exit", "vector=236", "d.h1.")
        cpu.runs(after)
        cpu.wake(thread, "d..2.")
        cpu.switch("R+", thread)
        return table("chain", "why", "-", "--task", thread, "--kind", "sleep",
                     feed=cpu.text)[0]["woken_by"]

    def test_a_softirq_thread_that_irq_exit_wakes_was_not_waiting_for_the_task_under_it(self):
        self.assertEqual(self.woken_by("ksoftirqd/0", 3), "interrupt")
        self.assertEqual(self.woken_by("ktimers/0", 3), "interrupt")
        self.assertEqual(self.woken_by("ksoftirqd/0", 900), "task")
        self.assertEqual(self.woken_by("worker", 3), "task")

    def test_the_priority_during_the_wait_decides(self):
        cpu = Cpu({"servo": FIFO_90, "planner": FIFO_50})
        cpu.switch("R", "servo")
        cpu.event("tracing_mark_write", "B|1|request")
        cpu.wake("planner", "d..2.")
        cpu.prios["servo"] = FIFO_10
        cpu.runs(10)
        cpu.switch("R+", "planner")
        cpu.runs(40_000)
        cpu.switch("S", "servo")
        cpu.prios["servo"] = FIFO_90
        cpu.runs(10)
        cpu.event("tracing_mark_write", "E|1")
        cpu.switch("S", "idle")
        self.assertEqual(column(cpu.findings()[:1], "finding"), ["preempted"])


class Words(TestCase):
    def worst(self, cpu, task, kind):
        return table("delays", "why", "-", "--task", task, "--kind", kind, feed=cpu.text)[0]

    def test_a_stopped_task_was_not_waiting_for_the_work_of_its_waker(self):
        for state in "TS":
            cpu = Cpu({"player": NORMAL, "shell": NORMAL})
            cpu.switch("R", "player")
            cpu.runs(10)
            cpu.switch(state, "shell")
            cpu.runs(120_000)
            cpu.wake("player", "d..2.")
            cpu.switch("S", "player")
            delay = self.worst(cpu, "player", "sleep")
            self.assertEqual("stopped by a signal for 120 ms (100%), until shell:2 woke it"
                             in delay["summary"], state == "T")
            self.assertEqual("-e signal" in delay["advice"], state == "T")

    def test_advice_names_the_weights_behind_an_unfair_turn(self):
        for prio, length, words in ((NORMAL, 400_000, ["cpu.weight"]), (139, 400_000, ["nice 19"]),
                                    (NORMAL, 20_000, [])):
            cpu = Cpu({"batch": NORMAL, "api": prio}).burst("batch", length, "api")
            advice = self.worst(cpu, "api", "wakeup")["advice"]
            self.assertEqual([word for word in ("cpu.weight", "nice 19") if word in advice], words)

    def test_only_a_device_s_softirq_has_an_interrupt_to_move(self):
        for vector, name, advice in ((1, "TIMER", "which timers"), (9, "RCU", "rcu_nocbs"),
                                     (3, "NET_RX", "Move the interrupt")):
            cpu = Cpu({"audio": FIFO_50, "shell": NORMAL})
            cpu.switch("R", "shell")
            cpu.wake("audio")
            cpu.event("softirq_entry", f"vec={vector} [action={name}]", "..s1.")
            cpu.runs(9000)
            cpu.event("softirq_exit", f"vec={vector} [action={name}]", "..s1.")
            cpu.switch("R+", "audio")
            self.assertIn(advice, self.worst(cpu, "audio", "wakeup")["advice"])


class WithoutAScheduler(TestCase):
    def test_it_opens_with_what_the_trace_measures(self):
        cpu = Cpu({"player": NORMAL})
        cpu.current = "player"
        for length in 4000, 48_000:
            cpu.event("tracing_mark_write", "B|1|decode")
            cpu.runs(length)
            cpu.event("tracing_mark_write", "E|1")
        cpu.event("irq_handler_entry", "irq=4 name=uart0", "d.h1.")
        cpu.runs(1500)
        cpu.event("irq_handler_exit", "irq=4 ret=handled", "d.h1.")
        self.assertEqual(
            pick(table("longest", "report", "-", feed=cpu.text), "kind", "key", "count",
                 "dur_ns"), [("marker", "decode", 2, 48 * MS), ("irq", "uart0", 1, 1500 * US)])
        self.assertRegex(cpu.screen(), r"\ALongest cases\n.*\n  marker +decode .* 48.0 ms\n")

    def test_a_trace_with_a_scheduler_has_no_such_table(self):
        cpu = Cpu({"hog": FIFO_90, "audio": FIFO_50}).burst("hog", 30_000, "audio")
        self.assertNotIn("longest", tables("report", "-", feed=cpu.text))


class Notes(TestCase):
    def test_a_note_that_bears_on_the_figures_is_printed_beside_csv(self):
        cpu = Cpu({"hog": FIFO_90, "audio": FIFO_50}).burst("hog", 30_000, "audio")
        cpu.current = "audio"
        cpu.switch("S", "idle")
        self.assertIn("leaves the CPU without having arrived",
                      run("sched", "-", "-f", "csv", feed=cpu.text).stderr)


class Groups(TestCase):
    def test_each_cgroup_is_a_finding_of_its_own(self):
        for address, comms in (0xa0, ["victim"]), (0xb0, ["other", "victim"]):
            machine = Machine().wake(0, "other", cpu=1, target=1).switch(0, "R", "other", cpu=1)
            machine.switch(10, "R", "idle").switch(20, "R", "idle", cpu=1)
            if address != 0xa0:
                machine.expire(69, CFS, address=address).switch(70, "R", "other", cpu=1)
            machine.expire(99, CFS).switch(100, "R", "victim")
            if address == 0xa0:
                machine.switch(100, "R", "other", cpu=1)
            rows = table("findings", "report", "-", feed=machine.text.encode())
            self.assertEqual(sorted(row["comm"] for row in rows if row["finding"] == "throttled"),
                             comms)
