# SPDX-License-Identifier: GPL-2.0-or-later
"""The installed library, its headers and the samples, against `trace-cmd report`."""
import atexit
import json
import re
import shutil
import sys
import tempfile
from functools import cache
from itertools import groupby
from pathlib import Path

from building import call, compile_c, make, pkg_config
from harness import RINGSIDE, ROOT, TestCase, sums
from oracle import field
from samples import CALLS, CONTEND, HOG, S390X, STORM, WRAPPED, oracle, tid_of, uncompressed

SAMPLES = ROOT / "samples"
LIB = "lib/of-this-machine"  # where only the build's own setting leads


class Installation:
    def __init__(self):
        self.work = Path(tempfile.mkdtemp())
        atexit.register(shutil.rmtree, self.work)
        self.prefix = self.work / "prefix"
        self.libdir = self.prefix / LIB
        # A new prefix links the command again, which must not happen to the one under test.
        for part in ("obj/src", "obj/plugins"):
            shutil.copytree(RINGSIDE.parent / part, self.work / "build" / part)
        self.make("install", "man")

    def make(self, *args):
        make(f"BUILD={self.work}/build", f"PREFIX={self.prefix}", f"libdir={self.libdir}", *args)

    def flags(self, *options):
        return pkg_config(*options, "ringside", directory=self.libdir / "pkgconfig")

    @cache
    def program(self, source):
        return compile_c(self.work / source.stem, source, *self.flags("--cflags", "--libs"),
                         f"-Wl,-rpath,{self.libdir}")

    @cache
    def plugin(self):
        return compile_c(self.work / "forks.so", SAMPLES / "plugin/forks.c", "-shared", "-fPIC",
                         *self.flags("--cflags"), *pkg_config("--libs", "glib-2.0"))


installed = cache(Installation)


def sample(name, *args, **options):
    return call(installed().program(SAMPLES / f"library/{name}.c"), *args, **options)


def lines(done):
    return [line.split("\t") for line in done.stdout.splitlines()]


def values(words):
    return dict(word.split("=", 1) for word in words)


def records(*args):
    """[((time, cpu, tid, name), fields)]"""
    return [((int(time), int(cpu), int(tid), name.split(":")[1]), values(fields))
            for time, cpu, tid, name, *fields in lines(sample("records", *args))]


def rows(name, path, *options):
    return [values(cells) for table, *cells
            in lines(sample("tables", path, name, *options)) if table == name]


def numbers(found, *names):
    return [tuple(int(row[name]) for name in names) for row in found]


def files_under(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if not path.is_dir()}


class Records(TestCase):
    def assertSelects(self, path, options, keep):
        got = [head for head, _ in records(path, *options)]
        self.assertSameItems(got, [(event.time, event.cpu, event.tid, event.name)
                                   for event in oracle(path).events if keep(event)])
        self.assertEqual(got, sorted(got, key=lambda head: head[0]))

    def test_all_come_in_time_order(self):
        for path in (HOG, S390X, CALLS, WRAPPED, CONTEND):
            with self.subTest(path.name):
                self.assertSelects(path, [], lambda event: True)

    def test_by_type(self):
        self.assertSelects(HOG, ["type=sched_switch"], lambda event: event.name == "sched_switch")
        self.assertSelects(HOG, ["type=sched:sched_wak*", "type=irq:*"],
                           lambda event: event.name.startswith(("sched_wak", "softirq_")))
        self.assertEqual(records(HOG, "type=irq:sched_switch"), [])

    def test_by_time(self):
        times = sorted(event.time for event in oracle(HOG).events)
        start, end = times[100], times[400]
        for window in (f"{start}ns,{end}ns", f"+{start - times[0]}ns,+{end - times[0]}ns"):
            with self.subTest(window):
                self.assertSelects(HOG, [f"time={window}"],
                                   lambda event: start <= event.time < end)

    def test_by_cpu(self):
        self.assertSelects(HOG, ["cpu=1"], lambda event: event.cpu == 1)

    def test_by_pid_which_takes_in_threads(self):
        threads = {int(field(event, "pid")) for event in oracle(HOG).events
                   if event.name == "task_newtask"}
        leader = tid_of("scenario")
        self.assertSelects(HOG, [f"pid={leader}"], lambda event: event.tid in {leader, *threads})

    def test_filters_combine(self):
        victim = tid_of("rt-victim")
        self.assertSelects(
            HOG, ["task=rt-victim", "cpu=1", "type=sched_switch", "jobs=1"],
            lambda event: (event.tid, event.cpu, event.name) == (victim, 1, "sched_switch"))

    def test_fields_in_either_byte_order(self):
        for path in (HOG, S390X):
            with self.subTest(path.name):
                self.assertSameItems(
                    [fields for _, fields in records(path, "type=sched_switch")],
                    [values(event.text.split()) for event in oracle(path).events
                     if event.name == "sched_switch"])

    def test_strings_of_any_length(self):
        self.assertSameItems(
            [fields["filename"] for _, fields in records(S390X, "type=sched_process_exec")],
            [field(event, "filename") for event in oracle(S390X).events
             if event.name == "sched_process_exec"])


