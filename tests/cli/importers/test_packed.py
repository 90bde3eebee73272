# SPDX-License-Identifier: GPL-2.0-or-later
"""Compressed and archived inputs, made by Python's own libraries, against the plain ones."""
import bz2
import gzip
import io
import lzma
import resource
import signal
import struct
import subprocess
import tarfile
import zipfile
import zlib

from harness import ROOT, TestCase, column, keyed, run, table, tables
from samples import HOG, RAW, RAW_TEXT, S390X, uncompressed


def zstd_frame(content):
    """Of blocks that are stored as they are."""
    starts = range(0, len(content), 1 << 16)
    blocks = [content[at:at + (1 << 16)] for at in starts]
    return b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(
        (len(block) << 3 | (at == starts[-1])).to_bytes(3, "little") + block
        for at, block in zip(starts, blocks))


def tar_of(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as tar:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return out.getvalue()


def zip_of(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def files_in(directory, prefix):
    return {f"{prefix}/{path.relative_to(directory)}": path.read_bytes()
            for path in directory.rglob("*") if path.is_file()}


def tasks(*args, **options):
    return table("tasks", "sched", *args, **options)


def kinds(*args, **options):
    return column(table("health", "info", *args, **options), "kind")


CODECS = {"gzip": gzip.compress, "xz": lambda content: lzma.compress(content, preset=0),
          "zstd": zstd_frame, "bzip2": bz2.compress}


class Compressed(TestCase):
    def test_each_codec_from_a_file_and_a_pipe(self):
        for name, compress in CODECS.items():
            with self.subTest(name):
                packed = compress(HOG.read_bytes())
                self.assertEqual(tasks(self.file_with(packed)), tasks(HOG))
                self.assertEqual(tasks("-", feed=packed), tasks(HOG))

    def test_streams_one_after_another(self):
        plain = HOG.read_bytes()
        for name, compress in CODECS.items():
            with self.subTest(name):
                packed = self.file_with(compress(plain[:5000]) + compress(plain[5000:]))
                self.assertEqual(tasks(packed), tasks(HOG))

    def test_atrace_also_through_a_terminal(self):
        plain = b"capturing trace... done\nTRACE:\n" + zlib.compress(RAW_TEXT.read_bytes())
        for ending in b"\n", b"\r\n", b"\r\r\n":
            with self.subTest(ending):
                self.assertEqual(tasks(self.file_with(plain.replace(b"\n", ending))),
                                 tasks(RAW_TEXT))

    def test_a_cut_stream_gives_all_that_it_holds(self):
        plain = uncompressed(HOG, 6).read_bytes()
        for name, decoder in ("gzip", zlib.decompressobj(31)), ("xz", lzma.LZMADecompressor()):
            with self.subTest(name):
                cut = CODECS[name](plain)[:-2000]
                self.assertEqual(tasks(self.file_with(cut), status=4),
                                 tasks(self.file_with(decoder.decompress(cut)), status=4))

    def test_a_wrong_or_missing_checksum(self):
        packed = gzip.compress(HOG.read_bytes())
        for kind, content in (("damaged", packed[:-8] + b"1234" + packed[-4:]),
                              ("truncated", packed[:-8])):
            with self.subTest(kind):
                self.assertEqual(tasks(self.file_with(content), status=4), tasks(HOG))
                self.assertIn(kind, kinds(self.file_with(content), status=4))

    def test_page_files(self):
        loose = [self.file_with(gzip.compress(path.read_bytes()), f"{path.parent.name}.gz")
                 for path in RAW.glob("per_cpu/*/trace_pipe_raw")]
        self.assertEqual(tasks("--formats", RAW, *loose), tasks(RAW))

    def test_limits(self):
        run_of_zeros = (1 << 17 << 3 | 2).to_bytes(3, "little") + b"\0"
        self.assertFails(3, ["limit of 1000 times"], "info",
                         self.file_with(b"\x28\xb5\x2f\xfd\x00\x38" + run_of_zeros * 10_000))
        packed = HOG.read_bytes()
        for _ in range(7):
            packed = gzip.compress(packed, 1)
        self.assertFails(3, ["limit of 6 layers"], "info", self.file_with(packed))

    def test_no_room(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        self.assertFails(3, ["TMPDIR"], "info", self.file_with(gzip.compress(HOG.read_bytes())),
                         preexec_fn=limit_files)


class Archived(TestCase):
    def test_a_directory_at_any_depth_among_junk(self):
        members = files_in(RAW, "sys/kernel/tracing") | {
            "README": b"hello\n", "__MACOSX/trace.dat": HOG.read_bytes(),
            "sys/kernel/tracing/trace": RAW_TEXT.read_bytes()}
        for packed in tar_of(members), gzip.compress(tar_of(members)), zip_of(members):
            self.assertEqual(tables("sched", self.file_with(packed)), tables("sched", RAW))

    def test_a_perf_directory(self):
        packed, threads = ROOT / "tests/data/threads", self.scratch()
        for path in packed.iterdir():
            (threads / path.stem).write_bytes(lzma.decompress(path.read_bytes()))
        self.assertEqual(
            table("event_counts", "info", self.file_with(zip_of(files_in(packed, "a")))),
            table("event_counts", "info", threads))

    def test_layers(self):
        inner = gzip.compress(tar_of({"b/trace.dat.xz": CODECS["xz"](HOG.read_bytes())}))
        path = self.file_with(zip_of({"a.tgz": inner}))
        self.assertEqual(column(table("sources", "info", path), "path"),
                         [f"{path}/a.tgz/b/trace.dat"])
        self.assertEqual(tasks(path), tasks(HOG))

    def test_several_traces_are_one_capture(self):
        path = self.file_with(tar_of({"a/x": HOG.read_bytes(), "b/y": S390X.read_bytes()}))
        self.assertEqual(table("cpus", "sched", path, "--offset", f"{path}/b/y=1s"),
                         table("cpus", "sched", HOG, S390X, "--offset", f"{S390X}=1s"))

    def test_text_counts_unless_it_is_beside_a_recording(self):
        text = {"trace.txt": RAW_TEXT.read_bytes()}
        self.assertEqual(tasks(self.file_with(zip_of(text))), tasks(RAW_TEXT))
        both = self.file_with(zip_of(text | {"trace.dat": HOG.read_bytes()}))
        self.assertEqual(tasks(both), tasks(HOG))
        self.assertIn("duplicate", kinds(both))

    def test_names_are_not_paths(self):
        home = self.scratch()
        (home / "inner").mkdir()
        for pack in tar_of, zip_of:
            for name in "../escaped", f"{home}/escaped", "é/../../escaped":
                path = self.file_with(pack({name: HOG.read_bytes()}))
                self.assertEqual(tasks(path, cwd=home / "inner", env={"TMPDIR": home / "inner"}),
                                 tasks(HOG))
        self.assertEqual(list(home.rglob("*")), [home / "inner"])

    def test_a_symbolic_link_is_not_followed(self):
        link = tarfile.TarInfo("trace.dat")
        link.type, link.linkname = tarfile.SYMTYPE, str(HOG)
        self.assertFails(3, ["no trace"], "info", self.file_with(link.tobuf() + bytes(1024)))

    def test_a_sparse_member(self):
        home, plain = self.scratch(), uncompressed(HOG, 6)
        (home / "dense").write_bytes(plain.read_bytes() + bytes(1 << 20))
        subprocess.run("cp --sparse=always dense trace.dat && tar -cSf a.tar trace.dat",
                       shell=True, check=True, cwd=home)
        self.assertEqual(tasks(home / "a.tar"), tasks(HOG))

    def test_many_members_need_few_descriptors(self):
        members = {f"notes/{number}": b"note\n" for number in range(3000)}
        path = self.file_with(zip_of(members | {"trace.dat": HOG.read_bytes()}))
        self.assertEqual(tasks(path, preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_NOFILE, (32, 32))), tasks(HOG))

    def test_cut_archives(self):
        plain = uncompressed(HOG, 6).read_bytes()
        tar, half = tar_of({"trace.dat": plain}), len(plain) - 20_000
        self.assertEqual(tasks(self.file_with(tar[:512 + half]), status=4),
                         tasks(self.file_with(plain[:half]), status=4))
        self.assertEqual(tasks(self.file_with(tar[:512 + len(plain)]), status=4), tasks(HOG))
        self.assertIn("truncated",
                      kinds(self.file_with(zip_of({"trace.dat": plain})[:-2000]), status=4))

    def test_a_member_that_fails_its_checksum(self):
        plain = HOG.read_bytes()
        packed = zip_of({"trace.dat": plain}).replace(struct.pack("<I", zlib.crc32(plain)), b"1234")
        self.assertIn("damaged", kinds(self.file_with(packed), status=4))

    def test_import_stores_the_members(self):
        stored = self.scratch() / "out.syscap"
        for plain, packed in ((RAW, zip_of(files_in(RAW, "t"))), (RAW, tar_of(files_in(RAW, "t"))),
                              (HOG, gzip.compress(HOG.read_bytes()))):
            for window in (), ("--time", "+10ms,+50ms"):
                run("import", plain, *window, "-o", stored)
                wanted = tasks(stored)
                run("import", "-", *window, "-o", stored, feed=packed)
                self.assertEqual(tasks(stored), wanted)
                self.assertEqual(tasks(self.file_with(zip_of({"s": stored.read_bytes()}))), wanted)

    def test_batch_finds_those_that_hold_traces(self):
        home = self.scratch()
        late = {"padding": bytes(range(256)) * 40_000, "trace.dat": HOG.read_bytes()}
        for name, content in (("a", gzip.compress(HOG.read_bytes())),
                              ("b", gzip.compress(tar_of(late), 1)),
                              ("c", zip_of(files_in(RAW, "t"))),
                              ("log.gz", gzip.compress(b"hello\n")),
                              ("source.zip", zip_of({"README": b"hello\n"}))):
            (home / name).write_bytes(content)
        self.assertEqual(keyed(table("traces", "batch", home), "path", "status"),
                         {str(home / name): "ok" for name in "abc"})


class OtherKinds(TestCase):
    def test_files_are_named_however_they_are_packed(self):
        etl = struct.pack("<I68xHBBHH", 65536, 2, 2, 0xc0, 400, 0).ljust(1024, b"\0")
        contents = {
            "pprof": run_bytes("callgraph", ROOT / "samples/calls.dat", "-f", "pprof",
                               into=self.scratch()),
            "Chrome": b'{"traceEvents": [{"ph": "X", "ts": 1}]}\n',
            "CTF": struct.pack("<I", 0xc1fc1fc1) + bytes(60), "ETL": etl,
            "pcap": struct.pack("<I", 0xa1b2c3d4) + bytes(20), "ELF": b"\x7fELF" + bytes(60)}
        for name, content in contents.items():
            for packed in content, gzip.compress(content), zip_of({"a/b": content}):
                with self.subTest(name):
                    self.assertFails(3, [name], "info", self.file_with(packed))

    def test_a_ctf_directory(self):
        home = self.scratch()
        (home / "ust/uid/0").mkdir(parents=True)
        (home / "ust/uid/0/metadata").write_text("/* CTF 1.8 */\n")
        for path in home, self.file_with(tar_of(files_in(home, "session"))):
            self.assertFails(3, ["CTF", "babeltrace2"], "info", path)


def run_bytes(*args, into):
    run(*args, "-o", into / "out")
    return (into / "out").read_bytes()
