# SPDX-License-Identifier: GPL-2.0-or-later
"""`import` keeps the stacks that perf's copies of memory unwind to, and not the copies."""
import random
import struct
import subprocess

from harness import run, start, table
from engine.test_import import frames
from importers.test_perf import PerfCase

SECRET = b"PASSWORD=hunter2"
SAMPLE, ATTR, FINISHED_ROUND, COMPRESSED = 9, 64, 68, 81
HAS_CALLCHAIN, HAS_REGISTERS, HAS_STACK, HAS_DATA_SOURCE = 1 << 5, 1 << 12, 1 << 13, 1 << 15
FIXED_FIELDS = 0x103cf  # those before the chain, a word each
FEATURE_DIRECTORY = 24
FILE_CHUNK = 13


def zstd(content, *options):
    return subprocess.run(["zstd", "-c", *options], input=content, check=True,
                          stdout=subprocess.PIPE).stdout


def record(kind, body, misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def split_records(data):
    at = 0
    while at < len(data):
        kind, misc, size = struct.unpack_from("<IHH", data, at)
        yield kind, misc, data[at + 8:at + size]
        at += size


def stored_sources(path):
    return zstd(b"".join(body[260:260 + struct.unpack_from("=H", body, 2)[0]]
                         for kind, body in frames(path)
                         if kind == FILE_CHUNK and body[4:].startswith(b"/ringside/sources")), "-d")


class Recording:
    """A perf.data of one event, with a secret in each stack and among its registers."""

    def __init__(self, content):
        self.attr_size, self.attr_at, _, start, size = struct.unpack_from("<5Q", content, 16)
        self.head, self.features = bytearray(content[:start]), content[start + size:]
        self.features_at = start + size
        self.type, = struct.unpack_from("<Q", content, self.attr_at + 24)
        self.n_registers = struct.unpack_from("<Q", content, self.attr_at + 80)[0].bit_count()
        assert self.type & ~FIXED_FIELDS == (HAS_CALLCHAIN | HAS_REGISTERS | HAS_STACK
                                             | HAS_DATA_SOURCE)
        outer = list(split_records(content[start:self.features_at]))
        # perf never ends its zstd frame, so an empty last block is added.
        inner = zstd(b"".join(body for kind, _, body in outer if kind == COMPRESSED) + b"\1\0\0",
                     "-d")
        self.records = [(kind, misc, self.split(body) if kind == SAMPLE else body)
                        for kind, misc, body in (*outer, *split_records(inner))
                        if kind not in (COMPRESSED, FINISHED_ROUND)]

    def split(self, body):
        """{a field's bit: its bytes}, in their order"""
        chain = 8 * (self.type & FIXED_FIELDS).bit_count()
        registers = chain + 8 + 8 * struct.unpack_from("<Q", body, chain)[0]
        stack = registers + 8 + 8 * self.n_registers
        return {FIXED_FIELDS: body[:chain], HAS_CALLCHAIN: body[chain:registers],
                HAS_REGISTERS: body[registers:registers + 24] + SECRET + body[registers + 40:stack],
                HAS_STACK: body[stack:-32] + SECRET + body[-16:-8], HAS_DATA_SOURCE: body[-8:]}

    def data(self, without=0):
        return b"".join(
            record(kind, b"".join(part for bit, part in body.items() if not bit & without)
                   if kind == SAMPLE else body, misc) for kind, misc, body in self.records)

    def header(self, without=0):
        head = self.head.copy()
        struct.pack_into("<Q", head, self.attr_at + 24, self.type & ~without)
        return head

    def file(self, data, without=0, is_directory=False):
        head = self.header(without)
        struct.pack_into("<Q", head, 48, len(data))
        bitmap = int.from_bytes(head[72:104], "little")
        if is_directory:
            head[72:104] = (1 << 7 | 1 << FEATURE_DIRECTORY).to_bytes(32, "little")
            end = len(head) + len(data) + 32
            return head + data + struct.pack("<4QIIQ", end, 8, end + 8, 8, 2, 2, 1)
        features = bytearray(self.features)
        for at in range(0, 16 * bitmap.bit_count(), 16):
            offset, = struct.unpack_from("<Q", features, at)
            struct.pack_into("<Q", features, at, offset - self.features_at + len(head) + len(data))
        return head + data + features

    def pipe(self, data, without=0):
        attr = self.header(without)[self.attr_at:self.attr_at + self.attr_size - 16]
        return b"PERFILE2" + struct.pack("<Q", 16) + record(ATTR, attr) + data


def compressed(data):
    """In blocks that are stored as they are, so that the secret shows in them."""
    blocks = [data[at:at + 30000] for at in range(0, len(data), 30000)]
    return record(COMPRESSED, b"\x28\xb5\x2f\xfd\0\x50") + b"".join(
        record(COMPRESSED, (len(block) << 3).to_bytes(3, "little") + block) for block in blocks)


class StackMemory(PerfCase):
    def setUp(self):
        self.recording = Recording((self.data / "dwarf.data").read_bytes())
        self.whole = self.recording.file(self.recording.data())
        self.assertGreater(self.whole.count(SECRET), 100)

    def stored(self, *args, status=0):
        path = self.scratch() / "out.syscap"
        self.said = run("import", *args, "-o", path, status=status).stderr
        return path

    def folded(self, *args, status=0):
        return sorted(run("callgraph", *args, "-f", "folded", status=status).stdout.splitlines())

    def assertStoresNoSecret(self, source, status=0, is_unwound=True):
        lean = self.stored(source, *self.symfs, status=status)
        self.assertNotIn(SECRET, stored_sources(lean))
        expected = self.folded(source, *self.symfs, status=status)
        self.assertEqual(self.folded(lean, status=status), expected)
        self.assertEqual(self.folded(lean, *self.symfs, status=status), expected)
        self.assertEqual(any(";main;" in line for line in expected), is_unwound)
        self.assertEqual(table("event_counts", "info", lean, status=status),
                         table("event_counts", "info", source, status=status))

    def test_every_form(self):
        recording, data = self.recording, self.recording.data()
        for name, content in (("file", self.whole), ("zstd", recording.file(compressed(data))),
                              ("pipe", recording.pipe(data)), ("packed", zstd(self.whole)),
                              ("zstd pipe", recording.pipe(compressed(data)))):
            with self.subTest(name):
                self.assertStoresNoSecret(self.file_with(content))

    def test_a_directory(self):
        content = self.recording.file(record(FINISHED_ROUND, b""), is_directory=True)
        header = self.file_with(content, "data")
        header.with_name("data.0").write_bytes(self.recording.data())
        self.assertStoresNoSecret(header.parent)

    def test_samples_with_fewer_fields(self):
        for without in HAS_CALLCHAIN, HAS_REGISTERS, HAS_STACK, HAS_STACK | HAS_CALLCHAIN:
            for form in self.recording.file, self.recording.pipe:
                with self.subTest(without=without, form=form.__name__):
                    source = self.file_with(form(self.recording.data(without), without))
                    self.assertStoresNoSecret(source, is_unwound=without == HAS_CALLCHAIN)

    def test_what_was_cut_short_or_damaged_still_is(self):
        recording, data = self.recording, self.recording.data()
        unfinished = recording.header() + data[:-1000]
        unfinished[48:56] = bytes(8)
        half = len(self.whole) // 2
        for name, content in (
                ("data", self.whole[:half]), ("features", self.whole[:-100]),
                ("unfinished", unfinished), ("pipe", recording.pipe(data[:-1000])),
                ("zstd", recording.file(compressed(data))[:half]),
                ("zeros", self.whole[:half] + bytes(20000) + self.whole[half + 20000:]),
                ("ones", self.whole[:half] + b"\xff" * 20000 + self.whole[half + 20000:])):
            with self.subTest(name):
                source = self.file_with(content)
                self.assertStoresNoSecret(source, status=4)
                cut = self.stored(source, *self.symfs, "--time", "+0s,+100ms", status=4)
                self.assertNotIn(SECRET, stored_sources(cut))

    def test_any_damage_reads_as_in_the_input(self):
        chance = random.Random(1)
        for _ in range(20):
            content = bytearray(self.whole)
            at = chance.randrange(len(content) // 4, len(content) * 3 // 4)
            content[at:at + 4000] = chance.randbytes(4000)
            source = self.file_with(content)
            status = start("callgraph", source, stdout=subprocess.DEVNULL,
                           stderr=subprocess.DEVNULL).wait()
            with self.subTest(at):
                self.assertEqual(
                    self.folded(self.stored(source, *self.symfs, status=status), status=status),
                    self.folded(source, *self.symfs, status=status))

    def test_with_time(self):
        source, window = self.file_with(self.whole), ("--time", "+100ms,+300ms")
        lean = self.stored(source, *self.symfs, *window)
        self.assertNotIn(SECRET, stored_sources(lean))
        self.assertEqual(self.folded(lean), self.folded(source, *self.symfs, *window))

    def test_kept_memory_unwinds_later_and_can_be_dropped_later(self):
        source = self.file_with(self.whole)
        expected = self.folded(source, *self.symfs)
        kept = self.stored(source, "--keep-stack-memory")
        self.assertNotIn("--keep-stack-memory", self.said)
        self.assertEqual(stored_sources(kept), self.whole)
        self.assertEqual(self.folded(kept, *self.symfs), expected)

        lean = self.stored(self.stored(source, *self.symfs, "--keep-stack-memory"))
        self.assertNotIn(SECRET, stored_sources(lean))
        self.assertEqual(self.folded(lean), expected)
        self.assertEqual(stored_sources(self.stored(lean)), stored_sources(lean))

    def test_a_missing_binary_is_named(self):
        self.stored(self.data / "dwarf.data")
        self.assertRegex(self.said, r"/burn.*--keep-stack-memory")
        self.stored(self.data / "burn.data")
        self.assertNotIn("--keep-stack-memory", self.said)
