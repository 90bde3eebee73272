# SPDX-License-Identifier: GPL-2.0-or-later
"""The same recording gives the same tables, however it arrives and is read."""
from harness import TestCase, column, keyed, pick, run, table, tables
from oracle import trace_cmd
from samples import CALLS, HOG, RAW, S390X, WRAPPED, oracle, uncompressed

QUESTIONS = {"sched": ("sched", "--table", "tasks,cpus,spans"),
             "latency": ("latency", "--top", 0),
             "callgraph": ("callgraph",)}


def answers(command, *args, **options):
    found = tables(*QUESTIONS[command], *args, **options)
    # The details name the file.
    return found | {"health": pick(found["health"], "kind", "cpu", "count")}


class Containers(TestCase):
    def test_uncompressed_copies(self):
        # trace-cmd 3.1 cannot read its own version 7 copy of a big-endian file.
        for command, path, version in (("sched", HOG, 6), ("sched", HOG, 7), ("latency", HOG, 6),
                                       ("latency", HOG, 7), ("sched", S390X, 6),
                                       ("sched", WRAPPED, 6), ("callgraph", CALLS, 6),
                                       ("callgraph", CALLS, 7)):
            with self.subTest(command=command, path=path.name, version=version):
                self.assertEqual(answers(command, uncompressed(path, version)),
                                 answers(command, path))

    def test_standard_input_as_a_file(self):
        with HOG.open("rb") as file:
            self.assertEqual(answers("sched", "-", stdin=file), answers("sched", HOG))

    def test_a_pipe_leaves_no_spool_behind(self):
        spool = self.scratch()
        for name in "-", "/dev/stdin":
            with self.subTest(name):
                self.assertEqual(
                    answers("sched", name, feed=HOG.read_bytes(), env={"TMPDIR": str(spool)}),
                    answers("sched", HOG))
        self.assertEqual(list(spool.iterdir()), [])

    def test_the_kind_comes_from_the_content(self):
        self.assertEqual(answers("sched", self.file_with(HOG.read_bytes(), "notes.txt")),
                         answers("sched", HOG))

    def test_split_parts_are_one_capture_in_any_order(self):
        directory, expected = self.scratch(), oracle(HOG)
        trace_cmd("split", "-i", uncompressed(HOG, 6), "-o", directory / "part", "-r", "-m", 150)
        parts = sorted(directory.glob("part.*"))
        self.assertGreater(len(parts), 2)
        self.assertEqual(keyed(table("event_counts", "info", *parts), "name", "count"),
                         expected.counts())
        found = answers("sched", *parts)
        self.assertEqual(keyed(found["cpus"], "cpu", "switches"), expected.switches())
        self.assertSameItems([tid for tid in column(found["tasks"], "tid") if tid],
                             expected.names())
        self.assertEqual(set(map(sum, pick(found["cpus"], "busy_ns", "idle_ns", "unknown_ns"))),
                         {expected.last() - expected.first()})
        self.assertEqual(answers("sched", *reversed(parts)), found)

    def test_a_repeated_recording_counts_once_and_health_says_so(self):
        found = tables("sched", HOG, uncompressed(HOG, 6))
        self.assertEqual(keyed(found["cpus"], "cpu", "switches"), oracle(HOG).switches())
        self.assertTrue(found["health"])


class Reading(TestCase):
    def assertChangesNothing(self, option, values):
        for command, path in (("sched", WRAPPED), ("sched", S390X), ("latency", RAW),
                              ("callgraph", CALLS)):
            with self.subTest(command=command, path=path.name):
                outputs = {run(*QUESTIONS[command], path, "-f", "json", option, value).stdout
                           for value in values}
                self.assertEqual(len(outputs), 1)

    def test_jobs(self):
        self.assertChangesNothing("-j", (1, 2, 7))

    def test_decoder(self):
        self.assertChangesNothing("--decoder", ("auto", "walk", "kbuffer"))
