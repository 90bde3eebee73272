# SPDX-License-Identifier: GPL-2.0-or-later
"""query: tables and events from traces and stores, the percentile, and the sample queries."""
from archives import ArchiveCase, batch, nearest_rank
from harness import ROOT, TestCase, column, keyed, pick, run, sums, table, tables
from oracle import field
from samples import CALLS, DISK, HOG, S390X, WRAPPED, oracle

QUERIES = ROOT / "samples/queries"


def query(sql, *args, **options):
    return [tuple(row.values()) for row in tables("query", sql, *args, **options)["result"]]


def events(path, name):
    return [event for event in oracle(path).events if event.name == name]


class Traces(TestCase):
    def test_events_are_tables(self):
        for path in HOG, S390X:
            self.assertEqual(
                query("select time_ns, cpu, tid, next_pid, next_comm from SCHED_switch", path),
                [(event.time, event.cpu, event.tid, int(field(event, "next_pid")),
                  field(event, "next_comm")) for event in events(path, "sched_switch")])

    def test_a_field_keeps_its_name(self):
        self.assertEqual(query('select comm, pid, tid from "sched:sched_waking"', HOG),
                         [(field(event, "comm"), int(field(event, "pid")), event.tid)
                          for event in events(HOG, "sched_waking")])

    def test_several_tables_that_flow_and_events_together(self):
        self.assertEqual(
            query("select (select count(*) from spans where not partial), (select count(*) from "
                  "events), (select count(*) from sched_waking), (select count(*) from cpus join "
                  "buffers using (cpu))", HOG),
            [(len(oracle(HOG).spans()), len(oracle(HOG).events), len(events(HOG, "sched_waking")),
              2)])

    def test_a_table_that_flows_beside_another_commands_totals(self):
        self.assertEqual(
            query("select (select sum(switches) from cpus), (select count(*) from events)", HOG),
            [(sum(oracle(HOG).switches().values()), len(oracle(HOG).events))])

    def test_only_named_tables_are_computed(self):
        self.assertEqual(query("select sum(calls) from functions", CALLS),
                         [(len(oracle(CALLS).calls()),)])
        self.assertFails(3, ["sched_switch"], "query", "select * from tasks", CALLS)

    def test_filters_apply(self):
        self.assertEqual(
            query("select min(time_ns) from sched_switch", HOG, "--cpu", 1, "--relative"),
            [(min(event.time for event in events(HOG, "sched_switch") if event.cpu == 1)
              - oracle(HOG).first(),)])

    def test_plugins(self):
        self.assertSameItems(query("select * from disks", DISK, "--plugin", "disks"), [
            tuple(row.values()) for row in table("disks", "info", DISK, "--plugin", "disks")])

    def test_schema_lists_tables_that_exist(self):
        listed = keyed(tables("query", "--schema", HOG)["schema"], "name", "columns")
        self.assertLessEqual({*oracle(HOG).counts(), "spans", "causes", "events"}, set(listed))
        for name in "tasks", "sched_switch":
            [row] = table("result", "query", f"select * from {name} limit 1", HOG)
            self.assertEqual(", ".join(row), listed[name])

    def test_values_keep_their_types(self):
        sql = "select 1 as a, 1.5 as a, '=x' as b, null as c, 9e999 as d union all " \
              "select 'x', 2, 3, 4, 9007199254740993"
        self.assertEqual(table("result", "query", sql, HOG), [
            dict(a=1, a_2=1.5, b="=x", c=None, d=None),
            dict(a="x", a_2=2, b=3, c=4, d=9007199254740993)])
        self.assertEqual(run("query", sql, HOG, "-f", "csv").stdout.split()[:2],
                         ["a,a_2,b,c,d", "1,1.5,'=x,,"])
        self.assertEqual(query("select x'00ff'", HOG), [("00ff",)])
        self.assertNotIn("\x1b", run("query", 'select char(27) as "\x1b"', HOG).stdout)

    def test_loss_is_told(self):
        self.assertIn("lost", run("query", "select 1 from cpus", WRAPPED).stderr)
        run("query", "select 1 from cpus", WRAPPED, "--strict", status=4)

    def test_faults_in_the_sql(self):
        for sql, word in (("select * from nothing", "nothing"), ('select * from "main.CPUS"', "CP"),
                          ("selec", "syntax"), ("", "SELECT"),
                          ('select "typo" from cpus', "typo"), ("select 1; select 2", "one"),
                          ("select percentile(1, 101)", "0 to 100"),
                          ("select percentile('x', 1)", "numbers")):
            with self.subTest(sql):
                self.assertFails(2, [word], "query", sql, HOG)

    def test_percentile(self):
        spans = [span.duration for span in oracle(HOG).spans()]
        thousandths = 0, 1, 500, 990, 999, 1000
        listed = ", ".join(f"percentile(dur_ns, {part / 10})" for part in thousandths)
        self.assertEqual(query(f"select {listed} from spans where not partial", HOG),
                         [tuple(nearest_rank(spans, part) for part in thousandths)])
        self.assertEqual(query("select percentile(column1, 99.9, column2), percentile(null, 5) "
                               "from (values (7, 999), (8, 1), (null, 5))", HOG), [(7, None)])


