# SPDX-License-Identifier: GPL-2.0-or-later
"""A line of an event that cannot be read is a gap. The words around a trace are none."""
import random

from harness import column, keyed, pick, run, table, tables
from importers.test_text import TextCase, notes, switch

HEADER = "# tracer: nop\n#\n"
A, B, C, D = ("audio", 100), ("hog", 200), ("left", 300), ("right", 400)
SECOND = 10**9


def event(time, text, cpu=0):
    return f"{B[0]:>16}-{B[1]:<7} [{cpu:03}] d..2. {time}: {text}\n"


BEFORE = (switch("1.000000", A, B) + switch("1.000000", C, D, cpu=1) + switch("2.000000", B, A)
          + switch("2.000000", D, C, cpu=1))
AFTER = (switch("5.000000", A, B) + switch("5.000000", C, D, cpu=1) + switch("6.000000", B, A)
         + switch("6.000000", D, C, cpu=1))
SWITCH = switch("3.000000", A, B)
WAKING = event("3.000000", "sched_waking: comm=audio pid=100 prio=120 target_cpu=000")


class DamageCase(TextCase):
    def read(self, text):
        """Each CPU's unknown time, and whether health tells of loss."""
        found = tables("sched", self.saved(text))
        return column(found["cpus"], "unknown_ns"), bool(notes(found["health"], "lost_events"))

    def assertGap(self, middle, on_both=None):
        unknown, is_lossy = self.read(HEADER + BEFORE + middle + AFTER)
        self.assertEqual((unknown[0], is_lossy), (3 * SECOND, True), middle)
        if on_both is not None:
            self.assertEqual(unknown[1], 3 * SECOND * on_both, middle)


class Calls(TextCase):
    LINES = [" 0)               |  vfs_read() {\n", " 0)   1.000 us    |    rw_verify_area();\n",
             " 0)               |    /* note */\n", " 0)   5.000 us    |  }\n"]

    def assertLoss(self, middle):
        whole = "".join(self.LINES)
        found = tables("latency", self.saved(f"# tracer: function_graph\n{whole}{middle}{whole}"),
                       "--kind", "function")
        self.assertTrue(notes(found["health"], "lost_events"), middle)
        self.assertCountEqual(pick(found["latency"], "key", "max_ns"),
                              [("vfs_read", 5000), ("rw_verify_area", 1000)], middle)

    def test_a_line_that_runs_into_the_next(self):
        for at, line in enumerate(self.LINES):
            self.assertLoss("".join([*self.LINES[:at], line[:-1], *self.LINES[at + 1:]]))

    def test_a_line_that_has_lost_columns(self):
        entry, leaf, note, end = self.LINES
        self.assertLoss(entry.replace("vfs_", "vfs_\n") + leaf + note + end)
        self.assertLoss(entry + leaf[leaf.index("verify"):] + note + end)
        self.assertLoss(entry + leaf + note + end[end.index("000"):])
        self.assertLoss(entry + "6917 | " + leaf + note + end)


