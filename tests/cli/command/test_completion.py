# SPDX-License-Identifier: GPL-2.0-or-later
"""Types into bash and zsh on a terminal, and looks at the arguments that the line then gives."""
import os
import pty
import select
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import HANG_SECONDS, RINGSIDE, ROOT, TestCase, environment
from samples import CALLS, DISK, HOG, RAW, uncompressed

COMPLETION = ROOT / "completion"
PROMPT = b"ready>"
# Nine bytes at most, to stand in the place of rt-victim.
HOSTILE_NAMES = ("q$(>x)", "q`>x`", "q b  c", "q'$(>x)'", 'q"$(>x)"', "q\n>x\n", "q;>x #", "q\\",
                 "q!!", "q*", "q{a,b}", "q\x1b[2J\t", "q:a=b", "q[$(>x)]", "qé日本", "q\\n%s'")


class Shell:
    """The tests of both shells. `ringside` is also a function there, which notes its arguments."""

    @classmethod
    def setUpClass(cls):
        cls.home = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for name in "bin", "work/some directory":
            (cls.home / name).mkdir(parents=True)
        cls.here = cls.home / "work"
        (cls.home / "bin/ringside").symlink_to(RINGSIDE)
        for sample, name in (HOG, "trace.dat"), (DISK, "a disk.dat"), (CALLS, "calls.dat"):
            shutil.copy(sample, cls.here / name)
        cls.terminal, other_end = pty.openpty()
        cls.addClassCleanup(os.close, cls.terminal)
        shell = cls.enterClassContext(subprocess.Popen(
            cls.COMMAND, stdin=other_end, stdout=other_end, stderr=other_end, cwd=cls.here,
            start_new_session=True,
            env=environment(HOME=str(cls.home), TERM="vt100", INPUTRC="/dev/null",
                            PATH=f"{cls.home}/bin:{os.environ['PATH']}")))
        cls.addClassCleanup(shell.kill)
        os.close(other_end)
        cls.type(f"{cls.SETUP}; ringside() {{ printf '%s\\0' \"$@\" >~/arguments; }}; "
                 "PS1=rea''dy'>'")

    @classmethod
    def type(cls, keys):
        """Ends the line, and waits for the prompt that follows its output."""
        os.write(cls.terminal, f"{keys}\x05; echo do''ne\n".encode())
        seen = b""
        while PROMPT not in seen.partition(b"done\r\n")[2]:
            if not select.select([cls.terminal], [], [], HANG_SECONDS)[0]:
                raise AssertionError(f"{keys!r}: the shell is stuck after {seen!r}")
            seen += os.read(cls.terminal, 4096)

    def completed(self, keys):
        (self.home / "arguments").write_text("")
        self.type(f"ringside {keys}")
        return (self.home / "arguments").read_bytes().decode().split("\0")[:-1]

    def assertCompletes(self, cases):
        for keys, expected in cases.items():
            with self.subTest(keys):
                self.assertEqual(self.completed(keys)[-1], expected)

    def with_task(self, name, other="rt-hog"):
        content = uncompressed(HOG, 6).read_bytes()
        content = content.replace(b"rt-hog\0", other.encode().ljust(7, b"\0"))
        (self.here / "named.dat").write_bytes(
            content.replace(b"rt-victim\0", name.encode().ljust(10, b"\0")))

    def test_commands_and_their_own_options(self):
        self.assertCompletes({"lat\t": "latency", "why --summ\t": "--summary",
                              "sched --summ\t": "--summ", "--rel\t": "--relative"})

    def test_values(self):
        self.assertCompletes({
            "callgraph -f spee\t": "speedscope", "sched -f spee\t": "spee", "sched -fcs\t": "-fcsv",
            "sched --table=spa\t": "--table=spans", "why --kind timer,mar\t": "timer,marker",
            "sched --sort migr\t": "migrations", "batch --run sched,callg\t": "sched,callgraph",
            "info --plugin pow\t": "power",
            "latency --plugin disks --kind block_\t": "block_queue"})

    def test_files_and_directories(self):
        self.assertCompletes({"why a\t": "a disk.dat", "tra\t": "trace.dat",
                              "why -o cal\t": "calls.dat", "why --symfs cal\t": "cal",
                              "check --budget=cal\t": "--budget=calls.dat"})
        self.assertEqual(self.completed("why --symfs so\tx")[-1], "some directory/x")

    def test_names_from_the_default_trace(self):
        self.assertCompletes({"why --task rt-v\t": "rt-victim", "--task=rt-h\t": "--task=rt-hog",
                              "events --event sched:sched_sw\t": "sched:sched_switch",
                              "latency --pair a,softirq_en\t": "a,softirq_entry"})

    def test_names_from_the_trace_on_the_line(self):
        self.assertCompletes({
            "why 'a disk.dat' --task log\t": "logger", "why a\\ disk.dat --task rt-v\t": "rt-v",
            "why a\\ disk.dat --task back\t": "backup",
            "why ~/work/a\\ disk.dat --kind marker --key co\t": "commit",
            "callgraph calls.dat --task trace-\t": "trace-cmd",
            "callgraph calls.dat --callers vfs_wr\t": "vfs_write"})

    def test_the_trace_may_follow_the_cursor(self):
        self.assertEqual(self.completed("why --task log 'a disk.dat'" + "\x02" * 13 + "\t"),
                         ["why", "--task", "logger", "a disk.dat"])

    def test_instances(self):
        raw = shutil.copytree(RAW, self.here / "raw")
        shutil.copytree(RAW / "per_cpu", raw / "instances/sound $(>x)/per_cpu")
        self.assertCompletes({"info raw --instance s\t": "sound $(>x)",
                              "info raw --instance t\t": "top"})

    def test_a_pipe_is_not_read(self):
        os.mkfifo(self.here / "pipe")
        pipe = os.open(self.here / "pipe", os.O_RDWR | os.O_NONBLOCK)
        self.addCleanup(os.close, pipe)
        os.write(pipe, b"kept")
        self.assertCompletes({"why pipe --task rt-v\t": "rt-v"})
        self.assertEqual(os.read(pipe, 10), b"kept")

    def assertArrives(self, name, keys):
        with self.subTest(name=name, keys=keys):
            self.assertEqual(self.completed(f"why named.dat --task {keys}\t"),
                             ["why", "named.dat", "--task", name])
            self.assertFalse((self.here / "x").exists())

    def test_a_name_arrives_as_it_is_and_runs_nothing(self):
        for name in HOSTILE_NAMES:
            self.with_task(name)
            for quote in "", "'", '"':
                self.assertArrives(name, f"{quote}q")

    def test_a_name_that_starts_with_the_open_quote(self):
        for name, keys in ("'$(>x)'", "\\'"), ('"`>x`"', '\\"'):
            self.with_task(name)
            self.assertArrives(name, keys)
        # With one task alone, nothing of its name needs typing.
        for quote in "'\"":
            name = f"{quote};>x;{quote}"
            (self.here / "named.dat").write_text(
                f"{name}-7 [000] 1.000000: tracing_mark_write: hello\n")
            self.assertArrives(name, quote)

    def test_a_common_start_can_be_completed_further(self):
        for start in "q`>x`", "q'\" !", "q\n>x\n":
            self.with_task(start + "b", other=start + "c")
            for quote in "", "'", '"':
                self.assertArrives(start + "b", f"{quote}q\tb")

    def test_words_on_the_line_are_not_evaluated(self):
        self.completed("why '$(>x)' '--$(>x)=`>x`' --kind 'a[$(>x)]' --key '$(>x)'\t")
        self.assertFalse((self.here / "x").exists())


class Bash(Shell, TestCase):
    COMMAND = ("bash", "--norc", "--noprofile", "-i")
    SETUP = f"source '{COMPLETION}/ringside.bash'"


class Zsh(Shell, TestCase):
    COMMAND = ("zsh", "-f", "-i")
    SETUP = f"bindkey -e; fpath=('{COMPLETION}' $fpath); autoload compinit; compinit -u -D"
