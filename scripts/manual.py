#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes the man pages, as OUTPUT/manN/NAME.N, from Documentation/ and the command's --help.

lowdown does the conversion. This puts each page's Markdown together, in a man page's sections, and
turns links into the names of pages, and tables, which are too wide for a terminal, into lists.

A document is one man page. A `##` section with `<!-- man: NAME -->` under its heading is another.
"""
import argparse
import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DOCUMENTS = ROOT / "Documentation"

# Any other document is ringside-NAME, in section 1 if that is a command and else in section 7.
PAGES = {"commands": ("ringside", 1), "library": ("libringside", 3),
         **{name: (f"ringside-{name}", 5) for name in ("budget", "store", "syscap", "tables")}}
ABOUT_THE_SOURCE = ("hacking", "install", "speed")

FENCE = re.compile(r"(^```.*?^```\n)", re.M | re.S)
# Those of --help take their place. A transcript stays, since the text after it refers to it.
OPENING_EXAMPLES = re.compile(r"\A\s*```\w*\n(?!\$ ).*?^```\n", re.M | re.S)
LINK = re.compile(r"\[([^\]]+)\]\(([^)#]*)#?([^)]*)\)")
TABLE = re.compile(r"(?:^\|.*\n)+", re.M)
OWN_PAGE = re.compile(r"^## (.*)\n<!-- man: (\w+) -->\n((?:(?!## ).*\n)*)", re.M)
OPTION = re.compile(r"--[a-z][a-z-]*")
UP_A_LINE = r"\.if n \\\n\.sp -1v?\n\.if t \\\n\.sp -0.25v\n"


@dataclass
class Document:
    """What goes on one man page."""
    path: Path
    title: str
    text: str

    def parts(self) -> tuple[str, dict[str, str]]:
        opening, *parts = re.split(r"^## (.*)\n", self.text, flags=re.M)
        return opening, dict(zip(parts[::2], parts[1::2]))

    def has_anchor(self, anchor: str) -> bool:
        headings = [self.title, *re.findall(r"^#+ (.*)", self.text, re.M)]
        return anchor in (re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings)


def read_documents() -> dict[str, Document]:
    documents = {}
    for path in sorted(DOCUMENTS.glob("*.md")):
        if path.stem in ABOUT_THE_SOURCE:
            continue
        heading, _, text = path.read_text("utf-8").partition("\n")
        documents[path.stem] = Document(path, heading.removeprefix("# "), OWN_PAGE.sub("", text))
        for title, name, body in OWN_PAGE.findall(text):
            documents[name] = Document(path, title, re.sub(r"^#(?=##+ )", "", body, flags=re.M))
    return documents


def cells(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row)[1:-1]]


def label(heading: str) -> str:
    return f"{heading}:" if "*" in heading or "`" in heading else f"*{heading}*:"


def as_list(table: str) -> str:
    """Each row is a term. Where it has several cells beside that, their headings label them."""
    headings, _, *rows = map(cells, table.splitlines())
    entries = [] if headings[0] in ("Option", "") or len(headings) > 2 else [
        label(" / ".join(filter(None, headings))) + "\n"]
    for term, *others in rows:
        is_labelled = len(others) > 1
        lines = [f"{label(heading)} {cell}" if is_labelled and heading else cell
                 for heading, cell in zip(headings[1:], others) if cell]
        if not term:  # it goes on from the row before
            entries[-1] = "  \n".join([entries[-1].rstrip(), *lines]) + "\n"
            continue
        if is_labelled and headings[0] and not term.startswith("`"):
            term = f"{label(headings[0])} {term}"
        entries.append(f"{term}\n: " + "  \n".join(lines) + "\n" if lines else f"{term}\n")
    return "\n".join(entries)


def prototypes() -> str:
    headers = "".join(path.read_text("utf-8")
                      for path in sorted((ROOT / "src/include/ringside").glob("*.h"))
                      if path.name != "plugin.h")
    found = re.findall(r"^(?!static|typedef)(\w[\w *]*\brs_\w+)\(([^;{]*)\);", headers, re.M)
    lines = []
    for start, parameters in found:
        line = f"{start}({' '.join(parameters.split())});"
        lines.append(line if len(line) <= 70 else re.sub(r"(?<=\()|(?<=,) ", "\n    ", line))
    return "\n".join(lines)


class Manual:
    def __init__(self, program: Path) -> None:
        self.program = program
        self.version = self.ask("--version").strip()
        listing = self.ask("--help").split("Commands:\n")[1].split("\n\n")[0]
        self.commands = dict(re.findall(r"^  (\w+) +(.*)", listing, re.M))
        self.documents = read_documents()

    def ask(self, *words: str) -> str:
        # The operand keeps `snapshot` from the live tracefs, whatever becomes of the options.
        return subprocess.run([self.program, *words, DOCUMENTS], env={**os.environ, "LC_ALL": "C"},
                              check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout

    def page_of(self, name: str) -> tuple[str, int]:
        return PAGES.get(name, (f"ringside-{name}", 1 if name in self.commands else 7))

    def reference(self, name: str) -> str:
        return "**{}**({})".format(*self.page_of(name))

    def unlinked(self, link: re.Match[str], here: str, mentioned: set[str]) -> str:
        words, target, anchor = link.groups()
        path = DOCUMENTS / target if target else self.documents[here].path
        name = next((name for name, document in self.documents.items()
                     if document.path == path and (not anchor or document.has_anchor(anchor))), "")
        if name == here:
            return "This page" if words == target else words
        if "://" in target:
            return f"{words} (`{target}`)"
        if name:
            mentioned.add(name)
            is_bare = words in (target, f"`{name}`", f"`ringside {name}`")
            return self.reference(name) if is_bare else f"{words} (see {self.reference(name)})"
        file = os.path.relpath(path, ROOT)
        is_bare = words.rstrip("/") in file and ("/" in words or "." in words)
        return f"`{file}` in the source" if is_bare else f"{words} (`{file}` in the source)"

    def options(self, name: str, help_text: str, sections: dict[str, str]) -> str:
        """Those that the document has no row for get their line of the help."""
        text = self.documents[name].text
        described = OPTION.findall(" ".join(re.findall(r"^\| `-.*? \| ", text, re.M)))
        rows = [f"`{usage.replace('=', ' ', 1)}`\n: {words}\n\n".replace("*", "\\*")
                for usage, words in re.findall(r"^  ((?:-., )?--\S+) +(.*)", help_text, re.M)
                if OPTION.findall(usage)[0] not in described]
        own = sections.pop("Options", "")
        rows.sort(key=lambda row: "--help`" in row)
        if not rows:
            return own
        if name == "commands":
            sections["Other options"] += "\n" + "".join(rows)
            return own
        return (f"{own}\n{'It also takes' if described else 'It takes'} these. "
                "[commands.md](commands.md) has more on those that all commands share.\n\n"
                + "".join(rows).replace("The kinds below", "The [kinds](latency.md)")
                .replace("text, json, csv, html; see COMMAND --help", "One of the formats below"))

    def command_sections(self, name: str, opening: str, own: dict[str, str]) -> dict[str, str]:
        help_text = self.ask(*[name][:name in self.commands], "--help")
        paragraphs = dict(re.findall(r"^(\w+):\s(.*?)\n\n", help_text + "\n", re.M | re.S))
        usage = re.sub(r"\[OPTION.*?\]", "[OPTION...]", paragraphs["Usage"].strip())
        examples = re.sub(r"^  ", "", paragraphs["Examples"], flags=re.M)
        options = self.options(name, help_text, own)
        sections = {"Synopsis": f"`{usage}`\n",
                    "Description": OPENING_EXAMPLES.sub("", opening),
                    "Options": options, **own}
        lists = [f"{what}\n: " + re.sub(r"\w+", r"`\g<0>`", " ".join(paragraphs[what].split()))
                 for what in ("Formats", "Tables") if what in paragraphs]
        columns = self.documents["tables"].parts()[1].get(name, "")
        sections["Formats and tables"] = "\n\n".join([*lists, columns])
        sections["Examples"] = f"```\n{examples}\n```\n"
        return sections

    def markdown(self, name: str) -> str:
        opening, own = self.documents[name].parts()
        summary = self.commands.get(name, self.documents[name].title)
        if name == "commands":
            summary = "Analyse Linux kernel traces"
        if name == "commands" or name in self.commands:
            sections = self.command_sections(name, opening, own)
        else:
            sections = {"Description": opening, **own}
        if name == "library":
            sections = {"Synopsis": f"```\n#include <ringside/ringside.h>\n\n{prototypes()}\n```\n",
                        **sections}
        summary = re.sub(r"^(?!Ringside|Sysprof)[A-Z](?=[a-z ])", lambda first: first[0].lower(),
                         summary)
        sections = {"Name": f"{self.page_of(name)[0]} - {summary}\n", **sections}

        mentioned = {*self.documents} if name == "commands" else {"commands"}
        pieces = FENCE.split("".join(f"\n# {heading.upper()}\n\n{text}\n"
                                     for heading, text in sections.items() if text.strip()))
        for i in range(0, len(pieces), 2):
            text = LINK.sub(lambda link: self.unlinked(link, name, mentioned), pieces[i])
            pieces[i] = TABLE.sub(lambda table: as_list(table[0]), text).replace("\n### ", "\n## ")
        others = sorted(mentioned - {name}, key=lambda other: self.page_of(other)[::-1])
        return "".join(pieces) + "\n# SEE ALSO\n\n" + ",\n".join(map(self.reference, others)) + "\n"

    def roff(self, name: str) -> str:
        converted = subprocess.run(
            ["lowdown", "-Tman", "--out-no-smarty", "--parse-no-metadata", "--parse-no-super",
             "--parse-no-autolink", "--parse-no-tables", "--parse-no-intraemph"],
            input=self.markdown(name), check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
        # Terminals have no Courier; and a plain hyphen may come out as one that shells do not know.
        converted = re.sub(r"\\f(C|\(C[RBI]|\[C[RBI]\])", r"\\fB", converted)
        converted = re.sub(r"^[^.].*", lambda line: re.sub(r"(?<!\\)-", r"\\-", line[0]), converted,
                           flags=re.M)
        # lowdown joins a term to its definition by moving up a line, which fails at a page's end.
        converted = re.sub(r"^\.LP\n(.*)\n" + UP_A_LINE + r'\.IP "" 5n$', r".TP\n\1", converted,
                           flags=re.M)
        converted = re.sub(UP_A_LINE, "", converted)
        converted = re.sub(r"^(\.S[HS]\n.*\n)\.LP\n", r"\1", converted, flags=re.M)
        page, section = self.page_of(name)
        changed = self.documents[name].path.stat().st_mtime
        seconds = int(os.environ.get("SOURCE_DATE_EPOCH", changed))
        date = time.strftime("%Y-%m-%d", time.gmtime(seconds))
        title = f'.TH {page.upper()} {section} {date} "{self.version}" "Ringside Manual"'
        return "\n".join(['.\\" -*- coding: utf-8 -*-', title, ".nr HY 0", ".nh", ".ad l",
                          converted])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, metavar="RINGSIDE")
    parser.add_argument("output", type=Path, metavar="OUTPUT")
    arguments = parser.parse_args()
    manual = Manual(arguments.program.resolve())
    for name in manual.documents:
        page, section = manual.page_of(name)
        path = arguments.output / f"man{section}" / f"{page}.{section}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(manual.roff(name), "utf-8")


if __name__ == "__main__":
    main()
