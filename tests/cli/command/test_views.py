# SPDX-License-Identifier: GPL-2.0-or-later
"""--table, --sort, --top and --relative."""
from harness import TestCase, column, csv_table, run, table, tables
from samples import CALLS, HOG, S390X, oracle


def tasks(*options):
    return table("tasks", "sched", S390X, *options)


class Views(TestCase):
    def test_table_picks_tables_and_json_keeps_health(self):
        self.assertEqual(list(tables("sched", HOG, "--table", "cpus")), ["cpus", "health"])
        self.assertEqual(set(tables("sched", HOG, "--table", "cpus", "--table", "spans")),
                         {"cpus", "spans", "health"})

    def test_spans_come_only_on_request(self):
        self.assertEqual(set(tables("sched", HOG)), {"cpus", "tasks", "health"})

    def test_sort(self):
        for option, name, descending in (("runnable_ns", "runnable_ns", True),
                                         ("runnable", "runnable_ns", True),
                                         ("switches:asc", "switches", False),
                                         ("tid", "tid", False),
                                         ("comm:desc", "comm", True)):
            with self.subTest(option):
                self.assertEqual(column(tasks("--sort", option), name),
                                 sorted(column(tasks(), name), reverse=descending))

    def test_top_cuts_after_sorting(self):
        spans = table("spans", "sched", S390X, "--sort", "dur_ns", "--top", 3)
        self.assertEqual(column(spans, "dur_ns"),
                         sorted(column(table("spans", "sched", S390X), "dur_ns"))[:-4:-1])

    def test_machine_formats_hold_all_rows_unless_asked(self):
        names = set(column(csv_table("functions", "callgraph", CALLS), "function"))
        self.assertLessEqual(set(oracle(CALLS).functions()), names)
        self.assertEqual(len(csv_table("functions", "callgraph", CALLS, "--top", 4)), 4)

    def test_text_says_when_it_leaves_rows_out(self):
        question = "latency", HOG, "--table", "worst", "--top"
        self.assertIn(f"top 3 of {len(oracle(HOG).waits())}", run(*question, 3).stdout)
        self.assertNotIn("top ", run(*question, 0).stdout)

    def test_relative_moves_times_and_nothing_else(self):
        start, times = oracle(HOG).first(), {"start_ns", "end_ns", "max_at_ns"}
        for command, name in (("sched", "spans"), ("latency", "latency"), ("latency", "worst"),
                              ("info", "sources")):
            with self.subTest(name):
                self.assertEqual(table(name, command, HOG, "--relative"), [
                    {key: value - start if key in times else value for key, value in row.items()}
                    for row in table(name, command, HOG)])
