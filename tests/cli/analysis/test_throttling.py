# SPDX-License-Identifier: GPL-2.0-or-later
"""The causes `throttled` and `memory`, on schedules that are written here and on recordings."""
from harness import ROOT, TestCase, column, pick, run, sums, table, tables

DEADLINE, FIFO_90, FIFO_50, NICE_0, NICE_19 = -1, 9, 49, 120, 139
TIDS = {"idle": 0, "victim": 1, "other": 2, "third": 3, "client": 4}
CFS, RT, DL = "sched_cfs_period_timer", "sched_rt_period_timer", "dl_task_timer"
MS = 10**6


class Machine:
    """ftrace's text of two CPUs. Times are in milliseconds. The victim starts on CPU 0."""

    def __init__(self, has_timers=True, **prios):
        self.prios = dict.fromkeys(TIDS, NICE_0) | prios
        self.current = ["idle", "idle"]
        self.text = "# tracer: nop\n"
        if has_timers:
            self.expire(0, "tick_sched_timer", cpu=1, address=0x10, length=0)
        self.wake(0, "victim").switch(0, "R", "victim")

    def event(self, time, name, fields, cpu=0, flags="d..2."):
        task = self.current[cpu]
        self.text += (f"{task if TIDS[task] else '<idle>'}-{TIDS[task]} [{cpu:03}] {flags} "
                      f"{1 + time / 1000:.6f}: {name}: {fields}\n")
        return self

    def switch(self, time, state, task, cpu=0):
        prev = self.current[cpu]
        self.event(time, "sched_switch",
                   f"prev_comm={prev} prev_pid={TIDS[prev]} prev_prio={self.prios[prev]} "
                   f"prev_state={state} ==> next_comm={task} next_pid={TIDS[task]} "
                   f"next_prio={self.prios[task]}", cpu)
        self.current[cpu] = task
        return self

    def wake(self, time, task, cpu=0, target=0, flags="d.h2."):
        for name in "sched_waking", "sched_wakeup":
            self.event(time, name, f"comm={task} pid={TIDS[task]} prio={self.prios[task]} "
                       f"target_cpu={target:03}", cpu, flags)
        return self

    def arm(self, time, function, due, cpu=1, address=0xa0, flags="d.h1."):
        return self.event(time, "hrtimer_start", f"hrtimer={address:016x} function={function} "
                          f"expires={due * MS} softexpires={due * MS}", cpu, flags)

    def expire(self, time, function, cpu=1, address=0xa0, length=1, flags="d.h1."):
        self.event(time, "hrtimer_expire_entry",
                   f"hrtimer={address:016x} function={function} now={int(time * MS)}", cpu, flags)
        return self.event(time + length, "hrtimer_expire_exit", f"hrtimer={address:016x}", cpu,
                          flags)

    def time_out(self, time):
        self.event(time, "timer_expire_entry", "timer=00000000000000c0 function=process_timeout",
                   flags="..s1.")
        self.wake(time, "victim", flags="d.s2.")
        self.event(time, "timer_expire_exit", "timer=00000000000000c0", flags="..s1.")
        return self.switch(time, "R", "victim")

    def stack(self, time, *functions):
        self.text += (f"victim-1 [000] d..2. {1 + time / 1000:.6f}: <stack trace>\n"
                      + "".join(f" => {name}\n" for name in functions))
        return self

    def reclaim(self, start, end, kind="memcg", freed=0):
        self.event(start, f"mm_vmscan_{kind}_reclaim_begin", "order=0 gfp_flags=GFP_KERNEL")
        return self.event(end, f"mm_vmscan_{kind}_reclaim_end", f"nr_reclaimed={freed}")

    def mark(self, time, text):
        return self.event(time, "tracing_mark_write", text, flags=".....")

    def worst(self, kind="preempt,wakeup", task="victim"):
        found = tables("why", "-", "--top", 1, "--task", task, "--kind", kind,
                       feed=self.text.encode())
        return found["delays"][0] | found


class Case(TestCase):
    def time_of(self, delay, cause):
        return sums((row["detail"], row["dur_ns"] / MS)
                    for row in delay["causes"] if row["cause"] == cause)

    def assertThrottled(self, delay, limit, length, certainty="shown"):
        self.assertEqual(self.time_of(delay, "throttled"), {limit: length})
        self.assertEqual((delay["finding"], delay["certainty"]), ("throttled", certainty))
        self.assertEqual(sum(column(delay["causes"], "dur_ns")), delay["dur_ns"])
        self.assertTrue(delay["advice"] and delay["evidence"])

    def assertNotThrottled(self, delay):
        self.assertEqual(self.time_of(delay, "throttled"), {})


