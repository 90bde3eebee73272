# SPDX-License-Identifier: GPL-2.0-or-later
"""The figures of a trace.dat, worked out from the text of `trace-cmd report`.

It shares no code with Ringside, so that the two are unlikely to be wrong in the same way. It is
right only for traces that lost no events. Times are in nanoseconds, or in the clock's own ticks
where the clock is not time.
"""
import re
import subprocess
from collections import Counter, defaultdict, namedtuple

Event = namedtuple("Event", "time cpu tid instance name text")
Span = namedtuple("Span", "cpu start duration tid")
Wait = namedtuple("Wait", "tid start duration")
Function = namedtuple("Function", "calls total self")

# A task's name can hold anything, but in 15 bytes it cannot imitate the columns after it.
HEAD = re.compile(r"(.*?)-(-?\d+) +\[(\d+)\] *(\d+)(?:\.(\d{9}))?: (\w+): *(.*)", re.S)
SWITCH = re.compile(r" prev_pid=(\d+) prev_prio=\S+ prev_state=(\w+) .* next_pid=(\d+) ", re.S)
WAKE = re.compile(r"\bpid=(\d+) prio=\S+(?: success=(\d+))?")
EXEC = re.compile(r" pid=(\d+) old_pid=(\d+)")
WAKE_EVENTS = {"sched_waking", "sched_wakeup", "sched_wakeup_new"}
ENTRY_EVENTS = {"funcgraph_entry", "fgraph_retaddr_entry"}


