# SPDX-License-Identifier: GPL-2.0-or-later
"""-o: a file appears whole or not at all, and never replaces an input."""
import resource
import shutil

from harness import TestCase, run
from samples import CALLS, HOG, RAW

EARLIER = b"an earlier result"


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


class OutputFile(TestCase):
    def assertIsAloneWith(self, path, content):
        self.assertEqual(list(path.parent.iterdir()), [path])
        self.assertEqual(path.read_bytes(), content)

    def test_the_format_comes_from_the_extension_unless_given(self):
        for name, options, expected in (("out.json", [], "json"), ("out.csv", [], "csv"),
                                        ("out.folded", [], "folded"), ("out.txt", [], "text"),
                                        ("out.json", ["-f", "csv"], "csv")):
            with self.subTest(name=name, options=options):
                path = self.scratch() / name
                self.assertEqual(run("callgraph", CALLS, "-o", path, *options).stdout, "")
                printed = run("callgraph", CALLS, "-f", expected).stdout
                self.assertIsAloneWith(path, printed.encode())

    def test_replaces_a_longer_file(self):
        path = self.file_with(EARLIER * 1000, "out.txt")
        run("sched", HOG, "-o", path)
        self.assertIsAloneWith(path, run("sched", HOG).stdout.encode())

    def test_a_failure_leaves_no_file(self):
        directory = self.scratch()
        run("callgraph", HOG, "-o", directory / "out.json", status=3)
        self.assertEqual(list(directory.iterdir()), [])

    def test_an_earlier_file_survives_a_failed_analysis(self):
        path = self.file_with(EARLIER, "out.json")
        run("callgraph", HOG, "-o", path, status=3)
        self.assertIsAloneWith(path, EARLIER)

    def test_an_earlier_file_survives_a_failed_write(self):
        path = self.file_with(EARLIER, "out.json")
        self.assertFails(3, [path], "sched", HOG, "--table", "spans", "-o", path,
                         preexec_fn=limit_file_size)
        self.assertIsAloneWith(path, EARLIER)

    def test_never_replaces_an_input_under_any_name(self):
        path = self.file_with(HOG.read_bytes())
        symbolic, hard = path.with_name("symbolic"), path.with_name("hard")
        symbolic.symlink_to(path)
        hard.hardlink_to(path)
        for output in path, symbolic, hard:
            with self.subTest(output.name):
                self.assertFails(2, [output, "input"], "sched", path, "-o", output)
                self.assertEqual(output.read_bytes(), HOG.read_bytes())

    def test_never_replaces_a_file_of_a_raw_directory(self):
        copy = shutil.copytree(RAW, self.scratch() / "raw")
        for name in "per_cpu/cpu0/trace_pipe_raw", "events/sched/sched_switch/format":
            with self.subTest(name):
                self.assertFails(2, ["input"], "sched", copy, "-o", copy / name)
                self.assertEqual((copy / name).read_bytes(), (RAW / name).read_bytes())

    def test_a_missing_directory(self):
        path = self.scratch() / "absent/out.json"
        self.assertFails(3, [path, "No such file"], "sched", HOG, "-o", path)

    def test_a_full_device(self):
        # Through a descriptor, so that a faulty build run as root cannot replace the device.
        with open("/dev/full", "wb") as full:
            for options in [], ["-o", "/dev/fd/1"]:
                with self.subTest(options):
                    self.assertFails(3, ["No space"], "sched", HOG, *options, stdout=full)