class Quota(Case):
    def behind(self, holder, expiry=80, back=82, **options):
        machine = Machine(**options).switch(4, "R", holder)
        return machine.expire(expiry, CFS).switch(back, "R", "victim")

    def test_an_idle_cpu_proves_it(self):
        delay = self.behind("idle").worst()
        self.assertThrottled(delay, "cpu.max", 77)
        self.assertEqual(self.time_of(delay, "idle"), {"after a preemption": 1})
        self.assertIn((1_080_000_000, 1, f"{CFS} refills the quota (hrtimer 0xa0)"),
                      pick(delay["evidence"], "time_ns", "cpu", "text"))

    def test_a_bystander_is_blamed_only_after_the_refill(self):
        delay = self.behind("other", other=NICE_19).worst()
        self.assertThrottled(delay, "cpu.max", 77)
        self.assertEqual(self.time_of(delay, "task"), {None: 1})

    def test_beside_an_equal_task_it_is_likely(self):
        delay = self.behind("other").worst()
        self.assertThrottled(delay, "cpu.max", 77, "likely")
        self.assertIn("cpu.weight", delay["summary"])

    def test_a_fair_turn_is_contention_but_in_doubt_if_a_refill_ends_it(self):
        for expiry, certainty in (13, "likely"), (5, "shown"):
            delay = self.behind("other", expiry, 15).worst()
            self.assertNotThrottled(delay)
            self.assertEqual((delay["finding"], delay["certainty"]), ("cpu_contention", certainty))

    def test_a_task_with_a_claim_to_the_cpu_is_the_cause(self):
        self.assertNotThrottled(self.behind("other", other=FIFO_50).worst())
        self.assertNotThrottled(self.behind("other", victim=NICE_19).worst())

    def test_the_return_must_follow_from_the_timer(self):
        self.assertNotThrottled(self.behind("other", 40, 82, other=NICE_19).worst())
        machine = Machine(other=NICE_19).switch(4, "R", "other").expire(80, CFS)
        self.assertNotThrottled(machine.switch(82, "S", "victim").worst())

    def test_a_stuck_cpu_runs_an_overdue_timer_and_then_the_task(self):
        for due, length in (80, {"cpu.max": 71}), (20, {}):
            machine = Machine().arm(1, CFS, due).switch(4, "S", "idle").wake(10, "victim", cpu=1)
            delay = machine.expire(80, CFS, cpu=0).switch(81.5, "R", "victim").worst()
            self.assertEqual(self.time_of(delay, "throttled"), length)

    def test_a_cpu_that_is_stuck_in_an_interrupt(self):
        machine = Machine().arm(1, CFS, 80).switch(4, "S", "idle").wake(10, "victim", cpu=1)
        machine.event(12, "local_timer_entry", "vector=236", flags="d.h1.").expire(80, CFS)
        machine.event(81, "local_timer_exit", "vector=236", flags="d.h1.")
        self.assertNotThrottled(machine.switch(81.5, "R", "victim").worst())

    def test_a_task_woken_for_an_idle_cpu_needs_a_punctual_timer_to_be_sure(self):
        for due, certainty in (80, "shown"), (70, "likely"), (None, "likely"):
            machine = Machine().arm(1, CFS, due) if due else Machine()
            machine.switch(4, "S", "idle").wake(10, "victim", cpu=1).expire(80, CFS)
            self.assertThrottled(machine.switch(81, "R", "victim").worst(), "cpu.max", 71,
                                 certainty)

    def test_a_long_wait_that_goes_on_after_a_refill_is_in_doubt(self):
        delay = self.behind("other", 40, 82).worst()
        self.assertEqual((delay["finding"], delay["certainty"]), ("cpu_contention", "likely"))

    def test_earlier_expiries_do_not_end_it(self):
        machine = Machine().switch(4, "R", "idle").expire(50, CFS).expire(100, CFS, length=9)
        self.assertThrottled(machine.switch(110, "R", "victim").worst(), "cpu.max", 105)

    def test_the_task_can_return_before_the_expiry_is_over(self):
        machine = Machine().switch(4, "R", "idle")
        machine.event(50, "hrtimer_expire_entry", f"hrtimer=a0 function={CFS} now=0", 1, "d.h1.")
        machine.switch(52, "R", "victim").event(59, "hrtimer_expire_exit", "hrtimer=a0", 1, "d.h1.")
        self.assertThrottled(machine.worst(), "cpu.max", 48)

    def test_another_groups_timer_does_not_prolong_it(self):
        machine = Machine().switch(4, "R", "idle").expire(30, CFS, address=0xb0).expire(50, CFS)
        machine.switch(51, "R", "other").expire(56, CFS, address=0xb0).switch(58, "R", "victim")
        self.assertThrottled(machine.worst(), "cpu.max", 47)

    def test_a_real_time_task_after_the_refill_is_the_cause(self):
        machine = Machine(other=FIFO_50).switch(4, "R", "idle").switch(40, "R", "other")
        delay = machine.expire(50, CFS).expire(150, CFS).switch(152, "S", "victim").worst()
        self.assertEqual(self.time_of(delay, "throttled"), {"cpu.max": 47})
        self.assertEqual(delay["finding"], "preempted")

    def test_time_behind_others_before_the_proof_is_in_doubt(self):
        machine = Machine().switch(4, "R", "other").switch(14, "S", "idle").expire(18, CFS)
        self.assertThrottled(machine.switch(19, "R", "victim").worst(), "cpu.max", 15, "likely")

    def test_the_timer_can_run_in_a_thread(self):
        machine = Machine(third=98).switch(4, "R", "idle").switch(50, "R", "third")
        machine.expire(50.5, CFS + ".cold", cpu=0, flags="..s1.").switch(52, "S", "victim")
        self.assertThrottled(machine.worst(), "cpu.max", 47.5)

    def test_it_can_be_pulled_to_another_cpu_once_it_may_run(self):
        machine = Machine().switch(4, "R", "idle").expire(50, CFS).switch(51, "R", "other")
        machine.event(52, "sched_migrate_task", "comm=victim pid=1 prio=120 orig_cpu=0 dest_cpu=1",
                      cpu=1)
        self.assertThrottled(machine.switch(52, "R", "victim", cpu=1).worst(), "cpu.max", 47)

    def test_it_can_be_pulled_away_from_a_bystander_that_runs_on(self):
        machine = Machine(other=NICE_19).wake(1, "other").switch(4, "R", "other").expire(50, CFS)
        machine.event(52, "sched_migrate_task", "comm=victim pid=1 prio=120 orig_cpu=0 dest_cpu=1",
                      cpu=1)
        self.assertThrottled(machine.switch(52, "R", "victim", cpu=1).worst(), "cpu.max", 47)

    def test_a_cpu_that_it_may_have_left_proves_nothing(self):
        machine = Machine().switch(4, "R", "idle").expire(50, CFS)
        self.assertNotThrottled(machine.switch(52, "R", "victim", cpu=1).worst())

    def test_a_task_of_the_chain(self):
        machine = Machine().switch(1, "R", "client", cpu=1).switch(2, "S", "idle", cpu=1)
        machine.switch(4, "R", "idle").expire(50, CFS).switch(51, "R", "victim")
        machine.wake(52, "client", target=1, flags="d..2.").switch(53, "R", "client", cpu=1)
        delay = machine.worst("sleep", "client")
        self.assertThrottled(delay, "cpu.max", 47)
        self.assertIn("victim:1, which it was waiting for, was throttled", delay["summary"])

    def test_a_trace_that_ends_meanwhile(self):
        machine = Machine().arm(1, CFS, 100).switch(4, "R", "idle")
        delay = machine.switch(60, "R", "other", cpu=1).mark(60, "end").worst()
        self.assertThrottled(delay, "cpu.max", 56, "likely")
        self.assertIn("The trace ends", delay["summary"])

    def test_without_timer_events_or_their_names(self):
        for holder in "idle", "other":
            for function in None, "0xffffffff81001000":
                machine = Machine(has_timers=False, other=NICE_19).switch(4, "R", holder)
                if function:
                    machine.expire(80, function)
                delay = machine.switch(82, "R", "victim").worst()
                self.assertThrottled(delay, "cpu.max", 78, "likely")

    def test_without_a_timer_a_short_idling_proves_only_itself(self):
        for has_moves, length in (False, {}), (True, {"cpu.max": 4}):
            machine = Machine(has_timers=False).switch(1, "R", "client", cpu=1)
            machine.switch(4, "R", "other")
            if has_moves:
                machine.event(5, "sched_migrate_task",
                              "comm=third pid=3 prio=120 orig_cpu=0 dest_cpu=1", cpu=1)
            delay = machine.switch(50, "S", "idle").switch(54, "R", "victim").worst()
            self.assertEqual(self.time_of(delay, "throttled"), length)
            self.assertEqual(delay["finding"], "cpu_contention")

    def test_a_lesser_cause_that_no_timer_confirms_is_hedged(self):
        for has_timers in False, True:
            machine = Machine(has_timers).mark(1, "B|1|request").switch(40, "R", "idle")
            if has_timers:
                machine.expire(59, CFS)
            machine.switch(60, "R", "victim").mark(61, "E|1")
            delay = machine.worst("marker")
            self.assertEqual(self.time_of(delay, "throttled"), {"cpu.max": 20})
            self.assertEqual(any(note["text"].startswith("20.0 ms is in doubt")
                                 for note in delay["notes"]), not has_timers)
            shown = run("why", "-", "--kind", "marker", feed=machine.text.encode())
            self.assertEqual("cpu.max (likely)" in shown.stdout, not has_timers)

    def test_timer_events_without_a_period_timer_rule_it_out(self):
        for holder in "idle", "other":
            machine = Machine(other=NICE_19).switch(4, "R", holder)
            self.assertNotThrottled(machine.switch(82, "R", "victim").worst())


