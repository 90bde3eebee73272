# SPDX-License-Identifier: GPL-2.0-or-later
"""check passes a limit only if what was not measured cannot break it."""
from harness import pick, tables
from simulation import AUDIO, HOG, Lost
from state.test_sched_rules import MS, RecordsCase, calm, switch, tick, wakeup, waking

STATUSES = {"pass": 0, "fail": 1, "unmatched": 3, "unjudged": 4}
# audio is woken at 1.3 s, behind the hog.
STALL = *calm(10_000, 120), switch(1_250_000, 0, 0, "R", HOG), waking(1_300_000, 0, HOG, AUDIO, 0)


class Doubts(RecordsCase):
    def check(self, rule, records, status):
        budget = self.file_with(f"[a]\n{rule}\n".encode(), "budget.ini")
        return tables("check", "--budget", budget, self.trace(*records), status=status)

    def assertVerdicts(self, records, verdicts):
        for rule, verdict in verdicts.items():
            with self.subTest(rule):
                found = self.check(rule.replace(" ", "\n"), records, STATUSES[verdict])
                self.assertEqual(pick(found["rules"], "verdict"), [(verdict,)])

    def test_a_wait_that_the_end_cuts_off(self):
        records = *STALL, tick(6_300_000, 0, HOG)
        [row] = self.check("task=audio\nmax=10ms", records, 1)["violations"]
        self.assertEqual(row["value_ns"], 5000 * MS)
        self.assertRegex(row["summary"], "hog:200.* held CPU 0")
        self.assertVerdicts(records, {"max=5s": "pass", "total=5s": "fail", "total=6s": "pass",
                                      "mean=40ms": "fail", "mean=42ms": "pass",
                                      "p999=1ms": "fail", "p99=1ms": "pass"})

    def test_an_excluded_wait_may_be_the_worst(self):
        records = (*STALL, *(tick(time, 0, HOG) for time in range(1_301_000, 2_000_000, 1000)),
                   Lost(0, 3), switch(2_000_000, 0, AUDIO, "S", 0), *calm(2_010_000, 120))
        self.assertVerdicts(records, {
            "max=699ms": "unjudged", "max=700ms": "pass", "total=700ms": "unjudged",
            "total=1s": "pass", "p999=1ms": "unjudged", "p90=1ms": "pass", "mean=1ms": "unjudged",
            "max=1ms lost_events=3": "pass", "max=1ms lost_events=2": "fail"})

    def test_a_gap_is_harmless_only_if_it_is_shorter_than_the_limit(self):
        records = *calm(10_000, 60), Lost(0, 3), *calm(620_000, 60)
        self.assertVerdicts(records, {"max=19ms": "unjudged", "max=20ms": "pass",
                                      "p50=19ms": "unjudged", "task=audio p50=19ms": "pass"})

    def test_a_wait_may_start_in_a_short_gap_and_never_end(self):
        records = (*STALL[:-1], tick(1_299_990, 0, HOG), Lost(0, 1), tick(1_300_010, 0, HOG),
                   tick(6_300_000, 0, HOG))
        self.assertVerdicts(records, {"task=audio max=1s": "unjudged",
                                      "task=audio max=6s": "pass"})

    def test_nothing_bounds_what_a_buffer_overwrote(self):
        self.assertVerdicts((Lost(0, 3), *calm(10_000, 120)), {
            "max=100s": "unjudged", "cpu_share=90%": "unjudged", "task=audio p50=1ms": "pass"})

    def test_a_task_that_nothing_woke_may_have_waited_since_the_start(self):
        for holder, verdict in (HOG, "unjudged"), (0, "pass"):
            records = (tick(0, 0, holder), switch(3_000_000, 0, holder, "R", AUDIO),
                       switch(3_000_100, 0, AUDIO, "S", 0), *calm(3_010_000, 120),
                       waking(5_000_000, 0, 0, AUDIO, 0), wakeup(5_000_002, 0, 0, AUDIO, 0))
            self.assertVerdicts(records, {"task=audio max=2s": verdict, "max=3s": "pass"})

    def test_a_task_whose_every_switch_is_there_uses_no_cpu_between_them(self):
        switches = [record for record in calm(10_000, 120) if record.event == "sched_switch"]
        self.assertVerdicts(sorted([*switches, tick(15_000, 1, HOG), tick(16_000, 1, 101)]), {
            "task=audio cpu_share=2%": "pass", "task=audio cpu_share=0.5%": "fail"})

    def test_a_followed_task_may_have_run_unless_its_arrivals_are_recorded(self):
        budget = self.file_with(b"[a]\ntask=audio\ncpu_share=2%\n", "budget.ini")
        arrival = "audio 100 [000] 1.{:02}0000: PERF_RECORD_SWITCH IN\n"
        departure = ("audio 100 [000] 1.{:02}0100: sched:sched_switch: prev_comm=audio "
                     "prev_pid=100 prev_prio=120 prev_state=S ==> next_comm=swapper/0 next_pid=0 "
                     "next_prio=120\n")
        for turn, verdict in (arrival + departure, "pass"), (departure, "unjudged"):
            text = "".join(turn.format(i, i) for i in range(100))
            found = tables("check", "--budget", budget, self.file_with(text.encode(), "trace.txt"),
                           status=STATUSES[verdict])
            self.assertEqual(pick(found["rules"], "verdict"), [(verdict,)])

    def test_a_cpu_that_never_switches(self):
        spin = [tick(time, 1, HOG) for time in range(15_000, 1_200_000, 10_000)]
        self.assertVerdicts(sorted(calm(10_000, 120) + spin), {
            "cpu_share=50%": "fail", "cpu_share=51%": "pass", "task=hog cpu_share=99%": "fail"})
        self.assertVerdicts(sorted(calm(10_000, 120) + spin + [tick(16_000, 1, 101)]), {
            "cpu_share=50%": "unjudged", "cpu_share=51%": "pass",
            "task=audio cpu_share=2%": "pass"})
