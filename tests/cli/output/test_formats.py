# SPDX-License-Identifier: GPL-2.0-or-later
"""JSON and CSV, which scripts rely on."""
import json

from harness import TestCase, csv_table, keyed, run, table, tables
from samples import HOG, INPUT_FOR, WRAPPED, tid_of

STATISTICS = "count excluded min_ns mean_ns p50_ns p90_ns p99_ns p999_ns max_ns max_at_ns"
PROMISED_COLUMNS = {
    ("info", "sources"): "path format clock cpus start_ns end_ns samples",
    ("info", "event_counts"): "system name count",
    ("sched", "cpus"): "cpu switches busy_ns idle_ns unknown_ns",
    ("sched", "tasks"): "tid pid comm run_ns runnable_ns sleep_ns blocked_ns switches "
                        "preemptions migrations",
    ("sched", "spans"): "cpu start_ns dur_ns tid comm prio end_state partial",
    ("latency", "latency"): f"kind key tid comm prio {STATISTICS}",
    ("latency", "totals"): f"kind {STATISTICS}",
    ("latency", "histogram"): "kind count",
    ("latency", "worst"): "kind tid comm start_ns dur_ns",
    ("callgraph", "functions"): "function module unit total self calls partial_calls min_ns max_ns",
    ("callgraph", "tree"): "id parent function total self",
    ("callgraph", "edges"): "caller callee",
}


def as_csv(value):
    if isinstance(value, str):
        return "'" + value if value.startswith(tuple("=+-@")) else value
    return "" if value is None else json.dumps(value)


class Json(TestCase):
    def test_every_command_has_a_schema_and_ends_with_health(self):
        for command, path in INPUT_FOR.items():
            with self.subTest(command):
                document = json.loads(run(command, path, "-f", "json").stdout)
                self.assertEqual((set(document), document["schema"]), ({"schema", "tables"}, 1))
                self.assertEqual(list(document["tables"])[-1], "health")

    def test_promised_columns_and_their_types(self):
        for (command, name), columns in PROMISED_COLUMNS.items():
            with self.subTest(name):
                rows = table(name, command, INPUT_FOR[command])
                self.assertTrue(rows)
                for row in rows:
                    self.assertLessEqual(set(columns.split()), set(row))
                    self.assertIs(type(row.get("partial", False)), bool)
                    self.assertLessEqual({type(row[key]) for key in row if key.endswith("_ns")},
                                         {int, type(None)})

    def test_health_columns(self):
        [note] = tables("info", WRAPPED)["health"]
        self.assertLessEqual({"kind", "cpu", "count", "detail"}, set(note))

    def test_unknown_is_null(self):
        # No event of hog.dat tells this kernel thread's process.
        self.assertIsNone(keyed(table("tasks", "sched", HOG), "tid", "pid")[tid_of("khugepaged")])
        [totals] = table("totals", "latency", HOG, "--task", "nobody")
        self.assertEqual((totals["count"], totals["min_ns"], totals["max_ns"]), (0, None, None))


class Csv(TestCase):
    def test_agrees_with_json(self):
        for command, name in PROMISED_COLUMNS:
            with self.subTest(name):
                self.assertEqual(csv_table(name, command, INPUT_FOR[command]),
                                 [{key: as_csv(value) for key, value in row.items()}
                                  for row in table(name, command, INPUT_FOR[command])])

    def test_an_empty_table_keeps_its_header(self):
        self.assertEqual(run("info", HOG, "--table", "health", "-f", "csv").stdout.splitlines(),
                         ["kind,cpu,count,detail"])

    def test_loss_is_a_warning_on_stderr(self):
        done = run("sched", WRAPPED, "-f", "csv")
        self.assertRegex(done.stderr, "warning.*lost")
        self.assertNotIn("lost", done.stdout)
