# SPDX-License-Identifier: GPL-2.0-or-later
"""-o destroys no recording, and writes nothing under the name of another format."""
import gzip
import io
import lzma
import shutil
import tarfile

from archives import batch
from building import compile_c
from harness import ROOT, TestCase, run
from samples import CALLS, HOG, RAW, RAW_TEXT, STORM
from sysprof_frames import sample, syscap

BUDGET = "--budget", ROOT / "samples/budget.ini"
WRITERS = (["report"], ["events"], ["import"], ["export"], ["export", "-f", "chrome"],
           ["callgraph", "-f", "pprof"], ["query", "select 1"], ["batch", "-f", "csv"],
           ["check", *BUDGET], ["diff", STORM])


def tarred(content):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        member = tarfile.TarInfo("run/trace.dat")
        member.size = len(content)
        tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def recordings():
    dat, text = STORM.read_bytes(), RAW_TEXT.read_bytes()
    lines = [line for line in text.splitlines(keepends=True) if not line.startswith(b"#")]
    return {
        "trace.dat": dat, "cut": dat[:5], "no header": bytes(4096) + dat[4096:],
        "perf.data": lzma.decompress((ROOT / "tests/data/burn.data.xz").read_bytes()),
        "text": text, "trace_pipe": b"".join(lines[:3]), "UTF-16": text.decode().encode("utf-16"),
        "console": b"[    0.1] booting\n" * 30000 + b"".join(lines[:20]),
        "Sysprof": syscap(sample(1, 2)), "gzip": gzip.compress(dat), "xz": lzma.compress(text),
        "cut gzip": gzip.compress(dat)[:15], "tar": tarred(dat),
        "pages": (RAW / "per_cpu/cpu0/trace_pipe_raw").read_bytes(),
        "Perfetto": b"\x0a\x05\x18\x8f\x4e\x50\x01" * 9,
        "Perfetto, compressed": b"\x0a\x05\x92\x03\x02\x78\x9c",
        "mail": b"".join(lines[:3]).replace(b" ", "\N{NO-BREAK SPACE}".encode()),
        "Chrome": b'{"traceEvents": [{"ph": "X"}]}',
    }


class Overwriting(TestCase):
    def assertSurvives(self, path, *args):
        before = path.read_bytes()
        self.assertFails(2, [path, "will not be overwritten"], *args, "-o", path, CALLS)
        self.assertEqual(path.read_bytes(), before)

    def test_no_command_replaces_a_recording(self):
        for kind, content in recordings().items():
            path = self.file_with(content, "run1")
            for args in WRITERS:
                with self.subTest(kind, command=args[0]):
                    self.assertSurvives(path, *args)

    def test_nor_a_text_file_of_one(self):
        raw = shutil.copytree(RAW, self.scratch() / "raw")
        for name in "saved_cmdlines", "events/sched/sched_switch/format", "per_cpu/cpu0/stats":
            self.assertSurvives(raw / name, "report")
        (raw / "notes").write_text("to do\n")
        run("report", CALLS, "-o", raw / "notes")

    def test_a_file_that_does_not_reach_the_disk_replaces_nothing(self):
        source = b"#include <errno.h>\nint fsync(int fd) { (void)fd; errno = EIO; return -1; }\n"
        shim = compile_c(self.scratch() / "eio.so", self.file_with(source, "eio.c"), "-shared",
                         "-fPIC")
        path = self.scratch() / "out.syscap"
        run("import", STORM, "-o", path)
        before = path.read_bytes()
        self.assertFails(3, ["Input/output error"], "import", CALLS, "-o", path, env={
            "LD_PRELOAD": str(shim), "ASAN_OPTIONS": "verify_asan_link_order=0"})
        self.assertEqual([left.read_bytes() for left in path.parent.iterdir()], [before])

    def test_nor_through_a_link(self):
        link = self.scratch() / "out.txt"
        link.symlink_to(self.file_with(STORM.read_bytes()))
        self.assertSurvives(link, "report")

    def test_a_store_and_a_capture_give_way_to_nothing_else(self):
        store, capture = self.scratch() / "store", self.scratch() / "capture"
        batch(store, STORM)
        run("import", STORM, "-o", capture)
        for args in WRITERS:
            with self.subTest(args[0]):
                self.assertSurvives(store, *args)
                if args != ["import"]:
                    self.assertSurvives(capture, *args)

    def test_a_store_replaces_no_recording(self):
        store, path = self.scratch() / "store", self.file_with(STORM.read_bytes(), "run1")
        batch(store, STORM)
        run("batch", "-o", path, HOG, status=2)
        run("merge", "-o", path, store, status=2)
        self.assertEqual(path.read_bytes(), STORM.read_bytes())

    def test_a_result_is_replaced_even_if_it_is_a_copy(self):
        formats = [["events", "-f", name] for name in ("json", "jsonl", "csv", "html")]
        for args in *WRITERS[:-2], *formats, ["report", "-f", "html"], ["callgraph", "-f", "svg"]:
            with self.subTest(args):
                path = self.scratch() / "out"
                for _ in range(2):
                    run(*args, CALLS, "-o", path)
                run(*args, CALLS, "-o", shutil.copyfile(path, path.with_name("copy")))

    def test_a_result_that_has_become_a_recording(self):
        path = self.scratch() / "trace.txt"
        run("events", HOG, "-o", path)
        path.write_bytes(RAW_TEXT.read_bytes())
        self.assertSurvives(path, "events")


