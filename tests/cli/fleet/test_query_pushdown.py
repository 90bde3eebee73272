# SPDX-License-Identifier: GPL-2.0-or-later
"""Conditions that reach the passes change no answer, and a LIMIT's status ignores the size."""
import random
import shutil
import struct
import time

from engine.test_cache import pages
from harness import TestCase, column, pick, run, tables
from samples import CALLS, HOG, RAW
from sysprof_frames import frame, mark, syscap

TIMES = dict(spans="start_ns", marks="start_ns", activity="start_ns", events="time_ns",
             counters="time_ns", logs="time_ns")


def marked_trace():
    """Three CPUs, each with two tasks that take turns, and that write markers and counters."""
    choose, lines = random.Random(1).choice, []
    running = [10, 20, 30]
    for step in range(600):
        cpu = choose(range(3))
        tid = running[cpu]
        what = choose([f"B|{tid}|step{step % 4}", f"E|{tid}", f"C|{tid}|depth|{step}", None])
        if what:
            what = f"tracing_mark_write: {what}"
        else:
            running[cpu] ^= 1
            what = (f"sched_switch: prev_comm=t{tid} prev_pid={tid} prev_prio=120 prev_state=R "
                    f"==> next_comm=t{tid ^ 1} next_pid={tid ^ 1} next_prio=120")
        lines.append(f"t{tid}-{tid} [{cpu:03}] 1.{step // 2 * 10:06}: {what}\n")
    return "".join(lines).encode()


def logged_capture():
    return syscap(*(made for n in range(100) for made in (
        frame(12, n % 3 - 1, 1000 + 10 * n, struct.pack("<H6x32s", 16, b"app") + b"%d\0" % n),
        mark(n % 3 - 1, 1000 + 10 * n, n % 7 * 30, b"g", b"m", b""))))


class AsWithoutPushdown(TestCase):
    """A unary plus hides a column from SQLite's planner, and `*` needs every column."""

    def condition(self, name, rows):
        """With {0} before each column."""
        choose = self.random.choice
        numbers = [key for key in rows[0] if type(choose(rows)[key]) is int] or ["cpu"]
        parts = []
        for key in choose([[TIMES[name]], [TIMES[name], "cpu"], ["cpu"], [choose(numbers)]]):
            a, b = sorted((choose(rows)[key] or 0) + choose([0, 0, 0, 1, -1, 0.5]) for _ in "ab")
            test = choose([f"between {a} and {b}"] * 4 + [f"{op} {a}" for op in
                                                          ("=", "<", "<=", ">", ">=")])
            parts.append(f'{{0}}."{key}" {test}')
        return " and ".join(parts)

    def compare(self, count, names, *args):
        self.random = random.Random(count)
        whole = {name: tables("query", f"select * from {name}", *args)["result"] for name in names}
        answered = 0
        seeking = dict(XDG_CACHE_HOME=str(self.scratch()), RINGSIDE_CHECKPOINT_SPACING="100")
        for _ in range(count):
            t, u = self.random.choice(names), self.random.choice(names)
            p, q = self.condition(t, whole[t]), self.condition(u, whole[u])
            shown = self.random.sample(list(whole[t][0]), 3)
            sql = self.random.choice([
                "select {} from {t} a where {p}",
                "select {} from {t} a where {p} limit 5",
                "select {} from {t} a where {p} and tid in (select tid from {u} b where {q})",
                "select {} from {t} a where {p} and (select count(*) from {u} b where {q}) % 2"])
            pushed = sql.format(", ".join(f'a."{key}"' for key in shown), t=t, u=u,
                                p=p.format("a"), q=q.format("b"))
            defeated = sql.format("a.*", t=t, u=u, p=p.format("+a"), q=q.format("+b"))
            with self.subTest(pushed):
                got = tables("query", pushed, *args, env=seeking)
                wanted = tables("query", defeated, *args)
                self.assertEqual(pick(got["result"], *shown), pick(wanted["result"], *shown))
                self.assertEqual(got["health"], wanted["health"])
                answered += bool(got["result"])
        self.assertGreater(answered, count / 3)

    def test_the_scheduler(self):
        self.compare(50, ["spans", "spans", "events", "activity"], HOG)

    def test_relative_time_and_the_users_filters(self):
        self.compare(20, ["spans", "events"], HOG, "--relative", "--task", "rt-victim")
        self.compare(15, ["spans", "events"], HOG, "--time", "+50ms,+400ms", "--cpu", "1")

    def test_markers_and_counters(self):
        self.compare(51, ["marks", "counters", "spans", "activity"],
                     self.file_with(marked_trace(), "trace.txt"))

    def test_logs_and_rows_without_a_cpu(self):
        self.compare(25, ["logs", "marks"], self.file_with(logged_capture()))

    def test_calls(self):
        self.compare(12, ["activity", "events"], CALLS)

    def test_a_place_outside_the_trace_brings_no_note(self):
        for condition in "cpu = 900", "cpu < 0", "start_ns > 9000000000000", "start_ns < 5":
            done = run("query", f"select tid from spans where {condition}", HOG, "-f", "csv")
            self.assertEqual((done.stdout, done.stderr), ("tid\n", ""))

    def test_events_are_surveyed_only_for_their_tasks_names(self):
        for reads, name in (1, "text"), (2, "comm"):
            said = run("query", f"select {name} from events", HOG,
                       env={"G_MESSAGES_DEBUG": "ringside"}).stderr
            self.assertEqual(said.count("reading the capture"), reads)


