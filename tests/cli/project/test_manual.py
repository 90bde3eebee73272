# SPDX-License-Identifier: GPL-2.0-or-later
"""The documents: their commands work and print what is shown, their links lead somewhere, and the
man pages hold all of them. Commands that record or install are never run."""
import lzma
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from building import call
from harness import HANG_SECONDS, RINGSIDE, ROOT, TestCase, environment, run
from samples import CALLS, DISK, HOG, RAW, WRAPPED
from command.test_help import ALL_COMMANDS, examples_of, help_of

MANUAL = ROOT / "Documentation"
DOCUMENTS = [ROOT / "README.md", *sorted(MANUAL.glob("*.md")), *ROOT.glob("*/README.md"),
             ROOT / "tests/data/README.md"]
DATA = ROOT / "tests/data"
BLOCK = re.compile(r"^```\w*\n(.*?)^```$", re.M | re.S)
ONLY_READS = re.compile(r"ringside (?!snapshot)|trace-cmd report |xz -dc "
                        r"|perf sched -i \S+ (latency|timehist)")
PERF_SHOWN = "perf version 6.1."


def blocks(path):
    return BLOCK.findall(path.read_text("utf-8"))


def is_complete(command):
    if "<<'END'" in command:
        return command.endswith("\nEND\n")
    try:
        return bool(shlex.split(command)) and not command.endswith("\\\n")
    except ValueError:
        return False


def transcript(path):
    """(command, the output shown) for each `$ ` of a document."""
    for block in blocks(path):
        for example in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, lines = "", example.splitlines(keepends=True)
            while not is_complete(command):
                command += lines.pop(0)
            yield command, "".join(lines)


def pattern_of(shown):
    """`...` stands for any lines, or at the end of one for its rest."""
    return "".join(r"(?:.*\n)*?" if line == "..." else
                   re.escape(line[:-3]) + r".*\n" if re.search(r"[ |]\.\.\.$", line) else
                   re.escape(line) + r" *\n" for line in shown.splitlines())


def examples(text):
    """The arguments of each ringside command in some lines of shell."""
    for line in re.findall(r"(?:^ *|\| )ringside( .*|$)", text.replace("\\\n", ""), re.M):
        words = shlex.split(line, comments=True)
        ends = [i for i, word in enumerate(words) if word.startswith(("|", ">"))]
        yield words[:min(ends, default=len(words))]


def status_of(words):
    """hog.dat breaks the sample budget."""
    return 1 if words[:1] == ["check"] else 0


class Commands(TestCase):
    def setUp(self):
        self.here = self.scratch()
        for name in "samples", "tests":
            (self.here / name).symlink_to(ROOT / name)

    def check_transcript(self, path):
        programs = self.scratch()
        (programs / "ringside").symlink_to(RINGSIDE)
        for command, shown in transcript(path):
            with self.subTest(command):
                self.assertRegex(command, rf"\A({ONLY_READS.pattern})")
                # Other versions count differently, as the page says.
                if command.startswith("perf") and PERF_SHOWN not in call("perf", "version").stdout:
                    continue
                done = subprocess.run(
                    ["sh", "-c", command], cwd=self.here, stdin=subprocess.DEVNULL,
                    env=environment(PATH=f"{programs}:{environment()['PATH']}"),
                    capture_output=True, encoding="utf-8", errors="replace", timeout=HANG_SECONDS)
                self.assertEqual(done.returncode, status_of(command.split()[1:]), done.stderr)
                self.assertTrue(re.fullmatch(pattern_of(shown), done.stdout), done.stdout)
            yield command

    def test_they_print_what_is_shown(self):
        having = {path.name for path in DOCUMENTS if list(self.check_transcript(path))}
        self.assertLessEqual({"README.md", "guide.md", "comparison.md"}, having)

    def add_inputs(self):
        """Real files under the names that the examples use."""
        shutil.copy(ROOT / "samples/budget.ini", self.here / "audio.ini")
        (self.here / "perf.data").write_bytes(lzma.decompress((DATA / "burn.data.xz").read_bytes()))
        shutil.make_archive(self.here / "bug-1234", "gztar", HOG.parent, HOG.name)
        (self.here / "worst.sql").write_text("select * from traces")
        for name in "nightly", "monday", "tuesday", "root", "symbols":
            (self.here / name).mkdir()
            shutil.copy(HOG, self.here / name)

    def attempt(self, words):
        # wrapped.dat is on a clock that merges with perf.data's.
        trace = DATA / "naps.dat" if "callgraph" in words else WRAPPED
        shutil.copyfile(trace, self.here / "trace.dat")
        if words[:1] == ["snapshot"]:
            self.assertNotIn("/", "".join(words), "it may only be given the stand-in")
            words = [*words, shutil.copytree(RAW, self.scratch() / "tracing")]
        return subprocess.run([RINGSIDE, *words], cwd=self.here, env=environment(),
                              stdin=subprocess.DEVNULL, capture_output=True, timeout=HANG_SECONDS)

    def test_those_of_the_readme_and_the_guide_succeed(self):
        self.add_inputs()
        for path in ROOT / "README.md", MANUAL / "guide.md":
            found = list(examples("".join(blocks(path))))
            self.assertTrue(found)
            for words in found:
                with self.subTest(path.name, words=words):
                    done = self.attempt(words)
                    self.assertEqual(done.returncode, status_of(words), done.stderr)

    def test_those_of_the_guides_table_succeed(self):
        rows = re.findall(r"`(ringside [^`]*)` \|", (MANUAL / "guide.md").read_text("utf-8"))
        traces = {"syscall": HOG, "callgraph": CALLS, "offcpu": DISK, "NAME": HOG}
        for side, name in ("before", "calm.dat"), ("after", "hogged.dat"):
            (self.here / side).mkdir()
            shutil.copy(DATA / name, self.here / side)
        self.assertGreater(len(rows), 10)
        for words in examples("\n".join(rows)):
            with self.subTest(words=words):
                packed = DATA / f"{'sched' if 'sched' in words else 'burn'}.data.xz"
                (self.here / "perf.data").write_bytes(lzma.decompress(packed.read_bytes()))
                shutil.copyfile(traces.get(words[-1], DISK), self.here / "trace.dat")
                call(RINGSIDE, *(word.replace("NAME", "rt-victim") for word in words),
                     cwd=self.here)

    def test_no_example_is_wrong_usage(self):
        self.add_inputs()
        texts = [examples_of(), *map(examples_of, ALL_COMMANDS)]
        for path in MANUAL.glob("*.md"):
            texts += [block for block in blocks(path) if not re.search(r"INPUT|\./\w+\.so", block)]
        for words in examples("\n".join(texts)):
            with self.subTest(words=words):
                done = self.attempt(words)
                self.assertIn(done.returncode, (0, 1, 3, 4), done.stderr)


