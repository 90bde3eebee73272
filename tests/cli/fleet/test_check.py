# SPDX-License-Identifier: GPL-2.0-or-later
"""check: every limit at its edge, the verdicts, bad budgets, and JUnit XML."""
from xml.etree import ElementTree

from archives import ArchiveCase, nearest_rank
from harness import ROOT, keyed, pick, run, table, tables
from samples import CALLS, HOG, RAW, S390X, WRAPPED, oracle, tid_of
from importers.test_perf import PerfCase

LENIENT = "[a]\nmax=10s\n"


def victim_waits():
    return [wait.duration for wait in oracle(HOG).waits() if wait.tid == tid_of("rt-victim")]


class CheckCase(ArchiveCase):
    def budget(self, text):
        return "check", "--budget", self.file_with(text.encode(), "budget.ini")

    def violations(self, rule, *args):
        return table("violations", *self.budget(f"[a]\n{rule}\n"), *args, status=1)

    def assertEdge(self, rule, kept, broken, *args):
        """The one violation."""
        run(*self.budget(f"[a]\n{rule}={kept}\n"), *args)
        [row] = self.violations(f"{rule}={broken}", *args)
        return row


class Limits(CheckCase):
    def test_max_names_its_cause(self):
        worst = max(victim_waits())
        row = self.assertEdge("task=rt-victim\nmax", f"{worst}ns", f"{worst - 1}ns", HOG)
        self.assertEqual(pick([row], "trace", "rule", "metric", "tid", "limit_ns", "value_ns"),
                         [(str(HOG), "a", "max", tid_of("rt-victim"), worst - 1, worst)])
        self.assertRegex(row["summary"], r"rt-hog:\d+ .* held CPU 1")

    def test_statistics(self):
        waits = victim_waits()
        for name, value in dict(mean=sum(waits) / len(waits), total=sum(waits),
                                p50=nearest_rank(waits, 500), p90=nearest_rank(waits, 900),
                                p99=nearest_rank(waits, 990), p999=max(waits)).items():
            with self.subTest(name):
                row = self.assertEdge(f"task=rt-v*\n{name}", f"{value * 1.01:.0f}ns",
                                      f"{value * 0.99:.0f}ns", HOG)
                self.assertIn("rt-hog", row["summary"])

    def test_each_task_has_its_own_cause(self):
        late = {wait.tid for wait in oracle(S390X).waits() if wait.duration > 1_000_000}
        found = self.violations("max=1ms", S390X)
        self.assertSameItems([row["tid"] for row in found], late)
        for row in found:
            self.assertIn(f":{row['tid']} (prio", row["summary"])

    def test_function_time(self):
        name = "ext4_da_write_begin"
        worst = max(call.duration for call in oracle(CALLS).calls() if call.stack[-1] == name)
        row = self.assertEdge(f"function={name}\nmax", f"{worst}ns", f"{worst - 1}ns", CALLS)
        self.assertEqual((row["key"], row["value_ns"]), (name, worst))

    def test_cpu_share(self):
        report = oracle(HOG)
        share = sum(span.duration for span in report.spans()
                    if span.tid == tid_of("rt-hog")) / (report.last() - report.first())
        row = self.assertEdge("task=rt-hog\ncpu_share", f"{100.1 * share:f}%", f"{99.9 * share:f}%",
                              HOG)
        self.assertAlmostEqual(row["value_number"], share)
        self.assertIn("rt-hog", self.assertEdge("cpu_share", "100%", "1%", HOG)["summary"])

    def test_lost_events(self):
        run(*self.budget("[a]\nlost_events=0"), HOG)
        self.assertEqual(self.assertEdge("lost_events", "any", 401, WRAPPED)["value_number"], 402)
        run(*self.budget("[a]\nlost_events=402"), WRAPPED, status=4)  # the count is a lower bound

    def test_the_sample_budget(self):
        found = table("rules", "check", "--budget", ROOT / "samples/budget.ini", HOG, status=1)
        self.assertEqual(keyed(found, "rule", "verdict"),
                         dict(audio="fail", load="pass", whole="pass"))


class Samples(CheckCase, PerfCase):
    def test_sample_share(self):
        profile = self.data / "burn.data", *self.symfs
        functions = table("functions", "callgraph", *profile)
        top = next(row for row in functions if row["module"] == "burn")
        share = top["total"] / sum(row["self"] for row in functions)
        row = self.assertEdge(f"function={top['function']}\nsample_share", f"{100.1 * share:f}%",
                              f"{99.9 * share:f}%", *profile)
        self.assertIn("itself", row["summary"])


