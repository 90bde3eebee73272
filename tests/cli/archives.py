# SPDX-License-Identifier: GPL-2.0-or-later
"""Archives of the samples, and stores as Python's own SQLite reads them."""
import shutil
import sqlite3
from contextlib import closing

from harness import TestCase, finish, start
from samples import HOG, RAW, S390X, STORM, uncompressed


def select(store, sql, *values):
    with closing(sqlite3.connect(store)) as database, database:
        return database.execute(sql, values).fetchall()


def dump(store):
    """Every row of every table, in no order, but for the notes that are kept for later runs."""
    names = select(store, "select name from sqlite_master where type = 'table' and "
                   "name not in ('files', 'replaced')")
    return {name: sorted(select(store, f'select * from "{name}"'), key=repr) for name, in names}


def nearest_rank(values, thousandths):
    return sorted(values)[max(-(-len(values) * thousandths // 1000), 1) - 1]


def batch(store, *args, status=0, **options):
    """Its messages."""
    return finish(start("batch", *args, "-o", store, **options), status).stderr


class ArchiveCase(TestCase):
    def setUp(self):
        self.root = self.scratch()
        self.store = self.scratch() / "store.sqlite"

    def add(self, name, source, keep=None):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, path)
        else:
            path.write_bytes(source.read_bytes()[:keep])
        return path

    def add_unique(self, name, source):
        """A trace.dat that reads like the source, but is no copy of it or of any other."""
        path = self.add(name, source)
        path.write_bytes(source.read_bytes() + bytes(path))
        return path

    def add_good(self):
        return [self.add("pc/6.1/hog.dat", HOG), self.add("pc/6.12/no extension", STORM),
                self.add("mainframe/6.1/s390x.dat", S390X), self.add("pc/7.3/raw", RAW)]

    def add_bad(self):
        """One that is cut short, and one that only starts like a trace."""
        return self.add("cut.dat", uncompressed(HOG, 6), -5000), self.add("broken.dat", HOG, 40)

    def statuses(self):
        return dict(select(self.store, "select path, status from traces"))
