# SPDX-License-Identifier: GPL-2.0-or-later
"""`snapshot`, always of a directory that stands in for tracefs: never of this machine's own."""
import os
import resource
import shutil
import signal
import tarfile

from harness import TestCase, finish, pick, run, start, table
from kernel_text import KernelText
from samples import RAW, RAW_TEXT

PAGES = "per_cpu/cpu0/trace_pipe_raw"
PAGE_SIZE = 1024 * int((RAW / "buffer_subbuf_size_kb").read_text())


def contents(directory):
    return {str(path.relative_to(directory)): path.read_bytes()
            for path in directory.rglob("*") if path.is_file()}


class Snapshot(TestCase):
    def setUp(self):
        self.tracefs = shutil.copytree(RAW, self.scratch() / "tracing")
        self.output = self.scratch() / "copy"

    def snapshot(self, *args, **options):
        return run("snapshot", self.tracefs, "-o", self.output, *args, **options)

    def assertLeavesNothing(self, status, words, *args):
        self.assertFails(status, words, "snapshot", *args)
        self.assertEqual(list(self.output.parent.iterdir()), [])

    def add_snapshot_buffer(self, text):
        (self.tracefs / "snapshot").write_text(text)
        for pages in self.tracefs.glob("per_cpu/*/trace_pipe_raw"):
            pages.with_name("snapshot_raw").write_bytes(pages.read_bytes()[:PAGE_SIZE])

    def test_the_copy_has_the_kernels_events(self):
        self.assertIn("consumes them", self.snapshot().stderr)
        self.assertSameItems(pick(table("event_counts", "info", self.output), "name", "count"),
                             KernelText(RAW_TEXT).counts().items())
        expected = contents(RAW)
        self.assertEqual(contents(self.tracefs), expected)
        del expected["buffer_subbuf_size_kb"]
        self.assertEqual(contents(self.output), expected)
        self.assertEqual(list(self.output.parent.iterdir()), [self.output])

    def test_symbols_that_are_named(self):
        symbols = self.file_with(b"ffffffff81000000 T _stext\n")
        self.snapshot("--kallsyms", symbols)
        self.assertEqual((self.output / "kallsyms").read_bytes(), symbols.read_bytes())

    def test_instances(self):
        audio = shutil.copytree(RAW, self.tracefs / "instances/audio")
        (audio / "trace_clock").write_text("local [boot]\n")
        for args, has_top in (((self.tracefs, "--instance", "audio"), False), ((audio,), False),
                              ((self.tracefs, "--instance", "audio", "--instance", "top"), True)):
            output = self.scratch() / "copy"
            run("snapshot", *args, "-o", output)
            found = contents(output)
            self.assertEqual(found[f"instances/audio/{PAGES}"], (RAW / PAGES).read_bytes())
            self.assertEqual(PAGES in found, has_top)
            self.assertIn("boot", run("info", output, "--instance", "audio").stdout)

    def test_a_snapshot_buffer_is_preferred(self):
        self.add_snapshot_buffer("# tracer: nop\n#\n  sh-1 [000] 1.0: sched_switch: ...\n")
        self.assertIn("snapshot buffer", self.snapshot().stderr)
        self.assertEqual((self.output / PAGES).read_bytes(), (RAW / PAGES).read_bytes()[:PAGE_SIZE])
        self.assertEqual(list(self.output.rglob("stats")), [])
        shutil.rmtree(self.output)
        self.snapshot("--live")
        self.assertEqual((self.output / PAGES).read_bytes(), (RAW / PAGES).read_bytes())

    def test_an_empty_snapshot_buffer_is_passed_over(self):
        self.add_snapshot_buffer("# tracer: nop\n#\n#\n# * Snapshot is allocated *\n#\n")
        self.snapshot()
        self.assertEqual((self.output / PAGES).read_bytes(), (RAW / PAGES).read_bytes())

    def test_a_buffer_that_never_runs_dry(self):
        (self.tracefs / PAGES).unlink()
        (self.tracefs / PAGES).symlink_to("/dev/zero")
        (self.tracefs / "per_cpu/cpu0/buffer_size_kb").write_text("1024\n")
        (self.tracefs / "tracing_on").write_text("1\n")
        self.assertIn("still on", self.snapshot().stderr)
        self.assertIn((self.output / PAGES).stat().st_size >> 10, range(1024, 1100))

    def test_pages_that_were_read_survive_a_full_disk(self):
        whole = b"".join(bytes([number]) * PAGE_SIZE for number in range(100))
        (self.tracefs / PAGES).write_bytes(whole)
        limit = 50 * PAGE_SIZE + 100
        said = self.snapshot(status=3, preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (limit, limit))).stderr
        [kept] = self.output.parent.iterdir()
        self.assertNotEqual(kept, self.output)
        self.assertIn(f"kept in {kept}", said)
        self.assertEqual((kept / PAGES).read_bytes(), whole[:50 * PAGE_SIZE])

    def fill_the_disk(self):
        """The partial directory, whose files all end with a whole page."""
        (self.tracefs / "kallsyms").unlink(missing_ok=True)
        limit = (RAW / PAGES).stat().st_size - PAGE_SIZE
        self.snapshot(status=3, preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (limit, limit)))
        [kept] = self.output.parent.iterdir()
        return kept

    def test_an_unfinished_copy_reads_as_cut_short_in_any_form(self):
        renamed = self.fill_the_disk().rename(self.output)
        archive, stored = self.scratch() / "copy.tar", self.scratch() / "copy.syscap"
        with tarfile.open(archive, "w") as tar:
            tar.add(renamed, "copy")
        run("import", renamed, "-o", stored, status=4)
        budget = self.file_with(b"[any]\nmax=10s\n", "budget.ini")
        run("check", "--budget", budget, RAW)
        for path in renamed, archive, stored:
            with self.subTest(path.name):
                self.assertIn("did not finish", run("sched", path, status=4).stderr)
                self.assertEqual(pick(table("rules", "check", "--budget", budget, path, status=4),
                                      "verdict"), [("unjudged",)])

    def test_the_name_alone_shows_an_unfinished_copy(self):
        run("sched", self.tracefs.rename(self.tracefs.with_suffix(".partial-Ab12Cd")), status=4)

    def test_a_killed_snapshot_passes_no_check(self):
        symbols = self.scratch() / "kallsyms"
        os.mkfifo(symbols)
        process = start("snapshot", self.tracefs, "-o", self.output, "--kallsyms", symbols)
        with symbols.open("w"):
            process.kill()
        finish(process, -signal.SIGKILL)
        [kept] = self.output.parent.iterdir()
        self.assertFails(3, ["stopped before"], "info", kept)
        shutil.copytree(RAW, kept.with_name("good"))
        run("check", "--budget", self.file_with(b"[any]\nmax=10s\n"), kept.parent, status=3)

    def test_only_its_owner_can_read_it(self):
        shutil.copytree(RAW, self.tracefs / "instances/audio")
        self.snapshot("--instance", "audio", "--instance", "top", umask=0)
        self.assertEqual({path.stat().st_mode & 0o077
                          for path in (self.output, *self.output.rglob("*"))}, {0})

    def test_the_last_boots_addresses_are_copied(self):
        instance = shutil.copytree(RAW, self.tracefs / "instances/boot")
        (instance / "last_boot_info").write_text("ffffffff81200000\t[kernel]\n")
        self.snapshot("--instance", "boot")
        self.assertEqual(contents(self.output)["instances/boot/last_boot_info"],
                         (instance / "last_boot_info").read_bytes())
        run("info", self.output)

    def test_an_interrupt_before_the_pages_leaves_nothing(self):
        symbols = self.scratch() / "kallsyms"
        os.mkfifo(symbols)
        process = start("snapshot", self.tracefs, "-o", self.output, "--kallsyms", symbols,
                        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        with symbols.open("w"):
            process.send_signal(signal.SIGINT)
        finish(process, -signal.SIGINT)
        self.assertEqual(list(self.output.parent.iterdir()), [])

    def test_it_replaces_nothing(self):
        self.output.mkdir()
        self.assertFails(3, ["exists"], "snapshot", self.tracefs, "-o", self.output)
        self.assertEqual(contents(self.output.parent), {})

    def test_refusals(self):
        to = "-o", self.output
        self.assertLeavesNothing(2, ["-o DIR"], self.tracefs)
        self.assertLeavesNothing(2, ["one tracefs"], self.tracefs, self.tracefs, *to)
        self.assertLeavesNothing(2, ["instance"], self.tracefs, "--instance", "../x", *to)
        self.assertLeavesNothing(3, ["instances/gone"], self.tracefs, "--instance", "gone", *to)
        self.assertLeavesNothing(3, ["not a tracefs"], self.scratch(), *to)
        self.assertLeavesNothing(3, ["No such file"], self.tracefs, "-o", self.output / "inner")
        self.assertLeavesNothing(3, ["gone"], self.tracefs, "--kallsyms", self.output / "gone", *to)
