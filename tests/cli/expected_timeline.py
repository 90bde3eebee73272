# SPDX-License-Identifier: GPL-2.0-or-later
"""What a timeline should show, worked out from trace-cmd's text, and small made-up traces."""
import re
import struct
from collections import defaultdict

from oracle import field
from samples import oracle
from simulation import Record, as_text


def busy_spans(path):
    """The whole ones."""
    return [span for span in oracle(path).spans() if span.tid]


def is_inner(path, span):
    """Whether it lies between its CPU's first and last switches, where every span is whole."""
    whole = [other for other in oracle(path).spans() if other.cpu == span.cpu]
    return whole[0].start <= span.start <= whole[-1].start


def written(path):
    """[(event, text)] of what was written to trace_marker."""
    return [(event, event.text.partition("buf=")[2].strip())
            for event in oracle(path).events if event.name == "print"]


def markers(path):
    """[(tid, start, duration, name)] from each B to its E."""
    stacks, found = defaultdict(list), []
    for event, text in written(path):
        if text.startswith("B|"):
            stacks[event.tid].append((event.time, text.split("|")[2]))
        elif text.startswith("E") and stacks[event.tid]:
            start, name = stacks[event.tid].pop()
            found.append((event.tid, start, event.time - start, name))
    return found


def asynchronous_markers(path):
    """[(start, duration, name)] from each S to its F."""
    starts = {text[1:]: event.time for event, text in written(path) if text.startswith("S|")}
    return [(starts[text[1:]], event.time - starts[text[1:]], text.split("|")[2])
            for event, text in written(path) if text.startswith("F|")]


def counts(path):
    """[(name, time, value)] of each C."""
    return [(match[1], event.time, int(match[2])) for event, text in written(path)
            if (match := re.fullmatch(r"C\|\d+\|(.*)\|(\d+)", text))]


def handlers(path):
    """[(cpu, start, duration, name)] of the devices' interrupt handlers."""
    return [(event.cpu, event.time, duration, field(event, "name")) for event, duration
            in oracle(path).pairs("irq_handler_entry", "irq_handler_exit", "irq")]


def switch(time, cpu, prev, state, to):
    """Times are in microseconds."""
    return Record(time, cpu, prev, "sched_switch", (state, to))


def waking(time, cpu, waker, tid):
    return Record(time, cpu, waker, "sched_waking", (tid, cpu))


def marker(time, cpu, tid, text):
    return Record(time, cpu, tid, "tracing_mark_write", text)


def as_file(case, records):
    return case.file_with(as_text(records).encode(), "trace.txt")


def graph_file(case, lines):
    """Of function_graph's text, from (time in microseconds, depth, text)."""
    text, starts = "# tracer: function_graph\n#\n", {}
    for time, depth, call in lines:
        starts[depth] = starts[depth] if call == "}" else time
        duration = "" if "{" in call else f"{time - starts[depth]}.000 us"
        text += f"    0.{time:06} |   0)   job-500    | {duration:>13} |  {'  ' * depth}{call}\n"
    return case.file_with(text.encode(), "trace.txt")


def deep_calls(case):
    return graph_file(case, [*((10 + depth, depth, f"f{depth}() {{") for depth in DEPTHS),
                             *((2000 - depth, depth, "}") for depth in reversed(DEPTHS))])


SUSPEND = [switch(10, 0, 0, "R", 100),
           Record(20, 0, 100, "suspend_resume", "machine_suspend[3] begin"),
           Record(800, 0, 100, "suspend_resume", "machine_suspend[3] end"),
           switch(900, 0, 100, "S", 0)]
DEPTHS = range(600)
DEEP_MARKERS = [*(marker(10 + depth, 0, 100, f"B|100|f{depth}") for depth in DEPTHS),
                *(marker(2000 - depth, 0, 100, "E|100") for depth in reversed(DEPTHS))]
DEEP_SLICES = [(f"f{depth}", (10 + depth) * 1000, (1990 - 2 * depth) * 1000) for depth in DEPTHS]


def sysprof_capture(marks):
    """The bytes of a capture with these (cpu, pid, start, duration, group, name, message)."""
    content = struct.pack("<II64sqq168x", 0xFDCA975E, 1 | 1 << 8, b"", 0, 0)
    for cpu, pid, start, duration, group, name, message in marks:
        body = struct.pack("<q24s40s", duration, group, name)
        body += message + bytes(8 - len(message) % 8)
        content += struct.pack("<HhiqII", 24 + len(body), cpu, pid, start, 10, 0) + body
    return content
