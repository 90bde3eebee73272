# SPDX-License-Identifier: GPL-2.0-or-later
"""query reads only what it needs, and still answers as SQLite does over whole tables."""
import random
import resource
import signal
import sqlite3
import unittest

from building import SANITIZER
from harness import TestCase, column, run, start, tables
from samples import HOG, WRAPPED

NAMES = "sched_switch", "sched_waking", "spans", "events"
STOPPED = "stopped before the end"


def answer(sql, *args, **options):
    return run("query", sql, *args, env={"G_MESSAGES_DEBUG": "ringside"}, **options)


def export(*args):
    """A database with the whole tables. Asking for the rowid keeps them from streaming."""
    db = sqlite3.connect(":memory:")
    for name in NAMES:
        rows = tables("query", f"select * from {name} order by rowid", *args)["result"]
        db.execute(f"create table {name} (%s)" % ", ".join(
            f'"{key}" {"text" if str in map(type, column(rows, key)) else "integer"}'
            for key in rows[0]))
        db.executemany(f"insert into {name} values ({','.join('?' * len(rows[0]))})",
                       [tuple(row.values()) for row in rows])
    return db


class Queries:
    """Makes random queries, with values that the tables hold or just miss."""

    def __init__(self, db, seed):
        self.db, self.random = db, random.Random(seed)
        self.choose = self.random.choice

    def columns(self, table):
        return [name for _, name, *_ in self.db.execute(f"pragma table_info({table})")]

    def literal(self, table, name):
        [value] = self.choose(self.db.execute(f'select "{name}" from {table}').fetchall())
        if not isinstance(value, int):
            return self.db.execute("select quote(?)", [value]).fetchone()[0]
        return self.choose([value] * 6 + [value + 1, value - 1, -value, value + 0.5, float(value),
                                          f"'{value}'", f"{value} + 0", "null", "'x'", "9e99"])

    def condition(self, table, alias, depth=2):
        if depth and self.random.random() < 0.4:
            return "(%s %s %s)" % (self.condition(table, alias, depth - 1),
                                   self.choose(["and", "and", "or", "and not"]),
                                   self.condition(table, alias, depth - 1))
        names = self.columns(table)
        name = self.choose([names[0], "cpu", self.choose(names)])
        a, b = self.literal(table, name), self.literal(table, name)
        it, compare = f'{alias}."{name}"', self.choose(["=", "<", "<=", ">", ">=", "!=", "is"])
        return self.choose([f"{it} {compare} {a}"] * 4 + [
            f"{a} {compare} {it}", f"{it} between {a} and {b}", f"{it} in ({a}, {b})",
            f"({it}, {alias}.cpu) {compare} ({a}, 1)"])

    def make(self):
        t, u = self.choose(NAMES), self.choose(NAMES)
        x, y = (f'a."{self.choose(self.columns(t))}"' for _ in range(2))
        z = f'b."{self.choose(self.columns(u))}"'
        p, q, r = self.condition(t, "a"), self.condition(u, "b"), self.condition(t, "b")
        limit = self.choose(["limit 0", "limit 1", "limit 7", "limit 5 offset 30", "limit 300"])
        join = self.choose(["join", "left join", "right join", "full join", "cross join"])
        return self.choose([
            f"select * from {t} a where {p}",
            f"select {x}, typeof({y}) from {t} a where {p} {limit}",
            f"select count(*), max({x}), min({y}) from {t} a where {p}",
            f"select count(*) from {t}",
            f"select {x} k, count(*), group_concat({y}) from {t} a where {p} group by 1",
            f"select {x} k, {y} v from {t} a where {p} order by 1 desc {limit}",
            f"select distinct {x} from {t} a {limit}",
            f"select {x} k, lag({y}) over (partition by cpu) from {t} a where {p} {limit}",
            f"select a.rowid, {x} from {t} a where {p} order by a.oid desc {limit}",
            f"select {x} from {t} a where {p} and _rowid_ % 3 = 0",
            f"select * from (select * from {t} a where {p} {limit}) b where {r}",
            f"with v as materialized (select * from {t} a where {p}) select cpu from v b where {r}",
            f"with v as (select * from {t}) select {x} from v a, v b "
            f"where a.tid = b.tid and {p} and {r} {limit}",
            f"select {x} k, {z} v from {t} a {join} {u} b on a.tid = b.tid and {q} "
            f"where {p} {limit}",
            f"select count(*), count({z}) from {t} a {join} {u} b using (cpu, tid) where {q}",
            f"select count(*) from {t} a natural join {t} b where {p}",
            f"select {x}, (select max({z}) from {u} b where b.tid = a.tid and {q}) from {t} a "
            f"where {p} {limit}",
            f"select {x} from {t} a where tid in (select tid from {u} b where {q}) {limit}",
            f"select {x} from {t} a where {p} union all select {z} from {u} b where {q}",
            f"select {x} from (select 1 union all select 2) cross join {t} a where {p}",
            f"with recursive n(i) as (select 0 union select i + 1 from n, {t} a "
            f"where i < 3 and {p}) select * from n",
        ])


