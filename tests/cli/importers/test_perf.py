# SPDX-License-Identifier: GPL-2.0-or-later
"""Real perf recordings against perf's own reading of them, and the options that go with them."""
import lzma
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from harness import ROOT, TestCase, environment, keyed, pick, run, sums, tables
from oracle import is_32_bit
from samples import HOG

PACKED = ROOT / "tests/data"
PROFILES = ("burn.data", "pipe.data", "dwarf.data")
SCHEDULES = ("sched.data", "s390x-sched.data")
# Other binaries have names or not, depending on what the host has.
OWN_MODULES = ("burn", "libcodec.so")
# As the kernel prints it, or libtraceevent's plugin. One name holds a newline.
SWITCH = re.compile(r"\[(\d+)\] +([\d.]+): +sched:sched_switch: .*?(?: prev_pid=|:)(\d+) "
                    r"(?:prev_prio|\[).*?(?: next_pid=|:)(\d+) (?:next_prio|\[)", re.S)


def nanoseconds(seconds):
    return int(seconds.replace(".", ""))


def mend_time(match):
    """A 32-bit perf takes the seconds off the nanoseconds with a product that overflows."""
    return f"{match[1]}.{(int(match[2]) + int(match[1]) * 10**9 % 2**32) % 10**9:09}"


