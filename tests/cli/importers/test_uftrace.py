# SPDX-License-Identifier: GPL-2.0-or-later
"""uftrace directories: real ones against uftrace's own output, and made ones against their plan."""
import json
import random
import re
import resource
import shutil
import struct
import tarfile
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from harness import ROOT, TestCase, column, keyed, pick, run, start, table, tables

ENTRY, EXIT, LOST, EVENT = range(4)
UNITS = {"us": 10**3, "ms": 10**6, "s": 10**9}
BASE, KERNEL = 0x400000, 0xc1000000
USER_NAMES, KERNEL_NAMES = ("main", "work", "leaf"), ("sys_read", "vfs_read", "sys_time")


def complete_calls(dump):
    """{function: durations} from `uftrace dump`."""
    stacks, found = defaultdict(dict), defaultdict(list)
    for seconds, ns, tid, side, name, depth in re.findall(
            r"(\d+)\.(\d{9}) +(\d+): \[(entry|exit )\] (.*)\(\w+\) depth: (\d+)", dump.read_text()):
        time = int(seconds + ns)
        if side == "entry":
            stacks[tid][depth] = name, time
        elif (entry := stacks[tid].pop(depth, [None]))[0] == name:
            found[name].append(time - entry[1])
    return found


def functions(*args, **options):
    """By name, without the template arguments that uftrace leaves out."""
    return {re.sub("<.*>", "", row["function"]): row
            for row in table("functions", "callgraph", *args, **options)}


def stacks(*args, **options):
    text = run("callgraph", *args, "-f", "folded", **options).stdout
    return {line.rsplit(" ", 1)[0].split(";", 1)[1] for line in text.splitlines()}


