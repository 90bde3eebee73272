# SPDX-License-Identifier: GPL-2.0-or-later
"""The benchmark's inputs, made from the project's recordings. Their names say how.

NAME-N.dat is samples/NAME.dat played for N million events, as version 6; .zstd.dat is the same as
version 7, and .txt is trace-cmd's report of it. NAME-N.data is a perf.data from tests/data,
with N million records. cpus-N.dat has N CPUs; crowd-N.dat also has 390 tasks for each.
build-N.txt has N thousand short tasks, and in herd-N.txt as many wait at once.
"""
import lzma
import struct
import subprocess
from pathlib import Path

from crowd import crowd
from lengthen import PAUSE_NS, lengthen
from short_tasks import build, herd

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT / "samples"
MILLION = 1_000_000
SAMPLE, FINISHED_ROUND = 9, 68
# Of a sample's fields, these come before its time: IDENTIFIER, IP and TID.
BEFORE_TIME = 1 << 16 | 1 << 0 | 1 << 1


def convert(source: Path, target: Path, version: int, compression: str) -> None:
    subprocess.run(["trace-cmd", "convert", "--file-version", str(version), "--compression",
                    compression, "-i", source, "-o", target], check=True, capture_output=True)


def lengthen_perf(content: bytes, target: Path, records: int) -> None:
    """Plays the samples of a little-endian perf.data again and again, after its other records."""
    attrs, _, start, size = struct.unpack_from("<4Q", content, 24)
    time_at = 8 + 8 * (struct.unpack_from("<Q", content, attrs + 24)[0] & BEFORE_TIME).bit_count()
    samples, at = [], start
    while at < start + size:
        kind, _, length = struct.unpack_from("<IHH", content, at)
        if kind == SAMPLE:
            samples.append((content[at:at + time_at],
                            struct.unpack_from("<Q", content, at + time_at)[0],
                            content[at + time_at + 8:at + length]))
        at += length
    times = [time for _, time, _ in samples]
    period = max(times) - min(times) + PAUSE_NS
    with target.open("wb") as out:
        out.write(content[:at])
        for shift in range(period, records // len(samples) * period, period):
            out.writelines(head + struct.pack("<Q", time + shift) + rest
                           for head, time, rest in samples)
            out.write(struct.pack("<IHH", FINISHED_ROUND, 0, 8))
        growth = out.tell() - at
        end = at + 16 * int.from_bytes(content[72:104], "little").bit_count()
        out.writelines(struct.pack("<QQ", offset + growth, length)
                       for offset, length in struct.iter_unpack("<QQ", content[at:end]))
        out.write(content[end:])
        out.seek(48)
        out.write(struct.pack("<Q", size + growth))


def make(name: str, target: Path, directory: Path) -> None:
    stem, _, form = name.partition(".")
    sample, _, number = stem.partition("-")
    if sample in ("build", "herd"):
        with target.open("w") as text:
            text.writelines((build if sample == "build" else herd)(int(number) * 1000))
    elif form == "zstd.dat":
        convert(input_named(f"{stem}.dat", directory), target, 7, "zstd")
    elif form == "txt":
        with target.open("wb") as out:
            subprocess.run(["trace-cmd", "report", "-i", input_named(f"{stem}.dat", directory)],
                           stdout=out, check=True)
    elif form == "data":
        packed = ROOT / f"tests/data/{sample}.data.xz"
        lengthen_perf(lzma.decompress(packed.read_bytes()), target, int(number) * MILLION)
    elif not number:
        convert(SAMPLES / name, target, 6, "none")
    elif sample == "cpus":
        crowd(input_named("hog.dat", directory), target, int(number), tasks=1000, rounds=2000)
    elif sample == "crowd":
        crowd(input_named("hog.dat", directory), target, int(number),
              tasks=int(number) * 200_000 // 512, rounds=2)
    else:
        lengthen(input_named(f"{sample}.dat", directory), target, int(number) * MILLION)


def input_named(name: str, directory: Path) -> Path:
    path, unfinished = directory / name, directory / f"{name}.unfinished"
    if not path.exists():
        make(name, unfinished, directory)
        unfinished.rename(path)
    return path