class Tables(TestCase):
    def test_switches(self):
        self.assertEqual(dict(numbers(rows("cpus", HOG), "cpu", "switches")),
                         oracle(HOG).switches())

    def test_latency_of_one_task(self):
        waits = [wait.duration for wait in oracle(HOG).waits() if wait.tid == tid_of("rt-victim")]
        self.assertEqual(numbers(rows("latency", HOG, "task=rt-victim"), "count", "max_ns"),
                         [(len(waits), max(waits))])

    def test_top_picks_the_delays(self):
        longest = sorted((wait.duration for wait in oracle(HOG).waits()), reverse=True)
        self.assertEqual(numbers(rows("delays", HOG, "kind=wakeup", "top=3"), "dur_ns"),
                         [(duration,) for duration in longest[:3]])

    def test_over_gives_every_case_above_it(self):
        long_ones = [(wait.duration,) for wait in oracle(S390X).waits() if wait.duration > 1000]
        self.assertGreater(len(long_ones), 100)
        self.assertSameItems(numbers(rows("worst", S390X, "over=1us"), "dur_ns"), long_ones)

    def test_over_zero_needs_no_unit(self):
        waits = [(wait.duration,) for wait in oracle(S390X).waits() if wait.duration > 0]
        self.assertSameItems(numbers(rows("worst", S390X, "over=0"), "dur_ns"), waits)

    def test_pairs_and_keys(self):
        found = rows("worst", HOG, "pair=softirq_entry,softirq_exit", "by=vec,cpu", "key=7",
                     "key=9", "top=0")
        self.assertSameItems(
            numbers(found, "start_ns", "dur_ns"),
            [(event.time, duration) for event, duration
             in oracle(HOG).pairs("softirq_entry", "softirq_exit", "vec")
             if field(event, "vec") in ("7", "9")])

    def test_functions(self):
        self.assertEqual(
            {row["function"]: int(row["calls"]) for row in rows("functions", CALLS)
             if int(row.get("calls", 0))},
            {name: function.calls for name, function in oracle(CALLS).functions().items()})

    def test_a_table_that_flows_comes_first(self):
        found = lines(sample("tables", HOG, "tasks,spans,cpus"))
        self.assertEqual([name for name, _ in groupby(line[0] for line in found)],
                         ["spans", "tasks", "cpus"])
        self.assertSameItems(
            numbers([row for row in rows("spans", HOG) if row["partial"] == "0"],
                    "cpu", "start_ns", "dur_ns", "tid"), map(tuple, oracle(HOG).spans()))

    def test_loss_and_damage_are_rows_of_health(self):
        self.assertIn(("lost_events", "1", "402"),
                      [(row["kind"], row.get("cpu"), row.get("count"))
                       for row in rows("health", WRAPPED)])
        cut = self.file_with(uncompressed(HOG, 6).read_bytes()[:-6000])
        self.assertIn("truncated", [row["kind"] for row in rows("health", cut)])

    def test_a_shipped_plugin_by_name(self):
        self.assertEqual(
            sum(int(row["entries"]) for row in rows("idle_states", STORM, "plugin=power")),
            sum(event.name == "cpu_idle" and field(event, "state") == "1"
                for event in oracle(STORM).events))

    def test_a_plugin_built_against_the_installed_headers(self):
        found = rows("forks", S390X, f"plugin={installed().plugin()}")
        self.assertEqual(dict(numbers(found, "cpu", "forks")),
                         sums((event.cpu, 1) for event in oracle(S390X).events
                              if event.name == "sched_process_fork"))


