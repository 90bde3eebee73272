# SPDX-License-Identifier: GPL-2.0-or-later
"""batch: what it finds, what it stores, and that nothing is doubled or lost."""
import lzma
import os
import pty
import random
import resource
import signal
import time
from contextlib import suppress

from archives import ArchiveCase, batch, dump, select
from building import compile_c, pkg_config
from harness import HANG_SECONDS, ROOT, csv_table, finish, keyed, pick, run, start, table, tables
from samples import CALLS, DISK, HOG, S390X, STORM, oracle


class Finding(ArchiveCase):
    def test_by_content(self):
        good, (cut, broken) = self.add_good(), self.add_bad()
        self.add("notes.dat", ROOT / "README.md")
        (self.root / "latest.dat").symlink_to(good[0])
        (self.root / "loop").symlink_to(self.root)
        os.mkfifo(self.root / "pipe")
        threads = self.root / "threads"
        threads.mkdir()
        for packed in (ROOT / "tests/data/threads").iterdir():
            (threads / packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
        (self.root / "uftrace.data").mkdir()
        (self.root / "uftrace.data/info").write_bytes(b"Ftrace!\0")
        self.assertIn("3 other files passed over", batch(self.store, self.root, status=4))
        self.assertEqual(self.statuses(), {str(path): "ok" for path in (*good, threads)} | {
            str(cut): "damaged", str(broken): "failed", f"{self.root}/uftrace.data": "failed"})

    def test_lists(self):
        paths = [self.add("two\nlines", HOG), self.add("plain", S390X), self.root / "gone"]
        listed = self.file_with(b"\0".join(map(bytes, paths)))
        batch(self.store, "--files-from", listed, "-0", status=4)
        self.assertEqual(self.statuses(), dict(zip(map(str, paths), ("ok", "ok", "failed"))))
        self.assertFails(3, ["-0"], "batch", "--files-from", listed)
        found = table("traces", "batch", "--files-from", "-", feed=bytes(paths[1]) + b"\r\n\n")
        self.assertEqual(pick(found, "path", "events"),
                         [(str(paths[1]), len(oracle(S390X).events))])

    def test_a_list_from_an_editor(self):
        paths = self.add(" spaced ", HOG), self.add("plain", S390X)
        text = f"\ufeff{paths[0]}\r\n   \r\n\t\n\n{paths[1]}\n \t"
        for encoding in "utf-8", "utf-16-le", "utf-16-be":
            with self.subTest(encoding):
                self.store = self.scratch() / "store.sqlite"
                joined = 2 * (text + "\n").encode(encoding)
                batch(self.store, "--files-from", self.file_with(joined))
                self.assertEqual(self.statuses(), {str(path): "ok" for path in paths})

    def test_names_stay_text_and_apart(self):
        for name in b"\xff", b"\xfe", rb"\xff", b"it's \"; drop table traces":
            self.add_unique(os.fsdecode(name), HOG)
        batch(self.store, self.root)
        self.assertSameItems(self.statuses(), [f"{self.root}/{name}" for name in (
            r"\xff", r"\xfe", r"\x5cxff", "it's \"; drop table traces")])

    def test_nothing_to_do_is_an_error(self):
        self.assertFails(3, ["no trace"], "batch", self.root, "-o", self.store)
        self.assertFalse(self.store.exists())

    def test_only_a_store_is_written_to(self):
        trace, other = self.add("hog.dat", HOG), self.file_with(b"notes")
        select(self.store, "create table mine (x)")
        before = self.store.read_bytes()
        self.assertFails(2, ["is an input"], "batch", self.root, "-o", trace)
        self.assertFails(2, ["no store"], "batch", self.root, "-o", other)
        self.assertFails(3, ["no store"], "batch", self.root, "-o", self.store)
        self.assertEqual([path.read_bytes() for path in (trace, other, self.store)],
                         [HOG.read_bytes(), b"notes", before])

    def test_usage(self):
        for option, value in (("--shard", "0/2"), ("--shard", "3/2"), ("--timeout", "soon"),
                              ("--run", "nothing"), ("--run", ""), ("--run", "import"),
                              ("--run", "export"), ("--label", "bare"),
                              ("--label-from", "{open"), ("--label-from", "no/keys")):
            with self.subTest(option=option, value=value):
                self.assertFails(2, [option], "batch", HOG, option, value, "-o", self.store)


class Tables(ArchiveCase):
    def test_rows_are_each_traces_own(self):
        batch(self.store, HOG, S390X, "--run", "sched,spans")
        for path in HOG, S390X:
            self.assertSameItems(
                select(self.store, "select cpu, start_ns, dur_ns, tid from spans "
                       "where trace = ? and not partial", str(path)), oracle(path).spans())
            self.assertEqual(
                dict(select(self.store, "select cpu, switches from cpus where trace = ?",
                            str(path))), oracle(path).switches())

    def test_printed_tables_are_the_commands_with_a_trace(self):
        found = tables("batch", S390X, HOG, "--run", "why")
        for name in "delays", "causes":
            self.assertEqual(found[name], [{"trace": str(path)} | row for path in (HOG, S390X)
                                           for row in table(name, "why", path)])
        self.assertEqual(len(csv_table("spans", "batch", HOG)), len(table("spans", "sched", HOG)))
        self.assertRegex(run("batch", HOG, "--run", "latency").stdout, r"hog.dat +ok +1,406")

    def test_a_trace_without_the_events_is_ok_and_says_so(self):
        batch(self.store, CALLS, "--run", "tasks,functions")
        self.assertEqual(select(self.store, "select name from runs where not answered"),
                         [("tasks",)])
        self.assertEqual(select(self.store, "select count(*) from tasks"), [(0,)])

    def test_a_trace_gives_the_named_kinds_that_it_has(self):
        batch(self.store, HOG, DISK, "--kind", "wakeup,block")
        self.assertSameItems(select(self.store, "select trace, kind from totals"),
                             [(str(HOG), "wakeup"), (str(DISK), "wakeup"), (str(DISK), "block")])

    def test_plugins(self):
        batch(self.store, DISK, HOG, "--plugin", "disks")
        rows = table("disks", "info", DISK, "--plugin", "disks")
        self.assertSameItems(select(self.store, "select * from disks"),
                             [(str(DISK), *row.values()) for row in rows])

    def test_labels(self):
        hog = self.add_good()[0]
        batch(self.store, self.root, "--label", "commit=a=1", "--label-from", "{board}/{kernel}/*")
        new = self.add_unique("pc/8.0/new.dat", STORM)
        batch(self.store, self.root, "--label", "commit=b")
        self.assertEqual([dict(select(self.store, "select key, value from labels where trace = ?",
                                      str(path))) for path in (hog, new)],
                         [{"board": "pc", "kernel": "6.1", "commit": "a=1"}, {"commit": "b"}])
        self.assertIn("of 5 traces", batch(self.store, self.root, "--label-from", "x/{y}.z"))


class Again(ArchiveCase):
    def test_only_what_is_new_or_changed(self):
        raw = self.add_good()[-1]
        self.add_bad()
        batch(self.store, self.root, status=4)
        self.assertIn("0 analysed, 6 unchanged", batch(self.store, ".", cwd=self.root, status=4))
        (raw / "per_cpu/cpu0/trace_pipe_raw").touch()
        self.add_unique("new.dat", HOG)
        self.assertIn("1 analysed, 6 unchanged", batch(self.store, self.root, status=4))
        self.assertIn("1 analysed", batch(self.store, self.root, "--retry", status=4))
        fresh = self.scratch() / "fresh.sqlite"
        batch(fresh, self.root, status=4)
        self.assertEqual(dump(self.store), dump(fresh))

    def test_other_tables_are_added_and_other_options_replace(self):
        batch(self.store, HOG, "--run", "sched")
        batch(self.store, HOG, "--run", "latency")
        batch(self.store, HOG, "--run", "latency", "--kind", "wakeup")
        self.assertEqual(select(self.store, "select kind, count from totals"),
                         [("wakeup", len(oracle(HOG).waits()))])
        self.assertEqual(select(self.store, "select count(*) from cpus"), [(2,)])

    def test_a_failure_leaves_no_table_empty_for_good(self):
        fresh = self.scratch() / "fresh.sqlite"
        batch(self.store, HOG, "--run", "sched", "--instance", "none", status=4)
        select(self.store, "update runs set options = ''")  # as after a time-out
        for store in self.store, fresh:
            batch(store, HOG, "--run", "info")
            batch(store, HOG, "--run", "sched")
        self.assertEqual(dump(self.store), dump(fresh))

    def test_an_archive_by_another_path_is_the_same(self):
        self.add("first/night/hog.dat", HOG)
        (self.root / "link").symlink_to("first")
        batch(self.store, "night", cwd=self.root / "first")
        self.assertIn("0 analysed", batch(self.store, self.root / "link"))
        (self.root / "first").rename(self.root / "second")
        self.assertIn("0 analysed", batch(self.store, "night", cwd=self.root / "second"))

    def test_a_trace_that_is_gone_keeps_its_rows(self):
        path = self.add("hog.dat", HOG)
        batch(self.store, path, "--label", "a=b")
        before = dump(self.store)
        path.unlink()
        self.assertIn("rows stay", batch(self.store, path, status=4))
        self.assertEqual(dump(self.store), before)

    def test_a_failure_of_an_unchanged_trace_keeps_its_rows(self):
        batch(self.store, HOG)
        before = dump(self.store)
        self.assertIn("rows stay", batch(self.store, HOG, "--instance", "none", status=4))
        self.assertEqual(dump(self.store), before)

    def test_a_trace_that_becomes_something_else_fails(self):
        path = self.add_good()[0]
        batch(self.store, self.root)
        path.write_text("junk")
        batch(self.store, self.root, status=4)
        self.assertEqual(select(self.store, "select path, status from traces where location = ? "
                                "order by 1", str(path)),
                         [(str(path), "ok"), (f"{path}#2", "failed")])

    def test_standard_input_is_known_by_its_content_too(self):
        for path in HOG, S390X, HOG:
            run("batch", "-", "-o", self.store, feed=path.read_bytes())
        self.assertEqual(select(self.store, "select path, events from traces order by 1"),
                         [("-", len(oracle(HOG).events)), ("-#2", len(oracle(S390X).events))])

    def test_mixed_options_are_warned_of(self):
        batch(self.store, HOG)
        self.assertIn("different options", batch(self.store, S390X, "--cpu", 0))

    def test_one_name_in_two_places_is_two_traces(self):
        for night, source in ("monday", HOG), ("tuesday", S390X):
            batch(self.store, "trace.dat", cwd=self.add(f"{night}/trace.dat", source).parent)
        self.assertSameItems(select(self.store, "select events from traces"),
                             [(len(oracle(path).events),) for path in (HOG, S390X)])


class Accidents(ArchiveCase):
    def add_silent_pipe(self):
        os.mkfifo(self.root / "pipe")
        writer = open(self.root / "pipe", "r+b", buffering=0)
        self.addCleanup(writer.close)
        return writer

    def test_a_fifo_is_waited_for_only_if_it_has_a_writer(self):
        slow, left = self.root / "pipe", self.root / "left"
        writer = self.add_silent_pipe()
        os.mkfifo(left)
        waiting = start("batch", slow, "-o", self.store)
        self.assertIn("nothing writes to this FIFO",
                      run("check", left, "--budget", ROOT / "samples/budget.ini", status=3).stdout)
        with open(slow, "wb") as other:
            writer.close()
            other.write(HOG.read_bytes())
        finish(waiting)
        self.assertEqual(self.statuses(), {str(slow): "ok"})

    def test_a_hang_costs_one_row(self):
        self.add_silent_pipe()
        batch(self.store, self.root / "pipe", "--timeout", "100ms", status=4)
        self.assertEqual(select(self.store, "select status, error from traces"),
                         [("failed", "timed out after 100 ms")])

    def test_a_crash_costs_one_row(self):
        source = (ROOT / "samples/plugin/forks.c").read_text().replace(
            "Forks *forks = g_new(Forks, 1);",
            "Forks *forks = g_new(Forks, 1); extern int raise(int);"
            "if (rs_context_cpus(context) == 1) raise(9);")
        path = self.file_with(source.encode(), "crash.c")
        plugin = compile_c(path.with_suffix(".so"), path, "-shared", "-fPIC", "-w",
                           f"-I{ROOT}/src/include", *pkg_config("--cflags", "--libs", "glib-2.0"))
        raw = self.add_good()[-1]
        (raw / "per_cpu/cpu1").rename(self.scratch() / "cpu1")
        self.assertIn("crashed, by signal 9",
                      batch(self.store, self.root, "--plugin", plugin, status=4))
        self.assertEqual(sorted(self.statuses().values()), ["failed", "ok", "ok", "ok"])
        self.assertEqual(self.statuses()[str(raw)], "failed")

    def add_many(self, count):
        for index in range(count):
            self.add_unique(f"{index}.dat", (HOG, STORM, S390X)[index % 3])
        whole = self.scratch() / "whole.sqlite"
        began = time.monotonic()
        batch(whole, self.root, "--run", "sched,latency,spans")
        return dump(whole), time.monotonic() - began

    def assertWholeTraces(self, expected):
        """What the store has of a trace is all of it."""
        self.assertEqual(select(self.store, "pragma integrity_check"), [("ok",)])
        found = dump(self.store)
        stored = {row[0] for row in found.get("traces", [])}
        for name, rows in found.items():
            self.assertEqual(rows, [row for row in expected[name] if row[0] in stored], name)

    def test_killed_at_any_moment(self):
        expected, seconds = self.add_many(60)
        dice = random.Random(5)
        for _ in range(8):
            process = start("batch", self.root, "--run", "sched,latency,spans", "-o", self.store)
            time.sleep(dice.uniform(0, seconds))
            process.kill()
            process.communicate(timeout=HANG_SECONDS)
            if self.store.exists():
                run("query", "select count(*) from traces", self.store)
                self.assertWholeTraces(expected)
        batch(self.store, self.root, "--run", "sched,latency,spans")
        self.assertEqual(dump(self.store), expected)

    def test_killed_during_a_hang_it_keeps_what_was_done_and_leaves_no_worker(self):
        self.add_silent_pipe()
        process = start("batch", HOG, self.root / "pipe", "-o", self.store)
        deadline = time.monotonic() + HANG_SECONDS
        while time.monotonic() < deadline and not (
                self.store.exists() and dump(self.store).get("traces")):
            time.sleep(0.05)
        process.kill()
        finish(process, -signal.SIGKILL)  # a worker that lived on would hold its pipes open
        self.assertEqual(self.statuses(), {str(HOG): "ok"})

    def test_out_of_disk(self):
        expected, _ = self.add_many(20)
        for size in 100_000, 300_000:
            batch(self.store, self.root, "--run", "sched,latency,spans", status=3,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))
            self.assertWholeTraces(expected)
        batch(self.store, self.root, "--run", "sched,latency,spans")
        self.assertEqual(dump(self.store), expected)

    def test_progress_on_a_terminal(self):
        self.add_silent_pipe()
        reader, terminal = pty.openpty()
        process = start("batch", self.root / "pipe", "--timeout", "1s", "-o", self.store,
                        stderr=terminal)
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # the end of a terminal's output is EIO
            while more := os.read(reader, 4096):
                shown += more
        os.close(reader)
        process.communicate(timeout=HANG_SECONDS)
        self.assertIn(b"0 of 1 traces", shown)

    def test_results_do_not_depend_on_jobs(self):
        self.add_good()
        outputs = {run("batch", self.root, "-j", jobs, "-f", "json").stdout for jobs in (1, 3, 16)}
        self.assertEqual(len(outputs), 1)
        self.assertEqual(set(keyed(table("traces", "batch", self.root), "path", "status").values()),
                         {"ok"})
