# SPDX-License-Identifier: GPL-2.0-or-later
"""Seeded runs with a planted violation, damaged and packed at random, against what happened."""
import io
import random
import shutil
import tarfile
import tempfile
import zipfile
from collections import defaultdict
from pathlib import Path

from harness import TestCase, table, tables
from simulation import Lost, Run, as_line, as_pages, as_text, write_raw

SEEDS = 150
KINDS = ("wakeup", "preempt", "marker")
# The stall breaks each of these, and nothing else in a run does.
RULES = dict(max="task=audio\nmax=50ms", anyone="max=50ms", total="task=audio\ntotal=70ms",
             p999="task=audio\np999=50ms", share="task=hog\ncpu_share=50%")


def play(seed, kind=None):
    run = Run(random.Random(seed))
    run.calm(150)
    ends = not kind or run.random.random() < 0.7
    if kind:
        run.stall(kind, ends)
    if ends:
        run.calm(150)
    return run.finish()


def aim(run):
    """The place of a record: as often one that the stall hangs on as any other."""
    dice = run.random
    return dice.choice(run.planted) if dice.random() < 0.5 else dice.randrange(len(run.records))


def lose_events(run):
    """The records, with some stretches replaced as the kernel does it."""
    dice, lost = run.random, set()
    for _ in range(dice.randint(1, 3)):
        place = aim(run)
        own = [i for i, record in enumerate(run.records) if record.cpu == run.records[place].cpu]
        at = own.index(place)
        first = dice.choice((at, at, at, max(at - dice.randrange(30), 0), 0))
        lost.update(own[first:at + dice.choice((1, 1, 3, 30))])
    records, pending, is_counted = [], defaultdict(int), dice.random() < 0.7
    for place, record in enumerate(run.records):
        if place in lost:
            pending[record.cpu] += 1
            continue
        if record.cpu in pending:
            records.append(Lost(record.cpu, pending.pop(record.cpu) * is_counted))
        records.append(record)
    return records + [Lost(cpu, count * is_counted) for cpu, count in pending.items()]


def lines_for_lost_events(run, path):
    path.write_text(as_text(lose_events(run)))


def flags_for_lost_events(run, path):
    write_raw(path, lose_events(run), run.n_cpus)


def unreadable_line(run, path):
    lines, place = [as_line(record) for record in run.records], aim(run)
    line = lines[place]
    blank = run.random.choice([i for i in range(17, len(line) - 1) if line[i] == " "])
    lines[place] = run.random.choice((line[:blank] + "\n" + line[blank + 1:],
                                      line[:30] + "#?#" + line[45:]))
    path.write_text(as_text([]) + "".join(lines))


def cut_in_a_line(run, path):
    place = max(i for i in range(aim(run) + 1) if run.records[i].event.startswith("sched_"))
    line = as_line(run.records[place])
    path.write_text(as_text(run.records[:place]) + line[:run.random.randint(20, line.rindex("="))])


def cut_in_a_page(run, path):
    write_raw(path, run.records, run.n_cpus)
    cpu = run.records[aim(run)].cpu
    pages = as_pages(run.records, cpu)
    last = run.random.randrange(len(pages))
    (path / f"per_cpu/cpu{cpu}/trace_pipe_raw").write_bytes(
        b"".join(pages[:last]) + pages[last][:run.random.randrange(1, 60)])


def whole(run, path):
    if run.random.random() < 0.5:
        path.write_text(as_text(run.records))
    else:
        write_raw(path, run.records, run.n_cpus)


DAMAGES = (lines_for_lost_events, flags_for_lost_events) * 2 + (
    unreadable_line, cut_in_a_line, cut_in_a_page, whole)


def pack(folder, dice):
    """The folder's traces as an archive, in a random order."""
    packed = io.BytesIO()
    members = dice.sample(sorted(folder.iterdir()), 2)
    form = dice.choice(("w", "w:gz", "w:xz", "zip"))
    if form == "zip":
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in (path for member in members for path in [member, *member.rglob("*")]):
                archive.write(path, path.relative_to(folder))
        return packed.getvalue()
    with tarfile.open(fileobj=packed, mode=form, **dict(preset=0) if form == "w:xz" else {}) as tar:
        for member in members:
            tar.add(member, member.name)
    return packed.getvalue()