class RealTime(Case):
    def test_until_the_period_timer(self):
        machine = Machine(victim=FIFO_50).switch(950, "R", "other").expire(999, RT)
        self.assertThrottled(machine.switch(1000.5, "R", "victim").worst(), "rt", 50)

    def test_by_the_fair_server(self):
        machine = Machine(victim=FIFO_50).expire(949, DL, cpu=0, length=0.5)
        delay = machine.switch(950, "R", "other").switch(1000, "R", "victim").worst()
        self.assertThrottled(delay, "rt", 50)
        self.assertIn("fair server", delay["summary"])

    def test_the_switch_alone_makes_it_likely(self):
        machine = Machine(has_timers=False, victim=FIFO_50).switch(950, "R", "other")
        self.assertThrottled(machine.switch(1000, "R", "victim").worst(), "rt", 50, "likely")

    def test_a_task_woken_meanwhile(self):
        machine = Machine(victim=FIFO_90, third=FIFO_50).switch(1, "S", "third")
        machine.switch(950, "R", "other").wake(960, "victim").expire(999, RT)
        self.assertThrottled(machine.switch(1000, "R", "victim").worst(), "rt", 40)

    def test_only_the_time_without_real_time_tasks_counts(self):
        machine = Machine(victim=FIFO_50, third=FIFO_90).switch(1, "R", "third")
        for period in 100, 200:
            machine.switch(period - 10, "R", "other").expire(period - 1, RT)
            machine.switch(period, "R", "third")
        delay = machine.switch(210, "S", "victim").worst()
        self.assertEqual(self.time_of(delay, "throttled"), {"rt": 20})
        self.assertEqual(delay["finding"], "preempted")

    def test_a_task_that_is_slow_to_give_way_is_no_throttling(self):
        machine = Machine(victim=FIFO_50).switch(1, "S", "other").wake(10, "victim")
        self.assertNotThrottled(machine.expire(20, RT).switch(60, "R", "victim").worst())

    def test_a_task_that_inherits_its_priority_while_it_waits(self):
        machine = Machine().switch(4, "R", "other")
        machine.prios["victim"] = FIFO_50
        self.assertNotThrottled(machine.switch(50, "R", "victim").worst())