class Verdicts(CheckCase):
    def verdicts(self, budget, *args, status):
        return keyed(table("rules", *self.budget(budget), *args, status=status), "trace", "verdict")

    def test_matching_nothing_is_never_a_pass(self):
        for rule in ("task=nobody\nmax=1s", "kind=block\nmax=1s", "task=nobody\ncpu_share=99%",
                     "function=nothing\nmax=1s", "function=nothing\nsample_share=99%"):
            with self.subTest(rule):
                self.assertEqual(self.verdicts(f"[a]\n{rule}", HOG, status=3),
                                 {str(HOG): "unmatched"})

    def test_damage_is_never_a_pass(self):
        cut, broken = self.add_bad()
        self.assertEqual(self.verdicts(LENIENT, cut, HOG, status=4),
                         {str(cut): "unjudged", str(HOG): "pass"})
        self.assertEqual(self.verdicts(LENIENT, broken, status=3), {str(broken): "unjudged"})
        self.assertEqual(self.verdicts("[a]\nmax=1ns", cut, status=1), {str(cut): "fail"})

    def test_much_loss_is_no_pass_unless_allowed(self):
        self.assertGreater(402 / (402 + len(oracle(WRAPPED).events)), 0.1)
        self.assertEqual(self.verdicts(LENIENT, WRAPPED, status=4), {str(WRAPPED): "unjudged"})
        allowed = self.budget(LENIENT + "[b]\nlost_events=any")
        run(*allowed, WRAPPED)
        run(*allowed, WRAPPED, "--strict", status=4)

    def test_empty_and_compressed_traces_are_not_passed_over(self):
        paths = (self.add("empty.dat", HOG, 0), self.add("cut", HOG, 8),
                 self.add("cut.dat.xz", ROOT / "tests/data/burn.data.xz", 20))
        packed = self.add("packed", ROOT / "tests/data/burn.data.xz")
        self.add("notes.dat", ROOT / "README.md")
        self.assertEqual(self.verdicts(LENIENT, self.root, status=3),
                         {str(path): "unjudged" for path in paths} | {str(packed): "unmatched"})

    def test_a_share_of_cpus_that_were_not_traced_is_no_pass(self):
        raw = self.add("raw", RAW)
        (raw / "per_cpu/cpu1/trace_pipe_raw").write_bytes(b"")
        (raw / "per_cpu/cpu1/stats").unlink(missing_ok=True)
        self.assertEqual(self.verdicts("[a]\ncpu_share=99%", raw, status=4), {str(raw): "unjudged"})

    def test_junit(self):
        hog, output = self.add("<a> & \"b\"\x01.dat", HOG), self.scratch() / "junit.xml"
        run(*self.budget(LENIENT + "[b<]\ntask=rt-victim\nmax=1ms\n[c]\ntask=nobody\nmax=1s"),
            self.root, "-o", output, status=3)
        [suite] = ElementTree.parse(output).getroot()
        self.assertEqual(suite.attrib, dict(name=str(hog).replace("\x01", r"\x01"), tests="3",
                                            failures="1", errors="1"))
        self.assertEqual([(case.get("name"), [child.tag for child in case]) for case in suite],
                         [("a", []), ("b<", ["failure"]), ("c", ["error"])])
        self.assertIn("rt-hog", suite[1][0].get("message"))


class Files(CheckCase):
    def test_faults_are_named(self):
        for text, word in (("", "no rule"), ("[a]\ntask=x", "no limit"), ("[a]\nmax=10", "500us"),
                           ("[a]\nmax=1ms # one", "500us"), ("[a]\nmaximum=1ms", "maximum"),
                           ("[a]\nmax[de]=1ms\np50=1s", "max[de]"), ("max=1ms", "line 1"),
                           ("[a]\nmax=1ms\nmax = 1s", "line 3"), (LENIENT * 2, "twice"),
                           ("[a]\nkind=no\nmax=1s", "wakeup"), ("[a]\nkind=all\nmax=1s", "one k"),
                           ("[a]\ncpu_share=50", "25%"), ("[a]\ntask=\nmax=1s", "no value"),
                           ("[a]\nsample_share=1%", "function"), ("[a]\nlost_events=-1", "number"),
                           ("[]\nmax=1s", "line 1"), ("[a]]\nmax=1s", "line 1"),
                           ("[a]\nmax=1s\n[b=1", "line 3"), ("[a]\n=1s", "no key"),
                           ("[a]\nkind=irq\ncpu_share=1%", "need a limit")):
            with self.subTest(text):
                self.assertFails(2, ["budget.ini", word], *self.budget(text), HOG)

    def test_however_it_was_saved(self):
        text = "; limits\n\n [a] \n task = rt-victim \n\tmax = 10ms \n"
        for encoding, end in ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r"):
            with self.subTest(encoding):
                path = self.file_with(text.replace("\n", end).encode(encoding))
                found = tables("check", "--budget", path, HOG, status=1)["violations"]
                self.assertEqual(pick(found, "limit_ns", "value_ns"),
                                 [(10_000_000, max(victim_waits()))])
