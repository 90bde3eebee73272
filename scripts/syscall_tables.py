#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Prints src/analysis/latency/syscall_tables.c, from Linux's exported headers.

usage: syscall_tables.py ROOT

ROOT is Debian's linux-libc-dev, version 6.11 or later, unpacked with `dpkg-deb -x`. That package
holds the headers of every architecture.
"""
import re
import sys
import textwrap
from pathlib import Path

HEADERS = {
    "x86_64": "x86/asm/unistd_64.h",
    "i386": "x86/asm/unistd_32.h",
    "arm": "arm/asm/unistd-eabi.h",
    "arm64": "arm64/asm/unistd_64.h",
    "s390x": "s390/asm/unistd_64.h",
    "ppc64": "powerpc/asm/unistd_64.h",
    "riscv64": "riscv/asm/unistd_64.h",
    "riscv32": "riscv/asm/unistd_32.h",
}
DEFINITION = re.compile(r"^#define __NR_(\w+)\s+\(?(?:__NR_SYSCALL_BASE \+ )?(\d+)\)?$", re.M)


def names_in(header: Path) -> list[str]:
    by_number = {int(number): name for name, number in DEFINITION.findall(header.read_text())
                 if name != "syscalls"}
    return [by_number.get(number, "-") for number in range(max(by_number) + 1)]


def version_in(root: Path) -> str:
    text = (root / "usr/include/linux/version.h").read_text()
    return ".".join(re.findall(r"LINUX_VERSION_(?:MAJOR|PATCHLEVEL) (\d+)", text))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    root = Path(sys.argv[1])
    print("// SPDX-License-Identifier: GPL-2.0-or-later")
    print(f"/* Written by scripts/syscall_tables.py from Linux {version_in(root)}'s headers. */")
    print('#include "analysis/latency/syscall_names.h"\n')
    print("const RsSyscallTable rs_syscall_tables[] = {")
    for arch, header in HEADERS.items():
        names = " ".join(names_in(root / "usr/lib/linux/uapi" / header))
        lines = textwrap.wrap(names, 84, break_on_hyphens=False)
        print(f'\t{{ "{arch}",\n' + "\n".join(f'\t  "{line} "' for line in lines) + " },")
    print("\t{ NULL, NULL },\n};")


if __name__ == "__main__":
    main()