class Deadline(Case):
    def overruns(self, flags="d.h1.", holder="other"):
        machine = Machine(victim=DEADLINE, third=DEADLINE).arm(5, DL, 40, cpu=0, flags=flags)
        return machine.switch(5, "R", holder).expire(40, DL)

    def test_until_its_timer(self):
        self.assertThrottled(self.overruns().switch(41.5, "R", "victim").worst(), "deadline", 36)

    def test_its_timer_can_push_it_off_a_cpu_that_stays_idle(self):
        machine = self.overruns(holder="idle")
        machine.event(41, "sched_migrate_task", "comm=victim pid=1 prio=-1 orig_cpu=0 dest_cpu=1",
                      cpu=1)
        machine.switch(42, "R", "victim", cpu=1).switch(90, "R", "other")
        self.assertThrottled(machine.worst(), "deadline", 36)

    def test_beside_another_deadline_task(self):
        machine = self.overruns(holder="third").expire(45, DL, address=0xb0)
        self.assertThrottled(machine.switch(50, "S", "victim").worst(), "deadline", 36)

    def test_an_earlier_deadline_is_no_throttling(self):
        machine = Machine(victim=DEADLINE, third=DEADLINE).switch(5, "R", "third").expire(40, DL)
        self.assertNotThrottled(machine.switch(42, "S", "victim").worst())

    def test_a_timer_armed_outside_an_interrupt_may_be_a_yield(self):
        delay = self.overruns("d..2.").switch(41.5, "R", "victim").worst()
        self.assertThrottled(delay, "deadline", 36, "likely")
        self.assertIn("sched_yield", delay["summary"])

    def in_task(self, flags="d..2.", tick="d.h..", call=None):
        machine = Machine(victim=DEADLINE)
        machine.expire(2, "tick_sched_timer", cpu=0, length=0, flags=tick)
        if call:
            machine.event(*call, flags=".....")
        machine.arm(5, DL, 40, cpu=0, flags=flags).switch(5, "R", "other").expire(40, DL)
        found = tables("why", "-", "--top", 1, "--kind", "preempt", "--task", "victim", "--arch",
                       "x86_64", feed=machine.switch(41.5, "R", "victim").text.encode())
        return found["delays"][0] | found

    def test_a_yield_holds_only_two_locks(self):
        self.assertThrottled(self.in_task("d..3."), "deadline", 36)
        self.assertThrottled(self.in_task("d..2."), "deadline", 36, "likely")
        self.assertThrottled(self.in_task("d...3..", tick="d..h..."), "deadline", 36)
        # Here every count may be one too high.
        self.assertThrottled(self.in_task("d..3.", tick="d.h1."), "deadline", 36, "likely")

    def test_system_calls_tell_a_yield(self):
        for call, yielded in (((4.9, "sys_enter_sched_yield", ""), True),
                              ((4.9, "sys_enter", "NR 24 (0, 0, 0, 0, 0, 0)"), True),
                              ((4.9, "sys_enter", "NR 228 (3, 0, 0, 0, 0, 0)"), False)):
            with self.subTest(call):
                delay = self.in_task(call=call)
                self.assertThrottled(delay, "deadline", 36)
                self.assertEqual("sched_yield" in delay["summary"], yielded)
                self.assertEqual("sched_runtime" in delay["advice"], not yielded)

    def test_a_task_that_wakes_after_its_deadline(self):
        machine = Machine(victim=DEADLINE).switch(1, "S", "idle").wake(10, "victim", cpu=1)
        machine.arm(10.01, DL, 40).switch(11, "R", "other").expire(40, DL)
        delay = machine.switch(41.5, "R", "victim").worst()
        self.assertThrottled(delay, "deadline", 31)
        self.assertIn("woke after its deadline", delay["summary"])
        self.assertNotIn("sched_runtime", delay["advice"])


