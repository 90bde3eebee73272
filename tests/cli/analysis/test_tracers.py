# SPDX-License-Identifier: GPL-2.0-or-later
"""The latency tracers' traces, which have no scheduler events, and the preemptirq events."""
from harness import TestCase, column, keyed, pick, run, table, tables
from samples import HOG

RTLA = HOG.with_name("rtla.txt")


def line(task, time, text, flags="d..1.", cpu=0):
    """The time is in microseconds."""
    return f"{task} [{cpu:03}] {flags} {1 + time / 1e6:.6f}: {text}\n"


def stack(*frames):
    return "".join(f" => {frame}\n" for frame in frames)


def why(text, *options):
    found = tables("why", "-", "--top", 1, *options, feed=text.encode())
    return found["delays"][0] | found


def causes(delay):
    return pick(delay["causes"], "cause", "comm", "detail", "dur_ns")


def cases(text, kind):
    return pick(table("worst", "latency", "-", "--kind", kind, feed=text.encode()), "key", "dur_ns")


def timerlat(task, time, context, latency, flags="d.h1."):
    return line(task, time, f"#1 context {context} timer_latency {latency * 1000} ns", flags)


def noise(task, time, kind, who, length, flags="d..3."):
    return line(task, time, f"{kind}_noise: {who} start 9.0 duration {length * 1000} ns", flags)


THREAD = "timerlat/0-9"
STRUCK = stack("timerlat_irq", "hrtimer_interrupt", "asm_sysvec_apic_timer_interrupt", "poll_chip")


def period(due, task, length, flags="dNh1."):
    """The IRQ is 10 us late and takes 5, the task keeps the CPU, and the thread needs 2 us."""
    return (timerlat(task, due + 10, "irq", 10)
            + noise(task, due + 15, "irq", "local_timer:236", 5, flags)
            + noise(task, due + 15 + length, "thread", task.replace("-", ":"), length)
            + timerlat(THREAD, due + 17 + length, "thread", 17 + length, "....."))


class Timerlat(TestCase):
    USUAL = "# tracer: timerlat\n" + period(0, "<idle>-0", 3) + period(1000, "<idle>-0", 3)

    def test_it_agrees_with_rtla(self):
        """rtla printed 116359.33 us, of which the blocking thread had 115032.75 us."""
        found = tables("why", RTLA, "--top", 1)
        self.assertEqual(pick(found["delays"], "comm", "dur_ns", "finding"),
                         [("timerlat/1", 116_359_330, "preempted")])
        lengths = keyed(found["causes"], "cause", "dur_ns")
        self.assertEqual(found["causes"][0]["comm"], "burst")
        self.assertAlmostEqual(lengths["task"], 115_032_750, delta=100_000)
        self.assertAlmostEqual(lengths["hardirq"], 1_172_400 + 117_590, delta=100_000)
        self.assertIn("burst", run("report", RTLA).stdout)

    def test_each_part_has_its_cause(self):
        delay = why(self.USUAL + period(2000, "gpu-5", 800)
                    + line(THREAD, 2900, "<stack trace>") + STRUCK)
        self.assertEqual(causes(delay), [("task", "gpu", None, 800_000),
                                         ("timer", "gpu", "fired late", 10_000),
                                         ("hardirq", None, "local_timer", 5000),
                                         ("running", "timerlat/0", None, 2000)])
        self.assertIn("poll_chip", delay["causes"][0]["stack"])

    def test_need_resched_tells_who_outranks_whom(self):
        for flags, finding in (("dNh1.", "not_preempted"), ("d.h1.", "preempted"),
                               ("", "cpu_contention")):
            delay = why(self.USUAL + period(2000, "gpu-5", 800, flags))
            self.assertEqual((delay["finding"], delay["certainty"]), (finding, "likely"))

    def test_only_the_irq_stopped_the_trace(self):
        stop = (timerlat("gpu-5", 5000, "irq", 3000) + line("gpu-5", 5002, "<stack trace>", "d.h1.")
                + STRUCK)
        delay = why(self.USUAL + stop, "--task", 9)
        self.assertEqual((delay["comm"], delay["unfinished"], delay["certainty"]),
                         ("timerlat/0", True, "likely"))
        for delay in delay, why("# tracer: timerlat\n" + stop):
            self.assertEqual(causes(delay), [("timer", "gpu", "fired late", 3_000_000)])
            self.assertIn("poll_chip", delay["causes"][0]["stack"])

    def test_a_stall_is_not_the_threads_work_or_a_sleep_on_anything(self):
        late = (timerlat("<idle>-0", 5000, "irq", 3000)
                + noise("<idle>-0", 5010, "thread", "swapper/0:0", 10)
                + timerlat(THREAD, 9010, "thread", 7010, "....."))
        delay = why(self.USUAL + late)
        self.assertEqual(pick(delay["causes"], "cause", "dur_ns"),
                         [("unknown", 4_000_000), ("timer", 3_000_000), ("idle", 10_000)])
        self.assertIsNone(delay["blocked_on"])
        self.assertNotIn("of it waiting", delay["summary"])

    def test_an_irq_is_no_delay_beside_its_thread(self):
        rows = table("delays", "why", "-", feed=self.USUAL.encode())
        self.assertEqual(column(rows, "key"), ["thread:0"] * 2)
        totals = table("summary_totals", "why", "-", "--summary", "--over", 0,
                       feed=self.USUAL.encode())
        self.assertEqual(keyed(totals, "cause", "dur_ns"),
                         {"timer": 20_000, "hardirq": 10_000, "idle": 6000, "running": 4000})

    def test_nobody_is_blamed_without_noise_events_or_across_a_gap(self):
        start = "# tracer: timerlat\n" + timerlat("gpu-5", 10, "irq", 10)
        end = timerlat(THREAD, 900, "thread", 900, ".....")
        delay = why(start + end)
        self.assertEqual(delay["finding"], "unknown")
        self.assertIn("-e osnoise", "".join(column(delay["notes"], "text")))
        lost = "CPU:0 [LOST 5 EVENTS]\n" + noise("other-6", 890, "thread", "other:6", 20)
        self.assertEqual(why(start + lost + end)["finding"], "unknown")