class Names(TestCase):
    def test_a_name_that_promises_another_format_is_refused(self):
        anywhere = ("x.json.gz", "x.csv.zst", "x.xz", "x.tar.gz", "x.zip", "x.dat", "perf.data",
                    "x.png", "x.PDF", "x.parquet", "x.tsv")
        cases = [(args, name) for name in anywhere for args in
                 (["report"], ["import"], ["export"], ["export", "-f", "perfetto"], ["batch"],
                  ["merge"], ["callgraph", "-f", "pprof"])]
        cases += [(["import"], name) for name in ("x.html", "x.json", "x.sqlite", "x.syscap.gz")]
        cases += [(["report", "-f", "json"], name) for name in
                  ("x.json.gz", "x.db", "x.syscap", "x.pftrace", "x.png")]
        cases += [(["export", "-f", "perfetto"], "x.json"), (["export", "-f", "chrome"], "x.gz"),
                  (["export", "-f", "chrome"], "x.pftrace"), (["batch", "-f", "sqlite"], "x.csv"),
                  (["merge"], "x.csv"), (["batch"], "x.syscap"), (["callgraph"], "x.gz")]
        directory = self.scratch()
        for args, name in cases:
            with self.subTest(name, args=args):
                self.assertFails(2, [name, "promises"], *args, CALLS, "-o", directory / name)
        self.assertEqual(list(directory.iterdir()), [])

    def test_a_name_that_fits(self):
        for args, name, start in ((["callgraph"], "x.pprof.gz", b"\x1f\x8b"),
                                  (["callgraph", "-f", "pprof"], "x.gz", b"\x1f\x8b"),
                                  (["export"], "x.pb", b"\x0a"), (["export"], "X.JSON", b"{"),
                                  (["batch"], "x.db", b"SQLite"), (["batch"], "x.1", b"SQLite"),
                                  (["sched", "-f", "csv"], "plot.dat", b"tid,"),
                                  (["sched"], "x.log", b"CPUs")):
            with self.subTest(name):
                path = self.scratch() / name
                run(*args, HOG if args[0] == "sched" else CALLS, "-o", path)
                self.assertEqual(path.read_bytes()[:len(start)], start)

    def test_a_store_that_exists_keeps_its_name(self):
        store = self.scratch() / "store"
        batch(store, STORM)
        self.assertIn("1 unchanged", batch(store.rename(store.with_suffix(".dat")), STORM))