class Penalties(Case):
    def sleep(self, machine, *stack):
        machine.switch(20, "D", "idle")
        if stack:
            machine.stack(20, "__schedule", "schedule", *stack)
        return machine.time_out(120).worst("sleep")

    def pause(self, length):
        return Machine().event(19.5, "balance_dirty_pages",
                               f"bdi 254:0: limit=768 paused=0 pause={length} period=12 think=4")

    def test_by_the_stack(self):
        for limit, *stack in (
                ("memory.high", "schedule_timeout", "__mem_cgroup_handle_over_high"),
                ("dirty pages", "io_schedule_timeout", "balance_dirty_pages.isra.0", "vfs_write")):
            self.assertThrottled(self.sleep(Machine(), *stack), limit, 100)

    def test_other_sleeps_under_those_functions_are_none(self):
        self.assertNotThrottled(self.sleep(Machine().reclaim(18, 19), "schedule_timeout", "msleep",
                                           "mem_cgroup_handle_over_high"))

    def test_a_pause_by_its_event(self):
        self.assertThrottled(self.sleep(self.pause(100)), "dirty pages", 100)
        self.assertNotThrottled(self.sleep(self.pause(-8)))

    def test_a_shorter_sleep_is_not_the_pause(self):
        self.assertNotThrottled(self.sleep(self.pause(200)))

    def test_a_timeout_right_after_reclaim(self):
        self.assertThrottled(self.sleep(Machine().reclaim(18, 19)), "memory.high", 100, "likely")
        self.assertNotThrottled(self.sleep(Machine().reclaim(1, 2)))
        self.assertNotThrottled(self.sleep(Machine().reclaim(18, 19, "direct")))
        machine = Machine()
        for retry in range(17):
            machine.reclaim(retry + 2, retry + 2.5)
        self.assertThrottled(self.sleep(machine), "memory.high", 100)

    def test_io_after_reclaim_is_io(self):
        machine = Machine().reclaim(18, 19, freed=32).switch(20, "D", "idle").wake(120, "victim")
        self.assertEqual(machine.switch(120, "R", "victim").worst("sleep")["finding"], "io_wait")


