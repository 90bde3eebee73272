# SPDX-License-Identifier: GPL-2.0-or-later
"""`callgraph` against trace-cmd."""
from collections import Counter
from functools import cache

from harness import TestCase, column, pick, run, sums, table
from oracle import INTERRUPT
from samples import CALLS, oracle

TASK_DEPTH = 1  # the tree runs [Everything], task, functions


@cache
def calls():
    return oracle(CALLS).calls()


def callgraph(name, *options):
    return table(name, "callgraph", CALLS, *options)


def tree(*options):
    """The tree's rows, each with its `path` from below the root."""
    rows, paths = callgraph("tree", *options), {}
    for row in rows:
        above = paths.get(row["parent"])
        row["path"] = paths[row["id"]] = () if above is None else (*above, row["function"])
    return rows


def counts_by_path(rows, skip=0):
    return sums((row["path"][skip:], row["calls"]) for row in rows if row["calls"])


def complete_edges(*options):
    return [edge for edge in callgraph("edges", *options) if edge["calls"]]


def expected_edges():
    return Counter(call.stack[-2:] for call in calls() if len(call.stack) > 1)


class Functions(TestCase):
    def test_calls_total_and_self(self):
        complete = [row for row in callgraph("functions") if row["calls"]]
        self.assertSameItems(pick(complete, "function", "unit", "calls", "total", "self"),
                             [(name, "ns", *figures)
                              for name, figures in oracle(CALLS).functions().items()])

    def test_shortest_and_longest_call(self):
        rows = {row["function"]: row for row in callgraph("functions")}
        for name in oracle(CALLS).functions():
            durations = [call.duration for call in calls() if call.stack[-1] == name]
            self.assertEqual((rows[name]["min_ns"], rows[name]["max_ns"]),
                             (min(durations), max(durations)), name)

    def test_records_without_a_partner_are_partial_calls(self):
        unpaired = len(oracle(CALLS).events) - 2 * len(calls())
        self.assertGreater(unpaired, 0)
        self.assertEqual(sum(column(callgraph("functions"), "partial_calls")), unpaired)

    def test_time_in_interrupts(self):
        expected = Counter()
        for call in calls():
            if call.stack[-2:-1] == (INTERRUPT,) and call.stack.count(INTERRUPT) == 1:
                expected.update({outer: call.duration for outer in call.stack[:-2]})
        rows = [row for row in callgraph("functions")
                if row["function"] in expected and not row["partial_calls"]]
        self.assertSameItems(pick(rows, "function", "irq_ns", "run_ns"),
                             [(name, expected[name], None) for name in column(rows, "function")])

    def test_time_off_cpu_that_missing_events_spoil_is_not_running(self):
        def switch(prev, tid, to, to_tid):
            return (f"/* sched_switch: prev_comm={prev} prev_pid={tid} prev_prio=120 prev_state=S "
                    f"==> next_comm={to} next_pid={to_tid} next_prio=120 */")

        waking = "/* sched_waking: comm=app pid=42 prio=120 target_cpu=000 */"
        # app is woken twice, so its run between the two wake-ups is missing.
        lines = ((10, "app-42", "", "schedule() {"), (20, "app-42", "", switch("app", 42, "b", 43)),
                 (100, "b-43", "", waking), (5000, "b-43", "", waking),
                 (5100, "b-43", "", switch("b", 43, "app", 42)),
                 (5110, "app-42", "5100.000 us", "}"))
        text = "# tracer: function_graph\n" + "".join(
            f"1.{time:06} |   0)  {task}  | {length:13} |  {rest}\n"
            for time, task, length, rest in lines)
        [row] = table("functions", "callgraph", "-", feed=text.encode())
        self.assertEqual([row[f"{part}_ns"] for part in ("run", "sleep", "unknown", "runnable")],
                         [20_000, 80_000, 4_900_000, 100_000])

    def test_edges(self):
        self.assertSameItems(pick(complete_edges(), "caller", "callee", "calls"),
                             [(*edge, count) for edge, count in expected_edges().items()])


class Tree(TestCase):
    def test_has_every_stack(self):
        self.assertEqual(counts_by_path(tree(), TASK_DEPTH),
                         Counter(call.stack for call in calls()))

    def test_every_node_is_its_own_time_and_its_children(self):
        for options in (), ("--min", "5%"), ("--depth", 2):
            with self.subTest(options):
                rows = tree(*options)
                below = sums(pick(rows, "parent", "total"))
                self.assertEqual(rows[0]["function"], "[Everything]")
                self.assertEqual(column(rows, "total"), [
                    row["self"] + row["pruned"] + below.get(row["id"], 0) for row in rows])

    def test_min_leaves_out_what_is_lighter(self):
        rows = tree()
        for option, least in ("5%", rows[0]["total"] / 20), ("1.5ms", 1_500_000):
            with self.subTest(option):
                self.assertSameItems(column(tree("--min", option), "path"),
                                     [row["path"] for row in rows if row["total"] >= least])

    def test_depth_cuts_after_that_many_calls(self):
        self.assertEqual(counts_by_path(tree("--depth", 2), TASK_DEPTH),
                         Counter(call.stack for call in calls() if len(call.stack) <= 2))

    def test_folded_stacks_weigh_their_own_time(self):
        lines = run("callgraph", CALLS, "-f", "folded").stdout.splitlines()
        stacks = [(tuple(frames.split(";")), int(weight))
                  for frames, weight in (line.rsplit(" ", 1) for line in lines)]
        self.assertIn("dd", {stack[0] for stack, _ in stacks})
        found = sums((stack[1:], weight) for stack, weight in stacks)
        expected = sums((call.stack, call.self) for call in calls())
        # A partial call adds time that the oracle does not know.
        partial = {row["path"][TASK_DEPTH:] for row in tree() if row["partial_calls"]}
        self.assertSameItems([item for item in found.items() if item[0] not in partial],
                             [item for item in expected.items() if item[0] not in partial])


class Focus(TestCase):
    def test_edges_are_those_of_the_function(self):
        for option, name, end in ("--callers", "__cond_resched", 1), ("--callees", "vfs_read", 0):
            with self.subTest(option):
                self.assertSameItems(pick(complete_edges(option, name), "caller", "callee"),
                                     [edge for edge in expected_edges() if edge[end] == name])

    def test_callers_tree_runs_outwards(self):
        name = "__cond_resched"
        rows = [row for row in tree("--callers", name) if len(row["path"]) == 2]
        self.assertEqual(counts_by_path(rows), {
            edge[::-1]: count for edge, count in expected_edges().items() if edge[1] == name})

    def test_callees_tree_starts_at_the_function(self):
        name = "vfs_read"
        self.assertEqual(counts_by_path(tree("--callees", name)), Counter(
            call.stack[call.stack.index(name):] for call in calls() if name in call.stack))

    def test_a_glob_takes_several_functions(self):
        tops = [row for row in tree("--callees", "ext4_da_write_*") if row["depth"] == 1]
        self.assertSameItems(column(tops, "function"), ["ext4_da_write_begin", "ext4_da_write_end"])