class Osnoise(TestCase):
    @staticmethod
    def sample(time, length, interference):
        return line("osnoise/0-9", time, f"sample_threshold: start 9.0 duration {length * 1000} "
                                         f"ns interference {interference}", ".....")

    def test_threads_and_the_interrupts_in_them(self):
        delay = why(self.sample(0, 6, 0)
                    + noise("cron-5", 1500, "irq", "eth0:30", 100, "d.h1.")
                    + noise("cron-5", 1998, "thread", "cron:5", 897)
                    + self.sample(2000, 1000, 2))
        self.assertEqual([cause[:2] + cause[3:] for cause in causes(delay)],
                         [("task", "cron", 897_000), ("hardirq", None, 100_000),
                          ("unknown", None, 3000)])

    def test_noise_without_a_source_is_not_the_thread_at_work(self):
        delay = why(self.sample(2000, 1000, 0))
        self.assertEqual(delay["finding"], "unknown")
        self.assertIn("hardware", delay["summary"])
        self.assertNotIn("hardware", why(self.sample(2000, 1000, 1))["summary"])

    def test_hwlat_takes_the_larger(self):
        text = "# tracer: hwlat\n" + "".join(
            line("<...>-9", 10_000 * (cpu + 1), f"#1 inner/outer(us): {pair} ts:17.1 count:1",
                 cpu=cpu) for cpu, pair in enumerate(("  14/11  ", "   0/1750")))
        self.assertEqual(cases(text, "hwlat"), [("1", 1_750_000), ("0", 14_000)])


def header(tracer, latency):
    return (f"# tracer: {tracer}\n# {tracer} latency trace v1.1.5 on 6.1.0\n"
            f"# latency: {latency} us, #4/4, CPU#1 | (M:preempt VP:0, KP:0, SP:0 HP:0 #P:2)\n")


def section(task, start, end, what="irq", caller="flush", parent="emit"):
    fields = f"caller={caller}+0x4/0x30 parent={parent}+0x9/0x20"
    return "".join(line(task, time, f"{what}_{verb}: {fields}")
                   for time, verb in ((start, "disable"), (end, "enable")))


def switch(time, prev, prev_prio, state, following, prio):
    (comm, pid), (next_comm, next_pid) = prev.split("-"), following.split("-")
    return line(prev, time, f"sched_switch: prev_comm={comm} prev_pid={pid} prev_prio={prev_prio} "
                            f"prev_state={state} ==> next_comm={next_comm} next_pid={next_pid} "
                            f"next_prio={prio}")