def _trace_cmd(*args):
    done = subprocess.run(["trace-cmd", *map(str, args)], capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


def _field(event, name):
    return re.search(rf"\b{name}=(\S+)", event.text)[1]


class Report:
    """One trace.dat: all of it, or only the named instance ("" is the top one)."""

    def __init__(self, path, instance=None):
        self.path = path
        self.lost = False
        events = []
        # Raw fields, because the plugins fold calls together and misname task states.
        for line in _trace_cmd("report", "-t", "-R", "-i", path).split("\n")[:-1]:
            if head := HEAD.fullmatch(line):
                task, tid, cpu, whole, fraction, name, text = head.groups("")
                # The task's name is padded to 16 columns, and the instance comes before that.
                events.append(Event(int(whole + fraction), int(cpu), int(tid),
                                    task[:-16].strip().removesuffix(":"), name, text))
            elif re.search(r"CPU:\d+ \[(\d+ )?EVENTS DROPPED\]", line):
                self.lost = True
            elif events:  # a newline inside a field
                events[-1] = events[-1]._replace(text=f"{events[-1].text}\n{line}")
        self.events = [event for event in events if instance in (None, event.instance)]

    def counts(self):
        """{event name: records}, over all instances."""
        return dict(Counter(event.name for event in self.events))

    def first(self):
        return min((event.time for event in self.events), default=None)

    def last(self):
        return max((event.time for event in self.events), default=None)

    def switches(self):
        """{cpu: sched_switch events}"""
        return dict(Counter(event.cpu for event in self._once({"sched_switch"})))

    def spans(self):
        """The whole spans, idle ones (tid 0) included, in the order of their ends."""
        # A thread that calls exec switches in under its own tid and out under its leader's.
        swaps = [set(map(int, EXEC.search(event.text).groups()))
                 for event in self._once({"sched_process_exec"})]
        spans, current = [], {}
        for event in self._once({"sched_switch"}):
            leaving, _, arriving = SWITCH.search(event.text).groups()
            if event.cpu in current:
                start, tid = current[event.cpu]
                if tid == int(leaving) or {tid, int(leaving)} in swaps:
                    spans.append(Span(event.cpu, start, event.time - start, int(leaving)))
            current[event.cpu] = event.time, int(arriving)
        return spans

    def waits(self, use_waking=True):
        """The wake-up waits, in the order of their ends."""
        wakes = WAKE_EVENTS if use_waking else WAKE_EVENTS - {"sched_waking"}
        sleep_bits = self._sleep_bits()
        waits = []
        state = defaultdict(lambda: "asleep")  # a task first seen in a wake event was asleep
        start = {}  # tid: when its wait began
        seen = defaultdict(set)  # tid: the wake events since its last switch, in or out
        for event in self._once(wakes | {"sched_switch"}):
            if event.name == "sched_switch":
                leaving, bits, arriving = SWITCH.search(event.text).groups()
                leaving, arriving = int(leaving), int(arriving)
                state[leaving] = "asleep" if int(bits, 0) & sleep_bits else "preempted"
                start.pop(leaving, None)
                if seen.pop(leaving, None) and state[leaving] == "asleep":
                    start[leaving] = event.time  # stands unless another wake event follows
                began = start.pop(arriving, None)
                if arriving and began is not None:
                    waits.append(Wait(arriving, began, event.time - began))
                state[arriving] = "running"
                seen.pop(arriving, None)
                continue
            tid, success = WAKE.search(event.text).groups()
            tid = int(tid)
            if success == "0":  # kernels before 4.3 also record wake-ups that did nothing
                continue
            if event.name == "sched_wakeup_new":  # the tid may have had an earlier owner
                state[tid], seen[tid] = "asleep", set()
            if state[tid] == "asleep":
                if event.name in seen[tid]:  # a run is missing, so the first wait has no end
                    seen[tid].clear()
                if not seen[tid]:
                    start[tid] = event.time
            seen[tid].add(event.name)
        return waits

    def functions(self):
        """{function: Function} for the complete calls of function_graph."""
        calls, own = Counter(), Counter()
        stacks = defaultdict(list)
        outermost = defaultdict(list)  # (function, task): [(entry's index, duration)]
        for index, event in enumerate(self._once(ENTRY_EVENTS | {"funcgraph_exit"})):
            task = event.tid, None if event.tid else event.cpu  # each CPU has its own idle task
            stack = stacks[task]
            name, depth = _field(event, "func"), int(_field(event, "depth"), 0)
            while stack and stack[-1]["depth"] > depth:  # these have no exit
                stack.pop()
            frame = stack.pop() if stack and stack[-1]["depth"] == depth else None
            if event.name in ENTRY_EVENTS:
                stack.append(dict(name=name, depth=depth, index=index, time=event.time, inner=0))
            elif frame and frame["name"] == name:
                duration = event.time - frame["time"]
                calls[name] += 1
                own[name] += duration - frame["inner"]
                if stack:
                    stack[-1]["inner"] += duration
                # Inner calls give way only now, since an outer call may never complete.
                kept = outermost[name, task]
                while kept and kept[-1][0] > frame["index"]:
                    kept.pop()
                kept.append((frame["index"], duration))
        total = Counter()
        for (name, _), kept in outermost.items():
            total[name] += sum(duration for _, duration in kept)
        return {name: Function(calls[name], total[name], own[name]) for name in calls}

    def edges(self):
        """{(caller, callee): calls} for the plain function tracer."""
        edges = Counter()
        for event in self._once({"function", "func_repeats"}):
            # func_repeats stands for further calls like the one recorded before it.
            count = int(_field(event, "count"), 0) if event.name == "func_repeats" else 1
            edges[_field(event, "parent_ip"), _field(event, "ip")] += count
        return dict(edges)

    def hits(self):
        """{function: calls} for the plain function tracer."""
        hits = Counter()
        for (_, callee), count in self.edges().items():
            hits[callee] += count
        return dict(hits)

    def _once(self, names):
        """These events. Where instances repeat one on a CPU, the first to record it is used."""
        owner = {}
        return [event for event in self.events if event.name in names
                and owner.setdefault((event.cpu, event.name), event.instance) == event.instance]

    def _sleep_bits(self):
        """The bits of prev_state that the file's print format has a letter for."""
        formats = _trace_cmd("dump", "--events", "-i", self.path)
        found = re.search(r"^name: sched_switch$.*?^print fmt: ([^\n]*)", formats, re.S | re.M)
        letters = re.findall(r'\{ *(\w+), *"\w" *\}', found[1]) if found else []
        return sum({int(value, 0) for value in letters})
