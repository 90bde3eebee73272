# SPDX-License-Identifier: GPL-2.0-or-later
"""Plugins: the shipped ones against `trace-cmd report`, one from outside, and broken ones.

tests/unit/test_plugins.c has the events that no recording holds.
"""
import re
from collections import Counter

from building import compile_c, pkg_config
from harness import ROOT, TestCase, csv_table, keyed, pick, run, sums, table, tables
from oracle import field, trace_cmd
from samples import CYCLICTEST, DISK, HOG, S390X, STORM, oracle

FORKS = ROOT / "samples/plugin/forks.c"
LEFT_IDLE = 2**32 - 1


def events(path, *names):
    return [event for event in oracle(path).events if event.name in names]


def length(path):
    return oracle(path).last() - oracle(path).first()


def window(path):
    """The middle of a trace: its bounds, and the option that selects it."""
    start, end = (oracle(path).first() + length(path) * part // 4 for part in (1, 3))
    return start, end, f"--time={start}ns,{end}ns"


def cases(path, plugin, kind):
    found = table("worst", "latency", path, "--plugin", plugin, "--kind", kind, "--top", 0)
    return pick(found, "key", "start_ns", "dur_ns")


class PluginCase(TestCase):
    def assertInEveryFormat(self, name, args, columns, expected, line):
        """`line` gives the pattern for an expected row in text."""
        self.assertSameItems(pick(table(name, *args), *columns), expected)
        self.assertSameItems(pick(csv_table(name, *args), *columns),
                             [tuple(map(str, row)) for row in expected])
        text = run(*args, "--table", name, "--top", 0).stdout
        for row in expected:
            self.assertRegex(text, rf"(?m)^ *{line(*row)}\b")


class Power(PluginCase):
    def stays(self, start=0, end=2**63):
        entries, time, since = Counter(), Counter(), {}

        def leave(cpu, now):
            if cpu in since:
                state, began = since.pop(cpu)
                time[cpu, state] += max(0, min(now, end) - max(began, start))

        for event in events(STORM, "cpu_idle"):
            cpu, state = int(field(event, "cpu_id")), int(field(event, "state")) % 2**32
            leave(cpu, event.time)
            if state != LEFT_IDLE:
                since[cpu] = state, event.time
                entries[cpu, state] += start <= event.time < end
        for cpu in list(since):
            leave(cpu, oracle(STORM).last())
        return [(*key, entries[key], time[key]) for key in entries]

    COLUMNS = "cpu", "state", "entries", "dur_ns"
    ARGS = "info", STORM, "--plugin", "power"

    def test_idle_states(self):
        self.assertInEveryFormat("idle_states", self.ARGS, self.COLUMNS, self.stays(),
                                 lambda cpu, state, entries, _: f"{cpu} +{state} +{entries}")

    def test_filters_cut_a_stay(self):
        start, end, option = window(STORM)
        self.assertSameItems(
            pick(table("idle_states", *self.ARGS, option, "--cpu", 1), *self.COLUMNS),
            [stay for stay in self.stays(start, end) if stay[0] == 1])

    def test_a_table_without_its_events_is_a_note_unless_it_is_asked_for(self):
        found = tables(*self.ARGS)
        self.assertIn("idle_states", found)
        self.assertNotIn("frequencies", found)
        self.assertIn("power:cpu_frequency",
                      keyed(found["health"], "kind", "detail")["not_recorded"])
        self.assertFails(3, ["trace-cmd record", "-e 'power:cpu_frequency'"], *self.ARGS,
                         "--table", "frequencies")


class Interrupts(PluginCase):
    COLUMNS = "cpu", "type", "number", "name", "count"

    def counts(self, path, keep=lambda event: True):
        softirqs = dict(re.findall(r"softirq_entry: +vec=(\d+) \[action=(\w+)\]",
                                   trace_cmd("report", "-i", path)))
        counts = Counter()
        for event in filter(keep, oracle(path).events):
            if event.name == "irq_handler_entry":
                key = "irq", int(field(event, "irq")), event.text.split("name=")[1]
            elif event.name == "softirq_entry":
                key = "softirq", int(field(event, "vec")), softirqs[field(event, "vec")]
            elif event.name.endswith("_entry") and event.text.startswith("vector="):
                key = "vector", int(field(event, "vector")), event.name.removesuffix("_entry")
            else:
                continue
            counts[event.cpu, *key] += 1
        return [(*key, count) for key, count in counts.items()]

    def test_counts(self):
        for path in (STORM, S390X, CYCLICTEST):
            with self.subTest(path.name):
                self.assertInEveryFormat(
                    "interrupt_rates", ("info", path, "--plugin", "interrupts"), self.COLUMNS,
                    self.counts(path), lambda *row: " +".join(map(str, row[:4])) + f" +{row[4]:,}")

    def test_rates_are_over_the_selected_time(self):
        start, end, option = window(STORM)
        found = table("interrupt_rates", "sched", STORM, "--plugin", "interrupts", option,
                      "--cpu", 0)
        self.assertSameItems(
            pick(found, *self.COLUMNS),
            self.counts(STORM, lambda event: event.cpu == 0 and start <= event.time < end))
        for count, rate in pick(found, "count", "per_second"):
            self.assertAlmostEqual(rate, count * 1e9 / (end - start), delta=rate / 1e5)

    def test_softirq_delay_runs_from_the_first_raise(self):
        for path in (HOG, S390X):
            expected, raised = [], {}
            for event in events(path, "softirq_raise", "softirq_entry"):
                vector = field(event, "vec")
                if event.name == "softirq_raise":
                    raised.setdefault((event.cpu, vector), event.time)
                elif start := raised.pop((event.cpu, vector), None):
                    expected.append((vector, start, event.time - start))
            with self.subTest(path.name):
                self.assertSameItems(cases(path, "interrupts", "softirq_delay"), expected)

    def test_a_kind_needs_its_plugin_and_its_events(self):
        self.assertFails(2, ["softirq_delay"], "latency", HOG, "--kind", "softirq_delay")
        self.assertFails(3, ["softirq_delay", "irq:softirq_raise"], "latency", STORM,
                         "--kind", "softirq_delay", "--plugin", "interrupts")


class Disks(PluginCase):
    def test_requests_and_bytes(self):
        done = []
        for event in events(DISK, "block_rq_complete"):
            device, size = int(field(event, "dev")), int(field(event, "nr_sector")) * 512
            letters = field(event, "rwbs")
            operation = "flush" if letters == "FF" else "write" if "W" in letters else "read"
            if size or operation == "flush":
                done.append(((f"{device >> 20},{device & 0xfffff}", operation), size))
        requests = Counter(key for key, _ in done)
        self.assertInEveryFormat(
            "disks", ("info", DISK, "--plugin", "disks"),
            ("device", "operation", "requests", "bytes", "bytes_per_second", "errors"),
            [(*key, requests[key], size, size * 10**9 // length(DISK), 0)
             for key, size in sums(done).items()],
            lambda device, operation, count, *_: f"{device} +{operation} +{count}")


class Together(TestCase):
    PLUGINS = "--plugin=disks", "--plugin=interrupts", "--plugin=power", "--plugin=disks"

    def test_they_add_to_the_usual_tables_and_change_none(self):
        for command in ("report", "sched", "why"):
            with self.subTest(command):
                usual, found = tables(command, DISK), tables(command, DISK, *self.PLUGINS)
                self.assertEqual(found.keys() - usual.keys(), {"disks", "interrupt_rates"})
                for name in usual.keys() - {"health", "next"}:
                    self.assertEqual(found[name], usual[name])

    def test_a_stored_capture_gives_the_same(self):
        stored = self.scratch() / "storm.syscap"
        run("import", STORM, "-o", stored)
        for name in ("idle_states", "interrupt_rates"):
            self.assertEqual(table(name, "info", stored, *self.PLUGINS),
                             table(name, "info", STORM, *self.PLUGINS))


class FromOutside(TestCase):
    def build(self, source):
        path = self.file_with(source.encode(), "outside.c")
        return compile_c(path.with_suffix(".so"), path, "-shared", "-fPIC", "-Wno-unused",
                         f"-I{ROOT}/src/include", *pkg_config("--cflags", "--libs", "glib-2.0"))

    def edited(self, old, new):
        self.assertIn(old, FORKS.read_text())
        return self.build(FORKS.read_text().replace(old, new))

    def assertRefused(self, plugin, *words):
        self.assertFails(2, [plugin, *words], "info", HOG, "--plugin", plugin)

    def test_its_table_and_its_kind(self):
        plugin = self.build(FORKS.read_text())
        forks = events(S390X, "sched_process_fork")
        born = {field(event, "child_pid"): event.time for event in forks}
        found = table("forks", "info", S390X, "--plugin", "outside",
                      env={"RINGSIDE_PLUGIN_PATH": f"{self.scratch()}:{plugin.parent}"})
        self.assertEqual(keyed(found, "cpu", "forks"), Counter(event.cpu for event in forks))
        self.assertSameItems(
            cases(S390X, plugin, "lifetime"),
            [(pid, born[pid], event.time - born[pid])
             for event in events(S390X, "sched_process_exit")
             if (pid := field(event, "pid")) in born])

    def test_it_can_probe_the_common_fields(self):
        source = FORKS.read_text().replace('fork" }', 'fork", .fields = { "common_pid" } }')
        source = source.replace("]++;", "] += rs_hook_integer(rs_probes_match(forks->probes, "
                                        "event), 0, event);")
        self.assertEqual(
            keyed(table("forks", "info", S390X, "--plugin", self.build(source)), "cpu", "forks"),
            sums((event.cpu, event.tid) for event in events(S390X, "sched_process_fork")))

    def test_another_abi(self):
        self.assertRefused(self.build("const unsigned int rs_plugin[16] = { 99 };\n"),
                           "ABI 99", "build it again")

    def test_no_descriptor(self):
        self.assertRefused(self.build("int something;\n"), "no RS_PLUGIN")

    def test_a_function_that_is_not_exported(self):
        plugin = self.build("void rs_analyse(void);\nvoid f(void) { rs_analyse(); }\n")
        self.assertRefused(plugin, "rs_analyse")

    def test_no_such_file_or_name(self):
        self.assertRefused(self.scratch() / "missing.so", "No such file")
        self.assertRefused(self.file_with(b"no shared object", "text.so"), "cannot be loaded")
        self.assertRefused("nonsense", "disks, interrupts and power")

    def test_a_name_is_never_looked_for_in_the_current_directory(self):
        plugin = self.build(FORKS.read_text())
        self.assertFails(2, ["./outside.so"], "info", HOG, "--plugin", "outside", cwd=plugin.parent)

    def test_names_that_are_taken(self):
        for name in ("tasks", "histogram_changes", "tree_changes"):
            self.assertRefused(self.edited('.name = "forks"', f'.name = "{name}"'),
                               f"table {name} already")
        self.assertRefused(self.edited('{ "lifetime"', '{ "wakeup"'), "kind wakeup already")
        self.assertFails(2, ["table disks already"], "info", HOG, "--plugin", "disks",
                         "--plugin", self.edited('.name = "forks"', '.name = "disks"'))

    def test_descriptions_that_make_no_sense(self):
        self.assertRefused(self.edited(".emit = emit,", ""), "a pass needs")
        self.assertRefused(self.edited('{ "cpu",', '{ "a b",'), "'a b'")
        self.assertRefused(self.edited("child_pid=pid", "=pid"), "'=pid'")