class Failures(TestCase):
    @classmethod
    def setUpClass(cls):
        done = call(installed().program(ROOT / "tests/cli/caller.c"), HOG)
        cls.printed = done.stderr
        cls.steps = {step: (result, int(count)) for step, result, count in lines(done)}

    def test_the_library_prints_nothing(self):
        self.assertEqual(self.printed, "")

    def test_stopping_is_a_success(self):
        self.assertEqual(self.steps["read stopped"], ("done", 3))

    def test_cancel(self):
        self.assertEqual(self.steps["read cancelled"], ("cancelled", 5))
        self.assertEqual(self.steps["read cancelled before"], ("cancelled", 0))
        self.assertEqual(self.steps["run cancelled before"], ("cancelled", 0))
        self.assertEqual(self.steps["run cancelled"][0], "cancelled")

    def test_a_trace_is_as_good_as_new_afterwards(self):
        self.assertEqual(self.steps["read"], ("done", len(oracle(HOG).events)))
        self.assertEqual(self.steps["run"], ("done", 2))

    def test_a_refused_value_changes_nothing(self):
        self.assertEqual(self.steps["read after refusals"], ("done", len(oracle(HOG).events)))

    def test_a_record_has_its_tasks_last_name(self):
        self.assertEqual(self.steps["comm"], ("rt-hog", tid_of("rt-hog")))

    def test_codes(self):
        for step, code in (("open nothing", "usage"), ("open no trace", "input"),
                           ("run unknown", "usage"), ("run unanswerable", "missing"),
                           ("run sink fails", "output"), ("run nothing", "done")):
            with self.subTest(step):
                self.assertEqual(self.steps[step][0], code)

    def test_messages(self):
        missing = self.scratch() / "missing.dat"
        for args, words in (((missing, "cpus"), str(missing)),
                            ((HOG, "cpus,nonsense"), "no table 'nonsense'"),
                            ((HOG, "(records)"), "no table '(records)'"),
                            ((HOG, "(losses)"), "no table '(losses)'"),
                            ((HOG, "functions"), "trace-cmd record -p function_graph"),
                            ((HOG, "cpus", "colour=red"), "no option 'colour'"),
                            ((HOG, "cpus", "time=soon"), "'soon'"),
                            ((HOG, "cpus", "jobs=0"), "'0'"),
                            ((HOG, "cpus", "over=long"), "'long'"),
                            ((HOG, "cpus", f"symfs={missing}"), "no such directory"),
                            ((HOG, "cpus", "decoder=walk"), "no option 'decoder'"),
                            ((HOG, "latency", "kind=nonsense"), "nonsense"),
                            ((HOG, "cpus", "plugin=nonsense"), "no plugin 'nonsense'")):
            with self.subTest(words):
                done = sample("tables", *args, status=1)
                self.assertEqual(done.stdout, "")
                self.assertRegex(done.stderr, rf"(?s)\Atables: .*{re.escape(words)}")
                self.assertNotIn("Sanitizer", done.stderr)


