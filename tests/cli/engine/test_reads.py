# SPDX-License-Identifier: GPL-2.0-or-later
"""How many times each command reads its input, and that sharing a read changes no answer."""
import shutil

from harness import ROOT, TestCase, run, table, tables
from samples import CALLS, HOG, RAW

CALM, HOGGED = (ROOT / f"tests/data/{name}.dat" for name in ("calm", "hogged"))
KEPT = ["max=10s", "kind=sleep\nmean=10s", "cpu_share=100%", "task=rt-hog\ncpu_share=100%"]
BROKEN = ["task=rt-victim\nmax=1us", "kind=sleep\nmax=1us", "key=rt-*\np50=1ns\ncpu_share=1%"]
SLEEP_WITH_STACK = b"""\
# tracer: nop
<idle>-0 [000] d..2. 1.000000: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 \
prev_state=R ==> next_comm=app next_pid=7 next_prio=120
app-7 [000] d..2. 1.001000: sched_switch: prev_comm=app prev_pid=7 prev_prio=120 \
prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120
app-7 [000] d..2. 1.001001: <stack trace>
 => __schedule
 => schedule
 => pipe_read
 => vfs_read
<idle>-0 [000] d.h2. 1.500000: sched_waking: comm=other pid=8 prio=120 target_cpu=000
"""
# The wake-up comes before any exit of a timer, and so before a sign that exits are recorded.
FIRST_TIMER = b"""\
# tracer: nop
app-7 [000] d..2. 1.001000: sched_switch: prev_comm=app prev_pid=7 prev_prio=120 \
prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120
<idle>-0 [000] ..s1. 1.100000: timer_expire_entry: timer=0x10 function=process_timeout now=1
<idle>-0 [000] d.s2. 1.100010: sched_waking: comm=app pid=7 prio=120 target_cpu=000
<idle>-0 [000] ..s1. 1.100020: timer_expire_exit: timer=0x10
<idle>-0 [000] d..2. 1.100030: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 \
prev_state=R ==> next_comm=app next_pid=7 next_prio=120
"""
# With tracing_thresh, the kernel records no entries.
ONLY_EXITS = b"""\
# tracer: function_graph
1.000100 |   0)  app-7  | + 50.000 us   |    } /* inner */
1.000200 |   0)  app-7  | ! 180.000 us  |  } /* outer */
"""


def reads(*args, **options):
    return run(*args, env={"G_MESSAGES_DEBUG": "ringside"}, **options).stderr.count(
        "reading the capture")


class Reads(TestCase):
    def check(self, rules, trace=HOG):
        text = "".join(f"[{' '.join(rule.split())}]\n{rule}\n" for rule in rules)
        return "check", trace, "--budget", self.file_with(text.encode(), "budget.ini")

    def test_commands(self):
        page = "-f", "html", "-o", self.scratch() / "report.html"
        # A task's name adds a survey, and explaining delays and drawing the timeline a look each.
        for count, *args in ((1, "info", HOG), (1, "latency", HOG), (1, "callgraph", CALLS),
                             (2, "latency", HOG, "--task", "rt-victim"), (2, "events", HOG),
                             (2, "why", HOG), (2, "report", HOG), (3, "report", HOG, *page),
                             (4, "report", HOG, *page, "--task", "rt-victim", "--instance", "top"),
                             (2, "import", HOG, "-o", self.scratch() / "hog.syscap")):
            with self.subTest(args):
                self.assertEqual(reads(*args), count)

    def test_an_instance_that_holds_the_scheduler_events_needs_one_survey(self):
        both = shutil.copytree(RAW, self.scratch() / "raw")
        shutil.copytree(RAW / "per_cpu", both / "instances/audio/per_cpu")
        self.assertEqual(reads("sched", both, "--instance", "audio", "--task", "*"), 2)

    def test_flowing_tables_share_the_survey(self):
        sql = "select (select count(*) from spans), (select count(*) from marks)"
        self.assertEqual(reads("query", sql, HOG, "--task", "rt-hog"), 3)

    def test_a_call_graph_beside_the_delays_does_not_change_them(self):
        args = "batch", self.file_with(FIRST_TIMER, "trace.txt"), "--task", "app"
        alone = tables(*args, "--table", "delays")["delays"]
        self.assertTrue(alone)
        self.assertEqual(tables(*args, "--table", "delays", "--table", "functions")["delays"],
                         alone)

    def test_no_table_changes_another(self):
        def rows(names, *args):
            return tables("batch", *args, "--table", ",".join(names))

        names = "delays causes latency tasks functions".split()
        for args in ((self.file_with(FIRST_TIMER, "timer.txt"), "--task", "app"),
                     (self.file_with(ONLY_EXITS, "thresh.txt"),), (HOG,)):
            alone = {name: rows([name], *args)[name] for name in names}
            self.assertTrue(alone["delays"] or alone["functions"])
            for others in ["activity"], ["events"], ["spans"], ["marks", "activity", "spans"]:
                with self.subTest(trace=args[0].name, beside=others):
                    beside = rows(others + names, *args)
                    self.assertEqual({name: beside[name] for name in names}, alone)

    def test_more_rules_cost_no_more_reads(self):
        self.assertEqual(reads(*self.check(KEPT[:3])), 1)
        self.assertEqual(reads(*self.check(KEPT)), 2)
        # One look explains all that broke.
        self.assertEqual(reads(*self.check(KEPT[:3] + BROKEN[1:2]), status=1), 2)
        self.assertEqual(reads(*self.check(KEPT + BROKEN), status=1), 3)

    def test_a_percentile_that_is_kept_needs_no_look(self):
        self.assertEqual(reads(*self.check(["task=rt-victim\np50=10ms"])), 2)
        self.assertEqual(reads(*self.check(["task=rt-victim\nmax=10ms"]), status=1), 3)

    def test_rules_that_share_reads_get_the_verdicts_that_they_get_alone(self):
        alone = [row for rule in KEPT + BROKEN
                 for row in table("rules", *self.check([rule]), status=int(rule in BROKEN))]
        self.assertEqual(table("rules", *self.check(KEPT + BROKEN), status=1), alone)

    def test_each_look_in_a_shared_read_gets_the_stacks(self):
        rules = "kind=sleep\ntask=app\nmax=1us", "kind=sleep\ntask=app\nmax=2us"
        trace = self.file_with(SLEEP_WITH_STACK, "trace.txt")
        first, second = table("violations", *self.check(rules, trace), status=1)
        for row in first, second:
            self.assertIn("in pipe_read < vfs_read", row["summary"])

    def test_diff_explains_every_rise_in_one_analysis_of_each_trace(self):
        # For each side: its figures, and then a survey, a main read and one look.
        self.assertEqual(reads("diff", CALM, HOGGED), 8)
