# SPDX-License-Identifier: GPL-2.0-or-later
"""The checks that the build makes."""
import shutil

from building import call
from harness import ROOT, TestCase


class Includes(TestCase):
    def check(self, layer, include, status):
        tree = self.scratch()
        (tree / layer).mkdir(parents=True)
        (tree / layer / "file.c").write_text(f"#include {include}\n")
        return call(ROOT / "scripts/check-includes", tree, status=status)

    def test_downward_ones_pass(self):
        for layer, include in (("cli", '"engine/run.h"'), ("model", '"model/event.h"'),
                               ("base", "<glib.h>"), ("import/perf", '"import/ftrace/page.h"')):
            with self.subTest(include):
                self.assertEqual(self.check(layer, include, 0).stderr, "")

    def test_upward_and_sideways_ones_fail(self):
        for layer, include in (("base", '"model/event.h"'), ("import", '"analysis/pass.h"'),
                               ("model", "<engine/merge.h>"), ("model", '"../cli/request.h"'),
                               ("import/ftrace", '"import/perf/perf.h"'),
                               ("import/perf", '"state/tracker.h"'),
                               ("analysis/why", '"output/writer.h"')):
            with self.subTest(include):
                done = self.check(layer, include, 1)
                self.assertIn(f"file.c:1:#include {include}", done.stderr)


class Make(TestCase):
    def test_names_the_package_of_a_missing_library(self):
        if not shutil.which("make"):
            self.skipTest("make is not installed")
        pkg_config = self.file_with(b'case "$*" in *libtraceevent*) exit 1 ;; esac\n', "pkg-config")
        pkg_config.chmod(0o755)
        done = call("make", "-n", f"PKG_CONFIG={pkg_config}", f"BUILD={self.scratch()}", status=2)
        self.assertIn("apt-get install libtraceevent-dev", done.stderr)
        self.assertNotIn("libglib2.0-dev", done.stderr)
