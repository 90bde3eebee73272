# SPDX-License-Identifier: GPL-2.0-or-later
"""The findings that depend on who held a CPU, on schedules that are written here."""
from harness import TestCase, column, run, tables

FIFO_90, FIFO_50, NICE_0, NICE_19 = 9, 49, 120, 139
TIDS = {"victim": 1, "holder": 2, "owner": 3}


class Schedule:
    """ftrace's text of one CPU. Times are in microseconds."""

    def __init__(self, **prios):
        self.prios = prios
        self.current = "victim"
        self.text = "# tracer: nop\n"

    def event(self, time, name, fields, flags="d..2."):
        self.text += (f"{self.current}-{TIDS[self.current]} [000] {flags} "
                      f"{1 + time / 1e6:.6f}: {name}: {fields}\n")

    def switch(self, time, state, task):
        self.event(time, "sched_switch",
                   f"prev_comm={self.current} prev_pid={TIDS[self.current]} "
                   f"prev_prio={self.prios[self.current]} prev_state={state} ==> "
                   f"next_comm={task} next_pid={TIDS[task]} next_prio={self.prios[task]}")
        self.current = task

    def wake(self, time, task):
        self.event(time, "sched_waking",
                   f"comm={task} pid={TIDS[task]} prio={self.prios[task]} target_cpu=000")

    def interrupt(self, time, length, name="eth0"):
        if name == "local_timer":
            self.event(time, "local_timer_entry", "vector=236", "d.h1.")
            self.event(time + length, "local_timer_exit", "vector=236", "d.h1.")
        else:
            self.event(time, "irq_handler_entry", f"irq=5 name={name}", "d.h1.")
            self.event(time + length, "irq_handler_exit", "irq=5 ret=handled", "d.h1.")

    def waits(self, *lengths):
        """The victim is woken, and waits behind the holder for each of these."""
        for index, length in enumerate(lengths):
            start = 100_000 * index
            self.switch(start + 10, "S", "holder")
            self.wake(start + 100, "victim")
            self.switch(start + 100 + length, "R+", "victim")
        return self

    def worst(self, *options):
        found = tables("why", "-", "--top", 1, "--task", "victim", *options,
                       feed=self.text.encode())
        return found["delays"][0] | found


class Holders(TestCase):
    def finding(self, victim, holder, *lengths):
        schedule = Schedule(victim=victim, holder=holder).waits(*lengths)
        return schedule.worst("--kind", "wakeup")["finding"]

    def test_nice_values_rank_alike(self):
        self.assertEqual(self.finding(NICE_0, NICE_19, 5000), "cpu_contention")
        self.assertEqual(self.finding(NICE_19, NICE_0, 5000), "cpu_contention")
        self.assertEqual(self.finding(NICE_0, FIFO_50, 5000), "preempted")

    def test_a_lone_wait_is_measured_against_a_millisecond(self):
        self.assertEqual(self.finding(FIFO_90, NICE_0, 1100), "not_preempted")
        self.assertEqual(self.finding(FIFO_90, FIFO_50, 1100), "not_preempted")
        self.assertEqual(self.finding(FIFO_90, NICE_0, 900), "cpu_contention")
        self.assertEqual(self.finding(FIFO_90, FIFO_90, 5000), "cpu_contention")

    def test_other_waits_show_what_a_switch_takes(self):
        self.assertEqual(self.finding(FIFO_90, NICE_0, 5, 6, 400, 5), "not_preempted")
        self.assertEqual(self.finding(FIFO_90, NICE_0, 500, 600, 1500, 500), "cpu_contention")

    def test_throttling_fits_too_without_timer_events(self):
        delay = Schedule(victim=FIFO_90, holder=NICE_0).waits(5000).worst("--kind", "wakeup")
        self.assertEqual(delay["certainty"], "likely")
        self.assertIn("throttling", delay["summary"])
        self.assertIn("holder:2", delay["advice"])
        self.assertIn("holder:2 holds the CPU", "".join(column(delay["evidence"], "text")))

    def test_an_inversion_needs_a_sleeping_real_time_victim(self):
        for victim, holder, finding in ((FIFO_90, FIFO_50, "priority_inversion"),
                                        (FIFO_90, NICE_0, "priority_inversion"),
                                        (FIFO_50, FIFO_90, "preempted"),
                                        (100, NICE_0, "cpu_contention")):
            schedule = Schedule(victim=victim, holder=holder, owner=NICE_19)
            schedule.switch(10, "S", "owner")
            schedule.switch(20, "R+", "holder")
            schedule.switch(9000, "S", "owner")
            schedule.wake(9010, "victim")
            schedule.switch(9020, "R+", "victim")
            delay = schedule.worst("--kind", "sleep")
            self.assertEqual(delay["finding"], finding)
            self.assertIn("owner:3", delay["advice"])


class Interrupts(TestCase):
    def behind(self, count, length, name):
        schedule = Schedule(victim=FIFO_50, holder=FIFO_90)
        schedule.switch(10, "R+", "holder")
        for index in range(count):
            schedule.interrupt(20 + index * (length + 2), length, name)
        schedule.switch(30 + count * (length + 2), "S", "victim")
        title = run("why", "-", feed=schedule.text.encode()).stdout.splitlines()[0]
        delay = schedule.worst()
        self.assertEqual(delay["finding"], "irq_storm")
        return title.split()[-1], delay["certainty"], delay["summary"]

    def test_three_are_no_storm(self):
        self.assertEqual(self.behind(3, 100, "eth0")[:2], ("interrupts", "shown"))
        title, _, summary = self.behind(50, 100, "eth0")
        self.assertEqual(title, "irq_storm")
        self.assertIn("50 bursts", summary)

    def test_a_long_tick_may_be_the_host(self):
        _, certainty, summary = self.behind(1, 5000, "local_timer")
        self.assertEqual(certainty, "likely")
        self.assertIn("host", summary)
        self.assertEqual(self.behind(1, 50, "local_timer")[1], "shown")