class Stores(ArchiveCase):
    def test_inputs_are_read_only(self):
        batch(self.store, HOG)
        before, other = self.store.read_bytes(), self.root / "other"
        for sql in ("delete from traces", "delete from traces returning path", "drop table tasks",
                    f"attach '{other}' as other", f"vacuum into '{other}'",
                    "pragma user_version = 9", "pragma journal_mode = wal"):
            with self.subTest(sql):
                self.assertFails(2, ["read-only"], "query", sql, self.store)
        self.assertFails(2, ["is an input"], "query", "select 1", self.store, "-fcsv", "-o",
                         self.store)
        self.assertFails(2, ["--cpu", "store"], "query", "select 1", self.store, "--cpu", 1)
        self.assertEqual((self.store.read_bytes(), other.exists()), (before, False))

    def test_an_unknown_column_is_wrong_usage(self):
        batch(self.store, HOG)
        self.assertFails(2, ["no such column"], "query", "select x", self.store)

    def answers(self, directory, source):
        return {path.stem: table("result", "query", "--file", path, source)
                for path in (QUERIES / directory).glob("*.sql")}

    def test_the_samples_for_a_trace(self):
        found, report = self.answers("trace", S390X), oracle(S390X)
        self.assertEqual([bool(rows) for rows in found.values()], [True] * 5)
        self.assertEqual(sum(column(found["switches-over-time"], "switches")),
                         sum(report.switches().values()))
        self.assertEqual(sum(column(found["who-wakes-whom"], "times")),
                         len(events(S390X, "sched_waking")))
        self.assertEqual(sum(column(found["who-preempts-whom"], "times")),
                         sum(preempted for _, preempted in report.switch_outs()))
        self.assertEqual(sum(column(found["time-slices"], "slices")),
                         sum(span.tid != 0 for span in report.spans()))
        waited = sums((wait.tid, wait.duration) for wait in report.waits())
        never_preempted = waited.keys() - {tid for tid, was in report.switch_outs() if was}
        starved = keyed(found["starved-tasks"], "tid", "runnable_ns")
        self.assertSameItems([starved[tid] for tid in never_preempted if waited[tid] > 10**7],
                             [waited[tid] for tid in never_preempted if waited[tid] > 10**7])

    def test_the_samples_for_a_store(self):
        hog, broken = self.add("pc/hog.dat", HOG), self.add("pc/broken.dat", HOG, 40)
        batch(self.store, self.root, "--label-from", "{board}/*", status=4)
        found, waits = self.answers("store", self.store), oracle(HOG).waits()
        self.assertEqual([bool(rows) for rows in found.values()], [True] * 5)
        self.assertEqual(column(found["bad-traces"], "path"), [str(broken)])
        self.assertEqual(pick(found["latency-by-label"], "value", "wakeups", "max_ns"),
                         [("pc", len(waits), max(wait.duration for wait in waits))])
        self.assertIn("rt-hog", found["worst-real-time-wakeups"][0]["summary"])
        self.assertEqual(found["usual-culprits"][0]["culprit"], "rt-hog")
        self.assertEqual(pick(found["outliers"], "trace", "comm")[0], (str(hog), "rt-victim"))
