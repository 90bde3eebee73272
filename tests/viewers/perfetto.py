# SPDX-License-Identifier: GPL-2.0-or-later
"""Decodes a Perfetto trace with protoc, and plays it by the rules of Perfetto's importer.

Whatever the importer would count as an error, or leave open, fails an assertion.
"""
import ast
import subprocess
from collections import Counter, defaultdict, namedtuple
from pathlib import Path

Span = namedtuple("Span", "cpu start duration tid")
State = namedtuple("State", "tid start duration state waker")
Slice = namedtuple("Slice", "track tid start duration stack args")
Value = namedtuple("Value", "track time value")
Sample = namedtuple("Sample", "event time pid tid weight stack")

REPEATED = {"packet", "event", "debug_annotations", "event_names", "function_names", "frames",
            "callstacks", "mapping_paths", "mappings", "path_string_ids", "frame_ids"}
# As Linux 4.4 wrote them, which Perfetto assumes of a trace that names no kernel.
STATES = {0: "R", 0x800: "R+", 1: "S", 2: "D", 4: "T", 8: "t", 0x10: "X", 0x20: "Z", 0x200: "P",
          0x402: "I", 0x400: "N"}
CLEARED, NEEDS_STATE = 1, 2
DEEPEST = 255  # slices on a track, in the older versions
MADE_UP = 10_000_000  # tids from here on stand for unknown time


def scalar(text):
    if text.startswith('"'):
        return ast.literal_eval("b" + text).decode()
    return text if text[0].isalpha() else ast.literal_eval(text)


def decode(path):
    """The packets, as dictionaries."""
    with open(path, "rb") as trace:
        done = subprocess.run(["protoc", "--decode=Trace", "perfetto.proto"], stdin=trace,
                              cwd=Path(__file__).parent, capture_output=True, text=True, check=True)
    assert not done.stderr, done.stderr
    open_messages = [{}]
    for line in done.stdout.splitlines():
        name, _, rest = line.strip().partition(" ")
        if name == "}":
            open_messages.pop()
            continue
        name, message = name.rstrip(":"), open_messages[-1]
        assert not name.isdigit(), f"field {name} is not in the schema"
        if name in ("contents", "lost"):
            continue
        value = {} if rest == "{" else scalar(rest)
        if name in REPEATED:
            message.setdefault(name, []).append(value)
        else:
            message[name] = value
        if rest == "{":
            open_messages.append(value)
    return open_messages[0]["packet"]


