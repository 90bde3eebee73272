# SPDX-License-Identifier: GPL-2.0-or-later
"""Small inputs for each target to start from, all made from the project's own recordings."""
import gzip
import io
import json
import lzma
import re
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "scripts"), str(ROOT / "tests/cli")]
import perfetto_packets  # noqa: E402
from lengthen import paginate, records_in  # noqa: E402

SAMPLES, DATA = ROOT / "samples", ROOT / "tests/data"
TRACES = [*(SAMPLES / f"{name}.dat" for name in ("hog", "disk", "calls", "storm")),
          *(DATA / f"{name}.dat" for name in ("contend", "timerlat", "osnoise", "naps"))]
# Their findings need many events in a row, and the functions' names, so they are seeds as text.
FAULTS = [*(SAMPLES / f"{name}.dat" for name in ("make", "overrun", "quota")),
          *(DATA / f"{name}.dat" for name in ("fair-server", "memory-high", "periodic", "suspend"))]
PAGE = 4096
KALLSYMS = b"ffffffff81000000 T _stext\nffffffff81000010 t f\nffffffffc0000000 t g\t[ext4]\n"
SECTIONS = b"""# tracer: nop
a-1 [000] d..1. 1.000000: preempt_disable: caller=f+0x4/0x10 parent=g+0x4/0x10
a-1 [000] d..1. 1.000010: irq_disable: caller=_raw_spin_lock+0x4/0x10 parent=g+0x4/0x10
a-1 [000] d..1. 1.002000: irq_enable: caller=f+0x8/0x10 parent=g+0x4/0x10
a-1 [000] d..1. 1.003000: preempt_enable: caller=f+0x8/0x10 parent=g+0x4/0x10
"""
RARE_FORMS = b"""PROCESS DUMP
USER PID PPID VSIZE RSS WCHAN PC NAME
root 1 0 50 4 0 0 S a
USER PID PPID VSIZE RSS WCHAN PC NAME
root 1 0 50 4 0 0 S a
root 2 1 50 4 0 0 S b
USER PID TID CMD
root 1 3 c
# tracer: blk
a-1 [000] *.~1 1.000000:   8,16  1,0  D  WS 4096 + 8 [a]
a-1 [000] #..1 1.000010:   8,16   C   N (12 00 ..) [0]
  8,16   0     1.000020000     2  C  WS 4096 + 8 [65531]
b-2\xc2\xa0[000] 1.000030: \033[01;31m\033[Kmark\033[m\033[K: B|1|f
b-2 [000] 1.000040: bprint: f: E|1
"""
SIMPLEPERF = b"""a\t1 [000] 1.5:\t\t9 sched:sched_switch:
ffffff8008001000\tf ([kernel.kallsyms])
\ttracing data:
\t\tfd : 3
"""


def output(*words):
    return subprocess.run(list(map(str, words)), stdin=subprocess.DEVNULL, capture_output=True,
                          check=True).stdout


def unpacked(paths):
    return [lzma.decompress(path.read_bytes()) for path in sorted(paths)]


def pieces(files):
    return b"".join(b"\n=8<=%s\n%s" % (name.encode(), content) for name, content in files.items())


def sized(content, form="<Q"):
    return struct.pack(form, len(content)) + content