def prose_of(path):
    return BLOCK.sub("", path.read_text("utf-8"))


class Links(TestCase):
    def test_each_leads_to_a_file_and_a_heading(self):
        for path in DOCUMENTS:
            for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(path)):
                with self.subTest(path.name, target=target, anchor=anchor):
                    linked = path.parent / (target or path.name)
                    self.assertTrue(linked.exists())
                    if anchor:
                        self.assertIn(anchor, [
                            re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
                            for heading in re.findall(r"^#+ (.*)", prose_of(linked), re.M)])

    def test_the_readme_lists_every_document(self):
        self.assertSameItems(
            set(re.findall(r"\(Documentation/(\S+?\.md)\)", prose_of(ROOT / "README.md"))),
            [path.name for path in MANUAL.glob("*.md")])

    def test_the_importers_guide_names_what_the_code_has(self):
        files = (ROOT / "src").rglob("*.[ch]")
        code = " ".join(path.read_text("utf-8") + path.name for path in files)
        named = re.findall(r"`(?:\w+/)?((?i:rs)\w+|\w+_\w+|\w+\.[ch])`",
                           prose_of(MANUAL / "hacking.md").split("## How to write an importer")[1])
        self.assertIn("RsStreamClass", named)
        self.assertEqual([name for name in named if name not in code], [])


class ManPages(TestCase):
    @classmethod
    def setUpClass(cls):
        directory = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        call(sys.executable, ROOT / "scripts/manual.py", RINGSIDE, directory)
        cls.files = {path.name: path for path in directory.glob("man*/*")}
        cls.shown = {name: call("groff", "-ww", "-Kutf8", "-Tutf8", "-P-cbou", "-man", path)
                     for name, path in cls.files.items()}

    def test_there_is_one_for_each_command_and_format(self):
        wanted = {"ringside.1", "libringside.3", *(f"ringside-{name}.1" for name in ALL_COMMANDS),
                  *(f"ringside-{name}.5" for name in ("budget", "store", "syscap"))}
        self.assertEqual(wanted - set(self.files), set())

    def test_groff_has_no_warning(self):
        for name, done in self.shown.items():
            self.assertEqual(done.stderr, "", name)

    def test_each_has_a_line_for_apropos(self):
        for name, done in self.shown.items():
            self.assertRegex(done.stdout, rf"\nNAME\n +{name[:-2]} - \w")

    def test_no_markdown_is_left(self):
        for name, done in self.shown.items():
            left = re.findall(r"^.*(?:`|\]\(|\|---|\w\*\*|\\f|^ +: ).*", done.stdout, re.M)
            self.assertEqual(left, [], name)

    def test_they_refer_to_pages_that_exist(self):
        text = "".join(done.stdout for done in self.shown.values())
        self.assertSameItems({".".join(found) for found in
                              re.findall(r"((?:lib)?ringside[a-z-]*)\((\d)\)", text)}, self.files)

    def test_a_command_has_all_its_options(self):
        for command in ALL_COMMANDS:
            page = self.shown[f"ringside-{command}.1"].stdout
            terms = " ".join(re.findall(r"^ {5,7}-.*", page, re.M))
            for option in re.findall(r"^  (?:-., )?(--[a-z-]+)", help_of(command), re.M):
                self.assertRegex(terms, rf"{option}(?![a-z-])", command)

    def test_no_word_of_a_document_is_lost(self):
        texts = {}
        for path in MANUAL.glob("*.md"):
            for section in re.split(r"^(?=## )", prose_of(path).partition("\n")[2], flags=re.M):
                own = re.match(r"## .*\n<!-- man: (\w+) -->\n", section)
                stem, text = (own[1], section[own.end():]) if own else (path.stem, section)
                texts[stem] = texts.get(stem, "") + text
        for name, done in self.shown.items():
            stem = {"ringside.1": "commands", "libringside.3": "library"}.get(name, name[9:-2])
            text = texts[stem]
            text = re.sub(r"\]\(.*?\)|\w+\.md|^\| Option \|.*", "", text, flags=re.M)
            text = re.sub(r"^\| [^|]*(?=\|.*\n\|---)", "", text, flags=re.M)
            self.assertEqual(set(re.findall(r"\w+", text.lower()))
                             - set(re.findall(r"\w+", done.stdout.lower())), set(), name)

    def test_the_version_is_the_commands(self):
        self.assertIn(run("--version").stdout.strip(), self.shown["ringside.1"].stdout)