class Recorded(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.root = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        with tarfile.open(ROOT / "tests/data/uftrace.tar.xz") as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                (cls.root / member.name).parent.mkdir(exist_ok=True)
                (cls.root / member.name).write_bytes(archive.extractfile(member).read())
        cls.plain, cls.kernel = cls.root / "plain", cls.root / "kernel"

    def copy(self, name):
        return shutil.copytree(self.root / name, self.scratch() / name)

    def test_why_places_user_calls_on_their_tasks_cpu(self):
        found = tables("why", self.root / "automatic", "--kind", "preempt,function")
        self.assertEqual(sum(column(found["causes"], "dur_ns")),
                         sum(column(found["delays"], "dur_ns")))
        self.assertTrue(any("main" in (stack or "") for stack in column(found["causes"], "stack")))

    def assertMatchesDump(self, path):
        found = [(name, row["calls"], row["total"], row["max_ns"])
                 for name, row in functions(path).items() if row["calls"]]
        self.assertSameItems(found, [
            (name, len(times), sum(times), max(times))
            for name, times in complete_calls(self.root / f"{path.name}.dump").items()])

    def test_calls_are_those_that_uftrace_dumps(self):
        for name in "plain", "automatic", "chosen":
            with self.subTest(name):
                self.assertMatchesDump(self.root / name)
                self.assertEqual(table("health", "info", self.root / name), [])

    def test_values_are_stepped_over_without_their_specs(self):
        path = self.copy("automatic")
        (path / "calls.dbg").unlink()
        self.assertMatchesDump(path)

    def test_function_latency(self):
        expected = complete_calls(self.root / "plain.dump")
        rows = [row for row in table("latency", "latency", self.plain, "--kind", "function")
                if row["count"] and "<" not in row["key"]]
        del expected["shop::twice"]
        self.assertSameItems(pick(rows, "key", "count", "max_ns"),
                             [(name, len(times), max(times)) for name, times in expected.items()])

    def test_shapes_of_calls(self):
        self.assertLessEqual({"main;plugin_run;scale", "main;after_exec", "main;after_trouble",
                              "main;before_throw;thrower", "listener;receive;read",
                              "main;shop::Till::add;strlen"}, stacks(self.plain))
        self.assertEqual([stack for stack in stacks(self.plain) if "after_trouble" in stack],
                         ["main;after_trouble"])
        found = functions(self.plain)
        self.assertEqual(found["scale"]["module"], "libplugin.so")
        self.assertEqual(pick([found["jump"], found["execl"]], "calls", "partial_calls"),
                         [(0, 1), (0, 1)])

    def test_events_and_switches(self):
        path = self.root / "automatic"
        dump = (self.root / "automatic.dump").read_text()
        events = table("events", "events", path, "--event", "uftrace:event")
        self.assertSameItems(column(events, "text"), re.findall(r"(\w+:proc/statm)", dump))
        counts = keyed(table("event_counts", "info", path), "name", "count")
        self.assertEqual(counts["switch"], dump.count("linux:sched-"))
        self.assertSameItems([task["tid"] for task in table("tasks", "sched", path)],
                             [int(file.stem) for file in path.glob("[0-9]*.dat")])

    def test_kernel_calls_hang_under_user_calls(self):
        self.assertSameItems(
            {stack.split(";await;")[1] for stack in stacks(self.kernel)
             if stack.endswith("pipe_read") and ";read;" in stack},
            ["read;x64_sys_call;__x64_sys_read;ksys_read;vfs_read;pipe_read"])

    def test_kernel_and_user_times_are_those_that_uftrace_reports(self):
        found, report = functions(self.kernel), (self.root / "kernel.report").read_text()
        for name in "main", "db_full_scan", "usleep", "pthread_create", "do_futex":
            total, unit, calls = re.search(rf"([\d.]+) +(\w+) .* (\d+)  {name}\n", report).groups()
            self.assertEqual(found[name]["calls"], int(calls), name)
            # Its times for the kernel's calls are microseconds off the records' own.
            self.assertAlmostEqual(found[name]["total"], float(total) * UNITS[unit],
                                   delta=5000 if "futex" in name else 1000)

    def test_every_command_answers(self):
        for path in self.plain, self.root / "chosen", self.kernel:
            for command in (("report",), ("report", "-f", "html"), ("info",), ("events",),
                            ("events", "-f", "json"), ("latency", "--kind", "all"),
                            ("callgraph", "--cpu", 0, "-f", "json"), ("batch",),
                            ("query", "select count(*) from functions")):
                with self.subTest(path=path.name, command=command):
                    run(*command, path)
        self.assertIn("held CPU", run("why", self.kernel).stdout)

    def test_calls_on_no_known_cpu_beside_switches(self):
        path = self.copy("chosen")
        for name in "perf-cpu0.dat", "perf-cpu1.dat":
            whole = (path / name).read_bytes()
            (path / name).unlink()
            self.assertMatchesDump(path)
            run("report", path, "-f", "html")
            run("export", path, "-o", self.scratch() / "timeline.pftrace")
            (path / name).write_bytes(whole)

    def test_export(self):
        events = json.loads(run("export", self.plain, "-f", "chrome").stdout)["traceEvents"]
        names = Counter(event.get("name") for event in events)
        self.assertEqual((names["receive"], names["scale"]), (5, 2))
        run("export", self.plain, "-o", self.scratch() / "plain.pftrace")

    def test_import_keeps_the_tables(self):
        for name in "plain", "automatic", "kernel":
            path, stored = self.copy(name), self.scratch() / "stored.syscap"
            expected = functions(path, "-j", 1)
            run("import", path, "-o", stored)
            shutil.rmtree(path)
            self.assertEqual(functions(stored, "-j", 4), expected)

    def test_import_of_windows_bridges_nothing(self):
        stored = self.scratch() / "stored.syscap"
        windows = "--time", "24.62,24.72", "--time", "24.9,25"
        run("import", self.kernel, *windows, "-o", stored)
        found, expected = functions(stored), functions(self.kernel, *windows)
        self.assertEqual(found["main"]["calls"], 0)
        for name in "await", "pipe_read", "usleep":
            self.assertEqual(*pick([found[name], expected[name]], "calls", "total"))

    def test_cut_files(self):
        for name in "182.dat", "kernel-cpu0.dat", "perf-cpu1.dat", "kernel_header", "info":
            with self.subTest(name):
                path = self.copy("kernel")
                (path / name).write_bytes((path / name).read_bytes()[:-5])
                found = tables("callgraph", path, status=4)
                self.assertIn("truncated", column(found["health"], "kind"))
                self.assertEqual(keyed(found["functions"], "function", "calls")["usleep"], 13)

    def test_without_kernel_header_the_user_calls_remain(self):
        path = self.copy("kernel")
        (path / "kernel_header").unlink()
        self.assertIn("kernel_header", column(table("health", "info", path), "detail")[0])
        self.assertNotIn("[kernel]", column(functions(path).values(), "module"))

    def test_damage_never_crashes(self):
        chance = random.Random(1)
        for file in sorted(self.copy("automatic").iterdir()):
            whole = file.read_bytes()
            for _ in range(6 if whole else 0):
                content = bytearray(whole)
                for _ in range(3):
                    at = chance.randrange(len(whole))
                    content[at:at + 4] = chance.choice((b"\xff" * 4, bytes(4), chance.randbytes(4)))
                file.write_bytes(content)
                with start("report", file.parent) as process:
                    said = process.communicate()[1]
                self.assertIn(process.returncode, (0, 3, 4), said)
            file.write_bytes(whole)


def field(declaration, offset, size):
    return f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:0;\n"


class Made(TestCase):
    """Recordings of a 32-bit machine, in which each function takes 0x100 bytes."""
    order = "<"

    def make(self, tasks, symbols=None, info=""):
        path = self.scratch()
        header = struct.pack(self.order + "8sIHBBQQH6x", b"Ftrace!", 4, 40,
                             1 + (self.order == ">"), 1, 0, 0, 1024)
        (path / "info").write_bytes(header + f"exename:/bin/app\n{info}".encode())
        (path / "task.txt").write_text('SESS timestamp=0.0 pid=7 sid=ab exename="/bin/app"\n')
        (path / "sid-ab.map").write_text(f"{BASE:x}-{2 * BASE:x} r-xp 00000000 00:00 0 /bin/app\n")
        (path / "app.sym").write_text(symbols or "".join(
            f"{0x100 * i:016x} 00000100 T {name}\n" for i, name in enumerate(USER_NAMES)))
        for tid, records in tasks.items():
            (path / f"{tid}.dat").write_bytes(b"".join(self.record(*record) for record in records))
        return path

    def record(self, time, kind, depth, what, data=b""):
        address = BASE + 0x100 * USER_NAMES.index(what) + 8 if kind <= EXIT else what
        word = kind | bool(data) << 2 | 5 << 3 | depth << 6 | address << 16
        return struct.pack(self.order + "QQ", time, word) + data + bytes(-len(data) % 8)

    def add_kernel(self, path, *pages):
        """A page is (whether events were lost before it, its records). Print formats are cut."""
        common = field("unsigned short common_type", 0, 2) + field("int common_pid", 4, 4)
        copies = {"header_page": field("local_t commit", 8, 4) + field("char data", 12, 4084)}
        for number, side in enumerate(("entry", "exit"), 1):
            copies[f"ftrace/funcgraph_{side}/format"] = (
                f"name: funcgraph_{side}\nID: {number}\nformat:\n{common}\n"
                + field("unsigned long func", 8, 4) + field("int depth", 12, 4)
                + '\nprint fmt: "%ps", __print_flags(REC->fu')
        (path / "kernel_header").write_text("PAGE_SIZE: 4096\nLONG_SIZE: 4\n" + "".join(
            f"TRACEFS: events/{name}: {len(text)}\n{text}" for name, text in copies.items()))
        (path / "kallsyms").write_text("".join(
            f"{KERNEL + 0x100 * i:x} T {name}\n" for i, name in enumerate((*KERNEL_NAMES, "end"))))
        (path / "kernel-cpu1.dat").write_bytes(b"".join(self.page(*page) for page in pages))

    def page(self, lost, records):
        data, before = b"", records[0][0]
        for time, kind, depth, name in records:
            head = 4 << 27 | time - before if self.order == ">" else 4 | time - before << 5
            data += struct.pack(self.order + "IHxxIII", head, 1 + kind, 7,
                                KERNEL + 0x100 * KERNEL_NAMES.index(name), depth)
            before = time
        head = struct.pack(self.order + "QI", records[0][0], len(data) | lost << 31)
        return (head + data).ljust(4096, b"\0")

    def assertCalls(self, path, expected, **options):
        """{function: (calls, total)}, in both the call graph and the latencies."""
        found = {name: (row["calls"], row["total"])
                 for name, row in functions(path, **options).items() if row["calls"]}
        self.assertEqual(found, expected)
        rows = table("latency", "latency", path, "--kind", "function", **options)
        self.assertEqual({row["key"]: row["count"] for row in rows if row["count"]},
                         {name: calls for name, (calls, _) in expected.items()})

    NESTED = [(100, ENTRY, 0, "main"), (200, ENTRY, 1, "work"), (700, EXIT, 1, "work"),
              (900, EXIT, 0, "main")]

    def test_kernel_calls(self):
        path = self.make({7: self.NESTED})
        self.add_kernel(path, (False, [(300, ENTRY, 0, "sys_read"), (310, ENTRY, 1, "vfs_read"),
                                       (350, EXIT, 1, "vfs_read"), (400, EXIT, 0, "sys_read")]))
        self.assertCalls(path, {"main": (1, 800), "work": (1, 500), "sys_read": (1, 100),
                                "vfs_read": (1, 40)})
        self.assertIn("main;work;sys_read;vfs_read", stacks(path))

    def test_the_kernels_loss_spares_user_calls(self):
        path = self.make({7: self.NESTED})
        self.add_kernel(path, (False, [(300, ENTRY, 0, "sys_read")]),
                        (True, [(500, EXIT, 0, "sys_read"), (600, ENTRY, 0, "sys_time"),
                                (610, EXIT, 0, "sys_time")]))
        self.assertCalls(path, {"main": (1, 800), "work": (1, 500), "sys_time": (1, 10)})
        self.assertIn("main;work;sys_time", stacks(path))
        self.assertIn("--kernel-buffer", column(table("health", "info", path), "detail")[0])

    def test_a_user_record_dated_inside_a_system_call(self):
        path = self.make({7: self.NESTED})
        self.add_kernel(path, (False, [(190, ENTRY, 0, "sys_time"), (210, EXIT, 0, "sys_time"),
                                       (300, ENTRY, 0, "sys_read"), (400, EXIT, 0, "sys_read")]))
        self.assertCalls(path, {"main": (1, 800), "work": (1, 500), "sys_read": (1, 100)})
        self.assertEqual(stacks(path), {"main", "main;work", "main;work;sys_read"})

    def test_lost_records_are_not_bridged(self):
        path = self.make({7: [*self.NESTED[:2], (0, LOST, 0, 12), (300, ENTRY, 2, "leaf"),
                              (330, EXIT, 2, "leaf"), *self.NESTED[2:]], 8: self.NESTED[::3]})
        self.assertCalls(path, {"main": (1, 800), "leaf": (1, 30)})
        self.assertEqual(pick(table("health", "info", path), "kind", "count"),
                         [("lost_events", 12)])
        run("info", path, "--strict", status=4)

    def test_values_that_look_like_a_record(self):
        decoy = self.record(250, ENTRY, 2, "leaf")
        text = struct.pack(self.order + "H", 18) + b"ab" + decoy
        for spec, data in (("work@arg1,arg2/s", bytes(4) + text), ("^wo@arg1/t16:Pair", decoy),
                           ("work@arg1/c,arg2/i16,fparg1,fparg2", bytes(8) + decoy)):
            with self.subTest(spec):
                records = [self.NESTED[0], (*self.NESTED[1], data), *self.NESTED[2:]]
                path = self.make({7: records}, info=f"argspec:lines=1\nargspec:{spec}\n")
                self.assertEqual(stacks(path), {"main", "main;work"})
                self.assertNotIn("leaf", functions(path))

    def test_the_programs_own_events(self):
        path = self.make({7: [self.NESTED[0], (150, EVENT, 0, 1000000), self.NESTED[3]]})
        (path / "events.txt").write_text("EVENT: 1000000 app:ready\n")
        self.assertEqual(pick(table("events", "events", path, "--event", "event"), "time_ns",
                              "text"), [(150, "app:ready")])

    def test_symbols_without_sizes(self):
        for base in 0, BASE:
            path = self.make({7: [*self.NESTED, (950, ENTRY, 0, "leaf"), (960, EXIT, 0, "leaf")]},
                             f"{base:016x} T main\n{base + 0x100:016x} t work\n"
                             f"{base + 0x200:016x} ? __func_end\n")
            self.assertEqual(stacks(path), {"main", "main;work", hex(BASE + 0x208)})

    def test_two_modules_of_one_name(self):
        path = self.make({7: self.NESTED})
        (path / "app-1a2b.sym").write_text("# path name: /bin/app\n"
                                           + (path / "app.sym").read_text())
        (path / "app.sym").write_text("# path name: /opt/app\n0000000000000000 00001000 T other\n")
        self.assertEqual(stacks(path), {"main", "main;work"})

    def test_a_damaged_record_is_a_gap(self):
        path = self.make({7: [self.NESTED[0], (150, ENTRY, 1, "leaf"), *self.NESTED[1:]]})
        content = (path / "7.dat").read_bytes()
        (path / "7.dat").write_bytes(content[:16] + bytes(16) + content[32:])
        self.assertCalls(path, {"work": (1, 500)}, status=4)

    def test_more_threads_than_descriptors(self):
        path, stored = self.make({7 + i: self.NESTED for i in range(2000)}), self.scratch() / "all"
        limit = dict(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
        run("import", path, "-o", stored, **limit)
        for each in path, stored:
            self.assertCalls(each, {"main": (2000, 1600000), "work": (2000, 1000000)}, **limit)

    def test_an_unknown_version_is_refused(self):
        path = self.make({})
        content = (path / "info").read_bytes()
        (path / "info").write_bytes(content[:8] + struct.pack(self.order + "I", 9) + content[12:])
        self.assertFails(3, ["version 9"], "info", path)


class MadeBigEndian(Made):
    order = ">"