class Gaps(DamageCase):
    def test_a_line_that_is_cut_anywhere(self):
        # Where only a number's last digits or the wake-up's CPU are missing, it is still an event.
        for line, field in (SWITCH, "next_prio="), (WAKING, " prio="):
            for length in range(line.index("-") - 2, line.index(field) + len(field), 3):
                self.assertGap(line[:length] + "\n")

    def test_a_line_that_is_wrapped_at_any_blank(self):
        for at in range(SWITCH.index("-"), len(SWITCH)):
            if SWITCH[at] == " " and SWITCH[at - 1] != " ":
                self.assertGap(SWITCH[:at] + "\n" + SWITCH[at + 1:])

    def test_a_line_that_runs_into_the_next(self):
        for length in 18, 30, 44, 52, 80, len(SWITCH) - 1:
            self.assertGap(SWITCH[:length] + switch("5.000000", D, C, cpu=2), on_both=True)

    def test_a_frame_that_runs_into_the_next_line(self):
        for frame in " => schedule", "=> schedule (ffffffff9b00334f)":
            self.assertGap(event("2.000000", "<stack trace>") + frame + SWITCH, on_both=True)

    def test_a_line_whose_fields_are_words_and_whose_start_is_gone(self):
        self.assertGap("rk struct 0xffff8b4a3a2eb578: function vmstat_update\n", on_both=True)

    def test_a_wrong_character_is_a_gap_or_changes_no_figure(self):
        generator = random.Random(1)
        whole = table("cpus", "sched", self.saved(HEADER + BEFORE + SWITCH + AFTER))
        for at in generator.sample(range(len(SWITCH) - 1), 60):
            line = SWITCH[:at] + generator.choice("#q\0\1") + SWITCH[at + 1:]
            if table("cpus", "sched", self.saved(HEADER + BEFORE + line + AFTER)) != whole:
                self.assertGap(line)

    def test_it_is_on_the_cpu_that_the_line_names(self):
        for line in ("# " + SWITCH, SWITCH.replace(" ==> ", " ==>\n"),
                     SWITCH.replace("sched_sw", "sched_Sw"),
                     SWITCH.replace("next_pid=200", "next_pid=2x0"),
                     WAKING.replace("pid=100", "pid=1 0"), WAKING.replace("sched_waking", "zzz"),
                     event("3.000000", "irq_handler_exit: irq=?"),
                     event("3.000000", "softirq_exiz: vec=1 [action=TIMER]"),
                     event("3.000000", "block_rq_complete: 8,0 W () 12"),
                     event("3.000000", "tracing_mXrk_write: done"),
                     event("3.000000", "tracing_mark_write: B|200"),
                     event("3.000000", "tracing_mark_write: B#200|draw")):
            self.assertGap(line, on_both=False)

    def test_or_else_on_all(self):
        for line in (SWITCH.replace("[000]", "[0?0]"), SWITCH.replace("3.000000", "3.00?000"),
                     SWITCH[60:], "\1\2\3\n", "\0" * 500 + "\n", "@@@@\n", "[...]\n",
                     "CPU:0 [LOST 3 EV\n", "[ 9.1] ** 12 printk messages dropped **\n"):
            self.assertGap(line, on_both=True)

    def test_a_mark_for_lines_that_were_left_out(self):
        for line in ("--\n", "[... lines removed here ...]\n", "... and so on ...\n",
                     "<snip: more of the same>\n", "(300 similar lines omitted)\n",
                     "--- Output Truncated ---\n"):
            self.assertGap(line, on_both=True)
            self.assertEqual(self.read(line + HEADER + BEFORE + AFTER + line), ([0, 0], False))

    def test_a_time_without_its_point_leaves_the_clock_alone(self):
        self.assertGap(SWITCH.replace("3.000000", "3000000"))

    def test_it_is_loss_for_strict(self):
        path = self.saved(HEADER + BEFORE + SWITCH.replace(" ==> ", " ==>\n") + AFTER)
        [note] = notes(table("health", "sched", path), "lost_events")
        self.assertEqual(note["count"], 1)
        self.assertIn("the first is line 7, ", note["detail"])
        run("sched", path, "--strict", status=4)

    def test_no_pair_or_marker_is_measured_across_it(self):
        def cases(begin, middle, end, *options):
            path = self.saved("".join(event(f"{i}.000000", text) for i, text in enumerate(
                (begin, end, begin, middle, middle.replace("\n", " "), end), 1)))
            return pick(table("totals", "latency", path, *options), "count", "max_ns")

        self.assertEqual(cases("ask: id=4", "other:\nid=4", "answer: id=4", "--pair", "ask,answer",
                               "--by", "id"), [(1, SECOND)])
        self.assertEqual(cases("print: B|1|a", "tracing_mark_write:\nC|1|n|2", "print: E|1",
                               "--kind", "marker"), [(1, SECOND)])

    def test_a_file_that_ends_inside_a_line(self):
        last = switch("7.000000", A, B)
        for end in *(last[:length] for length in range(1, len(last) - 1, 7)), "\0" * (3 << 20):
            self.assertEqual(self.read(HEADER + BEFORE + AFTER + end), ([0, 0], True), end[:200])
        self.assertTrue(self.read(BEFORE + event("3.000000", "print: B|1|dra")[:-1])[1])
        self.assertEqual(self.read(HEADER + BEFORE + AFTER + last[:-1]), ([0, 0], False))

    def test_a_cpu_that_stays_silent_does_not_prolong_it(self):
        path = self.saved(BEFORE + "@@@\n" + switch("3.000000", A, B)
                          + WAKING.replace("3.0", "4.0") + switch("5.000000", B, A))
        self.assertEqual(pick(table("totals", "latency", path), "count", "max_ns"), [(1, SECOND)])

    def test_every_line_for_lost_events(self):
        stack = event("2.000000", "<stack trace>") + " => schedule\n"
        for line in ("CPU:0 [LOST 3 EVENTS]", "CPU:0 [LOST EVENTS]", "CPU:0 [3 EVENTS DROPPED]",
                     "CPU:0 [EVENTS DROPPED]", "##### CPU 0 buffer started ####"):
            for lead in "", stack:
                self.assertGap(lead + line + "\n", on_both=False)

    def test_perf_script(self):
        def line(time, old, new):
            return (f"{old[0]:>16} {old[1]} [000] {time}.000000: sched:sched_switch: "
                    f"{old[0]}:{old[1]} [120] S ==> {new[0]}:{new[1]} [120]\n")

        cut = line(3, A, B)
        for middle in (*(cut[:length] + "\n" for length in range(14, len(cut) - 2, 4)),
                       "  hog 200 3.000000: PERF_RECORD_LOST lost 7\n"):
            self.assertEqual(self.read(line(1, A, B) + line(2, B, A) + middle + line(5, A, B)),
                             ([3 * SECOND], True), middle)