class AsOverWholeTables(TestCase):
    def compare(self, count, *args):
        db = export(*args)
        self.addCleanup(db.close)
        queries, answered = Queries(db, count), 0
        health = tables("query", "select count(rowid) from sched_switch", *args)["health"]
        for _ in range(count):
            sql = queries.make()
            with self.subTest(sql):
                expected, got = db.execute(sql), tables("query", sql, *args)
                names, rows = [name for name, *_ in expected.description], expected.fetchall()
                self.assertEqual(repr([list(row.items()) for row in got["result"]]),
                                 repr([list(zip(names, row)) for row in rows]))
                self.assertEqual(got["health"], health)
                answered += bool(rows)
        self.assertGreater(answered, count / 2)

    def test_random_queries(self):
        self.compare(150, HOG)

    def test_random_queries_under_filters(self):
        self.compare(30, HOG, "--time", "+50ms,+400ms", "--jobs", 1)

    def test_random_queries_in_relative_time(self):
        self.compare(70, HOG, "--relative")

    def test_a_clock_that_is_no_time_matches_no_time(self):
        trace = self.file_with(b"a-1 [000] ..... 100: tick: n=1\n", "trace.txt")
        self.assertEqual(tables("query", "select (select count(*) from tick) all_rows, count(*) n "
                                "from tick where time_ns > 5", trace)["result"],
                         [dict(all_rows=1, n=0)])
        self.assertEqual(tables("query", "select n from tick where time_ns > 5", trace)["result"],
                         [])

    def test_loss_in_a_small_trace_is_told_whatever_the_limit(self):
        self.assertIn("lost", run("query", "select cpu from sched_switch limit 1", WRAPPED).stderr)

    def test_a_table_that_cannot_be_computed_fails_before_any_row(self):
        trace = self.file_with(b"a-1 [000] 1.000000: tick: n=1\n", "trace.txt")
        for sql in "select * from spans limit 0", "select count(*) from spans":
            self.assertFails(3, ["sched_switch"], "query", sql, trace)

    @unittest.skipIf(SANITIZER, "a sanitizer needs more address space than this leaves")
    def test_a_thread_that_cannot_start_is_an_error(self):
        def leave_no_room_for_a_stack():
            for limit in resource.RLIMIT_STACK, resource.RLIMIT_AS:
                resource.setrlimit(limit, (1 << 30, 1 << 30))

        self.assertFails(3, ["thread"], "query", "select count(*) from sched_switch", HOG,
                         preexec_fn=leave_no_room_for_a_stack)

    def test_reads(self):
        for count, sql in (
                (1, "select next_comm, count(*) from sched_switch group by 1"),
                (2, "select comm from sched_switch"),
                (1, "select count(*) from sched_switch a join sched_switch b using (next_pid)"),
                (1, "select (select count(*) from sched_waking where pid = next_pid) "
                    "from sched_switch")):
            with self.subTest(sql):
                self.assertEqual(answer(sql, HOG).stderr.count("reading the capture"), count)


class LongTraces(TestCase):
    COUNT = 40000

    def trace(self, lost_at=None):
        return self.file_with("".join(
            ("CPU:0 [LOST 9 EVENTS]\n" if n == lost_at else "")
            + f"app-7 [000] 1.{n:06}: tick: n={n} word=w{n % 3} pad={'x' * 150}\n"
            for n in range(self.COUNT)).encode(), "trace.txt")

    def test_rows_cross_chunks(self):
        found = tables("query", "select word, count(*) n, sum(n) sum, max(n || pad) most from tick "
                       "group by 1", self.trace())
        parts = [range(first, self.COUNT, 3) for first in range(3)]
        self.assertEqual(found["result"], [
            dict(word=f"w{part[0]}", n=len(part), sum=sum(part),
                 most=max(f"{n}{'x' * 150}" for n in part)) for part in parts])
        self.assertNotIn(STOPPED, str(found["health"]))

    def test_a_limit_does_not_vouch_for_the_rest(self):
        trace, sql = self.trace(lost_at=30000), "select n from tick limit 2"
        found = tables("query", sql, trace)
        self.assertEqual(column(found["result"], "n"), [0, 1])
        self.assertIn(STOPPED, str(found["health"]))
        self.assertIn(STOPPED, run("query", sql, trace).stderr)
        strict = run("query", sql, trace, "--strict", status=4).stderr
        self.assertEqual(("lost" in strict, STOPPED in strict), (True, False))

    def test_loss_among_the_rows_is_told(self):
        trace = self.trace(lost_at=100)
        for name in "tick", "events":
            said = run("query", f"select cpu from {name} limit 101", trace).stderr
            self.assertEqual(("lost" in said, STOPPED in said), (True, False))

    def test_a_fault_in_the_sql_ends_the_read(self):
        self.assertFails(2, ["numbers"], "query", "select percentile(word, 5) from tick",
                         self.trace())

    def test_a_closed_pipe_and_ctrl_c_end_the_read(self):
        trace = self.trace()
        for status in 0, -signal.SIGINT:
            with start("query", "select * from tick", trace, "-f", "csv",
                       preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
                process.stdout.readline()
                if status:
                    process.send_signal(-status)
                else:
                    process.stdout.close()
                self.assertIn(process.wait(60), (status, status or -signal.SIGPIPE))
