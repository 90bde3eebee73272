# SPDX-License-Identifier: GPL-2.0-or-later
"""`import`, and reading what it wrote."""
import re
import shutil
import struct
import sys

from harness import ROOT, TestCase, column, pick, run, table, tables
from samples import CALLS, HOG, RAW, RAW_TEXT, S390X, WRAPPED, oracle, uncompressed

sys.path.append(str(ROOT / "scripts"))

from lengthen import lengthen  # noqa: E402

MARK = 10
ROUNDS = 600
VERSION_1 = ROOT / "tests/stored/version-1.syscap"


def frames(path):
    """[(type, body)]"""
    content, at, found = path.read_bytes(), 256, []
    while at < len(content):
        size, kind = struct.unpack_from("=H14xB", content, at)
        assert size >= 24 and size % 8 == 0
        found.append((kind, content[at + 24:at + size]))
        at += size
    return found


def times(windows):
    return [word for start, end in windows for word in ("--time", f"{start}ns,{end}ns")]


def tenths(path, *edges):
    first, last = oracle(path).first(), oracle(path).last()
    return [tuple(first + (last - first) * tenth // 10 for tenth in pair) for pair in edges]


def inside(item, windows):
    return any(start <= item.start and item.start + item.duration < end for start, end in windows)


def whole_spans(*args):
    return pick([span for span in table("spans", "sched", *args) if not span["partial"]],
                "cpu", "start_ns", "dur_ns", "tid")


class Import(TestCase):
    def stored(self, *args, **options):
        path = self.scratch() / "out.syscap"
        run("import", *args, "-o", path, **options)
        return path

    def test_every_table_is_the_same(self):
        for source, commands in ((HOG, ("info", "sched", "latency")), (CALLS, ("callgraph",)),
                                 (WRAPPED, ("report",)), (S390X, ("report",)), (RAW, ("report",))):
            stored = self.stored(source)
            for command in commands:
                with self.subTest(source=source.name, command=command):
                    self.assertEqual(tables(command, stored), tables(command, source))

    def test_needs_none_of_its_inputs(self):
        copy = shutil.copytree(RAW, self.scratch() / "a dir\n%41")
        pages = sorted(copy.glob("per_cpu/*/trace_pipe_raw"))
        stored = [self.stored(copy), self.stored("--formats", copy, *pages),
                  self.stored("--formats", ".", *pages, cwd=copy / "events")]
        shutil.rmtree(copy)
        for path in stored:
            self.assertEqual(table("tasks", "sched", path), table("tasks", "sched", RAW))

    def test_pipes(self):
        stored = self.stored("-", feed=HOG.read_bytes())
        self.assertEqual(table("tasks", "sched", "-", feed=stored.read_bytes()),
                         table("tasks", "sched", HOG))

    def test_frames_are_those_of_old_sysprof(self):
        kinds = {kind for kind, _ in frames(self.stored(RAW)) + frames(self.stored(CALLS))}
        self.assertEqual(kinds, {2, 4, 7, 8, 9, 10, 11, 13})

    def test_size_is_near_that_of_the_compressed_source(self):
        self.assertLess(self.stored(uncompressed(CALLS, 6)).stat().st_size,
                        1.6 * CALLS.stat().st_size)

    def test_bytes_do_not_depend_on_threads_or_on_importing_twice(self):
        once = self.stored(CALLS, "-j", 1)
        self.assertTrue(frames(self.stored(CALLS, "-j", 4)) == frames(once))
        self.assertTrue(frames(self.stored(once)) == frames(once))

    def test_offset_is_kept_and_can_be_added_to(self):
        stored, first = self.stored(HOG, "--offset", "2s"), oracle(HOG).first()
        for more, moved in ((), 2 * 10**9), (("--offset", f"{stored}=1s"), 3 * 10**9):
            self.assertEqual(column(table("sources", "info", stored, *more), "start_ns"),
                             [first + moved])

    def test_cut_keeps_what_is_inside_and_bridges_nothing(self):
        for path in HOG, S390X:
            windows = tenths(path, (0, 3), (5, 9))
            for source in path, uncompressed(path, 6):
                with self.subTest(source.name):
                    cut = self.stored(source, *times(windows))
                    self.assertSameItems(whole_spans(cut), [
                        tuple(span) for span in oracle(path).spans() if inside(span, windows)])
                    self.assertEqual(
                        sum(column(table("event_counts", "info", cut), "count")),
                        sum(start <= event.time < end
                            for event in oracle(path).events for start, end in windows))
                    for start, length in pick(table("spans", "sched", cut), "start_ns", "dur_ns"):
                        self.assertTrue(any(a <= start <= start + length <= b for a, b in windows))

    def test_cut_keeps_waits(self):
        windows = tenths(HOG, (0, 4), (5, 10))
        found = pick(table("worst", "latency", self.stored(HOG, *times(windows)), "--top", 0),
                     "tid", "start_ns", "dur_ns")
        self.assertSameItems(found, [tuple(w) for w in oracle(HOG).waits() if inside(w, windows)])

    def test_cut_of_a_cut(self):
        outer = self.stored(HOG, *times(tenths(HOG, (0, 3), (5, 9))))
        self.assertSameItems(
            whole_spans(self.stored(outer, *times(tenths(HOG, (1, 8))))),
            [tuple(s) for s in oracle(HOG).spans() if inside(s, tenths(HOG, (1, 3), (5, 8)))])

    def test_cut_is_smaller(self):
        def packed(path):
            return sum(len(body) for kind, body in frames(path) if kind == 13)

        self.assertLess(packed(self.stored(RAW, "--time", "+0s,+1ms")),
                        packed(self.stored(RAW)) - 5_000)
        self.assertLess(packed(self.stored(CALLS, "--time", "+0s,+1ms")),
                        packed(self.stored(CALLS)) - 25_000)

    def test_refusals_leave_no_file(self):
        out = self.scratch() / "out.syscap"
        self.assertFails(2, ["-o"], "import", HOG)
        self.assertFails(2, ["--cpu"], "import", HOG, "--cpu", 0, "-o", out)
        self.assertFails(3, ["--time"], "import", HOG, "--time", "+1000s,", "-o", out)
        self.assertFails(3, ["No space"], "import", HOG, "-o", "/dev/full")
        self.assertEqual(list(out.parent.iterdir()), [])
        copy = self.file_with(HOG.read_bytes())
        self.assertFails(2, ["is an input"], "import", copy, "-o", copy)

    def test_newer_version_is_refused(self):
        content = VERSION_1.read_bytes()
        name = b"ringside.format".ljust(40, b"\0")
        newer = self.file_with(content.replace(name + b"1", name + b"2"))
        self.assertFails(3, ["newer", "format 2"], "info", newer)

    def test_cut_short_it_gives_what_it_has(self):
        short = self.file_with(self.stored(HOG).read_bytes()[:-2000])
        self.assertEqual(table("tasks", "sched", short, status=4), table("tasks", "sched", HOG))

    def test_version_1_stays_readable(self):
        self.assertEqual(sum(column(table("cpus", "sched", VERSION_1), "switches")),
                         RAW_TEXT.read_text().count(" sched_switch: "))


class Events(TestCase):
    def test_markers_agree_with_the_kernels_text(self):
        text = RAW_TEXT.read_text()
        edges = [int(time.replace(".", ""))
                 for time in re.findall(r"([\d.]+): tracing_mark_write: [BE]\|", text)]
        marks = table("marks", "events", RAW)
        self.assertEqual(len(marks), len(edges) // 2)
        for mark, start, end in zip(marks, edges[::2], edges[1::2]):
            self.assertAlmostEqual(mark["start_ns"] / 1000, start, delta=1)
            self.assertAlmostEqual(mark["dur_ns"] / 1000, end - start, delta=1)
        self.assertSameItems(
            pick(table("counters", "events", RAW), "name", "value"),
            [(name, int(value)) for name, value in re.findall(r": C\|\d+\|(.*)\|(\d+)", text)])

    def test_says_what_it_cannot_do(self):
        self.assertFails(2, ["alone"], "events", RAW, "--table", "marks,counters")


class LongImport(TestCase):
    """A trace with far more spans than Sysprof can be given in the size of its source."""

    def marks(self, source, *options):
        path = self.scratch() / "out.syscap"
        done = run("import", source, "-o", path, *options)
        lengths = [struct.unpack_from("=q", body)[0] for kind, body in frames(path)
                   if kind == MARK and body[8:].startswith(b"Scheduler\0")]
        return lengths, path, done.stderr

    def test_short_spans_are_thinned_unless_all_are_asked_for(self):
        source = self.scratch() / "long.dat"
        lengthen(uncompressed(HOG, 6), source, ROUNDS * len(oracle(HOG).events))
        spans = [span.duration for span in oracle(HOG).spans() if span.tid]

        every, large, _ = self.marks(source, "--all-frames")
        self.assertGreaterEqual(len(every), ROUNDS * len(spans))
        some, small, warning = self.marks(source)
        self.assertIn("--all-frames", warning)
        self.assertLess(small.stat().st_size, large.stat().st_size / 2)
        self.assertEqual(some.count(max(spans)), ROUNDS)
        self.assertEqual(table("cpus", "sched", small), table("cpus", "sched", source))
