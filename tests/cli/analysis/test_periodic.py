# SPDX-License-Identifier: GPL-2.0-or-later
"""Timer slack and periodic tasks, on loops that are written here and on real ones."""
from harness import ROOT, TestCase, column, keyed, run, table, tables

PERIODIC = ROOT / "tests/data/periodic.dat"
TASKS = {"swapper/0": (0, 120), "loop": (7, 49), "hog": (8, 9)}
US = 1000
PERIOD = 10_000
AHEAD = 3_000_000  # the timers' clock is this far ahead of the trace's


class Machine:
    """ftrace's text of one CPU, on which `loop` works and sleeps. Times are in microseconds."""

    def __init__(self, fires_overdue_timers=True):
        self.fires_overdue_timers = fires_overdue_timers
        self.current, self.now, self.timer = "swapper/0", 0, 0x1000
        self.text = "# tracer: nop\n"
        self.wake()
        self.switch("R", "loop")

    def event(self, name, fields, flags="d..2."):
        self.text += (f"{self.current}-{TASKS[self.current][0]} [000] {flags} "
                      f"{1 + self.now / 1e6:.6f}: {name}: {fields}\n")

    def switch(self, state, task):
        (tid, prio), (next_tid, next_prio) = TASKS[self.current], TASKS[task]
        self.event("sched_switch",
                   f"prev_comm={self.current} prev_pid={tid} prev_prio={prio} prev_state={state} "
                   f"==> next_comm={task} next_pid={next_tid} next_prio={next_prio}")
        self.current = task

    def wake(self, task="loop", flags="d.h2."):
        tid, prio = TASKS[task]
        self.event("sched_waking", f"comm={task} pid={tid} prio={prio} target_cpu=000", flags)

    def arm(self, due, slack=0, function="hrtimer_wakeup"):
        self.event("hrtimer_start",
                   f"hrtimer={self.timer:x} function={function} "
                   f"expires={(AHEAD + due + slack) * US} softexpires={(AHEAD + due) * US}")

    def fire(self, wakes=True, function="hrtimer_wakeup"):
        self.event("hrtimer_expire_entry", f"hrtimer={self.timer:x} function={function} "
                   f"now={(AHEAD + self.now) * US}", "d.h1.")
        if wakes:
            self.wake()
        self.event("hrtimer_expire_exit", f"hrtimer={self.timer:x}", "d.h1.")

    def sleep(self, until, function="hrtimer_wakeup"):
        """The timer fires at `until`, and the task runs 10 us later."""
        self.switch("S", "swapper/0")
        self.now = until
        self.fire(function=function)
        self.now += 10
        self.switch("R", "loop")

    def sleep_until(self, due, slack=0, late=0):
        self.timer += 0x10
        self.arm(due, slack)
        if due > self.now:
            self.sleep(due + late)
        elif self.fires_overdue_timers:
            self.fire()

    def work(self, length):
        if callable(length):
            length(self)
        else:
            self.now += length

    def hog(self, length):
        self.wake("hog")
        self.switch("R+", "hog")
        self.now += length
        self.switch("S", "loop")

    def lose(self):
        self.text += "CPU:0 [LOST 5 EVENTS]\n"

    def loop(self, *jobs, first=PERIOD, period=PERIOD):
        for index, job in enumerate(jobs):
            self.sleep_until(first + index * period)
            self.work(job)
        self.next_due = first + len(jobs) * period
        return self

    def interval_loop(self, *jobs):
        """A timerfd: each read arms it again, for the first period that lies ahead."""
        function, due = "timerfd_tmrproc", PERIOD
        self.arm(due, function=function)
        for job in jobs:
            if due > self.now:
                self.sleep(due, function)
            due = (self.now // PERIOD + 1) * PERIOD
            self.arm(due, function=function)
            end = self.now + job
            if end > due:
                self.now = due
                self.fire(False, function)
            self.now = end
        self.switch("S", "swapper/0")
        return self

    def rest(self):
        """The trace ends while the task waits for its next period."""
        self.arm(self.next_due)
        self.switch("S", "swapper/0")
        return self

    def table(self, name, *arguments):
        return table(name, *arguments, "-", feed=self.text.encode())

    def lengths(self, kind):
        cases = self.table("worst", "latency", "--kind", kind, "--top", 0, "--task", "loop")
        return [case["dur_ns"] // US for case in sorted(cases, key=lambda case: case["start_ns"])]

    def periodic(self, *columns):
        return [tuple(row[name] for name in columns) for row in self.table("periodic", "latency")]

    def worst(self, kind="timer"):
        found = tables("why", "-", "--top", 1, "--task", "loop", "--kind", kind,
                       feed=self.text.encode())
        return found["delays"][0] | found


def causes(delay):
    return {row["cause"]: row["dur_ns"] // US for row in delay["causes"]}


class Slack(TestCase):
    def nap(self, slack, late):
        machine = Machine()
        machine.sleep_until(5000, slack, late)
        return machine

    def test_a_timer_is_late_from_the_time_that_was_asked_for(self):
        delay = self.nap(8000, 8100).worst()
        self.assertEqual((delay["finding"], delay["certainty"]), ("timer_slack", "shown"))
        self.assertEqual(causes(delay), {"slack": 8000, "timer": 100, "idle": 10})
        self.assertIn("/proc/7/timerslack_ns", delay["advice"])
        self.assertIn("softexpires", " ".join(column(delay["evidence"], "text")))

    def test_only_the_slack_that_was_used_counts(self):
        self.assertEqual(causes(self.nap(8000, 3000).worst()), {"slack": 3000, "idle": 10})

    def test_time_after_expires_is_not_slack(self):
        delay = self.nap(50, 9000).worst()
        self.assertEqual((delay["finding"], delay["certainty"]), ("timer", "likely"))
        self.assertEqual(causes(delay), {"slack": 50, "timer": 8950, "idle": 10})

    def test_slack_inside_a_longer_delay(self):
        machine = Machine()
        machine.event("tracing_mark_write", "B|7|request")
        machine.sleep_until(5000, 8000, 8000)
        machine.event("tracing_mark_write", "E")
        self.assertEqual(causes(machine.worst("marker")),
                         {"timer": 5000, "slack": 8000, "idle": 10})


class Series(TestCase):
    LONG = (2000,) * 5 + (35_000,) + (2000,) * 6

    def test_overdue_timers_are_late_whether_or_not_they_fire(self):
        for fires in True, False:
            machine = Machine(fires).loop(*self.LONG).rest()
            self.assertEqual(machine.lengths("timer"),
                             [10] * 6 + [25_010, 17_010, 9010, 1010, 10, 10])
            self.assertEqual(machine.lengths("response"),
                             [2010] * 5 + [35_010, 27_010, 19_010, 11_010, 3010, 2010, 2010])
            self.assertEqual(machine.lengths("period"),
                             [PERIOD] * 5 + [35_000, 2000, 2000, 2000, 9000, PERIOD])
            self.assertEqual(machine.periodic("series", "period_ns", "jobs", "overruns", "missed"),
                             [("absolute", PERIOD * US, 12, 4, 0)])

    def test_an_overrun_of_the_very_first_job(self):
        for fires in True, False:
            machine = Machine(fires).loop(15_000, 2000, 2000, 2000).rest()
            self.assertEqual(machine.lengths("timer"), [10, 5010, 10, 10])

    def test_a_one_off_timer_in_the_past_is_not_late(self):
        machine = Machine().loop(*[2000] * 5)
        machine.sleep_until(1234)
        machine.loop(2000, 2000, first=6 * PERIOD).rest()
        self.assertEqual(machine.lengths("timer"), [10] * 7)

    def test_a_one_off_is_late_from_when_it_was_armed(self):
        machine = Machine()
        machine.now = 50_000
        machine.arm(1234)
        machine.sleep(50_300)
        self.assertEqual(machine.lengths("timer"), [310])
        self.assertEqual(machine.periodic("comm"), [])

    def test_an_interval_timer_misses_activations(self):
        machine = Machine().interval_loop(*self.LONG)
        self.assertEqual(max(machine.lengths("timer")), 25_010)
        self.assertEqual(machine.periodic("jobs", "response_max_ns", "missed"),
                         [(12, 35_010 * US, 2)])
        self.assertEqual(machine.worst()["finding"], "overrun")

    def test_an_interval_timer_keeps_its_period_when_every_job_skips_releases(self):
        for jobs in [25_000] * 12, [8000, 38_000, 28_000, 18_000] * 4, [29_990] * 5 + [2000] * 4:
            machine = Machine().interval_loop(2000, *jobs)
            self.assertEqual(machine.periodic("period_ns"), [(PERIOD * US,)])
            self.assertIn("against a period of 10.0 ms", machine.worst()["summary"])

    def test_a_step_inside_each_job_is_no_finer_period(self):
        machine = Machine().loop(*[lambda it: it.sleep_until(it.now - 10 + 3000)] * 8).rest()
        self.assertEqual(machine.periodic("period_ns"), [(PERIOD * US,)])

    def test_a_loop_that_starts_afresh_after_an_overrun(self):
        machine = Machine().loop(*[2000] * 5, 35_000).loop(*[2000] * 3, first=101_234).rest()
        self.assertEqual(machine.periodic("jobs", "overruns", "missed"), [(9, 1, 3)])

    def test_a_loop_that_slows_down_misses_nothing(self):
        machine = Machine().loop(*[2000] * 5).loop(*[2000] * 6, first=70_000, period=20_000).rest()
        self.assertEqual(machine.periodic("period_ns", "overruns", "missed"), [(20_000 * US, 0, 0)])

    def test_relative_sleeps_have_no_deadline(self):
        machine = Machine()
        jobs = (1000, 3000, 2000, 30_000, 1500, 2500, 1200)
        for job in jobs:
            machine.sleep_until(machine.now + 5000)
            machine.work(job)
        machine.sleep_until(machine.now + 5000)
        self.assertEqual(machine.lengths("response"), [job + 10 for job in jobs])
        self.assertEqual(machine.periodic("series", "overruns"), [("relative", None)])

    def test_relative_sleeps_whose_steps_agree_by_chance(self):
        machine = Machine()
        jobs = (1000,) * 4 + (1003, 997, 1002, 998) * 3
        for job in jobs:
            machine.sleep_until(machine.now + 5000)
            machine.work(job)
        machine.sleep_until(machine.now + 5000)
        self.assertEqual(machine.lengths("response"), [job + 10 for job in jobs])
        self.assertEqual(machine.periodic("series"), [("relative",)])

    def test_irregular_sleeps_are_no_series(self):
        machine = Machine()
        for nap in 5000, 9000, 3100, 7700, 4200, 12_000, 6100, 2500, 8300, 5500, 10_400, 3700:
            machine.sleep_until(machine.now + nap)
            machine.work(100)
        self.assertEqual(machine.periodic("comm"), [])


class Overruns(TestCase):
    def test_the_long_nap_of_a_task_that_a_job_waits_for_is_no_late_timer(self):
        def start_reader(machine):
            machine.hog(100)

        def fill_pipe(machine):
            machine.now += 1000
            machine.switch("S", "swapper/0")
            machine.now += 50_000
            machine.event("hrtimer_expire_entry", "hrtimer=50 function=hrtimer_wakeup "
                          f"now={(AHEAD + machine.now) * US}", "d.h1.")
            machine.wake("hog")
            machine.event("hrtimer_expire_exit", "hrtimer=50", "d.h1.")
            machine.switch("R", "hog")
            machine.wake("loop", "d..2.")
            machine.switch("S", "loop")

        delay = Machine().loop(*[2000] * 4, start_reader, fill_pipe, *[1000] * 8).rest().worst()
        self.assertIn("hog:8, which it was waiting for, slept on a timer for 50.0 ms",
                      delay["summary"])

    def after(self, job):
        return Machine().loop(*[2000] * 5, job, *[2000] * 5).rest()

    def test_the_sentence_has_the_job_and_the_period(self):
        delay = self.after(35_000).worst()
        self.assertEqual((delay["finding"], delay["certainty"]), ("overrun", "shown"))
        self.assertIn("its previous job took 35.0 ms, against a period of 10.0 ms",
                      delay["summary"])
        self.assertEqual(causes(delay), {"running": 25_010})
        self.assertTrue(delay["advice"] and delay["evidence"])

    def test_a_hog_that_left_before_the_next_release_is_named(self):
        def job(machine):
            machine.work(500)
            machine.hog(9000)
            machine.work(3500)

        delay = self.after(job).worst()
        self.assertEqual((delay["finding"], causes(delay)), ("overrun", {"running": 3010}))
        self.assertIn("hog:8 (prio 9) held CPU 0 for 9.00 ms", delay["summary"])

    def test_a_sleep_inside_the_job_is_part_of_it(self):
        delay = self.after(lambda machine: machine.sleep_until(machine.now + 23_456)).worst()
        self.assertEqual(delay["finding"], "overrun")
        self.assertIn("slept on a timer for 23.5 ms", delay["summary"])

    def test_a_job_that_only_started_late_did_not_overrun(self):
        machine = Machine().loop(*[500] * 5)
        machine.arm(6 * PERIOD)
        machine.switch("S", "hog")
        machine.now = 6 * PERIOD
        machine.fire()
        machine.now += 35_000
        machine.switch("S", "loop")
        machine.loop(*[500] * 5, first=7 * PERIOD).rest()
        delays = machine.table("delays", "why", "--kind", "timer", "--over", "1ms")
        self.assertEqual(column(delays, "finding"), ["preempted"] * 4)

    def test_the_long_job_itself_is_its_own_work(self):
        self.assertEqual(self.after(35_000).worst("response")["finding"], "own_work")

    def test_a_job_that_the_trace_cuts_off(self):
        machine = Machine().loop(*[2000] * 5, 35_000)
        machine.wake("hog")
        delay = machine.worst()
        self.assertEqual((delay["finding"], delay["certainty"], delay["unfinished"]),
                         ("overrun", "likely", True))


class Budgets(TestCase):
    def check(self, machine, kind, status):
        budget = self.file_with(f"[loop]\nkind={kind}\ntask=loop\nmax=15ms\n".encode(), "rules.ini")
        trace = self.file_with(machine.text.encode(), "trace.txt")
        run("check", "--budget", budget, trace, status=status)

    def test_verdicts(self):
        calm = Machine().loop(*[2000] * 8).rest()
        overrun = Machine().loop(*[2000] * 4, 35_000, *[2000] * 5).rest()
        cut_off = Machine().loop(*[2000] * 5, 35_000)
        cut_off.wake("hog")
        lossy = Machine().loop(*[2000] * 4, Machine.lose, *[2000] * 3).rest()
        stuck = Machine().loop(*[2000] * 5)
        stuck.switch("S", "swapper/0")
        stuck.now += 50_000
        stuck.wake("hog")
        for kind in "timer", "response", "period":
            for name, machine, status in (("calm", calm, 0), ("overrun", overrun, 1),
                                          ("cut off", cut_off, 1), ("lossy", lossy, 4),
                                          ("stuck", stuck, 4)):
                with self.subTest(kind=kind, name=name):
                    self.check(machine, kind, status)


class Diff(TestCase):
    def test_longer_jobs_show(self):
        before, after = (self.file_with(Machine().loop(*[job] * 30).rest().text.encode(), name)
                         for job, name in ((2000, "before.txt"), (6000, "after.txt")))
        changes = table("changes", "diff", before, after, "--kind", "response")
        self.assertIn((2010 * US, 6010 * US), [(row["before"], row["after"]) for row in changes])


class IdleExit(TestCase):
    def test_a_cpu_that_was_asleep(self):
        for length, certainty in (200, "shown"), (20_000, "likely"):
            machine = Machine()
            machine.switch("S", "swapper/0")
            machine.now = 1000
            machine.wake()
            machine.now += length
            machine.switch("R", "loop")
            delay = machine.worst("wakeup")
            self.assertEqual((delay["finding"], delay["certainty"]), ("idle_exit", certainty))

    def test_a_cpu_that_went_idle_with_the_task_on_its_queue(self):
        machine = Machine()
        machine.switch("S", "hog")
        machine.now = 1000
        machine.wake()
        machine.now = 4000
        machine.switch("S", "swapper/0")
        machine.now = 40_000
        machine.switch("R", "loop")
        self.assertNotEqual(machine.worst("wakeup")["finding"], "idle_exit")


class Recorded(TestCase):
    def test_each_loop_agrees_with_its_own_figures(self):
        rows = {row["comm"]: row for row in table("periodic", "latency", PERIODIC)}
        latest = keyed(table("latency", "latency", PERIODIC, "--kind", "timer"), "comm", "max_ns")
        for line in PERIODIC.with_suffix(".out").read_text().splitlines():
            name, late, missed = line.split()
            with self.subTest(name):
                self.assertGreater(rows[name]["response_max_ns"], 35_000_000)
                if name == "relative":
                    self.assertEqual(rows[name]["series"], "relative")
                    continue
                self.assertAlmostEqual(rows[name]["period_ns"], PERIOD * US, delta=100 * US)
                if name != "yield":
                    self.assertAlmostEqual(latest[name], int(late), delta=500 * US)
                    self.assertEqual(rows[name]["missed"], int(missed))
