# SPDX-License-Identifier: GPL-2.0-or-later
"""`report` against trace-cmd."""
import re
import shlex

from harness import ROOT, TestCase, keyed, run, tables
from samples import CALLS, DISK, HOG, STORM, WRAPPED, oracle, tid_of


class Overview(TestCase):
    def test_scheduler_trace(self):
        found, expected = tables("report", HOG), oracle(HOG)
        worst = max(expected.waits(), key=lambda wait: wait.duration)
        self.assertEqual(keyed(found["cpus"], "cpu", "switches"), expected.switches())
        self.assertEqual(found["totals"][0]["count"], len(expected.waits()))
        self.assertEqual((found["worst"][0]["tid"], found["worst"][0]["dur_ns"]),
                         (tid_of("rt-victim"), worst.duration))
        self.assertFalse(found.get("functions"))

    def test_call_trace(self):
        found = tables("report", CALLS)
        self.assertEqual(keyed(found["functions"], "function", "total")["vfs_read"],
                         oracle(CALLS).functions()["vfs_read"].total)
        self.assertFalse(found.get("cpus"))

    def test_text_names_the_worst_wait_in_human_units(self):
        worst = max(wait.duration for wait in oracle(HOG).waits())
        self.assertRegex(run("report", HOG).stdout, rf"rt-victim:.* {worst / 1e6:.1f} ms")

    def test_real_time_tasks_come_before_longer_delays(self):
        first = tables("report", STORM)["delays"][0]
        self.assertEqual((first["comm"], first["finding"]), ("control", "irq_storm"))
        self.assertGreater(max(wait.duration for wait in oracle(STORM).waits()), first["dur_ns"])

    def test_the_only_delay_shown_is_the_longest_of_a_real_time_task(self):
        worst = max(wait.duration for wait in oracle(HOG).waits())
        delays = tables("report", HOG, "--top", "1")["delays"]
        self.assertEqual([(delay["comm"], delay["dur_ns"]) for delay in delays],
                         [("rt-victim", worst)])

    def urgent_task(self, *tasks):
        """The tid that it suggests, of tasks (name, tid, prio) that each wait 1 ms."""
        lines = ["# tracer: nop"]
        for second, (name, tid, prio) in enumerate(tasks, 1):
            lines += [
                f"<idle>-0 [000] d..2 {second}.000000: sched_waking: "
                f"comm={name} pid={tid} prio={prio} target_cpu=000",
                f"<idle>-0 [000] d..2 {second}.001000: sched_switch: "
                "prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> "
                f"next_comm={name} next_pid={tid} next_prio={prio}",
                f"{name}-{tid} [000] d..2 {second}.002000: sched_switch: "
                f"prev_comm={name} prev_pid={tid} prev_prio={prio} prev_state=S ==> "
                "next_comm=swapper/0 next_pid=0 next_prio=120"]
        path = self.file_with("\n".join(lines + [""]).encode(), "trace.txt")
        found = re.search(r"why --task (\d+)", run("report", path).stdout)
        return found and int(found[1])

    def test_the_most_urgent_task_may_have_the_highest_priority_of_all(self):
        irq, stopper = ("irq/9-acpi", 30, 49), ("migration/0", 10, 0)
        self.assertEqual(self.urgent_task(irq, stopper, ("fifo-99", 20, 0)), 20)
        self.assertEqual(self.urgent_task(irq, ("deadline", 21, -1)), 21)
        self.assertIsNone(self.urgent_task(irq, stopper))
        self.assertIsNone(self.urgent_task(stopper, ("normal", 40, 120)))

    def test_it_fits_two_screens(self):
        for path in HOG, CALLS, WRAPPED, STORM, DISK:
            with self.subTest(path.name):
                text = run(path.relative_to(ROOT), cwd=ROOT).stdout
                self.assertLessEqual(len(text.splitlines()), 48)

    def test_the_commands_that_it_suggests_work(self):
        path = self.file_with(HOG.read_bytes(), "it's a $trace; with a rather long name.dat")
        text = run(path).stdout.split("What to run next\n")[1].replace("\\\n", "")
        outputs = [run(*shlex.split(line)[1:]).stdout for line in text.splitlines()]
        self.assertRegex(outputs[0], r"\A1\. 38\.4 ms wakeup: preempted")
        self.assertEqual(len(outputs), 4)

    def test_report_is_the_default_command(self):
        self.assertEqual(run(HOG).stdout, run("report", HOG).stdout)

    def test_trace_dat_is_the_default_input(self):
        directory = self.file_with(HOG.read_bytes(), "trace.dat").parent
        self.assertEqual(run(cwd=directory).stdout,
                         run("report", "trace.dat", cwd=directory).stdout)
