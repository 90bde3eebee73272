# SPDX-License-Identifier: GPL-2.0-or-later
"""What `import` writes is readable by no one who could not read its inputs."""
import errno
import gzip
import os
import shutil
import struct
import tarfile

from harness import finish, run, start
from samples import RAW, STORM
from importers.test_perf import PerfCase


def mode(path):
    return path.stat().st_mode & 0o777


def acl(*entries):
    """Of (tag, rights, id), as the kernel's extended attribute has it."""
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


class Privacy(PerfCase):
    def setUp(self):
        self.addCleanup(os.umask, os.umask(0o022))
        self.home = self.scratch()
        self.output = self.home / "out.syscap"

    def copy(self, source, name, rights=0o644):
        path = self.home / name
        path.parent.mkdir(exist_ok=True)
        if source.is_dir():
            return shutil.copytree(source, path, copy_function=shutil.copyfile)
        shutil.copyfile(source, path)
        path.chmod(rights)
        return path

    def mode_of_import(self, *args, **options):
        self.output.unlink(missing_ok=True)
        run("import", *args, "-o", self.output, **options)
        return mode(self.output)

    def give_to_another_group(self, path):
        others = [4242] if os.geteuid() == 0 else set(os.getgroups()) - {path.stat().st_gid}
        if not others:
            self.skipTest("the user is in one group only")
        os.chown(path, -1, min(others))

    def set_acl(self, path, kind, value):
        try:
            os.setxattr(path, f"system.posix_acl_{kind}", value)
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.EINVAL):
                raise
            self.skipTest("the file system has no ACLs")

    def test_it_follows_the_input_and_the_umask(self):
        for given, expected in ((0o600, 0o600), (0o400, 0o600), (0o640, 0o640), (0o604, 0o600),
                                (0o644, 0o644), (0o777, 0o644)):
            with self.subTest(oct(given)):
                self.assertEqual(self.mode_of_import(self.copy(STORM, f"{given}", given)), expected)
        self.assertEqual(self.mode_of_import(self.copy(STORM, "public"), umask=0o077), 0o600)

    def test_another_group(self):
        source = self.copy(STORM, "trace.dat", 0o640)
        self.give_to_another_group(source)
        self.assertEqual(self.mode_of_import(source), 0o600)

    def test_an_acl_of_the_input(self):
        source = self.copy(STORM, "trace.dat")
        self.set_acl(source, "access",
                     acl((1, 6, -1), (2, 4, 4242), (4, 0, -1), (16, 4, -1), (32, 0, -1)))
        self.assertEqual((mode(source), self.mode_of_import(source)), (0o640, 0o600))

    def test_an_acl_that_the_output_inherits(self):
        source = self.copy(STORM, "trace.dat", 0o640)
        self.set_acl(self.home, "default",
                     acl((1, 7, -1), (2, 5, 4242), (4, 5, -1), (16, 5, -1), (32, 0, -1)))
        self.assertEqual(self.mode_of_import(source), 0o600)

    def test_a_closed_directory_even_through_a_link(self):
        source, link = self.copy(STORM, "closed/trace.dat"), self.home / "link"
        source.parent.chmod(0o700)
        link.symlink_to(source)
        self.assertEqual([self.mode_of_import(path) for path in (source, link)], [0o600] * 2)

    def test_any_file_of_a_directory(self):
        raw = self.copy(RAW, "raw")
        for path in raw, *raw.rglob("*/"):
            path.chmod(0o755)
        pages = sorted(raw.glob("per_cpu/*/trace_pipe_raw"))
        self.assertEqual(self.mode_of_import(raw), 0o644)
        for path in raw / "saved_cmdlines", pages[-1], raw / "per_cpu":
            with self.subTest(path.name):
                before = mode(path)
                path.chmod(before & 0o700)
                self.assertEqual(self.mode_of_import(raw), 0o600)
                self.assertEqual(self.mode_of_import("--formats", raw, *pages), 0o600)
                path.chmod(before)

    def test_packed_and_stored_inputs(self):
        packed, archive, stored = (self.home / name for name in ("a.gz", "a.tar", "a.syscap"))
        packed.write_bytes(gzip.compress(STORM.read_bytes()))
        with tarfile.open(archive, "w") as tar:
            tar.add(STORM, "trace.dat")
        run("import", STORM, "-o", stored)
        for path in packed, archive, stored:
            for rights in 0o644, 0o600:
                with self.subTest(path.name, rights=rights):
                    path.chmod(rights)
                    self.assertEqual(self.mode_of_import(path), rights)

    def test_files_that_give_names(self):
        source, root = self.copy(self.data / "burn.data", "perf.data"), self.home / "root"
        self.copy(self.data / "root", "root")
        symbols = self.home / "kallsyms"
        symbols.write_text("ffffffff81000000 T _stext\n")
        options = "--symfs", root, "--kallsyms", symbols
        self.assertEqual(self.mode_of_import(source, *options), 0o644)
        for path in symbols, *(path for path in root.rglob("*") if path.is_file()):
            with self.subTest(path.name):
                path.chmod(0o600)
                self.assertEqual(self.mode_of_import(source, *options), 0o600)
                path.chmod(0o644)

    def test_standard_input(self):
        self.assertEqual(self.mode_of_import("-", feed=STORM.read_bytes()), 0o600)
        for rights in 0o600, 0o644:
            with self.copy(STORM, "trace.dat", rights).open("rb") as source:
                self.assertEqual(self.mode_of_import("-", stdin=source), rights)

    def test_an_earlier_output_and_a_redirection(self):
        private = self.copy(STORM, "private.dat", 0o600)
        self.assertEqual(self.mode_of_import(self.copy(STORM, "public.dat")), 0o644)
        run("import", private, "-o", self.output)
        self.assertEqual(mode(self.output), 0o600)
        for name in "-", "/dev/stdout":
            self.output.unlink()
            with self.output.open("wb") as output:
                finish(start("import", private, "-o", name, stdout=output))
            self.assertEqual(mode(self.output), 0o600)