class Chatter(DamageCase):
    def test_around_a_trace(self):
        mail = ("From: A <a@example.org>\nDate: Tue, 3 Mar 2026 09:15:00 +0100\n\nHi,\n\n"
                "at 3.000000: it stalls. See next_pid=200 and next_prio=120\n$ uname -r\n6.1.0-3\n"
                "@@ -1,2 +1,3 @@\n+\tschedule();\n")
        self.assertEqual(self.read(mail + HEADER + BEFORE + AFTER + "\n" + mail + "Thanks"),
                         ([0, 0], False))

    def test_inside_it(self):
        for middle in ("root@box:~# cat trace\n", "And then, a little later:\n",
                       "[   12.345678] eth0: up\n[   12.345679]  <TASK>\n",
                       event("3.000000", "bprint: f: one") + "n=4\n",
                       event("3.000000", "mce_record: one") + "  two=2\n",
                       event("3.000000", "8,16   Q  WS 4096 + 8 [hog]"),
                       event("3.000000", "sched_process_wait: comm=hog pid=0 prio=120"),
                       event("3.000000", "hrtimer_start: hrtimer=(____ptrval____) function=f "
                                         "expires=9")):
            self.assertEqual(self.read(HEADER + BEFORE + middle + AFTER), ([0, 0], False), middle)


class Wrapping(DamageCase):
    def test_one_cpus_start_shows_that_all_may_have_wrapped(self):
        path = self.saved(switch("1.000000", A, B) + "##### CPU 1 buffer started ####\n"
                          + switch("2.000000", C, D, cpu=1)
                          + switch("4.000000", ("e", 5), A, cpu=2))
        self.assertEqual(keyed(table("cpus", "sched", path), "cpu", "unknown_ns"),
                         {0: 0, 1: SECOND, 2: 3 * SECOND})


class Fields(TextCase):
    def test_of_suspend_resume(self):
        path = self.saved(event("1.000000", "suspend_resume: machine_suspend[3] begin")
                          + event("2.000000", "suspend_resume: CPU_ON[-1] end"))
        self.assertEqual(column(table("events", "events", path), "fields"),
                         [dict(action="machine_suspend", val=3, start=1),
                          dict(action="CPU_ON", val=-1, start=0)])
