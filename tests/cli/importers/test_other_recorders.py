# SPDX-License-Identifier: GPL-2.0-or-later
"""What SchedViz, gpuvis and simpleperf write, and what a trace-cmd that died leaves."""
import re
import shutil
import struct

from harness import TestCase, column, keyed, pick, run, table
from oracle import trace_cmd
from samples import HOG, RAW, oracle, uncompressed


def tasks(*args, **options):
    return table("tasks", "sched", *args, **options)


class SchedViz(TestCase):
    def test_its_layout(self):
        home = self.scratch()
        shutil.copytree(RAW / "events", home / "formats")
        (home / "traces").mkdir()
        for pages in RAW.glob("per_cpu/*/trace_pipe_raw"):
            shutil.copy(pages, home / "traces" / pages.parent.name)
        tarball = shutil.make_archive(str(self.scratch() / "trace"), "gztar", home)
        for path in home, tarball:
            self.assertEqual(table("cpus", "sched", path), table("cpus", "sched", RAW))


class VendorOptions(TestCase):
    def with_option(self, number, payload):
        """The option takes its room from the padding before the first page."""
        plain = uncompressed(HOG, 6).read_bytes()
        option = struct.pack("<HI", number, len(payload)) + payload
        at = plain.index(b"options  \0") + 10
        pages, = struct.unpack_from("<Q", plain, plain.index(b"flyrecord\0") + 10)
        self.assertFalse(any(plain[pages - len(option):pages]))
        return self.file_with(plain[:at] + option + plain[at:pages - len(option)] + plain[pages:])

    def test_thread_groups(self):
        tid = min(tid for tid in oracle(HOG).names() if tid)
        for number in 8, 32:
            found = tasks(self.with_option(number, b"%d 4321\n\0" % tid))
            self.assertEqual(keyed(found, "tid", "pid")[tid], 4321)

    def test_other_shapes_are_stepped_over(self):
        for number, payload in ((8, b"abc\0"), (12, b"a vendor's own words\0"), (12, b"\1\2"),
                                (14, b"fifteen letters\0"), (14, b"\7" * 8), (22, b"\1")):
            with self.subTest(number=number, payload=payload):
                self.assertEqual(tasks(self.with_option(number, payload)), tasks(HOG))


class Leftovers(TestCase):
    def setUp(self):
        self.home = self.scratch()
        self.output = self.home / "trace.dat"
        whole = uncompressed(HOG, 6)
        places = re.findall(r"(\d+) +(\d+)\s+\[offset, size of cpu (\d+)\]",
                            trace_cmd("dump", "--flyrecord", "-i", whole))
        for offset, size, cpu in places:
            (self.home / f"trace.dat.cpu{cpu}").write_bytes(
                whole.read_bytes()[int(offset):][:int(size)])
        self.files = sorted(self.home.iterdir())
        self.data_start = int(places[0][0])

    def test_without_formats_it_says_what_to_do(self):
        for inputs in self.files, [self.output], [self.home]:
            self.assertFails(3, ["trace-cmd restore -c", "--formats"], "sched", *inputs)

    def test_formats_from_any_trace_dat(self):
        for formats in HOG, uncompressed(HOG, 6):
            for inputs in self.files, [self.output]:
                self.assertEqual(tasks("--formats", formats, *inputs), tasks(HOG))

    def test_formats_from_an_unfinished_output(self):
        old, new = uncompressed(HOG, 6).read_bytes(), HOG.read_bytes()
        pointer = new.index(b"\0", new.index(b"\0", 18) + 1) + 1
        first_options, = struct.unpack_from("<Q", new, pointer)
        for partial in (old[:self.data_start + 5000], old[:old.index(b"options  \0")],
                        new[:pointer] + bytes(8) + new[pointer + 8:first_options]):
            self.output.write_bytes(partial)
            for inputs in self.files, [self.output], [self.output, *self.files]:
                self.assertEqual(tasks(*inputs, status=4), tasks(HOG))
        tarball = shutil.make_archive(str(self.scratch() / "run"), "tar", self.home)
        stored = self.scratch() / "out.syscap"
        run("import", tarball, "-o", stored, status=4)
        self.assertEqual(tasks(stored, status=4), tasks(HOG))

    def test_a_whole_output_is_read_as_itself(self):
        shutil.copy(HOG, self.output)
        self.assertEqual(column(table("sources", "info", self.output), "format"), ["trace.dat"])

    def test_instances(self):
        shutil.copy(self.files[0], self.home / "trace.dat.a.b.cpu1")
        self.assertIn(("a.b", 1), pick(table("buffers", "info", "--formats", HOG, self.output),
                                       "instance", "cpu"))

    def test_empty_files(self):
        for path in self.files:
            path.write_bytes(b"")
        self.assertFails(3, ["trace-cmd extract"], "sched", self.output)


