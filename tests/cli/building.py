# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs make and the compiler as for the build under test, which may have sanitizers."""
import os
import shlex
import subprocess

from harness import HANG_SECONDS, ROOT, environment

# make exports the variables of its command line.
SETTINGS = {name: os.environ[name] for name in
            ("SANITIZE", "CC", "CPPFLAGS", "CFLAGS", "LDFLAGS", "PKG_CONFIG") if name in os.environ}
SANITIZER = [f"-fsanitize={SETTINGS['SANITIZE']}"] if SETTINGS.get("SANITIZE") else []


def call(*args, status=0, cwd=ROOT, **env):
    done = subprocess.run(list(map(str, args)), cwd=cwd, env=environment(**env),
                          stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8",
                          timeout=HANG_SECONDS * 5)
    if done.returncode != status:
        raise AssertionError(f"{shlex.join(done.args)}: exit status {done.returncode}, "
                             f"not {status}\n{done.stderr}")
    return done


def make(*args):
    call("make", "-s", *(f"{name}={value}" for name, value in SETTINGS.items()), *args)


def pkg_config(*args, directory=""):
    search = os.pathsep.join(filter(None, (str(directory), os.environ.get("PKG_CONFIG_PATH"))))
    return shlex.split(call(SETTINGS.get("PKG_CONFIG", "pkg-config"), *args,
                            PKG_CONFIG_PATH=search).stdout)


def compile_c(output, source, *flags):
    call(*shlex.split(SETTINGS.get("CC", "cc")), "-Wall", "-Wextra", "-Werror", *SANITIZER,
         "-o", output, source, *flags)
    return output