class Timeline:
    def __init__(self, path, cpu_order=1):
        """Perfetto keeps no order between CPUs at one time; `cpu_order` -1 tries the other."""
        self.unknown = []  # as spans
        self.spans, self.states, self.slices, self.values, self.samples = [], [], [], [], []
        self.tracks, self.lossy_cpus = {}, set()
        self.threads = []  # (since, pid, tid, name)
        self._counts = Counter()
        sequences, kernel_events, track_events = {}, [], []
        for packet in decode(path):
            number, flags = packet["trusted_packet_sequence_id"], packet.get("sequence_flags", 0)
            if flags & CLEARED:
                sequences[number] = defaultdict(dict, packet.get("trace_packet_defaults", {}))
            sequence = sequences[number]
            for kind, entries in packet.get("interned_data", {}).items():
                for entry in entries:
                    assert flags & NEEDS_STATE and entry["iid"] not in sequence[kind]
                    sequence[kind][entry["iid"]] = entry
            if bundle := packet.get("ftrace_events"):
                kernel_events += [{"cpu": bundle["cpu"], **one} for one in bundle.get("event", [])]
                if bundle.get("lost_events"):
                    self.lossy_cpus.add(bundle["cpu"])
            elif track := packet.get("track_descriptor"):
                self._describe(packet["timestamp"], track)
            elif event := packet.get("track_event"):
                names = sequence["event_names"][event["name_iid"]] if "name_iid" in event else {}
                track_events.append({"timestamp": packet["timestamp"], **event, **names})
            elif sample := packet.get("perf_sample"):
                self._sample(packet["timestamp"], sample, sequence)
        self._play_kernel(sorted(kernel_events,
                                 key=lambda event: (event["timestamp"], cpu_order * event["cpu"])))
        self._play_tracks(sorted(track_events, key=lambda event: event["timestamp"]))

    def on(self, track):
        return [one for one in self.slices if one.track == track]

    def _describe(self, time, track):
        assert track["uuid"] not in self.tracks
        parent = self.tracks[track["parent_uuid"]] if "parent_uuid" in track else {}
        thread = track.get("thread", {})
        self.tracks[track["uuid"]] = {"tid": thread.get("tid", parent.get("tid")), **track}
        if thread:
            self.threads.append((time, thread["pid"], thread["tid"], thread.get("thread_name")))

    def _sample(self, time, sample, sequence):
        stack = []
        if "callstack_iid" in sample:
            for number in sequence["callstacks"][sample["callstack_iid"]]["frame_ids"]:
                frame = sequence["frames"][number]
                [path] = sequence["mappings"][frame["mapping_id"]]["path_string_ids"]
                stack.append((sequence["function_names"][frame["function_name_id"]]["str"],
                              sequence["mapping_paths"][path]["str"]))
        event = sequence["perf_sample_defaults"]["timebase"]["name"]
        weight = sample["timebase_count"] - self._counts[event, sample["cpu"]]
        self._counts[event, sample["cpu"]] += weight
        self.samples.append(Sample(event, time, sample["pid"], sample["tid"], weight, tuple(stack)))

    def _play_kernel(self, events):
        running, states = {}, {}

        def change(tid, time, state, waker=None):
            if old := states.get(tid):
                self.states.append(old._replace(duration=time - old.start))
            if 0 < tid < MADE_UP:
                states[tid] = State(tid, time, None, state, waker)

        for event in events:
            time, cpu = event["timestamp"], event["cpu"]
            if switch := event.get("sched_switch"):
                if cpu in running:
                    start, tid = running[cpu]
                    assert tid == switch["prev_pid"] and start < time, event
                    if tid:
                        spans = self.spans if tid < MADE_UP else self.unknown
                        spans.append(Span(cpu, start, time - start, tid))
                running[cpu] = time, switch["next_pid"]
                change(switch["prev_pid"], time, STATES[switch["prev_state"]])
                change(switch["next_pid"], time, "Running")
            elif waking := event.get("sched_waking"):
                old = states.get(waking["pid"])
                if not old or old.state not in ("R", "R+", "Running"):
                    change(waking["pid"], time, "R", event["pid"])
            else:
                [name] = {"cpu_idle", "cpu_frequency"} & event.keys()
                self.values.append(Value((name, event[name]["cpu_id"]), time, event[name]["state"]))
        assert not any(tid for _, tid in running.values())
        self.states += states.values()

    def _play_tracks(self, events):
        stacks, piles = defaultdict(list), Counter()
        for event in events:
            track, time = self.tracks[event["track_uuid"]], event["timestamp"]
            stack = stacks[track["uuid"]]
            assert ("counter" in track) == (event["type"] == "TYPE_COUNTER")
            if event["type"] == "TYPE_COUNTER":
                self.values.append(Value(track["name"], time, event["double_counter_value"]))
            if event["type"] in ("TYPE_SLICE_BEGIN", "TYPE_INSTANT"):
                stack.append(event)
                # Instants at one time nest too.
                piles[track["uuid"], time] += event["type"] == "TYPE_INSTANT"
                assert len(stack) + piles[track["uuid"], time] <= DEEPEST
            if event["type"] in ("TYPE_SLICE_END", "TYPE_INSTANT"):
                names = tuple(one["name"] for one in stack)
                start = stack.pop()["timestamp"]
                args = {one.pop("name"): one.popitem()[1]
                        for one in event.get("debug_annotations", [])}
                self.slices.append(
                    Slice(track.get("name"), track["tid"], start, time - start, names, args))
        assert not any(stacks.values())