class Script(TestCase):
    def script(self, *args, **options):
        return call(sys.executable, SAMPLES / "scripts/worst_delays.py", *args, **options,
                    RINGSIDE=str(installed().prefix / "bin/ringside"))

    def test_ranks_traces_by_their_longest_wait(self):
        expected = []
        for path in (S390X, HOG):
            wait = max(oracle(path).waits(), key=lambda wait: wait.duration)
            expected.append((wait.duration, f"{path}: '{oracle(path).names()[wait.tid]}'"))
        self.assertEqual(re.findall(r"(\S+) ms  (.*),", self.script(S390X, HOG).stdout),
                         [(f"{duration / 1e6:.3f}", rest)
                          for duration, rest in sorted(expected, reverse=True)])

    def test_goes_on_after_a_bad_trace(self):
        done = self.script(self.file_with(b"no trace"), WRAPPED, status=1)
        self.assertIn("input.dat", done.stderr)
        self.assertRegex(done.stdout, r"wrapped\.dat.*has gaps")


class Installed(TestCase):
    HEADERS = {f"include/ringside/{name}.h"
               for name in ("cancel", "error", "plugin", "ringside", "table", "version")}
    COMPLETION = {"share/bash-completion/completions/ringside", "share/ringside/candidates",
                  "share/zsh/site-functions/_ringside"}
    FILES = HEADERS | COMPLETION | {"bin/ringside"} | {f"{LIB}/{name}" for name in (
        "libringside.so", "libringside.so.1", "pkgconfig/ringside.pc", "ringside/disks.so",
        "ringside/interrupts.so", "ringside/power.so")}

    def declared(self):
        text = "".join((installed().prefix / name).read_text() for name in self.HEADERS)
        return set(re.findall(r"^(?!static|typedef)\w[\w ]*[ *](rs_\w+)\(", text, re.M))

    def assertInstalled(self, prefix):
        pages = files_under(installed().work / "build/man")
        self.assertIn("man1/ringside.1", pages)
        self.assertEqual(files_under(prefix), self.FILES | {f"share/man/{page}" for page in pages})

    def test_files(self):
        self.assertInstalled(installed().prefix)

    def test_exports_just_what_the_headers_declare(self):
        def exported(path):
            listing = call("nm", "-D", "--defined-only", path).stdout
            return {name for _, kind, name in map(str.split, listing.splitlines()) if kind != "A"}

        wanted = {f"{name}@@RINGSIDE_1" for name in self.declared()}
        self.assertEqual(exported(installed().libdir / "libringside.so"), wanted)
        self.assertEqual({name for name in exported(installed().prefix / "bin/ringside")
                          if name.startswith("rs_")}, wanted)

    def test_the_manuals_name_every_function(self):
        text = (ROOT / "Documentation/library.md").read_text()
        self.assertEqual(self.declared() - set(re.findall(r"\w+", text)), set())

    def test_each_header_stands_alone(self):
        for header in self.HEADERS:
            with self.subTest(header):
                source = self.file_with(f"#include <{header[8:]}>\n".encode(), "alone.c")
                compile_c(source.with_suffix(".o"), source, "-c", "-std=c11",
                          *installed().flags("--cflags"))

    def test_pkg_config_has_the_commands_version_and_the_plugins_directory(self):
        [version] = installed().flags("--modversion")
        self.assertIn(version, call(RINGSIDE, "--version").stdout.split())
        self.assertEqual(installed().flags("--variable=plugindir"),
                         [str(installed().libdir / "ringside")])

    def test_the_command_finds_its_plugins(self):
        done = call(installed().prefix / "bin/ringside", "info", HOG, "--plugin", "interrupts",
                    "-f", "json", cwd=self.scratch())
        counts = oracle(HOG).counts()
        self.assertEqual(
            sum(row["count"] for row in json.loads(done.stdout)["tables"]["interrupt_rates"]),
            counts["softirq_entry"] + counts["local_timer_entry"])

    def test_destdir_and_uninstall(self):
        stage = self.scratch()
        root = stage / installed().prefix.relative_to("/")
        installed().make("install", f"DESTDIR={stage}")
        self.assertInstalled(root)
        self.assertNotIn(str(stage), (root / LIB / "pkgconfig/ringside.pc").read_text())
        installed().make("uninstall", f"DESTDIR={stage}")
        self.assertEqual(files_under(stage), set())
        self.assertEqual(list(stage.rglob("ringside")), [])
