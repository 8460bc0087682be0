import json
import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from indexer import Archive
from indexer.ingest import changes, workers
from indexer.ingest.scan import expanded
from sdr import Settings
from sdr.common.errors import MediaError
from tests.support import found, run, write_lattice, write_media


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path / "archive")


def names(archive):
    return [recording.name for recording in archive.recordings()]


def test_only_what_changed_is_decoded_again(tmp_path, archive, recipe, monkeypatch):
    files = tmp_path / "files"
    for name, text in {"a": "北京", "b": "上海", "c": "广东", "d": "台风"}.items():
        write_lattice(files / f"{name}.slf", text)
    archive.add(files, recipe)
    archive.describe("b", title="Kept")
    with monkeypatch.context() as patch:
        patch.setattr(changes, "digest_of", None)
        assert archive.add(files, recipe).unchanged == 4
    write_lattice(files / "a.slf", "北京 重庆 银行")
    (files / "b.slf").rename(files / "moved.slf")
    shutil.copy(files / "c.slf", files / "copy.slf")
    (files / "d.slf").unlink()
    report = archive.add(files, recipe)
    assert (report.indexed, sorted(report.reused), report.unchanged) == (
        ["a"],
        ["copy", "moved"],
        1,
    )
    answers = [
        sorted(found(archive, word)) for word in ("北京", "重庆", "上海 title:kept", "广东", "台风")
    ]
    assert answers == [["a"], ["a"], ["moved"], ["c", "copy"], ["d"]]


def test_two_files_never_share_a_name(tmp_path, archive, recipe):
    for path, text in {
        "2024/news.slf": "北京",
        "2025/news.slf": "上海",
        "2024/news.lat": "广东",
    }.items():
        archive.add(write_lattice(tmp_path / path, text), recipe)
    assert [found(archive, word) for word in ("北京", "上海", "广东")] == [
        ["news"],
        ["2025/news"],
        ["news.lat"],
    ]


def test_litter_is_passed_over_and_links_are_followed_without_loops(tmp_path, archive, recipe):
    files = tmp_path / "files"
    junk = [
        "@eaDir/a.slf",
        "#recycle/a.slf",
        "$RECYCLE.BIN/a.slf",
        "._a.slf",
        ".x/a.slf",
        "old/a.slf",
    ]
    for name in [*junk, "day/a.slf", "../outside/b.slf", os.fsdecode(b"\xd0\xc2\xce\xc5.slf")]:
        write_lattice(files / name, "北京")
    for name in ("cover.jpg", "notes.txt", "README", "day/x.unknown"):
        (files / name).write_text("not audio")
    (files / "day/loop").symlink_to(files)
    (files / "linked").symlink_to(tmp_path / "outside")
    (tmp_path / "outside/again").symlink_to(tmp_path / "outside")
    assert not archive.add(files, recipe, exclude=["old"]).failed
    assert names(archive) == [r"\xd0\xc2\xce\xc5", "day/a", "linked/b"]


def test_audio_beside_a_lattice_is_played_and_not_decoded(tmp_path, archive, recipe):
    write_lattice(tmp_path / "f/a.slf", "北京")
    (tmp_path / "f/a.wav").write_bytes(b"never opened")
    assert not archive.add(tmp_path / "f", recipe).failed
    assert [recording.audio_path.name for recording in archive.recordings()] == ["a.wav"]


def test_a_failure_keeps_what_was_known_and_is_tried_again(tmp_path, archive, recipe, monkeypatch):
    def dropped(path, size):
        raise MediaError("the share dropped")

    archive.add(path := write_lattice(tmp_path / "a.slf", "北京"), recipe)
    write_lattice(path, "北京 上海")
    with monkeypatch.context() as patch:
        patch.setattr(workers, "digest_of", dropped)
        assert archive.add(path, recipe).failed == {str(path): "the share dropped"}
    assert (found(archive, "北京"), len(archive.status()["failures"])) == (["a"], 1)
    archive.add(path, recipe)
    assert (found(archive, "上海"), archive.status()["failures"]) == (["a"], [])


def test_another_models_recordings_are_named_and_redone_on_request(tmp_path, planted, recipe):
    archive, other = (
        planted({"a": "北京"}),
        replace(recipe, model=None, settings=Settings(prune=0.01)),
    )
    write_lattice(tmp_path / "archive-files/b.slf", "北京 市")
    assert archive.add(tmp_path / "archive-files", other).indexed == ["b"]
    status = json.loads(run("status", "--archive", archive.folder, "--json").stdout)
    assert (status["other_model"], sorted(found(archive, "北京"))) == (["a"], ["a", "b"])
    assert archive.add(tmp_path / "archive-files", other, redo=True).indexed == ["a"]
    assert [made["settings"]["prune"] for made in archive.status()["made_with"]] == [0.01]


