# SPDX-License-Identifier: GPL-2.0-or-later
"""Wrong usage, unusable inputs and damaged ones: the exit status and the message."""
import json
import re

from harness import TestCase, column, keyed, pick, run, table, tables
from oracle import trace_cmd
from samples import CALLS, HOG, WRAPPED, oracle, uncompressed

PAGE_BYTES = 4096


class Usage(TestCase):
    def test_a_wrong_value_is_quoted(self):
        for command, option, value in (
                ("sched", "--format", "yaml"), ("sched", "--table", "worst"),
                ("sched", "--top", "-1"), ("sched", "--sort", "beauty"),
                ("sched", "--time", "soon,"), ("sched", "--time", "12,11"),
                ("sched", "--cpu", "3-1"), ("sched", "--pid", "init"),
                ("sched", "--color", "blue"), ("sched", "--jobs", "many"),
                ("sched", "--decoder", "guess"), ("latency", "--kind", "boredom"),
                ("latency", "--from", "birth"), ("callgraph", "--min", "101%"),
                ("callgraph", "--depth", "deep"), ("callgraph", "--source", "rumour")):
            with self.subTest(option=option, value=value):
                self.assertFails(2, [value, "--help"], command, HOG, f"{option}={value}")

    def test_other_mistakes(self):
        for word, *args in (("--frobnicate", "sched", HOG, "--frobnicate"),
                            ("--callers", "sched", HOG, "--callers", "schedule"),
                            ("--top", "sched", HOG, "--top"),
                            ("shed", "shed", HOG),
                            ("folded", "sched", HOG, "-f", "folded"),
                            ("one table", "sched", HOG, "-f", "csv", "--table", "cpus,tasks")):
            with self.subTest(word):
                self.assertFails(2, [word], *args, cwd=self.scratch())


class Unusable(TestCase):
    def test_a_missing_file(self):
        self.assertFails(3, ["absent.dat", "No such file"], "sched", "absent.dat",
                         cwd=self.scratch())

    def test_a_missing_default_input(self):
        self.assertFails(3, ["trace.dat"], cwd=self.scratch())

    def test_what_is_no_trace(self):
        for path in (self.file_with(b""), self.file_with(b"Dear diary,\n" * 1000), self.scratch(),
                     self.file_with(HOG.read_bytes()[:20])):
            with self.subTest(path):
                self.assertFails(3, [path], "info", path)

    def test_missing_events_are_named_with_the_line_that_records_them(self):
        for command, path, event in (("sched", CALLS, "sched_switch"),
                                     ("latency", CALLS, "sched_wakeup"),
                                     ("callgraph", HOG, "funcgraph_entry")):
            with self.subTest(command):
                self.assertFails(3, [path, event, "trace-cmd record"], command, path, "-f", "json")

    def test_clocks_that_cannot_be_merged(self):
        self.assertFails(3, [HOG, "global", CALLS, "local"], "info", HOG, CALLS)


class Loss(TestCase):
    def test_is_a_warning(self):
        self.assertIn("lost", run("sched", WRAPPED, status=0).stdout)

    def test_strict_fails_on_it_and_still_gives_the_results(self):
        done = run("sched", WRAPPED, "--strict", "-f", "json", status=4)
        self.assertIn("lost", done.stderr)
        self.assertEqual(keyed(json.loads(done.stdout)["tables"]["cpus"], "cpu", "switches"),
                         oracle(WRAPPED).switches())

    def test_strict_passes_a_whole_trace(self):
        self.assertEqual(run("sched", HOG, "--strict", status=0).stderr, "")


class Damage(TestCase):
    def cut(self, path, missing_bytes):
        return self.file_with(path.read_bytes()[:-missing_bytes])

    def test_a_cut_file_gives_real_spans_and_says_that_it_is_cut(self):
        real = set(oracle(HOG).spans())
        for whole in uncompressed(HOG, 6), uncompressed(HOG, 7), HOG:
            with self.subTest(whole.name):
                path = self.cut(whole, PAGE_BYTES + 1000)
                done = run("sched", path, "--table", "spans", "-f", "json", status=4)
                found = json.loads(done.stdout)["tables"]
                spans = [span for span in found["spans"] if not span["partial"]]
                self.assertIn(str(path), done.stderr)
                self.assertIn("truncated", column(found["health"], "kind"))
                self.assertTrue(spans)
                self.assertLess(set(pick(spans, "cpu", "start_ns", "dur_ns", "tid")), real)

    def test_the_time_that_was_cut_off_is_unknown(self):
        path = self.cut(uncompressed(HOG, 6), 3 * PAGE_BYTES)
        unknown = keyed(table("cpus", "sched", path, status=4), "cpu", "unknown_ns")
        self.assertEqual(unknown[0], 0)
        self.assertGreater(unknown[1], 0)

    def test_a_file_cut_in_its_headers_is_unusable(self):
        for whole in uncompressed(HOG, 6), uncompressed(HOG, 7), HOG:
            with self.subTest(whole.name):
                path = self.file_with(whole.read_bytes()[:1000])
                self.assertFails(3, [path, "cut short"], "info", path)

    def test_a_page_that_overstates_its_length_spoils_no_other_cpu(self):
        whole = uncompressed(HOG, 6)
        listing = trace_cmd("dump", "--flyrecord", "-i", whole)
        page = int(re.search(r"(\d+)\s+\d+\s+\[offset, size of cpu 1\]", listing)[1]) + PAGE_BYTES
        content = bytearray(whole.read_bytes())
        content[page + 8:page + 16] = (10 * PAGE_BYTES).to_bytes(8, "little")
        found = tables("sched", self.file_with(content), status=4)
        switches, real = keyed(found["cpus"], "cpu", "switches"), oracle(HOG).switches()
        self.assertIn(("damaged", 1), pick(found["health"], "kind", "cpu"))
        self.assertEqual(switches[0], real[0])
        self.assertIn(switches[1], range(1, real[1]))