class Memory(Case):
    def test_only_its_own_time_on_the_cpu_counts(self):
        machine = Machine().mark(1, "B|1|request")
        machine.event(2, "mm_vmscan_direct_reclaim_begin", "order=0 gfp_flags=GFP_KERNEL")
        machine.switch(10, "R+", "other").switch(15, "S", "victim")
        machine.event(30, "mm_vmscan_direct_reclaim_end", "nr_reclaimed=32")
        machine.event(31, "mm_compaction_begin", "zone_start=0x1 migrate_pfn=0x1, mode=sync")
        machine.event(35, "mm_compaction_end", "zone_start=0x1, mode=sync status=success")
        delay = machine.mark(36, "E|1").worst("marker")
        self.assertEqual(self.time_of(delay, "memory"), {"reclaim": 23, "compaction": 4})
        self.assertEqual(self.time_of(delay, "running"), {None: 3})
        self.assertEqual(delay["finding"], "memory")
        self.assertIn("direct reclaim", delay["summary"])

    def test_a_trace_that_ends_meanwhile(self):
        machine = Machine().reclaim(1, 2).mark(3, "B|1|request")
        machine.event(4, "mm_vmscan_memcg_reclaim_begin", "order=0 gfp_flags=GFP_KERNEL")
        delay = machine.mark(50, "end").worst("marker")
        self.assertEqual(self.time_of(delay, "memory"), {"reclaim": 46})
        self.assertIn("memory.max", delay["advice"])

    def test_the_kind_is_keyed_by_task(self):
        machine = Machine().reclaim(1, 3).reclaim(4, 9, "direct").switch(10, "S", "other")
        text = machine.reclaim(11, 12).text.encode()
        for options, expected in (((), [("victim:1", 2, 5 * MS), ("other:2", 1, MS)]),
                                  (("--key", "other"), [("other:2", 1, MS)])):
            rows = table("latency", "latency", "-", "--kind", "reclaim", *options, feed=text)
            self.assertSameItems(pick(rows, "key", "count", "max_ns"), expected)


class Recordings(Case):
    def total(self, path, task, kinds):
        rows = table("summary", "why", ROOT / path, "--task", task, "--kind", kinds, "--summary")
        return self.time_of({"causes": rows}, "throttled")

    def test_a_quota_agrees_with_cpu_stat(self):
        """The group's throttled_usec was 362,842 in nine periods, of which eight are recorded."""
        total = self.total("samples/quota.dat", "svc", "preempt,wakeup")
        self.assertAlmostEqual(total["cpu.max"], 362.842 * 8 / 9, delta=10)
        for task in "innocent", "peer":
            self.assertEqual(self.total("samples/quota.dat", task, "preempt,wakeup"), {})

    def test_a_penalty_agrees_with_memory_pressure(self):
        """The group's memory.pressure had a total of 260,970 us, which includes its reclaim."""
        total = self.total("tests/data/memory-high.dat", "alloc", "sleep")
        self.assertAlmostEqual(total["memory.high"], 260.97, delta=15)

    def test_the_fair_server_takes_its_runtime(self):
        """That was set to 30 ms. It is enforced at ticks, and interrupts do not use it up."""
        delays = table("delays", "why", ROOT / "tests/data/fair-server.dat", "--task", "rt-poll",
                       "--kind", "preempt")
        self.assertEqual(column(delays[:4], "finding")[:3], ["throttled"] * 3)
        self.assertNotEqual(delays[3]["finding"], "throttled")
        for delay in delays[:3]:
            self.assertAlmostEqual(delay["dur_ns"], 33 * MS, delta=3 * MS)
