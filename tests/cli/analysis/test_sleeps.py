# SPDX-License-Identifier: GPL-2.0-or-later
"""What `why` says that a task slept on, whose act a softirq was, and how fast a CPU ran."""
import lzma

from harness import ROOT, TestCase, column, pick, run, sums, table, tables

US = 1000
NAMES = {0: "<idle>", 10: "app", 20: "server", 30: "bystander", 40: "ksoftirqd/1",
         50: "jbd2/sda1-8", 60: "rcuc/0"}
APP, SERVER, BYSTANDER, KSOFTIRQD, JBD2, RCUC = 10, 20, 30, 40, 50, 60
TASK, SOFT, HARD = ".....", "..s1.", "d.h1."
NET_RX, RCU = 3, 9


def switch(time, cpu, prev, state, to, stack=""):
    """A line is (microseconds, CPU, tid, flags, text). A stack is innermost first."""
    lines = [(time, cpu, prev, TASK,
              f"sched_switch: prev_comm={NAMES[prev]} prev_pid={prev} prev_prio=120 prev_state="
              f"{state} ==> next_comm={NAMES[to]} next_pid={to} next_prio=120")]
    return lines + (frames(time, cpu, prev, f"__schedule schedule {stack}") if stack else [])


def frames(time, cpu, tid, stack):
    return [(time, cpu, tid, TASK,
             "<stack trace>" + "".join(f"\n => {name}" for name in stack.split()))]


def event(time, cpu, tid, text, flags=TASK):
    return [(time, cpu, tid, flags, text)]


def wake(time, cpu, tid, woken, flags=TASK, name="sched_waking"):
    return event(time, cpu, tid, f"{name}: comm={NAMES[woken]} pid={woken} prio=120 target_cpu=000",
                 flags)


def softirq(time, cpu, tid, inside, vector=NET_RX):
    """It lasts for 20 us."""
    return (event(time, cpu, tid, f"softirq_entry: vec={vector}", SOFT) + inside
            + event(time + 20, cpu, tid, f"softirq_exit: vec={vector}", SOFT))


def hardirq(time, cpu, tid, inside, name="eth0"):
    """It lasts for 5 us."""
    return (event(time, cpu, tid, f"irq_handler_entry: irq=5 name={name}", HARD) + inside
            + event(time + 5, cpu, tid, "irq_handler_exit: irq=5 ret=handled", HARD))


def raised(time, cpu, tid, flags=TASK, vector=NET_RX):
    return event(time, cpu, tid, f"softirq_raise: vec={vector}", flags)


BY_SERVER = wake(10_100, 1, SERVER, APP)
BY_DEVICE = hardirq(10_098, 1, SERVER, wake(10_100, 1, SERVER, APP, HARD))
BY_DISK = (event(90, 0, APP, "block_rq_issue: 8,0 R 4096 () 64 + 8 [app]")
           + hardirq(10_098, 1, SERVER,
                     event(10_099, 1, SERVER, "block_rq_complete: 8,0 R () 64 + 8 [0]", HARD)
                     + wake(10_100, 1, SERVER, APP, HARD), "ahci"))