class PerfCase(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.data = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.symfs = ("--symfs", cls.data / "root")
        for packed in PACKED.rglob("*.xz"):
            path = cls.data / packed.relative_to(PACKED).with_suffix("")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(lzma.decompress(packed.read_bytes()))

    def perf(self, command, name, *options):
        text = subprocess.run(
            ["perf", command, "-i", self.data / name, *self.symfs, *options], check=True,
            stdin=subprocess.DEVNULL, capture_output=True, errors="replace",
            env=environment(HOME=str(self.data), PERF_CONFIG_NOSYSTEM="1")).stdout
        text = re.sub(r"(\d+)\.(\d{10,})", mend_time, text)
        return text.replace("::step(long)", "::step")  # some builds of perf add the parameters

    def ask(self, command, name, table, *options):
        return tables(command, self.data / name, "--table", table, *options,
                      env={"HOME": str(self.data)})[table]

    def own_functions(self, name, weight, *options):
        return {row["function"]: row[weight]
                for row in self.ask("callgraph", name, "functions", *options)
                if row["module"] in OWN_MODULES and row[weight]}


class AgainstPerf(PerfCase):
    def test_samples_and_their_times(self):
        for name in PROFILES + SCHEDULES:
            with self.subTest(name):
                lines = self.perf("script", name, "--ns", "-G", "-F", "time")
                times = [nanoseconds(time) for time in re.findall(r"[\d.]+", lines)]
                self.assertEqual(
                    pick(self.ask("info", name, "sources"), "samples", "start_ns", "end_ns"),
                    [(len(times), min(times), max(times))])

    def test_flat_profile(self):
        for name in PROFILES:
            with self.subTest(name):
                report = self.perf("report", name, "--stdio", "--no-children", "-g", "none",
                                   "--no-inline", "-F", "period,sample,dso,sym", "-t", "|")
                rows = re.findall(r"^ *(\d+) *\| *(\d+) *\|(\S+) *\|\[.\] (.*?) *$", report, re.M)
                for index, weight in enumerate(("period", "samples")):
                    self.assertSameItems(
                        self.own_functions(name, "self", *self.symfs, "--weight", weight).items(),
                        ((row[3], int(row[index])) for row in rows if row[2] in OWN_MODULES))

    def test_stacks(self):
        for name in PROFILES:
            with self.subTest(name):
                if name == "dwarf.data" and is_32_bit("perf"):
                    self.skipTest("this perf cannot unwind 64-bit stacks")
                script = self.perf("script", name, "--no-inline", "-F", "period,ip,sym,dso")
                expected = sums(
                    (tuple(re.findall(r"^\s+\w+ (.*) \(.*/opt/app/", sample, re.M)[::-1]),
                     int(sample.split()[0])) for sample in script.strip().split("\n\n"))
                paths, got = {None: ()}, Counter()
                for node in self.ask("callgraph", name, "tree", *self.symfs):
                    own = (node["function"],) if node["module"] in OWN_MODULES else ()
                    paths[node["id"]] = paths[node["parent"]] + own
                    got[paths[node["id"]]] += node["self"]
                self.assertSameItems((+got).items(), expected.items())

    def test_event_counts(self):
        for name in SCHEDULES:
            with self.subTest(name):
                events = re.findall(r"sched:(\w+)", self.perf("script", name, "-F", "event"))
                rows = self.ask("info", name, "event_counts")
                self.assertSameItems(
                    pick([row for row in rows if row["system"] == "sched"], "name", "count"),
                    Counter(events).items())

    def test_spans(self):
        for name in SCHEDULES:
            with self.subTest(name):
                script = self.perf("script", name, "--ns", "-F", "cpu,time,event,trace")
                expected, running = [], {}
                for cpu, time, prev, following in SWITCH.findall(script):
                    since, tid = running.get(cpu, (None, None))
                    if tid == prev:
                        expected.append((int(cpu), since, nanoseconds(time) - since, int(tid)))
                    running[cpu] = nanoseconds(time), following
                spans = [span for span in self.ask("sched", name, "spans") if not span["partial"]]
                self.assertSameItems(pick(spans, "cpu", "start_ns", "dur_ns", "tid"), expected)


class Inputs(PerfCase):
    def test_forms_of_a_newer_perf(self):
        """perf 6.1 cannot read these, but their counts and the workload's shares are known."""
        for name, count in (("zstd.data", 1533), ("threads", 3008)):
            with self.subTest(name):
                self.assertEqual(pick(self.ask("info", name, "sources"), "samples"), [(count,)])
                totals = self.own_functions(name, "total", *self.symfs)
                for stage, share in dict(stage_parse=0.6, stage_emit=0.2, codec_run=0.2).items():
                    self.assertAlmostEqual(totals[stage] / totals["burn"], share, delta=0.05)

    def test_standard_input(self):
        piped = tables("info", "-", feed=(self.data / "pipe.data").read_bytes())
        self.assertSameItems(piped["event_counts"], self.ask("info", "pipe.data", "event_counts"))

    def test_missing_binaries_have_their_build_ids(self):
        listed = re.findall(r"(\w+) .*(/opt/app/\S+)", subprocess.run(
            ["perf", "buildid-list", "-i", self.data / "burn.data"], check=True, text=True,
            capture_output=True, env=environment(HOME=str(self.data))).stdout)
        missing = keyed(self.ask("info", "burn.data", "missing_binaries"), "path", "build_id")
        self.assertSameItems([(missing[path], path) for path in missing if "/opt/app/" in path],
                             listed)

    def test_map_path_does_as_well_as_symfs(self):
        rule = f"/opt/app={self.data}/root/opt/app"
        self.assertSameItems(self.own_functions("burn.data", "total", "--map-path", rule).items(),
                             self.own_functions("burn.data", "total", *self.symfs).items())

    def test_views(self):
        selves = self.own_functions("dwarf.data", "self", *self.symfs)
        inverted = self.ask("callgraph", "dwarf.data", "tree", "--invert", *self.symfs)
        self.assertIn((1, "count_up", selves["count_up"]),
                      pick(inverted, "depth", "function", "total"))
        modules = self.ask("callgraph", "dwarf.data", "functions", "--by-module", *self.symfs)
        self.assertIn(("libcodec.so", selves["codec::Decoder<long>::step"]),
                      pick(modules, "function", "self"))

    def test_event_chooses_a_tracepoint(self):
        counts = keyed(self.ask("info", "sched.data", "event_counts"), "name", "count")
        tree = self.ask("callgraph", "sched.data", "tree", "--event", "sched_switch")
        self.assertEqual(pick(tree[:1], "event", "total"),
                         [("sched:sched_switch", counts["sched_switch"])])

    def test_offset(self):
        path = self.data / "burn.data"
        [[start]] = pick(self.ask("info", "burn.data", "sources"), "start_ns")
        moved = tables("info", HOG, path, "--offset", f"{path}=-1.5s", env={"HOME": str(self.data)})
        self.assertEqual(moved["sources"][1]["start_ns"], start - 1_500_000_000)

    def test_cut_file(self):
        cut = self.file_with((self.data / "burn.data").read_bytes()[:50000])
        done = run("callgraph", cut, *self.symfs, status=4, env={"HOME": str(self.data)})
        self.assertIn("stage_parse", done.stdout)
        self.assertIn("cut short", done.stderr)

    def test_header_of_zeros(self):
        path = self.file_with(b"PERFILE2" + (104).to_bytes(8, "little") + bytes(88))
        self.assertFails(3, [path, "no events"], "info", path)

    def test_wrong_usage(self):
        nowhere = self.data / "nowhere"
        for words, *options in (
                (["--weight", "samples"], "--weight", "heavy"),
                (["--source", "stacks"], "--source", "guesses"),
                (["--event"], "--source", "calls", "--event", "cycles"),
                (["--unfreed"], "--source", "samples", "--unfreed"),
                (["--invert", "--callers"], "--invert", "--callers", "main"),
                (["--symfs", nowhere], "--symfs", nowhere),
                (["--debug-dir", nowhere], "--debug-dir", nowhere),
                (["FROM=TO"], "--map-path", "/opt/app"),
                (["INPUT=TIME"], "--offset", "soon"),
                (["other.data"], "--offset", "other.data=1s")):
            with self.subTest(options):
                self.assertFails(2, words, "callgraph", self.data / "burn.data", *options)

    def test_what_a_profile_cannot_answer(self):
        path = self.data / "burn.data"
        self.assertFails(3, ["sched_switch"], "sched", path)
        self.assertFails(3, ["kernel_stack"], "callgraph", path, "--source", "stacks")
        self.assertFails(3, [HOG], "callgraph", path, "--vmlinux", HOG)


class BrokenRecordings(PerfCase):
    def test_cut_import_of_a_cut_file_still_says_so(self):
        cut = self.file_with((self.data / "pipe.data").read_bytes()[:30001])
        stored = self.scratch() / "cut.syscap"
        run("import", cut, "--time", "+0.1s,+5s", "-o", stored, status=4)
        self.assertIn("truncated", keyed(tables("info", stored, status=4)["health"], "kind", "cpu"))

    def test_directory_that_lacks_a_file_is_cut_short(self):
        directory = shutil.copytree(self.data / "threads", self.scratch() / "threads")
        (directory / "data.0").unlink()
        self.assertIn("data.0 is missing", run("info", directory, status=4).stderr)

    def test_architecture_that_is_not_text(self):
        content = (self.data / "dwarf.data").read_bytes()
        self.assertIn(b"x86_64\0", content)
        broken = self.file_with(content.replace(b"\0x86_64\0", b"\0x86_6\xf1\0"))
        self.assertEqual(pick(tables("info", broken)["sources"], "samples"),
                         pick(self.ask("info", "dwarf.data", "sources"), "samples"))