class Sections(TestCase):
    def test_a_tracers_header_has_its_section(self):
        for tracer, kind, cause in (("irqsoff", "irqsoff", "irqs_off"),
                                    ("preemptoff", "preemptoff", "preempt_off"),
                                    ("preemptirqsoff", "preemptoff", "preempt_off")):
            text = (header(tracer, 900) + "#  => started at: refill\n"
                    "  copier-4       1d..1.    1us!: _raw_spin_lock <-refill\n"
                    "  copier-4       1d..1.  901us : _raw_spin_unlock <-refill\n"
                    "  copier-4       1d..1.  930us : <stack trace>\n" + stack("refill", "write"))
            self.assertEqual(cases(text, kind), [("refill", 900_000)])
            delay = why(text)
            self.assertEqual(causes(delay), [(cause, "copier", "refill", 900_000)])
            self.assertIn("write;refill", delay["causes"][0]["stack"])

    def test_events_name_the_caller_of_a_lock(self):
        text = section("a-1", 0, 30) + section("a-1", 40, 60, caller="_raw_spin_lock_irqsave")
        self.assertEqual(cases(text, "irqsoff"), [("flush", 30_000), ("emit", 20_000)])

    def test_offsets_count_from_the_kernels_text(self):
        text = "".join(line("a-1", time, f"irq_{verb}: caller_offs=272 parent_offs=16")
                       for time, verb in ((0, "disable"), (30, "enable")))
        self.assertEqual(cases(text, "irqsoff"), [("_stext+0x110", 30_000)])
        kallsyms = self.file_with(b"ffffffff81000000 T _stext\nffffffff81000100 T flush\n"
                                  b"ffffffff81000200 T other\n")
        rows = table("worst", "latency", "-", "--kind", "irqsoff", "--kallsyms", kallsyms,
                     feed=text.encode())
        self.assertEqual(column(rows, "key"), ["flush"])

    def test_idling_and_gaps_make_no_section(self):
        begins, ends = section("a-1", 20_000, 29_000, "preempt").splitlines(keepends=True)
        text = (section("<idle>-0", 0, 5000, "preempt", "do_idle")
                + section("a-1", 6000, 9000, "preempt", "schedule")
                + section("a-1", 10_000, 10_007, "preempt")
                + begins + "CPU:0 [LOST 5 EVENTS]\n" + ends)
        self.assertEqual(cases(text, "preemptoff"), [("flush", 7000)])

    def test_a_late_timer_is_put_down_to_the_section_that_covers_it(self):
        def late(*records):
            timer = "hrtimer=aa11 function=hrtimer_wakeup"
            return why(
                line("servo-1", 0, f"hrtimer_start: {timer} expires=1001000000 "
                                   "softexpires=1001000000")
                + switch(10, "servo-1", 9, "S", "log-2", 120) + "".join(records)
                + line("log-2", 9000, f"hrtimer_expire_entry: {timer} now=1009000000", "d.h1.")
                + line("log-2", 9001, "sched_waking: comm=servo pid=1 prio=9 target_cpu=000",
                       "d.h1.")
                + line("log-2", 9002, "hrtimer_expire_exit: hrtimer=aa11", "d.h1.")
                + switch(9003, "log-2", 120, "R+", "servo-1", 9))

        delay = late(section("log-2", 100, 8999))
        self.assertEqual((causes(delay)[0], delay["finding"], delay["certainty"]),
                         (("irqs_off", "log", "flush", 7_999_000), "not_preempted", "shown"))
        self.assertEqual(pick([late()], "finding", "certainty"), [("not_preempted", "likely")])
        self.assertEqual(late(section("log-2", 100, 200))["finding"], "timer")

    def test_a_section_explains_a_wait_only_if_the_holder_is_lower(self):
        begins, ends = section("log-2", 50, 5100, "preempt").splitlines(keepends=True)
        for prio, first, finding in (
                (120, ("preempt_off", "log", "flush", 5_000_000), "not_preempted"),
                (1, ("task", "log", None, 5_010_000), "preempted")):
            delay = why(switch(0, "servo-1", 9, "S", "log-2", prio) + begins
                        + line("log-2", 100, "sched_waking: comm=servo pid=1 prio=9 target_cpu=000",
                               "d.h2.")
                        + ends + switch(5110, "log-2", prio, "S", "servo-1", 9))
            self.assertEqual((delay["kind"], causes(delay)[0], delay["finding"]),
                             ("wakeup", first, finding))


class WakeUp(TestCase):
    def summary_with(self, *frames):
        text = (header("wakeup_rt", 1800)
                + "  churner-3      1dn.h4.    1us :      3:120:R   + [001]     7:  9:R servo\n"
                  "  churner-3      1d...3. 1801us :      3:120:R ==> [001]     7:  9:R servo\n"
                  "  churner-3      1d...3. 1809us : <stack trace>\n"
                + stack("__ftrace_trace_stack", "probe_wakeup_sched_switch", "__schedule", *frames))
        return why(text)["summary"]

    def test_the_last_stack_says_where_the_holder_gave_way(self):
        self.assertIn("sample in sweep < madvise",
                      self.summary_with("preempt_schedule", "sweep", "madvise"))
        self.assertIn("was seen in do_nanosleep", self.summary_with("schedule", "do_nanosleep"))
