# SPDX-License-Identifier: GPL-2.0-or-later
"""Checkpoints move the ends of batches, so a pass must not see what comes later in its batch."""
from harness import TestCase, column, table, tables


def trace(*lines):
    """A line is (task, milliseconds, event), all on one CPU."""
    # The last record would have a batch of its own.
    lines += (("z-99", 60, "irq_handler_exit: irq=1 ret=handled"),
              ("z-99", 61, "sched_waking: comm=y pid=98 prio=120 target_cpu=000"))
    return "".join(f"{task} [000] ..... {1 + ms / 1000:.6f}: {event}\n"
                   for task, ms, event in lines).encode()


def switch(ms, prev, prev_prio, following, next_prio):
    (prev_comm, prev_pid), (next_comm, next_pid) = prev.split("-"), following.split("-")
    return prev, ms, (f"sched_switch: prev_comm={prev_comm} prev_pid={prev_pid} "
                      f"prev_prio={prev_prio} prev_state=R ==> next_comm={next_comm} "
                      f"next_pid={next_pid} next_prio={next_prio}")


class LaterEvents(TestCase):
    def spacings(self):
        return [{}, *({"XDG_CACHE_HOME": str(self.scratch()), "RINGSIDE_CHECKPOINT_SPACING": each}
                      for each in "123")]

    def test_a_process_has_the_name_that_it_exited_with(self):
        path = self.file_with(trace(
            ("cc-7", 0, "sched_process_exec: filename=/bin/cc pid=7 old_pid=7"),
            ("cc-7", 5, "sched_process_exit: comm=cc pid=7 prio=120"),
            switch(9, "other-7", 120, "sh-3", 120)), "trace.txt")
        for env in self.spacings():
            rows = table("latency", "latency", path, "--kind", "process", env=env)
            self.assertEqual(column(rows, "key"), ["cc"])

    def test_a_report_weighs_a_marker_by_the_priority_that_its_task_had(self):
        """The shorter marker wins only while its task is real-time."""
        for before, after, first in (9, 120, "short"), (120, 9, "long"):
            path = self.file_with(trace(
                switch(0, "a-7", before, "b-8", 120),
                ("b-8", 0.001, "tracing_mark_write: B|8|long"),
                switch(0.002, "b-8", 120, "c-9", 120),
                switch(0.003, "c-9", 120, "b-8", 120),
                ("b-8", 30, "tracing_mark_write: E|8"),
                switch(30.001, "b-8", 120, "a-7", before),
                ("a-7", 30.002, "tracing_mark_write: B|7|short"),
                ("a-7", 50, "tracing_mark_write: E|7"),
                switch(50.001, "a-7", after, "b-8", 120)), "trace.txt")
            for env in self.spacings():
                delays = tables("report", path, env=env)["delays"]
                self.assertEqual(next(row["key"] for row in delays if row["kind"] == "marker"),
                                 first)

    def test_the_first_irq_latency_of_timerlat_belongs_to_its_thread(self):
        path = self.file_with(b"# tracer: timerlat\n" + trace(
            ("hog-7", 1, "#1 context irq timer_latency 90000 ns"),
            ("timerlat/0-8", 1.01, "#1 context thread timer_latency 100000 ns")), "trace.txt")
        for env in self.spacings():
            rows = table("delays", "why", path, "--kind", "timerlat", "--key", "irq:0", env=env)
            self.assertEqual(column(rows, "tid"), [8])

    def test_a_suspend_after_its_last_row_does_not_make_a_query_read_on(self):
        """The events take more than the 4 MiB that are always read."""
        turns = [switch(n / 1000, f"a-{7 + n % 2}", 120, f"a-{8 - n % 2}", 120)
                 for n in range(56000)]
        turns[6:6] = [("a-7", 0.005, f"suspend_resume: machine_suspend[3] {edge}")
                      for edge in ("begin", "end")]
        found = tables("query", "select tid from spans limit 1",
                       self.file_with(trace(*turns), "trace.txt"))
        self.assertIn("stopped before the end", str(found["health"]))