class SleepCase(TestCase):
    def trace(self, lines):
        text = "".join(line[4] + "\n" if line[2] is None else
                       f"{NAMES[line[2]]:>16}-{line[2]:<7} [{line[1]:03}] {line[3]} "
                       f"{10 + line[0] / 1e6:.6f}: {line[4]}\n"
                       for line in sorted(lines, key=lambda line: line[0]))
        return self.file_with(f"# tracer: nop\n#\n{text}".encode(), "trace.txt")

    def explain(self, path, *options):
        found = tables("why", path, "--top", 1, *options)
        delay = found["delays"][0] | found
        self.assertEqual(sum(column(found["causes"], "dur_ns")), delay["dur_ns"])
        self.assertTrue(delay["advice"] and found["evidence"])
        return delay

    def sleep(self, lines, state="S", stack="", other=SERVER):
        """app sleeps on CPU 0 from 100 us to 10,100, while another task has CPU 1."""
        path = self.trace(switch(0, 0, 0, "R", APP) + switch(0, 1, 0, "R", other)
                          + switch(100, 0, APP, state, 0, stack) + lines
                          + switch(10_200, 0, 0, "R", APP) + switch(10_900, 0, APP, "S", 0))
        return self.explain(path, "--task", "app", "--kind", "sleep")

    def assertCauses(self, delay, expected):
        """In microseconds, by cause and task."""
        self.assertEqual(sums(((row["cause"], row["comm"]), row["dur_ns"] // US)
                              for row in delay["causes"]), expected)


class Softirqs(SleepCase):
    def delivery(self, host, vector=NET_RX, inside=()):
        return softirq(10_090, 1, host, [*inside, *wake(10_100, 1, host, APP, SOFT)], vector)

    def assertStops(self, lines, is_in_doubt):
        delay = self.sleep(lines)
        self.assertCauses(delay, {("unknown", "app"): 10_000})
        self.assertEqual("softirq_host" in column(delay["notes"], "note"), is_in_doubt)

    def test_the_chain_goes_on_to_the_task_that_raised_it(self):
        delay = self.sleep(raised(10_080, 1, SERVER) + self.delivery(SERVER))
        self.assertCauses(delay, {("running", "server"): 9990, ("softirq", None): 10})
        self.assertEqual(pick(delay["chain"], "waker_comm", "detail"), [("server", "NET_RX")])
        self.assertEqual((delay["finding"], delay["notes"]), ("slow_waker", []))

    def test_one_that_an_interrupt_raised_is_not_its_hosts(self):
        self.assertStops(hardirq(10_080, 1, SERVER, raised(10_082, 1, SERVER, HARD))
                         + self.delivery(SERVER), False)

    def test_a_softirq_passes_its_raiser_on(self):
        again = softirq(10_060, 1, SERVER, raised(10_070, 1, SERVER, SOFT)) + self.delivery(SERVER)
        self.assertEqual(self.sleep(raised(10_050, 1, SERVER) + again)["finding"], "slow_waker")
        self.assertStops(hardirq(10_050, 1, SERVER, raised(10_052, 1, SERVER, HARD)) + again, False)

    def test_where_the_trace_cannot_tell_a_note_names_the_host(self):
        own = raised(10_070, 1, SERVER)
        self.assertStops(self.delivery(SERVER), True)
        self.assertStops(own + hardirq(10_080, 1, SERVER, raised(10_082, 1, SERVER, HARD))
                         + self.delivery(SERVER), True)
        self.assertStops(own + self.delivery(SERVER, inside=hardirq(10_092, 1, SERVER, [])), True)

    def test_rcu_callbacks_are_not_the_raisers_act(self):
        self.assertStops(raised(10_080, 1, SERVER, vector=RCU) + self.delivery(SERVER, RCU), False)

    def test_ksoftirqd_takes_over_from_the_raiser(self):
        sent = raised(9000, 1, SERVER) + wake(9000, 1, SERVER, KSOFTIRQD)
        delay = self.sleep(sent + switch(10_000, 1, SERVER, "S", KSOFTIRQD)
                           + self.delivery(KSOFTIRQD))
        self.assertCauses(delay, {("running", "server"): 8900, ("task", "server"): 1000,
                                  ("running", "ksoftirqd/1"): 90, ("softirq", None): 10})
        # A task that runs in between can queue a packet without raising the softirq again.
        self.assertStops(sent + switch(9500, 1, SERVER, "S", BYSTANDER)
                         + switch(10_000, 1, BYSTANDER, "S", KSOFTIRQD)
                         + self.delivery(KSOFTIRQD), True)

    def test_rps_leads_back_to_the_sender(self):
        def steered(csd):
            call = f"func=rps_trigger_softirq, csd={csd}"
            queued = event(10_010, 1, SERVER, "csd_queue_cpu: cpu=0 callsite=net_rps_send_ipi+0x3/"
                           "0x9 func=rps_trigger_softirq csd=00000000aabbccdd", SOFT)
            return (raised(9990, 1, SERVER) + softirq(10_000, 1, SERVER, queued)
                    + hardirq(10_080, 0, 0, event(10_080, 0, 0, f"csd_function_entry: {call}", HARD)
                              + raised(10_081, 0, 0, HARD)
                              + event(10_082, 0, 0, f"csd_function_exit: {call}", HARD), "IPI")
                    + softirq(10_090, 0, 0, wake(10_100, 0, 0, APP, SOFT)))
        delay = self.sleep(steered("00000000aabbccdd"))
        self.assertEqual(pick(delay["causes"], "cause", "comm")[0], ("running", "server"))
        self.assertStops(steered("0000000011223344"), False)


class Sites(SleepCase):
    def test_stacks(self):
        for state, stack, site in (
                ("D", "rwsem_down_read_slowpath down_read_killable lock_mm_and_find_vma "
                      "do_user_addr_fault", "mmap_lock"),
                ("D", "rwsem_down_write_failed_killable call_rwsem_down_write_failed_killable "
                      "down_write_killable vm_mmap_pgoff", "mmap_lock"),
                ("D", "rwsem_down_read_slowpath down_read ext4_page_mkwrite handle_mm_fault "
                      "do_user_addr_fault", "rwsem"),
                ("D", "schedule_preempt_disabled __mutex_lock.constprop.0 pipe_read", "mutex"),
                ("D", "io_schedule folio_wait_bit_common filemap_fault handle_mm_fault",
                 "page fault"),
                ("D", "jbd2_log_wait_commit ext4_sync_file do_fsync", "jbd2 commit"),
                ("S", "futex_wait_queue_me futex_wait do_futex", "futex"),
                ("S", "anon_pipe_read vfs_read", "pipe"),
                ("S", "schedule_timeout wait_woken sk_wait_data tcp_recvmsg", "socket"),
                ("D", "schedule_preempt_disabled __ww_mutex_lock.constprop.0 drm_modeset_lock",
                 "mutex"),
                ("D", "rt_mutex_slowlock_block.constprop.0 mutex_lock_io kjournald2", "mutex"),
                ("S", "rt_mutex_slowlock rt_mutex_lock_interruptible i2c_transfer", "rt_mutex"),
                ("S", "wait_for_partner fifo_open", "pipe"),
                ("S", "fcntl_setlk do_fcntl", "file lock"),
                ("S", "dlm_posix_lock gfs2_lock fcntl_setlk", None),
                ("D", "schedule_timeout wait_for_completion_state kernel_clone", "child process"),
                ("D", "cgroup_can_fork copy_process kernel_clone", None),
                ("S", "my_pipe_read vfs_read", None)):
            with self.subTest(stack):
                delay = self.sleep(BY_SERVER, state, stack)
                self.assertEqual((delay["blocked_on"], delay["finding"]), (site, "slow_waker"))
                self.assertIn(site or "", delay["summary"])

    def test_system_calls(self):
        entry = event(90, 0, APP, "sys_enter_futex: uaddr: 0x1, op: 0x80")
        early, late = (event(time, 0, APP, "sys_exit_futex: 0x0") for time in (95, 10_300))
        lost = [(92, 0, None, "", "CPU:0 [LOST 5 EVENTS]"), *event(94, 0, APP, "tick: n=1")]
        for lines, state, site in ((entry + late, "S", "futex"), (entry + early, "S", None),
                                   (entry, "S", None), (entry + late, "D", None),
                                   (entry + lost + late, "S", None)):
            with self.subTest(lines=lines, state=state):
                self.assertEqual(self.sleep(lines + BY_SERVER, state)["blocked_on"], site)

    def test_lock_events(self):
        lock = (event(92, 0, APP, "contention_begin: 00000000aabbccdd (flags=WRITE)")
                + event(10_300, 0, APP, "contention_end: 00000000aabbccdd (ret=0)") + BY_SERVER)

        def mmap_lock(until):
            return (event(80, 0, APP, "mmap_lock_start_locking: mm=0000000011 write=true")
                    + event(until, 0, APP, "mmap_lock_acquire_returned: mm=0000000011 write=true"))
        self.assertEqual(self.sleep(lock + mmap_lock(10_310), "D")["blocked_on"], "mmap_lock")
        self.assertEqual(self.sleep(lock + mmap_lock(85), "D")["blocked_on"], "rwsem")

    def test_wakers(self):
        commit = wake(10_100, 1, JBD2, APP)
        self.assertEqual(self.sleep(commit, "D", other=JBD2)["blocked_on"], "jbd2 commit")
        self.assertIsNone(self.sleep(commit, "S", other=JBD2)["blocked_on"])
        delay = self.sleep(softirq(10_090, 1, SERVER, wake(10_100, 1, SERVER, APP, SOFT), RCU), "D")
        self.assertEqual((delay["blocked_on"], delay["finding"]), ("RCU grace period", "blocked"))

    def test_a_thread_that_ends_a_grace_period_is_only_its_messenger(self):
        done = wake(10_100, 1, RCUC, APP)
        delay = self.sleep(switch(50, 1, RCUC, "S", 0)
                           + hardirq(9998, 1, 0, wake(10_000, 1, 0, RCUC, HARD), "arch_timer")
                           + switch(10_003, 1, 0, "R", RCUC) + done, "D", other=RCUC)
        self.assertCauses(delay, {("blocked", "app"): 9900, ("hardirq", None): 3,
                                  ("running", "rcuc/0"): 97})
        # It never slept, so it may as well have held a lock.
        self.assertIsNone(self.sleep(done, "D", other=RCUC)["blocked_on"])

    def test_who_else_used_the_journal(self):
        handles = [line for time, tid, transaction in
                   [(20, APP, 7), *[(time, SERVER, 7) for time in range(30, 34)], (40, SERVER, 8)]
                   for line in event(time, int(tid == SERVER), tid, f"jbd2_handle_start: dev 8,1 "
                                     f"tid {transaction} type 2 line_no 5 requested_blocks 1")]
        stats = event(41, 1, SERVER, "jbd2_handle_stats: dev 8,1 tid 8 type 2 line_no 5 interval 0")
        delay = self.sleep(handles + stats + switch(50, 1, SERVER, "S", JBD2)
                           + event(10_090, 1, JBD2, "jbd2_end_commit: dev 8,1 transaction 7 sync 0")
                           + wake(10_100, 1, JBD2, APP), "D")
        [note] = delay["notes"]
        self.assertEqual((note["note"], note["tid"]), ("journal", SERVER))
        self.assertRegex(note["text"], r"8,1 .*: 4 from server:20\.\Z")


class DSleeps(SleepCase):
    def verdict(self, lines, stack=""):
        delay = self.sleep(lines, "D", stack)
        return delay["finding"], delay["certainty"], delay["causes"][0]["detail"]

    def test_only_a_disk_makes_io_certain(self):
        self.assertEqual(self.verdict(BY_DISK), ("io_wait", "shown", "disk 8,0"))
        self.assertEqual(self.verdict(BY_DEVICE), ("io_wait", "likely", "eth0"))
        self.assertEqual(self.verdict(BY_DEVICE, "io_schedule bit_wait_io"),
                         ("io_wait", "likely", "eth0"))

    def test_a_stack_without_io(self):
        stack = "schedule_timeout wait_for_completion_timeout i2c_xfer.isra.0 vfs_read"
        self.assertEqual(self.verdict(BY_DEVICE, stack), ("blocked", "shown", "i2c_xfer"))
        self.assertEqual(self.verdict(BY_DISK, stack), ("io_wait", "shown", "disk 8,0"))
        by_ipi = wake(10_100, 0, 0, APP, HARD, "sched_wakeup")
        self.assertEqual(self.verdict(by_ipi, stack), ("blocked", "shown", "i2c_xfer"))

    def test_a_stack_without_names_shows_nothing(self):
        nameless = frames(100, 0, APP, "0xffffffff81000010 0xffffffff81000020")
        self.assertEqual(self.verdict(nameless + BY_DEVICE), ("io_wait", "likely", "eth0"))

    def test_sched_blocked_reason_wherever_a_kernel_writes_it(self):
        for time, cpu, tid in (100, 0, APP), (10_097, 1, SERVER), (10_104, 1, SERVER):
            for iowait, expected in (0, ("blocked", "shown", "msleep")), \
                                    (1, ("io_wait", "likely", "eth0")):
                with self.subTest(time=time, iowait=iowait):
                    reason = event(time, cpu, tid, f"sched_blocked_reason: pid={APP} "
                                                   f"iowait={iowait} caller=msleep+0x20/0x40")
                    self.assertEqual(self.verdict(reason + BY_DEVICE), expected)

    def test_sched_blocked_reason_skips_the_functions_of_an_rwsem(self):
        for caller, site in ("lock_mm_and_find_vma", "mmap_lock"), ("path_openat", None):
            reason = event(10_097, 1, SERVER, f"sched_blocked_reason: pid={APP} iowait=0 "
                                              f"caller={caller}+0x20/0x40")
            self.assertEqual(self.sleep(reason + BY_SERVER, "D")["blocked_on"], site)

    def test_another_tasks_reason_does_not_count(self):
        reason = event(10_104, 1, SERVER, "sched_blocked_reason: pid=30 iowait=0 caller=(null)")
        self.assertEqual(self.verdict(reason + BY_DEVICE), ("io_wait", "likely", "eth0"))

    def test_stacks_are_advised_until_there_are_some(self):
        for stack in "", "io_schedule bit_wait_io":
            delay = self.sleep(BY_DEVICE, "D", stack)
            self.assertEqual("stacktrace" in delay["advice"], not stack)
            self.assertEqual("stacks" in column(delay["notes"], "note"), not stack)


class Work(SleepCase):
    def request(self, lines):
        """app is inside a marker on CPU 0 from 1 ms to 11."""
        path = self.trace(switch(0, 0, 0, "R", APP) + switch(0, 1, 0, "R", 0) + lines
                          + event(1000, 0, APP, "tracing_mark_write: B|10|request")
                          + event(11_000, 0, APP, "tracing_mark_write: E|10")
                          + switch(12_000, 0, APP, "S", 0) + switch(12_000, 1, 0, "R", SERVER))
        return self.explain(path, "--kind", "marker")

    def at(self, *changes):
        return self.request([line for time, cpu, mhz in changes for line in
                             event(time, 1, 0, f"cpu_frequency: state={mhz * 1000} cpu_id={cpu}")])

    def test_a_low_frequency(self):
        delay = self.at((500, 0, 800), (9000, 0, 2000), (11_500, 0, 3000))
        self.assertEqual(pick(delay["causes"], "cause", "detail", "dur_ns"),
                         [("running", "at 800 MHz of 3000 MHz", 8000 * US),
                          ("running", None, 2000 * US)])
        self.assertIn("itself for 10.0 ms (100%), 8.00 ms of it at 800 MHz", delay["summary"])
        self.assertIn("governor", delay["advice"])

    def test_a_small_core_at_its_own_highest_is_not_slow(self):
        delay = self.at((500, 0, 800), (500, 1, 3000))
        self.assertEqual(pick(delay["causes"], "detail"), [(None,)])
        self.assertEqual((delay["finding"], delay["certainty"]), ("own_work", "shown"))
        self.assertIn("vmscan", delay["advice"])

    def test_an_events_stack_gets_no_time(self):
        delay = self.request(event(2000, 0, APP, "kmalloc: bytes=1")
                             + frames(2000, 0, APP, "alloc_buffer vfs_read"))
        self.assertIn("(100%), and was seen in alloc_buffer < vfs_read.", delay["summary"])

    def test_a_traced_call_gets_its_own_time(self):
        delay = self.request(event(2000, 0, APP, "funcgraph_entry: func=vfs_read depth=0")
                             + event(6000, 0, APP, "funcgraph_exit: func=vfs_read depth=0"))
        self.assertIn("10.0 ms (100%), 4.00 ms of it in vfs_read.", delay["summary"])

    def test_a_few_stacks_are_counted(self):
        ticks = [line for time, struck in ((2000, "parse"), (4000, "parse"), (6000, "emit"))
                 for line in event(time, 0, APP, "tick: n=1", HARD)
                 + frames(time, 0, APP, f"tick asm_sysvec_apic_timer_interrupt {struck} run")]
        self.assertIn(", with 2 of 3 stacks in parse < run.", self.request(ticks)["summary"])

    def test_reclaim_in_a_stack_is_a_doubt(self):
        delay = self.request(event(2000, 0, APP, "kmalloc: bytes=1")
                             + frames(2000, 0, APP, "shrink_node try_to_free_pages vfs_read"))
        self.assertEqual((delay["finding"], delay["certainty"]), ("own_work", "likely"))

    def test_a_sleep_without_its_wake_up_may_include_a_wait(self):
        delay = self.request(switch(2000, 0, APP, "D", 0, "schedule_timeout msleep")
                             + switch(10_000, 0, 0, "R", APP))
        self.assertEqual((delay["finding"], delay["certainty"]), ("blocked", "likely"))

    def test_an_idle_cpu_is_mentioned(self):
        queued = switch(2000, 0, APP, "R", BYSTANDER) + switch(10_000, 0, BYSTANDER, "S", APP)
        busy = switch(1, 1, 0, "R", JBD2) + switch(11_999, 1, JBD2, "S", 0)
        self.assertRegex(self.request(queued)["advice"], r"\ACPU 1 was idle.* affinity")
        self.assertNotIn("affinity", self.request(queued + busy)["advice"])


class Recordings(SleepCase):
    def recording(self, name):
        return self.file_with(lzma.decompress((ROOT / f"tests/data/{name}.txt.xz").read_bytes()),
                              "trace.txt")

    def test_a_server_that_computes_for_45_ms_over_loopback(self):
        path = self.recording("loopback")
        delay = self.explain(path, "--task", "client", "--kind", "marker")
        self.assertEqual(pick(delay["causes"], "cause", "comm")[0], ("running", "server"))
        self.assertAlmostEqual(delay["causes"][0]["dur_ns"], 45_000 * US, delta=2000 * US)
        self.assertEqual(pick(table("findings", "report", path), "comm", "finding")[0],
                         ("client", "slow_waker"))

    def test_an_fsync_beside_a_bulk_writer(self):
        path = self.recording("fsync")
        delay = self.explain(path, "--task", "db", "--kind", "marker")
        self.assertEqual(pick([delay], "finding", "certainty", "blocked_on"),
                         [("io_wait", "shown", "jbd2 commit")])
        self.assertIn("bulk", delay["advice"])
        self.assertIn("handles", run("why", path, "--task", "db", "--kind", "marker").stdout)
