# SPDX-License-Identifier: GPL-2.0-or-later
"""More tasks than stay in memory, and more causes than are kept at once."""
import json
import sys

from engine.test_fewer_reads import waits
from harness import ROOT, TestCase, column, keyed, pick, run, table, tables
from output.test_page import stored_in, unpack

sys.path.append(str(ROOT / "scripts"))
from short_tasks import FIRST_TID, TIDS, build, herd, wait_of  # noqa: E402

TASKS = 70_000  # a little over the number at which arrays move into files


class Crowds(TestCase):
    def test_dead_tasks_keep_their_figures(self):
        path = self.file_with("".join(build(TASKS)).encode(), "build.txt")
        ranked = sorted(range(TASKS), key=wait_of, reverse=True)
        html = run("report", path, "-f", "html").stdout
        page = unpack(html)

        listed = [row for row in page["latency"] if row["kind"] == "wakeup"]
        self.assertEqual(pick(listed, "tid", "max_ns"),
                         [(FIRST_TID + number % TIDS, 1000 * wait_of(number))
                          for number in ranked[:len(listed)]])
        [stored] = [part for part in stored_in(html)["tables"] if part["name"] == "latency"]
        self.assertEqual(len(page["latency"]) + stored["leftOut"], TASKS)
        # It is the page's own limit that ends the table.
        self.assertGreater(sum(len(json.dumps(item["values"], separators=",:"))
                               for item in stored["columns"]), 1 << 20)
        self.assertEqual(page["delays"][0]["dur_ns"], 1000 * wait_of(ranked[0]))

        shortest = [number for number in range(TASKS) if wait_of(number) == 1]
        self.assertEqual(pick(table("tasks", "sched", path, "--task", "cc", "--top", 500),
                              "tid", "run_ns"),
                         [(FIRST_TID + number % TIDS, 59_000) for number in shortest[:500]])

    def test_an_old_task_keeps_its_histogram(self):
        # Its histogram has left the heap by the time that the first task waits again.
        lengths = [(number, 100 + i + number % 7) for number in range(4200) for i in range(14)]
        lengths += [(0, 500)] * 20
        path = self.file_with(waits(*[("job", 100 + number, 1 + i / 1000, length / 1e6)
                                      for i, (number, length) in enumerate(lengths)]), "jobs.txt")
        rows = {row["tid"]: row for row in table("latency", "latency", path, "--top", 0)}
        for number, count, median in ((0, 34, 500), (3, 14, 109), (4199, 14, 112)):
            self.assertEqual(rows[100 + number]["count"], count)
            self.assertAlmostEqual(rows[100 + number]["p50_ns"], 1000 * median, delta=8 * median)

    def test_check_explains_a_herd_in_rounds_as_why_does_at_once(self):
        path = self.file_with("".join(herd(500)).encode(), "herd.txt")
        budget = self.file_with(b"[all]\nmax=1ms\n", "herd.ini")
        found = tables("check", "--budget", budget, path, status=1)["violations"]
        self.assertEqual(column(found, "value_ns"),
                         [1000 * (99_999 + 19 * number) for number in reversed(range(500))])
        self.assertIn("worker:999 (prio 120) held CPU 0 for 99.5 ms", found[0]["summary"])
        delays = table("delays", "why", path, "--kind", "wakeup", "--top", 500)
        self.assertEqual(keyed(found, "tid", "summary"), keyed(delays, "tid", "summary"))