class Dat:
    """The parts of a little-endian trace.dat."""

    def __init__(self, path, scratch):
        output("trace-cmd", "convert", "-i", path, "-o", scratch, "--file-version", 6,
               "--compression", "none")
        self.stream = io.BytesIO(scratch.read_bytes())
        self.start = self.stream.read(18)
        self.headers = [(self.word(), self.block("<Q")) for _ in range(2)]
        self.formats = self.system(b"ftrace")
        for _ in range(self.number("<I")):
            self.formats += self.system(self.word())
        self.block("<I")
        self.printk, self.names = self.block("<I")[:600], self.block("<Q")[:200]
        content, cpus = self.stream.getvalue(), self.number("<I")
        table = content.index(b"flyrecord\0", self.stream.tell()) + 10
        extents = struct.iter_unpack("<QQ", content[table:table + 16 * cpus])
        self.cpus = [[record for at in range(offset, offset + size, PAGE)
                      for record in records_in(content[at:at + PAGE])] for offset, size in extents]

    def number(self, form):
        return struct.unpack(form, self.stream.read(struct.calcsize(form)))[0]

    def block(self, form):
        return self.stream.read(self.number(form))

    def word(self):
        return b"".join(iter(lambda: self.stream.read(1), b"\0"))

    def system(self, name):
        texts = [self.block("<Q") for _ in range(self.number("<I"))]
        return [(name, int(re.search(rb"ID: (\d+)", text)[1]), text) for text in texts]

    def short(self):
        """A page for each CPU, and the formats of its records."""
        pages = [paginate(records[len(records) // 3:], PAGE)[0] for records in self.cpus if records]
        pages = [struct.pack("<Q", time) + rest for time, rest in pages]
        ids = {payload[0] | payload[1] << 8 for page in pages for _, payload in records_in(page)}
        return pages, [item for item in self.formats if item[1] in ids]

    def as_file(self):
        pages, formats = self.short()
        own = [sized(text) for system, _, text in formats if system == b"ftrace"]
        others = [system + b"\0\1\0\0\0" + sized(text) for system, _, text in formats
                  if system != b"ftrace"]
        head = (self.start + b"".join(name + b"\0" + sized(text) for name, text in self.headers)
                + b"".join(struct.pack("<I", len(part)) + b"".join(part) for part in (own, others))
                + sized(KALLSYMS, "<I") + sized(self.printk, "<I") + sized(self.names)
                + struct.pack("<I", len(pages)) + b"options  \0"
                + b"\2\0" + sized(b"CPU: 0\noverrun: 3\n\0", "<I") + b"\0\0flyrecord\0")
        first = -(-(len(head) + 16 * len(pages)) // PAGE) * PAGE
        table = b"".join(struct.pack("<QQ", first + i * PAGE, PAGE) for i in range(len(pages)))
        return (head + table).ljust(first, b"\0") + b"".join(pages)

    def as_directory(self, events="events", cpu="per_cpu/cpu{}/trace_pipe_raw"):
        pages, formats = self.short()
        return {f"{events}/header_page": self.headers[0][1], "saved_cmdlines": self.names,
                "saved_tgids": b"1 1\n", "trace_clock": b"local [mono]\n", "kallsyms": KALLSYMS,
                "per_cpu/cpu0/stats": b"entries: 9\noverrun: 2\n",
                **{f"{events}/{system.decode()}/{id}/format": text for system, id, text in formats},
                **{cpu.format(index): page for index, page in enumerate(pages)}}

    def as_single_records(self):
        """A real record for each format that has one, and zeros for every tenth of the others."""
        real = {payload[0] | payload[1] << 8: payload for cpu in self.cpus for _, payload in cpu}
        for index, (system, id, text) in enumerate(self.formats):
            if id in real or system == b"ftrace" or index % 10 == 0:
                yield real.get(id, struct.pack("<H", id).ljust(160, b"\0")) + pieces(
                    {f"events/{system.decode()}/e/format": text, "kallsyms": KALLSYMS,
                     "printk_formats": b'0x0 : "%s %5d %lx %pS %*s\\n"\n'})


def members_of(path):
    """{directory: {name: content}} of a tar file."""
    found = {}
    with tarfile.open(path) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            directory, _, name = member.name.partition("/")
            found.setdefault(directory, {})[name] = archive.extractfile(member).read()
    return found


def archives(files):
    tar, zipped = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w") as one, zipfile.ZipFile(zipped, "w") as other:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            one.addfile(member, io.BytesIO(content))
            other.writestr(zipfile.ZipInfo(name), content)
    return [tar.getvalue(), zipped.getvalue(), gzip.compress(tar.getvalue(), mtime=0)]


def short_perf(content):
    """With only the first records of a file's data, and its features moved up."""
    order = "<" if content.startswith(b"PERFILE2") else ">"
    if struct.unpack_from(order + "Q", content, 8)[0] == 16:
        return content[:20_000]
    start, size = struct.unpack_from(order + "QQ", content, 40)
    end = start
    while end < min(start + size, start + 12_000):
        end += struct.unpack_from(order + "H", content, end + 6)[0]
    count, cut = int.from_bytes(content[72:104], "little").bit_count(), start + size - end
    table = struct.iter_unpack(order + "QQ", content[start + size:start + size + 16 * count])
    return (content[:48] + struct.pack(order + "Q", end - start) + content[56:end]
            + b"".join(struct.pack(order + "QQ", at - cut, length) for at, length in table)
            + content[start + size + 16 * count:])


def plain_syscap(stored):
    """What `import` wrote, as if Sysprof had: without the frames of Ringside's own files."""
    frames, at = [], 256
    while at < len(stored):
        frames.append(stored[at:at + int.from_bytes(stored[at:at + 2], "little")])
        at += len(frames[-1])
    kept = [frame for frame in frames if b"ringside" not in frame[:300] and len(frame) < 2000]
    return stored[:256] + b"".join(kept[:60] + kept[60::20][:100])


def text_seeds(scratch):
    for files in members_of(DATA / "texts.tar.xz").values():
        for name, content in files.items():
            if name.endswith(".txt"):
                lines = content.splitlines(True)
                yield b"".join(lines[:3] + lines[-45:])
    for path in [*TRACES, DATA / "wakeup.dat"]:
        for options in (), ("-R",), ("-l",):
            lines = output("trace-cmd", "report", *options, "-i", path).splitlines(True)
            firsts = {tuple(line.split()[2:4])[-1:]: line for line in lines if b": " in line}
            yield b"".join(lines[:40] + list(firsts.values())[:25])
    for text in (*(output("trace-cmd", "report", "-i", path) for path in FAULTS),
                 *unpacked(DATA.glob("*.txt.xz")), (SAMPLES / "rtla.txt").read_bytes()):
        lines = text.splitlines(True)
        yield from (b"".join(lines[:1] + lines[at:at + 100])
                    for at in (1, len(lines) // 2, max(len(lines) - 100, 1)))
    yield from (SECTIONS, RARE_FORMS, SIMPLEPERF)
    yield b"Content-Transfer-Encoding: quoted-printable\n\n" + SECTIONS.replace(b"=", b"=3D")
    dump, _, trace = RARE_FORMS.decode().partition("#")
    yield json.dumps(dict(traceEvents=[{"ph": "X"}], androidProcessDump=dump,
                          systemTraceEvents="#" + trace)).encode()
    for name in "burn", "sched":
        scratch.write_bytes(lzma.decompress((DATA / f"{name}.data.xz").read_bytes()))
        yield output("perf", "script", "-f", "-i", scratch, "--symfs", DATA / "root")[:3000]
    line = b"a-1 [000] 1.0: tracing_mark_write: C|1|n|2\n"
    yield line.decode().encode("utf-16")
    yield b"> [1.0] " + line + b"CPU:0 [LOST 2 EVENTS]\n##### CPU 1 buffer started ####\n" + line
    yield b'<html>\n<script class="trace-data">\n' + line + b"</script>\n"


def perfetto_seeds(ringside, scratch, dats):
    packets = list(perfetto_packets.split((DATA / "hog.pftrace").read_bytes()))
    small = b"".join(packet for packet in packets if len(packet) < 700)[:6000]
    yield from (small, *(packet for packet in packets if 1500 < len(packet) < 2500))
    yield (DATA / "chain.pftrace").read_bytes()[:4000]
    for trace in (perfetto_packets.sdk_trace(), perfetto_packets.sampled_trace(),
                  perfetto_packets.rare_events()):
        yield from (trace, perfetto_packets.field(1, {50: zlib.compress(trace)}))
    for content in dats[:3]:
        scratch.write_bytes(content)
        yield output(ringside, "export", scratch, "-f", "perfetto")[:8000]


def make_seeds(ringside, scratch):
    """{target: inputs}"""
    dats = [Dat(path, scratch) for path in TRACES + FAULTS]
    perfs = list(map(short_perf, unpacked(DATA.glob("*.data.xz"))))
    files, stored = [dat.as_file() for dat in dats], []
    for content in files[:3]:
        scratch.write_bytes(content)
        for compression in "none", "zstd":
            output("trace-cmd", "convert", "-i", scratch, "-o", f"{scratch}.7", "--file-version", 7,
                   "--compression", compression)
            files.append(Path(f"{scratch}.7").read_bytes())
    for content in files[0], perfs[0]:
        scratch.write_bytes(content)
        stored.append(output(ringside, "import", scratch, "--symfs", DATA / "root", "-o", "-"))
    text = (SAMPLES / "raw.txt").read_bytes()[:2500]
    lists = {"kallsyms": KALLSYMS, "jit": b"1000 20 f()\n1010 8 g\n",
             "budget": (SAMPLES / "budget.ini").read_bytes(), "option": b"+1.5s,12.25",
             "filter": b"(pid + 1 << 2 > 4 || comm =~ 'a.*') && !(CPU == 0x1) && COMM ~ \"s*\"",
             "name": b"_ZN5codec7DecoderIlE4stepEl"}
    return {
        "tracedat": files,
        "perf": perfs,
        "syscap": stored + list(map(plain_syscap, stored)),
        "perfetto": list(perfetto_seeds(ringside, scratch, files)),
        "text": list(text_seeds(scratch)),
        "archive": [*archives({"a/trace.txt": text, "README": b"words\n"}),
                    *archives({"t.txt.gz": gzip.compress(text, mtime=0)}),
                    *archives(dats[0].as_directory()), lzma.compress(text),
                    b"TRACE:\n" + zlib.compress(text), gzip.compress(files[0], mtime=0)],
        "raw": [*(pieces(dat.as_directory()) for dat in dats),
                pieces(dats[0].as_directory("formats", "traces/cpu{}"))],
        "uftrace": [pieces({"info": files["info"], **{name: content[:PAGE * 2]
                                                      for name, content in files.items()}})
                    for files in members_of(DATA / "uftrace.tar.xz").values() if "info" in files],
        "format": [seed for dat in (dats[0], dats[1], dats[4]) for seed in dat.as_single_records()],
        "elf": unpacked((DATA / "root").rglob("*.xz")),
        "lists": [*(pieces({name: content}) for name, content in lists.items()),
                  *(pieces({name: content}) for name, content in stored_lists(stored[1]))],
    }


def stored_lists(stored):
    for name in "manifest", "findings":
        at = stored.index(f"/ringside/{name}.zst".encode())
        packed = stored[at + 256:at + 256 + int.from_bytes(stored[at - 2:at], "little")]
        yield name, subprocess.run(["zstd", "-d"], input=packed, capture_output=True,
                                   check=True).stdout[:3000]
