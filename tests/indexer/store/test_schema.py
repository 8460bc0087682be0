import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import h5py
import numpy as np
import pytest

from indexer import Archive
from indexer.index import merging
from indexer.store import database, failures, tracks
from sdr import SdrError
from tests.support import ROOT

RELEASED = ROOT / "tests/released/0.1.0"
KILLED = """
import os, sys
from pathlib import Path
from indexer.store import database, part, schema
schema.PARTS += (part.Part("", lambda db: db.execute("PRAGMA cache_size = 1") and os._exit(9)),)
with database.Database(Path(sys.argv[1])).writing():
    pass
"""


@pytest.fixture
def old(tmp_path):
    """The folder of an archive of format 1."""
    (tmp_path / "old").mkdir()
    shutil.copy(RELEASED / "archive.sqlite", tmp_path / "old")
    return tmp_path / "old"


def sql(folder, statement):
    with closing(sqlite3.connect(folder / "archive.sqlite")) as db, db:
        return db.execute(statement).fetchall()


def answers(folder):
    hits = Archive(folder).search("tai feng").hits
    assert hits
    return hits


def test_a_migrated_archive_has_a_new_ones_schema_and_loses_nothing(old, tmp_path):
    sql(old, "INSERT INTO failures VALUES (x'ff', 'unreadable')")
    sql(old, "INSERT INTO lattices VALUES (1, x'01'), (1, x'02')")
    sql(old, f"UPDATE marks SET marks = x'{np.array([20.0, 512, 21]).tobytes().hex()}'")
    sql(old, "UPDATE sqlite_sequence SET seq = 77 WHERE name = 'recordings'")
    kept = ["SELECT id, name, path FROM recordings"]
    before = [sorted(sql(old, statement)) for statement in kept]
    with Archive(old).database.writing() as db:
        track = tracks.as_heard(db, 1, 0)
        assert (failures.every(db), db.next_id("recordings")) == ({b"\xff": "unreadable"}, 78)
    assert (track.lattices[-2:], track.seek_points) == ([b"\1", b"\2"], [(20, 512, 21)])
    assert (track.network.sets["guess"] == track.network.sets["character"]).all()
    assert [sorted(sql(old, statement)) for statement in kept] == before
    Archive(tmp_path / "new").database.create()
    schema = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert sql(old, schema) == sql(tmp_path / "new", schema)


def test_a_kill_during_migration_leaves_the_old_archive_whole(old):
    before = sql(old, "SELECT * FROM passages")
    assert subprocess.run([sys.executable, "-c", KILLED, old], cwd=ROOT).returncode == 9
    assert (sql(old, "PRAGMA user_version"), sql(old, "SELECT * FROM passages")) == ([(1,)], before)
    assert answers(old)


def test_old_postings_are_built_again(old, monkeypatch):
    monkeypatch.setattr(merging, "SMALL_ARCHIVE", 0)
    (old / "postings").mkdir()
    (old / "postings/1_old.postings").write_bytes(b"sdrpost2" + bytes(99))
    sql(old, "INSERT INTO segments VALUES ('1_old.postings', 1, 999, 999, '[]')")
    Archive(old).describe(1, title="Now it is migrated")
    assert answers(old)
    names = [(path.name,) for path in (old / "postings").iterdir()]
    assert sql(old, "SELECT name FROM shards") == names != [("1_old.postings",)]


@pytest.mark.parametrize("cache", ["with room", "without"])
def test_an_old_archive_is_left_as_it_is_until_it_is_edited(old, tmp_path, monkeypatch, cache):
    migrated = Archive(shutil.copytree(old, tmp_path / "migrated"))
    migrated.describe(1, notes="")
    monkeypatch.setenv("SDR_CACHE", str(tmp_path / "cache"))
    if cache == "without":
        (tmp_path / "cache").touch()
    reader = Archive(old)
    assert reader.search("tai feng").hits == answers(old) == answers(migrated.folder)
    assert [path.name for path in old.iterdir()] == ["archive.sqlite"]
    assert (old / "archive.sqlite").read_bytes() == (RELEASED / "archive.sqlite").read_bytes()
    for title, writer in (("Theirs", Archive(old)), ("Ours", reader)):
        writer.describe(1, title=title)
        assert title in [recording.title for recording in reader.recordings()]
    assert sql(old, "PRAGMA user_version") == [(2,)]
    assert list(tmp_path.glob("cache/migrated/*")) == []


def test_a_passage_that_was_broken_before_migration_is_named(old):
    ((name,),) = sql(old, "SELECT name FROM recordings WHERE id = 3")
    sql(old, "UPDATE passages SET arcs = x'00' WHERE recording = 3")
    with pytest.raises(SdrError, match=f"recording {name} "):
        answers(old)
    assert Archive(old).check(repair=True).incomplete == [name]
    assert answers(old)


def test_a_large_old_archive_is_migrated_in_place(old, monkeypatch):
    monkeypatch.setattr(database, "CHEAP_TO_COPY", 0)
    assert answers(old)
    assert sql(old, "PRAGMA user_version") == [(2,)]


def test_an_export_still_holds_all_that_format_1_did(old, tmp_path):
    Archive(old).export(tmp_path / "out.h5")
    with h5py.File(RELEASED / "export.h5") as before, h5py.File(tmp_path / "out.h5") as after:
        before.visit((names := []).append)
        for name in (name for name in names if isinstance(before[name], h5py.Dataset)):
            order = sorted if name.startswith("uns/judgements") else list
            assert order(after[name][:]) == order(before[name][:]), name


def test_all_sql_is_in_the_store():
    outside = [
        path
        for package in ("sdr", "indexer", "webui")
        for path in (ROOT / package).rglob("*.py")
        if path.parent != ROOT / "indexer/store"
        and re.search(r"sqlite3|\bdb\.(execute|put|select)", path.read_text("utf-8"))
    ]
    assert outside == []
