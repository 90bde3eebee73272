# SPDX-License-Identifier: GPL-2.0-or-later
"""An archive that breaks off among the CPUs of a copy of tracefs may lack whole CPUs."""
import tarfile

from harness import TestCase, pick, run, table
from samples import RAW

COLUMNS = "cpu", "busy_ns", "idle_ns"


class CutAmongCpus(TestCase):
    def archive(self, is_cut):
        """It is cut inside the header of CPU 1's directory, or of the file after all CPUs."""
        path = self.scratch() / "raw.tar"
        with tarfile.open(path, "w") as archive:
            for entry in sorted(RAW.iterdir(), key=lambda entry: entry.name == "per_cpu"):
                archive.add(entry, f"raw/{entry.name}")
            archive.addfile(tarfile.TarInfo("notes"))
            archive.addfile(tarfile.TarInfo("more notes"))
        with tarfile.open(path) as archive:
            end = archive.getmember("raw/per_cpu/cpu1" if is_cut else "more notes").offset
        path.write_bytes(path.read_bytes()[:end + 100])
        return path

    def test_a_missing_cpu_is_one_long_gap(self):
        path, stored = self.archive(True), self.scratch() / "stored.syscap"
        run("import", path, "-o", stored, status=4)
        for source in path, stored:
            self.assertEqual(pick(table("cpus", "sched", source, status=4), *COLUMNS)[1:],
                             [(1, 0, 0)])
            self.assertEqual({row["sleep_ns"] for row in table("tasks", "sched", source, status=4)},
                             {0})

    def test_a_cut_after_the_cpus_changes_no_figure(self):
        self.assertEqual(table("cpus", "sched", self.archive(False), status=4),
                         table("cpus", "sched", RAW))
