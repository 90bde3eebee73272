# SPDX-License-Identifier: GPL-2.0-or-later
"""A task can call itself anything, and no format may be broken by it."""
import unicodedata

from harness import TestCase, csv_table, keyed, run, table
from samples import CALLS, HOG, tid_of, uncompressed

ORIGINAL = b"rt-victim"
FORMULAS = (b"=1+2", b"+1", b"-1", b"@SUM(A1)")
PUNCTUATION = (b'a"b,c\\d', b"a [1] b:", b"%s%n%s", "né日本".encode())
CONTROLS = (b"a\nb\rc\td", b"\x1b[2J\x07\x7f", "a\u009b2J".encode())
BROKEN_UTF8 = (b"a\xff\xfez", b"a\xe6\x97", b"a\xed\xa0\x80z", b"a\xc0\xafz")


def controls_in(text):
    return {letter for letter in text if unicodedata.category(letter) == "Cc"} - {"\n"}


class TaskNames(TestCase):
    def renamed(self, name):
        """hog.dat, with rt-victim under this name in every record."""
        content = uncompressed(HOG, 6).read_bytes()
        return self.file_with(content.replace(ORIGINAL + b"\0",
                                              name.ljust(len(ORIGINAL) + 1, b"\0")))

    def json_and_csv_names(self, name):
        path, tid = self.renamed(name), tid_of(ORIGINAL.decode())
        return (keyed(table("tasks", "sched", path), "tid", "comm")[tid],
                keyed(csv_table("tasks", "sched", path), "tid", "comm")[str(tid)])

    def test_json_and_csv_give_the_name_back(self):
        for name in PUNCTUATION + (b"a\nb\r\nc\td",):
            with self.subTest(name):
                self.assertEqual(self.json_and_csv_names(name), (name.decode(), name.decode()))

    def test_csv_escapes_what_would_steer_a_terminal(self):
        escaped = ("a\nb\\x0dc\td", r"\x1b[2J\x07\x7f", r"a\u009b2J")
        for name, in_csv in zip(CONTROLS, escaped, strict=True):
            with self.subTest(name):
                self.assertEqual(self.json_and_csv_names(name), (name.decode(), in_csv))

    def test_csv_defuses_formulas(self):
        for name in FORMULAS:
            with self.subTest(name):
                self.assertEqual(self.json_and_csv_names(name),
                                 (name.decode(), "'" + name.decode()))

    def test_broken_utf8_is_mended(self):
        for name in BROKEN_UTF8:
            with self.subTest(name):
                in_json, in_csv = self.json_and_csv_names(name)
                self.assertRegex(in_json, r"\Aa.")
                self.assertEqual(in_csv, in_json)

    def test_text_escapes_control_characters(self):
        lines = run("report", self.renamed(b"plain")).stdout.count("\n")
        for name in CONTROLS + BROKEN_UTF8:
            with self.subTest(name):
                text = run("report", self.renamed(name)).stdout
                self.assertEqual((controls_in(text), text.count("\n")), (set(), lines))

    def test_text_shows_other_names_as_they_are(self):
        for name in PUNCTUATION[1:] + FORMULAS[:1]:
            with self.subTest(name):
                self.assertIn(f" {name.decode()} ", run("sched", self.renamed(name)).stdout)

    def test_a_name_cannot_add_a_frame_to_folded_stacks(self):
        def shape(path):
            lines = run("callgraph", path, "-f", "folded").stdout.splitlines()
            return [line.partition(";")[2] for line in lines]

        # Here the name comes from the file's list of tasks, in which a line is "TID NAME".
        content = uncompressed(CALLS, 6).read_bytes()
        self.assertIn(b" cat\n", content)
        for name in b"a;b", b"\x1b\r\xff":
            with self.subTest(name):
                path = self.file_with(content.replace(b" cat\n", b" %s\n" % name))
                self.assertSameItems(shape(path), shape(CALLS))
