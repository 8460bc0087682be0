import json
import subprocess

import pytest

from benchmarks.processes import SDR
from indexer import Archive
from indexer.ingest.batch import Batch
from indexer.ingest.catalogue_table import TableFile
from indexer.ingest.watch import Watcher
from tests.support import found, write_lattice


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path / "archive")


@pytest.fixture
def watcher(tmp_path, archive, recipe):
    """Has already indexed `a`."""
    path = write_lattice(tmp_path / "in/a.slf", "今天 北京 举行 记者 会 介绍 经济 发展 情况")
    watcher = Watcher(Batch(archive.database, recipe), [path.parent])
    assert [watcher.look().indexed for _ in range(3)] == [[], ["a"], []]
    return watcher


def news(watcher):
    """The one report of three looks that has any."""
    (report,) = (r for r in [watcher.look() for _ in range(3)] if r.has_news)
    return report


def test_a_file_waits_until_it_has_stopped_growing(tmp_path, archive, watcher):
    for length in range(1, 60):
        write_lattice(tmp_path / "in/b.slf", "上海 " * length)
        assert not watcher.look().has_news
    assert (news(watcher).indexed, len(found(archive, "上海", limit=99))) == (["b"], 59)


def test_a_text_that_comes_and_goes_is_noticed(tmp_path, watcher):
    (text := tmp_path / "in/a.zh.txt").write_text("今天北京举行记者会，介绍经济发展情况。", "utf-8")
    assert list(news(watcher).texts.applied) == ["a"]
    text.unlink()
    assert news(watcher).texts.removed == ["a"]


def test_a_share_that_drops_is_reported_once(tmp_path, archive, watcher):
    (tmp_path / "in").rename(tmp_path / "away")
    (tmp_path / "in").mkdir()
    assert list(news(watcher).failed) == [str(tmp_path / "in")]
    (tmp_path / "away").replace(tmp_path / "in")
    watcher.look()
    assert archive.status()["failures"] == []


def test_a_slip_in_the_table_is_reported_and_the_old_rows_stay(tmp_path, archive, watcher):
    (path := tmp_path / "log.csv").write_text("file,date\na,2024-05-01")
    table, warnings = TableFile(path, "utf-8"), []
    path.write_text("file,date\na,tomorrow")
    assert not any(table.reread(warnings.append) for _ in range(4))
    assert (len(warnings), table.apply(archive.database, False).changed) == (1, ["a"])


def test_later_rows_are_applied_and_corrections_stay(tmp_path, archive, small_model):
    folder = write_lattice(tmp_path / "in/a.slf", "北京").parent
    (table := tmp_path / "log.csv").write_text("file,title,notes\na,Typo,\n")
    options = "--watch", "--settle", "0.1", "--catalogue", table, "--json", "--model", small_model
    command = [*SDR, "index", folder, "--archive", archive.folder, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert json.loads(process.stdout.readline())["indexed"] == ["a"]
            archive.describe("a", title="Corrected")
            write_lattice(folder / "b.slf", "上海")
            assert json.loads(process.stdout.readline())["kept_catalogue_edits"] == ["a"]
            table.write_text("file,title,notes\na,Typo,Added\nb,Later,\n")
            assert json.loads(process.stdout.readline())["applied_catalogue_rows"] == 2
        finally:
            process.kill()
    entries = [(recording.title, recording.notes) for recording in archive.recordings()]
    assert entries == [("Corrected", "Added"), ("Later", "")]


def test_a_row_stays_with_its_speech_when_the_name_is_reused(tmp_path, archive, watcher):
    (path := tmp_path / "log.csv").write_text("file,title\na.slf,Monday")
    TableFile(path, "utf-8").apply(archive.database, False)
    write_lattice(tmp_path / "in/a.slf", "台风 明天 登陆 广东")
    news(watcher)
    TableFile(path, "utf-8").apply(archive.database, False)
    assert {r.name: r.title for r in archive.recordings()} == {"a": "", "a~2": "Monday"}
