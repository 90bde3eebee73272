# SPDX-License-Identifier: GPL-2.0-or-later
"""What must hold for every explanation, on recordings of the kernel's own faults."""
import re

from harness import ROOT, TestCase, pick, run, tables

FAULTS = [*(ROOT / "samples" / name for name in ("quota.dat", "overrun.dat", "rtla.txt")),
          *(ROOT / "tests/data" / name for name in ("fair-server.dat", "memory-high.dat",
                                                    "fsync.txt.xz", "loopback.txt.xz"))]


def explanations(*args):
    """{(kind, tid, start, length): all that is said of that delay}"""
    found = tables(*args)
    return {pick([delay], "kind", "tid", "start_ns", "dur_ns")[0]:
            (pick([delay], "finding", "certainty", "summary", "advice", "blocked_on"),
             pick([row for row in found["causes"] if row["delay"] == delay["id"]],
                  "cause", "tid", "detail", "dur_ns"))
            for delay in found["delays"]}


class Explanations(TestCase):
    def test_none_depends_on_which_others_are_asked_for(self):
        for path in FAULTS:
            for delay, said in explanations("report", path).items():
                kind, _, start, length = delay
                middle = f"{(start + length // 2) / 1e9:.9f}"
                with self.subTest(path.name, delay=delay):
                    self.assertEqual(sum(cause[-1] for cause in said[1]), length)
                    for options in ("--top", 1000), ("--at", middle):
                        self.assertEqual(
                            explanations("why", path, "--kind", kind, *options)[delay], said)

    def test_a_long_heading_keeps_its_count(self):
        text = "".join(f"app-1 [000] 1.{time}: tracing_mark_write: {mark}\n" for time, mark in
                       (("000000", "B|1|a"), ("100000", "E"), ("200000", "B|1|a"),
                        ("300000", "I|1|b")))
        switch = ("x-2 [000] 0.900000: sched_switch: prev_comm=x prev_pid=2 prev_prio=120 "
                  "prev_state=S ==> next_comm=app next_pid=1 next_prio=120\n")
        shown = run("why", "-", "--summary", "--kind", "marker", "--over", "1.25ms",
                    feed=(switch + text).encode()).stdout
        self.assertIn("2 delays over 1.25 ms (1 unfinished), at least 200 ms in all", shown)

    def test_a_name_stays_text_in_sentences_evidence_and_advice(self):
        text = re.sub(r"\bburst\b", "b\x1b[7m<x>%n", (ROOT / "samples/rtla.txt").read_text("utf-8"))
        for command in "report", "why":
            shown = run(command, "-", feed=text.encode()).stdout
            self.assertRegex(shown, r"(?s)(Advice|What to do).*\[7m<x>%n")
            self.assertNotIn("\x1b", shown)
            self.assertNotIn("<x>", run(command, "-", "-f", "html", feed=text.encode()).stdout)