def record(kind, body, misc=0):
    body += bytes(-len(body) % 8)
    size = 8 + len(body)
    return struct.pack("<IHH", kind, misc | size >> 16, size & 0xffff) + body


def split(whole):
    return b"".join(record(32772, whole[at:at + 64000])
                    for at in range(0, len(whole), 64000)) + record(32773, b"")


def sized(content, form="<I"):
    return struct.pack(form, len(content)) + content


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def message(*fields):
    return b"".join(varint(number << 3) + varint(value) if isinstance(value, int) else
                    varint(number << 3 | 2) + varint(len(value)) + value
                    for number, value in fields)


KERNEL_CODE, MAP_START, MAP_OFFSET = 0xffffffff81000000, 0x70000000, 0x3000
LOWEST, SWITCH_ID = 0x14000, 47


def identity(time):
    return struct.pack("<IIQQ", 9, 9, time, 0)


def sample(address, time=1000):
    return record(9, struct.pack("<Q", address) + identity(time), 1 if address >> 63 else 2)


def simpleperf(records, features, event=(1, 0)):
    """Samples have an address, a task, a time and a CPU."""
    attr = struct.pack("<IIQQQQQ", event[0], 96, event[1], 1, 0x87, 0, 1 << 18).ljust(112, b"\0")
    data = record(1, struct.pack("<IIQQQ16s", 9, 9, MAP_START, 0x10000, MAP_OFFSET, b"/lib/a.so")
                  + identity(0), 2) + b"".join(records)
    header = struct.pack("<8s8Q", b"PERFILE2", 104, 112, 104, 112, 216, len(data), 0, 0)
    at, places = 216 + len(data) + 16 * len(features), b""
    for content in features.values():
        places += struct.pack("<QQ", at, len(content))
        at += len(content)
    return (header + sum(1 << bit for bit in features).to_bytes(32, "little") + attr + data
            + places + b"".join(features.values()))


class Simpleperf(TestCase):
    def functions(self, content, *args):
        return table("functions", "callgraph", self.file_with(content), *args)

    def test_each_form_of_symbols(self):
        start, name = LOWEST + 0x100, b"_ZN3art4workEv"
        entry = b"/lib/a.so\0" + struct.pack("<IQIQI", 2, LOWEST, 1, start, 16) + name + b"\0"
        forms = {
            "records": ([record(32770, struct.pack("<QQQ", 2, 5, LOWEST) + b"/lib/a.so\0"),
                         record(32771, struct.pack("<QQQ", start, 16, 5) + name + b"\0")], {}),
            "early feature": ([], {128: sized(entry)}),
            "feature": ([], {128: sized(entry + struct.pack("<Q", MAP_OFFSET))}),
            "protobuf": ([], {132: sized(message(
                (1, b"/lib/a.so"), (2, 2), (3, LOWEST), (6, message((1, MAP_OFFSET))),
                (4, message((1, start), (2, 16), (3, name)))))})}
        samples = [sample(MAP_START + 0x10f), sample(MAP_START + 0x110)]
        for form, (records, features) in forms.items():
            with self.subTest(form):
                self.assertSameItems(
                    column(self.functions(simpleperf(samples + records, features)), "function"),
                    ["art::work", hex(MAP_OFFSET + 0x110)])

    def test_kernel_symbols(self):
        listed = record(32769, sized(b"".join(b"%x T f%d\n" % (KERNEL_CODE + 16 * n, n)
                                              for n in range(5000))))
        entry = b"[kernel.kallsyms]\0" + struct.pack("<IQIQI", 0, 0, 1, KERNEL_CODE + 64000, 16)
        for records, features in (([listed], {}), ([split(listed)], {}),
                                  ([], {128: sized(entry + b"f4000\0")})):
            content = simpleperf(records + [sample(KERNEL_CODE + 64001)], features)
            self.assertEqual(column(self.functions(content), "function"), ["f4000"])

    def test_time_off_the_cpu(self):
        records = [record(14, identity(500)), sample(MAP_START + 8, 1000),
                   record(14, identity(1010), 1 << 13), record(14, identity(5010)),
                   record(14, identity(6000), 1 << 13)]
        content = simpleperf(records, {129: b"event_type_info\0sched:sched_switch,2,47\0"},
                             (2, SWITCH_ID))
        self.assertEqual(pick(self.functions(content, "--source", "offcpu"), "function", "total"),
                         [(hex(MAP_OFFSET + 8), 4000)])

    def test_tracing_data_that_is_cut_is_damage(self):
        content = simpleperf([record(32777, sized(b"\x17\x08\x44tracing0.5\0")), sample(1)], {})
        self.assertIn("damaged", column(table("health", "info", self.file_with(content), status=4),
                                        "kind"))
