# SPDX-License-Identifier: GPL-2.0-or-later
"""Call graphs as pprof and dot read them, against folded stacks, perf and trace-cmd."""
import json
import re
import subprocess
from xml.etree import ElementTree

from importers import test_perf
from harness import run, sums
from samples import CALLS, oracle, uncompressed
from sysprof_frames import allocation, sample, syscap
from output.test_page_limits import function_text

SVG = "{http://www.w3.org/2000/svg}"
# Each takes the place of a name as long as itself. The last is how it must be shown.
HOSTILE = [(b"ext4_da_write_begin", b'"];x->y[a="\\N&lt;<b', '"];x->y[a="\\N&lt;<b'),
           (b"ext4_da_write_end", b"]]>\x1b[2J\xff\xef\xbf\xbf<!--.\\",
            "]]>\\x1b[2J\ufffd\\uffff<!--.\\")]
VIEWS = [(), ("--invert",), ("--callers", "ext4_da_write_end"), ("--callees", "vfs_*"),
         ("--min", "2%"), ("--depth", "2")]


def tool(*words):
    """What it prints. A warning is a failure."""
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout


def folded(*args):
    """{stack: weight}, in which tasks have no brackets."""
    lines = run("callgraph", *args, "-f", "folded").stdout.splitlines()
    return sums((tuple(name.strip("[]") for name in stack.split(";") if name != "[kernel]"),
                 int(weight)) for stack, weight in (line.rsplit(" ", 1) for line in lines))


class ProfileCase(test_perf.PerfCase):
    def write(self, extension, *args):
        path = self.scratch() / f"profile.{extension}"
        run("callgraph", *args, "-o", path)
        return path

    def burn(self):
        return self.data / "burn.data", *self.symfs

    def hostile(self):
        content = uncompressed(CALLS, 6).read_bytes()
        for name, replacement, _ in HOSTILE:
            self.assertEqual(len(name), len(replacement))
            content = content.replace(name, replacement)
        return self.file_with(content)


