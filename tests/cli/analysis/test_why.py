# SPDX-License-Identifier: GPL-2.0-or-later
"""`why` on real recordings whose delays were made on purpose (see tests/recording)."""
from harness import TestCase, column, pick, run, sums, table, tables
from samples import CALLS, CONTEND, DISK, HOG, RAW, S390X, STORM, TIMERLAT, WRAPPED, oracle, tid_of


def worst(path, *options):
    """The longest delay, with its rows of the other tables."""
    found = tables("why", path, "--top", 1, *options)
    return found["delays"][0] | found


def ticks(path):
    return oracle(path).pairs("local_timer_entry", "local_timer_exit")


def by_cause(rows):
    return sums(((row["cause"], row["tid"], row["detail"]), row["dur_ns"]) for row in rows)


def share(delay, **columns):
    return sum(cause["dur_ns"] for cause in delay["causes"]
               if columns.items() <= cause.items()) / delay["dur_ns"]


class Scenarios(TestCase):
    def test_a_hog(self):
        delay = worst(HOG)
        wait = max(oracle(HOG).waits(), key=lambda wait: wait.duration)
        end = wait.start + wait.duration
        in_ticks = sum(max(0, min(end, entry.time + length) - max(wait.start, entry.time))
                       for entry, length in ticks(HOG) if entry.cpu == 1)
        self.assertEqual(pick(delay["causes"], "cause", "tid", "dur_ns"),
                         [("task", tid_of("rt-hog"), wait.duration - in_ticks),
                          ("hardirq", None, in_ticks)])
        self.assertEqual(delay["finding"], "preempted")
        self.assertRegex(delay["summary"], r"\Art-victim:.* 38\.4 ms .* rt-hog:.*\.\Z")

    def test_an_interrupt_storm(self):
        delay = worst(STORM, "--task", "control", "--kind", "timer")
        longest = max(length for _, length in ticks(STORM))
        self.assertEqual(delay["finding"], "irq_storm")
        self.assertEqual(pick(delay["causes"], "detail", "dur_ns")[0], ("local_timer", longest))
        self.assertIn("idle_state", column(delay["notes"], "note"))

    def test_a_disk_behind_another_writer(self):
        delay = worst(DISK, "--kind", "marker", "--key", "commit")
        [note] = [note for note in delay["notes"] if note["note"] == "disk"]
        self.assertEqual((delay["comm"], delay["finding"]), ("logger", "io_wait"))
        self.assertGreater(share(delay, cause="io", comm="logger", detail="disk 254,0"), 0.9)
        self.assertRegex(delay["causes"][0]["stack"], r"pwrite64;.*;io_schedule.*schedule\Z")
        self.assertEqual(oracle(DISK).names()[note["tid"]], "backup")

    def test_a_lock_leads_to_the_other_thread(self):
        delay = worst(CONTEND, "--task", "mapper-0", "--kind", "lock")
        self.assertEqual(delay["chain"][0]["waker_comm"], "mapper-1")


class AnyTrace(TestCase):
    def test_causes_add_up(self):
        for path in HOG, WRAPPED, S390X, RAW, STORM, DISK, CONTEND, TIMERLAT:
            with self.subTest(path.name):
                found = tables("why", path, "--kind", "all", "--top", 0)
                self.assertGreater(len(found["delays"]), 100)
                self.assertEqual(sums(pick(found["causes"], "delay", "dur_ns")),
                                 {delay["id"]: delay["dur_ns"] for delay in found["delays"]})

    def test_the_summary_is_the_sum_of_the_delays_over_its_threshold(self):
        options = "why", DISK, "--kind", "wakeup", "--over", "100us"
        self.assertEqual(by_cause(table("summary", *options)),
                         by_cause(table("causes", *options, "--top", 0)))
        self.assertEqual(sum(column(table("summary", *options), "dur_ns")),
                         sum(column(table("worst", "latency", *options[1:]), "dur_ns")))

    def test_ten_delays_in_every_format(self):
        self.assertEqual(column(table("delays", "why", HOG), "id"), list(range(1, 11)))
        self.assertEqual(len(run("why", HOG, "-f", "csv").stdout.splitlines()), 11)
        self.assertIn("\n10. ", run("why", HOG).stdout)

    def test_at(self):
        for time in "11.69", "+226ms":
            self.assertEqual(worst(HOG, "--at", time)["comm"], "rt-victim")
        self.assertFails(2, ["--at"], "why", HOG, "--at", "noon")

    def test_sleeps_that_a_tasks_own_timer_ends_are_no_delay(self):
        self.assertEqual(table("delays", "why", HOG, "--kind", "sleep", "--task", "rt-victim"), [])
        self.assertTrue(table("delays", "why", HOG, "--kind", "sleep", "--task", "scenario"))

    def test_a_trace_without_the_scheduler(self):
        self.assertFails(3, ["sched_switch", "trace-cmd record"], "why", CALLS)
