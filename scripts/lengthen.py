# SPDX-License-Identifier: GPL-2.0-or-later
"""Makes a long trace from a short real one, by playing its records again and again.

The source is a little-endian, 64-bit, version 6 trace.dat with one instance and no loss.
"""
import struct
from collections.abc import Iterator
from pathlib import Path

Record = tuple[int, bytes]  # the time and the payload
Page = tuple[int, bytes]  # the time, and everything after it

PAGE_HEADER = 16
DELTA_BITS = 27
LONGEST_SHORT_PAYLOAD = 112
DISCARDED, EXTEND, STAMP = 29, 30, 31
PAUSE_NS = 10_000


def records_in(page: bytes) -> Iterator[Record]:
    time, commit = struct.unpack_from("<QI", page)
    body = page[PAGE_HEADER:PAGE_HEADER + commit % (1 << DELTA_BITS)]
    while body:
        delta, kind = divmod(int.from_bytes(body[:4], "little"), 32)
        word = int.from_bytes(body[4:8], "little")
        if kind == DISCARDED and not delta:
            return
        if kind in (EXTEND, STAMP):
            time = (time if kind == EXTEND else 0) + (word << DELTA_BITS) + delta
            body = body[8:]
            continue
        time += delta
        start, end = (4, 4 + 4 * kind) if 0 < kind < DISCARDED else (8, 4 + word)
        if kind != DISCARDED:
            yield time, body[start:end]
        body = body[end:]


def encode(delta: int, payload: bytes) -> bytes:
    extend = b""
    if delta >> DELTA_BITS:
        high, low = divmod(delta, 1 << DELTA_BITS)
        extend, delta = struct.pack("<II", low * 32 + EXTEND, high), 0
    if len(payload) <= LONGEST_SHORT_PAYLOAD:
        return extend + struct.pack("<I", delta * 32 + len(payload) // 4) + payload
    return extend + struct.pack("<II", delta * 32, len(payload) + 4) + payload


def paginate(records: list[Record], page_size: int) -> list[Page]:
    """Pages whose times are all relative to their header, so that each can be moved in time."""
    bodies: list[tuple[int, bytearray]] = []
    previous = 0
    for time, payload in records:
        event = encode(time - previous, payload)
        if not bodies or PAGE_HEADER + len(bodies[-1][1]) + len(event) > page_size:
            bodies.append((time, bytearray()))
            event = encode(0, payload)
        bodies[-1][1].extend(event)
        previous = time
    return [(time, (struct.pack("<Q", len(body)) + body).ljust(page_size - 8, b"\0"))
            for time, body in bodies]


def lengthen(source: Path, target: Path, events: int) -> None:
    """Writes a trace of at least this many events."""
    content = source.read_bytes()
    page_size = int.from_bytes(content[14:18], "little")
    before_options, _, _ = content.partition(b"options  \0")
    n_cpus = int.from_bytes(before_options[-4:], "little")
    table = content.index(b"flyrecord\0", len(before_options)) + 10
    extents = list(struct.iter_unpack("<QQ", content[table:table + 16 * n_cpus]))

    cpus = [[record for at in range(offset, offset + size, page_size)
             for record in records_in(content[at:at + page_size])] for offset, size in extents]
    times = [time for records in cpus for time, _ in records]
    rounds, period = -(-events // len(times)), max(times) - min(times) + PAUSE_NS

    with target.open("wb") as out:
        out.write(content[:extents[0][0]])
        new_table = b""
        for records in cpus:
            start, pages = out.tell(), paginate(records, page_size)
            for shift in range(0, rounds * period, period):
                out.writelines(struct.pack("<Q", time + shift) + rest for time, rest in pages)
            new_table += struct.pack("<QQ", start, out.tell() - start)
        out.seek(table)
        out.write(new_table)
