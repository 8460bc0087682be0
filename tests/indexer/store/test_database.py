import sqlite3

import pytest

from indexer import Archive
from sdr import SdrError
from tests.support import found, write_lattice


def test_a_reader_sees_what_a_writer_adds(tmp_path, planted, recipe):
    reader = Archive(planted({"a": "北京"}).folder)
    assert found(reader, "上海") == []
    Archive(reader.folder).add(write_lattice(tmp_path / "b.slf", "上海"), recipe)
    assert found(reader, "上海") == ["b"]


def test_a_newer_or_damaged_archive_is_refused_in_a_sentence(planted):
    archive = planted({"a": "北京"})
    with sqlite3.connect(archive.database.file) as db:
        db.execute("UPDATE passages SET arcs = x''")
    with pytest.raises(SdrError, match="damaged"):
        Archive(archive.folder).search("北京")
    db.execute("PRAGMA user_version = 99")
    with pytest.raises(SdrError, match="newer"):
        Archive(archive.folder).search("北京")