class Damage(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.root = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.runs = {}
        for seed in range(SEEDS):
            run = cls.runs[seed] = play(seed, KINDS[seed % 3])
            folder = cls.root / f"damaged/{KINDS[seed % 3]}/{seed}"
            folder.mkdir(parents=True)
            run.damage = run.random.choice(DAMAGES)
            run.damage(run, folder / "bad")
            if run.damage is whole or run.random.random() < 0.15:
                whole(play(seed + SEEDS), folder / "good")
                packed = pack(folder, run.random)
                # Zeros pad a tar file, and a cut among them would lose nothing.
                kept = run.random.randrange(600, len(packed.rstrip(b"\0")))
                shutil.rmtree(folder)
                folder.mkdir()
                (folder / "runs.tar").write_bytes(
                    packed[:kept] if run.random.random() < 0.6 else packed)

    def seed_of(self, row):
        return int(Path(row["trace"]).relative_to(self.root).parts[2])

    def verdicts(self, group, status):
        """{(seed, rule): the verdicts of that seed's traces}"""
        found = defaultdict(set)
        for kind in KINDS:
            budget = "".join(f"[{name}]\n{'' if name == 'share' else f'kind={kind}'}\n{lines}\n"
                             for name, lines in RULES.items())
            for row in table("rules", "check", "--budget", self.file_with(budget.encode()),
                             self.root / group / kind, status=status):
                found[self.seed_of(row), row["rule"]].add(row["verdict"])
        return found

    def test_whole_runs_get_the_right_verdicts(self):
        seeds = range(18)
        for seed in seeds:
            kind = KINDS[seed % 3]
            for group, stall in ("stalled", kind), ("calm", None):
                (self.root / group / kind).mkdir(parents=True, exist_ok=True)
                whole(play(seed, stall), self.root / group / kind / str(seed))
        self.assertEqual(self.verdicts("stalled", status=1),
                         {(seed, rule): {"fail"} for seed in seeds for rule in RULES})
        self.assertEqual(self.verdicts("calm", status=3),
                         {(seed, rule): {"unmatched" if rule == "share" else "pass"}
                          for seed in seeds for rule in RULES})

    def test_check_never_passes_a_planted_violation(self):
        found = self.verdicts("damaged", status=3)
        self.assertEqual([(seed, run.damage.__name__, rule) for seed, run in self.runs.items()
                          for rule in RULES if found[seed, rule] <= {"pass"}], [])

    def assertHappened(self, row, kind, is_cut_short=False, is_partial=False):
        seed = self.seed_of(row)
        start, end = row["start_ns"] / 1000, (row["start_ns"] + row["dur_ns"]) / 1000
        intervals = self.runs[seed].intervals
        self.assertTrue(
            (kind, row["tid"], start, end) in intervals or
            any((kind, row["tid"]) == true[:2] and end <= true[3] and
                (true[2] <= start if is_partial else true[2] == start and is_cut_short)
                for true in intervals), f"{self.runs[seed].damage.__name__}: {row}")

    def test_no_interval_is_made_up(self):
        found = tables("batch", self.root / "damaged", "--table", "worst,delays,spans,marks",
                       "--kind", "wakeup,preempt,sleep,marker", "--over", "0", status=4)
        rows = {name: [row for row in found[name] if row["trace"].endswith("bad")]
                for name in ("worst", "delays", "spans", "marks")}
        for name in rows:
            self.assertGreater(len(rows[name]), 5 * SEEDS, name)
        for row in rows["worst"] + rows["delays"]:
            self.assertHappened(row, row["kind"], is_cut_short=row.get("unfinished"))
        for row in rows["spans"]:
            self.assertHappened(row, row["cpu"], is_partial=row["partial"])
        for row in rows["marks"]:
            if row["name"] == "frame" and row["dur_ns"] is not None:
                self.assertHappened(row, "marker")
