# SPDX-License-Identifier: GPL-2.0-or-later
"""--help and --version, and that the documentation keeps up with them."""
import re
from functools import cache

from harness import COMMANDS, ROOT, TestCase, run, tables
from samples import INPUT_FOR, STORM

ALL_COMMANDS = (*COMMANDS, "events", "import", "export", "query", "batch", "merge", "diff", "check",
                "snapshot")
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


@cache
def help_of(*command):
    # The operand keeps `snapshot` from the live tracefs, whatever becomes of the options.
    return run(*command, "--help", ROOT / "Documentation").stdout


def examples_of(*command):
    return help_of(*command).split("Examples:\n")[1].split("\n\n")[0]


def offered_options():
    return set(re.findall(r"^  (?:-., )?(--[a-z-]+)", "".join(map(help_of, ALL_COMMANDS)), re.M))


class Help(TestCase):
    def test_h_may_be_joined_with_other_letters(self):
        self.assertEqual(run("why", "-hx").stdout, help_of("why"))

    def test_lists_every_command(self):
        self.assertSameItems(re.findall(r"^  (\w+)  ", help_of(), re.M), ALL_COMMANDS)

    def test_fits_80_columns(self):
        lines = "".join([help_of(), *map(help_of, ALL_COMMANDS)]).splitlines()
        self.assertEqual([line for line in lines if len(line) > 80], [])

    def test_every_option_has_a_row_in_the_manual(self):
        pages = "\n".join(page.read_text("utf-8") for page in ROOT.glob("Documentation/*.md"))
        rows = " ".join(re.findall(r"^\| `-.*? \| \S", pages, re.M))
        self.assertEqual(set(OPTION.findall(rows)), offered_options())

    def test_every_command_has_a_page_that_the_overview_links_to(self):
        overview = (ROOT / "Documentation/commands.md").read_text("utf-8")
        overview = overview.split("\n## Commands\n")[1].split("\n## ")[0]
        linked = re.findall(r"^\| \[`(\w+)`\]\((?:\1\.md|[\w.]*#[\w-]+-\1)\)", overview, re.M)
        self.assertSameItems(linked, ALL_COMMANDS)

    def test_every_command_has_an_example(self):
        for command in ALL_COMMANDS:
            with self.subTest(command):
                self.assertIn(f"ringside {command} ", examples_of(command))

    def test_every_option_has_an_example(self):
        shown = set(OPTION.findall("".join(map(examples_of, ALL_COMMANDS))))
        self.assertEqual(offered_options() - shown, {"--help", "--version"})

    def test_every_table_that_it_lists_can_be_asked_for(self):
        for command in "info", "sched", "latency", "why", "callgraph":
            with self.subTest(command):
                paragraph = re.search(r"Tables:(.*?)\n\n", help_of(command), re.S)[1]
                listed = re.findall(r"\w+", paragraph)
                # The table `periodic` needs timer events.
                path = STORM if command == "latency" else INPUT_FOR[command]
                self.assertSameItems(
                    list(tables(command, path, "--table", ",".join(listed))), listed)

    def test_version(self):
        self.assertRegex(run("--version").stdout, r"\Aringside \d+\.\d+\S*\n\Z")