def test_redo_goes_newest_first_and_keeps_edits_even_of_moved_files(
    tmp_path, planted, recipe, monkeypatch
):
    archive = planted(dict.fromkeys(["20240502", "20240503"], "北京") | {"b": "上海"})
    files, order = tmp_path / "archive-files", []
    archive.describe("b", title="Typed", date="2024-05-01")
    archive.describe("20240502", date="2024-05-04")
    (files / "b.slf").rename(files / "moved.slf")
    ids = {recording.id for recording in archive.recordings()}
    submit = ThreadPoolExecutor.submit

    def noting(self, job, *arguments):
        order.extend([arguments[2].stem] if job is workers.recognise else [])
        return submit(self, job, *arguments)

    monkeypatch.setattr(ThreadPoolExecutor, "submit", noting)
    archive.add(files, replace(recipe, settings=Settings(prune=0.01)), redo=True)
    assert order == ["20240502", "20240503", "moved"]
    assert {recording.id for recording in archive.recordings()} == ids
    assert found(archive, "上海 title:typed") == ["moved"]


def test_redo_mends_a_recording_that_is_damaged_in_the_archive(tmp_path, planted, recipe):
    archive = planted({"a": "北京", "b": "上海"})
    archive.describe("a", title="Typed")
    number = archive.recordings()[0].id
    with closing(sqlite3.connect(archive.database.file)) as db, db:
        db.execute("UPDATE passages SET arcs = zeroblob(9) WHERE recording = ?", (number,))
    report = archive.add(tmp_path / "archive-files", recipe, redo=True)
    assert (report.indexed, report.unchanged) == (["a"], 1)
    assert found(archive, "北京 title:typed") == ["a"]


def test_every_file_is_indexed_named_or_counted(tmp_path, archive, recipe):
    files = write_lattice(tmp_path / "f/a.slf", "北京").parent
    for name in (
        "note.xyz",
        "b.mp3.part",
        ".c.wav",
        "._a.slf",
        "cover.jpg",
        "call.dvf",
        "lost.srt",
    ):
        (files / name).write_bytes(bytes(range(200)))
    report = archive.add(files, recipe)
    named = [sorted(map(os.path.basename, each)) for each in (report.failed, report.skipped)]
    assert named == [["call.dvf"], [".c.wav", "b.mp3.part", "lost.srt", "note.xyz"]]
    assert report.summary().endswith("; 1 failed; 4 skipped; 1 skipped as not audio or video.")


@pytest.mark.parametrize("share", ["files", "files/nas", "files/link"])
def test_an_unmounted_share_is_a_failure(tmp_path, archive, recipe, share):
    files = write_lattice(tmp_path / "files/nas/a.slf", "北京").parent.parent
    (files / "link").symlink_to(write_lattice(tmp_path / "far/b.slf", "上海").parent)
    archive.add(files, recipe)
    mounted = (tmp_path / share).resolve()
    mounted.rename(tmp_path / "away")
    if share != "files/link":
        mounted.mkdir()
    assert list(archive.add(files, recipe).failed) == [str(tmp_path / share)]
    (tmp_path / "away").replace(mounted)
    assert (archive.add(files, recipe).unchanged, archive.status()["failures"]) == (2, [])


def test_an_empty_folder_fails_but_an_emptied_day_does_not(tmp_path, planted, recipe):
    archive = planted({"2024-05-01/a": "北京", "2024-05-02/a": "上海"})
    (tmp_path / "archive-files/2024-05-01/a.slf").unlink()
    report = archive.add(tmp_path / "archive-files", recipe)
    assert (report.failed, report.gone) == ({}, 1)
    (tmp_path / "mount").mkdir()
    done = run("index", tmp_path / "mount", "--archive", archive.folder)
    assert (done.returncode, "holds no recordings" in done.stderr) == (1, True)


def test_names_and_tags_are_read_in_the_encoding_that_is_named(tmp_path, archive, recipe):
    path = write_lattice(tmp_path / "f" / os.fsdecode("新闻.slf".encode("gbk")), "北京")
    title = {"title": "晚间新闻".encode("gbk").decode("latin-1")}
    write_media(tmp_path / "x.wav", [np.zeros(160)], tags=title).rename(path.with_suffix(".wav"))
    seen = []
    for encoding in ("utf-8", "gb18030", "utf-8"):
        archive.add(path.parent, recipe, redo=True, encoding=encoding)
        seen += [(recording.name, recording.title) for recording in archive.recordings()]
    assert seen == [(r"\xd0\xc2\xce\xc5", ""), ("新闻", "晚间新闻"), ("新闻", "晚间新闻")]


def test_wildcards_in_paths_are_expanded_unless_a_file_has_that_name(tmp_path):
    a, b, odd = (write_lattice(tmp_path / n, "北京") for n in ("[1]a.slf", "[1]b.slf", "?.lat"))
    write_lattice(tmp_path / "c.lat", "北京")
    assert expanded([tmp_path / "[1]*.slf", odd, tmp_path / "x*"]) == [a, b, odd, tmp_path / "x*"]
