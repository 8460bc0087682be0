import json
import sqlite3
from contextlib import closing

import pytest

from indexer import Archive
from indexer.index import merging
from sdr import SdrError
from tests.indexer.support import chatter
from tests.support import found, run

LONG = " ".join(["tai2 feng1", *chatter(0, 400), "shang4 hai3"])
MIDDLE = "(SELECT min(id) + 1 FROM passages WHERE recording = :id)"


@pytest.fixture
def archive(planted):
    archive = planted({"long": LONG, "other": "bei3 jing1"})
    archive.describe("long", title="Typed")
    return archive


def change(archive, statement):
    """Runs SQL behind the archive's back, and returns it opened afresh. :id is that of `long`."""
    with closing(sqlite3.connect(archive.database.file)) as db, db:
        (number,) = db.execute("SELECT id FROM recordings WHERE name = 'long'").fetchone()
        db.execute(statement, {"id": number})
    return Archive(archive.folder)


def test_a_damaged_passage_is_named_and_decoded_again(any_size, archive, small_model):
    before = archive.transcript("long").tokens
    archive = change(archive, f"UPDATE passages SET arcs = x'00' WHERE id = {MIDDLE}")
    with pytest.raises(SdrError, match=r"recording long .*sdr check --repair"):
        archive.search("tai feng")
    report = archive.check()
    assert (report.damage, report.sound) == ([{"part": "passages", "recording": "long"}], False)
    report = archive.check(repair=True, model=small_model)
    assert (report.decoded_again, report.sound) == (["long"], True)
    assert archive.transcript("long").tokens == before
    assert (archive.recordings()[0].title, archive.check().damage) == ("Typed", [])


def test_without_its_file_a_recording_keeps_its_sound_passages(any_size, archive, tmp_path):
    (tmp_path / "archive-files/long.slf").unlink()
    archive = change(archive, f"DELETE FROM passages WHERE id = {MIDDLE}")
    report = archive.check(repair=True)
    assert (report.incomplete, report.sound) == (["long"], False)
    assert found(archive, "tai feng") == found(archive, "shang hai") == ["long"]
    assert archive.status()["damaged"] == archive.check().incomplete == ["long"]


def test_a_corrected_passage_is_mixed_again_with_no_decoding(archive):
    first = archive.transcript("long").tokens[0]
    archive.correct("long", first.start, first.end, "抬", first.text)
    before = archive.transcript("long").tokens
    archive = change(archive, f"DELETE FROM passages WHERE id = {MIDDLE}")
    report = archive.check(repair=True)
    assert (report.sound, report.decoded_again) == (True, [])
    assert archive.transcript("long").tokens == before


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE passages SET recording = 77 WHERE recording = :id",
        "UPDATE recordings SET duration = 'long', path = 5 WHERE id = :id",
        "UPDATE extents SET last = 9999 WHERE recording = :id",
        "DELETE FROM passages WHERE recording = :id",
    ],
)
def test_a_damaged_recording_can_be_removed(any_size, archive, statement):
    archive = change(archive, statement)
    assert archive.remove(["long"], confirm=len) == ["long"]
    assert (found(archive, "bei jing"), archive.check().damage) == (["other"], [])


def test_a_recording_whose_name_is_garbled_can_be_removed(archive):
    archive.close()
    data = archive.database.file.read_bytes()
    archive.database.file.write_bytes(data.replace(b"long/", b"l\xffng/", 1))
    assert Archive(archive.folder).check().damage == [{"part": "recordings", "recording": "long"}]
    assert Archive(archive.folder).remove(["long"]) == ["long"]
    assert Archive(archive.folder).check().sound


def test_damaged_postings_are_listed_and_mend_themselves(planted, monkeypatch):
    monkeypatch.setattr(merging, "SMALL_ARCHIVE", 0)
    archive = planted({"long": LONG, "again": LONG + " ma1"})
    (file,), hits = archive.database.postings.iterdir(), archive.search("tai feng").hits
    archive.close()
    whole = file.read_bytes()
    for mend in (lambda a: a.search("tai feng").hits == hits, lambda a: a.check(True).repaired):
        file.unlink()
        file.write_bytes(whole[:-300] + bytes(300))
        assert Archive(archive.folder).check().damage == [{"part": "postings", "recording": None}]
        assert mend(Archive(archive.folder))
        assert file.read_bytes() == whole


def test_the_command_lists_missing_audio_and_fails_only_for_damage(planted, tmp_path):
    (audio := tmp_path / "archive-files/long.wav").parent.mkdir()
    audio.touch()
    archive = planted({"long": "北京"})
    audio.unlink()
    done = run("check", "--archive", archive.folder)
    assert (done.returncode, done.stdout.splitlines()[0]) == (
        0,
        f"Missing audio: long, at {audio}.",
    )
    change(archive, "DELETE FROM tracks")
    done = run("check", "--archive", archive.folder, "--json")
    assert (done.returncode, json.loads(done.stdout)["damage"][0]["part"]) == (1, "tracks")