class LargeTraces(TestCase):
    def trace(self, n_pages=None, spoil=None):
        """Two CPUs with a page for each second. `spoil` is the second of a damaged page."""
        trace = shutil.copytree(RAW, self.scratch() / f"raw-{n_pages}-{spoil}",
                                ignore=shutil.ignore_patterns("stats"))
        for cpu in 0, 1:
            content = bytearray(pages(100 + 10 * cpu)[:n_pages and n_pages * 8192])
            if spoil and cpu:
                struct.pack_into("<Q", content, (spoil - 1) * 8192 + 8, 60000)
            path = trace / f"per_cpu/cpu{cpu}/trace_pipe_raw"
            path.write_bytes(content)
        # A file that has only just been written is not cached.
        time.sleep(0.03 if path.stat().st_ctime_ns % 10**9 else 3)
        return trace

    def test_a_second_query_seeks(self):
        trace = self.trace()
        for name in "spans", "events":
            env = {"XDG_CACHE_HOME": str(self.scratch() / name), "G_MESSAGES_DEBUG": "ringside"}
            sql = (f"select cpu, {TIMES[name]}, {'dur_ns' if name == 'spans' else 'text'} "
                   f"from {name} where %s{TIMES[name]} between 1500900000000 and 1500990000000")
            wanted = run("query", sql % "+", trace, "-f", "csv", "--no-cache").stdout
            self.assertEqual(wanted.count("\n"), 1 + 2 * 8)
            for reads in 1, 0:
                done = run("query", sql % "", trace, "-f", "csv", env=env)
                self.assertEqual((done.stdout, done.stderr.count("reading the capture")),
                                 (wanted, reads))

    def test_damage_counts_only_if_the_rows_can_depend_on_it(self):
        env = {"XDG_CACHE_HOME": str(self.scratch() / "cache")}
        for n_pages in 100, None:
            trace = self.trace(n_pages, spoil=50)
            for name in "sched_switch", "events", "spans":
                sql = f"select cpu from {name} where {TIMES.get(name, 'time_ns')} > %d limit %d"
                # The third leaves checkpoints, with which the last two repeat the first two.
                for status, limit, *more in (0, 5), (4, 15000), (4, 5, "--strict"), (0, 5), (
                        4, 15000):
                    with self.subTest(pages=n_pages, table=name, limit=limit, more=more):
                        found = tables("query", sql % (2 * 10**9, limit), trace, *more, env=env,
                                       status=status)
                        self.assertEqual(len(found["result"]), limit)
                        self.assertEqual("damaged" in column(found["health"], "kind"), status == 4)
                        if not status:
                            self.assertIn("after the rows" if n_pages else "stopped before",
                                          str(found["health"]))