class Pprof(ProfileCase):
    def pprof(self, options, *args):
        return tool("go", "tool", "pprof", *options.split(), self.write("pprof", *args))

    def raw(self, *args):
        """The type of its samples, {stack: weight} and {function: module}."""
        samples, locations, mappings = re.split(r"^(?:Samples:|Locations|Mappings)\n",
                                                self.pprof("-raw", *args), flags=re.M)[1:]
        files = dict(re.findall(r"^(\d+): \S+ (\S*)", mappings, re.M))
        places = re.findall(r"^ *(\d+): 0x0 M=(\d+) (.*) :0", locations, re.M)
        names = {place: name.strip("[]") for place, _, name in places}
        stacks = sums((tuple(names[place] for place in reversed(stack.split())), int(weight))
                      for weight, stack in re.findall(r"^ *(\d+): ([\d ]+)$", samples, re.M))
        return samples.split()[0], stacks, {name: files[file] for _, file, name in places}

    def top(self, options, *args):
        """{function: (flat, cum)}"""
        text = self.pprof(f"-top -nodefraction=0 {options}", *args)
        return {name: (int(flat), int(cum)) for flat, cum, name
                in re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$", text, re.M)}

    def test_stacks_in_every_view(self):
        for view in VIEWS:
            with self.subTest(view):
                self.assertSameItems(self.raw(CALLS, *view)[1].items(),
                                     folded(CALLS, *view).items())

    def test_times_against_trace_cmd(self):
        top, expected = self.top("-unit=ns", CALLS), oracle(CALLS).functions()
        for name in "ext4_file_write_iter", "ext4_da_write_begin", "generic_perform_write":
            self.assertEqual(top[name], (expected[name].self, expected[name].total))

    def test_samples_against_perf(self):
        top = self.top("", *self.burn(), "--weight", "samples")
        stacks = self.perf("script", "burn.data", "-F", "ip,sym").split("\n\n")
        for name in "stage_parse", "descend", "codec_run":
            self.assertEqual(top[name][1], sum(name in stack for stack in stacks))

    def test_types_and_modules(self):
        self.assertEqual(self.raw(CALLS)[0], "time/nanoseconds")
        self.assertEqual(self.raw(*self.burn(), "--weight", "samples")[0], "samples/count")
        kind, stacks, modules = self.raw(*self.burn())
        self.assertEqual((kind, stacks), ("cpu-clock/nanoseconds", folded(*self.burn())))
        self.assertEqual(modules["codec::Decoder<long>::step"], "libcodec.so")

    def test_allocations_weigh_bytes(self):
        capture = self.file_with(syscap(allocation(1000, 0xa0, 3 << 20, 0x5010),
                                        allocation(2000, 0xb0, 30, 0x5020),
                                        allocation(3000, 0xa0, 0)))
        for more, weights in ((), [30, 3 << 20]), (("--unfreed",), [30]):
            path = self.scratch() / "heap.pprof"
            run("callgraph", capture, "--source", "allocations", *more, "-o", path)
            text = tool("go", "tool", "pprof", "-raw", path)
            self.assertIn("space/bytes", text)
            self.assertSameItems(list(map(int, re.findall(r"(?m)^ *(\d+): [\d ]+$", text))),
                                 weights)

    def test_the_task_is_a_label(self):
        top = self.top("-unit=ns -tagfocus=comm=^cat$", CALLS)
        self.assertEqual(sum(flat for flat, _ in top.values()),
                         sum(folded(CALLS, "--task", "cat").values()))

    def test_loss_is_in_the_heading(self):
        path = self.file_with(function_text("f", "g", lost=12345).encode())
        self.assertIn("lost 12,345 events", self.pprof("-top", path))

    def test_hostile_names(self):
        names = self.raw(self.hostile())[2]
        self.assertIn(HOSTILE[0][2], names)
        self.assertNotIn("\x1b", "".join(names))

    def test_nothing_selected(self):
        self.assertEqual(self.raw(CALLS, "--task", "nobody")[1], {})


class Dot(ProfileCase):
    def graph(self, *args):
        """Its caption, {name: (self and left out, total)} and {(caller, callee): total}."""
        graph = json.loads(tool("dot", "-Tjson", self.write("dot", *args)))
        nodes = graph.get("objects", [])
        names = [next(step["text"] for step in node["_ldraw_"] if step["op"] == "T").strip("[]")
                 for node in nodes]
        return (graph["label"],
                {name: (int(node.get("self") or -1) + int(node.get("left_out") or 0),
                        int(node["total"]))
                 for name, node in zip(names, nodes)},
                {(names[edge["tail"]], names[edge["head"]]): int(edge["total"])
                 for edge in graph.get("edges", [])})

    def check_against_stacks(self, *args):
        caption, nodes, edges = self.graph(*args)
        stacks = folded(*args).items()
        is_inverted = "--invert" in args or "--callers" in args
        stacks = [(stack[::-1] if is_inverted else stack, weight) for stack, weight in stacks]
        own = sums((stack[-1], weight) for stack, weight in stacks)
        totals = sums((name, weight) for stack, weight in stacks for name in set(stack))
        calls = sums((pair, weight) for stack, weight in stacks
                     for pair in set(zip(stack, stack[1:])))
        self.assertSameItems(nodes.items(),
                             [(name, (-1 if is_inverted else own.get(name, 0), totals[name]))
                              for name in nodes])
        self.assertEqual(edges, {pair: total for pair, total in calls.items()
                                 if set(pair) <= set(nodes)})
        self.assertEqual(sorted(totals[name] for name in nodes),
                         sorted(totals.values())[-len(nodes):])
        return caption, nodes, edges, totals, calls

    def test_the_heaviest_functions_and_their_calls(self):
        caption, nodes, edges, totals, calls = self.check_against_stacks(CALLS)
        self.assertIn(f"{len(nodes)} of {len(totals)} nodes, {len(edges)} of {len(calls)} edges",
                      caption)
        expected = oracle(CALLS).functions()["ext4_file_write_iter"]
        self.assertEqual(nodes["ext4_file_write_iter"], (expected.self, expected.total))

    def test_other_views(self):
        for view in VIEWS[1:]:
            with self.subTest(view):
                self.check_against_stacks(CALLS, *view)

    def test_recursion_counts_once(self):
        _, nodes, edges = self.graph(*self.burn(), "--weight", "samples")
        stacks = self.perf("script", "burn.data", "-F", "ip,sym").split("\n\n")
        self.assertEqual((nodes["descend"][1], edges["descend", "descend"]),
                         (sum("descend" in stack for stack in stacks),
                          sum(stack.count("descend") > 1 for stack in stacks)))

    def test_hostile_names_are_drawn_as_they_are(self):
        picture = ElementTree.fromstring(tool("dot", "-Tsvg", self.write("dot", self.hostile())))
        for _, _, shown in HOSTILE:
            self.assertIn(shown, [text.text for text in picture.iter(SVG + "text")])

    def test_nothing_selected(self):
        caption, nodes, _ = self.graph(CALLS, "--task", "nobody")
        self.assertEqual(nodes, {})
        self.assertIn("Nothing is selected", caption)


class FlameGraph(ProfileCase):
    def test_hostile_names_are_well_formed_text(self):
        picture = ElementTree.parse(self.write("svg", self.hostile()))
        for _, _, shown in HOSTILE:
            self.assertIn(shown, [text.text for text in picture.iter(SVG + "text")])

    def test_sysprofs_samples_name_no_event(self):
        capture = self.file_with(syscap(sample(1000, 0x5010), sample(2000, 0x5010)))
        self.assertIn("In all: 2 samples.", self.write("svg", capture).read_text())

    def test_the_script_holds_nothing_of_the_trace(self):
        scripts = [script.text for source in (CALLS, self.hostile())
                   for script in ElementTree.parse(self.write("svg", source)).iter(SVG + "script")]
        self.assertEqual(scripts, scripts[:1] * 2)
