# SPDX-License-Identifier: GPL-2.0-or-later
"""Builds Perfetto traces, by the field numbers in Perfetto's protos/perfetto/trace/."""
import struct

FTRACE, SERVICE = 2, 1  # sequences
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4


def varint(value):
    value &= (1 << 64) - 1
    return bytes([value]) if value < 0x80 else bytes([value & 0x7f | 0x80]) + varint(value >> 7)


def field(number, value):
    """A list repeats the field, and a dictionary is a message."""
    if value is None:
        return b""
    if isinstance(value, list):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = (message(value) if isinstance(value, dict) else
            value.encode() if isinstance(value, str) else value)
    return varint(number << 3 | 2) + varint(len(data)) + data


def message(fields):
    return b"".join(field(*item) for item in fields.items())


def packet(fields, sequence=SERVICE):
    return field(1, {**fields, 10: sequence})


def split(trace):
    """The packets of a trace, each with its head."""
    at = 0
    while at < len(trace):
        size, end = 0, at + 1
        while True:
            size |= (trace[end] & 0x7f) << 7 * (end - at - 1)
            end += 1
            if trace[end - 1] < 0x80:
                break
        yield trace[at:end + size]
        at = end + size


def kernel(release, machine="aarch64"):
    return packet({45: {1: {1: "Linux", 3: release, 4: machine}}})


def event(time, tid, number, *values):
    """The values are the payload's fields, from 1 on."""
    return {1: time, 2: tid, number: dict(enumerate(values, 1))}


def generic(time, tid, name, /, **values):
    return {1: time, 2: tid, 327: {1: name, 2: [
        {1: key, 3 if isinstance(value, str) else 4 if value < 0 else 5: value}
        for key, value in values.items()]}}


def switch(time, prev, state, following):
    return event(time, prev, 4, f"t{prev}", prev, 120, state, f"t{following}", following, 120)


def waking(time, waker, tid, cpu=0):
    return event(time, waker, 20, f"t{tid}", tid, 120, 1, cpu)


def marker(time, tid, text):
    return event(time, tid, 3, None, text + "\n")


def compact(switches=(), wakings=()):
    """(time, prev_state, next tid) and (time, tid, target CPU, flags)"""
    names = sorted({row[2] for row in switches} | {row[1] for row in wakings})

    def packed(values):
        return b"".join(map(varint, values))

    def deltas(rows):
        return packed(row[0] - before[0] for before, row in zip([(0,), *rows], rows))

    return {5: [f"t{tid}" for tid in names],
            1: deltas(switches), 2: packed(row[1] for row in switches),
            3: packed(row[2] for row in switches), 4: packed(120 for _ in switches),
            6: packed(names.index(row[2]) for row in switches),
            7: deltas(wakings), 8: packed(row[1] for row in wakings),
            9: packed(row[2] for row in wakings), 10: packed(120 for _ in wakings),
            11: packed(names.index(row[1]) for row in wakings),
            12: packed(row[3] for row in wakings)}


def bundle(cpu, *events, more=None, symbols=None, outer=None, sequence=FTRACE):
    """`more` has further fields of the bundle, and `outer` those of its packet."""
    interned = {13: 1, 12: {26: [{1: index, 2: name} for index, name in symbols.items()]}
                } if symbols else {}
    return packet({1: {1: cpu, 2: list(events), **(more or {})}, **interned, **(outer or {})},
                  sequence)


def snapshot(clocks, sequence=SERVICE):
    return packet({6: {1: [{1: clock, 2: time} for clock, time in clocks.items()]}}, sequence)


def track(uuid, fields, sequence=3, outer=None):
    return packet({60: {1: uuid, **fields}, **(outer or {})}, sequence)


def track_event(time, uuid, kind, name=None, more=None, outer=None, sequence=3):
    return packet({8: time, 11: {9: kind, 11: uuid, 23: name, **(more or {})}, **(outer or {})},
                  sequence)


def sdk_trace():
    """As Perfetto's SDK writes it: interned names, and times as microseconds since the last."""
    def sliced(delta, kind, iid=None, **more):
        return packet({8: delta, 13: 2, 11: {9: kind, 10: iid}, 12: more.get("interned")}, 3)

    return b"".join([
        snapshot({3: 1_000_000, 6: 9_000_000}),
        packet({13: 1, 87: 1, 42: 1, 59: {58: 64, 11: {11: 7}}, 6: {1: [
            {1: 3, 2: 2_000_000}, {1: 64, 2: 2_000, 3: 1, 4: 1000}]}}, 3),
        track(6, {3: {1: 40, 6: "game"}}), track(7, {4: {1: 40, 2: 41, 5: "render"}}),
        track(8, {5: 6, 2: "bytes", 8: {4: 1024, 5: 1}}), track(9, {5: 6, 2: "loading"}),
        sliced(100, BEGIN, 1, interned={2: [{1: 1, 2: "frame"}, {1: 2, 2: "draw"}]}),
        sliced(10, BEGIN, 2), sliced(30, END), sliced(5, END),
        track_event(5, 8, COUNTER, more={30: 2}), track_event(5, 8, COUNTER, more={30: 3}),
        track_event(5, 9, BEGIN, "level|1"), track_event(70, 9, END)])


def sampled_trace():
    """Three samples at 1 kHz: two in the kernel below main(), and one in a frame without a name."""
    def sample(time, stack, **more):
        return packet({8: time, 13: 2, 66: {1: 1, 2: 40, 3: 41, 4: stack, 6: time},
                       12: more.get("interned")}, 4)

    interned = {17: [{1: 1, 2: "bin"}, {1: 2, 2: "app"}, {1: 3, 2: "kernel"}],
                19: [{1: 1, 7: [1, 2]}, {1: 2, 7: 3}],
                5: [{1: 1, 2: "main"}, {1: 2, 2: "vfs_read"}],
                6: [{1: 1, 2: 1, 3: 1}, {1: 2, 2: 2, 3: 2}, {1: 3, 3: 1, 4: 0x1234}],
                7: [{1: 1, 2: [1, 2]}, {1: 2, 2: [1, 3]}]}
    return b"".join([
        packet({2: {1: {1: 40, 3: ["/bin/app", "-v"]}, 2: {1: 41, 2: "worker", 3: 40}}}),
        packet({13: 1, 59: {12: {1: {2: 1000, 4: 1}}}}, 4),
        sample(3_000_000, 1, interned=interned), sample(1_000_000, 1), sample(7_000_000, 2)])


def rare_events():
    """Both forms of generic events, events with only a name or with none, and Android's own."""
    descriptor = message({1: "my_event", 2: [{1: "size", 3: 1, 5: 3}, {1: "tag", 3: 2, 5: 9}]})
    return kernel("6.1.25") + bundle(
        0, generic(10, 7, "old_event", size=-4, tag="x y"), event(20, 7, 65540, -5, "z"),
        event(30, 7, 255, 1), event(40, 7, 999, 1),
        generic(50, 7, "mm_vmscan_memcg_reclaim_begin", order=0),
        generic(90, 7, "mm_vmscan_memcg_reclaim_end", nr_reclaimed=3),
        event(95, 7, 45, 259 << 8 | 1 << 20 | 2, 8, 8, 4096, "R", "t7"),
        event(96, 7, 348, 7, None, None, "load", ord("C"), 5), event(97, 7, 481, 1),
        more={11: {1: 65540, 2: descriptor, 3: "mine"}}) + packet({9: {1: {1: 7}}}, 5)
